import { Counts } from "../../object/maps";

/** This share is only for fingerprints, so that objects are still noticed when they can no longer be kept. */
const RESERVE = 0.15;

/** The bytes that some stores may hold together. A namespace gets no more than is still free, so room is always left. */
export class MemoryBudget {
  readonly #byNamespace = new Counts();
  #bytes = 0;

  constructor(private readonly limit: number) {}

  get bytes(): number {
    return this.#bytes;
  }

  hasRoom(namespace: string, purpose: "object" | "fingerprint"): boolean {
    const limit = purpose === "object" ? this.limit * (1 - RESERVE) : this.limit;
    return this.#byNamespace.of(namespace) < limit - this.#bytes;
  }

  add(namespace: string, bytes: number): void {
    this.#bytes += bytes;
    this.#byNamespace.add(namespace, bytes);
  }
}
