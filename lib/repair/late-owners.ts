import { clamp } from "ramda";
import type { Unowned } from "../lineage/examine";
import type { Hop } from "../lineage/trace";

/** An owner is late for seconds, not for hours. After this, only the sweep comes back to the object. */
const LATE_MS = 60_000;
/** A controller adopts an object just after it has created it. */
const ADOPTION_MS = 8000;

/** Beside an inferred link that held, a missing target is only a wrong guess. */
function lacksOwner(hops: readonly Hop[]): boolean {
  const guessedRight = hops.some(hop => hop.inferred && "object" in hop.arrival);
  return hops.some(({ arrival, inferred }) =>
    arrival.status === "followed"
      ? lacksOwner(arrival.hops)
      : arrival.status === "missing" && !(inferred && guessedRight),
  );
}

/** When to look again at a new object that has no application, if no watch would say that its owners have changed. */
export function lookAgainAfter({ hops }: Unowned, ageMs: number): number | undefined {
  const mayBeAdopted = ageMs < ADOPTION_MS && hops.some(({ arrival }) => arrival.status === "followed");
  return mayBeAdopted || (ageMs < LATE_MS && lacksOwner(hops)) ? clamp(1000, 4000, ageMs) : undefined;
}
