import { InvalidArgumentError } from "commander";
import { CliError, statusOf } from "../../errors";
import type { Host } from "../../host";
import { DATA_FORMATS, isDataFormat, renderData } from "../../print/data";
import { parseDuration } from "../../print/format";
import { createProgress, printMessage, renderLines } from "../../print/terminal";
import { withSurvey, type Survey, type SurveyFlags } from "../../survey/survey";
import {
  addScanFlags,
  allKindsFlag,
  outputFlag,
  ROOTS_HELP,
  type CommandDefinition,
  type CommandResult,
} from "../command";
import { DOUBT_TYPES, type DoubtType } from "./doubts/doubt";
import { toCsv, toManifest, toNames } from "./lists";
import { findOrphans } from "./report";
import { toTable } from "./table";

const HELP = `
Examples:
  pepr-lineage orphans -A
  pepr-lineage orphans -n shop --all-kinds -o json
  pepr-lineage orphans -A --all-kinds -o manifest > certain.yaml

It deletes nothing. An orphan is certain only if nothing speaks for it and its deletion can be undone.
So it has none of these doubts:
  running       a Pod, or a workload that can start one, needs it or was left with it
  named         an object of any kind holds its name
  kept          Helm, Argo CD or Flux was told to keep it
  guess         the evidence is indirect, or a part of its application is still there
  unchecked     something that could name it could not be read
  side-effects  deleting it may do more than remove it
  data          deleting it may destroy a volume; the table ends with the commands that retain each
It cannot see a program that reads a Secret through the API, or a user outside the cluster.
The annotation lineage.pepr.dev/keep takes an object off the list.
${ROOTS_HELP}

Exit status:
  0  there is no orphan
  1  there are orphans
  2  bad usage or input
  3  something could not be read, so there may be orphans`;

const FORMATS = ["text", ...DATA_FORMATS, "csv", "name", "manifest"] as const;

interface OrphansOptions extends SurveyFlags {
  readonly allKinds?: boolean;
  readonly unused?: boolean;
  /** In milliseconds. */
  readonly olderThan?: number;
  readonly accept?: readonly DoubtType[];
  readonly output: (typeof FORMATS)[number];
}

function parseAge(value: string): number {
  const age = parseDuration(value);
  if (Number.isNaN(age)) throw new InvalidArgumentError("It takes a time such as 12h or 30d.");
  return age;
}

function parseAccepted(value: string, earlier: readonly DoubtType[] = []): DoubtType[] {
  const types = value.split(",").map(word => {
    const type = DOUBT_TYPES.find(known => known === word.trim().toLowerCase());
    if (!type) throw new InvalidArgumentError(`It takes any of ${DOUBT_TYPES.join(", ")}, separated by commas.`);
    return type;
  });
  return [...earlier, ...types];
}

/** For output that goes to a file or a pipe. */
const DEFAULT_COLUMNS = 120;

async function orphans(survey: Survey, options: OrphansOptions, host: Host): Promise<CommandResult> {
  const { output, allKinds = false, unused = false, olderThan, accept: accepted = [] } = options;
  const now = Date.now();
  const createdBefore = olderThan === undefined ? undefined : now - olderThan;
  const query = { allKinds, unused, createdBefore, accepted };
  const { report, notes } = await findOrphans(survey, query, createProgress(host));
  await survey.printNotes();
  for (const note of notes) printMessage(host, "note", note);
  const { limits } = survey.records;
  for (const why of limits.keys()) printMessage(host, "note", `${why}, so none of those is taken to be gone`);

  const unknown = survey.gaps.any || [...limits.values()].some(Boolean);
  const status = statusOf({ found: report.orphans.length > 0, unknown });
  if (isDataFormat(output)) return { status, output: renderData(output, report) };
  if (output === "manifest")
    return { status, output: renderData("yaml", await toManifest(report.orphans, survey.source, host)) };
  const columns = host.stdout.columns || DEFAULT_COLUMNS;
  const lines = {
    text: () => toTable(report.orphans, { namespace: survey.scope.namespace, now, complete: !unknown, columns }),
    csv: () => toCsv(report.orphans),
    name: () => toNames(report.orphans, host),
  }[output]();
  return { status, output: renderLines(host, lines) };
}

export const orphansCommand: CommandDefinition = {
  name: "orphans",
  declare: command =>
    addScanFlags(command)
      .description("list the objects that were left behind, and what speaks against deleting each")
      .addOption(allKindsFlag())
      .option("--unused", "also list the claims that nothing mounts")
      .option(
        "--older-than <age>",
        "list only objects this old, such as 30d; a volume counts from its release",
        parseAge,
      )
      .option("--accept <types>", "set these types of doubt aside, such as running,kept", parseAccepted)
      .addOption(outputFlag(FORMATS))
      .addHelpText("after", HELP),
  run(command, host) {
    const options = command.optsWithGlobals<OrphansOptions>();
    if (options.output === "name" && options.allNamespaces)
      throw new CliError("-o name is for one namespace: give -n, or use -o manifest with -A");
    return withSurvey({ ...options, withContent: true }, host, survey => orphans(survey, options, host));
  },
};
