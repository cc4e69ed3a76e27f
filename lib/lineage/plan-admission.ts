import { isKind, type StringMap } from "../object/identity";
import { POD } from "../object/kinds";
import { MARKER, TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import { examine, unknown, type Finding, type Unknown } from "./examine";
import { FRESHNESS_TO_HIDE_AT_UPDATE, freshnessForInherited, withFreshness } from "./freshness";
import { inherit, NOTHING_INHERITED, type Inheritance } from "./inherit";
import { ADVICE, describe, describeFailure, toWarning } from "./messages";
import { HIDE, NO_CHANGE, overruledLabels, planFor, planLabels, type Plan } from "./plan";
import { withInherited } from "./plan-inherited";
import type { Freshness, Reader } from "./reader";
import type { Mode, Rules } from "./rules";
import { planScheduling } from "./scheduling";
import {
  mayExpose,
  namespaceIdentity,
  readNamespace,
  skipObject,
  skipWrite,
  type Namespace,
  type Skip,
  type Skipped,
} from "./scope";
import { inheritLikeSibling } from "./siblings";
import type { Unread } from "./sources/source";

/** A CREATE, or an UPDATE if it has `oldLabels`. */
export interface Write {
  readonly object: LineageObject;
  readonly oldLabels?: StringMap | undefined;
  readonly subresource?: boolean;
  readonly schedulerName?: string | undefined;
}

export interface Admission {
  readonly finding: Finding | Skipped;
  readonly plan: Plan;
  readonly warnings: readonly string[];
  /** In shadow mode, the plan that was held back. `plan` and `warnings` are then empty. */
  readonly withheld?: Plan | undefined;
  /** A source of inherited labels that could not be read. */
  readonly unread?: Unread | undefined;
}

const skipped = (skip: Skip): Admission => ({ finding: { outcome: "skipped", skip }, plan: NO_CHANGE, warnings: [] });

function planUnknown({ object, oldLabels }: Write, finding: Unknown, rules: Rules): Admission {
  const cause = describeFailure(finding.subject, finding.failure);
  const warnings = [toWarning(`${object.kind} not labelled: ${cause}. ${ADVICE[finding.failure.cause]}`)];
  // Whoever dropped the marker asked for a fresh verdict; the old one must not pass for it.
  const droppedMarker = oldLabels?.[MARKER] !== undefined && object.labels[MARKER] === undefined;
  const mustHide = rules.roots.has("cozystack") && droppedMarker && object.labels[TENANT_RESOURCE] === "true";
  return { finding, plan: mustHide ? planFor(object, HIDE) : NO_CHANGE, warnings };
}

function warnOfAmbiguity({ kind }: LineageObject, finding: Finding): string[] {
  if (finding.outcome !== "attributed" || finding.others.length === 0) return [];
  const [chosen, others] = [describe(finding.application), finding.others.map(describe).join(", ")];
  return [
    toWarning(
      `ambiguous owners: this ${kind} is counted under ${chosen}, but its owners also lead to ${others}. ` +
        "To choose, make one owner the controller",
    ),
  ];
}

/** Turns a finding about a write into its labels and warnings. */
export function planFromFinding(write: Write, finding: Finding, rules: Rules): Admission {
  if (finding.outcome === "unknown") return planUnknown(write, finding, rules);
  return { finding, plan: planLabels(write.object, finding), warnings: warnOfAmbiguity(write.object, finding) };
}

/** Outside `enforce`, a client sees nothing of an admission. */
export function inMode(mode: Mode, admission: Admission): Admission {
  if (mode === "enforce") return admission;
  const withheld = mode === "shadow" ? admission.plan : undefined;
  return { ...admission, plan: NO_CHANGE, warnings: [], withheld };
}

/** Decides what admission does to a write. It never denies one. */
export async function planAdmission(write: Write, reader: Reader, rules: Rules): Promise<Admission> {
  const { object, oldLabels } = write;
  if (write.subresource) return skipped("subresource");
  const skip = skipObject(object, rules);
  if (skip) return skipped(skip);

  const alreadyLabelled = skipWrite(object, oldLabels);
  if (oldLabels && alreadyLabelled) {
    if (alreadyLabelled === "settled" && mayExpose(object, oldLabels)) return planExposingUpdate(object, reader, rules);
    return skipped(alreadyLabelled);
  }

  // Shadow mode walks a new object that has its labels too, to compare with them, so the namespace must say first.
  const namespace = await readNamespace(object, reader, rules);
  if (namespace.status === "failed") {
    if (alreadyLabelled) return skipped(alreadyLabelled);
    return inMode(rules.mode, planFromFinding(write, unknown(namespaceIdentity(object), namespace), rules));
  }
  if (namespace.skip) return skipped(namespace.skip);
  if (namespace.mode === "shadow" && oldLabels) return skipped("shadow-update");
  if (namespace.mode !== "shadow" && alreadyLabelled) return skipped(alreadyLabelled);
  return inMode(namespace.mode, await planWalk(write, namespace, reader, rules));
}

const hides = (finding: Finding): boolean =>
  finding.outcome === "attributed" && !finding.inferred && !finding.verdict.visible;

/** An update may not show what its definition hides, even until repair comes. Nothing else of it is touched. */
async function planExposingUpdate(object: LineageObject, reader: Reader, rules: Rules): Promise<Admission> {
  const namespace = await readNamespace(object, reader, rules);
  if (namespace.status === "failed" || namespace.skip || namespace.mode !== "enforce") return skipped("settled");
  const first = await examine(object, reader, rules);
  // Repair's own patch comes this way. The old copy decides only if no newer one can be read.
  const recent = hides(first)
    ? await examine(object, withFreshness(reader, FRESHNESS_TO_HIDE_AT_UPDATE), rules)
    : first;
  const finding = recent.outcome === "unknown" ? first : recent;
  return { finding, plan: hides(finding) ? planFor(object, HIDE) : NO_CHANGE, warnings: [] };
}

function withValues(object: LineageObject, admission: Admission, inheritance: Inheritance, rules: Rules): Admission {
  if (admission.finding.outcome === "unknown") return admission;
  const { unread } = inheritance;
  const plan = withInherited(admission.plan, object, inheritance, rules);
  if (!unread) return { ...admission, plan };
  const cause = describeFailure(unread.subject, unread.failure);
  const warning = toWarning(`inherited labels not decided: ${cause}. ${ADVICE[unread.failure.cause]}`);
  return { ...admission, plan, unread, warnings: [...admission.warnings, warning] };
}

/** How old the copies may be that this plan's inherited labels rest on. */
function freshnessForPlan({ object, oldLabels }: Write, plan: Plan): Freshness {
  const overruled = overruledLabels(object, plan);
  return freshnessForInherited(oldLabels ? [...overruled, ...Object.keys(plan.labels)] : overruled);
}

const inheritAfresh = async (object: LineageObject, reader: Reader, rules: Rules): Promise<Inheritance> =>
  inherit(object, await examine(object, reader, rules), reader, rules);

async function planWalk(write: Write, namespace: Namespace, reader: Reader, rules: Rules): Promise<Admission> {
  const { object, oldLabels } = write;
  // schedulerName is immutable, so this is its only chance: it goes first, before a slow walk uses up the time.
  const scheduling =
    isKind(object, POD) && !oldLabels
      ? planScheduling(object, write.schedulerName, namespace.labels, reader)
      : undefined;
  const finding = await examine(object, reader, rules);
  const labelling = planFromFinding(write, finding, rules);
  const inherits = rules.inherited.length > 0;
  const inheritance = inherits ? await inheritLikeSibling(object, finding, reader, rules) : NOTHING_INHERITED;
  const first = withValues(object, labelling, inheritance, rules);
  const freshness = inherits ? freshnessForPlan(write, first.plan) : "any";
  const admission =
    freshness === "any"
      ? first
      : withValues(object, labelling, await inheritAfresh(object, withFreshness(reader, freshness), rules), rules);
  if (!scheduling) return admission;

  const { plan, warning } = await scheduling;
  return {
    ...admission,
    plan: {
      ...admission.plan,
      annotations: { ...admission.plan.annotations, ...plan.annotations },
      schedulerName: plan.schedulerName,
    },
    warnings: warning ? [...admission.warnings, toWarning(warning)] : admission.warnings,
  };
}
