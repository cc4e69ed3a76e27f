import { LRUCache } from "lru-cache";
import type { LineageObject } from "../object/object";
import { maxAgeMs } from "../lineage/freshness";
import type { Freshness, Lookup } from "../lineage/reader";
import type { Clock } from "../kube/clock";
import { SingleFlight } from "../kube/single-flight";

const BYTES_PER_ENTRY = 512;
/** Labels and owner references are the user's, and can be large. */
const MAX_BYTES = 32 * 2 ** 20;
/** A hit in the last part of an entry's life renews it in the background, so that a busy owner is never waited for. */
const RENEW_FROM = 0.6;
const RENEW_SPREAD = 0.25;

interface Entry {
  /** As text an owner takes a third of the memory, and gives the garbage collector nothing to trace. */
  readonly json: string;
  /** When the read began: the copy is at least this fresh. */
  readonly readAt: number;
  /** The share of its life after which it is renewed. It varies, or owners read together would be renewed together. */
  renewAt: number;
}

const revive: (json: string) => LineageObject = JSON.parse;

/** Objects that were found, for a bounded time and in bounded memory. A failure or a 404 is never kept. */
export class ObjectCache {
  readonly #entries: LRUCache<string, Entry>;
  readonly #flights = new SingleFlight<Lookup>();
  /** The reads under way whose answer may still be kept. */
  readonly #reading = new Set<string>();

  constructor(
    private readonly ttlMs: number,
    private readonly clock: Pick<Clock, "now">,
    maxBytes = MAX_BYTES,
  ) {
    this.#entries = new LRUCache({
      max: maxBytes / BYTES_PER_ENTRY,
      maxSize: maxBytes,
      sizeCalculation: (entry, key) => entry.json.length + key.length,
    });
  }

  get size(): number {
    return this.#entries.size;
  }

  /** A copy that is fresh enough, if there is one. */
  peek(key: string, freshness: Freshness, load: () => Promise<Lookup>): Lookup | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    const life = maxAgeMs(freshness, this.ttlMs);
    const age = this.clock.now() - entry.readAt;
    if (age >= life) return undefined;
    if (age >= life * entry.renewAt) {
      entry.renewAt = Infinity;
      void this.#flights.join(key, () => this.#store(key, load));
    }
    return { status: "found", object: revive(entry.json), reused: true };
  }

  /** Reads, in one request with whoever else wants the same key. */
  read(key: string, freshness: Freshness, load: () => Promise<Lookup>): Promise<Lookup> {
    return this.#flights.share(
      key,
      () => this.#store(key, load),
      () => this.peek(key, freshness, load),
    );
  }

  /** Call when an object is known to have changed. */
  forget(key: string): void {
    this.#entries.delete(key);
    this.#reading.delete(key);
  }

  clear(): void {
    this.#entries.clear();
    this.#reading.clear();
  }

  async #store(key: string, load: () => Promise<Lookup>): Promise<Lookup> {
    const readAt = this.clock.now();
    this.#reading.add(key);
    const lookup = await load();
    const forgotten = !this.#reading.delete(key);
    if (lookup.status === "missing") this.#entries.delete(key);
    if (lookup.status === "found" && this.ttlMs > 0 && !forgotten) {
      this.#entries.set(key, {
        json: JSON.stringify(lookup.object),
        readAt,
        renewAt: RENEW_FROM + Math.random() * RENEW_SPREAD,
      });
    }
    return lookup;
  }
}
