import { failure, type Failure, type Missing } from "../object/failure";
import { keyOf, type Identity } from "../object/identity";
import type { LineageObject } from "../object/object";
import type { Definitions } from "../visibility/definitions";

/** "Absent" and "could not tell" are different answers. */
export type Lookup =
  | {
      readonly status: "found";
      readonly object: LineageObject;
      /** An earlier read's copy. */ readonly reused?: boolean;
      /** A watch keeps that copy current, if with a delay that nothing bounds. */ readonly watched?: boolean;
    }
  | Missing
  | Failure;

/** `any`: within the cache's lifetime. `recent`: within two seconds. `now`: read after this call began. */
export type Freshness = "any" | "recent" | "now";

export interface Query {
  /** Ignored for a cluster-scoped kind. */
  readonly namespace: string;
  readonly target: Identity;
  readonly freshness: Freshness;
  /** Picks what to keep of the spec. Without it only metadata is read. Pass the same function each time. */
  readonly spec?: ((spec: unknown) => unknown) | undefined;
  /** Nothing says that the target exists: its name is a guess. */
  readonly guess?: boolean | undefined;
  /** Most clusters lack its kind, so a recent answer that it is absent will do. */
  readonly optionalKind?: boolean | undefined;
  /** The namespace whose object asks, if that is not `namespace`. The read counts against its share. */
  readonly askedBy?: string | undefined;
  /** Any object of the target's kind will do. With `in-one-namespace`, it fails if several namespaces have one. */
  readonly anyOfKind?: "anywhere" | "in-one-namespace" | undefined;
}

export const inSeveralNamespaces = (first: string, second: string): Failure =>
  failure("setting", `they are in several namespaces, such as ${first} and ${second}`);

const projections = new WeakMap<object, number>();
let lastProjection = 0;

/** Equal for queries that have the same answer. Two links that keep different parts of one spec must not share one. */
export function queryKey(query: Pick<Query, "namespace" | "target" | "spec" | "anyOfKind">): string {
  const { namespace, target, spec } = query;
  if (query.anyOfKind) return `${query.anyOfKind} ${target.kind}.${target.group}`;
  if (spec && !projections.has(spec)) projections.set(spec, ++lastProjection);
  return `${spec ? String(projections.get(spec)) : ""}/${namespace}/${keyOf(target)}`;
}

/** What the library needs of a cluster, or of a dump of one. No method rejects. */
export interface Reader {
  get(query: Query): Promise<Lookup>;
  definitions(): Promise<Definitions | Failure>;
  /** Readers with the same number have the same watched copies. It is absent unless watches gave every answer so far. */
  readonly watchVersion?: number | undefined;
}
