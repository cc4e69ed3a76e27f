// Two steps: what has lost its owner or its application, and then what speaks for each such object.
import { describe } from "../../../lineage/messages";
import { examine } from "../../../lineage/examine";
import { isKind, type GroupKind } from "../../../object/identity";
import { CLAIM, POD, VOLUME } from "../../../object/kinds";
import { abbreviate, count, qualified } from "../../print/format";
import type { Progress } from "../../print/terminal";
import { locate, sortByLocation, type Located, type ObjectNote } from "../../source/located";
import { KEEP } from "../../source/protection";
import { USER_KINDS } from "../../source/references";
import type { ListedObject } from "../../source/source";
import { applicationOf, type Application } from "../../survey/application";
import type { Survey } from "../../survey/survey";
import { Deployers } from "./deployers";
import type { Doubt, DoubtType } from "./evidence/doubt";
import { familiesOf } from "./evidence/doubt-graph";
import { findDoubts } from "./evidence/doubts";
import { selectUnused, usersOf, type Selection } from "./evidence/in-use";
import { Relations } from "./evidence/relations";
import { Search } from "./evidence/search";
import { findStillRunning } from "./evidence/still-running";
import { Leftovers, type Leftover } from "./leftovers";
import type { Loss } from "./missing/loss";

export interface Orphan extends Located, Pick<Loss, "cause" | "reason" | "checked"> {
  /** It has no doubt. */
  readonly certain: boolean;
  readonly doubts: readonly Doubt[];
  /** As the other commands give it. */
  readonly application: Application | null;
  /** The application that left it behind. Its labels may name one that the other commands no longer find. */
  readonly leftBehindBy: Located | null;
  readonly created: string | null;
  /** The bytes that a claim requests, or a volume holds. */
  readonly storage: number;
  /** The cores and the bytes of memory that a Pod requests, if it has not finished. Null for all else. */
  readonly running: { readonly cpu: number; readonly memory: number } | null;
  /** Whether a Pod mounts this claim. That Pod is then listed too. Null for other kinds. */
  readonly mounted: boolean | null;
}

/** The result of `orphans`, as `-o json` prints it. */
export interface OrphansReport {
  readonly orphans: readonly Orphan[];
  readonly unknown: readonly ObjectNote[];
}

export interface OrphanQuery {
  readonly allKinds: boolean;
  readonly unused: boolean;
  /** In milliseconds since 1970. */
  readonly createdBefore: number | undefined;
  readonly accepted: readonly DoubtType[];
}

function passesFilters({ labels, namespace, details }: ListedObject, { scope }: Survey, query: OrphanQuery): boolean {
  if (scope.selector?.matches(labels) === false) return false;
  if (scope.namespace && (namespace ?? details?.claimNamespace) !== scope.namespace) return false;
  return query.createdBefore === undefined || Date.parse(details?.created ?? "") <= query.createdBefore;
}

function describeUnchecked({ survey, deployers }: Leftovers, search: Search): string[] {
  const { gaps, source } = survey;
  const notScanned = gaps.all.flatMap((gap): GroupKind[] => (gap.type === "list" ? [gap.kind] : []));
  const unlisted = [...notScanned, ...deployers.unlisted, ...search.unlisted].map(qualified);
  return [
    ...(unlisted.length > 0 ? [`could not list ${abbreviate(unlisted)} in every namespace`] : []),
    ...(source.unread.length > 0 ? ["a part of the dump could not be read"] : []),
    ...search.unreadGroups,
  ];
}

async function toOrphan(leftover: Leftover, doubts: Doubt[], relations: Relations, survey: Survey): Promise<Orphan> {
  const { object, loss, applications } = leftover;
  const { reader, rules, source } = survey;
  const { created = null, requests = [], running } = object.details ?? {};
  const requested = (resource: string): number => requests.find(([name]) => name === resource)?.[1] || 0;
  const users = usersOf(leftover, relations);
  const hasPods = !object.namespace || source.covers(POD, object.namespace);
  return {
    ...locate(object),
    cause: loss.cause,
    reason: loss.reason,
    certain: doubts.length === 0,
    doubts,
    checked: [
      ...loss.checked,
      `its name, in every kind of the ${source.type}${hasPods ? "" : `, which has no Pods in ${object.namespace}`}`,
      ...(users.length > 0 ? [`it is used only by what is listed too: ${abbreviate(users.map(describe))}`] : []),
    ],
    application: applicationOf(object, await examine(object, reader, rules)) ?? null,
    leftBehindBy: applications[0] ? locate(applications[0]) : null,
    created,
    storage: requested("storage"),
    running: running ? { cpu: requested("cpu") / 1000, memory: requested("memory") } : null,
    mounted: isKind(object, CLAIM) ? users.some(user => isKind(user, POD)) : null,
  };
}

/** The second step. It reads the other kinds only if something is left to list. */
async function weigh(
  leftovers: Leftovers,
  accepted: readonly DoubtType[],
  progress: Progress,
): Promise<Selection & { readonly orphans: Orphan[] }> {
  const { survey, deployers } = leftovers;
  const relations = new Relations(new Set(leftovers.asked.map(({ object }) => object.namespace)));
  for (const object of leftovers.objects) relations.add(object);
  const amongScanned = await selectUnused(leftovers, relations);
  if (amongScanned.listed.size === 0) return { ...amongScanned, orphans: [] };

  const search = await Search.of(survey.source, survey.scope.namespace);
  await search.addOtherKinds([...USER_KINDS, ...leftovers.query.kinds], relations);
  const selection = await selectUnused(leftovers, relations);
  const { listed } = selection;
  const members = familiesOf(listed, relations);
  const linkTargets = [...listed.values()].flatMap(({ loss }) => loss.linkTarget ?? []);
  const findings = await search.find(members, linkTargets, progress);
  const stillRunning = await findStillRunning(leftovers, listed);
  const unchecked = describeUnchecked(leftovers, search);
  const doubtsOf = findDoubts({ listed, members, relations, findings, deployers, stillRunning, unchecked }, accepted);

  const orphans: Orphan[] = [];
  for (const leftover of listed.values())
    orphans.push(await toOrphan(leftover, doubtsOf(leftover.object), relations, survey));
  return { ...selection, orphans: sortByLocation(orphans) };
}

export async function findOrphans(
  survey: Survey,
  query: OrphanQuery,
  progress: Progress,
): Promise<{ readonly report: OrphansReport; readonly notes: readonly string[] }> {
  const deployers = await Deployers.of(survey.records);
  const leftovers = await Leftovers.scan(survey, deployers, {
    kinds: [
      ...(query.allKinds ? (await survey.allKinds()).filter(kind => kind.namespaced) : survey.source.settings.kinds),
      ...(query.unused ? [VOLUME] : []),
    ],
    passesFilters: object => passesFilters(object, survey, query),
    unused: query.unused,
  });
  const { orphans, kept, undecided } = await weigh(leftovers, query.accepted, progress);

  for (const { object, loss } of undecided)
    survey.gaps.addObject(object, `${loss.reason}, but not all that may use it could be listed`);
  const failing = deployers.failingIn(survey.scope.namespace).map(describe);
  const notes = [
    ...(failing.length > 0
      ? [`the source of ${abbreviate(failing)} could not be read or applied, so nothing counts as removed from it`]
      : []),
    ...(kept.length > 0 ? [`left out ${count(kept.length, "object")} for the annotation ${KEEP}`] : []),
  ];
  return { report: { orphans, unknown: survey.gaps.notes }, notes };
}
