// Runs in the node's new namespaces. It prepares them, and then runs each command that arrives on stdin as a line of
// JSON. When stdin closes it ends, and the kernel ends every process, mount and interface of the node with it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { createRelay } from "../relay.mjs";
import { CGROUP_ROOT, hierarchies, isCgroupV2 } from "./cgroups.mjs";
import { API_PORT, BRIDGE, HOST_PORT, NODE_ADDRESS, NODE_NAME, SERVICE_RANGE } from "./settings.mjs";

/** The kubelet would set these for the whole machine, and ends if it cannot. It reads private copies instead. */
const KUBELET_SYSCTLS = { "vm/overcommit_memory": 1, "kernel/panic": 10, "kernel/panic_on_oops": 1 };

const mount = (...args) => execFileSync("mount", args);
const ip = line => execFileSync("ip", line.split(" "));

function coverWith(file, content) {
  const copy = path.join(fs.mkdtempSync("/run/file-"), "content");
  fs.writeFileSync(copy, content);
  mount("--bind", "--read-only", copy, file);
}

function mountFolders() {
  mount("--types", "tmpfs", "tmpfs", "/run");
  for (const name of ["lib", "log"]) {
    fs.mkdirSync(`var/${name}`, { recursive: true });
    mount("--bind", `var/${name}`, `/var/${name}`);
  }
  coverWith("/etc/hosts", `127.0.0.1 localhost\n${NODE_ADDRESS} ${NODE_NAME}\n`);
}

/** Only the settings under `net` belong to the node. */
function protectSysctls() {
  mount("--bind", "/proc/sys/net", "/proc/sys/net");
  mount("--rbind", "/proc/sys", "/proc/sys");
  mount("--options", "remount,bind,ro", "/proc/sys");
  assert.throws(() => fs.accessSync("/proc/sys/vm/swappiness", fs.constants.W_OK));
  for (const [name, value] of Object.entries(KUBELET_SYSCTLS)) coverWith(`/proc/sys/${name}`, `${value}\n`);
}

function mountCgroupsV1() {
  mount("--types", "tmpfs", "tmpfs", CGROUP_ROOT);
  for (const { controllers, mount: folder } of hierarchies()) {
    fs.mkdirSync(folder);
    const options = controllers.startsWith("name=") ? `none,${controllers}` : controllers;
    mount("--types", "cgroup", "--options", options, "cgroup", folder);
  }
}

/** A group can hand its controllers down only when it has no process itself. */
function mountCgroupsV2() {
  mount("--types", "cgroup2", "cgroup2", CGROUP_ROOT);
  const file = name => path.join(CGROUP_ROOT, name);
  fs.mkdirSync(file("init"), { recursive: true });
  for (const pid of ["1", String(process.pid)]) fs.writeFileSync(file("init/cgroup.procs"), pid);
  fs.writeFileSync(
    file("cgroup.subtree_control"),
    fs.readFileSync(file("cgroup.controllers"), "utf8").replace(/\w+/g, "+$&"),
  );
}

/** There is no default route, and no interface that leads out. */
function createNetwork() {
  ip("link set lo up");
  // Without an address of its own, a bridge takes a new one whenever a Pod comes or goes.
  ip(`link add ${BRIDGE} address 02:00:00:00:00:01 type bridge`);
  ip(`address add ${NODE_ADDRESS}/24 dev ${BRIDGE}`);
  ip(`link set ${BRIDGE} up`);
  ip(`route add ${SERVICE_RANGE} dev ${BRIDGE}`);
  for (const name of ["ipv4/ip_forward", "bridge/bridge-nf-call-iptables"])
    fs.writeFileSync(`/proc/sys/net/${name}`, "1");
  fs.rmSync("api.sock", { force: true });
  createRelay({ host: "127.0.0.1", port: API_PORT }).listen("api.sock");
  createRelay({ path: "host.sock" }).listen(HOST_PORT, "127.0.0.1");
}

assert.ok(process.ppid === 1 && Object.keys(os.networkInterfaces()).length === 0, "this must run in new namespaces");
const v2 = isCgroupV2();
fs.writeFileSync("/proc/sys/kernel/hostname", NODE_NAME);
mountFolders();
protectSysctls();
mount("--types", "sysfs", "--read-only", "sysfs", "/sys");
if (v2) mountCgroupsV2();
else mountCgroupsV1();
// The kubelet needs shared mounts. They were private until now, so they share nothing with the machine.
mount("--make-rshared", "/");
createNetwork();

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, command, args, log } = JSON.parse(line);
  const output = fs.openSync(log, "a");
  const answer = status => console.log(JSON.stringify({ id, status }));
  spawn(command, args, { stdio: ["ignore", output, output] })
    .on("error", error => answer(error.message))
    .on("exit", (code, signal) => answer(code ?? signal));
  fs.closeSync(output);
}
process.exit(0);
