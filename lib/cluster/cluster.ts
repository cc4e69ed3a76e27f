import { uniq } from "ramda";
import { watchMayAnswer } from "../lineage/freshness";
import type { Lookup, Query, Reader } from "../lineage/reader";
import type { Rules } from "../lineage/rules";
import { sourceKinds } from "../lineage/sources/table";
import type { Failure } from "../object/failure";
import type { GroupKind } from "../object/identity";
import { NAMESPACE, SCHEDULING_CLASS_KIND, SECRET, WATCHED_OWNERS, type Resource } from "../object/kinds";
import { getOrAdd } from "../object/maps";
import { CachedObjects, type CachedObjectsOptions } from "./cached-objects";
import type { KubeClient } from "../kube/client/client";
import type { Api } from "../kube/client/fetch-object";
import { sleep, type Clock } from "../kube/clock";
import { Crds } from "../kube/informer/crds";
import { DecisionReader } from "./decision-reader";
import { LiveDefinitions } from "./definitions";
import { Discovery } from "../kube/client/discovery";
import { MemoryBudget } from "../kube/informer/memory-budget";
import { toFailure } from "../kube/client/reply";
import { LiveRules, type RulesByCluster } from "./live-rules";
import { WatchedKind, type WatchContext } from "./watched-kind";
import { WatchedReleases } from "./watched-releases";

const SETTINGS_KINDS: readonly Resource[] = [NAMESPACE, SCHEDULING_CLASS_KIND];
/** For the stores of repair and of the owners. With an eighth more for hiding, the cache and Pepr itself, it fits in a heap of 320 MiB. */
const STORE_BYTES = 192 * 2 ** 20;
const REACH_PAUSE_MS = 1000;
const CHECK_WATCHES_MS = 500;

const kindsToWatch = (rules: Rules): Resource[] => uniq([...SETTINGS_KINDS, ...WATCHED_OWNERS, ...sourceKinds(rules)]);

export interface ClusterOptions extends Omit<CachedObjectsOptions, "rules"> {
  readonly rules: RulesByCluster;
  readonly clock: Clock;
  /** The time for all the reads of one reader together. */
  readonly timeoutMs: number;
  readonly storeBytes?: number | undefined;
  readonly onHealth: (kind: string, error: Failure | undefined) => void;
}

/** A long-running process's picture of its cluster: the common owners are watched, and the others are cached. */
export class Cluster implements WatchContext {
  readonly clock: Clock;
  readonly client: KubeClient;
  readonly discovery: Discovery;
  readonly rules: LiveRules;
  readonly objects: CachedObjects;
  readonly definitions: LiveDefinitions;
  readonly budget: MemoryBudget;
  /** Every watched kind that a walk may read. */
  readonly watched: readonly WatchedKind[];
  readonly #byGroupAndKind = new Map<string, Map<string, WatchedKind>>();
  readonly #crds: Crds;
  readonly #clients: KubeClient[] = [];
  readonly #caches: CachedObjects[] = [];
  #watchVersion = 0;
  #nextCheckAt = 0;

