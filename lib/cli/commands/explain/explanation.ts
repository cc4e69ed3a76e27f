import { omit } from "ramda";
import type { Finding } from "../../../lineage/examine";
import { NOTHING_INHERITED, type Inherited, type Origin } from "../../../lineage/inherit";
import { describe, describeFailure } from "../../../lineage/messages";
import { planLabels } from "../../../lineage/plan";
import { inheritedLabels } from "../../../lineage/plan-inherited";
import type { Root } from "../../../lineage/roots";
import type { InheritedLabel } from "../../../lineage/rules";
import type { Arrival, Hop } from "../../../lineage/trace";
import { isKind, type Identity, type StringMap } from "../../../object/identity";
import { strings } from "../../../object/json";
import { isLineageLabel, TENANT_RESOURCE } from "../../../object/labels";
import type { LineageObject } from "../../../object/object";
import { toLabelValue } from "../../../object/label-value";
import { describeWithGroup, type SkipReason } from "../../print/format";
import { locate, type Located } from "../../source/located";
import { reportUnread } from "../../survey/gaps";
import { labelRepair, simulateRepair, type LabelRepair, type SimulatedRepair } from "../../survey/repair";
import type { Survey } from "../../survey/survey";

/** A hop as it is reported: without the objects that were read on the way. */
export interface Step extends Identity {
  readonly link: string;
  readonly inferred: boolean;
  readonly status: Arrival["status"];
  /** Why the path stops here, unless at an application. */
  readonly reason: string | null;
  readonly hops: readonly Step[];
}

export const DEAD_END = "no owner and no link";

function reasonOf(arrival: Arrival, absent: string): string | null {
  switch (arrival.status) {
    case "application":
      return null;
    case "followed":
      return arrival.hops.length === 0 ? DEAD_END : null;
    case "seen":
      return "already reached by another path";
    case "cycle":
      return "a cycle";
    case "missing":
      return arrival.kindAbsent ? "the cluster has no such kind" : absent;
    case "refused":
      return `not followed: ${arrival.reason}`;
    case "failed":
      return arrival.cause === "incomplete" ? arrival.detail : `${arrival.cause}: ${arrival.detail}`;
  }
}

export const toSteps = (hops: readonly Hop[], absent: string): Step[] =>
  hops.map(({ link, inferred, target: { group, kind, name }, arrival }) => ({
    group,
    kind,
    name,
    link,
    inferred,
    status: arrival.status,
    reason: reasonOf(arrival, absent),
    hops: arrival.status === "followed" ? toSteps(arrival.hops, absent) : [],
  }));

/** A hop that could not be resolved shows its API group, since a wrong group is a likely cause. */
export const describeStep = (step: Step): string =>
  step.status === "missing" || step.status === "failed" ? describeWithGroup(step) : describe(step);

export interface Visibility {
  /** Null where it could not be decided. */
  readonly visible: boolean | null;
  readonly reason: string;
  readonly selector: string | null;
  readonly errors: readonly string[];
}

/** Where an inherited label's value comes from. The last three fields are null if nothing has one. */
export interface InheritedValue extends InheritedLabel {
  readonly value: string | null;
  readonly from: Located | null;
  readonly source: Origin | null;
}

const toInheritedValue = ({ label, key, annotation, value, from, origin }: Inherited): InheritedValue => ({
  label,
  key,
  annotation,
  value: value === undefined ? null : toLabelValue(value),
  from: from ? locate(from) : null,
  source: origin ?? null,
});

/** The result of `explain`, as `-o json` prints it. */
export interface Explanation {
  readonly object: Located;
  readonly outcome: Finding["outcome"];
  readonly application: Identity | null;
  readonly inferred: boolean;
  readonly otherApplications: readonly Identity[];
  readonly root: Root | null;
  /** Why the outcome is unknown. */
  readonly reason: string | null;
  readonly skipped: SkipReason | null;
  /** The namespace is in shadow mode: `changes` and `repairs` are what enforce mode would do. */
  readonly shadow: boolean;
  readonly hops: readonly Step[];
  readonly labels: StringMap;
  readonly currentLabels: StringMap;
  readonly inherited: readonly InheritedValue[];
  readonly changes: StringMap;
  /** What repair does about each label that is not as it should be. */
  readonly repairs: Readonly<Record<string, LabelRepair>>;
  readonly visibility: Visibility | null;
}

