import { statusOf } from "../../errors";
import type { Host } from "../../host";
import { DATA_FORMATS, isDataFormat, renderData } from "../../print/data";
import { printMessage, renderLines } from "../../print/terminal";
import type { SourceFlags } from "../../source/settings";
import { chooseOne, findMatches, parseTarget, type Target } from "../../survey/names";
import { printRepairNotes } from "../../survey/repair";
import { RELEASES_ASSUMED, withSurvey, type Survey } from "../../survey/survey";
import {
  addSourceFlags,
  addTargetArguments,
  outputFlag,
  ROOTS_HELP,
  type CommandDefinition,
  type CommandResult,
} from "../command";
import { explainObject } from "./explanation";
import { compareWithInstall } from "./install-differences";
import { toMermaid, toText } from "./text";

const HELP = `
Examples:
  pepr-lineage explain pod/postgres-db-1 -n tenant-demo
  pepr-lineage explain secret postgres-db-credentials -o json
  pepr-lineage explain pvc/data-web-0 --roots argocd,helm,owner --accept-root
  pepr-lineage explain pod/postgres-db-1 -f cluster.yaml -o mermaid
${ROOTS_HELP}

Exit status:
  0  it belongs to a Cozystack application, or with --accept-root to a root
  1  it does not
  2  bad usage or input
  3  something could not be read, so the answer is unknown`;

const FORMATS = ["text", ...DATA_FORMATS, "mermaid"] as const;

interface ExplainOptions extends SourceFlags {
  readonly acceptRoot?: boolean;
  readonly output: (typeof FORMATS)[number];
}

async function explain(survey: Survey, target: Target, options: ExplainOptions, host: Host): Promise<CommandResult> {
  const matches = await findMatches(survey.source, target);
  const object = chooseOne(matches.objects, target, host);
  if (!object) throw await matches.absence();

  const explanation = await explainObject(object, survey);
  const { outcome, root } = explanation;
  printRepairNotes(host, Object.values(explanation.repairs), survey.source.settings);
  const advice = outcome === "unowned" && survey.adviseOnRoots(survey.rules);
  if (advice) printMessage(host, "note", advice);
  if (root && !survey.module.rules.roots.has(root.root))
    printMessage(host, "note", `the module labels by this root only if LINEAGE_ROOTS has ${root.root}`);
  if (survey.assumedReleases) printMessage(host, "note", RELEASES_ASSUMED);
  for (const note of await compareWithInstall(object, explanation, survey)) printMessage(host, "note", note);

  if (outcome !== "unknown") survey.gaps.print(host);

  const status = statusOf({
    found: outcome === "unowned" && !(root && options.acceptRoot),
    unknown: outcome === "unknown" || survey.gaps.any,
  });
  const { output } = options;
  if (isDataFormat(output)) return { status, output: renderData(output, explanation) };
  return { status, output: renderLines(host, output === "mermaid" ? toMermaid(explanation) : toText(explanation)) };
}

export const explainCommand: CommandDefinition = {
  name: "explain",
  declare: command =>
    addSourceFlags(addTargetArguments(command))
      .description("show which application an object belongs to, why, and which labels it should have")
      .option("--accept-root", "exit with 0 if the object has a root, and not only a Cozystack application")
      .addOption(outputFlag(FORMATS))
      .addHelpText("after", HELP),
  run(command, host) {
    const [target, options] = [parseTarget(command.args), command.optsWithGlobals<ExplainOptions>()];
    return withSurvey(options, host, survey => explain(survey, target, options, host));
  },
};
