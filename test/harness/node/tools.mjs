// The programs of a node: Kubernetes' own from conda-forge, and the container runtime from the distribution.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cacheOf, locate, pathOf } from "../conda.mjs";
import { unpackDebianPackages } from "../debian.mjs";
import { findPrograms } from "../programs.mjs";

const KUBERNETES = ["kubelet", "kube-proxy", "kube-scheduler", "kube-controller-manager"];
const PACKAGES = [
  ...[
    "containerd",
    "runc",
    "containernetworking-plugins",
    "catatonit",
    "busybox-static",
    "iptables",
    "ipset",
    "conntrack",
  ],
  ...["libxtables12", "libip4tc2", "libip6tc2", "libipset13", "libmnl0", "libnetfilter-conntrack3", "libnfnetlink0"],
];
const KUBE_ROUTER = "v2.1.0";

/** Scripts under the names that kube-proxy calls, which find their libraries among the unpacked ones. */
function writeWrappers(root) {
  const libraries = ["usr/lib", "lib"].flatMap(parent =>
    fs.existsSync(path.join(root, parent))
      ? fs.readdirSync(path.join(root, parent)).map(name => path.join(root, parent, name))
      : [],
  );
  const extensions = libraries.map(folder => path.join(folder, "xtables")).find(fs.existsSync);
  const find = name =>
    locate(
      name,
      ["usr/sbin", "sbin"].map(folder => path.join(root, folder)),
    );
  const commands = { conntrack: find("conntrack"), ipset: find("ipset") };
  for (const table of ["iptables", "ip6tables"])
    for (const name of [table, `${table}-save`, `${table}-restore`])
      commands[name] = `${find("xtables-legacy-multi")} ${name}`;
  fs.mkdirSync(path.join(root, "wrappers"));
  for (const [name, command] of Object.entries(commands)) {
    const script = `#!/bin/sh\nexport LD_LIBRARY_PATH=${libraries.join(":")} XTABLES_LIBDIR=${extensions}\nexec ${command} "$@"\n`;
    fs.writeFileSync(path.join(root, "wrappers", name), script, { mode: 0o755 });
  }
}

/** Gives the `tools`, installing them if need be, or the `reason` that no node can run here. */
export async function findNodeTools() {
  if (process.platform !== "linux" || process.getuid() !== 0) return { reason: "a node needs root on Linux" };
  const programs = await findPrograms();
  const kubernetes = path.dirname(programs["kube-apiserver"]);
  const absent = KUBERNETES.filter(name => !locate(name, [kubernetes]));
  if (absent.length > 0) return { reason: `there is no ${absent.join(", ")} beside kube-apiserver` };

  const root = path.join(cacheOf(process.env), "container-runtime");
  if (!fs.existsSync(path.join(root, "wrappers"))) {
    if (!unpackDebianPackages(PACKAGES, root)) return { reason: "apt-get could not download the container runtime" };
    writeWrappers(root);
  }
  const unpacked = ["wrappers", "usr/bin", "usr/sbin", "bin"].map(folder => path.join(root, folder));
  const folders = [...unpacked, kubernetes, "/usr/sbin", "/usr/bin", "/sbin", "/bin"];
  const find = name => locate(name, folders);
  const lacking = ["unshare", "ip", "mount"].filter(name => !find(name));
  if (lacking.length > 0) return { reason: `there is no ${lacking.join(", ")}` };
  return { tools: { programs, find, PATH: folders.join(path.delimiter), cni: path.join(root, "usr/lib/cni") } };
}

/** kube-router's policy controller. No distribution packages it, so Go builds it. Gives nothing without Go. */
export function findPolicyController() {
  const folder = path.join(cacheOf(process.env), `kube-router-${KUBE_ROUTER}`);
  const go = locate("go", pathOf(process.env));
  if (go && !locate("kube-router", [folder]))
    spawnSync(go, ["install", `github.com/cloudnativelabs/kube-router/v2/cmd/kube-router@${KUBE_ROUTER}`], {
      env: { ...process.env, GOBIN: folder, CGO_ENABLED: "0" },
      stdio: ["ignore", 2, 2],
    });
  return locate("kube-router", [folder]);
}
