// Requests by application and by inherited label, from kube-state-metrics. docs/cost.md has the queries.
import { MODULE } from "../settings/install";

const POD = "namespace, pod";
const CONTAINER = `${POD}, container`;
const CLAIM = "namespace, persistentvolumeclaim";

/** What names one object, or the replica of kube-state-metrics that reported it. */
const DROPPED_LABELS = "pod, uid, persistentvolumeclaim, job, instance, service, endpoint, container";

const indent = (text: string): string => text.replaceAll(/^/gm, "  ");
const block = (operator: string, ...lines: string[]): string => `${operator} (\n${indent(lines.join("\n"))}\n)`;

/**
 * The larger of the containers' sum and the largest init container, plus sidecars and overhead. No metric has the
 * order of init containers, so sidecars are taken to start first. Each `max by` over a metric merges the replicas.
 */
function podRequests(resource: string, overheadMetric: string): string {
  const requests = (metric: string): string => `max by (${CONTAINER}) (${metric}{resource="${resource}"})`;
  const initContainers = requests("kube_pod_init_container_resource_requests");
  const sidecars = `on (${CONTAINER}) kube_pod_init_container_info{restart_policy="Always"}`;
  // `or` drops a series whose labels it already has, so each term has other labels than those before it.
  return block(
    `sum by (${POD})`,
    block(
      `max by (${POD})`,
      `sum by (${POD}) (${requests("kube_pod_container_resource_requests")})`,
      `or (${initContainers} unless ${sidecars})`,
    ),
    `or (${initContainers} and ${sidecars})`,
    `or label_replace(max by (${POD}) (${overheadMetric}), "part", "overhead", "", "")`,
  );
}

/** `without` keeps the inherited labels, whose names are the user's. `topk` takes each object from one replica. */
const sumByLabels = (labelsMetric: string, object: string, amount: string, ...filters: string[]): string =>
  block(
    `sum without (${DROPPED_LABELS})`,
    `topk by (${object}) (1, ${labelsMetric})`,
    `* on (${object}) group_left () ${amount}`,
    ...filters,
  );

const sumOfPods = (resource: string, overheadMetric: string): string =>
  sumByLabels(
    "kube_pod_labels",
    POD,
    podRequests(resource, overheadMetric),
    `unless on (${POD}) (kube_pod_status_phase{phase=~"Succeeded|Failed"} == 1)`,
    `unless on (${POD}) (kube_pod_status_scheduled{condition="false"} == 1)`,
    `unless on (${POD}) kube_pod_info{node=""}`,
  );

export const RECORDING_RULES = {
  name: `${MODULE}-requests`,
  // The guide's monthly queries count each sample as one minute.
  interval: "1m",
  rules: [
    { record: "pepr_lineage:requests_cpu_cores:sum", expr: sumOfPods("cpu", "kube_pod_overhead_cpu_cores") },
    { record: "pepr_lineage:requests_memory_bytes:sum", expr: sumOfPods("memory", "kube_pod_overhead_memory_bytes") },
    {
      record: "pepr_lineage:requests_storage_bytes:sum",
      expr: sumByLabels(
        "kube_persistentvolumeclaim_labels",
        CLAIM,
        `max by (${CLAIM}) (kube_persistentvolumeclaim_resource_requests_storage_bytes)`,
      ),
    },
  ],
};
