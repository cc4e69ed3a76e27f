// Spreads doubts from object to object until nothing changes.
import { sortBy } from "ramda";
import { describe } from "../../../../lineage/messages";
import { getOrAdd } from "../../../../object/maps";
import { locate, locationKey, sortByLocation, type Located } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import { DOUBT_TYPES, type Doubt, type DoubtType } from "./doubt";
import type { Listed } from "./in-use";
import type { Relations } from "./relations";

/** One is enough to decide. Thousands of Pods can raise the same doubt. */
const MOST_OF_ONE_TYPE = 3;

export interface RaisedDoubt extends Omit<Doubt, "reason"> {
  /** The object against whose deletion it was first raised. */
  readonly about: ListedObject;
  /** Takes the words for that object: "it", or its name when the doubt is shown on an owner or a dependent. */
  readonly reason: (it: string) => string;
}

/** With its namespace, if that is not the one of `seenFrom`. */
export const describeFrom = (object: Located, seenFrom: ListedObject): string =>
  describe(object) + (object.namespace && object.namespace !== seenFrom.namespace ? ` in ${object.namespace}` : "");

/** The listed objects with their owners and dependents. Deleting one affects the others, so they share doubts. */
export function familiesOf(listed: Listed, relations: Relations): Set<ListedObject> {
  return new Set(
    [...listed.keys()].flatMap(object => [
      object,
      ...relations.allOwnersOf(object),
      ...relations.allDependentsOf(object),
    ]),
  );
}

/** By `locationKey`, what is gone once everything listed is deleted and the garbage collector has run. */
function deletedWith(listed: Listed, relations: Relations): Map<string, ListedObject> {
  const deleted = new Set(listed.keys());
  const losesEveryOwner = (object: ListedObject): boolean =>
    relations.ownersOf(object).filter(owner => deleted.has(owner)).length === object.owners.length;
  for (const owner of deleted)
    for (const object of relations.dependentsOf(owner)) if (losesEveryOwner(object)) deleted.add(object);
  return new Map(Array.from(deleted, object => [locationKey(object), object]));
}

const isSameDoubt = (a: RaisedDoubt, b: RaisedDoubt): boolean =>
  a.by && b.by ? locationKey(a.by) === locationKey(b.by) : a.type === b.type && a.reason("") === b.reason("");

export class DoubtGraph {
  readonly #doubts = new Map<ListedObject, RaisedDoubt[]>();
  readonly #deleted: ReadonlyMap<string, ListedObject>;
  /** What each object that would be deleted names. That counts only once it has a doubt itself. */
  readonly #named = new Map<ListedObject, ListedObject[]>();

  constructor(
    listed: Listed,
    private readonly members: ReadonlySet<ListedObject>,
    private readonly relations: Relations,
    private readonly accepted: readonly DoubtType[],
  ) {
    this.#deleted = deletedWith(listed, relations);
  }

  has(object: ListedObject, type: DoubtType): boolean {
    return this.#doubts.get(object)?.some(doubt => doubt.type === type) ?? false;
  }

  /** Gives the doubt to its object, and to that one's owners and dependents. */
  raise(doubt: RaisedDoubt): void {
    if (this.accepted.includes(doubt.type)) return;
    const pending = [doubt.about];
    for (const object of pending) {
      const doubts = getOrAdd(this.#doubts, object, () => []);
      // An object's own doubts take no room from those of its relatives, nor the other way round.
      const alike = doubts.filter(
        ({ type, about }) => type === doubt.type && (about === object) === (doubt.about === object),
      );
      const isFull = alike.length >= MOST_OF_ONE_TYPE;
      if (isFull || doubts.some(other => isSameDoubt(other, doubt))) continue;
      doubts.push(doubt);
      for (const relative of [...this.relations.ownersOf(object), ...this.relations.dependentsOf(object)])
        if (this.members.has(relative)) pending.push(relative);
    }
  }

  /** Call it last. Leftovers that only name each other stay certain, as they go together. */
  raiseNamed(namers: ReadonlyMap<ListedObject, readonly Located[]>): void {
    for (const [about, all] of namers) {
      const own = new Set([about, ...this.relations.allDependentsOf(about)].map(locationKey));
      for (const by of sortByLocation(all.filter(namer => !own.has(locationKey(namer))))) {
        const deleted = this.#deleted.get(locationKey(by));
        if (deleted) getOrAdd(this.#named, deleted, () => []).push(about);
        else this.raise({ type: "named", by, about, reason: it => `${describeFrom(by, about)} names ${it}` });
      }
    }
    // This loop also visits the objects that get their first doubt during it.
    for (const namer of this.#doubts.keys()) {
      const by = locate(namer);
      for (const about of this.#named.get(namer) ?? []) {
        const reason = (it: string): string => `${describeFrom(by, about)} names ${it}, and is not certain itself`;
        this.raise({ type: "named", by, about, reason });
      }
    }
  }

  /** By type, and its own first. */
  doubtsOf(object: ListedObject): Doubt[] {
    const rank = ({ type, about }: RaisedDoubt): number => 2 * DOUBT_TYPES.indexOf(type) + Number(about !== object);
    return sortBy(rank, this.#doubts.get(object) ?? []).map(({ type, by, about, reason }) => ({
      type,
      by,
      reason: reason(about === object ? "it" : describe(about)),
    }));
  }
}
