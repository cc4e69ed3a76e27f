import { CORE_SCHEMA, load } from "js-yaml";
import { decoder, unchecked } from "../object/decode";
import { isRecord, parseJson } from "../object/json";
import { dumpYaml } from "../object/yaml";
import type { Files } from "./files";
import { ShapeError } from "./pepr-manifests";

const DEFAULT_SECONDS = 10;
const TIMEOUT = new RegExp(`^( +timeoutSeconds:) (?:${DEFAULT_SECONDS}|\\{\\{.*\\}\\})$`, "m");

const decodeSchema = decoder({
  definitions: { Admission: { properties: unchecked }, Namespace: { properties: unchecked } },
});

/**
 * Gives Pepr's chart a working `admission.webhookTimeout` and a namespace that outlives it, and returns the files
 * that change. With a timeout in package.json,
 * Pepr would template its digits everywhere, in the URL and the CA bundle too; so package.json has none.
 */
export function patchChart(read: (path: string) => string): Files {
  const template = (path: string): [string, string] => {
    if (!TIMEOUT.test(read(path)))
      throw new ShapeError(`the chart's ${path} has no timeoutSeconds of ${DEFAULT_SECONDS}`);
    return [path, read(path).replace(TIMEOUT, "$1 {{ .Values.admission.webhookTimeout }}")];
  };
  const values = load(read("values.yaml"), { schema: CORE_SCHEMA });
  if (!isRecord(values) || !isRecord(values.admission)) throw new ShapeError("the chart's values have no admission");
  values.admission.webhookTimeout = DEFAULT_SECONDS;
  if (!isRecord(values.namespace)) throw new ShapeError("the chart's values have no namespace");
  // Other Pepr modules share it.
  values.namespace.annotations = { "helm.sh/resource-policy": "keep" };
  const schema = parseJson(read("values.schema.json"));
  const { Admission, Namespace } = decodeSchema(schema).definitions;
  if (!isRecord(Admission.properties) || !isRecord(Namespace.properties))
    throw new ShapeError("the chart's schema does not define Admission and Namespace");
  Admission.properties.webhookTimeout = { type: "integer", minimum: 1, maximum: 30 };
  Namespace.properties.annotations = { type: "object", additionalProperties: { type: "string" } };

  return {
    ...Object.fromEntries(["templates/mutation-webhook.yaml", "templates/validation-webhook.yaml"].map(template)),
    "values.yaml": dumpYaml(values),
    "values.schema.json": JSON.stringify(schema, null, 2),
  };
}
