// The short path from a changed definition to the objects that it may hide. It rests on no watch and no store.
import type { Cluster } from "../cluster/cluster";
import type { Item, WatchedKind } from "../cluster/watched-kind";
import { afterFailure } from "../kube/backoff";
import { patiently } from "../kube/client/list";
import { sleep } from "../kube/clock";
import { skipObject } from "../lineage/scope";
import { TENANT_RESOURCE } from "../object/labels";
import { Counts } from "../object/maps";
import { changedKinds, type Definitions } from "../visibility/definitions";
import { namespaceOf, objectKey, type Key } from "./key";
import { looksRevoked } from "./priority";

const VISIBLE = `${TENANT_RESOURCE} in (true)`;
/** For this long after a change, an admission replica may still show new objects by its old copy. */
const LIST_AGAIN_MS = 10_000;
/** A list that is never answered must not hold up the next revocation. */
const LISTS_AT_ONCE = 2;
/** Of objects outside the stores, whose budget does not count them. The next list finds the rest. */
const MOST_UNSTORED = { inNamespace: 1000, total: 50_000 };

export interface RevocationOptions {
  readonly cluster: Cluster;
  /** By their number in a key, the sources of the kinds that a definition can show. */
  readonly sources: ReadonlyMap<number, WatchedKind>;
  readonly enqueue: (key: Key) => void;
}

interface Lists {
  running: number;
  /** When the next ones are due. */
  due: number[];
  failures: number;
}

export class Revocations {
  /** The version that the list gave of each object that waits to be hidden. */
  readonly #listed = new Map<Key, string>();
  readonly #unstored = new Set<Key>();
  readonly #unstoredByNamespace = new Counts();
  readonly #lists: ReadonlyMap<number, Lists>;
  #known: Definitions | undefined;

  constructor(private readonly options: RevocationOptions) {
    this.#lists = new Map([...options.sources.keys()].map(number => [number, { running: 0, due: [], failures: 0 }]));
  }

  /** The version that the API server listed, if the object still waits. A store's copy of another version is old. */
  listedVersion(key: Key): string | undefined {
    return this.#listed.get(key);
  }

  /** Call when this version of the object has been dealt with. */
  done(key: Key, listedVersion: string): void {
    if (this.#listed.get(key) !== listedVersion) return;
    this.#listed.delete(key);
    if (this.#unstored.delete(key)) this.#unstoredByNamespace.add(namespaceOf(key), -1);
  }

  /** Starts the lists that are due. Call it often. */
  tick(signal: AbortSignal): void {
    const now = this.options.cluster.clock.now();
    const due = this.#dueAfterChange(now);
    for (const [number, lists] of this.#lists) {
      lists.due.push(...due);
      if (lists.running >= LISTS_AT_ONCE || !lists.due.some(at => at <= now)) continue;
      // Of the later ones, only the last is needed.
      lists.due = lists.due.filter(at => at > now).slice(-1);
      void this.#list(number, lists, signal);
    }
  }

  /** The first copy counts as a change, as a definition may have changed while no watcher ran. */
  #dueAfterChange(now: number): number[] {
    const [before, latest] = [this.#known, this.options.cluster.definitions.last];
    this.#known = latest;
    if (!latest || latest === before) return [];
    if (!before) return [now];
    return changedKinds(before, latest).length > 0 ? [now, now + LIST_AGAIN_MS] : [];
  }

  async #list(number: number, lists: Lists, signal: AbortSignal): Promise<void> {
    const { cluster, sources } = this.options;
    const source = sources.get(number);
    let skipped = 0;
    lists.running++;
    const query = { labelSelector: VISIBLE, ...patiently(cluster.clock, signal) };
    const listing = await source?.list(cluster.client.urgent, query, item => {
      if (!this.#add(number, source, item)) skipped++;
    });
    if (listing?.status === "failed" || skipped > 0) {
      await sleep(cluster.clock, afterFailure(lists.failures++), signal);
      lists.due.unshift(cluster.clock.now());
    } else lists.failures = 0;
    lists.running--;
  }

  /** False if there is no room for it now. */
  #add(number: number, { store }: WatchedKind, { object, resourceVersion }: Item): boolean {
    const { cluster, enqueue } = this.options;
    if (skipObject(object, cluster.rules.current) || !looksRevoked(object, cluster.definitions.last)) return true;
    const { namespace = "", name } = object;
    const key = objectKey(number, namespace, name);
    if (!store.get({ namespace, name }) && !this.#unstored.has(key)) {
      const inNamespace = this.#unstoredByNamespace.of(namespace);
      if (inNamespace >= MOST_UNSTORED.inNamespace || this.#unstored.size >= MOST_UNSTORED.total) return false;
      this.#unstored.add(key);
      this.#unstoredByNamespace.add(namespace, 1);
    }
    this.#listed.set(key, resourceVersion);
    enqueue(key);
    return true;
  }
}
