import { WatchedKind, type Item } from "../cluster/watched-kind";
import { patiently } from "../kube/client/list";
import { inSlices, sleep } from "../kube/clock";
import type { Change, ObjectName } from "../kube/informer/store";
import { describe } from "../lineage/messages";
import { verdictByLabels } from "../lineage/plan-hiding";
import { failure, type Failure } from "../object/failure";
import { isKind } from "../object/identity";
import { messageOf } from "../object/json";
import { SELECTED_KINDS } from "../object/kinds";
import { APPLICATION_KIND, TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import { namespaceOfKey, targetOf, toKey, type Key } from "../reconcile/key";
import type { Reporter } from "../reconcile/reporter";
import { DONE, failedAt, WorkQueue, type Result } from "../reconcile/work-queue";
import { UNDONE } from "../reconcile/writer";
import type { Context } from "../runtime/context";
import { changedKinds } from "../visibility/definitions";
import { Hider } from "./hider";

const SHOWN = `${TENANT_RESOURCE} in (true)`;
/** Admission may have shown a new object by a definition that has yet to arrive here. */
const SETTLE_MS = 1000;
/** For this long after a change, an admission replica may still show new objects by its old copy. */
const LIST_AGAIN_MS = 10_000;
/** Beyond this, an object that no store holds is left to the next list. */
const MOST_KEYS = 100_000;
/** More than repair has, so that a hide which can succeed does not wait behind the retries of other namespaces. */
const RETRIES_PER_SECOND = 200;
const NO_ROOM = failure("limit", `over ${MOST_KEYS} objects wait to be hidden`);

/** A list is work in the queue too, under no namespace. Each kind has two, so that one may go unanswered. */
const listKey = (watch: number, turn: number): Key => toKey(watch, { namespace: "", name: String(turn % 2) });

/** Turns `tenantresource` from `true` to `false`. It shares no connection, queue or rate limit with other work. */
export class HidingController {
  /** Of each kind that a definition can show, the objects that are shown. */
  readonly #watches: readonly WatchedKind[];
  readonly #queue: WorkQueue<Key>;
  readonly #hider: Hider;
  #signal = new AbortController().signal;
  #lists = 0;
  #lastFailure = "";

  constructor(
    private readonly context: Context,
    private readonly reporter: Reporter,
  ) {
    const { clock, cluster, metrics } = context;
    const own = cluster.connect();
    this.#hider = new Hider(context, own, reporter);
    this.#queue = new WorkQueue({
      clock,
      namespaceOf: namespaceOfKey,
      retriesPerSecond: RETRIES_PER_SECOND,
      work: key => this.#work(key),
    });
    this.#watches = SELECTED_KINDS.map(kind => new WatchedKind(own, { kind, role: "labelled", labelSelector: SHOWN }));
    this.#watches.forEach(({ store }, watch) => store.onChange(change => this.#onChange(watch, change)));
    const failures = (): number => this.#queue.retries.size;
    metrics.gauge("hiding_failures", "Objects that could not be hidden, and lists of them that failed", failures);
  }

  async start(signal: AbortSignal): Promise<void> {
    const { definitions, rules } = this.context.cluster;
    this.#signal = signal;
    const watching = async (): Promise<void> => {
      await rules.until(signal, ({ roots }) => roots.has("cozystack"));
      let known = await definitions.first(signal);
      if (!known) return;
      definitions.onChange(latest => {
        const changed = changedKinds(known ?? latest, latest).map(({ kind }) => kind);
        known = latest;
        if (changed.length > 0) void this.#onRevocation(new Set(changed));
      });
      await Promise.all(this.#watches.map(({ informer }) => informer.start(signal)));
    };
    await Promise.all([this.#queue.start(signal), watching()]);
  }

  /** Takes an object that may have to be hidden, at the version at which the caller saw it. */
  check(item: Item): void {
    if (this.#hider.hasHidden(item)) return;
    const { object, resourceVersion } = item;
    const watch = this.#watches.findIndex(({ kind }) => isKind(kind, object));
    const name = { namespace: object.namespace ?? "", name: object.name };
    const store = this.#watches[watch]?.store;
    const storedVersion = store?.get(name)?.resourceVersion;
    if (storedVersion !== undefined && storedVersion !== resourceVersion) store?.invalidate(name, storedVersion);
    const key = toKey(watch, name);
    if (storedVersion === resourceVersion && this.#queue.has(key)) return;
    // A key that fails keeps its backoff. Only its own change, or its definition's, ends that early.
    if (this.#queue.retries.groupOf(key) === undefined) this.#add(watch, name);
  }

  problems(): string[] {
    const { size } = this.#queue.retries;
    return size > 0
      ? [`cannot hide all that the definitions no longer show (${size} failing, as ${this.#lastFailure})`]
      : [];
  }

  #add(watch: number, name: ObjectName, delayMs = 0): void {
    const key = toKey(watch, name);
    // The change may be that webhook's answer to our own patch.
    if (this.#queue.retries.groupOf(key) !== undoneIn(name.namespace)) this.#queue.add(key, { delayMs });
  }

  /** Without a copy of it, it may be. */
  #looksRevoked(object: LineageObject | undefined): boolean {
    const { last } = this.context.cluster.definitions;
    return !object || (last !== undefined && !verdictByLabels(object, last).visible);
  }

  #onChange(watch: number, change: Change): void {
    if (change.type === "overflow") this.#queue.add(listKey(watch, 0), { delayMs: LIST_AGAIN_MS });
    if (change.type !== "listed" && change.type !== "changed") return;
    if (this.#looksRevoked(this.#watches[watch]?.store.read(change)))
      this.#add(watch, change, change.type === "changed" ? SETTLE_MS : 0);
  }

  /** The stores are quick, and the lists make sure: a watch can lag while it stays open. */
  async #onRevocation(applicationKinds: ReadonlySet<string>): Promise<void> {
    const { clock } = this.context;
    const again = sleep(clock, LIST_AGAIN_MS, this.#signal);
    for (const [watch, { store }] of this.#watches.entries())
      await inSlices(clock, store.names(), name => {
        const object = store.read(name);
        const isAffected = !object || applicationKinds.has(object.labels[APPLICATION_KIND] ?? "");
        if (isAffected && this.#looksRevoked(object)) this.#add(watch, name);
      });
    this.#listAll();
    await again;
    this.#listAll();
  }

  #listAll(): void {
    this.#lists++;
    for (const watch of this.#watches.keys()) this.#queue.add(listKey(watch, this.#lists));
  }

  async #list(watch: WatchedKind): Promise<Failure | undefined> {
    let skipped = 0;
    const listing = await watch.list(patiently(this.context.clock, this.#signal), item => {
      const { namespace = "", name } = item.object;
      if (!this.#looksRevoked(item.object)) return;
      if (this.#queue.size < MOST_KEYS || watch.store.get({ namespace, name })) this.check(item);
      else skipped++;
    });
    if (listing.status === "failed") return listing;
    return skipped > 0 ? NO_ROOM : undefined;
  }

  async #work(key: Key): Promise<Result> {
    const { namespace, name, watch: number } = targetOf(key);
    const [watch, definitions] = [this.#watches[number], this.context.cluster.definitions.last];
    if (!watch || !definitions) return DONE;
    const cause = await (
      namespace ? this.#hider.hide(watch, { namespace, name }, definitions) : this.#list(watch)
    ).catch((error: unknown) => failure("internal", messageOf(error)));
    if (!cause) return DONE;
    const subject = { ...watch.kind, namespace, name: namespace && name };
    this.#lastFailure = `${describe(subject)}${namespace && ` in ${namespace}`}: ${cause.detail}`;
    this.reporter.failed(subject, cause);
    return cause === UNDONE
      ? { status: "failed", cause: undoneIn(namespace) }
      : failedAt(namespace, watch.kind.kind, cause);
  }
}

const undoneIn = (namespace: string): string => `${namespace} undone`;
