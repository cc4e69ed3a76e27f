import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/**
 * Unpacks packages of Debian or Ubuntu into a folder, and says whether that worked. It installs nothing, starts no
 * service, and keeps its package lists to itself.
 */
export function unpackDebianPackages(names, folder, env = process.env) {
  const work = `${folder}.download`;
  for (const old of [folder, work]) fs.rmSync(old, { recursive: true, force: true });
  fs.mkdirSync(path.join(work, "lists/partial"), { recursive: true });
  const succeeds = (command, ...args) =>
    spawnSync(command, args, { cwd: work, env, stdio: ["ignore", 2, 2] }).status === 0;
  const apt = (...args) =>
    succeeds("apt-get", "-q", "-o", `Dir::State::Lists=${work}/lists`, "-o", `Dir::Cache=${work}`, ...args);
  const archives = () => fs.readdirSync(work).filter(name => name.endsWith(".deb"));

  const unpacked =
    apt("update") &&
    apt("download", ...names) &&
    archives().every(name => succeeds("dpkg-deb", "--extract", name, "root"));
  if (unpacked) fs.renameSync(path.join(work, "root"), folder);
  fs.rmSync(work, { recursive: true, force: true });
  return unpacked;
}
