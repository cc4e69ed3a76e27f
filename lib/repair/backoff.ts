import type { Finding } from "../lineage/examine";
import type { Skipped } from "../lineage/scope";
import { flatten } from "../lineage/trace";

const QUICK_TRIES = 32;

/** For two minutes, often enough to label an object within 10 s of an outage's end. Then ever more rarely. */
export const afterFailure = (attempt: number): number =>
  attempt < QUICK_TRIES ? Math.min(500 * 2 ** attempt, 4000) : Math.min(8000 * 2 ** (attempt - QUICK_TRIES), 60_000);

/** An owner is late for seconds, not for hours. After these tries only the sweep comes back to the object. */
const LATE_OWNER_TRIES = 18;
/** A new object's owner may be about to be adopted. */
const ADOPTION_DELAYS_MS = [2500, 6000];
const NEW_FOR_MS = 60_000;

/** When to look at an object again although nothing has happened to it, if at all. */
export function retryDelay(finding: Finding | Skipped, attempt: number, ageMs: number): number | undefined {
  switch (finding.outcome) {
    case "unknown":
      // A chain that is too long will be no shorter in a second.
      return finding.failure.cause === "limit" ? undefined : afterFailure(attempt);
    case "unowned": {
      const arrivals = flatten(finding.hops).map(hop => hop.arrival.status);
      if (arrivals.includes("missing")) return attempt < LATE_OWNER_TRIES ? afterFailure(attempt) : undefined;
      return arrivals.includes("followed") && ageMs < NEW_FOR_MS ? ADOPTION_DELAYS_MS[attempt] : undefined;
    }
    case "attributed":
    case "skipped":
      return undefined;
  }
}
