import { STATEFUL_SET_SPEC } from "../lineage/links/stateful-set";
import { inSeveralNamespaces, type Lookup, type Query } from "../lineage/reader";
import { isIgnored, labelsToKeep, labelsToKeepForRepair, type Rules } from "../lineage/rules";
import { APPLICATION_SPEC, readsParents } from "../lineage/records";
import { kindsReadElsewhere } from "../lineage/sources/table";
import { MISSING, type Failure, type Missing } from "../object/failure";
import { isKind, type GroupKind, type Identity } from "../object/identity";
import { strings } from "../object/json";
import { ARGOCD_APPLICATION, STATEFUL_SET, WATCHED_OWNERS, type Resource } from "../object/kinds";
import { COZYSTACK_LABELS } from "../object/labels";
import { MANAGED_FIELDS } from "../object/managed-fields";
import { metadataFields, specOf, toObject, type LineageObject } from "../object/object";
import { Packing } from "../object/packing";
import type { Fields } from "../object/prune-json";
import { APPLICATIONS_GROUP } from "../visibility/definitions";
import { fetchObject } from "../kube/client/fetch-object";
import { listAll, type Listing, type ListOptions, type Page } from "../kube/client/list";
import { collectionPath, type Served } from "../kube/client/paths";
import { Informer, type InformerContext } from "../kube/informer/informer";
import type { MemoryBudget } from "../kube/informer/memory-budget";
import { decodeVersion, Store, type Change, type ObjectName } from "../kube/informer/store";
import type { LiveRules } from "./live-rules";
import type { Part } from "./secret-parts";

/** A watch that is down for longer may stay down, and then nothing would tell of a change. */
const LAST_KNOWN_MS = 120_000;

const COMMON_WORDS = [
  ...COZYSTACK_LABELS,
  ...["true", "false", APPLICATIONS_GROUP],
  ...WATCHED_OWNERS.flatMap(({ group, kind }) => [group, kind]),
  ...["name", "instance", "component", "version", "part-of", "managed-by"].map(name => `app.kubernetes.io/${name}`),
];

/** The part of a spec that a watch keeps. */
interface KeptSpec {
  readonly decode: (spec: unknown) => unknown;
  readonly fields: Fields;
}

function specToKeep(kind: GroupKind, rules: Rules): KeptSpec | undefined {
  // A claim leads to its StatefulSet by that one's spec, and a sweep must not read each.
  if (isKind(kind, STATEFUL_SET)) return STATEFUL_SET_SPEC;
  return isKind(kind, ARGOCD_APPLICATION) && readsParents(rules) ? APPLICATION_SPEC : undefined;
}

export interface WatchContext extends InformerContext {
  readonly budget: MemoryBudget;
  readonly rules: LiveRules;
}

export interface WatchedKindOptions extends Part {
  readonly kind: Resource;
  /** An object that is to be labelled keeps more than an owner: the labels to correct, and who wrote them. */
  readonly role: "owner" | "labelled";
  readonly clusterScoped?: boolean;
  readonly labelSelector?: string;
}

/** An object with what a patch of it needs. */
export interface Item {
  readonly status: "found";
  readonly resource: Served;
  readonly object: LineageObject;
  readonly resourceVersion: string;
  /** A stored copy may be from before our own last patch. */
  readonly origin: "store" | "server";
}

export interface WatchedListQuery extends ListOptions {
  /** Absent for every namespace. */
  readonly namespace?: string;
}

/** The objects of one kind, in a store that a watch keeps current. */
export class WatchedKind {
  readonly kind: Resource;
  readonly store: Store;
  readonly informer: Informer;
  /** Objects of other namespaces may inherit from these. */
  readonly isSource: boolean;
  readonly #fields: Fields;
  readonly #spec: KeptSpec | undefined;

  constructor(
    private readonly context: WatchContext,
    private readonly options: WatchedKindOptions,
  ) {
    const { kind, role, type, fieldSelector, labelSelector } = options;
    const rules = context.rules.widest;
    this.kind = kind;
    // An object that is to be labelled may have inherited labels of any name, so its labels are sorted out after parsing.
    const ownerLabels = role === "owner" ? labelsToKeep(kind, rules) : undefined;
    this.isSource = role === "owner" && kindsReadElsewhere(rules).includes(kind);
    this.#spec = role === "owner" ? specToKeep(kind, rules) : undefined;
    this.#fields = {
      metadata: {
        ...metadataFields(rules.annotations, ownerLabels),
        resourceVersion: true,
        ...(role === "labelled" && { creationTimestamp: true, managedFields: MANAGED_FIELDS }),
      },
      ...(this.#spec && { spec: this.#spec.fields }),
    };
    this.store = new Store({
      kind,
      type,
      budget: context.budget,
      parse: json => this.#parse(json),
      // An application may be in a namespace that is ignored, and pass its labels to others.
      ignores: namespace => !this.isSource && namespace !== "" && isIgnored(namespace, context.rules.current),
      packing: new Packing([
        ...COMMON_WORDS,
        ...rules.ownerLabels,
        ...rules.annotations,
        ...rules.inherited.map(({ label }) => label),
      ]),
      date: () => context.clock.date(),
    });
    this.informer = new Informer(context, {
      kind,
      fieldSelector,
      labelSelector,
      whole: this.#spec !== undefined,
      fields: this.#fields,
      sink: this.store,
    });
  }

