// Who owns and who uses each object, in the namespaces that have candidates.
import { inLowerCase } from "../../../object/identity";
import { getOrAdd } from "../../../object/maps";
import { locationKey, type Locatable } from "../../source/located";
import type { ListedObject } from "../../source/source";

/** An owner reference may spell its kind in lower case. */
const ownerKey = (object: Locatable): string => locationKey(inLowerCase(object));

/** Everything that `next` leads to, without `start` unless a cycle leads back to it. */
function reachable(start: ListedObject, next: (object: ListedObject) => readonly ListedObject[]): Set<ListedObject> {
  const found = new Set(next(start));
  for (const object of found) for (const other of next(object)) found.add(other);
  return found;
}

export class Relations {
  readonly #objects = new Map<string, ListedObject>();
  readonly #dependents = new Map<string, ListedObject[]>();
  readonly #users = new Map<string, ListedObject[]>();

  constructor(private readonly namespaces: ReadonlySet<string | undefined>) {}

  add(object: ListedObject): void {
    const { namespace, details } = object;
    if (!this.namespaces.has(namespace)) return;
    this.#objects.set(ownerKey(object), object);
    for (const owner of object.owners)
      getOrAdd(this.#dependents, ownerKey({ ...owner, namespace }), () => []).push(object);
    for (const key of details?.uses ?? []) getOrAdd(this.#users, `${namespace ?? ""}/${key}`, () => []).push(object);
  }

  /** The Pods that have not finished, the templates, the ServiceAccounts and the Ingresses that refer to it. */
  usersOf(object: ListedObject): readonly ListedObject[] {
    return this.#users.get(locationKey(object)) ?? [];
  }

  /** The scan's copy of an object. */
  find(object: Locatable): ListedObject | undefined {
    return this.#objects.get(ownerKey(object));
  }

  /** Whether all objects of this namespace are known. */
  covers(namespace: string | undefined): boolean {
    return this.namespaces.has(namespace);
  }

  /** Those that exist in its namespace. */
  ownersOf({ owners, namespace }: ListedObject): ListedObject[] {
    return owners.flatMap(reference => {
      const owner = this.#objects.get(ownerKey({ ...reference, namespace }));
      const isReplaced = owner?.uid !== undefined && reference.uid !== undefined && owner.uid !== reference.uid;
      return owner && !isReplaced ? owner : [];
    });
  }

  dependentsOf(owner: ListedObject): ListedObject[] {
    return this.#dependents.get(ownerKey(owner))?.filter(object => this.ownersOf(object).includes(owner)) ?? [];
  }

  allOwnersOf(object: ListedObject): Set<ListedObject> {
    return reachable(object, one => this.ownersOf(one));
  }

  topOwnersOf(object: ListedObject): ListedObject[] {
    return [...this.allOwnersOf(object)].filter(owner => this.ownersOf(owner).length === 0);
  }

  /** What the garbage collector may delete with it. */
  allDependentsOf(object: ListedObject): Set<ListedObject> {
    return reachable(object, one => this.dependentsOf(one));
  }
}
