import type { kind } from "kubernetes-fluent-client";
import type { Api } from "../../../kube/client/fetch-object";
import { collectionPath, METADATA } from "../../../kube/client/paths";
import { toFailure, type Answer } from "../../../kube/client/reply";
import { PROBE_ANSWER, toWarning } from "../../../lineage/messages";
import { MODES, type Rules } from "../../../lineage/rules";
import { modeOf } from "../../../lineage/scope";
import type { Failure } from "../../../object/failure";
import { parseJson, text } from "../../../object/json";
import { SECRET } from "../../../object/kinds";
import { PROBE } from "../../../object/labels";
import type { LineageObject } from "../../../object/object";
import { MODULE, MODULE_NAMESPACE } from "../../../settings/install";
import type { Install } from "./install";
import { receives, type WebhookConfiguration } from "./installed";
import { checkFailed, fault, ok, unknown, type CheckResult } from "./result";

const LOGS = `kubectl -n ${MODULE_NAMESPACE} logs deployment/${MODULE}`;
const NO_ANSWER = `Check that the API server can reach and trust Service ${MODULE}, and read: ${LOGS}`;

/** Under `failurePolicy: Ignore` a write passes whether or not the module answers, so this one asks for a warning. */
const PROBE_SECRET: kind.Secret = {
  apiVersion: "v1",
  kind: SECRET.kind,
  metadata: { generateName: `${MODULE}-doctor-`, labels: { [PROBE]: "true" } },
};

export interface DryRun {
  readonly mutating: WebhookConfiguration | undefined;
  readonly namespaces: readonly LineageObject[];
  readonly wanted: string | undefined;
  readonly rules: Rules;
  readonly install: Install;
  /** What to do about the platform's firewall, if that may be in the way. */
  readonly firewallFix: string | undefined;
}

function checkReply(
  reply: Answer | Failure,
  namespace: string,
  { mutating, install, firewallFix }: DryRun,
): CheckResult {
  const noAnswer = install.kind === "dev" || install.kind === "mixed" ? install.reinstall : (firewallFix ?? NO_ANSWER);
  const title = `a dry run in ${namespace}`;
  // A later refusal, as by a quota, still carries the warning.
  const warning = (reply.status === "answered" ? (reply.warnings ?? []) : [])
    .map(header => text(parseJson(header.slice(header.indexOf('"')))))
    .find(message => message?.startsWith(toWarning("")));
  const answer = toWarning(`${PROBE_ANSWER} `);
  if (warning?.startsWith(answer)) return ok(`the module answered ${title}, in ${warning.slice(answer.length)} mode`);
  if (warning)
    return fault(`the module answered ${title}, but said: ${warning}`, `Check its permissions, and read: ${LOGS}`);
  if (reply.status === "answered" && reply.code < 300)
    return fault(`${title} passed without the module's answer, so objects are admitted unlabelled`, noAnswer);

  const failure = toFailure(reply);
  return mutating?.webhooks.some(({ name = MODULE }) => failure.detail.includes(`webhook "${name}"`))
    ? fault(`${title} failed: ${failure.detail}`, noAnswer)
    : checkFailed(`could not make ${title}: ${failure.detail}`, failure);
}

/** The first that is sent to the module. One in enforce mode comes first, as writes depend on the module there. */
function chooseNamespace({ mutating, namespaces, wanted, rules }: DryRun): string | undefined {
  const served = namespaces.filter(
    namespace =>
      namespace.name === (wanted ?? namespace.name) && mutating?.webhooks.some(one => receives(one, namespace)),
  );
  return MODES.flatMap(mode => served.filter(({ labels }) => modeOf(labels, rules) === mode))[0]?.name;
}

/** Proves that the module answers, in the `wanted` namespace or else in one that it looks after. */
export async function checkDryRun({ client }: Api, dryRun: DryRun): Promise<CheckResult[]> {
  const { mutating, wanted } = dryRun;
  if (!mutating) return [];
  const namespace = chooseNamespace(dryRun);
  if (!namespace)
    return [
      unknown(`the module leaves ${wanted ?? "every namespace"} alone`, "Name a namespace that it serves with -n."),
    ];

  const reply = await client.request({
    method: "POST",
    path: `${collectionPath({ ...SECRET, version: "v1" }, namespace)}?dryRun=All`,
    accept: METADATA,
    body: { type: "application/json", json: PROBE_SECRET },
  });
  return [checkReply(reply, namespace, dryRun)];
}
