// The orphans for other programs: CSV, and names for kubectl.
import { uniq } from "ramda";
import { describe } from "../../../lineage/messages";
import { CliError } from "../../errors";
import type { Host } from "../../host";
import { abbreviate, count, qualified } from "../../print/format";
import { csv } from "../../print/table";
import { printMessage, type Line } from "../../print/terminal";
import type { Orphan } from "./report";

export const toCsv = (orphans: readonly Orphan[]): Line[] =>
  csv([
    [
      ...["namespace", "group", "kind", "name", "cause", "certain", "created", "storage_bytes", "reason", "checked"],
      ...["left_behind_by", "doubts"],
    ],
    ...orphans.map(one => [
      ...[one.namespace ?? "", one.group, one.kind, one.name, one.cause, String(one.certain), one.created ?? ""],
      ...[one.storage, one.reason, one.checked.join("; "), one.leftBehindBy ? describe(one.leftBehindBy) : ""],
      one.doubts.map(({ type, reason }) => `${type}: ${reason}`).join("; "),
    ]),
  ]);

/** The certain ones, as `kubectl -o name` prints them. Those carry no namespace, so they must all be of one. */
export function toNames(orphans: readonly Orphan[], host: Host): Line[] {
  const nameOf = (orphan: Orphan): string => `${qualified(orphan).toLowerCase()}/${orphan.name}`;
  // A shell would split any other name, or read it as a pattern.
  const certain = orphans.filter(orphan => orphan.certain && /^\w[\w.-]*\/[\w.:-]+$/.test(nameOf(orphan)));
  const namespaces = uniq(certain.flatMap(({ namespace }) => namespace ?? []));
  if (namespaces.length > 1)
    throw new CliError(`-o name is for one namespace: give -n with one of ${abbreviate(namespaces)}`);
  if (certain.length < orphans.length)
    printMessage(
      host,
      "note",
      `left out ${count(orphans.length - certain.length, "orphan")} that you should check first; the table says why`,
    );
  return certain.map(orphan => [nameOf(orphan)]);
}
