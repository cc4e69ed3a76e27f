import { sum } from "ramda";
import { partsOf } from "../cluster/secret-parts";
import { WatchedKind } from "../cluster/watched-kind";
import { every, inSlices, sleep } from "../kube/clock";
import type { Change } from "../kube/informer/store";
import { getOrAdd } from "../object/maps";
import { namespaceOfKey, targetOf, toKey, type Key } from "../reconcile/key";
import { DONE, failedAt, WorkQueue, type Result } from "../reconcile/work-queue";
import type { Context } from "../runtime/context";
import { Changes, EVERY_NAMESPACE } from "./changes";
import { dependsOnAny, EVERYTHING } from "./dependencies";
import { LastWalks } from "./last-walks";
import { Reconciler, type Reconciled, type ReconcilerOptions } from "./reconciler";
import { Sweep } from "./sweep";

/** Lets a burst of updates settle. */
const SETTLE_MS = 1000;
/** The owners' lists start this much earlier, so that the owners get their memory first. */
const OWNERS_HEAD_START_MS = 3000;
/** The changes of this long are looked for in one scan. */
const TICK_MS = 250;
/** A sweep pauses for this long after each slice, so that the queue never holds every key at once. */
const SWEEP_PAUSE_MS = 250;

/** The objects of a labelled kind. Secrets have two of these, as Helm's are watched apart, and those share a sweep. */
interface Watch {
  /** As in a key. */
  readonly number: number;
  readonly watched: WatchedKind;
  readonly sweep: Sweep<Key>;
}

/** A key with no name stands for the objects of a namespace that the store has no room for. */
const overflowKey = (watch: number, namespace: string): Key => toKey(watch, { namespace, name: "" });

/** Keeps every labelled object in a store, and queues its key when it changes, when what its walk read does, and in each sweep. */
export class RepairController {
  readonly #watches: readonly Watch[];
  readonly #changes: Changes;
  readonly #walks = new LastWalks();
  readonly #reconciler: Reconciler;
  readonly #queue: WorkQueue<Key>;
  /** What a walk depends on is known only when it has ended. */
  readonly #changesDuringWork = new Map<Key, ReadonlySet<string>[]>();
  /** The keys that go back into the queue when a list has ended. */
  readonly #awaiting = new Map<WatchedKind, Set<Key>>();

