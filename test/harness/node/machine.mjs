// A machine of new namespaces with a disk of its own, which can lose power and boot again.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { until } from "../processes.mjs";
import { cgroupsNamed, createCgroup, removeCgroup } from "./cgroups.mjs";

const NAMESPACES = [
  "--net",
  "--mount",
  "--uts",
  "--ipc",
  "--cgroup",
  "--pid",
  "--fork",
  "--kill-child",
  "--mount-proc",
];
/** Moves the shell into each control group, and then runs what follows `--`. */
const JOIN_CGROUPS = 'while [ "$1" != -- ]; do echo $$ > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"';

const script = name => path.join(import.meta.dirname, name);

/** Starts one boot of a machine. Its `run` gives the exit status of a command, or "power cut". */
function boot({ PATH, find }, disk, cgroups) {
  cgroups.forEach(createCgroup);
  const init = [find("unshare"), ...NAMESPACES, find("catatonit"), "--", process.execPath, script("init.mjs")];
  const log = fs.openSync(path.join(disk, "init.log"), "a");
  const child = spawn("/bin/sh", ["-c", JOIN_CGROUPS, "sh", ...cgroups, "--", ...init], {
    cwd: disk,
    env: { PATH, HOME: disk },
    stdio: ["pipe", "pipe", log],
    detached: true,
  });
  fs.closeSync(log);
  child.stdin.on("error", () => {});
  const ended = once(child, "exit").then(() => "power cut");
  const answers = [];
  readline.createInterface({ input: child.stdout }).on("line", line => {
    const { id, status } = JSON.parse(line);
    answers[id](status);
  });
  return {
    run(request) {
      const status = new Promise(resolve => answers.push(resolve));
      child.stdin.write(`${JSON.stringify({ id: answers.length - 1, ...request })}\n`);
      return Promise.race([status, ended]);
    },
    stop: () => (child.stdin.end(), ended),
  };
}

export function createMachine(tools) {
  const name = `pepr-lineage-node-${randomUUID().slice(0, 8)}`;
  const [disk, cgroups] = [path.join(os.tmpdir(), name), cgroupsNamed(name)];
  // Not through `launch`, whose processes are killed when this one ends.
  const janitor = spawn(process.execPath, [script("janitor.mjs"), disk, ...cgroups], {
    stdio: ["pipe", "ignore", "inherit"],
    detached: true,
  });
  const cleaned = once(janitor, "exit");
  fs.mkdirSync(disk);
  const logOf = command => path.join(disk, `${path.basename(command)}.log`);
  const tail = command => (fs.existsSync(logOf(command)) ? fs.readFileSync(logOf(command), "utf8").slice(-3000) : "");
  let current;

  return {
    disk,
    leftovers: [disk, ...cgroups],
    boot: () => void (current = boot(tools, disk, cgroups)),
    /** Runs a command to its end. A failure throws, with the end of its output. */
    async run(command, ...args) {
      const status = await current.run({ command, args, log: logOf(command) });
      if (status === 0) return;
      const error = new Error(`${command} ended (${status}):\n${tail(command)}${tail("init")}`);
      throw Object.assign(error, { status, final: status === "power cut" });
    },
    async cutPower() {
      await current.stop();
      await until(() => cgroups.forEach(removeCgroup));
    },
    async destroy() {
      await current?.stop();
      janitor.stdin.end();
      await cleaned;
    },
  };
}
