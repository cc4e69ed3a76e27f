// The kinds that the module must be able to read in one cluster, and the role that grants them.
import type { kind } from "kubernetes-fluent-client";
import { ascend, sortWith, uniq } from "ramda";
import { describeFailure } from "../../lineage/messages";
import { planRepair } from "../../lineage/plan-repair";
import { readsParents } from "../../lineage/records";
import { fromParents } from "../../lineage/sources/parents";
import { WalkedObject } from "../../lineage/sources/source";
import { flatten } from "../../lineage/trace";
import type { GroupKind } from "../../object/identity";
import type { Resource } from "../../object/kinds";
import type { LineageObject } from "../../object/object";
import { MODULE } from "../../settings/install";
import { AGGREGATE_LABEL, LEAST_PRIVILEGE_READS } from "../../settings/rights";
import { qualified } from "../print/format";
import type { KnownKind } from "../source/source";
import type { Survey } from "./survey";

/** Whether the least-privilege component already lets the module read this kind. */
export const isBuiltIn = ({ group, plural }: Pick<Resource, "group" | "plural">): boolean =>
  LEAST_PRIVILEGE_READS.some(({ kinds }) =>
    kinds.some(kind => kind.group === group && [plural, "*"].includes(kind.plural)),
  );

/** With no kinds it has no rules, so that applying it takes back what an earlier one granted. */
export const toClusterRole = (kinds: readonly Resource[]): kind.ClusterRole => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name: `${MODULE}-cluster-owners`, labels: { [AGGREGATE_LABEL]: "true" } },
  rules: uniq(kinds.map(({ group }) => group)).map(group => ({
    apiGroups: [group],
    resources: uniq(kinds.filter(kind => kind.group === group).map(({ plural }) => plural)),
    verbs: ["get"],
  })),
});

export interface OwnerKinds {
  readonly kinds: readonly KnownKind[];
  /** Why there may be more: one message for each kind that could not be listed or read. */
  readonly unread: readonly string[];
}

const DNS_LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

/** In a rule, `*` is a wildcard and `/` names a subresource. No real group or plural holds either. */
const isPlainResource = ({ group, plural }: Resource): boolean =>
  [plural, ...(group === "" ? [] : group.split("."))].every(part => DNS_LABEL.test(part));

/** Anyone can write any kind in an owner reference, so a kind counts only where a walk reached an object of it. */
export async function findOwnerKinds(survey: Survey): Promise<OwnerKinds> {
  const { source, module } = survey;
  // A declared link is tried whether or not its target exists, and only the operator can declare one.
  const declared = source.settings.inferredLinks ? source.settings.links.map(({ to }) => to) : [];
  const met = new Map<string, GroupKind>(declared.map(kind => [qualified(kind), kind]));
  const unread = new Map<string, string>();

  async function visit(object: LineageObject): Promise<void> {
    const { finding } = await planRepair(object, module.reader, module.rules);
    if (finding.outcome === "skipped") return;
    if (finding.outcome === "unknown" && finding.hops.length === 0)
      unread.set(qualified(finding.subject), describeFailure(finding.subject, finding.failure));
    const { rules, reader } = module;
    if (finding.outcome === "unowned" && readsParents(rules))
      for (const parent of (await fromParents(new WalkedObject(object, finding, rules, reader))).objects)
        met.set(qualified(parent), parent);
    for (const { target, arrival } of flatten(finding.hops)) {
      const name = qualified(target);
      if (arrival.status === "followed" || arrival.status === "application") met.set(name, target);
      // The module gives up at the same limit, so it needs no right for what lies beyond.
      else if (arrival.status === "failed" && arrival.cause !== "limit")
        unread.set(name, describeFailure({ ...target, kind: name }, arrival));
    }
  }

  await survey.scan({}, visit);
  for (const note of survey.gaps.notes) unread.set(`list ${qualified(note)}`, `${note.kind} objects: ${note.reason}`);

  const kinds: KnownKind[] = [];
  for (const [name, { group, kind }] of met) {
    const resolved = await source.resolve({ group, kind });
    if (resolved.status === "failed") unread.set(name, describeFailure({ group, kind: name, name: "" }, resolved));
    if (resolved.status !== "found") continue;
    const found = resolved.resource;
    if (isPlainResource(found)) kinds.push(found);
    else unread.set(name, `left out ${JSON.stringify(name)}, which is not the name of a kind`);
  }
  return {
    kinds: sortWith<KnownKind>([ascend(one => one.group), ascend(one => one.plural)], kinds),
    unread: [...unread.values()].sort(),
  };
}
