// Which leftovers may be listed at all.
import { isKind } from "../../../../object/identity";
import { canBeUsed, USER_KINDS } from "../../../source/references";
import type { ListedObject } from "../../../source/source";
import type { Leftover, Leftovers } from "../leftovers";
import type { Relations } from "./relations";

export type Listed = ReadonlyMap<ListedObject, Leftover>;

export interface Selection {
  readonly listed: Listed;
  /** Left out for the annotation `lineage.pepr.dev/keep`. */
  readonly kept: readonly Leftover[];
  /** Left out because a kind that may use them could not be listed. */
  readonly undecided: readonly Leftover[];
}

export const usersOf = ({ object, statefulSet }: Leftover, relations: Relations): readonly ListedObject[] =>
  statefulSet ? [...relations.usersOf(object), statefulSet] : relations.usersOf(object);

/** Adds the users that were left behind too, and each topmost owner, which would otherwise create the object again. */
async function withUsersAndOwners(leftovers: Leftovers, relations: Relations): Promise<Map<ListedObject, Leftover>> {
  const all = new Map(leftovers.asked.map(leftover => [leftover.object, leftover]));
  for (const leftover of all.values()) {
    for (const object of [...usersOf(leftover, relations), ...relations.topOwnersOf(leftover.object)]) {
      const other = !all.has(object) && leftovers.query.passesFilters(object) && (await leftovers.check(object));
      if (other) all.set(object, other);
    }
  }
  return all;
}

export async function selectUnused(leftovers: Leftovers, relations: Relations): Promise<Selection> {
  const listed = await withUsersAndOwners(leftovers, relations);
  const dropped = new Set<ListedObject>();
  function drop(test: (leftover: Leftover) => boolean): Leftover[] {
    const found = [...listed.values()].filter(test);
    for (const { object } of found) {
      listed.delete(object);
      dropped.add(object);
    }
    return found;
  }

  function isInUse(object: ListedObject): boolean {
    const leftover = listed.get(object);
    if (!leftover) return dropped.has(object) || relations.usersOf(object).some(user => !listed.has(user));
    return usersOf(leftover, relations).some(user => leftover.loss.cause === "unused" || !listed.has(user));
  }
  // Deleting an owner deletes what it owns, and an owner that stays may still need the object.
  const isNeeded = ({ object }: Leftover): boolean =>
    isInUse(object) ||
    [...relations.allDependentsOf(object)].some(one => isInUse(one) || leftovers.deployers.deploys(one)) ||
    [...relations.allOwnersOf(object)].some(owner => dropped.has(owner));
  function dropNeeded(): void {
    while (drop(isNeeded).length > 0);
  }

  dropNeeded();
  const kept = drop(({ object }) =>
    [object, ...relations.allOwnersOf(object), ...relations.allDependentsOf(object)].some(one => one.details?.keep),
  );
  const lacksUsers = leftovers.survey.gaps.all.some(
    gap => gap.type === "list" && USER_KINDS.some(kind => isKind(kind, gap.kind)),
  );
  const undecided = drop(({ object }) => lacksUsers && canBeUsed(object));
  dropNeeded();
  return { listed, kept, undecided };
}
