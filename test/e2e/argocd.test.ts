// The real Argo CD beside the module. Its own resource tree is the judge. The tests are one history, in order.
import { beforeAll, describe, expect, inject, test } from "vitest";
import { findArgoCd, startArgoCd } from "../harness/argocd.mjs";
import { profile } from "../harness/build.mjs";
import { runCli } from "../harness/cli.mjs";
import { chartFiles } from "../harness/files.mjs";
import { CLAIM_SPEC, KINDS, pathOf, WORKLOAD_SPEC } from "../harness/kinds.mjs";
import { installModule } from "../harness/module.mjs";
import { lineageOf, manifest, rooted } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { ask } from "../harness/questions.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const programs = findArgoCd(inject("programs"));

const LABELLED = ["Pod", "Secret", "Service", "PersistentVolumeClaim", "Ingress"];
const NAMESPACES = ["shop", "edge", "blog"];
const SETTINGS = { LINEAGE_INHERITED_LABELS: "team" };
const CONTROLLERS = ["deployment", "replicaset", "statefulset", "job", "garbagecollector"];

const object = (kind, name, options) => manifest(kind, undefined, name, options);
const PRE_SYNC = { annotations: { "argocd.argoproj.io/hook": "PreSync" } };

function workload(kind, name, { volumes = undefined, ...spec }) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { ...WORKLOAD_SPEC.template.spec, volumes } };
  return object(kind, name, { spec: { selector: { matchLabels: labels }, template, ...spec } });
}
const mounting = claimName => ({ volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] });

const SHOP = {
  "shop/web.json": workload("Deployment", "web", mounting("uploads")),
  "shop/service.json": object("Service", "web"),
  "shop/uploads.json": object("PersistentVolumeClaim", "uploads"),
  "shop/exports.json": object("PersistentVolumeClaim", "exports"),
  "shop/settings.json": object("ConfigMap", "settings"),
  "shop/db.json": workload("StatefulSet", "db", {
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: CLAIM_SPEC }],
  }),
  "shop/ingress.json": manifest("Ingress", "edge", "shop"),
  "shop/migrate.json": object("Job", "migrate-", PRE_SYNC),
  "shop/migrate-login.json": object("Secret", "migrate-login", PRE_SYNC),
};
const BLOG = chartFiles(
  [
    workload("Deployment", "{{ .Release.Name }}", mounting("posts")),
    object("PersistentVolumeClaim", "posts"),
    object("Service", "{{ .Release.Name }}"),
    object("Job", "seed", { annotations: { "helm.sh/hook": "pre-install" } }),
  ],
  "blog",
);

const idOf = ({ kind, namespace, name }) => `${kind} ${namespace}/${name}`;
const idsOf = nodes => nodes.map(idOf).sort();
const isLabelled = ({ kind }) => LABELLED.includes(kind);
const below = node => node.children.flatMap(child => [child, ...below(child)]);
const edgesBelow = node => node.children.flatMap(child => [`${idOf(node)} > ${idOf(child)}`, ...edgesBelow(child)]);

