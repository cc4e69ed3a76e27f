// Spreads doubts from object to object until nothing changes.
import { sortBy } from "ramda";
import { describe } from "../../../../lineage/messages";
import { isKind } from "../../../../object/identity";
import { getOrAdd } from "../../../../object/maps";
import { locate, locationKey, type Located } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import { DOUBT_TYPES, MOST_OF_ONE_TYPE, type Doubt, type DoubtType } from "./doubt";
import type { Listed } from "../in-use";
import type { Relations } from "../relations";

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

/** Kubernetes creates a Service's EndpointSlices again, so their deletion costs nothing. */
const ENDPOINT_SLICE = { group: "discovery.k8s.io", kind: "EndpointSlice" };

const isSameDoubt = (a: RaisedDoubt, b: RaisedDoubt): boolean =>
  a.by && b.by ? locationKey(a.by) === locationKey(b.by) : a.type === b.type && a.reason("") === b.reason("");

export class DoubtGraph {
  readonly #doubts = new Map<ListedObject, RaisedDoubt[]>();
  readonly #deleted: ReadonlyMap<string, ListedObject>;
  /** The doubts that each object raises if it stays. It would be deleted, unless it gets a doubt itself. */
  readonly #ifItStays = new Map<ListedObject, RaisedDoubt[]>();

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
      for (const relative of this.#sharersOf(object, doubt)) if (this.members.has(relative)) pending.push(relative);
    }
  }

  /** What a deletion costs is also a cost of deleting the owner, and not the other way round. */
  #sharersOf(object: ListedObject, { type }: RaisedDoubt): ListedObject[] {
    const owners = this.relations.ownersOf(object);
    if (type !== "data" && type !== "side-effects") return [...owners, ...this.relations.dependentsOf(object)];
    return isKind(object, ENDPOINT_SLICE) ? [] : owners;
  }

  /** Whether the garbage collector would delete it with what is listed. */
  isDeleted(object: ListedObject): boolean {
    return this.#deleted.has(locationKey(object));
  }

  /** For a doubt that holds only while `by` stays. Orphans that only name each other are certain, as they go together. */
  raiseIfItStays(doubt: RaisedDoubt & { readonly by: Located }): void {
    const deleted = this.#deleted.get(locationKey(doubt.by));
    if (!deleted) {
      this.raise(doubt);
      return;
    }
    const reason = (it: string): string => `${doubt.reason(it)}, and is not certain itself`;
    getOrAdd(this.#ifItStays, deleted, () => []).push({ ...doubt, reason });
  }

  /** Call it last. Raises the doubts of each object that turned out to stay. */
  finish(): void {
    // This loop also visits the objects that get their first doubt during it.
    for (const staying of this.#doubts.keys()) {
      for (const doubt of this.#ifItStays.get(staying) ?? []) this.raise(doubt);
      for (const about of this.relations
        .dependentsOf(staying)
        .filter(one => !this.#doubts.has(one) && this.members.has(one))) {
        const reason = (it: string): string => `${describe(staying)} owns ${it}, and is not certain itself`;
        this.raise({ type: "named", by: locate(staying), about, reason });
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