  constructor(
    private readonly context: Context,
    options: Omit<ReconcilerOptions, "walks">,
  ) {
    const { clock, cluster, settings, metrics } = context;
    this.#changes = new Changes(cluster);
    this.#reconciler = new Reconciler(context, { ...options, walks: this.#walks });
    this.#queue = new WorkQueue({ clock, namespaceOf: namespaceOfKey, work: key => this.#reconcile(key) });

    const swept = metrics.counter("sweeps_total", "Sweeps that ran to their end", "kind");
    this.#watches = settings.kinds
      .flatMap(kind => {
        swept.inc({ kind: kind.kind }, 0);
        const sweep = new Sweep<Key>(() => swept.inc({ kind: kind.kind }));
        return partsOf(kind).map(part => ({
          sweep,
          watched: new WatchedKind(cluster, { ...part, kind, role: "labelled" }),
        }));
      })
      .map((watch, number) => ({ ...watch, number }));
    for (const watch of this.#watches) {
      watch.watched.store.onChange(change => this.#onChange(watch, change));
      context.reportStore(watch.watched.store);
    }

    metrics.labelledGauge(
      "objects",
      "Stored objects, by the kind of application that they have",
      ["kind", "root"],
      () => settings.kinds.flatMap(({ kind }) => this.#walks.samples(kind)),
    );
    metrics.gauge(
      "repair_backlog",
      "Objects that wait for repair or for another try",
      () => this.#queue.size + sum(Array.from(this.#awaiting.values(), keys => keys.size)),
    );
    const drifted = (): number => this.#walks.drifted;
    metrics.gauge("drifted_objects", "Objects whose application labels disagree with their owners", drifted);
  }

  /** Repairs until the signal aborts. */
  async start(signal: AbortSignal): Promise<void> {
    const { clock, settings } = this.context;
    await Promise.all([
      this.#watch(signal),
      this.#queue.start(signal),
      every(clock, TICK_MS, signal, () => this.#followChanges()),
      every(clock, TICK_MS, signal, () => this.#followLists()),
      every(clock, settings.sweepSeconds * 1000, signal, () => this.#sweep()),
    ]);
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { clock, cluster } = this.context;
    await cluster.rules.until(signal);
    cluster.rules.onChange(() => void this.#sweep());
    const until = clock.now() + OWNERS_HEAD_START_MS;
    while (cluster.watched.some(({ informer }) => informer.listing) && clock.now() < until && !signal.aborted)
      await sleep(clock, TICK_MS, signal);
    await Promise.all(this.#watches.map(({ watched }) => watched.informer.start(signal)));
  }

  #onChange({ number, sweep }: Watch, change: Change): void {
    if (change.type === "synced") return this.#endFilling(sweep);
    const key = change.type === "overflow" ? overflowKey(number, change.namespace) : toKey(number, change);
    if (change.type === "removed") {
      this.#walks.delete(key);
      sweep.done(key);
      return this.#queue.remove(key);
    }
    if (change.type !== "changed") sweep.add(key);
    this.#queue.add(key, change.type === "listed" ? { priority: "low" } : { delayMs: SETTLE_MS });
  }

  #endFilling(sweep: Sweep<Key>): void {
    if (this.#watches.every(watch => watch.sweep !== sweep || watch.watched.store.synced)) sweep.filled();
  }

  async #followChanges(): Promise<void> {
    for (const [where, changed] of this.#changes.take()) {
      const everywhere = where === EVERY_NAMESPACE;
      for (const [key, missed] of this.#changesDuringWork)
        if (everywhere || namespaceOfKey(key) === where) missed.push(changed);
      const scan = this.#walks.scan(everywhere ? this.#walks.namespaces() : [where]);
      await inSlices(this.context.clock, scan, ([key, dependencies]) =>
        this.#addIfAffected(key, dependencies, changed),
      );
      // What the objects outside the stores depend on is not known.
      for (const watch of this.#watches)
        for (const key of overflowKeys(watch, everywhere ? watch.watched.store.namespaces() : [where]))
          this.#queue.add(key);
    }
  }

  #addIfAffected(key: Key, dependencies: string, changed: ReadonlySet<string>): void {
    // On a busy cluster something changes all the time, and that must not end a key's backoff.
    const isAffected =
      dependencies === EVERYTHING
        ? this.#queue.retries.groupOf(key) === undefined
        : dependsOnAny(dependencies, changed);
    if (isAffected) this.#queue.add(key);
  }

  #followLists(): void {
    for (const [list, keys] of this.#awaiting) {
      if (list.informer.listing) continue;
      this.#awaiting.delete(list);
      for (const key of keys) this.#queue.add(key, { priority: "low" });
    }
  }

  async #sweep(): Promise<void> {
    const { clock, cluster } = this.context;
    // Every change of an owner from before a sweep must count in it.
    cluster.objects.clear();
    this.#reconciler.conflicts.forgetOld();
    for (const sweep of new Set(this.#watches.map(watch => watch.sweep))) {
      sweep.begin();
      const add = (key: Key): void => {
        // A key that fails keeps its backoff.
        if (this.#queue.retries.groupOf(key) !== undefined) return;
        sweep.add(key);
        this.#queue.add(key, { priority: "low" });
      };
      for (const watch of this.#watches.filter(other => other.sweep === sweep)) {
        const { store } = watch.watched;
        overflowKeys(watch, store.namespaces()).forEach(add);
        await inSlices(clock, store.names(), name => add(toKey(watch.number, name)), SWEEP_PAUSE_MS);
      }
      this.#endFilling(sweep);
    }
  }

  async #reconcile(key: Key): Promise<Result> {
    const target = targetOf(key);
    const watch = this.#watches[target.watch];
    if (!watch || (target.name && !watch.watched.store.get(target))) return DONE;
    const missed: ReadonlySet<string>[] = [];
    this.#changesDuringWork.set(key, missed);
    const result = target.name
      ? await this.#reconciler.reconcile(watch.watched, key, watch.watched.stored(target))
      : await this.#reconcileOverflow(watch, target.namespace);
    this.#changesDuringWork.delete(key);
    for (const changed of missed) this.#addIfAffected(key, this.#walks.get(key)?.dependencies ?? "", changed);
    if (result.status === "awaits-list") {
      getOrAdd(this.#awaiting, result.list, () => new Set()).add(key);
      return DONE;
    }
    watch.sweep.done(key);
    return result;
  }

  /** Lists the objects that the store has no room for, and reconciles them one by one. */
  async #reconcileOverflow({ number, watched }: Watch, namespace: string): Promise<Reconciled> {
    const { store } = watched;
    const overflowsBefore = store.overflowsIn(namespace);
    const results = new Map<Reconciled["status"], Reconciled>();
    const listing = await watched.list({ namespace }, async item => {
      const name = { namespace, name: item.object.name };
      if (store.get(name)) return;
      const result = await this.#reconciler.reconcile(watched, toKey(number, name), item);
      results.set(result.status, result);
    });
    if (listing.status === "failed") return failedAt(namespace, `list ${watched.kind.kind}`, listing);
    if (results.size === 0 && store.overflowsIn(namespace) === overflowsBefore) store.clearOverflows(namespace);
    return results.get("awaits-list") ?? results.get("failed") ?? results.get("requeue") ?? DONE;
  }
}

const overflowKeys = ({ number, watched }: Watch, namespaces: Iterable<string>): Key[] =>
  [...namespaces]
    .filter(namespace => watched.store.overflowsIn(namespace) > 0)
    .map(namespace => overflowKey(number, namespace));
