import type { StringMap } from "../object/identity";
import { looksShortened, toLabelValue } from "../object/label-value";
import { isInheritedLabel } from "../object/labels";
import type { LineageObject } from "../object/object";
import type { Inheritance } from "./inherit";
import type { Plan } from "./plan";
import type { Rules } from "./rules";

/** A longer value is no name, and is not worth a copy on each object. */
const LONGEST_FULL_VALUE = 1024;

export function inheritedLabels({ values }: Inheritance): StringMap {
  const labels: Record<string, string> = {};
  for (const { label, value } of values) if (value !== undefined) labels[label] = toLabelValue(value);
  return labels;
}

/** A label that could not be decided is not among the values, and stays. */
function stays(key: string, { values }: Inheritance, { inherited }: Rules): boolean {
  const decided = values.find(({ label }) => label === key);
  return decided ? decided.value !== undefined : inherited.some(({ label }) => label === key);
}

/** Adds the inherited labels to a plan. The prefix is lineage's, so any other label under it is removed. */
export function withInherited(plan: Plan, object: LineageObject, inheritance: Inheritance, rules: Rules): Plan {
  const removed = Object.keys(object.labels).filter(key => isInheritedLabel(key) && !stays(key, inheritance, rules));
  if (removed.length === 0 && inheritance.values.length === 0) return plan;

  const [labels, annotations] = [{ ...plan.labels }, { ...plan.annotations }];
  // The annotation is written only with its label, so that an object with no room for it is not patched for ever.
  for (const { label, value } of inheritance.values) {
    if (value === undefined) continue;
    const short = toLabelValue(value);
    if (short === object.labels[label]) continue;
    labels[label] = short;
    if (short !== value && value.length <= LONGEST_FULL_VALUE) annotations[label] = value;
    else if (label in object.annotations) annotations[label] = null;
  }
  // The annotation of a name that has left the setting is not read.
  for (const key of removed) if (looksShortened(object.labels[key] ?? "")) annotations[key] = null;
  const removedLabels = removed.length > 0 ? [...(plan.removedLabels ?? []), ...removed] : plan.removedLabels;
  return { ...plan, labels, annotations, removedLabels };
}
