// The real Argo CD, syncing from a Git repository in a scratch folder.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { findCondaProgram, locate, pathOf as foldersOf } from "./conda.mjs";
import { writeFiles } from "./files.mjs";
import { CRDS, crdOf, installKinds, KINDS, pathOf, untilServed } from "./kinds.mjs";
import { manifest } from "./objects.mjs";
import { launch, run, scratchFolder, untilReady } from "./processes.mjs";
import { findBubblewrap } from "./bubblewrap.mjs";
import { createRelay } from "./relay.mjs";
import { createTenant } from "./tenant.mjs";

const NAMESPACE = "argocd";
const REFRESH = "argocd.argoproj.io/refresh";
const THIS_CLUSTER = "https://kubernetes.default.svc";

/** Finds what Argo CD needs, installing it if need be. Gives nothing if something is missing, except in CI, where it throws. */
export function findArgoCd(programs) {
  const { program: bubblewrap, reason } = findBubblewrap();
  const found = {
    bubblewrap,
    argocd: bubblewrap && findCondaProgram("argocd", "argocd-cli=3.4.3"),
    redis: bubblewrap && findCondaProgram("redis-server", "redis-server=7.2.11"),
    git: locate("git", foldersOf(process.env)),
    helm: programs.helm,
    "kube-controller-manager": programs["kube-controller-manager"],
  };
  const missing = Object.keys(found).filter(name => !found[name]);
  if (missing.length === 0) return found;
  if (process.env.CI) throw new Error(`Argo CD cannot run: ${reason ?? `there is no ${missing.join(", ")}`}`);
  return undefined;
}

/** The kinds and the settings without which the controller does not start. */
async function install(plane) {
  const { apiVersion } = KINDS.Application;
  const names = { kind: "AppProject", plural: "appprojects" };
  const crd = crdOf("Application");
  await plane.api("POST", CRDS, {
    ...crd,
    metadata: { name: `${names.plural}.${crd.spec.group}` },
    spec: { ...crd.spec, names },
  });
  await Promise.all([installKinds(plane, ["Application"]), untilServed(plane, { apiVersion, ...names })]);

  const { create } = await createTenant(plane, { name: NAMESPACE });
  const labels = { "app.kubernetes.io/part-of": "argocd" };
  await create("ConfigMap", "argocd-cm", { labels });
  await create("Secret", "argocd-secret", { labels, stringData: { "server.secretkey": randomUUID() } });
  await plane.api("POST", `/apis/${apiVersion}/namespaces/${NAMESPACE}/${names.plural}`, {
    apiVersion,
    kind: names.kind,
    metadata: { name: "default" },
    spec: { sourceRepos: ["*"], destinations: [{ server: THIS_CLUSTER, namespace: "*" }] },
  });
}

/** The controller's metrics listen on every address, so it gets a network of its own. Unix sockets lead in and out. */
async function startSandbox(plane, { bubblewrap, argocd, redis, helm }) {
  const folder = scratchFolder();
  const [apiSocket, redisSocket, askPassSocket] = ["api", "redis", "ask-pass"].map(name => path.join(folder, name));
  const apiPort = Number(new URL(plane.url).port);
  const bridge = createRelay({ port: apiPort, host: "127.0.0.1" });
  await once(bridge.listen(apiSocket).unref(), "listening");

  const isolation = ["--unshare-user", "--unshare-net", "--unshare-pid", "--die-with-parent"];
  const mounts = ["--ro-bind", "/", "/", "--bind", folder, folder, "--dev", "/dev", "--proc", "/proc"];
  const script = path.join(import.meta.dirname, "argocd-sandbox.mjs");
  const settings = JSON.stringify({ argocd, redis, redisSocket, apiSocket, apiPort });
  const child = launch(bubblewrap, [...isolation, ...mounts, process.execPath, script, settings], {
    log: plane.file("argocd.log"),
    cwd: folder,
    env: {
      ...plane.env,
      PATH: [path.dirname(helm), plane.env.PATH].join(path.delimiter),
      HOME: folder,
      TMPDIR: folder,
      KUBECONFIG: plane.writeKubeconfig("argocd.kubeconfig", undefined, undefined, { namespace: NAMESPACE }),
      // "This cluster" is then the one in KUBECONFIG.
      ARGOCD_FAKE_IN_CLUSTER: "true",
      ARGOCD_GPG_ENABLED: "false",
      ARGOCD_ASK_PASS_SOCK: askPassSocket,
      // Empty, since each socket here would be taken for a plugin.
      ARGOCD_PLUGINSOCKFILEPATH: scratchFolder(),
    },
  });
  const redisCli = path.join(path.dirname(redis), "redis-cli");
  return { child, redis: async (...words) => (await run(redisCli, ["-s", redisSocket, ...words])).stdout.trim() };
}

