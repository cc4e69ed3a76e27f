// What repair remembers of each stored object's last walk.
import type { Finding } from "../lineage/examine";
import type { Skipped } from "../lineage/scope";
import { Counts, getOrAdd } from "../object/maps";
import type { Sample } from "../runtime/metrics";
import { namespaceOfKey, type Key } from "../reconcile/key";

export interface LastWalk {
  readonly kind: string;
  readonly dependencies: string;
  /** The value of the metric's label `root`. An object that lineage leaves alone has none, and is not counted. */
  readonly root: string | undefined;
  /** Its `application.*` labels disagree with its owners. */
  readonly drifted: boolean;
}

export function rootOf(finding: Finding | Skipped): LastWalk["root"] {
  switch (finding.outcome) {
    case "attributed":
      return "cozystack";
    case "unowned":
      return finding.root?.root ?? "none";
    case "unknown":
      return "unknown";
    case "skipped":
      return undefined;
  }
}

interface InNamespace {
  readonly walks: Map<Key, LastWalk>;
  /** The Pods of one controller are walked one after the other, and can share one record. */
  latest: LastWalk;
}

const isSameWalk = (a: LastWalk, b: LastWalk): boolean =>
  a.dependencies === b.dependencies && a.kind === b.kind && a.root === b.root && a.drifted === b.drifted;

export class LastWalks {
  readonly #byNamespace = new Map<string, InNamespace>();
  readonly #byKind = new Map<string, Counts>();
  #drifted = 0;

  get drifted(): number {
    return this.#drifted;
  }

  get(key: Key): LastWalk | undefined {
    return this.#byNamespace.get(namespaceOfKey(key))?.walks.get(key);
  }

  set(key: Key, walk: LastWalk): void {
    const here = getOrAdd(this.#byNamespace, namespaceOfKey(key), () => ({
      walks: new Map<Key, LastWalk>(),
      latest: walk,
    }));
    const shared = isSameWalk(walk, here.latest) ? here.latest : walk;
    here.latest = shared;
    this.#count(here.walks.get(key), -1);
    here.walks.set(key, shared);
    this.#count(shared, 1);
  }

  delete(key: Key): void {
    const walks = this.#byNamespace.get(namespaceOfKey(key))?.walks;
    this.#count(walks?.get(key), -1);
    if (walks?.delete(key) && walks.size === 0) this.#byNamespace.delete(namespaceOfKey(key));
  }

  namespaces(): Iterable<string> {
    return this.#byNamespace.keys();
  }

  /** Gives each key of these namespaces, and what its last walk depends on. */
  *scan(namespaces: Iterable<string>): Iterable<readonly [Key, string]> {
    for (const namespace of namespaces)
      for (const [key, { dependencies }] of this.#byNamespace.get(namespace)?.walks ?? []) yield [key, dependencies];
  }

  /** How many objects of a kind have each root. */
  samples(kind: string): Sample<"kind" | "root">[] {
    const counts = new Map([["none", 0], ...(this.#byKind.get(kind) ?? [])]);
    return [...counts].map(([root, value]) => ({ labels: { kind, root }, value }));
  }

  #count(walk: LastWalk | undefined, amount: number): void {
    if (walk?.drifted) this.#drifted += amount;
    if (walk?.root) getOrAdd(this.#byKind, walk.kind, () => new Counts()).add(walk.root, amount);
  }
}
