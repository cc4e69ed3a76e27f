import type { Requester } from "../kube/client/client";
import { listByName } from "../kube/client/list";
import { collectionPath } from "../kube/client/paths";
import { TIMED_OUT } from "../kube/client/reply";
import { every, untilAborted, within } from "../kube/clock";
import { ByName } from "../kube/informer/by-name";
import { CURRENT_MS, Informer, type InformerContext } from "../kube/informer/informer";
import type { ClusterType } from "../lineage/rules";
import { decoder, textOrEmpty } from "../object/decode";
import type { Failure } from "../object/failure";
import { DEFINITION } from "../object/kinds";
import {
  DEFINITION_FIELDS,
  indexDefinitions,
  toDefinition,
  type Definition,
  type Definitions,
} from "../visibility/definitions";

const CHECK_EVERY_MS = 3000;
/** A copy that was not proved current for this long shows nothing. */
const PROVED_MS = 10_000;
/** Leaves an admission the time to go on with the last copy. */
const WAIT_WITH_COPY_MS = 1500;

const PATH = collectionPath(DEFINITION);
const VERSION_FIELDS = { metadata: { name: true, uid: true, resourceVersion: true } } as const;
const WHOLE = { path: PATH, whole: true, fields: { ...VERSION_FIELDS, spec: DEFINITION_FIELDS } };

const decodeVersion = decoder({ metadata: { uid: textOrEmpty, resourceVersion: textOrEmpty } });
const versionOf = (json: unknown): string => Object.values(decodeVersion(json).metadata).join();

/** By name. */
type Versions = ReadonlyMap<string, string>;

const areSame = (a: Versions, b: Versions | undefined): boolean =>
  a.size === b?.size && [...a].every(([name, version]) => b.get(name) === version);

interface Copy {
  readonly status: "found";
  readonly definitions: Definition[];
  readonly versions: Versions;
  /** Whether the cluster has the CRD. */
  readonly served: boolean;
}

/** When a read began. */
interface Moment {
  readonly at: number;
  /** How many signs of a change there had been by then. */
  readonly changes: number;
}

interface Listing {
  readonly began: Moment;
  readonly failure: Promise<Failure | undefined>;
}

const unreadable = (failure: Failure): Failure => ({ ...failure, cause: "definitions" });

async function listCopy(client: Requester): Promise<Copy | Failure> {
  const parse = (json: unknown): [Definition, string] => [toDefinition(json), versionOf(json)];
  const { listing, items } = await listByName(client, { collection: WHOLE, parse });
  if (listing.status === "failed") return unreadable(listing);
  return {
    status: "found",
    definitions: [...items.values()].map(([definition]) => definition),
    versions: new Map([...items].map(([name, [, version]]) => [name, version])),
    served: listing.status === "found",
  };
}

/** Reads the ApplicationDefinitions once. A cluster without the CRD has none. */
export async function listDefinitions(client: Requester): Promise<Definition[] | Failure> {
  const copy = await listCopy(client);
  return copy.status === "found" ? copy.definitions : copy;
}

/**
 * The ApplicationDefinitions as they are now. The copy comes only from consistent lists, because a watch can lag
 * while it stays open. The watch says when to list at once, and a list of the versions checks on the watch.
 */
export class LiveDefinitions {
  readonly #informer: Informer;
  readonly #listeners: ((definitions: Definitions) => void)[] = [];
  #last: { readonly definitions: Definitions; readonly versions: Versions } | undefined;
  #proof: Moment = { at: -Infinity, changes: 0 };
  #changes = 0;
  #listing: Listing | undefined;

  constructor(
    private readonly context: InformerContext,
    private readonly onClusterType: (type: ClusterType) => void,
  ) {
    this.#informer = new Informer(context, {
      kind: DEFINITION,
      fields: VERSION_FIELDS,
      sink: new ByName(versionOf, (versions, cause) => {
        // A list follows a lost connection. If etcd was restored meanwhile, a version may now stand for other content.
        if (cause === "list" || !areSame(versions, this.#last?.versions)) this.#onSignOfChange();
      }),
    });
  }

  /** The last copy, however old. */
  get last(): Definitions | undefined {
    return this.#last?.definitions;
  }

