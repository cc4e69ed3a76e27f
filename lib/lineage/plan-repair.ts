// Lineage corrects what lineage wrote, and reports what others wrote.
import { equals } from "ramda";
import { isSame } from "../object/identity";
import {
  APPLICATION_LABELS,
  applicationLabels,
  labelledApplication,
  MARKER,
  ROOT_LABELS,
  TENANT_RESOURCE,
} from "../object/labels";
import { isForeign, type LineageObject } from "../object/object";
import { hidden, verdictOf, type Verdict } from "../visibility/verdict";
import { DEFINITIONS, examine, unknown, type Attributed, type Finding, type Unowned } from "./examine";
import { inherit, type Inheritance } from "./inherit";
import {
  cozystackLabels,
  disagreements,
  HIDE,
  isEmpty,
  NO_CHANGE,
  overruledLabels,
  planFor,
  planLabels,
  planRoot,
  type Plan,
} from "./plan";
import { withInherited } from "./plan-inherited";
import { withFreshness, type Reader } from "./reader";
import type { Rules } from "./rules";
import { namespaceOf, readNamespace, skipObject, type Skipped } from "./scope";

/** What repair writes on a stored object, and what it only reports. */
export interface RepairPlan {
  readonly finding: Finding | Skipped;
  readonly plan: Plan;
  /** The `application.*` labels that disagree with the walk and stay, because someone else wrote one of the three. */
  readonly drift: readonly string[];
  /** Why `tenantresource` is as the plan leaves it, where lineage has a say in that. */
  readonly verdict?: Verdict | undefined;
  /** The namespace is in shadow mode: the plan says what `enforce` would write, and must not be written. */
  readonly shadow?: true | undefined;
  readonly inheritance?: Inheritance | undefined;
}

const leaveAlone = (finding: RepairPlan["finding"]): RepairPlan => ({ finding, plan: NO_CHANGE, drift: [] });

/** The part of a plan that hides a visible object, if it has one. */
export const hidingPart = (object: LineageObject, plan: Plan): Plan =>
  object.labels[TENANT_RESOURCE] === "true" && plan.labels[TENANT_RESOURCE] === "false"
    ? planFor(object, HIDE)
    : NO_CHANGE;

/** The labels of an application or a root that a plan gives another value. */
export const correctedLabels = (object: LineageObject, plan: Plan): string[] =>
  overruledLabels(object, plan).filter(key => APPLICATION_LABELS.includes(key) || ROOT_LABELS.includes(key));

function planDirect(object: LineageObject, finding: Attributed): RepairPlan {
  const { application, verdict } = finding;
  const mayCorrect = object.labels[MARKER] === undefined || !APPLICATION_LABELS.some(key => isForeign(object, key));
  const drift = mayCorrect ? [] : disagreements(object, applicationLabels(application));
  const wanted = drift.length === 0 ? cozystackLabels(finding) : { [TENANT_RESOURCE]: String(verdict.visible) };
  return { finding, plan: planFor(object, wanted), drift, verdict };
}

function labelsOfIndirect(object: LineageObject, finding: Attributed | Unowned): Plan {
  if (finding.outcome === "unowned" && finding.root && ROOT_LABELS.some(key => key in object.labels))
    return planRoot(object, finding.root);
  return object.labels[MARKER] === undefined ? planLabels(object, finding) : NO_CHANGE;
}

/** No owner vouches for the object, so it stays visible only while the application in its labels would show it. */
async function planIndirect(
  object: LineageObject,
  finding: Attributed | Unowned,
  reader: Reader,
  rules: Rules,
): Promise<RepairPlan> {
  const plan = labelsOfIndirect(object, finding);
  const shownByLineage = object.labels[TENANT_RESOURCE] === "true" && !isForeign(object, TENANT_RESOURCE);
  if (!shownByLineage || !rules.roots.has("cozystack")) return { finding, plan, drift: [] };

  const definitions = await reader.definitions();
  if (definitions.status === "failed") return leaveAlone(unknown(DEFINITIONS, definitions, finding.hops));
  const application = labelledApplication(object.labels);
  const verdict = application ? verdictOf(object, application, definitions) : hidden("its labels name no application");
  return {
    finding,
    plan: verdict.visible ? plan : { ...plan, labels: { ...plan.labels, ...HIDE } },
    drift: [],
    verdict,
  };
}

export async function planRepair(object: LineageObject, reader: Reader, rules: Rules): Promise<RepairPlan> {
  const skip = object.terminating ? "terminating" : skipObject(object, rules);
  if (skip) return leaveAlone({ outcome: "skipped", skip });

  const namespace = await readNamespace(object, reader, rules);
  if (namespace.status === "failed") return leaveAlone(unknown(namespaceOf(object), namespace));
  if (namespace.skip) return leaveAlone({ outcome: "skipped", skip: namespace.skip });

  const finding = await examine(object, reader, rules);
  if (finding.outcome === "unknown") return leaveAlone(finding);
  const direct = finding.outcome === "attributed" && !finding.inferred;
  const labelling = direct ? planDirect(object, finding) : await planIndirect(object, finding, reader, rules);
  if (labelling.finding.outcome === "unknown") return labelling;
  const inheritance = await inherit(object, finding, reader, rules);
  const result = { ...labelling, plan: withInherited(labelling.plan, object, inheritance, rules), inheritance };
  return namespace.mode === "shadow" ? { ...result, shadow: true } : result;
}

/** The labels that admission wrote and the copies of the owners name the same application, so a read would add nothing. */
function onlyRevokes(object: LineageObject, { finding, plan }: RepairPlan): boolean {
  const labelled = labelledApplication(object.labels);
  const agrees = finding.outcome === "attributed" && labelled !== undefined && isSame(labelled, finding.application);
  return agrees && !finding.inferred && !plan.removedLabels && equals(plan.labels, HIDE);
}

/**
 * Makes a plan from cached copies again, before it is written. Admission may have had newer copies of the owners, so
 * one that overrules a label takes fresh ones. If those cannot be read, only the hiding is kept: that is never put off.
 */
export async function confirmRepair(
  object: LineageObject,
  first: RepairPlan,
  reader: Reader,
  rules: Rules,
): Promise<RepairPlan> {
  if (first.shadow || isEmpty(first.plan) || onlyRevokes(object, first)) return first;
  const freshness = correctedLabels(object, first.plan).length > 0 ? "now" : "recent";
  const overrules = overruledLabels(object, first.plan).length > 0;
  const second = await planRepair(object, overrules ? withFreshness(reader, freshness) : reader, rules);
  return second.finding.outcome === "unknown"
    ? { ...second, plan: hidingPart(object, first.plan), verdict: first.verdict }
    : second;
}
