// What can start a Pod.
import { decoder, unchecked } from "../../object/decode";
import { isKind, type GroupKind, type StringMap } from "../../object/identity";
import { isRecord, strings, text } from "../../object/json";
import { HELM_RELEASE, VIRTUAL_MACHINE, WATCHED_OWNERS } from "../../object/kinds";

/** Owners come before what they own. */
export const WORKLOAD_KINDS: readonly GroupKind[] = [
  { group: "batch", kind: "CronJob" },
  ...WATCHED_OWNERS.filter(kind => kind !== HELM_RELEASE),
  { group: "", kind: "ReplicationController" },
  VIRTUAL_MACHINE,
];

const decodeTemplate = decoder({ metadata: { labels: strings }, spec: { containers: Array.isArray } });
const decodeWorkload = decoder({
  spec: { template: unchecked, jobTemplate: { spec: { template: unchecked } } },
  status: { conditions: [{ type: text, status: text }] },
});

/** The labels of each Pod template in an object of any kind, wherever it is in the spec. */
export function findPodTemplates(spec: unknown): StringMap[] {
  const found: StringMap[] = [];
  const pending: unknown[] = [{ spec }];
  for (const json of pending) {
    const { metadata, spec: podSpec } = decodeTemplate(json);
    if (podSpec.containers) found.push(metadata.labels);
    else
      for (const value of Object.values(json ?? {})) if (isRecord(value) || Array.isArray(value)) pending.push(value);
  }
  return found;
}

/** For the `WORKLOAD_KINDS`. One that is suspended or scaled to zero can start a Pod again, and a finished Job cannot. */
export function podLabelsOf(json: unknown, kind: GroupKind): StringMap[] | undefined {
  if (!WORKLOAD_KINDS.some(workload => isKind(workload, kind))) return undefined;
  const { spec, status } = decodeWorkload(json);
  const hasEnded = status.conditions.some(
    one => (one.type === "Complete" || one.type === "Failed") && one.status === "True",
  );
  if (kind.kind === "Job" && hasEnded) return undefined;
  return [decodeTemplate(spec.template ?? spec.jobTemplate.spec.template).metadata.labels];
}
