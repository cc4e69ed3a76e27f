import type { Finding } from "../lineage/examine";
import type { Skipped } from "../lineage/scope";
import type { Hop } from "../lineage/trace";

const QUICK_TRIES = 32;

/** For two minutes, often enough to label an object within 10 s of an outage's end. Then ever more rarely. */
export const afterFailure = (attempt: number): number =>
  attempt < QUICK_TRIES ? Math.min(500 * 2 ** attempt, 4000) : Math.min(8000 * 2 ** (attempt - QUICK_TRIES), 60_000);

/** An owner is late for seconds, not for hours. After these tries only the sweep comes back to the object. */
const LATE_OWNER_TRIES = 18;
const LATE_FOR_MS = 600_000;
/** A new object's owner may be about to be adopted. */
const ADOPTION_DELAYS_MS = [2500, 6000];
const NEW_FOR_MS = 60_000;

/** Beside an inferred link that held, a missing target is only a wrong guess. */
function lacksOwner(hops: readonly Hop[]): boolean {
  const guessedRight = hops.some(hop => hop.inferred && "object" in hop.arrival);
  return hops.some(({ arrival, inferred }) =>
    arrival.status === "followed"
      ? lacksOwner(arrival.hops)
      : arrival.status === "missing" && !(inferred && guessedRight),
  );
}

/** When to look at an object again although nothing has happened to it, if at all. */
export function retryDelay(finding: Finding | Skipped, attempt: number, ageMs: number): number | undefined {
  switch (finding.outcome) {
    case "unknown":
      // A chain that is too long will be no shorter in a second.
      return finding.failure.cause === "limit" ? undefined : afterFailure(attempt);
    case "unowned":
      if (lacksOwner(finding.hops))
        return attempt < LATE_OWNER_TRIES && ageMs < LATE_FOR_MS ? afterFailure(attempt) : undefined;
      return ageMs < NEW_FOR_MS && finding.hops.some(({ arrival }) => arrival.status === "followed")
        ? ADOPTION_DELAYS_MS[attempt]
        : undefined;
    case "attributed":
    case "skipped":
      return undefined;
  }
}
