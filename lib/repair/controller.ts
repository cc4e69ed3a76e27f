import { partsOf } from "../cluster/secret-parts";
import { WatchedKind } from "../cluster/watched-kind";
import { every, sleep } from "../kube/clock";
import type { Change } from "../kube/informer/store";
import type { LabelledKind } from "../object/kinds";
import { getOrAdd } from "../object/maps";
import type { Context } from "../runtime/context";
import { Blocked } from "./blocked";
import { Changes, EVERY_NAMESPACE } from "./changes";
import { namespaceOf, objectKey, overflowKey, targetOf, type Key } from "./key";
import { LastWalks } from "./last-walks";
import { reconcileOverflow } from "./overflow";
import { PRIORITY, priorityOf, type Reason } from "./priority";
import { Reconciler, type Reconciled } from "./reconciler";
import { Reporter } from "./reporter";
import { Revocations } from "./revocations";
import { Sweep } from "./sweep";
import { WorkQueue, type Schedule } from "./work-queue";
import { Writer } from "./writer";

/** Lets a burst of updates settle. */
const SETTLE_MS = 1000;
/** The owners' lists start this much earlier, so that the owners get their memory first. */
const OWNERS_HEAD_START_MS = 3000;
/** The changes of this long are looked for in one scan. */
const TICK_MS = 250;
/** A scan lets other work run after this many objects. */
const SCAN_SLICE = 2000;
/** A sweep pauses for this long after each slice, so that the queue never holds every key at once. */
const SWEEP_PAUSE_MS = 250;

/** The objects of a labelled kind. Secrets have two sources, as Helm's are watched apart, and those share a sweep. */
interface Source {
  /** As in a key. */
  readonly number: number;
  readonly kind: LabelledKind;
  readonly watched: WatchedKind;
  readonly sweep: Sweep<Key>;
}

/** Keeps every labelled object in a store, and queues its key when it changes, when what its walk read does, and in each sweep. */
export class RepairController {
  readonly #sources: readonly Source[];
  readonly #changes: Changes;
  readonly #walks = new LastWalks();
  readonly #reporter: Reporter;
  readonly #reconciler: Reconciler;
  readonly #queue: WorkQueue<Key>;
  readonly #blocked: Blocked;
  /** The keys that wait for the list of an owner's kind. */
  readonly #awaiting = new Map<WatchedKind, Set<Key>>();
  readonly #revocations: Revocations;

