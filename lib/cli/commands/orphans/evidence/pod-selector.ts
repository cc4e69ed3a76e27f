import type { GroupKind, StringMap } from "../../../../object/identity";
import { isRecord } from "../../../../object/json";
import { matchSelector, toSelector } from "../../../../visibility/selector";
import type { Content } from "../../../source/content";

export type PodSelector = (labels: StringMap) => boolean;

/** Such as `selector`, `podSelector` and `endpointSelector`. */
const SELECTOR_FIELD = /(?<!node|namespace)selector$/i;

/** Which Pods an object of any kind selects, by the selectors in its spec. A broken selector counts as a match. */
export function podSelectorOf({ group }: GroupKind, { spec }: Content): PodSelector | undefined {
  const selectors = Object.entries(isRecord(spec) ? spec : {}).flatMap(([field, json]) => {
    if (!SELECTOR_FIELD.test(field) || !isRecord(json)) return [];
    // An empty selector selects every Pod, except on a Service.
    if (group === "" && Object.keys(json).length === 0) return [];
    return toSelector("matchLabels" in json || "matchExpressions" in json ? json : { matchLabels: json }, field);
  });
  if (selectors.length === 0) return undefined;
  return labels => selectors.some(selector => matchSelector(selector, "", labels, {}).result !== "no-match");
}
