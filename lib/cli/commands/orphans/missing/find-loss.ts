// Asks the sources of evidence about one object, the most direct first.
import type { Finding, Unowned } from "../../../../lineage/examine";
import { isKind } from "../../../../object/identity";
import { CLAIM, STATEFUL_SET, VOLUME } from "../../../../object/kinds";
import type { ListedObject } from "../../../source/source";
import type { Survey } from "../../../survey/survey";
import { askNamedTools, droppedByLabel, lostHookRelease, type LossContext } from "./deploy-tools";
import { cozystackApplicationIn, isOfDeployTool, lostLabelled, rootIn } from "./labels";
import type { Loss } from "./loss";
import {
  awaitsPod,
  lostLink,
  lostOwner,
  lostStatefulSet,
  ownersIn,
  scaledDown,
  statefulSetIn,
  type Traced,
} from "./trace";

function lostKnownStatefulSet(traced: Traced, { source, gaps }: Survey): Loss | undefined {
  const loss = lostStatefulSet(traced);
  if (!loss || source.covers(STATEFUL_SET, traced.object.namespace ?? "")) return loss;
  gaps.addObject(traced.object, "it looks like a StatefulSet's claim, and the dump has no StatefulSets there");
  return undefined;
}

async function lossOfUnowned(
  object: ListedObject,
  { hops, root }: Unowned,
  context: LossContext,
): Promise<Loss | undefined> {
  const { survey, deployers, withDetails } = context;
  const traced = { object, hops };
  const ownerLoss = lostOwner(traced, survey.source.absent);
  if (ownerLoss) return ownerLoss;

  const answers = root?.root === "flux" ? ["deployed" as const] : await askNamedTools(traced, context);
  const losses = answers.filter(answer => typeof answer !== "string");
  // One tool that still deploys it is enough.
  if (losses.length > 0) return losses.length === answers.length ? losses[0] : undefined;

  // Old root labels on an object that has a root are only drift.
  const labelled = cozystackApplicationIn(object) ?? (root ? undefined : rootIn(object));
  const labelLoss = labelled && (await lostLabelled(object, labelled, survey));
  if (labelLoss && !isOfDeployTool(labelled)) return labelLoss;
  if (answers.length > 0) return undefined;

  const top = withDetails(ownersIn(hops).at(-1) ?? object);
  return (
    lostKnownStatefulSet(traced, survey) ??
    lostLink(traced, survey.source.absent) ??
    labelLoss ??
    droppedByLabel(top, object, deployers) ??
    lostHookRelease(top, survey)
  );
}

export async function findLoss(
  object: ListedObject,
  finding: Finding,
  context: LossContext,
): Promise<Loss | undefined> {
  if (finding.outcome === "unknown") return undefined;
  const loss = finding.outcome === "unowned" ? await lossOfUnowned(object, finding, context) : undefined;
  const set = statefulSetIn(finding.hops);
  return loss ?? (set && scaledDown(object, context.withDetails(set)));
}

/** For `--unused`. It takes every claim, and the second step drops those that something mounts. */
export function unusedLoss(object: ListedObject, { outcome, hops }: Finding): Loss | undefined {
  const unused = { cause: "unused", guess: "it may be kept on purpose, as for a backup" } as const;
  if (isKind(object, VOLUME) && object.details?.state === "Released")
    return { ...unused, reason: "its claim was deleted, and it is Released", checked: ["its phase"] };
  if (!isKind(object, CLAIM) || outcome === "unknown" || awaitsPod(hops)) return undefined;
  return { ...unused, reason: "nothing mounts it", checked: [] };
}
