// The orphans for other programs: CSV, and names or a manifest for kubectl.
import { uniq } from "ramda";
import { describe } from "../../../lineage/messages";
import { CliError, EXIT } from "../../errors";
import type { Host } from "../../host";
import { abbreviate, count, qualified } from "../../print/format";
import { csv } from "../../print/table";
import { printMessage, type Line } from "../../print/terminal";
import type { Source } from "../../source/source";
import type { Orphan } from "./orphan";

export const toCsv = (orphans: readonly Orphan[]): Line[] =>
  csv([
    [
      ...["namespace", "group", "kind", "name", "cause", "certain", "created", "storage_bytes", "reason", "checked"],
      ...["left_behind_by", "doubts", "left_behind_by_state", "released"],
    ],
    ...orphans.map(one => [
      ...[one.namespace ?? "", one.group, one.kind, one.name, one.cause, String(one.certain), one.created ?? ""],
      ...[one.storage, one.reason, one.checked.join("; "), one.leftBehindBy ? describe(one.leftBehindBy) : ""],
      one.doubts.map(({ type, reason }) => `${type}: ${reason}`).join("; "),
      ...[one.leftBehindBy?.state ?? "", one.released ?? ""],
    ]),
  ]);

function noteLeftOut(orphans: readonly Orphan[], printed: readonly Orphan[], host: Host): void {
  if (printed.length === orphans.length) return;
  const leftOut = count(orphans.length - printed.length, "orphan");
  printMessage(host, "note", `left out ${leftOut} that you should check first; the table says why`);
}

/** The certain ones, as `kubectl -o name` prints them. Those carry no namespace, so they must all be of one. */
export function toNames(orphans: readonly Orphan[], host: Host): Line[] {
  const nameOf = (orphan: Orphan): string => `${qualified(orphan).toLowerCase()}/${orphan.name}`;
  // A shell would split any other name, or read it as a pattern.
  const certain = orphans.filter(orphan => orphan.certain && /^\w[\w.-]*\/[\w.:-]+$/.test(nameOf(orphan)));
  const namespaces = uniq(certain.flatMap(({ namespace }) => namespace ?? []));
  if (namespaces.length > 1)
    throw new CliError(`-o name is for one namespace: give -n with one of ${abbreviate(namespaces)}`);
  noteLeftOut(orphans, certain, host);
  return certain.map(orphan => [nameOf(orphan)]);
}

/** The certain ones of every namespace, as a List that `kubectl get -f` and `kubectl delete -f` take. */
export async function toManifest(orphans: readonly Orphan[], source: Source, host: Host): Promise<object> {
  const certain = orphans.filter(orphan => orphan.certain);
  noteLeftOut(orphans, certain, host);
  const items = [];
  for (const { group, kind, namespace, name } of certain) {
    const resolved = await source.resolve({ group, kind });
    const version = resolved.status === "found" && resolved.resource.version;
    if (!version) throw new CliError(`cannot find the API version of ${qualified({ group, kind })}`, EXIT.unknown);
    items.push({
      apiVersion: group ? `${group}/${version}` : version,
      kind,
      metadata: { name, ...(namespace && { namespace }) },
    });
  }
  return { apiVersion: "v1", kind: "List", items };
}
