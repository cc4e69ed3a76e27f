// The control groups that hold a node. The kubelet sees only what is below them.
import fs from "node:fs";
import path from "node:path";

export const CGROUP_ROOT = "/sys/fs/cgroup";
const V1_CONTROLLERS = ["cpu", "cpuacct", "cpuset", "memory", "devices", "freezer", "blkio", "pids", "name=systemd"];

export const isCgroupV2 = () => fs.existsSync(path.join(CGROUP_ROOT, "cgroup.controllers"));

/** Under cgroup v1: each hierarchy's `controllers`, its `mount` folder, and the group of this process in it. */
export const hierarchies = () =>
  fs
    .readFileSync("/proc/self/cgroup", "utf8")
    .split("\n")
    .map(line => line.split(":"))
    .filter(([, controllers = ""]) => controllers.split(",").some(name => V1_CONTROLLERS.includes(name)))
    .map(([, controllers, own]) => ({
      controllers,
      mount: path.join(CGROUP_ROOT, controllers.replace("name=", "")),
      own,
    }));

/** Under v1 they are below our own, whose limits then hold. Under v2, a group with processes can have no such child. */
export const cgroupsNamed = name =>
  isCgroupV2() ? [path.join(CGROUP_ROOT, name)] : hierarchies().map(({ mount, own }) => path.join(mount, own, name));

export function createCgroup(folder) {
  fs.mkdirSync(folder, { recursive: true });
  const has = file => fs.existsSync(path.join(folder, file));
  // A new cpuset has no CPU and no memory.
  for (const file of isCgroupV2() ? [] : ["cpuset.cpus", "cpuset.mems"].filter(has))
    fs.writeFileSync(path.join(folder, file), fs.readFileSync(path.join(folder, "..", file)));
  // Otherwise the node's daemons together would weigh as much as one busy process.
  if (has("cpu.shares")) fs.writeFileSync(path.join(folder, "cpu.shares"), "8192");
}

/** Throws while it has a process. */
export function removeCgroup(folder) {
  if (!fs.existsSync(folder)) return;
  for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeCgroup(path.join(folder, entry.name));
  fs.rmdirSync(folder);
}
