import type * as k8s from "@kubernetes/client-node";
import { DEFINITION, NAMESPACE as NAMESPACE_KIND, SCHEDULING_CLASS_KIND, type Resource } from "../lineage/kinds";
import { NAME, NAMESPACE, WATCHER, type Stock } from "./stock";

const STORE = `${NAME}-store`;

const subject = (name: string): k8s.RbacV1Subject => ({ kind: "ServiceAccount", name, namespace: NAMESPACE });

function rulesFor(kinds: readonly Resource[], verbs: string[]): k8s.V1PolicyRule[] {
  return [...new Set(kinds.map(({ group }) => group))].map(group => ({
    apiGroups: [group],
    resources: kinds.filter(kind => kind.group === group).map(({ plural }) => plural),
    verbs,
  }));
}

/** An owner can be of any kind, and RBAC has no right to read metadata alone. */
const READ: k8s.V1PolicyRule[] = [
  { apiGroups: ["*"], resources: ["*"], verbs: ["get"] },
  ...rulesFor([NAMESPACE_KIND, DEFINITION, SCHEDULING_CLASS_KIND], ["list", "watch"]),
];

/**
 * A write holds its seat in the API server's priority level while it waits for the webhook. In the same level, the
 * webhook's reads would queue behind the very writes that wait for them.
 */
function flowControl(): object[] {
  const apiVersion = "flowcontrol.apiserver.k8s.io/v1";
  const queuing = { queues: 16, handSize: 4, queueLengthLimit: 50 };
  const rule = {
    subjects: [{ kind: "ServiceAccount", serviceAccount: { name: NAME, namespace: NAMESPACE } }],
    resourceRules: [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true }],
    nonResourceRules: [{ verbs: ["get"], nonResourceURLs: ["*"] }],
  };
  return [
    {
      apiVersion,
      kind: "PriorityLevelConfiguration",
      metadata: { name: NAME },
      spec: {
        type: "Limited",
        limited: { nominalConcurrencyShares: 20, lendablePercent: 0, limitResponse: { type: "Queue", queuing } },
      },
    },
    {
      apiVersion,
      kind: "FlowSchema",
      metadata: { name: NAME },
      spec: {
        matchingPrecedence: 700,
        priorityLevelConfiguration: { name: NAME },
        distinguisherMethod: { type: "ByNamespace" },
        rules: [rule],
      },
    },
  ];
}

/** Splits Pepr's one account in two: admission only reads, and the watcher alone may patch the labelled kinds. */
export function access(stock: Stock, kinds: readonly Resource[]): object[] {
  const account = stock.take("ServiceAccount", NAME);
  const role = stock.take("ClusterRole", NAME);
  const binding = stock.take("ClusterRoleBinding", NAME);
  const identity = (name: string, rules: k8s.V1PolicyRule[]): object[] => [
    { ...account, metadata: { name, namespace: NAMESPACE } },
    { ...role, metadata: { name }, rules },
    { ...binding, metadata: { name }, roleRef: { ...binding.roleRef, name }, subjects: [subject(name)] },
  ];
  const repair = [
    ...rulesFor(kinds, ["list", "watch", "patch"]),
    { apiGroups: [""], resources: ["events"], verbs: ["create"] },
  ];
  const store = {
    apiGroups: ["pepr.dev"],
    resources: ["peprstores"],
    resourceNames: [STORE, `${NAME}-schedule`],
    verbs: ["create", "get", "list", "patch", "watch"],
  };
  return [
    ...identity(NAME, READ),
    ...identity(WATCHER, [...READ, ...repair]),
    { ...stock.take("Role", STORE), rules: [store] },
    { ...stock.take("RoleBinding", STORE), subjects: [subject(NAME), subject(WATCHER)] },
    ...flowControl(),
  ];
}
