import { Option } from "commander";
import type { ClusterFlags } from "../../connect/kubeconfig";
import { CliError, statusOf } from "../../errors";
import type { Host } from "../../host";
import { DATA_FORMATS, isDataFormat, renderData } from "../../print/data";
import { linesOf, printMessage, renderLines } from "../../print/terminal";
import { outputFlag, type CommandDefinition, type CommandResult } from "../command";
import { ASK_FOR_SOURCE, defaultSource, parseSetting, PROFILE_NAMES, type Choices } from "./choices";
import { toText, type Check } from "./result";

const HELP = `
Examples:
  pepr-lineage doctor
  pepr-lineage doctor -n tenant-demo    # make the dry run in this namespace
  pepr-lineage doctor -o kustomization > my-cluster/kustomization.yaml
  pepr-lineage doctor -o kustomization --profile any-cluster --set LINEAGE_INHERITED_LABELS=team
  pepr-lineage doctor -o kustomization --source 'https://git.example.com/pepr-lineage.git?ref=COMMIT'

Exit status:
  0  no check found a fault
  1  a check found a fault, or the module is not installed (except with -o kustomization)
  2  bad usage
  3  a check could not be made`;

const FORMATS = ["text", ...DATA_FORMATS, "kustomization"] as const;

interface DoctorOptions extends ClusterFlags {
  readonly source?: string;
  readonly profile?: Choices["profile"];
  readonly set?: Choices["settings"];
  readonly output: (typeof FORMATS)[number];
}

async function doctor({ output, profile, set, source, ...flags }: DoctorOptions, host: Host): Promise<CommandResult> {
  const choices = { profile, settings: set ?? {}, source: source ?? defaultSource() };
  const onlyKustomization = output === "kustomization" || profile !== undefined || set !== undefined;
  if (onlyKustomization && !choices.source) throw new CliError(ASK_FOR_SOURCE);
  // Help and the commands on dumps should not wait for the Kubernetes client to load.
  const { diagnose } = await import("./diagnose.js");
  const { results, kustomization } = await diagnose({ ...flags, choices, onlyKustomization }, host);
  const checks = Object.entries(results).flatMap(([check, found]) => found.map(result => ({ check, ...result })));
  const has = (wanted: Check["status"]): boolean => checks.some(check => check.status === wanted);
  const status = statusOf({ found: has("fault"), unknown: has("unknown") });

  if (isDataFormat(output)) {
    const fields = checks.map(({ fix, ...check }) => ({ ...check, mend: fix }));
    return { status, output: renderData(output, { checks: fields, kustomization }) };
  }
  if (output === "text") {
    const file = kustomization ? linesOf(`\n# kustomization.yaml\n${kustomization}`) : [];
    return { status, output: renderLines(host, [...toText(checks), ...file]) };
  }
  for (const { status: level, message, fix } of checks)
    if (fix) printMessage(host, level === "fault" ? "error" : "note", `${message}. ${fix}`);
  return { status, output: renderLines(host, linesOf(kustomization ?? "")) };
}

export const doctorCommand: CommandDefinition = {
  name: "doctor",
  declare: command =>
    command
      .description("check a cluster before the install, or the install itself, and suggest a fix for each fault")
      .addOption(
        new Option(
          "--profile <name>",
          "the profile of the kustomization.yaml (default: as installed, or else trial)",
        ).choices(PROFILE_NAMES),
      )
      .option("--set <NAME=VALUE>", "a setting to put into it; repeatable", parseSetting)
      .option("--source <path-or-url>", "this package, as seen from that file (default: from ./my-cluster)")
      .addOption(outputFlag(FORMATS))
      .addHelpText("after", HELP),
  run: (command, host) => doctor(command.optsWithGlobals<DoctorOptions>(), host),
};
