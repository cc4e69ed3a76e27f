/** What a Mutate leaves for the afterHook, which alone can warn. */
export interface Note {
  readonly warnings: readonly string[];
  /** The whole patch, if the object was put aside. */
  readonly operations?: readonly unknown[];
}

/** A note is taken a moment after it is left, unless Pepr throws in between. */
const MAX_FORGOTTEN = 10_000;

/** Notes by request UID, which is all that a response carries. Only the API server is sure never to repeat one. */
export class Notes {
  readonly #byUid = new Map<string, Note[]>();

  leave(uid: string, note: Note): void {
    this.#byUid.set(uid, [...(this.#byUid.get(uid) ?? []), note]);
    if (this.#byUid.size > MAX_FORGOTTEN) this.#byUid.delete(this.#byUid.keys().next().value ?? "");
  }

  take(uid: string): Note | undefined {
    const notes = this.#byUid.get(uid);
    if (notes?.length === 1) this.#byUid.delete(uid);
    return notes?.shift();
  }
}
