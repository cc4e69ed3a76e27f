import type { Identity } from "../../object/identity";
import type { LineageObject } from "../../object/object";
import type { Attributed, Unknown, Unowned } from "../examine";
import type { Lookup, Query, Reader } from "../reader";
import type { Rules } from "../rules";

/** An object that is to inherit, with the result of its walk. */
export interface WalkedObject {
  readonly object: LineageObject;
  readonly finding: Attributed | Unowned;
  readonly rules: Rules;
}

export type Unread = Pick<Unknown, "subject" | "failure">;

export interface SourceObjects {
  /** Where to look for a value, nearest first. */
  readonly objects: readonly LineageObject[];
  /** What comes after those, and could not be read. */
  readonly unread?: Unread;
  /** The query for the root's own object, if that does not exist. */
  readonly gone?: Query;
}

/** A place that inherited values come from. */
export type ReadSource = (walked: WalkedObject, reader: Reader) => SourceObjects | Promise<SourceObjects>;

export const NOTHING: SourceObjects = { objects: [] };

export function toSourceObjects(lookup: Lookup, subject: Identity): SourceObjects {
  if (lookup.status === "found") return { objects: [lookup.object] };
  return lookup.status === "failed" ? { objects: [], unread: { subject, failure: lookup } } : NOTHING;
}