  /** Seconds since the definitions were last proved current; since the start if they never were. */
  get age(): number {
    return this.#informer.health === "absent" ? 0 : (this.context.clock.now() - Math.max(0, this.#proof.at)) / 1000;
  }

  /** The definitions, if they are current without a read. Only a watch tells of a change within a second. */
  peek(): Definitions | undefined {
    return this.#provedWithin(this.#informer.current ? PROVED_MS : CURRENT_MS);
  }

  /** Gives the last copy as `stale` if no list has proved one current in time. */
  async read(deadline: number): Promise<Definitions | Failure> {
    const { clock } = this.context;
    const limit = this.#last ? Math.min(deadline, clock.now() + WAIT_WITH_COPY_MS) : deadline;
    const failure = await within(clock, limit, this.#refresh(), unreadable(TIMED_OUT));
    const current = failure ? undefined : this.#provedWithin(PROVED_MS);
    return current ?? (this.last ? { ...this.last, stale: true } : (failure ?? unreadable(TIMED_OUT)));
  }

  /** Waits for the first copy. Gives nothing if the signal aborts before. */
  first(signal: AbortSignal): Promise<Definitions | undefined> {
    const arrived = new Promise<Definitions>(resolve => (this.last ? resolve(this.last) : this.onChange(resolve)));
    return Promise.race([arrived, untilAborted(signal).then(() => undefined)]);
  }

  /** The listener may also be called when nothing that it reads has changed. */
  onChange(listener: (definitions: Definitions) => void): void {
    this.#listeners.push(listener);
  }

  async start(signal: AbortSignal): Promise<void> {
    // A check does not wait for the one before, which may never be answered.
    const checks = every(this.context.clock, CHECK_EVERY_MS, signal, () => void this.#check());
    await Promise.all([this.#informer.start(signal), checks]);
  }

  #provedWithin(ms: number): Definitions | undefined {
    const { at, changes } = this.#proof;
    return changes === this.#changes && this.context.clock.now() - at < ms ? this.last : undefined;
  }

  #now(): Moment {
    return { at: this.context.clock.now(), changes: this.#changes };
  }

  #prove(began: Moment): boolean {
    const isNewest = began.at >= this.#proof.at && began.changes >= this.#proof.changes;
    if (isNewest) this.#proof = began;
    return isNewest;
  }

  #onSignOfChange(): void {
    this.#changes++;
    void this.#refresh();
  }

  async #check(): Promise<void> {
    if (this.#informer.health === "absent") return;
    const [began, before] = [this.#now(), this.#last];
    const source = { collection: { path: PATH, fields: VERSION_FIELDS }, parse: versionOf };
    // A later answer would prove nothing.
    const { listing, items } = await listByName(this.context.client, source, { timeoutMs: PROVED_MS });
    if (listing.status === "failed" || this.#last !== before) return;
    if (!areSame(items, before?.versions)) this.#onSignOfChange();
    else if (began.changes === this.#proof.changes) this.#prove(began);
    else void this.#refresh();
  }

  /** The list that is under way, unless that has taken so long that it may never be answered. */
  #sharedList(): Listing | undefined {
    const listing = this.#listing;
    return listing && this.context.clock.now() - listing.began.at < PROVED_MS ? listing : undefined;
  }

  /** Shares the list that is under way. If that began before the last change, it shares the next one too. */
  async #refresh(): Promise<Failure | undefined> {
    const earlier = this.#sharedList();
    if (earlier && earlier.began.changes < this.#changes) await earlier.failure;
    return this.#sharedList()?.failure ?? this.#list();
  }

  #list(): Promise<Failure | undefined> {
    const began = this.#now();
    const failure = listCopy(this.context.client).then(copy => {
      if (this.#listing?.began === began) this.#listing = undefined;
      if (copy.status === "failed") return copy;
      if (this.#prove(began)) this.#keep(copy);
      return undefined;
    });
    this.#listing = { began, failure };
    return failure;
  }

  #keep(copy: Copy): void {
    const definitions = indexDefinitions(copy.definitions);
    this.#last = { definitions, versions: copy.versions };
    this.onClusterType(copy.served ? "cozystack" : "other");
    for (const listener of this.#listeners) listener(definitions);
  }
}
