// The orphans as text, grouped by the application that left them behind.
import { descend, partition, sort, sum, uniq, uniqBy } from "ramda";
import { describe } from "../../../lineage/messages";
import { VOLUME } from "../../../object/kinds";
import { getOrAdd } from "../../../object/maps";
import { count, describeScope, formatAge, formatBytes, formatCores } from "../../print/format";
import { table } from "../../print/table";
import { styled, type Line, type Span } from "../../print/terminal";
import { wrap } from "../../print/wrap";
import { locationKey } from "../../source/located";
import type { Orphan } from "./orphan";

export interface TableOptions {
  readonly namespace: string | undefined;
  readonly now: number;
  /** Whether there was an answer for every object. */
  readonly complete: boolean;
  readonly columns: number;
}

function groupBy(orphans: readonly Orphan[], keyOf: (orphan: Orphan) => string): Orphan[][] {
  const groups = new Map<string, Orphan[]>();
  for (const orphan of orphans) getOrAdd(groups, keyOf(orphan), () => []).push(orphan);
  return [...groups.values()];
}

const storageIn = (orphans: readonly Orphan[]): number => sum(orphans.map(({ storage }) => storage));

function titleOf({ leftBehindBy: application, kind }: Orphan): string {
  if (!application) return kind === VOLUME.kind ? "Released volumes" : "(no application)";
  return describe(application) + (application.namespace ? ` in ${application.namespace}` : "");
}

const isRunning = ({ doubts }: Orphan): boolean => doubts.some(({ type }) => type === "running");

function describeGroup(orphans: readonly Orphan[]): Line {
  const [first] = orphans;
  const state = first?.leftBehindBy?.state;
  const pods = orphans.flatMap(({ running }) => running ?? []);
  const [cpu, memory] = [sum(pods.map(pod => pod.cpu)), sum(pods.map(pod => pod.memory))];
  const storage = storageIn(orphans);
  const freed = [
    ...(storage > 0 ? [`${formatBytes(storage)} of storage`] : []),
    ...(cpu > 0 ? [`${formatCores(cpu)} CPU`] : []),
    ...(memory > 0 ? [`${formatBytes(memory)} of memory`] : []),
  ];
  // A filter or -n can leave the Pods themselves out.
  const runs = pods.length > 0 || orphans.some(isRunning);
  return [
    styled("bold", first ? titleOf(first) : ""),
    state ? ` (${state})` : "",
    `: ${count(orphans.length, "object")}, `,
    runs ? styled("yellow", "still running") : "nothing running",
    freed.length > 0 ? `; would free ${freed.join(", ")}` : "",
  ];
}

/** The first of each type. */
const doubtLines = ({ doubts }: Orphan): Line[] =>
  uniqBy(({ type }) => type, doubts).map(({ type, reason }) => {
    const more = doubts.filter(other => other.type === type).length > 1 ? " (and others)" : "";
    return [styled("dim", `      ${type}: ${reason}${more}`)];
  });

/** The name comes last, so that a long one moves no column. */
function toRows(orphans: readonly Orphan[], { namespace, now }: TableOptions): Line[] {
  const inPlace = <T>(first: T[], place: T, last: T): T[] => [...first, ...(namespace ? [] : [place]), last];
  const cellsOf = (orphan: Orphan): Span[] =>
    inPlace<Span>(
      [
        orphan.certain ? "yes" : styled("yellow", "no"),
        formatAge(orphan.kind === VOLUME.kind ? orphan.released : orphan.created, now),
        orphan.mounted === null && orphan.storage === 0 ? "-" : formatBytes(orphan.storage),
      ],
      orphan.namespace ?? "-",
      describe(orphan),
    );
  const heading = inPlace(["CERTAIN", "AGE", "STORAGE"], "NAMESPACE", "OBJECT");
  return table(heading, orphans.map(cellsOf)).map(row => ["  ", ...row]);
}

function groupLines(orphans: readonly Orphan[], options: TableOptions): Line[] {
  const { columns } = options;
  const sorted = groupBy(
    sort(
      descend(({ storage }) => storage),
      orphans,
    ),
    ({ reason }) => reason,
  ).flat();
  const [heading = [], ...rows] = toRows(sorted, options);
  return [
    ...wrap(describeGroup(orphans), columns, 2),
    ...wrap(heading, columns, 6),
    ...sorted.flatMap((orphan, index) => [
      ...(orphan.reason === sorted[index - 1]?.reason ? [] : wrap([`  ${orphan.cause}: ${orphan.reason}`], columns, 4)),
      ...wrap(rows[index] ?? [], columns, 6),
      ...doubtLines(orphan).flatMap(line => wrap(line, columns, 8)),
    ]),
  ];
}

function advise(orphans: readonly Orphan[]): string[] {
  const types = uniq(orphans.flatMap(({ doubts }) => doubts.map(({ type }) => type)));
  return [
    "-o manifest prints the certain ones, for kubectl get -f and kubectl delete -f.",
    ...(types.length > 0 ? [`--accept sets aside the doubts that you have checked: ${types.join(", ")}.`] : []),
  ];
}

/** None of its objects can be certain, so one line is enough. */
const stillRuns = (group: readonly Orphan[]): boolean => group.every(one => one.leftBehindBy && isRunning(one));

function runningLines(groups: readonly Orphan[][], columns: number): Line[] {
  if (groups.length === 0) return [];
  const heading = wrap(["Left behind, and still running. -o csv lists the objects."], columns, 0);
  return [[], ...heading, ...groups.flatMap(group => wrap(["  ", ...describeGroup(group)], columns, 4))];
}

/** These are not wrapped, so that they can be pasted into a shell. */
function retainLines(orphans: readonly Orphan[], columns: number): Line[] {
  const commands = orphans.flatMap(({ retainCommand }) => retainCommand ?? []);
  if (commands.length === 0) return [];
  return [[], ...wrap(["To retain the volumes of these claims:"], columns, 0), ...commands.map(command => [command])];
}

export function toTable(orphans: readonly Orphan[], options: TableOptions): Line[] {
  const { namespace, complete, columns } = options;
  const where = describeScope(namespace);
  if (orphans.length === 0)
    return complete
      ? [[styled("green", `No orphans in ${where}.`)]]
      : wrap([`No orphans were found in ${where}, but not everything could be checked.`], columns, 0);

  const groups = groupBy(orphans, one => (one.leftBehindBy ? locationKey(one.leftBehindBy) : titleOf(one)));
  const sized = groups.map(group => ({ group, storage: storageIn(group) }));
  const [running, idle] = partition(
    stillRuns,
    sort(
      descend(({ storage }) => storage),
      sized,
    ).map(({ group }) => group),
  );
  const storage = storageIn(orphans);
  const summary = [
    styled("bold", `${count(orphans.length, "orphan")} in ${where}`),
    storage > 0 ? `, holding ${formatBytes(storage)} of storage` : "",
    `; ${orphans.filter(({ certain }) => certain).length} certain`,
  ];
  return [
    ...wrap(summary, columns, 2),
    ...idle.flatMap(group => [[], ...groupLines(group, options)]),
    ...runningLines(running, columns),
    ...retainLines(orphans, columns),
    [],
    ...advise(orphans).flatMap(advice => wrap([styled("dim", advice)], columns, 2)),
  ];
}
