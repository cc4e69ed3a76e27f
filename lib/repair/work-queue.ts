import { untilAborted, type Clock } from "../kube/clock";
import { Counts } from "../object/maps";
import { RoundRobin } from "../kube/round-robin";

/** More than the client lets wait for API groups that hang, so that some are always left for other objects. */
const WORKERS = 64;
const WORKERS_PER_NAMESPACE = 12;
/** Before waiting I/O may run. With fewer than a page has, a list would fill the queue faster than it empties. */
const KEYS_IN_A_ROW = 512;

/** When a key is to be worked on. */
export interface Schedule {
  /** From 0. Higher goes first. */
  readonly priority: number;
  readonly delayMs?: number;
}

export interface WorkQueueOptions<K> {
  readonly clock: Clock;
  readonly namespaceOf: (key: K) => string;
  /** Keys of this priority have workers of their own, so that they wait for no other work. */
  readonly urgent?: number;
  /** Says when to try again, if at all. `attempt` counts from 0. It must not reject. */
  readonly work: (key: K, attempt: number, priority: number) => Promise<Schedule | undefined>;
}

type State =
  | { readonly name: "delayed"; priority: number; readonly dueAt: number; readonly cancel: () => void }
  | { readonly name: "ready"; readonly priority: number }
  | { readonly name: "running" }
  | { readonly name: "added-while-running"; readonly schedule: Schedule }
  | { readonly name: "removed-while-running" };

interface Workers {
  readonly running: Set<Promise<void>>;
  readonly byNamespace: Counts;
}

/** Holds each key once, and never works on one twice at a time. Namespaces get fair shares of the workers. */
export class WorkQueue<K> {
  readonly #states = new Map<K, State>();
  readonly #attempts = new Map<K, number>();
  /** By priority. A sweep makes every key ready, so those of one priority share their state. */
  readonly #levels: ({ readonly state: State; readonly ready: RoundRobin<K> } | undefined)[] = [];
  readonly #usual: Workers = { running: new Set(), byNamespace: new Counts() };
  readonly #urgent: Workers = { running: new Set(), byNamespace: new Counts() };
  #cancelDispatch: (() => void) | undefined;
  #startedInARow = 0;
  #stopped = false;

  constructor(private readonly options: WorkQueueOptions<K>) {}

  /** Keys that are waiting, in work, or due to be tried again. */
  get size(): number {
    return this.#states.size;
  }

  /** When the signal aborts, drops what waits, and waits for the work under way. */
  async stopOn(signal: AbortSignal): Promise<void> {
    await untilAborted(signal);
    this.#stopped = true;
    this.#cancelDispatch?.();
    for (const key of this.#states.keys()) this.remove(key);
    await Promise.all([...this.#usual.running, ...this.#urgent.running]);
  }

  /** A key that is there already keeps its earlier time and its higher priority. */
  add(key: K, schedule: Schedule): void {
    if (this.#stopped) return;
    const { priority, delayMs = 0 } = schedule;
    const state = this.#states.get(key);
    this.#attempts.delete(key);
    switch (state?.name) {
      case undefined:
        return this.#schedule(key, schedule);
      case "delayed":
        state.priority = Math.max(priority, state.priority);
        if (state.dueAt <= this.options.clock.now() + delayMs) return;
        state.cancel();
        return this.#schedule(key, { priority: state.priority, delayMs });
      case "ready":
        if (priority <= state.priority) return;
        this.remove(key);
        return this.#schedule(key, { priority });
      case "added-while-running":
        if (priority <= state.schedule.priority) return;
        break;
      case "running":
      case "removed-while-running":
    }
    this.#states.set(key, { name: "added-while-running", schedule });
  }

  remove(key: K): void {
    const state = this.#states.get(key);
    this.#attempts.delete(key);
    if (state?.name === "delayed") state.cancel();
    else if (state?.name === "ready") this.#levels[state.priority]?.ready.delete(key);
    else if (state) return void this.#states.set(key, { name: "removed-while-running" });
    this.#states.delete(key);
  }

  #schedule(key: K, { priority, delayMs = 0 }: Schedule): void {
    const { clock, namespaceOf } = this.options;
    if (delayMs > 0) {
      const cancel = clock.after(delayMs, () => this.#schedule(key, { priority: delayed.priority }));
      const delayed = { name: "delayed" as const, priority, dueAt: clock.now() + delayMs, cancel };
      this.#states.set(key, delayed);
      return;
    }
    const level = (this.#levels[priority] ??= {
      state: { name: "ready", priority },
      ready: new RoundRobin(namespaceOf),
    });
    this.#states.set(key, level.state);
    level.ready.add(key);
    this.#dispatchSoon();
  }

  /** Work that needs no request would chain without end, and keep the probes and the watches waiting. */
  #dispatchSoon(): void {
    if (this.#stopped) return;
    this.#cancelDispatch ??= this.options.clock.after(0, () => {
      this.#cancelDispatch = undefined;
      this.#startedInARow = 0;
      this.#dispatchAll();
    });
  }

  #dispatchAll(): void {
    for (let priority = this.#levels.length - 1; priority >= 0; priority--) {
      const ready = this.#levels[priority]?.ready;
      if (ready) this.#dispatch(ready, priority);
    }
  }

  #dispatch(ready: RoundRobin<K>, priority: number): void {
    const { namespaceOf, urgent } = this.options;
    const { running, byNamespace } = priority === urgent ? this.#urgent : this.#usual;
    // A namespace gets a worker only while it holds fewer than are free, so one that hangs leaves room for the rest.
    const hasRoom = (key: K): boolean =>
      byNamespace.of(namespaceOf(key)) < Math.min(WORKERS_PER_NAMESPACE, WORKERS - running.size);
    while (running.size < WORKERS) {
      if (this.#startedInARow >= KEYS_IN_A_ROW) return this.#dispatchSoon();
      const key = ready.take(hasRoom);
      if (key === undefined) return;
      const namespace = namespaceOf(key);
      byNamespace.add(namespace, 1);
      this.#startedInARow++;
      const work: Promise<void> = this.#run(key, priority).then(() => {
        running.delete(work);
        byNamespace.add(namespace, -1);
        this.#dispatchSoon();
        this.#dispatchAll();
      });
      running.add(work);
    }
  }

  async #run(key: K, priority: number): Promise<void> {
    const attempt = this.#attempts.get(key) ?? 0;
    this.#states.set(key, { name: "running" });
    const retry = await this.options.work(key, attempt, priority);

    const state = this.#states.get(key);
    if (state?.name === "added-while-running") return this.#schedule(key, state.schedule);
    if (state?.name === "running" && retry) {
      this.#attempts.set(key, attempt + 1);
      return this.#schedule(key, retry);
    }
    this.#states.delete(key);
    this.#attempts.delete(key);
  }
}
