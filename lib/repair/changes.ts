import type { Cluster } from "../cluster/cluster";
import type { WatchedKind } from "../cluster/watched-kind";
import { isKind } from "../object/identity";
import { NAMESPACE } from "../object/kinds";
import { getOrAdd } from "../object/maps";
import { changedKinds, definitionOf, indexDefinitions } from "../visibility/definitions";
import { DEPENDENCY } from "./dependencies";

export const EVERY_NAMESPACE = "";

/** Gathers the changes of all that a walk can read from a watch: owners, roots, namespaces and definitions. */
export class Changes {
  #changed = new Map<string, Set<string>>();

  /** For each kind: whether it has objects in no namespace, in which one, or in several. */
  readonly #namespaces: Map<WatchedKind, string>;

  constructor({ watched, definitions }: Cluster) {
    this.#namespaces = new Map(watched.map(watch => [watch, ""]));
    for (const watch of watched) {
      const { store, kind, isSource } = watch;
      store.onChange(change => {
        if (change.type === "synced") this.#add(EVERY_NAMESPACE, DEPENDENCY.nextList(kind));
        const object = watch.targetOf(change);
        if (!object) return;
        this.#add(isKind(kind, NAMESPACE) ? object.name : object.namespace, DEPENDENCY.object(object));
        if (isSource) this.#add(EVERY_NAMESPACE, DEPENDENCY.root(object.namespace, object));
      });
    }
    let known = indexDefinitions([]);
    definitions.onChange(latest => {
      for (const kind of changedKinds(known, latest)) {
        this.#add(EVERY_NAMESPACE, DEPENDENCY.selectors(kind.kind));
        if (definitionOf(kind, known)?.prefix !== definitionOf(kind, latest)?.prefix)
          this.#add(EVERY_NAMESPACE, DEPENDENCY.prefix(kind.kind));
      }
      known = latest;
    });
  }

  /** By namespace, the dependencies that have changed since the last call. */
  take(): ReadonlyMap<string, ReadonlySet<string>> {
    for (const [watch, before] of this.#namespaces) {
      const [one = "", other] = watch.store.namespaces();
      const now = other === undefined ? one : "/several";
      if (now !== before) this.#add(EVERY_NAMESPACE, DEPENDENCY.namespacesOf(watch.kind));
      this.#namespaces.set(watch, now);
    }
    const changed = this.#changed;
    this.#changed = new Map();
    return changed;
  }

  #add(namespace: string, dependency: string): void {
    getOrAdd(this.#changed, namespace, () => new Set()).add(dependency);
  }
}
