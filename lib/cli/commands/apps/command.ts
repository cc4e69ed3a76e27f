import { InvalidArgumentError, Option } from "commander";
import { uniq } from "ramda";
import { toInheritedLabel, type InheritedKey, type InheritedLabel, type ValueKey } from "../../../lineage/rules";
import { NAMESPACE } from "../../../object/kinds";
import { defaultName, spellKey, valueKey } from "../../../settings/declarations";
import { Expected } from "../../../settings/parsers";
import { CliError, statusOf } from "../../errors";
import type { Host } from "../../host";
import { DATA_FORMATS, isDataFormat, renderData } from "../../print/data";
import { count } from "../../print/format";
import { printMessage, renderLines } from "../../print/terminal";
import { withSurvey, type Survey, type SurveyFlags } from "../../survey/survey";
import { addScanFlags, outputFlag, ROOTS_HELP, type CommandDefinition, type CommandResult } from "../command";
import { toCsv } from "./csv";
import { Groups } from "./groups";
import { sumApplications } from "./report";
import { toText } from "./text";

const HELP = `
Examples:
  pepr-lineage apps -n shop
  pepr-lineage apps -A --sort-by memory
  pepr-lineage apps -A --by team --expand
  pepr-lineage apps -A --by annotation:example.com/owner
  pepr-lineage apps -A -o csv > applications.csv
${ROOTS_HELP}

Exit status:
  0  the table is complete
  2  bad usage or input
  3  something could not be read, so the table may be incomplete`;

const FORMATS = ["text", ...DATA_FORMATS, "csv"] as const;
const SORT_KEYS = ["cpu", "memory", "storage", "objects", "name"] as const;

interface AppsOptions extends SurveyFlags {
  readonly by?: readonly ValueKey[];
  readonly expand?: boolean;
  readonly sortBy: (typeof SORT_KEYS)[number];
  readonly output: (typeof FORMATS)[number];
}

function parseKey(text: string, earlier: readonly ValueKey[] = []): ValueKey[] {
  try {
    return [...earlier, valueKey(text)];
  } catch (error) {
    throw error instanceof Expected ? new InvalidArgumentError(`It takes ${error.message}.`) : error;
  }
}

/** A name of LINEAGE_INHERITED_LABELS stands for its key. The label is where an object left behind has its value. */
function resolveKey(given: ValueKey, known: readonly InheritedKey[]): InheritedLabel {
  const typed = spellKey(given);
  const setting = known.find(({ name }) => name === typed) ?? known.find(one => spellKey(one) === typed);
  const isTaken = known.some(({ name }) => name === defaultName(given));
  return toInheritedLabel(setting ?? { ...given, name: isTaken ? `of ${typed}` : defaultName(given) });
}

function printHint({ wanted, otherKey, withOtherKey }: Groups, host: Host): void {
  if (withOtherKey === 0) return;
  const place = otherKey.annotation ? "an annotation" : "a label";
  const objects = count(withOtherKey, "object");
  printMessage(
    host,
    "note",
    `${objects} with no ${spellKey(wanted)} would get it from ${place}; try --by ${spellKey(otherKey)}`,
  );
}

function printLimits({ records, source }: Survey, key: string | undefined, host: Host): void {
  for (const [why, failure] of records.limits) {
    if (failure) printMessage(host, "note", `${why}, so none is marked as gone`);
    else if (key) printMessage(host, "note", `${why}, so ${key} is not taken from them`);
  }
  for (const namespace of key ? records.otherArgoCdNamespaces : [])
    printMessage(
      host,
      "note",
      `Argo CD runs in ${namespace}, so its Applications give a value only with LINEAGE_ARGOCD_NAMESPACE=${namespace}`,
    );
  if (key && !source.covers(NAMESPACE, ""))
    printMessage(host, "note", `the dump has no Namespaces, so ${key} is not taken from them`);
}

async function apps(survey: Survey, options: AppsOptions, host: Host): Promise<CommandResult> {
  const { output, sortBy, expand = false } = options;
  const by = sortBy === "name" ? undefined : sortBy;
  const given = options.by?.at(-1);
  const groups = given && new Groups(survey, resolveKey(given, survey.source.settings.inheritedLabels));
  const report = await sumApplications(survey, by, groups);
  await survey.printNotes();
  printLimits(survey, report.by, host);
  if (groups) printHint(groups, host);
  const status = statusOf({ found: false, unknown: survey.gaps.any });
  if (isDataFormat(output)) return { status, output: renderData(output, report) };
  const lines =
    output === "csv"
      ? toCsv(report, expand)
      : toText(report, { namespace: survey.scope.namespace, shown: by ?? "cpu", expand });
  return { status, output: renderLines(host, lines) };
}

export const appsCommand: CommandDefinition = {
  name: "apps",
  declare: command =>
    addScanFlags(command)
      .description("list the applications, with the CPU, memory and storage that each requests")
      .addOption(
        new Option("--sort-by <column>", "the column to sort by; the bar shows each share of it")
          .choices(SORT_KEYS)
          .default("cpu"),
      )
      .option(
        "--by <key>",
        "sum by the value that each object has or inherits for a label, or annotation:KEY",
        parseKey,
      )
      .option("--expand", "with --by, list the applications under each value, and how to give the rest one")
      .addOption(outputFlag(FORMATS))
      .addHelpText("after", HELP),
  run(command, host) {
    const options = command.optsWithGlobals<AppsOptions>();
    const { by = [], expand } = options;
    const [key, ...dropped] = uniq(by.map(spellKey).reverse());
    if (expand && !key)
      throw new CliError("--expand lists the applications under each value of --by, so it needs --by");
    if (dropped.length > 0)
      printMessage(host, "note", `--by takes one key, so only ${key ?? ""} counts, and not ${dropped.join(", ")}`);
    return withSurvey({ ...options, readKey: by.at(-1)?.key }, host, survey => apps(survey, options, host));
  },
};
