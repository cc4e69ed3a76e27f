import { queryKey, type Lookup, type Query, type Reader } from "../../lineage/reader";
import { getOrAdd } from "../../object/maps";
import type { LineageObject } from "../../object/object";

/** Reads each owner once, so that all objects get the same answer about it. */
export class OnceReader implements Reader {
  readonly #lookups = new Map<string, Promise<Lookup>>();

  constructor(private readonly inner: Reader) {}

  get(query: Query): Promise<Lookup> {
    const key = `${query.guess ? "guess" : ""}${query.optionalKind ? "optional" : ""}/${queryKey(query)}`;
    return getOrAdd(this.#lookups, key, async (): Promise<Lookup> => {
      const lookup = await this.inner.get(query);
      return lookup.status === "found" ? { status: "found", object: lookup.object } : lookup;
    });
  }

  definitions(): ReturnType<Reader["definitions"]> {
    return this.inner.definitions();
  }

  /** Saves the read of an object that a list has brought. */
  remember(object: LineageObject): void {
    const key = `/${queryKey({ namespace: object.namespace ?? "", target: object })}`;
    if (!this.#lookups.has(key)) this.#lookups.set(key, Promise.resolve({ status: "found", object }));
  }
}
