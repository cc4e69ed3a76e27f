import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { copyProject } from "../harness/build.mjs";
import { writeFiles } from "../harness/files.mjs";
import { installModule, kustomize } from "../harness/module.mjs";
import { labelled, lineageOf, referenceTo } from "../harness/objects.mjs";
import { ROOT, run, scratchFolder } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";

const suite = useCluster({ shared: true, install: false });
const ours = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
// Those of `npm test` describe this project, not the one that a command is run in.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|GIT_)/.test(name)),
);

const moduleSource = options => `
import { a, Capability, PeprModule } from "pepr";
import { Lineage, Runtime } from "pepr-lineage";
import type { Finding } from "pepr-lineage/core";
import cfg from "./package.json";

export const outcome: Finding["outcome"] = "unowned";

const mine = new Capability({ name: "mine", description: "Edits a Pod's spec" });
mine.When(a.Pod).IsCreated().Mutate(request => {
  request.Raw.spec.containers.push({ name: "beside-" + request.Raw.spec.containers[0].name, image: "example.invalid/sidecar" });
});

const lineage = new Lineage(new Runtime(cfg));
const capabilities = [lineage, mine];
const host = new PeprModule(cfg, capabilities, { ...${options}, deferStart: true });
if (process.env.PEPR_MODE !== "build") host.start(Number(process.env.LINEAGE_PORT));
`;

const npm = (cwd, ...words) => run("npm", [...words, "--prefer-offline", "--no-audit", "--no-fund"], { cwd, env });
const tarballIn = folder => path.join(folder, `pepr-lineage-${ours.version}.tgz`);

/** A module as `pepr init` lays it out, with nothing installed yet. */
function createHost(uuid, options, dependencies, compilerOptions = {}) {
  const folder = scratchFolder();
  const write = (name, json) => fs.writeFileSync(path.join(folder, name), JSON.stringify(json));
  const pepr = { uuid, onError: "reject", alwaysIgnore: { namespaces: [] }, includedFiles: [], env: {} };
  write("package.json", {
    name: uuid,
    version: "1.0.0",
    description: "A host",
    type: "commonjs",
    pepr,
    ...dependencies,
  });
  const template = path.join(ROOT, "node_modules/pepr/src/templates/tsconfig.module.json");
  const tsconfig = JSON.parse(fs.readFileSync(template, "utf8"));
  write("tsconfig.json", { ...tsconfig, compilerOptions: { ...tsconfig.compilerOptions, ...compilerOptions } });
  fs.writeFileSync(path.join(folder, "pepr.ts"), moduleSource(options));
  return folder;
}

async function startHost(uuid, folder) {
  await run(path.join(folder, "node_modules/.bin/pepr"), ["build"], { cwd: folder, env });
  const module = await installModule(suite.plane, { project: folder, uuid });
  // The host must run on its own Pepr, not on the prebundled copy of the project's.
  const admission = await module.start("admission", { LOG_LEVEL: "debug", TEST_PREBUNDLE: undefined });
  await module.register(admission);
  return { admission, stop: () => module.unregister().then(admission.stop) };
}

async function expectLabelledBesideTheOther(tenant, admission) {
  const owners = [referenceTo(await tenant.replicaSet("a")), referenceTo(await tenant.replicaSet("b"))];
  const pod = await tenant.create("Pod", "p", { owners });
  expect([lineageOf(pod), pod.spec.containers.map(({ name }) => name)]).toEqual([
    labelled("Postgres", "a"),
    ["main", "beside-main"],
  ]);
  const data = { binary: "AP8AgA==", text: btoa("not-for-the-log") };
  const secret = await tenant.create("Secret", "s", { owners, data });
  expect([lineageOf(secret), secret.data]).toEqual([labelled("Postgres", "a"), data]);
  expect(admission.output()).not.toContain(data.text);
  expect(await admission.metrics(), "the runtime starts by itself").toContain("pepr_lineage_admissions_total");
  return { pod, secret };
}

/** Each bin in the folder works, the plugin and its completion through kubectl. The file that doctor prints builds. */
async function expectCommands(home, binFolder, tenant) {
  const bin = path.join(home, binFolder);
  const options = { env: { ...suite.plane.env, PATH: [bin, process.env.PATH].join(path.delimiter) } };
  const words = ["explain", "pod/p", "-n", tenant.name, "-o", "json"];
  const { stdout } = await run(path.join(bin, "pepr-lineage"), words, options);
  expect(JSON.parse(stdout)).toMatchObject({ outcome: "attributed", application: { kind: "Postgres", name: "a" } });
  expect((await suite.plane.kubectl(["lineage", ...words], options)).stdout).toBe(stdout);
  expect((await suite.plane.kubectl(["__complete", "lineage", "expl"], options)).stdout).toMatch(/^explain\t/);

  const doctor = cwd =>
    run(path.join(bin, "pepr-lineage"), ["doctor", "-o", "kustomization"], { ...options, cwd, check: false });
  const folder = writeFiles(home, { "my-cluster/kustomization.yaml": (await doctor(home)).stdout });
  expect((await kustomize(suite.plane, path.join(folder, "my-cluster"))).map(({ kind }) => kind)).toContain(
    "Deployment",
  );
  expect(await doctor(scratchFolder())).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("--source"),
  });
}