describe.skipIf(!programs)("beside the real Argo CD", () => {
  const suite = useCluster({ cozystack: false, install: false });
  let argo, tenants;

  /** Every object of these kinds in the namespaces that Argo CD fills. */
  async function live(...kinds) {
    const lists = await Promise.all(tenants.flatMap(tenant => kinds.map(tenant.list)));
    return lists.flat().map(one => ({ ...one, namespace: one.metadata.namespace, name: one.metadata.name }));
  }

  /** There is no kubelet to run the hooks. */
  async function finishHooks() {
    for (const pod of await live("Pod"))
      if (pod.metadata.ownerReferences[0].kind === "Job" && pod.status.phase !== "Succeeded") {
        const patch = { status: { phase: "Succeeded" } };
        await suite.plane.api("PATCH", `${pathOf(pod)}/status`, patch, "application/merge-patch+json");
      }
  }

  /** Argo CD's tree of an Application and of those that it deploys, as "parent > child". */
  async function argoEdges(name) {
    const top = { kind: "Application", namespace: "argocd", name };
    const nodes = await argo.nodes(name);
    const deployed = nodes.filter(({ kind }) => kind === "Application").map(node => argoEdges(node.name));
    const own = nodes.map(node => `${idOf(node.parentRefs?.[0] ?? top)} > ${idOf(node)}`);
    return [...own, ...(await Promise.all(deployed)).flat()].sort();
  }

  beforeAll(async () => {
    const { plane } = suite;
    plane.startControllers(...CONTROLLERS);
    argo = await startArgoCd(plane, programs);
    suite.module = await installModule(plane, { gitops: profile("any-cluster") });
    await suite.module.register(await suite.module.start("admission", SETTINGS));
    tenants = await Promise.all(NAMESPACES.map(name => createTenant(plane, { name })));

    await argo.commit({
      ...SHOP,
      ...BLOG,
      "root/shop.json": argo.application("shop", "shop"),
      "root/blog.json": argo.application("blog", "blog"),
    });
    const root = argo.application("root", "argocd");
    await plane.api("POST", `/apis/${KINDS.Application.apiVersion}/namespaces/argocd/applications`, root);
    await argo.sync("root");
    await Promise.all(["shop", "blog"].map(name => argo.sync(name, finishHooks)));
    // A hook's name is made of the commit and the second, so only a new commit is sure to give a new one.
    await argo.commit({ "shop/settings.json": object("ConfigMap", "settings", { data: { version: "2" } }) });
    await argo.sync("shop", finishHooks);

    // The controllers have made every Pod, and Argo CD has seen all that there is.
    await until(async () => {
      const pods = (await live("Pod")).map(({ name }) => name.split("-")[0]);
      expect(pods.sort()).toEqual(["blog", "db", "migrate", "migrate", "seed", "web"]);
    });
    for (const [name, namespaces] of Object.entries({ shop: ["shop", "edge"], blog: ["blog"] }))
      await argo.untilStatus(name, async () => {
        const objects = await live(...LABELLED, "Job", "ReplicaSet");
        const expected = idsOf(objects.filter(({ namespace }) => namespaces.includes(namespace)));
        expect(idsOf(await argo.nodes(name))).toEqual(expect.arrayContaining(expected));
      });
    for (const [name, kind] of Object.entries({ shop: "ControllerRevision", root: "Application" }))
      await argo.untilStatus(name, async () =>
        expect(await argo.nodes(name)).toContainEqual(expect.objectContaining({ kind })),
      );
  });

  test("admission gives each object, a hook's too, the Application whose tree has it", async () => {
    const expected = {};
    for (const name of ["shop", "blog"])
      for (const node of (await argo.nodes(name)).filter(isLabelled))
        expected[idOf(node)] = rooted("argoproj.io", "Application", name);
    const objects = await live(...LABELLED);
    expect(Object.fromEntries(objects.map(one => [idOf(one), lineageOf(one)]))).toEqual(expected);
  });

  test.for(["shop", "blog", "root"])("with --all-kinds, the tree of %s is Argo CD's own", async name => {
    const tree = await ask(suite, `tree application/${name} -n argocd --all-kinds`);
    expect([tree.code, edgesBelow(tree).sort()]).toEqual([0, await argoEdges(name)]);
  });

  test("an app of apps shows its Applications and their labelled objects, in every namespace", async () => {
    const tree = await ask(suite, "tree application/root -n argocd");
    expect([tree.code, idsOf(tree.children)]).toEqual([0, idsOf(await argo.nodes("root"))]);
    for (const child of tree.children)
      expect(idsOf(below(child).filter(isLabelled))).toEqual(idsOf((await argo.nodes(child.name)).filter(isLabelled)));
  });

  test("each sync's hooks count for their Application, and make no application of their own", async () => {
    const { code, applications } = await ask(suite, "apps -A");
    const rowOf = async name => ({
      kind: "Application",
      name,
      gone: false,
      objects: (await argo.nodes(name)).filter(isLabelled).length,
    });
    expect([code, applications.filter(({ objects }) => objects > 0)]).toMatchObject([
      0,
      [await rowOf("blog"), await rowOf("shop")],
    ]);
  });

  test("the labels leave every Application in sync, and a cluster in sync has no orphan", async () => {
    for (const name of ["root", "shop", "blog"])
      await argo.untilStatus(name, ({ sync }) => expect(sync.status).toBe("Synced"));
    // Argo CD marks a finished hook as it marks what has left Git.
    expect((await argo.get("blog")).status.resources).toContainEqual(
      expect.objectContaining({ name: "seed", hook: true, requiresPruning: true }),
    );
    expect(await ask(suite, "orphans -A")).toMatchObject({ code: 0, orphans: [] });
  });

  test("a label on the app of apps, or else on the project, reaches every Pod", async () => {
    const watcher = await suite.module.start("watcher", SETTINGS);
    const label = (target, change) => suite.plane.kubectl(["label", target, "-n", "argocd", change]);
    const teams = async () =>
      (await live("Pod")).map(({ metadata }) => metadata.labels["lineage.pepr.dev/inherited.team"]);
    for (const [target, change, team] of [
      ["appproject/default", "team=platform", "platform"],
      ["application/root", "team=retail", "retail"],
      ["application/root", "team-", "platform"],
      ["appproject/default", "team-", undefined],
    ]) {
      await label(target, change);
      await until(async () => expect(new Set(await teams())).toEqual(new Set([team])));
      const [{ value, applications }] = (await ask(suite, "apps -A --by team")).groups;
      expect([value, applications.map(({ name }) => name)]).toEqual([
        team ?? null,
        expect.arrayContaining(["blog", "shop"]),
      ]);
    }
    await watcher.stop();
  });

  test("what has left Git with pruning off is not deployed, unless a workload still mounts it", async () => {
    await argo.commit({ "shop/exports.json": null, "shop/uploads.json": null });
    await argo.sync("shop", finishHooks);
    await argo.untilStatus("shop", ({ resources }) => {
      const stale = resources.filter(({ requiresPruning, hook }) => requiresPruning && !hook);
      expect(stale.map(({ name }) => name).sort()).toEqual(["exports", "uploads"]);
    });
    for (const scope of ["-A", "-n shop"])
      expect(await ask(suite, `orphans ${scope}`)).toMatchObject({
        code: 1,
        orphans: [
          {
            kind: "PersistentVolumeClaim",
            name: "exports",
            cause: "not-deployed",
            doubts: [{ type: "data" }],
            application: { kind: "Application", name: "shop" },
            checked: expect.arrayContaining([expect.any(String)]),
          },
        ],
      });
  });

  test("a commit that Argo CD cannot read leaves nothing behind", async () => {
    await argo.commit({ "blog/templates/typo.yaml": "a: [" });
    await argo.untilFailing("blog");
    expect((await argo.get("blog")).status.resources).toContainEqual(
      expect.objectContaining({ name: "posts", requiresPruning: true, status: "Unknown" }),
    );
    expect(await ask(suite, "orphans -n blog --all-kinds")).toMatchObject({
      orphans: [],
      stderr: expect.stringContaining("Application/blog"),
    });
    await argo.commit({ "blog/templates/typo.yaml": null });
    await argo.untilStatus("blog", ({ sync }) => expect(sync.status).toBe("Synced"));
  });

  test("an Application that is created again under a new name keeps the objects that have the old one", async () => {
    await argo.commit({
      "root/shop.json": null,
      "root/store.json": { ...argo.application("shop", "shop"), metadata: { name: "store", namespace: "argocd" } },
    });
    await argo.remove("shop");
    await argo.sync("root");
    await argo.untilStatus("store", ({ resources }) =>
      expect(resources).toContainEqual(expect.objectContaining({ name: "db" })),
    );
    const [set] = await live("StatefulSet");
    expect(set.metadata.annotations["argocd.argoproj.io/tracking-id"]).toMatch(/^shop:/);

    const { orphans } = await ask(suite, "orphans -n shop --all-kinds");
    const { resources } = (await argo.get("store")).status;
    const deployed = [...idsOf(resources), ...idsOf(await live("Pod")).filter(id => !id.includes("migrate"))];
    expect(idsOf(orphans).filter(id => deployed.includes(id) || id.includes("data-db"))).toEqual([]);
    expect(idsOf(orphans)).toContain("PersistentVolumeClaim shop/exports");
  });

  test("an Application deleted without cascade is gone, and what its tree had is left behind", async () => {
    const nodes = await argo.nodes("blog");
    await argo.remove("blog");
    expect((await ask(suite, "orphans -n blog")).orphans, "the app of apps would create it again").toEqual([]);
    await argo.commit({ "root/blog.json": null });
    await argo.untilStatus("root", ({ resources }) => expect(resources.map(({ name }) => name)).toEqual(["store"]));

    const { code, orphans } = await ask(suite, "orphans -n blog");
    // These workloads own the Pods, or mount the claim.
    const expected = nodes.filter(node => isLabelled(node) || ["Deployment", "ReplicaSet", "Job"].includes(node.kind));
    expect([code, idsOf(orphans)]).toEqual([1, idsOf(expected)]);
    for (const orphan of orphans)
      expect(orphan).toMatchObject({
        cause: "application-gone",
        certain: false,
        doubts: expect.arrayContaining([expect.objectContaining({ type: "running" })]),
        application: { name: "blog" },
      });

    const { applications } = await ask(suite, "apps -A");
    expect(applications).toContainEqual(expect.objectContaining({ name: "blog", gone: true }));
  });

  test("deleting all that -o name prints leaves every Application in sync, and takes nothing from a Pod", async () => {
    const running = async () => (await live("Pod")).filter(({ status }) => status.phase !== "Succeeded");
    const before = idsOf(await running());
    const deployed = async name => (await argo.get(name)).status.resources.filter(({ hook }) => !hook);
    const adopted = await deployed("store");

    const deleted = [];
    for (const namespace of NAMESPACES) {
      const words = ["orphans", "-n", namespace, "--all-kinds", "--accept", "data,side-effects", "-o", "name"];
      const names = (await runCli(words, { env: suite.plane.env })).stdout.split("\n").filter(Boolean);
      if (names.length > 0)
        await suite.plane.kubectl(["delete", "-n", namespace, "--ignore-not-found", "--wait=false", ...names]);
      deleted.push(...names);
    }
    expect(deleted).toContain("persistentvolumeclaim/exports");

    const left = (await live(...new Set(adopted.map(({ kind }) => kind)))).filter(
      one => !one.metadata.deletionTimestamp,
    );
    expect(idsOf(left)).toEqual(expect.arrayContaining(idsOf(adopted)));
    // This only writes the new tracking ids.
    await argo.sync("store", finishHooks);
    for (const name of ["root", "store"])
      await argo.untilStatus(name, ({ sync }) => expect(sync.status).toBe("Synced"));
    const pods = await running();
    expect(idsOf(pods.filter(({ metadata }) => !metadata.deletionTimestamp))).toEqual(before);
    const claims = (await live("PersistentVolumeClaim")).filter(({ metadata }) => !metadata.deletionTimestamp);
    const mounted = pods.flatMap(
      ({ spec }) => spec.volumes?.flatMap(one => one.persistentVolumeClaim?.claimName ?? []) ?? [],
    );
    expect(claims.map(({ name }) => name).sort()).toEqual(mounted.sort());
  });
});
