import { LRUCache } from "lru-cache";
import { NEWEST_REVISION } from "../lineage/helm-storage";
import { STATEFUL_SET_SPEC } from "../lineage/links/stateful-set";
import { queryKey, type Lookup, type Query } from "../lineage/reader";
import { labelsToKeep, type Rules } from "../lineage/rules";
import { APPLICATION_SPEC } from "../lineage/records";
import { failure, KIND_ABSENT } from "../object/failure";
import { inLowerCase, isKind, type Identity } from "../object/identity";
import { strings } from "../object/json";
import { metadataFields, specOf, toObject } from "../object/object";
import type { Fields } from "../object/prune-json";
import { sizeOf } from "../object/size";
import { ObjectCache } from "./cache";
import { fetchAny, fetchNewestRevision } from "./select-object";
import { SYSTEM_CLOCK, within, type Clock } from "../kube/clock";
import { fetchObject, type Api, type Fetched } from "../kube/client/fetch-object";
import { TIMED_OUT } from "../kube/client/reply";

/** About a thousand owner references. */
const MAX_OWNER_BYTES = 256 * 2 ** 10;
const OWNER_TOO_LARGE = failure("limit", "its owner references or labels take more than 256 KiB");

/** How long discovery is believed that an optional kind is absent, without word that no kind has been added. */
const ABSENT_KIND_MS = 2000;
const kindKey = ({ group, kind }: Identity): string => `${group}/${kind}`;

export interface CachedObjectsOptions {
  readonly ttlMs: number;
  readonly maxBytes?: number | undefined;
  readonly clock?: Clock;
  /** Of an owner, only what they read is kept. */
  readonly rules: Rules;
  readonly noKindAddedSince?: (time: number) => boolean;
  /** The newest revision of a Helm release that a current watch has, or 0 if it has none. */
  readonly watchedRevision?: (query: Query) => number | undefined;
  readonly onLookup?: ((result: "hit" | "miss") => void) | undefined;
}

/** Answers the walk's queries from the cache, or else from the API server. */
export class CachedObjects {
  readonly #clock: Clock;
  readonly #cache: ObjectCache;
  readonly #absentAt = new LRUCache<string, number>({ max: 1000 });
  readonly #fields = new Map<string, Fields>();

  constructor(
    private readonly api: Api,
    private readonly options: CachedObjectsOptions,
  ) {
    this.#clock = options.clock ?? SYSTEM_CLOCK;
    this.#cache = new ObjectCache(options.ttlMs, this.#clock, options.maxBytes);
  }

  get size(): number {
    return this.#cache.size;
  }

  get(query: Query, deadline?: number): Promise<Lookup> {
    if (query.optionalKind && this.#isAbsent(query.target)) return Promise.resolve(KIND_ABSENT);
    const key = queryKey(query);
    const load = (): Promise<Lookup> => this.#load(query);
    const cached = this.#cache.peek(key, query.freshness, load);
    this.options.onLookup?.(cached ? "hit" : "miss");
    if (cached) return Promise.resolve(cached);
    if (deadline !== undefined && this.#clock.now() >= deadline) return Promise.resolve(TIMED_OUT);
    const read = this.#cache.read(key, query.freshness, load);
    return deadline === undefined ? read : within(this.#clock, deadline, read, TIMED_OUT);
  }

  forget(namespace: string, target: Identity): void {
    for (const spelling of [target, inLowerCase(target)])
      for (const spec of [undefined, STATEFUL_SET_SPEC.decode, APPLICATION_SPEC.decode])
        this.#cache.forget(queryKey({ namespace, target: spelling, spec }));
  }

  clear(): void {
    this.#cache.clear();
    this.#absentAt.clear();
  }

  #isAbsent(kind: Identity): boolean {
    const at = this.#absentAt.get(kindKey(kind));
    return (
      at !== undefined && (this.#clock.now() - at < ABSENT_KIND_MS || this.options.noKindAddedSince?.(at) === true)
    );
  }

  async #load(query: Query): Promise<Lookup> {
    const { target, spec, optionalKind } = query;
    const { rules } = this.options;
    const [labels, whole] = [labelsToKeep(target, rules), spec !== undefined];
    const fields = this.#fieldsFor(labels, whole);
    const fetched = await this.#fetch(query, fields);
    if (optionalKind && fetched === KIND_ABSENT) this.#absentAt.set(kindKey(target), this.#clock.now());
    if (fetched.status !== "found") return fetched;
    const read = toObject(fetched.json, rules.annotations, {
      group: fetched.resource.group,
      kind: fetched.resource.kind,
    });
    const object = {
      ...read,
      labelManagers: undefined,
      labels: strings(read.labels, labels),
      ...(spec && { spec: spec(specOf(fetched.json)) }),
    };
    return sizeOf(object) > MAX_OWNER_BYTES ? OWNER_TOO_LARGE : { status: "found", object };
  }

  #fetch(query: Query, fields: Fields): Promise<Fetched> {
    const { namespace, target, spec, askedBy } = query;
    if (query.anyOfKind) return fetchAny(this.api, query, fields);
    return isKind(target, NEWEST_REVISION)
      ? fetchNewestRevision(this.api, query, fields, this.options.watchedRevision?.(query))
      : fetchObject(this.api, namespace, target, { whole: spec !== undefined, askedBy, fields });
  }

  #fieldsFor(labels: ReadonlySet<string> | undefined, whole: boolean): Fields {
    const key = `${labels ? "some" : "all"} labels${whole ? " and spec" : ""}`;
    const fields = this.#fields.get(key) ?? {
      metadata: metadataFields(this.options.rules.annotations, labels),
      ...(whole && { spec: true }),
    };
    this.#fields.set(key, fields);
    return fields;
  }
}
