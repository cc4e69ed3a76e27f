import { afterFailure } from "../kube/backoff";
import type { Clock } from "../kube/clock";
import { RoundRobin } from "../kube/round-robin";
import { getOrAdd } from "../object/maps";

export const RETRY_TICK_MS = 250;

/** Keys that fail for one cause, and share one backoff. */
interface Group<K> {
  readonly name: string;
  /** Those that are not being tried, in rotation. */
  readonly waiting: RoundRobin<K>;
  readonly trying: Set<K>;
  /** In the order in which they first failed. Some may have left since. */
  joined: K[];
  size: number;
  failures: number;
  dueAt: number;
}

/**
 * The backoff of a queue. One key is retried for its whole group, so a failure costs the same however many objects it
 * holds up. Each success brings more retries at once, so all follow quickly when the cause is gone.
 */
export class Retries<K> {
  readonly #groups = new Map<string, Group<K>>();
  readonly #groupOf = new Map<K, Group<K>>();
  /** The groups whose pause is over. The one that has failed least comes last, and is taken first. */
  #due: Group<K>[] = [];

  constructor(
    private readonly clock: Clock,
    /** However many groups fail, there are no more retries than this that fail again. */
    private readonly perSecond: number,
    private readonly retry: (key: K) => void,
  ) {}

  get size(): number {
    return this.#groupOf.size;
  }

  /** The name of its group, if its last try failed. */
  groupOf(key: K): string | undefined {
    return this.#groupOf.get(key)?.name;
  }

  failed(key: K, name: string): void {
    if (this.groupOf(key) !== name) this.#join(key, name);
    const group = this.#groupOf.get(key);
    group?.trying.delete(key);
    group?.waiting.add(key);
  }

  succeeded(key: K): void {
    const group = this.#groupOf.get(key);
    if (!group) return;
    this.delete(key);
    this.#restart(group);
    for (const next of [this.#newest(group), group.waiting.take(), group.waiting.take()]) this.#try(group, next);
    this.#retryDue(2);
  }

  delete(key: K): void {
    const group = this.#groupOf.get(key);
    if (!group) return;
    this.#groupOf.delete(key);
    group.waiting.delete(key);
    group.trying.delete(key);
    if (--group.size === 0) this.#groups.delete(group.name);
  }

  /** Call every `RETRY_TICK_MS`. */
  tick(): void {
    const now = this.clock.now();
    this.#due = [...this.#groups.values()]
      .filter(({ dueAt, trying }) => dueAt <= now && trying.size === 0)
      .sort((a, b) => b.failures - a.failures || b.dueAt - a.dueAt);
    this.#retryDue((this.perSecond * RETRY_TICK_MS) / 1000);
  }

  #join(key: K, name: string): void {
    // It has got past its earlier cause. Only one follows it, or a cause that keeps changing would bring a flood.
    const earlier = this.#groupOf.get(key);
    this.delete(key);
    if (earlier) this.#try(earlier, earlier.waiting.take());
    const group = getOrAdd(this.#groups, name, () => ({
      name,
      waiting: new RoundRobin<K>(() => ""),
      trying: new Set<K>(),
      joined: [],
      size: 0,
      failures: 0,
      dueAt: Infinity,
    }));
    if (group.joined.length > 2 * group.size)
      group.joined = [...new Set(group.joined)].filter(one => this.#groupOf.get(one) === group);
    group.joined.push(key);
    group.size++;
    this.#groupOf.set(key, group);
    this.#restart(group);
  }

  /** A new failure does not get the long pause of an old one. */
  #restart(group: Group<K>): void {
    group.failures = 0;
    group.dueAt = Math.min(group.dueAt, this.clock.now() + afterFailure(0));
  }

  #retryDue(count: number): void {
    for (const group of this.#due.splice(-count)) {
      // Every other try goes to the newest key, so that it does not wait behind those that fail for good.
      const newest = group.failures % 2 === 0 ? this.#newest(group) : undefined;
      group.dueAt = this.clock.now() + afterFailure(++group.failures);
      this.#try(group, newest ?? group.waiting.take());
    }
  }

  #newest(group: Group<K>): K | undefined {
    for (let key = group.joined.at(-1); key !== undefined; key = group.joined.at(-1)) {
      if (this.#groupOf.get(key) === group) {
        group.waiting.delete(key);
        return key;
      }
      group.joined.pop();
    }
    return undefined;
  }

  #try(group: Group<K>, key: K | undefined): void {
    if (key === undefined || group.trying.has(key)) return;
    group.trying.add(key);
    this.retry(key);
  }
}
