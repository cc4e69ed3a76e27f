import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

export type WritingCommand = "dev" | "deploy";

const commandLineOf = (pid: number): string =>
  process.platform === "linux"
    ? readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")
    : execFileSync("ps", ["-ww", "-o", "args=", "-p", String(pid)], { encoding: "utf8" });

/**
 * Workaround: `pepr build`, `dev` and `deploy` all begin by running the bundle as a child with `PEPR_MODE=build`.
 * Only the parent's command line tells the two that go on to write to a cluster.
 */
export function parentCommand(): WritingCommand | undefined {
  const name = /\/(?:pepr|cli\.js) (dev|deploy)(?:\s|$)/.exec(commandLineOf(process.ppid))?.[1];
  return name === "dev" || name === "deploy" ? name : undefined;
}

/** Pepr does not notice that its child has ended: `dev` would wait for ever, and `deploy` would exit with 0. */
export function stopParent(): void {
  process.kill(process.ppid, "SIGTERM");
}
