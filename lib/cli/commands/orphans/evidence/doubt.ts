import type { Located } from "../../../source/located";

export const DOUBT_TYPES = ["running", "named", "kept", "guess", "unchecked"] as const;
export type DoubtType = (typeof DOUBT_TYPES)[number];

/** A reason not to delete an orphan without a look. */
export interface Doubt {
  readonly type: DoubtType;
  /** The object that raises it, if there is one. */
  readonly by: Located | null;
  readonly reason: string;
}
