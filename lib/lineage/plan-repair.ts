// Lineage corrects what lineage wrote, and reports what others wrote.
import { pickBy } from "ramda";
import { APPLICATION_LABELS, applicationLabels, MARKER, ROOT_LABELS, TENANT_RESOURCE } from "../object/labels";
import { isForeign, type LineageObject } from "../object/object";
import type { Verdict } from "../visibility/verdict";
import { DEFINITIONS, examine, unknown, type Attributed, type Finding, type Unowned } from "./examine";
import { inherit, type Inheritance } from "./inherit";
import {
  cozystackLabels,
  disagreements,
  HIDE,
  NO_CHANGE,
  overruledLabels,
  planFor,
  planLabels,
  planRoot,
  type Plan,
} from "./plan";
import { isShown, verdictOnShown } from "./plan-hiding";
import { withInherited } from "./plan-inherited";
import type { Reader } from "./reader";
import type { Rules } from "./rules";
import { namespaceIdentity, readNamespace, skipObject, TERMINATING, type Skipped } from "./scope";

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

export const hidesObject = (object: LineageObject, { labels }: Plan): boolean =>
  isShown(object) && labels[TENANT_RESOURCE] === "false";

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

/** A full value is added only with its label, so that an object with no room for it is not patched for ever. */
const withoutLoneAnnotations = (object: LineageObject, plan: Plan): Plan => ({
  ...plan,
  annotations: pickBy(
    (value, key) => value === null || key in plan.labels || key in object.annotations,
    plan.annotations,
  ),
});

async function planAllLabels(object: LineageObject, reader: Reader, rules: Rules): Promise<RepairPlan> {
  const finding = await examine(object, reader, rules);
  if (finding.outcome === "unknown") return leaveAlone(finding);
  const labelling =
    finding.outcome === "attributed" && !finding.inferred
      ? planDirect(object, finding)
      : { finding, plan: withoutLoneAnnotations(object, labelsOfIndirect(object, finding)), drift: [] };
  const inheritance = await inherit(object, finding, reader, rules);
  return { ...labelling, plan: withInherited(labelling.plan, object, inheritance, rules), inheritance };
}

/** For a shown object whose owners give no verdict. */
async function withHiding(object: LineageObject, repair: RepairPlan, reader: Reader): Promise<RepairPlan> {
  const { finding, plan } = repair;
  const definitions = await reader.definitions();
  if (definitions.status === "failed")
    return isForeign(object, TENANT_RESOURCE) || finding.outcome === "unknown"
      ? repair
      : leaveAlone(unknown(DEFINITIONS, definitions, "hops" in finding ? finding.hops : []));
  const verdict = verdictOnShown(object, finding, definitions);
  const hides = verdict?.visible === false;
  return { ...repair, verdict, plan: hides ? { ...plan, labels: { ...plan.labels, ...HIDE } } : plan };
}

export async function planRepair(object: LineageObject, reader: Reader, rules: Rules): Promise<RepairPlan> {
  const mayHide = isShown(object) && rules.roots.has("cozystack");
  const skip = skipObject(object, rules);
  if (skip) return leaveAlone({ outcome: "skipped", skip });
  if (object.terminating && !mayHide) return leaveAlone(TERMINATING);

  const namespace = await readNamespace(object, reader, rules);
  if (namespace.status === "failed") return leaveAlone(unknown(namespaceIdentity(object), namespace));
  if (namespace.skip) return leaveAlone({ outcome: "skipped", skip: namespace.skip });

  const labelling = object.terminating ? leaveAlone(TERMINATING) : await planAllLabels(object, reader, rules);
  const result = mayHide && !labelling.verdict ? await withHiding(object, labelling, reader) : labelling;
  return namespace.mode === "shadow" ? { ...result, shadow: true } : result;
}
