import type { Lookup, Query, Reader } from "../lineage/reader";
import { failure } from "../object/failure";
import { sizeOf } from "../object/size";
import type { LiveDefinitions } from "./definitions";

/** A walk holds all its owners until it ends. What they take beyond an ordinary owner's size has a limit. */
const ORDINARY_OWNER_BYTES = 2 ** 11;
const MAX_EXTRA_BYTES = 384 * 2 ** 10;
const OWNERS_TOO_LARGE = failure("limit", "the owners' references and labels take more than 384 KiB");

/** The reads of one decision, which share a deadline and a limit in bytes. */
export class DecisionReader implements Reader {
  #extraBytes = 0;

  constructor(
    private readonly live: LiveDefinitions,
    private readonly deadline: number,
    private readonly lookUp: (query: Query, deadline: number) => Lookup | Promise<Lookup>,
    public watchVersion?: number | undefined,
  ) {}

  get(query: Query): Promise<Lookup> {
    if (this.#extraBytes > MAX_EXTRA_BYTES) return Promise.resolve(OWNERS_TOO_LARGE);
    const lookup = this.lookUp(query, this.deadline);
    // A watch answers at once, and an `await` would cost more than its answer.
    return lookup instanceof Promise ? lookup.then(read => this.#count(read)) : Promise.resolve(this.#count(lookup));
  }

  #count(lookup: Lookup): Lookup {
    if (lookup.status !== "found" || !lookup.watched) this.watchVersion = undefined;
    if (lookup.status === "found") this.#extraBytes += Math.max(0, sizeOf(lookup.object) - ORDINARY_OWNER_BYTES);
    return lookup;
  }

  async definitions(): ReturnType<Reader["definitions"]> {
    return this.live.peek() ?? this.live.read(this.deadline);
  }
}
