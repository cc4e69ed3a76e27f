import { sortBy } from "ramda";
import { locationKey, type Located } from "../../../source/located";

export const DOUBT_TYPES = ["running", "named", "kept", "guess", "unchecked", "side-effects", "data"] as const;
export type DoubtType = (typeof DOUBT_TYPES)[number];

/** A reason not to delete an orphan without a look. */
export interface Doubt {
  readonly type: DoubtType;
  /** The object that raises it, if there is one. */
  readonly by: Located | null;
  readonly reason: string;
}

/** One is enough to decide. Thousands of Pods can raise the same doubt. */
export const MOST_OF_ONE_TYPE = 3;

/** Adds an object to a short list. It keeps the first few by name, so that the order of the reads does not matter. */
export function addToFirstFew<K>(lists: Map<K, Located[]>, key: K, object: Located): void {
  const list = lists.get(key) ?? [];
  const last = list[MOST_OF_ONE_TYPE - 1];
  if (last && locationKey(last) <= locationKey(object)) return;
  lists.set(key, sortBy(locationKey, [...list, object]).slice(0, MOST_OF_ONE_TYPE));
}
