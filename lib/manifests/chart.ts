import { ShapeError } from "./stock";

const TIMEOUT = /^( +timeoutSeconds:) (?:10|\{\{.*\}\})$/m;

/**
 * Makes a webhook template of Pepr's chart honour `admission.webhookTimeout`. Given a timeout in package.json, Pepr
 * would replace its digits everywhere, in the URL and the CA bundle too; so package.json has none.
 */
export function mendChartTimeout(template: string): string {
  if (!TIMEOUT.test(template)) throw new ShapeError("a webhook template of the chart has no timeoutSeconds of 10");
  return template.replace(TIMEOUT, "$1 {{ .Values.admission.webhookTimeout | default 10 }}");
}