  constructor(
    private readonly createClient: () => KubeClient,
    private readonly options: ClusterOptions,
  ) {
    this.clock = options.clock;
    this.budget = new MemoryBudget(options.storeBytes ?? STORE_BYTES);
    this.client = this.#newClient();
    this.discovery = new Discovery(this.client);
    this.#crds = new Crds(this);
    const rules = new LiveRules(options.rules, this.discovery, this.clock);
    this.rules = rules;
    this.objects = this.newCache(this, options.ttlMs);
    this.definitions = new LiveDefinitions(this.connect(), type => rules.set(type));
    this.watched = kindsToWatch(rules.widest).map(kind =>
      kind === SECRET
        ? new WatchedReleases(this)
        : new WatchedKind(this, { kind, role: "owner", clusterScoped: SETTINGS_KINDS.includes(kind) }),
    );
    for (const watched of this.watched) {
      const { group, kind } = watched.queriedAs;
      const byKind = getOrAdd(this.#byGroupAndKind, group, () => new Map<string, WatchedKind>());
      for (const spelling of [kind, kind.toLowerCase()]) byKind.set(spelling, watched);
      watched.store.onChange(change => {
        this.#watchVersion++;
        const changed = watched.targetOf(change);
        if (changed) for (const cache of this.#caches) cache.forget(changed.namespace, changed);
      });
    }
  }

  /** The same cluster through a client of its own, whose requests wait for no others, and with room of its own. */
  connect(): WatchContext {
    const { clock, rules } = this;
    const budget = new MemoryBudget((this.options.storeBytes ?? STORE_BYTES) / 8);
    const client = this.#newClient();
    const [onHealth, waitForKind] = [this.onHealth.bind(this), this.waitForKind.bind(this)];
    return { client, discovery: new Discovery(client), clock, budget, rules, onHealth, waitForKind };
  }

  #newClient(): KubeClient {
    const client = this.createClient();
    this.#clients.push(client);
    return client;
  }

  /** A cache of owners, which forgets those that a watch sees change. */
  newCache(api: Api, ttlMs: number, maxBytes?: number): CachedObjects {
    const noKindAddedSince = (time: number): boolean => this.#crds.noneAddedSince(time);
    const cache = new CachedObjects(api, {
      ...this.options,
      rules: this.rules.widest,
      ttlMs,
      maxBytes,
      noKindAddedSince,
      watchedRevision: query => {
        const watched = this.watchOf(query.target);
        return watched instanceof WatchedReleases ? watched.newestRevision(query) : undefined;
      },
    });
    this.#caches.push(cache);
    return cache;
  }

  /** Runs the watches until the signal aborts. Without them a reader is just as right, but reads more. */
  async start(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.#clients.forEach(client => client.close()));
    await Promise.all([
      this.definitions.start(signal),
      this.#crds.start(signal),
      this.rules.start(signal),
      this.#listAgainOnChange(signal),
      ...this.watched.map(async ({ kind, informer }) => {
        await this.rules.until(signal, rules => kindsToWatch(rules).includes(kind));
        await informer.start(signal);
      }),
    ]);
  }

  /** The rules say what the stores keep, and each informer lists again after a lost connection. */
  async #listAgainOnChange(signal: AbortSignal): Promise<void> {
    await this.rules.until(signal);
    this.rules.onChange(() => this.client.reconnect());
  }

  /** Ends when the API server has answered, and has accepted our credentials. */
  async reach(signal: AbortSignal, onFailure: (error: Failure) => void): Promise<void> {
    while (!signal.aborted) {
      const reply = await this.client.request({ path: "/api" });
      if (reply.status === "answered" && reply.code < 500 && reply.code !== 401) return;
      onFailure(toFailure(reply));
      await sleep(this.clock, REACH_PAUSE_MS, signal);
    }
  }

  onHealth({ kind }: Resource, error: Failure | undefined): void {
    this.options.onHealth(kind, error);
  }

  waitForKind(kind: Resource, signal: AbortSignal): Promise<void> {
    return this.#crds.waitForKind(kind, signal);
  }

  watchOf({ group, kind }: GroupKind): WatchedKind | undefined {
    return this.#byGroupAndKind.get(group)?.get(kind);
  }

  /** A reader for one decision, whose time counts from `began`. */
  reader(began = this.clock.now()): Reader {
    return new DecisionReader(
      this.definitions,
      began + this.options.timeoutMs,
      (query, deadline) => this.#fromWatch(query) ?? this.objects.get(query, deadline),
      this.#checkedWatchVersion(),
    );
  }

  /** A watch that is down tells of no change, so then a version lasts only until the next check. */
  #checkedWatchVersion(): number {
    const now = this.clock.now();
    if (now < this.#nextCheckAt) return this.#watchVersion;
    this.#nextCheckAt = now + CHECK_WATCHES_MS;
    if (this.watched.some(({ store, informer }) => store.size > 0 && !informer.current)) this.#watchVersion++;
    return this.#watchVersion;
  }

  /** An object that the watch lacks may be a moment old, so it is read. */
  #fromWatch(query: Query): Lookup | undefined {
    const watched = this.watchOf(query.target);
    // A fresher answer would take a list of the whole cluster.
    if (query.anyOfKind) return watched?.get(query);
    if (!watched) return undefined;
    const isOwner = !SETTINGS_KINDS.includes(watched.kind);
    if (!watchMayAnswer(query.freshness, isOwner ? "owner" : "setting", this.options.ttlMs)) return undefined;
    const lookup = watched.get(query);
    if (lookup?.status !== "found") return undefined;
    if (isOwner) this.options.onLookup?.("hit");
    return lookup;
  }
}
