// The node's images, made from what is installed here. Nothing is pulled.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { moduleNode } from "../conda.mjs";
import { writeFiles } from "../files.mjs";
import { ROOT, run, scratchFolder } from "../processes.mjs";

export const PAUSE_IMAGE = "example.invalid/sandbox:1";
export const BUSYBOX_IMAGE = "example.invalid/busybox:1";
const PEPR_USER = 65532;

const readPackage = folder => JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));

function copyInto(root, from, to = from) {
  fs.mkdirSync(path.dirname(path.join(root, to)), { recursive: true });
  fs.copyFileSync(from, path.join(root, to));
}

/** The folders of a package and of all that it needs at run time. */
function dependenciesOf(start) {
  const resolve = (from, name) => {
    const folder = path.join(from, "node_modules", name);
    if (fs.existsSync(folder)) return folder;
    return from === ROOT ? undefined : resolve(path.dirname(from), name);
  };
  const folders = new Set([start]);
  for (const folder of folders)
    for (const name of Object.keys(readPackage(folder).dependencies ?? {})) folders.add(resolve(folder, name) ?? start);
  return [...folders];
}

async function addBusybox(root, { find }) {
  copyInto(root, find("busybox"), "bin/busybox");
  const { stdout } = await run(find("busybox"), ["--list"]);
  for (const name of stdout.split("\n").filter(one => one && one !== "busybox"))
    fs.symlinkSync("busybox", path.join(root, "bin", name));
}

/** Like Pepr's: Node 24, and Pepr with its dependencies under /app. It has glibc where Pepr's has musl. */
async function addPepr(root, tools) {
  await addBusybox(root, tools);
  const node = fs.realpathSync(moduleNode());
  const libraries = (await run("ldd", [node])).stdout.match(/\/\S+(?= \(0x)/g);
  for (const file of [node, ...libraries]) copyInto(root, file, path.normalize(file));
  fs.symlinkSync(node, path.join(root, "bin/node"));
  // Pepr's launcher is started by its #! line.
  fs.mkdirSync(path.join(root, "usr/bin"), { recursive: true });
  fs.symlinkSync("/bin/busybox", path.join(root, "usr/bin/env"));
  const isNeeded = file => !/\.(map|md|[cm]?ts)$/.test(file) && path.basename(file) !== "node_modules";
  for (const folder of dependenciesOf(path.join(ROOT, "node_modules/pepr")))
    fs.cpSync(folder, path.join(root, "app", path.relative(ROOT, folder)), { recursive: true, filter: isNeeded });
  // The launcher unpacks the module there.
  fs.chownSync(path.join(root, "app"), PEPR_USER, PEPR_USER);
}

/** Gives the path of an archive in the form of `docker save`. */
async function buildImage(tag, config, fill) {
  const folder = scratchFolder();
  const inside = name => path.join(folder, name);
  fs.mkdirSync(inside("root"));
  await fill(inside("root"));
  await run("tar", ["--create", "--numeric-owner", "--file", inside("layer.tar"), "--directory", inside("root"), "."]);
  const hash = createHash("sha256");
  await pipeline(fs.createReadStream(inside("layer.tar")), hash);
  const rootfs = { type: "layers", diff_ids: [`sha256:${hash.digest("hex")}`] };
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  writeFiles(folder, {
    "config.json": { architecture, os: "linux", config: { Env: ["PATH=/bin"], ...config }, rootfs },
    "manifest.json": [{ Config: "config.json", RepoTags: [tag], Layers: ["layer.tar"] }],
  });
  const parts = ["manifest.json", "config.json", "layer.tar"];
  await run("tar", ["--create", "--remove-files", "--file", "image.tar", ...parts], { cwd: folder });
  fs.rmSync(inside("root"), { recursive: true });
  return inside("image.tar");
}

export function buildImages(tools) {
  const { version } = readPackage(path.join(ROOT, "node_modules/pepr"));
  const pepr = { User: String(PEPR_USER), WorkingDir: "/app", Entrypoint: ["node"] };
  return Promise.all([
    buildImage(PAUSE_IMAGE, { Entrypoint: ["/pause", "-P"] }, root => copyInto(root, tools.find("catatonit"), "pause")),
    buildImage(BUSYBOX_IMAGE, {}, root => addBusybox(root, tools)),
    buildImage(`ghcr.io/defenseunicorns/pepr/controller:v${version}`, pepr, root => addPepr(root, tools)),
  ]);
}
