import { MISSING, type Failure, type Missing } from "../../object/failure";
import type { Resource } from "../../object/kinds";
import { afterFailure, LONGEST_PAUSE_MS } from "../backoff";
import type { KubeClient } from "../client/client";
import type { Api } from "../client/fetch-object";
import { listAll, nameOf, patiently, type Collection, type Page } from "../client/list";
import { collectionPath, type Served } from "../client/paths";
import { isRefusal } from "../client/reply";
import { sleep, type Clock } from "../clock";
import { handlerFailure, Watch, type WatchEnd } from "./watch";

/** A copy counts as current for this long after its list began, or its watch ended. */
export const CURRENT_MS = 700;
/** A watch that lasted this long has ended a run of failures. */
const STABLE_MS = 3000;

/** Takes a collection's objects. */
export interface Sink {
  /** Every object that exists will be put again. */
  beginList(): void;
  put(json: unknown): void;
  remove(json: unknown): void;
  /** What has not been put since `beginList` is gone. */
  endList(): void;
}

/** What the informers of one process share. */
export interface InformerContext extends Api {
  readonly client: KubeClient;
  readonly clock: Clock;
  /** Called when things start to fail, and with no `error` when they work again. */
  onHealth(kind: Resource, error: Failure | undefined): void;
  /** Ends when it is worth asking again for a kind that the cluster lacked. */
  waitForKind(kind: Resource, signal: AbortSignal): Promise<void>;
}

export interface InformerOptions extends Omit<Collection, "path"> {
  readonly kind: Resource;
  readonly sink: Sink;
}

export type Health = "starting" | "watching" | "failing" | "absent";

/** A list, and the watch that runs from its first page on. */
interface Round {
  readonly listedAt: number;
  readonly watch: Watch;
  readonly watchEnd: Promise<WatchEnd>;
  /** The objects that the watch has brought during the list, whose listed copies may be older. */
  readonly overtaken: Set<string>;
  listed: boolean;
}

const keyOf = (json: unknown): string => Object.values(nameOf(json)).join("/");

/** Keeps a sink in step with one kind: it lists and watches, and lists again whenever it may have missed a change. */
export class Informer {
  #resource: Served | undefined;
  #round: Round | undefined;
  #health: Health = "starting";
  /** When the sink was last known to be current, before this round. */
  #earlierAt = -Infinity;
  #list: "under way" | "retried" | "failed" | "ended" = "ended";

  constructor(
    private readonly context: InformerContext,
    private readonly options: InformerOptions,
  ) {}

  get health(): Health {
    return this.#health;
  }

  /** The kind at the version that is served, once anything has been put. */
  get resource(): Served | undefined {
    return this.#resource;
  }

  /** Whether a list is under way, and the one before it did not fail. */
  get listing(): boolean {
    return this.#list === "under way";
  }

  /** When the sink last held every object as the server's watch cache did. That cache can lag without a sign. */
  get currentAt(): number {
    const round = this.#round;
    return round?.listed ? Math.max(round.listedAt, round.watch.currentAt) : this.#earlierAt;
  }

  get current(): boolean {
    return this.context.clock.now() - this.currentAt < CURRENT_MS;
  }

  /** Whether the objects that have been put since `beginList` are current, even if others are still to come. */
  get following(): boolean {
    return this.current || this.context.clock.now() - (this.#round?.watch.currentAt ?? -Infinity) < CURRENT_MS;
  }

  async start(signal: AbortSignal): Promise<void> {
    const { clock } = this.context;
    const stopped = (): boolean => signal.aborted;
    for (let attempt = 0; !stopped(); attempt++) {
      const began = clock.now();
      const stop = new AbortController();
      this.#list = this.#list === "failed" ? "retried" : "under way";
      const end = await this.#listAndWatch(AbortSignal.any([signal, stop.signal])).catch(handlerFailure);
      stop.abort();
      if (stopped()) return;

      const listed = this.#round?.listed === true;
      this.#list = end.status === "failed" && !listed ? "failed" : "ended";
      const worked = listed && this.#health === "watching" && clock.now() - began > STABLE_MS;
      if (worked || end.status === "missing") attempt = 0;
      this.#earlierAt = this.currentAt;
      this.#round = undefined;
      if (end.status === "missing") {
        this.#becomeAbsent(began);
        await this.context.waitForKind(this.options.kind, signal);
      } else {
        if (end.status === "failed") this.#setHealth("failing", end);
        await sleep(clock, pauseAfter(end, attempt), signal);
      }
    }
  }

  async #listAndWatch(signal: AbortSignal): Promise<WatchEnd | Missing> {
    const { client, clock } = this.context;
    const { sink } = this.options;
    const resource = await this.#resolve();
    if ("status" in resource) return resource;
    this.#resource = resource;

    const collection = { ...this.options, path: collectionPath(resource) };
    const listedAt = clock.now();
    const onPage = (page: Page): void => {
      const { overtaken } = (this.#round ??= this.#beginRound(collection, page, listedAt, signal));
      for (const json of page.items) if (overtaken.size === 0 || !overtaken.has(keyOf(json))) sink.put(json);
    };
    const listing = await listAll(client, collection, onPage, patiently(clock, signal));
    const round = this.#round;
    if (listing.status !== "found") return listing;
    if (!round) return MISSING;

    round.listed = true;
    this.#list = "ended";
    round.overtaken.clear();
    // Not before: a list that keeps failing at a later page would look healthy for most of the time.
    if (round.watch.open) this.#setHealth("watching");
    sink.endList();
    return round.watchEnd;
  }

  #beginRound(collection: Collection, first: Page, listedAt: number, signal: AbortSignal): Round {
    const { sink } = this.options;
    sink.beginList();
    const watch = new Watch(
      this.context.client,
      this.context.clock,
      {
        collection,
        onOpen: () => round.listed && this.#setHealth("watching"),
        onThrottled: error => this.#setHealth("failing", error),
        onEvent(type, json) {
          if (signal.aborted) return;
          if (!round.listed) round.overtaken.add(keyOf(json));
          if (type === "DELETED") sink.remove(json);
          else sink.put(json);
        },
      },
      first.resourceVersion,
    );
    const round: Round = { listedAt, watch, watchEnd: watch.run(signal), overtaken: new Set(), listed: false };
    return round;
  }

  async #resolve(): Promise<Served | Missing | Failure> {
    const { kind } = this.options;
    if (kind.version) return { ...kind, version: kind.version };
    // The version that discovery last gave may be the reason for this new list.
    if (this.#resource) this.context.discovery.forget(kind.group);
    const resolution = await this.context.discovery.resolve(kind);
    if (resolution.status !== "found") return resolution;
    return resolution.resource.namespaced ? resolution.resource : MISSING;
  }

  #becomeAbsent(at: number): void {
    this.#earlierAt = at;
    this.#setHealth("absent");
    this.options.sink.beginList();
    this.options.sink.endList();
  }

  #setHealth(health: Health, error?: Failure): void {
    if ((this.#health === "failing") !== (health === "failing")) this.context.onHealth(this.options.kind, error);
    this.#health = health;
  }
}

/** A missing right is seldom granted within seconds, except while an install is still being applied. */
const pauseAfter = (end: WatchEnd, attempt: number): number =>
  end.status === "failed" && isRefusal(end) ? Math.min(500 * 2 ** attempt, LONGEST_PAUSE_MS) : afterFailure(attempt);
