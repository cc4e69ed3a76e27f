// Which Pods and Pod templates an object of any kind selects.
import type { GroupKind, StringMap } from "../../../../object/identity";
import { isRecord, strings } from "../../../../object/json";
import { getOrAdd } from "../../../../object/maps";
import { matchSelector, toSelector, type Selector } from "../../../../visibility/selector";
import type { Content } from "../../../source/content";
import type { Located } from "../../../source/located";

export interface PodSelector {
  readonly selector: Selector;
  /** Labels that each match must have. */
  readonly required: StringMap;
}

/** Such as `selector`, `podSelector` and `endpointSelector`. */
const SELECTOR_FIELD = /(?<!node|namespace)selector$/i;

export function podSelectorsOf({ group }: GroupKind, { spec }: Content): PodSelector[] {
  return Object.entries(isRecord(spec) ? spec : {}).flatMap(([field, json]) => {
    if (!SELECTOR_FIELD.test(field) || !isRecord(json)) return [];
    // An empty selector selects every Pod, except on a Service.
    if (group === "" && Object.keys(json).length === 0) return [];
    const full = "matchLabels" in json || "matchExpressions" in json ? json : { matchLabels: json };
    const selector = toSelector(full, field);
    return { selector, required: selector.error ? {} : strings(full.matchLabels) };
  });
}

interface Selectable {
  readonly object: Located;
  readonly labels: StringMap;
}

export class PodIndex {
  /** By namespace, and by namespace and each label. */
  readonly #lists = new Map<string, Selectable[]>();

  #keysFor(namespace: string | null | undefined, labels: StringMap): string[] {
    return ["", ...Object.entries(labels).map(pair => pair.join("="))].map(label => `${namespace ?? ""}/${label}`);
  }

  add(object: Located, labels: StringMap): void {
    const entry = { object, labels };
    for (const key of this.#keysFor(object.namespace, labels)) getOrAdd(this.#lists, key, () => []).push(entry);
  }

  /** A broken selector counts as a match. */
  findSelected(namespace: string | undefined, { selector, required }: PodSelector): Located | undefined {
    const shortest = this.#keysFor(namespace, required)
      .map(key => this.#lists.get(key) ?? [])
      .reduce((a, b) => (b.length < a.length ? b : a));
    return shortest.find(({ labels }) => matchSelector(selector, "", labels, {}).result !== "no-match")?.object;
  }
}
