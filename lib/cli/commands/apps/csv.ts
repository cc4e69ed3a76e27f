import { csv } from "../../print/table";
import type { Line } from "../../print/terminal";
import type { Application } from "../../survey/application";
import type { AppsReport } from "./report";
import { NO_APPLICATION, rowsInGroup, titleOfGroup } from "./text";
import { extendedIn, extendedOf, type Usage } from "./usage";

const CSV_APPLICATION = ["namespace", "group", "kind", "name"];
const CSV_REQUESTS = ["objects", "cpu_cores", "memory_bytes", "storage_bytes"];
const CSV_UNSCHEDULED = ["unscheduled_cpu_cores", "unscheduled_memory_bytes"];

const applicationCells = (one: Application | undefined): string[] =>
  one ? [one.namespace ?? "", one.group, one.kind, one.name] : ["", "", "", NO_APPLICATION];

const requestCells = ({ objects, requests: { cpu, memory, storage } }: Usage): number[] => [
  objects,
  cpu,
  memory,
  storage,
];

const laterCells = ({ requests, unscheduled, podsWithoutRequests }: Usage, extended: readonly string[]): number[] => [
  ...[unscheduled.cpu, unscheduled.memory],
  ...extended.map(resource => extendedOf(requests).get(resource) ?? 0),
  podsWithoutRequests,
];

/** New columns go at the end, so that a spreadsheet finds the others where they were. */
export function toCsv({ applications, unattributed, by, groups }: AppsReport, expand: boolean): Line[] {
  const extended = extendedIn([...applications, unattributed]);
  const later = [...CSV_UNSCHEDULED, ...extended, "pods_without_requests"];
  if (by && groups && expand)
    return csv([
      [by, ...CSV_APPLICATION, ...CSV_REQUESTS, ...later],
      ...groups.flatMap(group =>
        rowsInGroup(group).map(({ application, usage }) => [
          titleOfGroup(group, by),
          ...applicationCells(application),
          ...requestCells(usage),
          ...laterCells(usage, extended),
        ]),
      ),
    ]);
  if (by && groups)
    return csv([
      [by, ...CSV_REQUESTS, ...later],
      ...groups.map(one => [titleOfGroup(one, by), ...requestCells(one), ...laterCells(one, extended)]),
    ]);
  return csv([
    [...CSV_APPLICATION, ...CSV_REQUESTS, "objects_in", "gone", ...later],
    ...applications.map(one => [
      ...applicationCells(one),
      ...requestCells(one),
      ...[one.namespaces.join(" "), String(one.gone ?? "")],
      ...laterCells(one, extended),
    ]),
    [...applicationCells(undefined), ...requestCells(unattributed), "", "", ...laterCells(unattributed, extended)],
  ]);
}
