import type { Api } from "../../../kube/client/fetch-object";
import type { Rules } from "../../../lineage/rules";
import { modeOf } from "../../../lineage/scope";
import { DEFINITION, type Resource } from "../../../object/kinds";
import { MODE } from "../../../object/labels";
import type { LineageObject } from "../../../object/object";
import { abbreviate } from "../../print/format";
import type { Install } from "./install";
import { readRegistration, type Registration, type Webhook, type WebhookConfiguration } from "./installed";
import { fault, ok, readFailed, warning, type CheckResult } from "./result";

const COZYSTACK_WEBHOOK = "lineage.cozystack.io";

type Rule = Webhook["rules"][number];

function covers(rule: Rule, { group, plural }: Resource, operation: string): boolean {
  const has = (field: keyof Rule, value: string): boolean =>
    rule[field].some(entry => entry === value || entry === "*" || entry === "*/*");
  return has("apiGroups", group) && has("resources", plural) && has("operations", operation);
}

function describePolicies({ webhooks }: WebhookConfiguration): string {
  const first = webhooks[0]?.failurePolicy ?? "";
  const others = webhooks.filter(({ failurePolicy }) => failurePolicy !== first);
  return first + others.map(({ name, failurePolicy }) => ` (${failurePolicy} for ${name ?? "another"})`).join("");
}

export function checkRegistration(
  { target, fetched, configuration: found }: Registration,
  kinds: readonly Resource[],
  { reinstall }: Install,
): CheckResult {
  if (fetched.status === "failed") return readFailed(target, fetched);
  const title = `${target.kind} ${target.name}`;
  if (!found) return fault(`there is no ${title}`, reinstall);

  const rules = found.webhooks.flatMap(webhook => webhook.rules);
  const left = kinds.filter(kind => !["CREATE", "UPDATE"].every(verb => rules.some(rule => covers(rule, kind, verb))));
  if (left.length === 0) return ok(`${title} is registered, with failurePolicy ${describePolicies(found)}`);
  return fault(
    `${title} leaves out ${left.map(({ plural }) => plural).join(", ")}`,
    `Build with the Deployment's LINEAGE_EXTRA_KINDS in package.json. ${reinstall}`,
  );
}

export async function checkCozystack(
  api: Api,
  { mode, roots }: Rules,
  namespaces: readonly LineageObject[],
): Promise<CheckResult[]> {
  const { target, fetched, configuration } = await readRegistration(api, "Mutating", "lineage");
  if (fetched.status === "failed") return [readFailed(target, fetched)];

  if (configuration?.webhooks.some(({ name }) => name === COZYSTACK_WEBHOOK)) {
    const registered = `Cozystack's own webhook ${COZYSTACK_WEBHOOK} is still registered`;
    const enforcing = namespaces.filter(({ labels }) => modeOf(labels, { mode }) === "enforce").map(({ name }) => name);
    if (mode !== "enforce" && enforcing.length > 0)
      return [
        warning(
          `${registered}, so both webhooks write labels in ${abbreviate(enforcing)}`,
          `That is expected while you try one namespace. To end it, remove the namespace's label ${MODE}.`,
        ),
      ];
    if (mode !== "enforce") return [ok(`${registered}, as expected in ${mode} mode`)];
    return [
      fault(
        `${registered}, and writes the same labels`,
        'Suspend its HelmRelease and delete its registration: step 3 of "The switch" in docs/cozystack.md. Never disable its Package.',
      ),
    ];
  }

  const absent = "Cozystack's own lineage webhook is not registered";
  const needsLabels =
    mode !== "enforce" && roots.has("cozystack") && (await api.discovery.resolve(DEFINITION)).status === "found";
  if (!needsLabels) return [ok(absent)];
  return [
    warning(
      `${absent} and the mode is ${mode}, so only namespaces labelled enforce get labels`,
      "Set LINEAGE_MODE=enforce, or turn Cozystack's webhook on again.",
    ),
  ];
}
