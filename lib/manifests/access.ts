import type * as k8s from "@kubernetes/client-node";
import type { kind } from "kubernetes-fluent-client";
import { equals, uniq } from "ramda";
import type { Resource } from "../object/kinds";
import { MODULE, MODULE_NAMESPACE, WATCHER } from "../settings/install";
import { LEAST_PRIVILEGE_READS, READ_GRANTS, repairGrants, type Grant } from "../settings/rights";
import { readStatic } from "./files";
import { metadataOnlyPolicy } from "./metadata-only-policy";
import type { PeprManifests } from "./pepr-manifests";

const subject = (name: string): k8s.RbacV1Subject => ({ kind: "ServiceAccount", name, namespace: MODULE_NAMESPACE });

const RBAC = "rbac.authorization.k8s.io";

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
    ...readStatic("extra-reads.yaml"),
    ...metadataOnlyPolicy(kinds),
    ...readStatic("flow-control.yaml"),
  ];
}
