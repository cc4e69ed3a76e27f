import type { Identity } from "../../object/identity";
import type { LineageObject } from "../../object/object";
import type { Attributed, Unknown, Unowned } from "../examine";
import type { Lookup, Query, Reader } from "../reader";
import { RecordReader, type RecordLookup } from "../records";
import type { RootName } from "../roots";
import type { Rules } from "../rules";

/** An object that is to inherit, with the result of its walk. */
export class WalkedObject {
  readonly records: RecordReader;
  #rootRecord: Promise<SourceObjects> | undefined;

  constructor(
    readonly object: LineageObject,
    readonly finding: Attributed | Unowned,
    readonly rules: Rules,
    readonly reader: Reader,
  ) {
    this.records = new RecordReader(reader, rules, object.namespace);
  }

  /** The root's own object, if the root is one of these. It is read once for all sources. */
  readRoot(roots: readonly RootName[]): SourceObjects | Promise<SourceObjects> {
    const root = this.finding.outcome === "unowned" ? this.finding.root : undefined;
    if (!root || !roots.includes(root.root)) return NOTHING;
    return (this.#rootRecord ??= this.records.read(root, this.object.namespace).then(toRootObject));
  }
}

export type Unread = Pick<Unknown, "subject" | "failure">;

export interface SourceObjects {
  /** Where to look for a value, nearest first. */
  readonly objects: readonly LineageObject[];
  /** What comes after those, and could not be read. */
  readonly unread?: Unread | undefined;
  /** The query for the root's own object, if that does not exist. */
  readonly gone?: Query;
}

/** A place that inherited values come from. */
export type ReadSource = (walked: WalkedObject) => SourceObjects | Promise<SourceObjects>;

export const NOTHING: SourceObjects = { objects: [] };

export function toSourceObjects(lookup: Lookup, subject: Identity): SourceObjects {
  if (lookup.status === "found") return { objects: [lookup.object] };
  return lookup.status === "failed" ? { objects: [], unread: { subject, failure: lookup } } : NOTHING;
}

function toRootObject(record: RecordLookup | undefined): SourceObjects {
  if (!record) return NOTHING;
  const { lookup, query, subject } = record;
  return lookup.status === "missing" && !lookup.kindAbsent && query
    ? { objects: [], gone: query }
    : toSourceObjects(lookup, subject);
}
