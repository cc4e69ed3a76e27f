// What an install may do: the GitOps base is made from this, and `doctor` checks against it.
import {
  APP_PROJECT,
  APPLICATION_SET,
  ARGOCD_APPLICATION,
  CRD,
  DEFINITION,
  KUSTOMIZATION,
  NAMESPACE,
  SCHEDULING_CLASS_KIND,
  SECRET,
  WATCHED_OWNERS,
  type Resource,
} from "../object/kinds";
import { COMMON_OWNERS, OWNER_GROUPS } from "./owner-resources";

/** Verbs on kinds, in every namespace. */
export interface Grant {
  readonly kinds: readonly Pick<Resource, "group" | "plural">[];
  readonly verbs: readonly string[];
}

export const FOLLOW_CLUSTER: Grant = {
  kinds: [NAMESPACE, DEFINITION, SCHEDULING_CLASS_KIND],
  verbs: ["list", "watch"],
};

/** Without these the module reads each owner by itself, and polls for APIs that are not installed. */
export const FOLLOW_OWNERS: Grant = { kinds: [...WATCHED_OWNERS, CRD], verbs: ["list", "watch"] };

/** Used only while a source of inherited labels needs them. */
const FOLLOW_DEPLOYERS: Grant = {
  kinds: [ARGOCD_APPLICATION, APPLICATION_SET, APP_PROJECT, KUSTOMIZATION],
  verbs: ["list", "watch"],
};

export const GET_COMMON_OWNERS: Grant = {
  kinds: Object.entries(COMMON_OWNERS).flatMap(([group, plurals]) => plurals.map(plural => ({ group, plural }))),
  verbs: ["get"],
};

/** A list by name reads one owner. `get` on `*` would also cover `pods/exec`, `nodes/proxy` and KubeVirt's consoles. */
const listEveryKindOf = (groups: readonly string[]): Grant => ({
  kinds: groups.map(group => ({ group, plural: "*" })),
  verbs: ["list"],
});

const COMMON_READS = [GET_COMMON_OWNERS, FOLLOW_CLUSTER, FOLLOW_OWNERS, FOLLOW_DEPLOYERS];

/** An owner can be of any kind, and RBAC has no right to read metadata alone. Secrets are watched for Helm's storage. */
export const READ_GRANTS: readonly Grant[] = [
  listEveryKindOf(["*"]),
  ...COMMON_READS,
  { kinds: [SECRET], verbs: ["watch"] },
];

/** What the `least-privilege` component grants both accounts in place of `READ_GRANTS`. */
export const LEAST_PRIVILEGE_READS: readonly Grant[] = [listEveryKindOf(OWNER_GROUPS), ...COMMON_READS];

/** Both accounts also get the rules of each ClusterRole that has this label set to "true". */
export const AGGREGATE_LABEL = "lineage.pepr.dev/aggregate-to-reader";

export const reportGrants = (kinds: Grant["kinds"]): Grant[] => [{ kinds, verbs: ["list", "watch"] }];

export const repairGrants = (kinds: Grant["kinds"]): Grant[] => [
  { kinds, verbs: ["get", "list", "watch", "patch"] },
  { kinds: [{ group: "", plural: "events" }], verbs: ["create"] },
];
