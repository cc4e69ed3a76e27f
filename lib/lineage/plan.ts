import type { StringMap } from "../object/identity";
import { toLabelValue } from "../object/label-value";
import { applicationLabels, MARKER, ROOT_NAMESPACE, TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import type { Attributed, Finding } from "./examine";
import { changesRoot, rootValues, type Root } from "./roots";

/** All that lineage can change on an object. It lists only what differs; a null annotation is removed. */
export interface Plan {
  readonly labels: StringMap;
  /** The namespace of an earlier root, and inherited labels that have no value any more. */
  readonly removedLabels?: readonly string[] | undefined;
  readonly annotations: Readonly<Record<string, string | null>>;
  readonly schedulerName?: string | undefined;
}

export const NO_CHANGE: Plan = { labels: {}, annotations: {} };

export const HIDE: StringMap = { [TENANT_RESOURCE]: "false" };

export const isEmpty = (plan: Plan): boolean =>
  plan.schedulerName === undefined &&
  !plan.removedLabels?.length &&
  Object.keys(plan.labels).length === 0 &&
  Object.keys(plan.annotations).length === 0;

function select<T>(map: Readonly<Record<string, T>>, test: (key: string, value: T) => boolean): Record<string, T> {
  const result: Record<string, T> = {};
  for (const [key, value] of Object.entries(map)) if (test(key, value)) result[key] = value;
  return result;
}

/** The plan that brings an object to these labels and annotations. */
export const planFor = (object: LineageObject, labels: StringMap, annotations: Plan["annotations"] = {}): Plan => ({
  labels: select(labels, (key, value) => object.labels[key] !== value),
  annotations: select(annotations, (key, value) => (object.annotations[key] ?? null) !== value),
});

/** The keys of `wanted` for which the object has another value. */
export const disagreements = (object: LineageObject, wanted: StringMap): string[] =>
  Object.keys(wanted).filter(key => object.labels[key] !== undefined && object.labels[key] !== wanted[key]);

/** The labels that are there, and that a plan changes or removes. */
export const overruledLabels = (object: LineageObject, plan: Plan): string[] => [
  ...disagreements(object, plan.labels),
  ...(plan.removedLabels ?? []),
];

export const absentLabels = (object: LineageObject, wanted: StringMap): StringMap =>
  select(wanted, key => object.labels[key] === undefined);

export const cozystackLabels = ({ application, verdict }: Attributed): StringMap => ({
  [MARKER]: "true",
  ...applicationLabels(application),
  [TENANT_RESOURCE]: String(verdict.visible),
});

function planAttributed(object: LineageObject, finding: Attributed): Plan {
  const wanted = cozystackLabels(finding);
  if (!finding.inferred) return planFor(object, wanted);
  // Charts select by these labels, for instance to delete their volumes; weak evidence must not rename them.
  if (disagreements(object, applicationLabels(finding.application)).length > 0) return NO_CHANGE;
  return planFor(object, absentLabels(object, wanted));
}

export function planRoot(object: LineageObject, root: Root): Plan {
  const labels: Record<string, string> = {};
  const annotations: Record<string, string | null> = { [ROOT_NAMESPACE]: null };
  for (const [key, whole] of Object.entries(rootValues(root))) {
    labels[key] = toLabelValue(whole);
    annotations[key] = labels[key] === whole ? null : whole;
  }
  const plan = planFor(object, labels, annotations);
  return !root.namespace && ROOT_NAMESPACE in object.labels ? { ...plan, removedLabels: [ROOT_NAMESPACE] } : plan;
}

/** What a finding writes on an object that is being labelled afresh. */
export function planLabels(object: LineageObject, finding: Finding): Plan {
  switch (finding.outcome) {
    case "attributed":
      return planAttributed(object, finding);
    case "unowned":
      if (!finding.root || (finding.root.inferred && changesRoot(object.labels, finding.root))) return NO_CHANGE;
      return planRoot(object, finding.root);
    case "unknown":
      return NO_CHANGE;
  }
}

/** The object as the plan leaves it. */
export function applyPlan(object: LineageObject, plan: Plan): LineageObject {
  const annotations = Object.entries({ ...object.annotations, ...plan.annotations });
  return {
    ...object,
    labels: select({ ...object.labels, ...plan.labels }, key => !plan.removedLabels?.includes(key)),
    annotations: Object.fromEntries(annotations.filter((entry): entry is [string, string] => entry[1] !== null)),
  };
}