  /** The kind that a query names to get one of these objects. */
  get queriedAs(): GroupKind {
    return this.kind;
  }

  /** The target of the queries whose answer a change of the store alters, unless it is only the first list's. */
  targetOf(change: Change): (Identity & ObjectName) | undefined {
    if (change.type === "synced" || change.type === "listed") return undefined;
    const { group, kind } = this.queriedAs;
    return { group, kind, namespace: change.namespace, name: change.name };
  }

  /** Gives nothing if the store lacks the object, or has only its fingerprint. */
  stored(name: ObjectName): Item | undefined {
    const { resource } = this.informer;
    const [stored, object] = [this.store.get(name), this.store.read(name)];
    if (!resource || !stored || !object) return undefined;
    return { status: "found", resource, object, resourceVersion: stored.resourceVersion, origin: "store" };
  }

  /** Call after a patch of this copy. If the watch is down, the store would go on showing the labels from before. */
  invalidate({ object: { namespace = "", name }, resourceVersion }: Item): void {
    this.store.invalidate({ namespace, name }, resourceVersion);
  }

  async fetch({ namespace, name }: ObjectName): Promise<Item | Missing | Failure> {
    const fetched = await fetchObject(this.context, namespace, { ...this.kind, name }, { fields: this.#fields });
    return fetched.status === "found" ? this.#toItem(fetched.resource, fetched.json) : fetched;
  }

  /** Lists from the API server, with a page at a time in memory. */
  async list(query: WatchedListQuery, visit: (item: Item) => void | Promise<void>): Promise<Listing> {
    const { namespace, ...options } = query;
    const { version } = this.kind;
    const resource = version ? { ...this.kind, version } : this.informer.resource;
    if (!resource) return MISSING;
    const { fieldSelector, labelSelector } = this.options;
    const collection = {
      path: collectionPath(resource, namespace),
      fields: this.#fields,
      fieldSelector,
      labelSelector,
    };
    const onPage = async ({ items }: Page): Promise<void> => {
      for (const json of items) await visit(this.#toItem(resource, json));
    };
    return listAll(this.context.client, collection, onPage, options);
  }

  #toItem(resource: Served, json: unknown): Item {
    const { resourceVersion } = decodeVersion(json).metadata;
    return { status: "found", resource, object: this.#parse(json), resourceVersion, origin: "server" };
  }

  #parse(json: unknown): LineageObject {
    const { kind, role, type } = this.options;
    const rules = this.context.rules.current;
    const object = toObject(json, rules.annotations, { group: kind.group, kind: kind.kind, type });
    return {
      ...object,
      labels: strings(object.labels, (role === "owner" ? labelsToKeep : labelsToKeepForRepair)(kind, rules)),
      labelManagers: role === "labelled" ? object.labelManagers : undefined,
      spec: this.#spec?.decode(specOf(json)),
    };
  }

  /** What the watch knows of an object, if that is current. It may lag the API server. */
  get(query: Query): Lookup | undefined {
    const { store, informer } = this;
    if (query.anyOfKind === "in-one-namespace") {
      if (!informer.current) return undefined;
      const [one, other] = store.namespaces();
      if (one && other) return inSeveralNamespaces(one, other);
    }
    const name = this.#nameIn(query);
    const stored = store.get(name);
    if (stored) return store.isConfirmed(stored) && informer.following ? this.#copyFor(query) : undefined;
    const isWhole = informer.current && informer.health !== "absent" && store.overflowsIn(name.namespace) === 0;
    return isWhole && this.#serves(query) ? MISSING : undefined;
  }

  /** The same, or the last copy while the watch is down for a short time. Its next list tells of every change. */
  lastKnown(query: Query): Lookup | undefined {
    const isRecent = this.context.clock.now() - this.informer.currentAt < LAST_KNOWN_MS;
    return this.get(query) ?? (isRecent && !query.anyOfKind ? this.#copyFor(query) : undefined);
  }

  /** Whether a list that is under way will say if the object exists. */
  isListing(query: Query): boolean {
    return (
      this.informer.listing &&
      this.#serves(query) &&
      (query.anyOfKind !== undefined || !this.store.get(this.#nameIn(query)))
    );
  }

  #serves({ spec }: Query): boolean {
    return !spec || spec === this.#spec?.decode;
  }

  protected storedName({ namespace, target }: Query): ObjectName {
    return { namespace: this.options.clusterScoped ? "" : namespace, name: target.name };
  }

  #nameIn(query: Query): ObjectName {
    if (!query.anyOfKind) return this.storedName(query);
    for (const name of this.store.names()) return name;
    return this.storedName(query);
  }

  #copyFor(query: Query): Lookup | undefined {
    const object = this.#serves(query) ? this.store.read(this.#nameIn(query)) : undefined;
    return object && { status: "found", object, reused: true, watched: true };
  }
}