function visibilityOf(finding: Finding, repair: SimulatedRepair): Visibility | null {
  if (repair.undecided) return { visible: null, reason: repair.undecided, selector: null, errors: [] };
  const verdict = repair.verdict ?? (finding.outcome === "attributed" ? finding.verdict : undefined);
  if (!verdict) return null;
  const { visible, reason, selector = null, errors } = verdict;
  return { visible, reason, selector, errors };
}

export function wantedLabels(
  object: LineageObject,
  { finding, undecided, verdict, inheritance }: SimulatedRepair,
): StringMap {
  if (finding.outcome === "skipped") return {};
  const labels = {
    ...planLabels({ ...object, labels: {} }, finding).labels,
    ...inheritedLabels(inheritance ?? NOTHING_INHERITED),
  };
  if (undecided) return omit([TENANT_RESOURCE], labels);
  return verdict ? { ...labels, [TENANT_RESOURCE]: String(verdict.visible) } : labels;
}

function repairsOf(object: LineageObject, wanted: StringMap, repair: SimulatedRepair): Explanation["repairs"] {
  const wrong = Object.keys(wanted).filter(key => wanted[key] !== object.labels[key]);
  // Visible with no application to show it: the reader will ask why repair does not hide it.
  const keptVisible =
    repair.finding.outcome === "unowned" &&
    object.labels[TENANT_RESOURCE] === "true" &&
    !repair.verdict &&
    !repair.undecided;
  const keys = [...wrong, ...(repair.plan.removedLabels ?? []), ...(keptVisible ? [TENANT_RESOURCE] : [])];
  return Object.fromEntries(keys.map(key => [key, labelRepair(key, object, repair)]));
}

export async function explainObject(object: LineageObject, survey: Survey): Promise<Explanation> {
  const { source } = survey;
  const repair = await simulateRepair(object, survey.module);
  const skip = repair.finding.outcome === "skipped" ? repair.finding.skip : null;
  const skipped = source.settings.kinds.some(kind => isKind(kind, object)) ? skip : "other-kind";
  // Repair stops before the walk at a skipped object or an unreadable namespace, but the chain is still of use.
  const walked = await survey.examine(object);
  const finding =
    repair.finding.outcome === "unknown" && !survey.assumedReleases ? { ...repair.finding, hops: walked.hops } : walked;
  const inheritance =
    skipped || finding.outcome === "unknown" ? NOTHING_INHERITED : await survey.inherit(object, finding);
  reportUnread(survey.gaps, object, inheritance);
  const attributed = finding.outcome === "attributed" ? finding : undefined;
  const root = (finding.outcome === "unowned" && finding.root) || null;
  const labels = skipped ? {} : wantedLabels(object, repair);

  return {
    object: locate(object),
    outcome: finding.outcome,
    application: attributed?.application ?? null,
    inferred: (attributed ?? root)?.inferred ?? false,
    otherApplications: attributed?.others ?? [],
    root,
    reason: finding.outcome === "unknown" ? describeFailure(finding.subject, finding.failure) : null,
    skipped,
    shadow: !skipped && repair.shadow === true,
    hops: toSteps(finding.hops, source.absent),
    labels,
    currentLabels: strings(object.labels, { has: isLineageLabel }),
    inherited: inheritance.values.map(toInheritedValue),
    changes: skipped ? {} : repair.plan.labels,
    repairs: skipped ? {} : repairsOf(object, labels, repair),
    visibility: skipped ? null : visibilityOf(finding, repair),
  };
}
