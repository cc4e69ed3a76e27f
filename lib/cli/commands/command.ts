// What every command is made of, and the flags that several share.
import { Option, type Command } from "commander";
import { ROOT_NAMES } from "../../lineage/roots";
import type { ExitStatus } from "../errors";
import type { Host } from "../host";

export interface CommandResult {
  readonly status: ExitStatus;
  /** What goes to stdout, in pieces. */
  readonly output: Iterable<string>;
}

export interface CommandDefinition {
  readonly name: string;
  /** Adds its description, arguments, flags and help. */
  declare(command: Command): Command;
  run(command: Command, host: Host): Promise<CommandResult>;
}

export const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export const addGlobalFlags = (program: Command): Command =>
  program
    .option("-n, --namespace <name>", "the namespace (default: the context's)")
    .option("--kubeconfig <file>", "the kubeconfig (default: $KUBECONFIG, or ~/.kube/config)")
    .option("--context <name>", "the kubeconfig's context to use")
    .option("--as <user>", "the user or service account to impersonate")
    .option("--as-group <group>", "a group to impersonate; repeatable", repeated)
    .option("--request-timeout <time>", "how long to wait for each request, such as 30s or 2m; 0 for no limit");

export const addSourceFlags = (command: Command): Command =>
  command
    .option("-f, --filename <path>", "read a file, a folder or - (stdin) instead of a cluster; repeatable", repeated)
    .option(
      "--roots <list>",
      `what counts as an application, as in LINEAGE_ROOTS: all, or any of ${ROOT_NAMES.join(", ")}`,
    );

export const addScanFlags = (command: Command): Command =>
  addSourceFlags(command)
    .option("-A, --all-namespaces", "look in every namespace")
    .option("-l, --selector <selector>", "look only at objects with these labels, as in kubectl");

export const allKindsFlag = (): Option =>
  new Option("--all-kinds", "look at every kind that can be listed, not only the labelled kinds");

/** The first format is the default. */
export const outputFlag = (formats: readonly string[]): Option =>
  new Option("-o, --output <format>", "output format").choices(formats).default(formats[0]);

export const addTargetArguments = (command: Command): Command =>
  command
    .usage("(KIND/NAME | KIND NAME) [options]")
    .argument("<kind>", "a kind, plural or short name, with .group if need be; or KIND/NAME")
    .argument("[name]", "the object's name");

export const SETTINGS_HELP = `
The settings are read from the installed module, if there is one.
LINEAGE_* variables in the environment override them.`;

export const ROOTS_HELP = `${SETTINGS_HELP}
On a cluster without Cozystack, every root is used unless some are set.`;
