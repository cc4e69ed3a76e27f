import { uniq } from "ramda";
import type { Resource } from "../object/kinds";
import { MODULE_NAMESPACE, WATCHER } from "../settings/install";

const apiVersion = "admissionregistration.k8s.io/v1";

/** Every key of `a` but `metadata` has the same value in `b`. */
const isKeptIn = (a: string, b: string): string =>
  `dyn(${a}).all(key, key == 'metadata' || key in dyn(${b}) && dyn(${a})[key] == dyn(${b})[key])`;

const isSameList = (field: string): string =>
  `object.metadata.?${field}.orValue([]) == oldObject.metadata.?${field}.orValue([])`;

/**
 * RBAC cannot limit a patch to labels. This lets any label or annotation through, not only ours, because another
 * webhook may add its own to the same write.
 */
export const metadataOnlyPolicy = (kinds: readonly Resource[]): object[] => [
  {
    apiVersion,
    kind: "ValidatingAdmissionPolicy",
    metadata: { name: WATCHER },
    spec: {
      failurePolicy: "Fail",
      matchConstraints: {
        resourceRules: uniq(kinds.map(({ group }) => group)).map(group => ({
          apiGroups: [group],
          apiVersions: ["*"],
          resources: kinds.filter(kind => kind.group === group).map(({ plural }) => plural),
          operations: ["UPDATE"],
        })),
      },
      matchConditions: [
        {
          name: "is-the-watcher",
          expression: `request.userInfo.?username.orValue('') == 'system:serviceaccount:${MODULE_NAMESPACE}:${WATCHER}'`,
        },
      ],
      validations: [
        isKeptIn("object", "oldObject"),
        isKeptIn("oldObject", "object"),
        ...["ownerReferences", "finalizers"].map(isSameList),
      ].map(expression => ({
        expression,
        reason: "Forbidden",
        message: `${WATCHER} may change only labels and annotations`,
      })),
    },
  },
  {
    apiVersion,
    kind: "ValidatingAdmissionPolicyBinding",
    metadata: { name: WATCHER },
    spec: { policyName: WATCHER, validationActions: ["Deny"] },
  },
];
