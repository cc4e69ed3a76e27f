import type { Reader } from "../reader";
import { readRecord } from "../records";
import type { RootName } from "../roots";
import { NOTHING, toReading, type Heir, type Reading } from "./source";

/** Reads the root's own object, if the root is one of these. */
export async function readRoot(heir: Heir, reader: Reader, roots: readonly RootName[]): Promise<Reading> {
  const root = heir.finding.outcome === "unowned" ? heir.finding.root : undefined;
  const record = root && roots.includes(root.root) && (await readRecord(root, heir.object.namespace, heir, reader));
  if (!record) return NOTHING;
  const { lookup, query, subject } = record;
  return lookup.status === "missing" && !lookup.kindAbsent && query
    ? { objects: [], gone: query }
    : toReading(lookup, subject);
}
