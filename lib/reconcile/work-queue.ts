import { every, type Clock } from "../kube/clock";
import { RoundRobin } from "../kube/round-robin";
import type { Failure } from "../object/failure";
import { Counts } from "../object/maps";
import { Retries, RETRY_TICK_MS } from "./retries";

/** More than the client lets wait for API groups that hang, so that some are always left for other objects. */
const WORKERS = 64;
const WORKERS_PER_NAMESPACE = 12;
/** Before waiting I/O may run. With fewer than a page has, a list would fill the queue faster than it empties. */
const KEYS_IN_A_ROW = 512;
const RETRIES_PER_SECOND = 12;

/** When a key is to be worked on. */
export interface Schedule {
  /** A sweep has the low one, so that a change does not wait for it. */
  readonly priority?: Priority;
  readonly delayMs?: number;
}

type Priority = "high" | "low";

/** `done` is also for a terminal error, which another try would not mend. Keys that fail with one `cause` back off together. */
export type Result =
  | { readonly status: "done" }
  | { readonly status: "requeue"; readonly afterMs: number }
  | { readonly status: "failed"; readonly cause: string };

export const DONE = { status: "done" } as const;

export const failedAt = (namespace: string, request: string, { cause, code }: Failure): Result => ({
  status: "failed",
  cause: `${namespace} ${request} ${code ?? cause}`,
});

export interface WorkQueueOptions<K> {
  readonly clock: Clock;
  readonly namespaceOf: (key: K) => string;
  readonly retriesPerSecond?: number;
  /** It must not reject. */
  readonly work: (key: K) => Promise<Result>;
}

type State =
  | { readonly name: "delayed"; readonly dueAt: number; readonly cancel: () => void }
  | { readonly name: "ready"; readonly priority: Priority }
  | { readonly name: "running" }
  | { readonly name: "added-while-running"; readonly schedule: Schedule }
  | { readonly name: "removed-while-running" };

/** A sweep makes every key ready, so they share their state. */
const READY = { high: { name: "ready", priority: "high" }, low: { name: "ready", priority: "low" } } as const;

/** Holds each key once, and never works on one twice at a time. Namespaces get fair shares of the workers. */
export class WorkQueue<K> {
  readonly retries: Retries<K>;
  readonly #states = new Map<K, State>();
  readonly #ready: Readonly<Record<Priority, RoundRobin<K>>>;
  readonly #running = new Set<Promise<void>>();
  readonly #runningIn = new Counts();
  #cancelDispatch: (() => void) | undefined;
  #startedInARow = 0;
  #stopped = false;

  constructor(private readonly options: WorkQueueOptions<K>) {
    this.retries = new Retries(options.clock, options.retriesPerSecond ?? RETRIES_PER_SECOND, key => this.add(key));
    this.#ready = { high: new RoundRobin(options.namespaceOf), low: new RoundRobin(options.namespaceOf) };
  }

  /** Keys that are waiting, in work, or to be tried again. A key that is being tried again counts twice. */
  get size(): number {
    return this.#states.size + this.retries.size;
  }

  /** Whether it waits for a worker, or has one. */
  has(key: K): boolean {
    return this.#states.has(key);
  }

  /** Retries what fails. When the signal aborts, it drops what waits, and ends with the work under way. */
  async start(signal: AbortSignal): Promise<void> {
    await every(this.options.clock, RETRY_TICK_MS, signal, () => this.retries.tick());
    this.#stopped = true;
    this.#cancelDispatch?.();
    for (const key of this.#states.keys()) this.remove(key);
    await Promise.all(this.#running);
  }

  /** A key that is there already keeps its earlier time and its higher priority. */
  add(key: K, schedule: Schedule = {}): void {
    if (this.#stopped) return;
    const { priority = "high", delayMs = 0 } = schedule;
    const state = this.#states.get(key);
    switch (state?.name) {
      case undefined:
        return this.#schedule(key, schedule);
      case "delayed":
        if (priority === "low" || state.dueAt <= this.options.clock.now() + delayMs) return;
        state.cancel();
        return this.#schedule(key, schedule);
      case "ready":
        if (priority === "low" || state.priority === "high") return;
        this.#ready.low.delete(key);
        return this.#schedule(key, {});
      case "added-while-running":
        if (priority === "low") return;
        break;
      case "running":
      case "removed-while-running":
    }
    this.#states.set(key, { name: "added-while-running", schedule });
  }

  remove(key: K): void {
    const state = this.#states.get(key);
    this.retries.delete(key);
    if (state?.name === "delayed") state.cancel();
    else if (state?.name === "ready") this.#ready[state.priority].delete(key);
    else if (state) return void this.#states.set(key, { name: "removed-while-running" });
    this.#states.delete(key);
  }

  #schedule(key: K, { priority = "high", delayMs = 0 }: Schedule): void {
    const { clock } = this.options;
    if (delayMs > 0) {
      const cancel = clock.after(delayMs, () => this.#schedule(key, { priority }));
      this.#states.set(key, { name: "delayed", dueAt: clock.now() + delayMs, cancel });
      return;
    }
    this.#states.set(key, READY[priority]);
    this.#ready[priority].add(key);
    this.#dispatchSoon();
  }

  /** Work that needs no request would chain without end, and keep the probes and the watches waiting. */
  #dispatchSoon(): void {
    if (this.#stopped) return;
    this.#cancelDispatch ??= this.options.clock.after(0, () => {
      this.#cancelDispatch = undefined;
      this.#startedInARow = 0;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    const { namespaceOf } = this.options;
    // A namespace gets a worker only while it holds fewer than are free, so one that hangs leaves room for the rest.
    const hasRoom = (key: K): boolean =>
      this.#runningIn.of(namespaceOf(key)) < Math.min(WORKERS_PER_NAMESPACE, WORKERS - this.#running.size);
    while (this.#running.size < WORKERS) {
      if (this.#startedInARow >= KEYS_IN_A_ROW) return this.#dispatchSoon();
      const key = this.#ready.high.take(hasRoom) ?? this.#ready.low.take(hasRoom);
      if (key === undefined) return;
      const namespace = namespaceOf(key);
      this.#runningIn.add(namespace, 1);
      this.#startedInARow++;
      const work: Promise<void> = this.#run(key).then(() => {
        this.#running.delete(work);
        this.#runningIn.add(namespace, -1);
        this.#dispatchSoon();
        this.#dispatch();
      });
      this.#running.add(work);
    }
  }

  async #run(key: K): Promise<void> {
    this.#states.set(key, { name: "running" });
    const result = await this.options.work(key);
    const state = this.#states.get(key);
    this.#states.delete(key);
    if (state?.name === "removed-while-running") return;

    if (result.status === "failed") this.retries.failed(key, result.cause);
    else this.retries.succeeded(key);
    if (state?.name === "added-while-running") this.add(key, state.schedule);
    else if (result.status === "requeue") this.add(key, { delayMs: result.afterMs });
  }
}
