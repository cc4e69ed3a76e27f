import { nameOf } from "../client/list";
import type { Sink } from "./informer";

/** A sink for a small cluster-scoped kind. `onChange` is not called in the middle of a list. */
export class ByName<T> implements Sink {
  #items = new Map<string, T>();
  #listing: Map<string, T> | undefined;

  constructor(
    private readonly parse: (json: unknown) => T,
    private readonly onChange: (items: ReadonlyMap<string, T>, cause: "list" | "event") => void,
  ) {}

  beginList(): void {
    this.#listing = new Map();
  }

  put(json: unknown): void {
    (this.#listing ?? this.#items).set(nameOf(json).name, this.parse(json));
    if (!this.#listing) this.onChange(this.#items, "event");
  }

  remove(json: unknown): void {
    (this.#listing ?? this.#items).delete(nameOf(json).name);
    if (!this.#listing) this.onChange(this.#items, "event");
  }

  endList(): void {
    this.#items = this.#listing ?? this.#items;
    this.#listing = undefined;
    this.onChange(this.#items, "list");
  }
}
