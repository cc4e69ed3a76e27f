import type * as k8s from "@kubernetes/client-node";
import type { kind } from "kubernetes-fluent-client";
import { equals, uniq } from "ramda";
import type { Resource } from "../object/kinds";
import { MODULE, MODULE_NAMESPACE, WATCHER } from "../settings/install";
import { AGGREGATE_LABEL, LEAST_PRIVILEGE_READS, READ_GRANTS, repairGrants, type Grant } from "../settings/rights";
import { metadataOnlyPolicy } from "./metadata-only-policy";
import type { PeprManifests } from "./pepr-manifests";

const subject = (name: string): k8s.RbacV1Subject => ({ kind: "ServiceAccount", name, namespace: MODULE_NAMESPACE });

const RBAC = "rbac.authorization.k8s.io";
const EXTRA_READS = `${MODULE}-extra-reads`;

/** Groups with the same resources share a rule. */
export function toRules({ kinds, verbs }: Grant): k8s.V1PolicyRule[] {
  const resourcesOf = (group: string): string[] =>
    kinds.filter(kind => kind.group === group).map(({ plural }) => plural);
  const groups = uniq(kinds.map(({ group }) => group));
  return uniq(groups.map(resourcesOf)).map(resources => ({
    apiGroups: groups.filter(group => equals(resourcesOf(group), resources)),
    resources,
    verbs: [...verbs],
  }));
}

/** Patches that replace the rules of the base's two roles, so that the wildcard is gone after an upgrade too. */
export function leastPrivilegeRoles(kinds: readonly Resource[]): object[] {
  const role = (name: string, grants: readonly Grant[]): kind.ClusterRole => ({
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRole",
    metadata: { name },
    rules: grants.flatMap(toRules),
  });
  return [role(MODULE, LEAST_PRIVILEGE_READS), role(WATCHER, [...LEAST_PRIVILEGE_READS, ...repairGrants(kinds)])];
}

/** Collects users' roles. It is apart from the built-in rules, so that those never wait for the aggregation controller. */
const extraReads = (): [kind.ClusterRole, kind.ClusterRoleBinding] => [
  {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRole",
    metadata: { name: EXTRA_READS },
    // No `rules`: the controller owns that field, and an apply that set it would conflict.
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [AGGREGATE_LABEL]: "true" } }] },
  },
  {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: EXTRA_READS },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: EXTRA_READS },
    subjects: [subject(MODULE), subject(WATCHER)],
  },
];

/**
 * A write holds its seat in the API server's priority level while it waits for the webhook. In the same level, the
 * webhook's reads would queue behind the very writes that wait for them.
 */
function flowControl(): object[] {
  const apiVersion = "flowcontrol.apiserver.k8s.io/v1";
  const queuing = { queues: 16, handSize: 4, queueLengthLimit: 50 };
  const rule = {
    subjects: [{ kind: "ServiceAccount", serviceAccount: { name: MODULE, namespace: MODULE_NAMESPACE } }],
    resourceRules: [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true }],
    nonResourceRules: [{ verbs: ["get"], nonResourceURLs: ["*"] }],
  };
  return [
    {
      apiVersion,
      kind: "PriorityLevelConfiguration",
      metadata: { name: MODULE },
      spec: {
        type: "Limited",
        limited: { nominalConcurrencyShares: 20, lendablePercent: 0, limitResponse: { type: "Queue", queuing } },
      },
    },
    {
      apiVersion,
      kind: "FlowSchema",
      metadata: { name: MODULE },
      spec: {
        matchingPrecedence: 700,
        priorityLevelConfiguration: { name: MODULE },
        distinguisherMethod: { type: "ByNamespace" },
        rules: [rule],
      },
    },
  ];
}

/** Splits Pepr's one account in two: admission only reads, and the watcher alone may patch the labelled kinds. */
export function access(manifests: PeprManifests, kinds: readonly Resource[]): object[] {
  const account = manifests.take("ServiceAccount", MODULE);
  const role = manifests.take("ClusterRole", MODULE);
  const binding = manifests.take("ClusterRoleBinding", MODULE);
  const identity = (name: string, grants: readonly Grant[]): object[] => [
    { ...account, metadata: { name, namespace: MODULE_NAMESPACE } },
    { ...role, metadata: { name }, rules: grants.flatMap(toRules) },
    { ...binding, metadata: { name }, roleRef: { ...binding.roleRef, name }, subjects: [subject(name)] },
  ];
  // The module keeps nothing in a PeprStore.
  manifests.take("Role", `${MODULE}-store`);
  manifests.take("RoleBinding", `${MODULE}-store`);
  return [
    ...identity(MODULE, READ_GRANTS),
    ...identity(WATCHER, [...READ_GRANTS, ...repairGrants(kinds)]),
    ...extraReads(),
    ...metadataOnlyPolicy(kinds),
    ...flowControl(),
  ];
}
