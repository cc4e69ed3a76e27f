// The Prometheus Operator ignores, in silence, a ServiceMonitor or a rule that its Prometheus does not select.
import { fetchObject, type Api } from "../../../kube/client/fetch-object";
import { decoder, unchecked } from "../../../object/decode";
import type { Failure } from "../../../object/failure";
import type { StringMap } from "../../../object/identity";
import { strings } from "../../../object/json";
import { toObject } from "../../../object/object";
import { MODULE, MODULE_NAMESPACE } from "../../../settings/install";
import { selectsLabels } from "../../../visibility/selector";
import { listDecoded } from "../../source/cluster";
import { checkFailed, ok, readFailed, warning, type CheckResult } from "./result";

const GROUP = "monitoring.coreos.com";

/** The field of a Prometheus that selects each kind. */
export const SELECTOR_FIELDS = [
  { kind: "ServiceMonitor", field: "serviceMonitorSelector" },
  { kind: "PrometheusRule", field: "ruleSelector" },
] as const;

const decodePrometheus = decoder({ spec: { serviceMonitorSelector: unchecked, ruleSelector: unchecked } });
const decodeSelector = decoder({ matchLabels: strings });

export type Prometheus = ReturnType<typeof decodePrometheus>["spec"];

export const listPrometheuses = (api: Api): Promise<Prometheus[] | Failure> =>
  listDecoded(api, { group: GROUP, kind: "Prometheus" }, json => decodePrometheus(json).spec, { whole: true });

/** The labels that would make a Prometheus select an object. Empty if one does already, or if no labels would. */
export function missingLabels(
  prometheuses: readonly Prometheus[],
  field: keyof Prometheus,
  labels: StringMap,
): StringMap {
  const selectors = prometheuses.map(prometheus => prometheus[field]);
  if (selectors.some(selector => selectsLabels(selector, labels))) return {};
  return selectors.map(one => decodeSelector(one).matchLabels).find(wanted => Object.keys(wanted).length > 0) ?? {};
}

export const listFailed = (failure: Failure): CheckResult =>
  checkFailed(`could not list the Prometheus objects: ${failure.detail}`, failure);

async function checkSelected(api: Api, { kind, field }: (typeof SELECTOR_FIELDS)[number]): Promise<CheckResult[]> {
  const target = { group: GROUP, kind, name: MODULE };
  const fetched = await fetchObject(api, MODULE_NAMESPACE, target);
  if (fetched.status !== "found") return fetched.status === "failed" ? [readFailed(target, fetched)] : [];
  const prometheuses = await listPrometheuses(api);
  if (!Array.isArray(prometheuses)) return [listFailed(prometheuses)];
  // Another operator, such as VictoriaMetrics', may read the same objects.
  if (prometheuses.length === 0) return [];

  const { labels } = toObject(fetched.json, new Set());
  if (prometheuses.some(one => selectsLabels(one[field], labels)))
    return [ok(`a Prometheus selects the ${kind}'s labels`)];
  const wanted = Object.entries(missingLabels(prometheuses, field, labels)).map(([key, value]) => `${key}=${value}`);
  const fix = wanted.length > 0 ? `Label it ${wanted.join(" ")}` : `Give it the labels of that ${field}`;
  return [
    warning(
      `no Prometheus has a ${field} that selects the ${kind} ${MODULE}`,
      `${fix}: see "Prometheus" in docs/manifests.md.`,
    ),
  ];
}

export const checkPrometheus = async (api: Api): Promise<CheckResult[]> =>
  (await Promise.all(SELECTOR_FIELDS.map(selected => checkSelected(api, selected)))).flat();
