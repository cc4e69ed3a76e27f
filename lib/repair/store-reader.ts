import type { Cluster } from "../cluster/cluster";
import type { WatchedKind } from "../cluster/watched-kind";
import type { Finding } from "../lineage/examine";
import type { Lookup, Query, Reader } from "../lineage/reader";
import type { Skipped } from "../lineage/scope";
import { flatten } from "../lineage/trace";
import { failure } from "../object/failure";
import type { LabelledKind } from "../object/kinds";
import { APPLICATION_KIND } from "../object/labels";
import type { LineageObject } from "../object/object";
import { DEPENDENCY, EVERYTHING } from "./dependencies";

const MOST_DEPENDENCIES = 16;

const NOT_LISTED_YET = failure("incomplete", "its kind is still being listed");

/**
 * Reads the watched kinds from the stores, and records what a walk depends on. An owner that is not in a current store
 * counts as missing: if it comes later, the object is queued again.
 */
export class StoreReader implements Reader {
  readonly #dependencies = new Set<string>();
  #allWatched = true;
  #awaited: WatchedKind | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly inner: Reader,
  ) {}

  /** Whether a watch will tell of every change to what was read. */
  get allWatched(): boolean {
    return this.#allWatched;
  }

  /** The kind whose list the walk must wait for. To read each owner would add to a slow server's load. */
  get awaited(): WatchedKind | undefined {
    return this.#awaited;
  }

  async get(query: Query): Promise<Lookup> {
    const { target, namespace, askedBy } = query;
    const watch = this.cluster.watchOf(target);
    if (watch) {
      if (query.anyOfKind) this.#dependencies.add(DEPENDENCY.namespacesOf(watch.kind));
      else this.#dependencies.add(askedBy ? DEPENDENCY.root(namespace, target) : DEPENDENCY.object(target));
      const stored = watch.lastKnown(query);
      if (stored) return stored;
      if (watch.isListing(query)) {
        this.#awaited ??= watch;
        return NOT_LISTED_YET;
      }
      this.#dependencies.add(DEPENDENCY.nextList(watch.kind));
    } else this.#allWatched = false;
    return this.inner.get({ ...query, optionalKind: true });
  }

  definitions(): ReturnType<Reader["definitions"]> {
    return this.inner.definitions();
  }

  dependencies({ selectors }: LabelledKind, { labels }: LineageObject, finding: Finding | Skipped): string {
    const all = this.#dependencies;
    const labelledKind = labels[APPLICATION_KIND];
    if (selectors && labelledKind) all.add(DEPENDENCY.selectors(labelledKind));
    for (const { link, target } of finding.outcome === "skipped" ? [] : flatten(finding.hops)) {
      if (link !== "application") continue;
      all.add(DEPENDENCY.prefix(target.kind));
      if (selectors) all.add(DEPENDENCY.selectors(target.kind));
    }
    return all.size > MOST_DEPENDENCIES ? EVERYTHING : [...all].join("");
  }
}
