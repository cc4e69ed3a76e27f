// What repair would do to an object and to each of its labels, as `explain` and `audit` report it.
import { omit } from "ramda";
import { planRepair, type RepairPlan } from "../../lineage/plan-repair";
import type { Reader } from "../../lineage/reader";
import type { Rules } from "../../lineage/rules";
import { isKind, type Identity } from "../../object/identity";
import { LABELLED_KINDS } from "../../object/kinds";
import { APPLICATION_LABELS, labelledApplication, TENANT_RESOURCE } from "../../object/labels";
import type { LineageObject } from "../../object/object";
import type { Settings } from "../../settings/settings";
import { APPLICATIONS_GROUP } from "../../visibility/definitions";
import type { Host } from "../host";
import { labelValue } from "../print/format";
import { printMessage } from "../print/terminal";
import type { Source } from "../source/source";

/** The objects as the module sees them. */
export interface ModuleView {
  readonly source: Pick<Source, "type" | "lacksDefinition">;
  readonly reader: Reader;
  readonly rules: Rules;
}

export interface SimulatedRepair extends RepairPlan {
  /** Why `tenantresource` could not be decided. The plan and the verdict then leave it out. */
  readonly undecided: string | undefined;
  /** The labels that repair writes unless another field manager holds them, where the dump does not tell. */
  readonly needManagedFields: readonly string[];
}

/** Why the source cannot tell whether an application shows an object. */
export function whyUndecided(
  object: LineageObject,
  { group, kind }: Identity,
  { source }: ModuleView,
): string | undefined {
  const showable = LABELLED_KINDS.some(labelled => labelled.selectors && isKind(labelled, object));
  return showable && group === APPLICATIONS_GROUP && source.lacksDefinition({ group, kind })
    ? `the ApplicationDefinition of ${kind} is not in the dump`
    : undefined;
}

/** The application whose definition gave the plan's verdict. */
function decidingApplication(object: LineageObject, { finding, verdict }: RepairPlan): Identity | undefined {
  if (!verdict) return undefined;
  return finding.outcome === "attributed" && !finding.inferred
    ? finding.application
    : labelledApplication(object.labels);
}

async function labelsThatNeedManagedFields(
  object: LineageObject,
  repair: RepairPlan,
  { source, reader, rules }: ModuleView,
): Promise<string[]> {
  // kubectl leaves managedFields out of a dump unless it is asked for them.
  if (object.labelManagers || source.type === "cluster") return [];
  // Only these two cases depend on who wrote a label, so the others are spared a second walk.
  if (repair.drift.length === 0 && (repair.verdict || object.labels[TENANT_RESOURCE] !== "true")) return [];
  const { plan } = await planRepair({ ...object, labelManagers: {} }, reader, rules);
  return Object.keys(plan.labels).filter(label => !(label in repair.plan.labels));
}

/** What repair would do to an object, without the labels that the source is too incomplete to decide. */
export async function simulateRepair(object: LineageObject, module: ModuleView): Promise<SimulatedRepair> {
  const repair = await planRepair(object, module.reader, module.rules);
  const needManagedFields = await labelsThatNeedManagedFields(object, repair, module);
  const application = decidingApplication(object, repair);
  const undecided = application && whyUndecided(object, application, module);
  if (!undecided) return { ...repair, undecided, needManagedFields };
  const plan = { ...repair.plan, labels: omit([TENANT_RESOURCE], repair.plan.labels) };
  return { ...repair, plan, verdict: undefined, undecided, needManagedFields };
}

export interface LabelRepair {
  /** `undecided`: it depends on managedFields that the dump lacks. */
  readonly repair: "correct" | "report" | "leave" | "undecided";
  /** The field manager, other than lineage, that holds the label. */
  readonly manager: string | null;
  /** The namespace is in shadow mode, so `repair` is what would happen in enforce mode. */
  readonly shadow?: true;
}

function actionOn(label: string, { plan, drift, needManagedFields }: SimulatedRepair): LabelRepair["repair"] {
  if (label in plan.labels || plan.removedLabels?.includes(label)) return "correct";
  if (needManagedFields.includes(label)) return "undecided";
  return drift.includes(label) ? "report" : "leave";
}

export function labelRepair(label: string, object: LineageObject, simulated: SimulatedRepair): LabelRepair {
  const repair = actionOn(label, simulated);
  // The three `application.*` labels are corrected together, so whoever holds one holds all.
  const held = [label, ...(repair === "report" ? APPLICATION_LABELS : [])].filter(key => key in object.labels);
  const manager = held.map(key => object.labelManagers?.[key]).find(name => name !== undefined) ?? null;
  return { repair, manager, ...(simulated.shadow && { shadow: true }) };
}

const ACTIONS: Readonly<Record<LabelRepair["repair"], string>> = {
  correct: "will correct it",
  report: "only reports it",
  leave: "leaves it",
  undecided: "is undecided without managedFields",
};

/** Completes a sentence that begins with "repair". */
export function describeRepair({ repair, manager, shadow }: LabelRepair): string {
  const action = shadow && repair === "correct" ? "would correct it in enforce mode" : ACTIONS[repair];
  if (manager !== null) return `${action}, held by ${labelValue(manager)}`;
  return repair === "report" ? `${action}, as the object has no managedFields` : action;
}

/** Says what stands between these results and what repair really does. */
export function printRepairNotes(host: Host, repairs: readonly LabelRepair[], settings: Settings): void {
  const has = (wanted: LabelRepair["repair"]): boolean => repairs.some(({ repair }) => repair === wanted);
  if (has("undecided"))
    printMessage(
      host,
      "note",
      "whether repair will correct some labels depends on managedFields, which the dump lacks; " +
        "make it with `kubectl get --show-managed-fields`",
    );
  if (has("correct") && settings.repair !== "on")
    printMessage(host, "note", `LINEAGE_REPAIR is ${settings.repair}, so repair corrects nothing until it is on`);
}
