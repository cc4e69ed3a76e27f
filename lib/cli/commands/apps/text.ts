import { add, subtract, zipWith } from "ramda";
import { describe } from "../../../lineage/messages";
import { count, describeScope, formatBytes, formatCores } from "../../print/format";
import { table } from "../../print/table";
import { styled, type Line, type Span } from "../../print/terminal";
import type { Application } from "../../survey/application";
import type { GroupPart, LabelGroup } from "./groups";
import type { ApplicationUsage, AppsReport } from "./report";
import { extendedIn, extendedOf, measure, type Amounts, type Measure, type Usage } from "./usage";

const BAR_WIDTH = 16;
/** Every VM asks for one `kvm`, `tun` and `vhost-net`, and they cost nothing. CSV and JSON have them. */
const KUBEVIRT_DEVICES = "devices.kubevirt.io/";
export const NO_APPLICATION = "(no application)";

export const titleOfGroup = ({ value, fullValue }: LabelGroup, key: string): string =>
  fullValue ?? value ?? `(no ${key})`;

/** A group's applications, and then its objects that have none. */
export const rowsInGroup = (group: LabelGroup): { application: Application | undefined; usage: GroupPart }[] => [
  ...group.applications.map(usage => ({ application: usage, usage })),
  ...(group.unattributed.objects > 0 ? [{ application: undefined, usage: group.unattributed }] : []),
];

function bar(share: number): string {
  const filled = Math.round(BAR_WIDTH * share);
  return `${"█".repeat(filled).padEnd(BAR_WIDTH, "░")} ${(100 * share).toFixed(0).padStart(3)}%`;
}

/** A line of the table: the cells that say what it is about, and its figures. */
interface UsageRow {
  readonly cells: readonly Span[];
  readonly usage: Usage;
  /** What it consists of. These do not count in the total. */
  readonly parts?: readonly UsageRow[];
}

const formatExtended = (resource: string, amount: number): string =>
  resource === "ephemeral-storage" || resource.startsWith("hugepages-") ? formatBytes(amount) : String(amount);

/** With a line for the total, and under a row those for its Pods that are not scheduled or request nothing. */
function usageTable(heading: readonly string[], rows: readonly UsageRow[], shown: Measure): Line[] {
  const usages = rows.map(({ usage }) => usage);
  const extended = extendedIn(usages).filter(resource => !resource.startsWith(KUBEVIRT_DEVICES));
  const total = (by: Measure): number => usages.reduce((sum, usage) => sum + measure(usage, by), 0);
  // Where nothing asks for a resource, its shares would say nothing.
  const shared = total(shown) > 0 ? shown : "objects";
  const whole = total(shared);

  const numbers = (amounts: Amounts): number[] => [
    ...[amounts.cpu, amounts.memory, amounts.storage],
    ...extended.map(resource => extendedOf(amounts).get(resource) ?? 0),
  ];
  const scheduled = ({ requests, unscheduled }: Usage): number[] =>
    zipWith(subtract, numbers(requests), numbers(unscheduled));
  const format = ([cpu = 0, memory = 0, storage = 0, ...others]: number[]): string[] => [
    ...[formatCores(cpu), formatBytes(memory), formatBytes(storage)],
    ...extended.map((resource, index) => formatExtended(resource, others[index] ?? 0)),
  ];
  const titled = (title: Span): Span[] => [...heading.slice(1).map(() => ""), title];

  const toLines = ({ cells, usage, parts = [] }: UsageRow): Span[][] => {
    const line = [...cells, String(usage.objects), ...format(scheduled(usage)), bar(measure(usage, shared) / whole)];
    if (parts.length > 0) return [line, ...parts.flatMap(toLines)];
    const waiting = numbers(usage.unscheduled);
    const { podsWithoutRequests: free } = usage;
    return [
      line,
      ...(waiting.some(Boolean) ? [[...titled(styled("yellow", "  not scheduled")), "", ...format(waiting)]] : []),
      ...(free > 0 ? [[...titled(styled("yellow", "  Pods with no requests")), String(free)]] : []),
    ];
  };
  const totals = usages.map(scheduled).reduce((sums, one) => zipWith(add, sums, one));
  return table(
    [...heading, "OBJECTS", "CPU", "MEMORY", "STORAGE", ...extended, `SHARE OF ${shared.toUpperCase()}`],
    [...rows.flatMap(toLines), [...titled(styled("bold", "Total")), String(total("objects")), ...format(totals)]],
  );
}

/** Where its objects are, which for some roots is not where it is. */
const placeOf = ({ namespaces: [first = "", ...others] }: ApplicationUsage): string =>
  others.length > 0 ? `${first} +${others.length}` : first;

function titleOf(application: ApplicationUsage): Span {
  const { namespace, namespaces, gone } = application;
  const elsewhere = namespace !== null && namespaces.some(name => name !== namespace);
  const title = describe(application) + (elsewhere ? ` in ${namespace}` : "");
  return gone ? styled("red", `${title} (gone)`) : title;
}

export interface TextOptions {
  /** Absent for every namespace. */
  readonly namespace: string | undefined;
  readonly shown: Measure;
  readonly expand: boolean;
}

function partTitle(application: Application | undefined, scope: string | undefined): string {
  if (!application) return NO_APPLICATION;
  const { namespace } = application;
  return describe(application) + (namespace && namespace !== scope ? ` in ${namespace}` : "");
}

function assignmentLines({ applications, unattributed }: LabelGroup, key: string): Line[] {
  const commands = [...applications, unattributed].flatMap(part => part.commands ?? []);
  if (commands.length === 0) return [];
  return [
    [],
    [styled("bold", `To give the rest a value for ${key}`), " (if Git holds the object, set it there):"],
    [],
    ...commands.map(command => [`  ${command}`]),
  ];
}

function groupsToText(groups: readonly LabelGroup[], key: string, { namespace, shown, expand }: TextOptions): Line[] {
  const rows = groups.map(group => ({
    cells: [group.value === null ? styled("yellow", titleOfGroup(group, key)) : titleOfGroup(group, key)],
    usage: group,
    parts: (expand ? rowsInGroup(group) : []).map(({ application, usage }) => ({
      cells: [styled("dim", `  ${partTitle(application, namespace)}`)],
      usage,
    })),
  }));
  return [
    [styled("bold", `${count(groups.length - 1, "value")} of ${key} in ${describeScope(namespace)}`)],
    [],
    ...usageTable([key.toUpperCase()], rows, shown),
    ...(expand ? groups.flatMap(group => assignmentLines(group, key)) : []),
  ];
}

export function toText({ applications, unattributed, by, groups, unknown }: AppsReport, options: TextOptions): Line[] {
  const { namespace, shown } = options;
  const where = describeScope(namespace);
  if (applications.length + unattributed.objects === 0) {
    const unlisted = `No objects could be listed in ${where}. If you may read only some namespaces, name one with -n.`;
    return [[unknown.length > 0 ? unlisted : `No objects in ${where}.`]];
  }
  if (by && groups) return groupsToText(groups, by, options);
  const inPlace = <T>(place: T, title: T): T[] => (namespace ? [title] : [place, title]);
  const rows = [
    ...applications.map(usage => ({ cells: inPlace(placeOf(usage), titleOf(usage)), usage })),
    { cells: inPlace("", styled("yellow", NO_APPLICATION)), usage: unattributed },
  ];
  return [
    [styled("bold", `${count(applications.length, "application")} in ${where}`)],
    [],
    ...usageTable(inPlace("NAMESPACE", "APPLICATION"), rows, shown),
  ];
}