test("from npm pack, on the oldest Pepr, with the hooks: the capability and the commands work", async ({ tenant }) => {
  const destination = scratchFolder();
  // Packing compiles dist/package again, with its type declarations, and other tests are reading the project's own.
  const project = copyProject({}, { exact: true });
  fs.cpSync(path.join(ROOT, "docs"), path.join(project, "docs"), { recursive: true });
  for (const name of ["dist/gitops", "dist/profiles"])
    fs.cpSync(path.join(ROOT, name), path.join(project, name), { recursive: true });
  await npm(project, "pack", "--pack-destination", destination);

  const oldest = /^>=(\S+)/.exec(ours.peerDependencies.pepr)[1];
  const folder = createHost("packed", "lineage.hooks(capabilities)", {
    dependencies: { pepr: oldest, "pepr-lineage": tarballIn(destination) },
    // npm cannot resolve Pepr 1.0.8's own peers unless these two are pinned to the versions that it asks for.
    devDependencies: {
      "@typescript-eslint/parser": "8.45.0",
      eslint: "9.36.0",
      "@types/node": ours.devDependencies["@types/node"],
    },
  });
  await npm(folder, "install");
  const { packages } = JSON.parse(fs.readFileSync(path.join(folder, "package-lock.json"), "utf8"));
  const copies = Object.entries(packages).filter(([name]) => name.endsWith("node_modules/pepr"));
  expect(copies.map(([, { version }]) => version)).toEqual([oldest]);

  const { admission, stop } = await startHost("packed", folder);
  const { pod, secret } = await expectLabelledBesideTheOther(tenant, admission);
  expect([pod.metadata.annotations, secret.metadata.annotations]).toEqual([
    { "packed.pepr.dev/mine": "succeeded" },
    undefined,
  ]);
  expect([...pod.warnings, ...secret.warnings]).toEqual(Array(2).fill(expect.stringContaining("ambiguous")));

  await expectCommands(folder, "node_modules/.bin", tenant);
  await stop();
});

test("from a git URL: the commands and the library need no Pepr, and the capability is right without the hooks", async ({
  tenant,
}) => {
  const repository = copyProject({}, { exact: true });
  fs.rmSync(path.join(repository, "node_modules"));
  for (const file of ["package-lock.json", ".gitignore"])
    fs.copyFileSync(path.join(ROOT, file), path.join(repository, file));
  for (const name of ["dist/gitops", "dist/profiles"])
    fs.cpSync(path.join(ROOT, name), path.join(repository, name), { recursive: true });
  const git = (...args) =>
    run(
      "git",
      ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false", ...args],
      { cwd: repository, env },
    );
  for (const command of [["init"], ["add", "."], ["commit", "-m", "Copy"]]) await git(...command);

  // As docs/cli.md says: npm cannot build a package from git while it installs globally.
  const prefix = scratchFolder();
  await npm(prefix, "pack", `git+file://${repository}`);
  await npm(prefix, "install", "--global", "--prefix", prefix, tarballIn(prefix));
  const installed = path.join(prefix, "lib/node_modules/pepr-lineage");
  expect(fs.readdirSync(path.join(installed, "node_modules"))).not.toContain("pepr");

  const [, example] = /```js\n([^]*?)```/.exec(fs.readFileSync(path.join(ROOT, "docs/package.md"), "utf8"));
  const printed = await run(process.execPath, ["--input-type=module"], {
    cwd: path.join(prefix, "lib"),
    input: example,
  });
  expect(printed.stdout).toBe("unowned web\n");

  // The other test has installed a whole module and checked its types, so this one borrows the project's packages.
  const dependencies = { pepr: ours.devDependencies.pepr, "pepr-lineage": ours.version };
  const folder = createHost("cloned", "{}", { dependencies }, { noCheck: true, noResolve: true, types: [] });
  fs.cpSync(installed, path.join(folder, "node_modules/pepr-lineage"), {
    recursive: true,
    filter: source => source !== path.join(installed, "node_modules"),
  });
  for (const name of fs.readdirSync(path.join(ROOT, "node_modules")))
    fs.symlinkSync(path.join(ROOT, "node_modules", name), path.join(folder, "node_modules", name));

  const { admission, stop } = await startHost("cloned", folder);
  const { secret } = await expectLabelledBesideTheOther(tenant, admission);
  expect(secret.metadata.annotations, "what the hooks exist to drop").toEqual({
    "cloned.pepr.dev/lineage": "succeeded",
  });
  await expectCommands(prefix, "bin", tenant);
  await stop();
});
