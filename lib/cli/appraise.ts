import { omit } from "ramda";
import { APPLICATIONS_GROUP } from "../lineage/definitions";
import { LABELLED_KINDS } from "../lineage/kinds";
import { TENANT_RESOURCE } from "../lineage/labels";
import { isKind, type LineageObject } from "../lineage/object";
import { review, type Review } from "../lineage/review";
import type { Source } from "./source";

export interface Appraisal extends Review {
  /** Why `tenantresource` could not be decided. The plan then leaves it out. */
  readonly undecided: string | undefined;
}

export function whyUndecided(object: LineageObject, finding: Review["finding"], source: Source): string | undefined {
  if (finding.outcome !== "attributed" || finding.inferred) return undefined;
  const { group, kind } = finding.application;
  const showable = LABELLED_KINDS.some(labelled => labelled.selectors && isKind(labelled, object));
  return showable && group === APPLICATIONS_GROUP && source.assumed.has(kind)
    ? `the ApplicationDefinition of ${kind} is not in the dump`
    : undefined;
}

/** Repair's review of an object, less what the source cannot tell. */
export async function appraise(object: LineageObject, source: Source): Promise<Appraisal> {
  const { finding, plan, drift } = await review(object, source.reader, source.rules);
  const undecided = whyUndecided(object, finding, source);
  const labels = undecided ? omit([TENANT_RESOURCE], plan.labels) : plan.labels;
  return { finding, plan: { ...plan, labels }, drift, undecided };
}
