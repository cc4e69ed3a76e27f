// Which candidates may be listed at all.
import { isKind } from "../../../object/identity";
import { canBeUsed, USER_KINDS } from "../../source/references";
import type { ListedObject } from "../../source/source";
import type { Candidate, Candidates } from "./candidates";
import type { Relations } from "./relations";

export type Listed = ReadonlyMap<ListedObject, Candidate>;

export interface Selection {
  readonly listed: Listed;
  /** Left out for the annotation `lineage.pepr.dev/keep`. */
  readonly kept: readonly Candidate[];
  /** Left out because a kind that may use them could not be listed. */
  readonly undecided: readonly Candidate[];
}

export const usersOf = ({ object, statefulSet }: Candidate, relations: Relations): readonly ListedObject[] =>
  statefulSet ? [...relations.usersOf(object), statefulSet] : relations.usersOf(object);

/** Adds the users that were left behind too, and each topmost owner, which would otherwise create the object again. */
async function withUsersAndOwners(candidates: Candidates, relations: Relations): Promise<Map<ListedObject, Candidate>> {
  const all = new Map(candidates.asked);
  for (const candidate of all.values()) {
    for (const object of [...usersOf(candidate, relations), ...relations.topOwnersOf(candidate.object)]) {
      const other = !all.has(object) && candidates.query.passesFilters(object) && (await candidates.check(object));
      if (other) all.set(object, other);
    }
  }
  return all;
}

export async function selectUnused(candidates: Candidates, relations: Relations): Promise<Selection> {
  const listed = await withUsersAndOwners(candidates, relations);
  const dropped = new Set<ListedObject>();
  function drop(test: (candidate: Candidate) => boolean): Candidate[] {
    const found = [...listed.values()].filter(test);
    for (const { object } of found) {
      listed.delete(object);
      dropped.add(object);
    }
    return found;
  }

  function isInUse(object: ListedObject): boolean {
    const candidate = listed.get(object);
    if (!candidate) return dropped.has(object) || relations.usersOf(object).some(user => !listed.has(user));
    return usersOf(candidate, relations).some(user => candidate.cause.type === "unused" || !listed.has(user));
  }
  // Deleting an owner deletes what it owns, and an owner that stays may still need the object.
  const isNeeded = ({ object }: Candidate): boolean =>
    isInUse(object) ||
    [...relations.allDependentsOf(object)].some(one => isInUse(one) || candidates.deployers.deploys(one)) ||
    [...relations.allOwnersOf(object)].some(owner => dropped.has(owner));
  function dropNeeded(): void {
    while (drop(isNeeded).length > 0);
  }

  dropNeeded();
  const kept = drop(({ object }) =>
    [object, ...relations.allOwnersOf(object), ...relations.allDependentsOf(object)].some(one => one.details?.keep),
  );
  const lacksUsers = candidates.survey.gaps.all.some(
    gap => gap.type === "list" && USER_KINDS.some(kind => isKind(kind, gap.kind)),
  );
  const undecided = drop(({ object }) => lacksUsers && canBeUsed(object));
  dropNeeded();
  return { listed, kept, undecided };
}
