// The tools that bring a cluster back after an outage. A fail-closed webhook must not stand in front of their Pods.
import { groupBy, uniq } from "ramda";
import type { Api } from "../../../kube/client/fetch-object";
import type { ClusterType } from "../../../lineage/rules";
import type { Failure } from "../../../object/failure";
import { MODE } from "../../../object/labels";
import { toObject, type LineageObject } from "../../../object/object";
import { clusterTypeOf, listDecoded } from "../../source/cluster";
import { receives, type WebhookConfiguration } from "./installed";
import { checkFailed, fault, ok, type CheckResult } from "./result";

/** Each is known by the name of a workload, which a Helm release may have put its own name before. */
const TOOLS = [
  { tool: "Flux", names: /(^|-)((source|kustomize|helm)-controller|flux-operator)$/ },
  { tool: "Argo CD", names: /(^|-)(argo-?cd|gitops)-(application-controller|repo-server)$/ },
  { tool: "cert-manager", names: /(^|-)cert-manager(-cainjector|-webhook)?$/ },
  {
    tool: "the CNI",
    names:
      /^(cilium|calico-node|tigera-operator|canal|kube-flannel(-ds)?|kube-ovn-cni|ovnkube-node|antrea-agent|weave-net|kube-router|kindnet|aws-node|kube-multus-ds)$/,
  },
  { tool: "DNS", names: /(^|-)(coredns|kube-dns|node-local-dns|dns-default)$/ },
] as const;

export interface CriticalTool {
  readonly tool: (typeof TOOLS)[number]["tool"];
  readonly namespace: string;
}

export const isTenantNamespace = (namespace: string, clusterType: ClusterType): boolean =>
  clusterType === "cozystack" && namespace.startsWith("tenant-");

export async function findCriticalTools(api: Api): Promise<CriticalTool[] | Failure> {
  const clusterType = await clusterTypeOf(api);
  const found: CriticalTool[] = [];
  for (const kind of ["Deployment", "StatefulSet", "DaemonSet"]) {
    const workloads = await listDecoded(api, { group: "apps", kind }, json => toObject(json, new Set()));
    if (!Array.isArray(workloads)) return workloads;
    // A tenant chooses the names of its workloads, and must not get its namespace exempted by one.
    for (const { name, namespace = "" } of workloads)
      if (!isTenantNamespace(namespace, clusterType))
        found.push(...TOOLS.filter(({ names }) => names.test(name)).map(({ tool }) => ({ tool, namespace })));
  }
  return uniq(found);
}

export const searchFailed = (failure: Failure): CheckResult =>
  checkFailed(`could not look for Flux, Argo CD, cert-manager, the CNI and DNS: ${failure.detail}`, failure);

/** As "Flux in flux-system". */
export const describeTools = (tools: readonly CriticalTool[]): string =>
  Object.entries(groupBy(({ tool }) => tool, tools))
    .map(([tool, places]) => `${tool} in ${places.map(({ namespace }) => namespace).join(" and ")}`)
    .join(", ");

export async function checkExemptions(
  api: Api,
  mutating: WebhookConfiguration | undefined,
  namespaces: readonly LineageObject[],
): Promise<CheckResult[]> {
  const failClosed = mutating?.webhooks.filter(({ failurePolicy }) => failurePolicy === "Fail") ?? [];
  if (failClosed.length === 0 || namespaces.length === 0) return [];
  const tools = await findCriticalTools(api);
  if (!Array.isArray(tools)) return [searchFailed(tools)];

  const covered = new Set(
    namespaces.filter(one => failClosed.some(hook => receives(hook, one))).map(({ name }) => name),
  );
  const blocked = tools.filter(({ namespace }) => covered.has(namespace));
  if (blocked.length === 0)
    return [ok("the fail-closed webhook covers no Pod of Flux, Argo CD, cert-manager, the CNI or DNS")];
  const names = uniq(blocked.map(({ namespace }) => namespace)).join(" ");
  return [
    fault(
      `while the module is down, the fail-closed webhook refuses the Pods of ${describeTools(blocked)}`,
      `Exempt each namespace that is not a tenant's: kubectl label --overwrite namespace ${names} ${MODE}=off. ` +
        'For GitOps, see "Exempting a namespace" in docs/manifests.md.',
    ),
  ];
}
