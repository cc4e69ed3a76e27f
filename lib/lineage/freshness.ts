// How old a copy may be, for each thing that is decided with it. docs/labels.md has the same as a table.
import type { StringMap } from "../object/identity";
import { APPLICATION_LABELS, isInheritedLabel, ROOT_LABELS } from "../object/labels";
import type { Freshness, Reader } from "./reader";
import { changesRoot, type RootIdentity } from "./roots";
import type { Arrival } from "./trace";

const RECENT_MS = 2000;

export const maxAgeMs = (freshness: Freshness, cacheTtlMs: number): number =>
  ({ any: cacheTtlMs, recent: Math.min(RECENT_MS, cacheTtlMs), now: 0 })[freshness];

/** Nothing bounds a watch's delay. Nearly every write needs a setting, such as its Namespace, so there it must do. */
export const watchMayAnswer = (freshness: Freshness, what: "owner" | "setting", cacheTtlMs: number): boolean =>
  what === "setting" ? freshness !== "now" : freshness === "any" && cacheTtlMs > 0;

/** Before the walk may stop at a copy. */
export function freshnessToStopAt(arrival: Arrival, isWatched: boolean): Freshness {
  // The object may have been replaced since the copy was taken.
  if (arrival.status === "refused") return "now";
  if (arrival.status !== "followed" || isWatched) return "any";
  // Controllers adopt objects just after creating them, so an old copy of a dead end proves little.
  const isDeadEnd = arrival.hops.every(
    ({ inferred, arrival: { status } }) => inferred || status === "missing" || status === "refused",
  );
  return isDeadEnd ? "recent" : "any";
}

export const freshnessForVerdict = (visible: boolean): Freshness => (visible ? "recent" : "any");

// The next three keep admission's old copies from undoing what repair has corrected.

export const freshnessForRoot = (labels: StringMap, root: RootIdentity | undefined): Freshness =>
  root && changesRoot(labels, root) ? "recent" : "any";

export const freshnessForInherited = (changedLabels: readonly string[]): Freshness =>
  changedLabels.some(isInheritedLabel) ? "recent" : "any";

export const FRESHNESS_TO_HIDE_AT_UPDATE: Freshness = "recent";

/** Admission may have had newer copies than repair has. */
export function freshnessToOverrule(labels: readonly string[]): Freshness {
  if (labels.some(key => APPLICATION_LABELS.includes(key) || ROOT_LABELS.includes(key))) return "now";
  return labels.length > 0 ? "recent" : "any";
}

/** A reader that gives no copy older than `freshness`. */
export const withFreshness = (reader: Reader, freshness: Freshness): Reader => ({
  get: query => reader.get(freshness === "any" || query.freshness === "now" ? query : { ...query, freshness }),
  definitions: () => reader.definitions(),
});
