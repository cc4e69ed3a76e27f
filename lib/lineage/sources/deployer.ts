import type { Reader } from "../reader";
import { readRecord } from "../records";
import type { RootName } from "../roots";
import { NOTHING, toSourceObjects, type WalkedObject, type SourceObjects } from "./source";

/** Reads the root's own object, if the root is one of these. */
export async function readRoot(
  walked: WalkedObject,
  reader: Reader,
  roots: readonly RootName[],
): Promise<SourceObjects> {
  const root = walked.finding.outcome === "unowned" ? walked.finding.root : undefined;
  const record = root && roots.includes(root.root) && (await readRecord(root, walked.object.namespace, walked, reader));
  if (!record) return NOTHING;
  const { lookup, query, subject } = record;
  return lookup.status === "missing" && !lookup.kindAbsent && query
    ? { objects: [], gone: query }
    : toSourceObjects(lookup, subject);
}
