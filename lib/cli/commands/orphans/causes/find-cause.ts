// Asks the sources of evidence about one object, the most direct first.
import type { Finding, Unowned } from "../../../../lineage/examine";
import { isKind } from "../../../../object/identity";
import { CLAIM, STATEFUL_SET } from "../../../../object/kinds";
import type { ListedObject } from "../../../source/source";
import type { Survey } from "../../../survey/survey";
import { askNamedTools, droppedByLabel, lostHookRelease, type CauseContext } from "./deploy-tools";
import { cozystackApplicationIn, isOfDeployTool, lostLabelled, rootIn } from "./labels";
import type { OrphanCause } from "./cause";
import { awaitsPod, lostLink, lostOwner, lostStatefulSet, ownersIn, scaledDown, type Traced } from "./trace";

function lostKnownStatefulSet(traced: Traced, { source, gaps }: Survey): OrphanCause | undefined {
  const cause = lostStatefulSet(traced);
  if (!cause || source.covers(STATEFUL_SET, traced.object.namespace ?? "")) return cause;
  gaps.addObject(traced.object, "it looks like a StatefulSet's claim, and the dump has no StatefulSets there");
  return undefined;
}

async function causeOfUnowned(
  object: ListedObject,
  { hops, root }: Unowned,
  context: CauseContext,
): Promise<OrphanCause | undefined> {
  const { survey, deployers, withDetails } = context;
  const traced = { object, hops };
  const ownerCause = lostOwner(traced, survey.source.absent);
  if (ownerCause) return ownerCause;

  const answers = root?.root === "flux" ? ["deployed" as const] : await askNamedTools(traced, context);
  const causes = answers.filter(answer => typeof answer !== "string");
  // One tool that still deploys it is enough.
  if (causes.length > 0) return causes.length === answers.length ? causes[0] : undefined;

  // Old root labels on an object that has a root are only drift.
  const labelled = cozystackApplicationIn(object) ?? (root ? undefined : rootIn(object));
  const labelCause = labelled && (await lostLabelled(object, labelled, survey));
  if (labelCause && !isOfDeployTool(labelled)) return labelCause;
  if (answers.length > 0) return undefined;

  const top = withDetails(ownersIn(hops).at(-1) ?? object);
  return (
    lostKnownStatefulSet(traced, survey) ??
    lostLink(traced, survey.source.absent) ??
    labelCause ??
    droppedByLabel(top, object, deployers) ??
    lostHookRelease(top, survey)
  );
}

export async function findCause(
  object: ListedObject,
  finding: Finding,
  context: CauseContext,
): Promise<OrphanCause | undefined> {
  if (finding.outcome === "unknown") return undefined;
  const cause = finding.outcome === "unowned" ? await causeOfUnowned(object, finding, context) : undefined;
  const set = context.statefulSetOf(object, finding.hops);
  return cause ?? (set && scaledDown(object, set));
}

const UNUSED = { type: "unused", guess: "it may be kept on purpose, as for a backup" } as const;

export function releasedVolume({ details }: ListedObject): OrphanCause | undefined {
  if (details?.state !== "Released") return undefined;
  const claim = details.volume?.claim;
  const reason = `its claim${claim ? ` ${claim.namespace}/${claim.name}` : ""} was deleted, and it is Released`;
  return { ...UNUSED, reason, checked: ["its phase"] };
}

/** For `--unused`. It takes every claim, and the second step drops those that something mounts. */
export function unusedClaim(object: ListedObject, { outcome, hops }: Finding): OrphanCause | undefined {
  if (!isKind(object, CLAIM) || outcome === "unknown" || awaitsPod(hops)) return undefined;
  return { ...UNUSED, reason: "nothing mounts it", checked: [] };
}