  constructor(private readonly context: Context) {
    const { clock, cluster, settings, metrics } = context;
    const writer = new Writer(cluster.client, clock, settings.repairRate);
    this.#changes = new Changes(cluster);
    this.#reporter = new Reporter(context, writer);
    this.#reconciler = new Reconciler(context, writer, this.#reporter, this.#walks);
    this.#queue = new WorkQueue({ clock, namespaceOf, urgent: PRIORITY.hide, work: this.#reconcile.bind(this) });
    this.#blocked = new Blocked(clock, key => this.#add(key, "retry"));

    const swept = metrics.counter("sweeps_total", "Sweeps that ran to their end", "kind");
    this.#sources = settings.kinds
      .flatMap(kind => {
        swept.inc({ kind: kind.kind }, 0);
        const sweep = new Sweep<Key>(() => swept.inc({ kind: kind.kind }));
        return partsOf(kind).map(part => ({
          kind,
          sweep,
          watched: new WatchedKind(cluster, { ...part, kind, role: "labelled" }),
        }));
      })
      .map((source, number) => ({ ...source, number }));
    for (const source of this.#sources) {
      source.watched.store.onChange(change => this.#onChange(source, change));
      context.reportStore(source.watched.store);
    }

    const shown = this.#sources.filter(({ kind }) => kind.selectors && cluster.rules.widest.roots.has("cozystack"));
    const sources = new Map(shown.map(({ number, watched }) => [number, watched]));
    this.#revocations = new Revocations({ cluster, sources, enqueue: key => this.#add(key, "change") });
    this.#addGauges();
  }

  /** Repairs until the signal aborts. */
  async start(signal: AbortSignal): Promise<void> {
    const { clock, settings } = this.context;
    await Promise.all([
      this.#watch(signal),
      this.#queue.stopOn(signal),
      this.#reporter.events.queue.stopOn(signal),
      // Apart from the other tick, which can be long in a scan.
      every(clock, TICK_MS, signal, () => this.#revocations.tick(signal)),
      every(clock, TICK_MS, signal, () => this.#tick()),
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
    await Promise.all(this.#sources.map(({ watched }) => watched.informer.start(signal)));
  }

  #addGauges(): void {
    const { metrics, settings } = this.context;
    metrics.labelledGauge(
      "objects",
      "Stored objects, by the kind of application that they have",
      ["kind", "root"],
      () => settings.kinds.flatMap(({ kind }) => this.#walks.samples(kind)),
    );
    metrics.gauge("repair_backlog", "Objects that wait for repair or for another try", () =>
      [this.#queue, this.#blocked, ...this.#awaiting.values()].reduce((sum, { size }) => sum + size, 0),
    );
    const drifted = (): number => this.#walks.drifted;
    metrics.gauge("drifted_objects", "Objects whose application labels disagree with their owners", drifted);
  }

  #onChange({ number, sweep }: Source, change: Change): void {
    if (change.type === "synced") return this.#endFilling(sweep);
    const key =
      change.type === "overflow"
        ? overflowKey(number, change.namespace)
        : objectKey(number, change.namespace, change.name);
    if (change.type === "removed") return this.#forget(key, sweep);
    if (change.type !== "changed") sweep.add(key);
    if (change.type === "listed") this.#add(key, "sweep");
    else this.#add(key, "change", SETTLE_MS);
  }

  #forget(key: Key, sweep: Sweep<Key>): void {
    this.#walks.delete(key);
    sweep.done(key);
    // A watch that lags may be telling of an earlier object of that name.
    if (this.#revocations.listedVersion(key) !== undefined) return;
    this.#queue.remove(key);
    this.#blocked.delete(key);
    for (const keys of this.#awaiting.values()) keys.delete(key);
  }

  #endFilling(sweep: Sweep<Key>): void {
    if (this.#sources.every(source => source.sweep !== sweep || source.watched.store.synced)) sweep.filled();
  }

  async #tick(): Promise<void> {
    this.#blocked.probe();
    for (const [kind, keys] of this.#awaiting) {
      if (kind.informer.listing) continue;
      this.#awaiting.delete(kind);
      await this.#inSlices(keys, key => this.#add(key, "sweep"));
    }
    for (const [namespace, changed] of this.#changes.take())
      await this.#inSlices(this.#scan(namespace, changed), ([key, affected]) => affected && this.#add(key, "change"));
  }

  /** What the objects outside the stores depend on is not known. */
  *#scan(where: string, changed: ReadonlySet<string>): Iterable<readonly [Key, boolean]> {
    const everywhere = where === EVERY_NAMESPACE;
    for (const namespace of everywhere ? this.#walks.namespaces() : [where])
      yield* this.#walks.scan(namespace, changed);
    for (const { number, watched } of this.#sources)
      for (const namespace of everywhere ? watched.store.namespaces() : [where])
        if (watched.store.overflowsIn(namespace) > 0) yield [overflowKey(number, namespace), true];
  }

  async #sweep(): Promise<void> {
    // Every change of an owner from before a sweep must count in it.
    this.context.cluster.objects.clear();
    for (const sweep of new Set(this.#sources.map(source => source.sweep))) {
      sweep.begin();
      for (const source of this.#sources.filter(other => other.sweep === sweep))
        await this.#inSlices(
          keysOf(source),
          key => {
            if (this.#blocked.has(key) && this.#priorityOf(key, "sweep") !== PRIORITY.hide) return;
            sweep.add(key);
            this.#add(key, "sweep");
          },
          SWEEP_PAUSE_MS,
        );
      this.#endFilling(sweep);
    }
  }

  async #inSlices<T>(items: Iterable<T>, visit: (item: T) => unknown, pauseMs = 0): Promise<void> {
    let count = 0;
    for (const item of items) {
      visit(item);
      if (++count % SCAN_SLICE === 0) await sleep(this.context.clock, pauseMs);
    }
  }

  #priorityOf(key: Key, reason: Reason): number {
    if (this.#revocations.listedVersion(key) !== undefined) return PRIORITY.hide;
    const target = targetOf(key);
    const source = this.#sources[target.source];
    if (target.type === "overflow" || !source?.kind.selectors) return PRIORITY[reason];
    return priorityOf(source.watched.store.read(target), reason, this.context.cluster.definitions.last);
  }

  #add(key: Key, reason: Reason, delayMs = 0): void {
    this.#queue.add(key, { priority: this.#priorityOf(key, reason), delayMs });
  }

  async #reconcile(key: Key, attempt: number, priority: number): Promise<Schedule | undefined> {
    const source = this.#sources[targetOf(key).source];
    if (!source) return undefined;
    const result = await this.#reconcileIn(source.watched, key, attempt, priority);
    if (result.status === "waiting") {
      this.#blocked.delete(key);
      getOrAdd(this.#awaiting, result.listOf, () => new Set()).add(key);
      return undefined;
    }
    source.sweep.done(key);
    this.#blocked.update(key, result.status === "blocked" ? result.blocker : undefined);
    if (result.status !== "again") return undefined;
    return { priority: this.#priorityOf(key, "retry"), delayMs: result.afterMs };
  }

  async #reconcileIn(source: WatchedKind, key: Key, attempt: number, priority: number): Promise<Reconciled> {
    const target = targetOf(key);
    const { namespace } = target;
    if (target.type === "overflow")
      return reconcileOverflow(this.#reconciler, this.context.cluster.client, { source, namespace, attempt });

    const task = { source, namespace, name: target.name, key, attempt };
    const stored = source.stored(target);
    const listedVersion = this.#revocations.listedVersion(key);
    if (listedVersion === undefined) {
      if (!source.store.get(target)) return { status: "done" };
      return this.#reconciler.reconcile({ ...task, path: priority === PRIORITY.hide ? "urgent" : "usual" }, stored);
    }
    const copy = stored?.resourceVersion === listedVersion ? stored : undefined;
    const result = await this.#reconciler.reconcile({ ...task, path: "revocation" }, copy);
    if (result.status === "done") this.#revocations.done(key, listedVersion);
    return result;
  }
}

function* keysOf({ number, watched: { store } }: Source): Iterable<Key> {
  for (const namespace of store.namespaces()) {
    if (store.overflowsIn(namespace) > 0) yield overflowKey(number, namespace);
    for (const name of store.namesIn(namespace)) yield objectKey(number, namespace, name);
  }
}
