// What a process uses: from /proc on Linux, and from ps elsewhere.
import fs from "node:fs";
import { run } from "../../harness/processes.mjs";

const HAS_PROC = fs.existsSync("/proc/self/status");
const MS_PER_TICK = 10;
const LISTENING = "0A";

const ps = async (pid, column) => (await run("ps", ["-o", `${column}=`, "-p", String(pid)])).stdout;

/** In MiB: the most that a process has held so far where the system records that, else what it holds now. */
export async function residentMemory(pid, field = "VmHWM") {
  if (!HAS_PROC) return Number(await ps(pid, "rss")) / 1024;
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

/** In ms: the user and system time of all its threads. */
export async function cpuTime(pid) {
  if (!HAS_PROC) return (await ps(pid, "time")).split(":").reduce((sum, part) => sum * 60 + Number(part), 0) * 1000;
  const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

/** The ms of CPU that a process spends while `action` runs. Without a `pid` it only runs the action. */
export async function cpuDuring(pid, action) {
  const before = pid && (await cpuTime(pid));
  await action();
  return pid && (await cpuTime(pid)) - before;
}

/** Gives undefined for what belongs to another user, or has gone since it was listed. */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The id of the process that listens on a TCP port, if this user can see it. */
export async function listenerOf(port) {
  if (!HAS_PROC) {
    const { stdout } = await run("lsof", ["-t", `-iTCP:${port}`, "-sTCP:LISTEN"], { check: false });
    return parseInt(stdout) || undefined;
  }
  const sockets = ["tcp", "tcp6"]
    .flatMap(table => attempt(() => fs.readFileSync(`/proc/net/${table}`, "utf8").trim().split("\n")) ?? [])
    .map(line => line.trim().split(/\s+/))
    .filter(([, local, , state]) => state === LISTENING && parseInt(local.split(":")[1], 16) === port)
    .map(columns => `socket:[${columns[9]}]`);
  const listens = pid =>
    attempt(() => fs.readdirSync(`/proc/${pid}/fd`))?.some(fd =>
      sockets.includes(attempt(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`))),
    );
  return fs.readdirSync("/proc").map(Number).filter(Boolean).find(listens);
}
