import { spawnSync } from "node:child_process";
import { findCondaProgram, locate, pathOf } from "./conda.mjs";

/** Finds bubblewrap, installing it if need be. Gives `{ program }`, or `{ reason }` where it cannot run. */
export function findBubblewrap() {
  if (process.platform !== "linux") return { reason: "bubblewrap runs only on Linux" };
  const program = locate("bwrap", pathOf(process.env)) ?? findCondaProgram("bwrap", "bubblewrap=0.11.1");
  if (!program) return { reason: "bwrap is not on PATH, and there is no micromamba, mamba or conda to install it" };
  const { status, stderr } = spawnSync(program, ["--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "true"], {
    encoding: "utf8",
  });
  return status === 0 ? { program } : { reason: `bubblewrap cannot make a sandbox here: ${stderr.trim()}` };
}
