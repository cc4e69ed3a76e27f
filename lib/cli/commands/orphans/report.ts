// Two steps: what has lost its owner or its application, and then what speaks for each such object.
import { describe } from "../../../lineage/messages";
import { isKind, type GroupKind } from "../../../object/identity";
import { VOLUME } from "../../../object/kinds";
import { abbreviate, count, qualified } from "../../print/format";
import type { Progress } from "../../print/terminal";
import { sortByLocation, type ObjectNote } from "../../source/located";
import { KEEP } from "../../source/protection";
import { USER_KINDS } from "../../source/references";
import type { ListedObject } from "../../source/source";
import type { Survey } from "../../survey/survey";
import { readApplicationStates } from "./application-state";
import { Candidates } from "./candidates";
import { Deployers } from "./deployers";
import { ContentIndex } from "./doubts/content-index";
import type { DoubtType } from "./doubts/doubt";
import { familiesOf } from "./doubts/doubt-graph";
import { findDoubts } from "./doubts/doubts";
import type { DoubtInputs } from "./doubts/inputs";
import { Namers } from "./doubts/namers";
import { findStillRunning } from "./doubts/running";
import { Search } from "./doubts/search";
import { selectUnused, type Selection } from "./in-use";
import { toOrphan, type Orphan } from "./orphan";
import { Relations } from "./relations";

/** The result of `orphans`, as `-o json` prints it. */
export interface OrphansReport {
  readonly orphans: readonly Orphan[];
  readonly unknown: readonly ObjectNote[];
}

export interface OrphanQuery {
  readonly allKinds: boolean;
  readonly unused: boolean;
  /** In milliseconds since 1970. For a volume it applies to the time of its release. */
  readonly createdBefore: number | undefined;
  readonly accepted: readonly DoubtType[];
}

function passesFilters(object: ListedObject, { scope }: Survey, { createdBefore }: OrphanQuery): boolean {
  const { labels, namespace, details } = object;
  if (scope.selector?.matches(labels) === false) return false;
  if (scope.namespace && (namespace ?? details?.volume?.claim?.namespace) !== scope.namespace) return false;
  const since = isKind(object, VOLUME) ? details?.volume?.released : details?.created;
  return createdBefore === undefined || Date.parse(since ?? "") <= createdBefore;
}

function describeUnchecked({ survey, deployers }: Candidates, search: Search): string[] {
  const { gaps, source } = survey;
  const notScanned = gaps.all.flatMap((gap): GroupKind[] => (gap.type === "list" ? [gap.kind] : []));
  const unlisted = [...notScanned, ...deployers.unlisted, ...search.unlisted].map(qualified);
  return [
    ...(unlisted.length > 0 ? [`could not list ${abbreviate(unlisted)} in every namespace`] : []),
    ...(source.unread.length > 0 ? ["a part of the dump could not be read"] : []),
    ...search.unreadGroups,
  ];
}

/** Of every namespace, or else of the one that the user may read. What cannot be listed is `unchecked` for the search. */
async function listInstalledReleases(survey: Survey): Promise<DoubtInputs["installedReleases"]> {
  for (const { records } of survey.scope.namespace ? [survey.widened(), survey] : [survey]) {
    const releases = await records.installedReleases();
    if (!("status" in releases)) return releases;
  }
  return new Map();
}

/** The second step. It reads the other kinds only if something is left to list. */
async function checkCandidates(
  candidates: Candidates,
  accepted: readonly DoubtType[],
  progress: Progress,
): Promise<Selection & { readonly orphans: Orphan[] }> {
  const { survey } = candidates;
  const relations = new Relations(new Set(Array.from(candidates.asked.keys(), ({ namespace }) => namespace)));
  for (const object of candidates.objects) relations.add(object);
  const amongScanned = await selectUnused(candidates, relations);
  if (amongScanned.listed.size === 0) return { ...amongScanned, orphans: [] };

  const search = await Search.of(survey.source, survey.scope.namespace);
  await search.addOtherKinds([...USER_KINDS, ...candidates.query.kinds], relations);
  const { listed: unconfirmed } = await selectUnused(candidates, relations);
  const wanted = familiesOf(unconfirmed, relations);
  const [namers, content] = [new Namers(wanted, candidates.volumes), new ContentIndex(wanted, unconfirmed)];
  await search.readContent((object, json) => {
    namers.add(object, json);
    content.add(object, json);
  }, progress);
  const stillRunning = await findStillRunning(candidates, { listed: unconfirmed, content, relations });
  const installedReleases = await listInstalledReleases(survey);

  const latest = await candidates.confirm(unconfirmed.values());
  const selection = await selectUnused(candidates, relations);
  const { listed } = selection;
  const inputs = {
    ...{ candidates, listed, relations, namers, content, stillRunning, installedReleases },
    members: familiesOf(listed, relations),
    states: await readApplicationStates(listed.values(), latest),
    unchecked: describeUnchecked(candidates, search),
  };
  const doubtsOf = findDoubts(inputs, accepted);
  const orphans: Orphan[] = [];
  for (const candidate of listed.values()) orphans.push(await toOrphan(candidate, doubtsOf(candidate.object), inputs));
  return { ...selection, orphans: sortByLocation(orphans) };
}

export async function findOrphans(
  survey: Survey,
  query: OrphanQuery,
  progress: Progress,
): Promise<{ readonly report: OrphansReport; readonly notes: readonly string[] }> {
  const deployers = await Deployers.of(survey.records);
  const candidates = await Candidates.scan(survey, deployers, {
    kinds: query.allKinds ? (await survey.allKinds()).filter(kind => kind.namespaced) : survey.source.settings.kinds,
    passesFilters: object => passesFilters(object, survey, query),
    unused: query.unused,
  });
  const mayListVolumes = await candidates.scanVolumes();
  const { orphans, kept, undecided } = await checkCandidates(candidates, query.accepted, progress);

  for (const { object, cause } of undecided)
    survey.gaps.addObject(object, `${cause.reason}, but not all that may use it could be listed`);
  const failing = deployers.failingIn(survey.scope.namespace).map(describe);
  const notes = [
    ...(failing.length > 0
      ? [`the source of ${abbreviate(failing)} could not be read or applied, so nothing counts as removed from it`]
      : []),
    ...(mayListVolumes
      ? []
      : ["you may not list PersistentVolumes, so no claim is certain and no Released volume is listed"]),
    ...(kept.length > 0 ? [`left out ${count(kept.length, "object")} for the annotation ${KEEP}`] : []),
  ];
  return { report: { orphans, unknown: survey.gaps.notes }, notes };
}
