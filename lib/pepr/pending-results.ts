import type { Operation } from "../admission/patch";

export interface PendingResult {
  readonly warnings: readonly string[];
  /** The whole patch, if Pepr was given a stand-in. Otherwise Pepr works the patch out from the edits. */
  readonly patch?: readonly Operation[];
}

/** A result is taken a moment after it is put, unless Pepr throws in between. */
const MAX_FORGOTTEN = 10_000;

/**
 * Workaround: a Mutate can neither warn nor give a patch of its own, so its result waits here for the afterHook.
 * A response carries only the request's UID, and only the API server is sure never to repeat one.
 */
export class PendingResults {
  readonly #byUid = new Map<string, PendingResult[]>();

  put(uid: string, result: PendingResult): void {
    this.#byUid.set(uid, [...(this.#byUid.get(uid) ?? []), result]);
    if (this.#byUid.size > MAX_FORGOTTEN) this.#byUid.delete(this.#byUid.keys().next().value ?? "");
  }

  take(uid: string): PendingResult | undefined {
    const results = this.#byUid.get(uid);
    if (results?.length === 1) this.#byUid.delete(uid);
    return results?.shift();
  }
}