/** `programs` come from `findArgoCd`. Nothing is synced or pruned unless a test asks. */
export async function startArgoCd(plane, programs) {
  const repository = scratchFolder();
  const git = (...args) =>
    run(programs.git, ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: repository,
      env: plane.env,
    });
  await git("init", "--initial-branch=main");
  await install(plane);
  const { child, redis } = await startSandbox(plane, programs);

  const pathTo = name => pathOf(manifest("Application", NAMESPACE, name));
  const get = name => plane.api("GET", pathTo(name));
  const patch = (name, changes) => plane.api("PATCH", pathTo(name), changes, "application/merge-patch+json");
  const head = async () => (await git("rev-parse", "HEAD")).stdout.trim();
  async function refresh(name) {
    await patch(name, { metadata: { annotations: { [REFRESH]: "normal" } } });
    return untilReady(child, async () => {
      const { metadata, status } = await get(name);
      assert(!metadata.annotations?.[REFRESH], `${name} is not refreshed`);
      return status;
    });
  }

  return {
    get,
    /** The manifest of an Application that deploys the repository's folder of the same name. */
    application: (name, namespace) =>
      manifest("Application", NAMESPACE, name, {
        spec: {
          project: "default",
          source: { repoURL: pathToFileURL(repository).href, targetRevision: "main", path: name },
          destination: { server: THIS_CLUSTER, namespace },
        },
      }),
    async commit(files) {
      writeFiles(repository, files);
      await git("add", "--all");
      await git("commit", "--message=Change");
    },
    /** Syncs the last commit, and waits for the end. `meanwhile` is called until then, to finish the hooks. */
    async sync(name, meanwhile = () => {}) {
      // As Argo CD's own API does. The last result would otherwise be taken for this sync's.
      await patch(name, { operation: { sync: { revision: await head() } }, status: { operationState: null } });
      await untilReady(child, async () => {
        await meanwhile();
        const { operation, status } = await get(name);
        const state = status?.operationState;
        const report = `${name} is not synced: ${JSON.stringify(status)}\n${child.output().slice(-3000)}`;
        assert(!operation && state?.finishedAt, report);
        if (state.phase !== "Succeeded") throw Object.assign(new Error(report), { final: true });
      });
    },
    /** Has Argo CD compare the cluster with the last commit until `check` accepts the Application's status. */
    async untilStatus(name, check) {
      const revision = await head();
      return untilReady(child, async () => {
        const status = await refresh(name);
        assert.equal(status.sync.revision, revision);
        await check(status);
      });
    },
    /** Waits until Argo CD has failed to read the last commit. */
    untilFailing: name => untilReady(child, async () => assert.equal((await refresh(name)).sync.status, "Unknown")),
    /** Without Argo CD's finalizer, a deletion does not cascade. */
    remove: name => plane.api("DELETE", pathTo(name)),
    /** The nodes of the resource tree that Argo CD's own pages show. */
    async nodes(name) {
      const key = await redis("KEYS", `app|resources-tree|${name}|*`);
      assert(key, `${name} has no resource tree`);
      return JSON.parse(await redis("GET", key)).nodes ?? [];
    },
  };
}
