import { afterFailure, isLongOutage } from "../kube/backoff";
import type { Clock } from "../kube/clock";
import { RoundRobin } from "../kube/round-robin";
import { getOrAdd } from "../object/maps";
import { namespaceOf, type Key } from "./key";

/** Keys that begin to fail within this time are retried together. */
const BATCH_MS = 10_000;
/** With one more, the two oldest become one. By then they have failed for over two minutes. */
const MOST_BATCHES = 16;
const PROBES = { shortOutage: 16, otherwise: 4 };

/** A kind of request that fails. */
export interface Blocker {
  /** Such as `get Widget.example.com`. */
  readonly request: string;
  /** The server turns it down, which seldom ends within seconds. */
  readonly refused: boolean;
}

interface Batch {
  readonly blocker: string;
  readonly refused: boolean;
  readonly createdAt: number;
  readonly keys: Set<Key>;
  /** Those that are not being tried. */
  readonly waiting: RoundRobin<Key>;
  /** The keys that are being tried for all. */
  readonly probes: Set<Key>;
  attempt: number;
  probedAt: number;
}

/**
 * Keys whose repair fails at the same kind of request. A few are retried with backoff, and the rest follow when one
 * succeeds, so a failure costs the same however many objects it holds up. Keys that began to fail at different times
 * are in different batches: a new failure gets neither the long pause of an old one nor a place behind its keys.
 */
export class Blocked {
  /** By blocker, oldest first. */
  readonly #batches = new Map<string, Batch[]>();
  readonly #batchOf = new Map<Key, Batch>();

  constructor(
    private readonly clock: Clock,
    private readonly retry: (key: Key) => void,
  ) {}

  get size(): number {
    return this.#batchOf.size;
  }

  has(key: Key): boolean {
    return this.#batchOf.has(key);
  }

  /** Call after each try of a key, with what blocked it, if anything did. */
  update(key: Key, blocker: Blocker | undefined): void {
    const before = this.#batchOf.get(key);
    const name = blocker && `${blocker.request} ${blocker.refused ? "refused" : "failed"}`;
    const wasProbe = before?.probes.delete(key);
    if (before && before.blocker === name) return before.waiting.add(key);

    this.delete(key);
    if (before && wasProbe) for (const other of this.#take(before, Infinity)) this.retry(other);
    if (blocker && name) this.#add(key, this.#newestBatch(name, blocker.refused));
  }

  delete(key: Key): void {
    const batch = this.#batchOf.get(key);
    if (!batch) return;
    for (const keys of [batch.keys, batch.waiting, batch.probes]) keys.delete(key);
    this.#batchOf.delete(key);
  }

  /** Retries a few keys of each batch whose pause is over. */
  probe(): void {
    for (const [name, all] of this.#batches) {
      const batches = all.filter(({ keys }) => keys.size > 0);
      if (batches.length === 0) this.#batches.delete(name);
      else this.#batches.set(name, batches);
      for (const batch of batches)
        if (this.clock.now() - batch.probedAt >= afterFailure(batch.attempt)) this.#probeBatch(batch);
    }
  }

  #probeBatch(batch: Batch): void {
    const most = batch.refused || isLongOutage(batch.attempt) ? PROBES.otherwise : PROBES.shortOutage;
    batch.attempt++;
    batch.probedAt = this.clock.now();
    for (const key of this.#take(batch, most - batch.probes.size)) {
      batch.probes.add(key);
      this.retry(key);
    }
  }

  *#take({ waiting }: Batch, most: number): Iterable<Key> {
    for (let count = 0; count < most; count++) {
      const key = waiting.take();
      if (key === undefined) return;
      yield key;
    }
  }

  #add(key: Key, batch: Batch): void {
    batch.keys.add(key);
    batch.waiting.add(key);
    this.#batchOf.set(key, batch);
  }

  #newestBatch(blocker: string, refused: boolean): Batch {
    const now = this.clock.now();
    const batches = getOrAdd(this.#batches, blocker, () => []);
    const newest = batches.at(-1);
    if (newest && (refused || now - newest.createdAt < BATCH_MS)) return newest;

    const [oldest, second] = batches;
    if (oldest && second && batches.length >= MOST_BATCHES) {
      for (const key of second.keys) this.#add(key, oldest);
      batches.splice(1, 1);
    }
    const waiting = new RoundRobin(namespaceOf);
    const batch = {
      blocker,
      refused,
      createdAt: now,
      keys: new Set<Key>(),
      waiting,
      probes: new Set<Key>(),
      attempt: 0,
      probedAt: now,
    };
    batches.push(batch);
    return batch;
  }
}
