import { failure } from "../object/failure";
import { keyOf, type Identity } from "../object/identity";
import type { LineageObject } from "../object/object";
import { freshnessToStopAt } from "./freshness";
import { isHelmStorage } from "./helm-storage";
import { claimedApplication, isProven } from "./links/application";
import { capkLink } from "./links/capk";
import { fluxLink } from "./links/flux";
import type { Edge, Link } from "./links/link";
import { ownerLink } from "./links/owner";
import { queryKey, type Freshness, type Lookup, type Reader } from "./reader";
import type { Rules } from "./rules";
import { reaches, type Arrival, type Hop } from "./trace";

export const MAX_HOPS = 32;
export const MAX_OBJECTS = 256;

const TOO_DEEP = failure("limit", `the chain is longer than ${MAX_HOPS} hops`);
const TOO_MANY = failure("limit", `the walk passed ${MAX_OBJECTS} objects`);

const CLUSTER_SCOPED = "it is not in a namespace";

const ended = ({ arrival }: Hop): boolean => arrival.status === "missing" || arrival.status === "refused";

const applies = ({ link, arrival }: Hop): boolean => link !== "application" && arrival.status !== "refused";

const mayInfer = (object: LineageObject): boolean => object.namespace !== undefined && !isHelmStorage(object);

const lookupKey = ({ target, spec }: Edge): string => queryKey({ namespace: "", target, spec });

class Walk {
  readonly #lookups = new Map<string, Lookup>();
  readonly #visits = new Map<string, readonly Hop[] | "open">();

  constructor(
    private readonly namespace: string,
    private readonly reader: Reader,
    private readonly rules: Rules,
  ) {}

  /** The hops from `object`: those of the first step that applies, after those of the steps that were turned down. */
  async from(object: LineageObject, depth: number): Promise<Hop[]> {
    this.#visits.set(keyOf(object), "open");
    if (object.owners.length > 0) return this.#followOwners(object, depth);

    const hops = await this.#follow(capkLink, object, depth);
    if (hops.some(applies)) return hops;

    const application = this.rules.roots.has("cozystack") ? claimedApplication(object) : undefined;
    if (application) {
      const arrival = depth > MAX_HOPS ? TOO_DEEP : await this.#confirm(application, object);
      hops.push({ link: "application", inferred: false, target: this.#asServed({ target: application }), arrival });
      if (!hops.every(ended)) return hops;
    }

    hops.push(...(await this.#follow(fluxLink, object, depth)));
    if (hops.some(applies) || !mayInfer(object)) return hops;

    for (const link of this.rules.inferredLinks) {
      hops.push(...(await this.#follow(link, object, depth)));
      if (!hops.every(ended)) break;
    }
    return hops;
  }

  async #followOwners(object: LineageObject, depth: number): Promise<Hop[]> {
    const hops = await this.#follow(ownerLink, object, depth);
    const { fallbackLink } = this.rules;
    if (!fallbackLink || object.owners.some(({ controller }) => controller) || !mayInfer(object)) return hops;
    const settled = reaches(hops, ({ arrival }) => arrival.status === "application" || arrival.status === "failed");
    return settled ? hops : [...hops, ...(await this.#follow(fallbackLink, object, depth))];
  }

  /** The target with its kind spelled as the cluster does. */
  #asServed(edge: Edge): Identity {
    const lookup = this.#lookups.get(lookupKey(edge));
    return lookup?.status === "found" ? { ...edge.target, kind: lookup.object.kind } : edge.target;
  }

  async #follow(link: Link, object: LineageObject, depth: number): Promise<Hop[]> {
    const hops: Hop[] = [];
    for (const edge of link.edges(object, this.namespace)) {
      const arrival = await this.#arrive(link, edge, depth);
      if (edge.optionalKind && arrival.status === "missing" && arrival.kindAbsent) break;
      hops.push({ link: link.name, inferred: link.inferred ?? false, target: this.#asServed(edge), arrival });
      if (arrival === TOO_MANY) break;
    }
    return hops;
  }

  async #arrive(link: Link, edge: Edge, depth: number): Promise<Arrival> {
    if (edge.refusal) return { status: "refused", reason: edge.refusal };
    if (this.#visits.get(keyOf(edge.target)) === "open") return { status: "cycle" };
    if (depth > MAX_HOPS) return TOO_DEEP;

    const lookup = await this.#read(edge, "any");
    const visitsBefore = this.#visits.size;
    const arrival = await this.#enter(link, edge, lookup, depth);
    if (lookup.status !== "found" || !lookup.reused) return arrival;
    const freshness = freshnessToStopAt(arrival, lookup.watched ?? false);
    if (freshness === "any") return arrival;

    const again = await this.#read(edge, freshness);
    if (again.status === "found" && JSON.stringify(again.object) === JSON.stringify(lookup.object)) return arrival;
    for (const key of [...this.#visits.keys()].slice(visitsBefore)) this.#visits.delete(key);
    return this.#enter(link, edge, again, depth);
  }

  async #enter(link: Link, edge: Edge, lookup: Lookup, depth: number): Promise<Arrival> {
    if (lookup.status !== "found") return lookup;
    const { object } = lookup;
    const reason = link !== ownerLink && object.namespace === undefined ? CLUSTER_SCOPED : edge.verify?.(object);
    if (reason) return { status: "refused", reason };

    const key = keyOf(object);
    const visit = this.#visits.get(key);
    if (visit === "open") return { status: "cycle" };
    if (visit) return { status: "seen", object, hops: visit };
    const hops = await this.from(object, depth + 1);
    this.#visits.set(key, hops);
    return { status: "followed", object, hops };
  }

  async #confirm(application: Identity, release: LineageObject): Promise<Arrival> {
    const definitions = await this.reader.definitions();
    if (definitions.status === "failed") return definitions;
    if (isProven(application, release, definitions)) return { status: "application" };
    const lookup = await this.#read({ target: application, guess: true }, "any");
    if (lookup.status !== "found") return lookup;
    return lookup.object.namespace === undefined
      ? { status: "refused", reason: CLUSTER_SCOPED }
      : { status: "application" };
  }

  async #read(edge: Edge, freshness: Freshness): Promise<Lookup> {
    const { target, spec, guess, optionalKind } = edge;
    const key = lookupKey(edge);
    const earlier = this.#lookups.get(key);
    if (earlier && freshness === "any") return earlier;
    if (!earlier && this.#lookups.size >= MAX_OBJECTS) return TOO_MANY;
    const lookup = await this.reader.get({ namespace: this.namespace, target, freshness, spec, guess, optionalKind });
    this.#lookups.set(key, lookup);
    return lookup;
  }
}

/** Follows the links from an object, never out of its namespace, and returns the trace. */
export const walk = (object: LineageObject, reader: Reader, rules: Rules): Promise<readonly Hop[]> =>
  new Walk(object.namespace ?? "", reader, rules).from(object, 1);
