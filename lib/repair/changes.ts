import type { Cluster } from "../cluster/cluster";
import { isKind } from "../object/identity";
import { NAMESPACE } from "../object/kinds";
import { getOrAdd } from "../object/maps";
import { changedKinds, definitionOf, indexDefinitions } from "../visibility/definitions";
import { DEPENDENCY } from "./dependencies";

export const EVERY_NAMESPACE = "";

/** Gathers the changes of all that a walk can read from a watch: owners, roots, namespaces and definitions. */
export class Changes {
  #changed = new Map<string, Set<string>>();

  constructor({ watched, definitions }: Cluster) {
    for (const watch of watched) {
      const { store, kind, isSource } = watch;
      store.onChange(change => {
        if (change.type === "synced") this.#add(EVERY_NAMESPACE, DEPENDENCY.nextList(kind));
        if (change.type === "removed" && store.size === 0) this.#add(EVERY_NAMESPACE, DEPENDENCY.lastOf(kind));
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
    const changed = this.#changed;
    this.#changed = new Map();
    return changed;
  }

  #add(namespace: string, dependency: string): void {
    getOrAdd(this.#changed, namespace, () => new Set()).add(dependency);
  }
}
