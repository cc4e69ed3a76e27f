import { afterFailure } from "../kube/backoff";
import type { Unowned } from "../lineage/examine";
import type { Hop } from "../lineage/trace";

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

/** When to try an object again that has no application, if no watch would say that its owners have changed. */
export function retryDelay({ hops }: Unowned, attempt: number, ageMs: number): number | undefined {
  if (lacksOwner(hops)) return attempt < LATE_OWNER_TRIES && ageMs < LATE_FOR_MS ? afterFailure(attempt) : undefined;
  return ageMs < NEW_FOR_MS && hops.some(({ arrival }) => arrival.status === "followed")
    ? ADOPTION_DELAYS_MS[attempt]
    : undefined;
}
