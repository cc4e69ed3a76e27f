import { describe, expect, test } from "vitest";
import { ROOT_NAMES } from "../../lib/lineage/roots";
import { DOWN, inMemory, summary } from "../harness/memory.mjs";
import { fluxLabels, helmAnnotations, labelled, lineageOf, referenceTo, rooted } from "../harness/objects.mjs";
import { simulate } from "../harness/simulation.mjs";

const NAMESPACE = "lineage.pepr.dev/root.namespace";
const tracked = id => ({ "argocd.argoproj.io/tracking-id": id });
const APPLIED = { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system" };
const argo = name => rooted("argoproj.io", "Application", name);
const KUSTOMIZATION = { ...rooted("kustomize.toolkit.fluxcd.io", "Kustomization", "apps"), [NAMESPACE]: "flux-system" };
const labelsOf = async (world, ...args) => (await world.admit(world.draft(...args))).plan.labels;

test.for([
  [["self", "owner", "helm", "kustomization", "argocd"], argo("shop")],
  [["owner", "helm", "kustomization"], KUSTOMIZATION],
  [["flux", "helm", "owner"], rooted("helm.sh", "Release", "web")],
  [["cluster-owner", "self"], {}],
])("of the roots %j, the first in the fixed order is written", async ([roots, labels]) => {
  const world = inMemory({ roots });
  const annotations = { ...tracked("shop:apps/Deployment:tenant/web"), ...helmAnnotations("web", "tenant") };
  const owner = world.create("Deployment", "web", { labels: APPLIED, annotations });
  expect(await labelsOf(world, "Pod", "p", { owner })).toEqual(labels);
});

test("a HelmRelease of another namespace is a root only if that root is on, and is read only beside other marks", async () => {
  const options = {
    labels: fluxLabels("central", "flux-system"),
    annotations: helmAnnotations("shop-central", "tenant"),
  };
  const world = inMemory({ roots: ["helmrelease", "helm"] });
  expect(await labelsOf(world, "Secret", "s", options)).toEqual({
    ...rooted("helm.toolkit.fluxcd.io", "HelmRelease", "central"),
    [NAMESPACE]: "flux-system",
  });
  const oneTool = inMemory({ roots: ["helmrelease", "helm"] });
  await labelsOf(oneTool, "Secret", "s", { labels: options.labels });
  expect(oneTool.queries.map(({ target }) => target.kind)).toEqual(["Namespace"]);
  expect(await labelsOf(world, "Secret", "s", { labels: fluxLabels("gone", "tenant") })).toEqual({});
  expect(await labelsOf(inMemory({ roots: ["flux", "helm"] }), "Secret", "s", options)).toEqual(
    rooted("helm.sh", "Release", "shop-central"),
  );
});

describe("a tracking id", () => {
  test.for([
    ["shop:/Service:tenant/web", argo("shop")],
    ["team_shop:/Service:tenant/web", { ...argo("shop"), [NAMESPACE]: "team" }],
    ...[
      "shop:/Service:other/web",
      "shop:/Service:tenant/api",
      "shop:/Secret:tenant/web",
      "shop:apps/Service:tenant/web",
    ].map(id => [id, {}]),
    ...["", "shop", ":/Service:tenant/web", "shop:Service:tenant/web", "shop:/Service:tenant/web/x"].map(id => [
      id,
      {},
    ]),
  ])("%j on Service web", async ([id, labels]) => {
    expect(await labelsOf(inMemory({ roots: ["argocd"] }), "Service", "web", { annotations: tracked(id) })).toEqual(
      labels,
    );
  });

  test("with no name is a hook's, and counts only on an object of that kind with a generateName", async () => {
    const world = inMemory({ roots: ["argocd"] });
    const annotations = tracked("shop:batch/Job:tenant/");
    const hook = world.create("Job", "schema-1", { annotations, metadata: { generateName: "schema-" } });
    expect(await labelsOf(world, "Pod", "p", { owner: hook })).toEqual(argo("shop"));
    expect(await labelsOf(world, "Pod", "p", { owner: world.create("Job", "copy", { annotations }) })).toEqual({});
    expect(await labelsOf(world, "Pod", "p-", { annotations })).toEqual({});
    expect(await labelsOf(world, "Pod", "p-", { annotations: tracked("shop:/Pod:tenant/") })).toEqual(argo("shop"));
  });

  test("counts on the topmost object that it names, also on one that is cluster-scoped", async () => {
    const world = inMemory({ roots: ["argocd"] });
    const top = world.create("SchedulingClass", "x", {
      annotations: tracked("outer:cozystack.io/SchedulingClass:elsewhere/x"),
    });
    const owner = world.create("Deployment", "web", {
      owner: top,
      annotations: tracked("inner:apps/Deployment:tenant/web"),
    });
    expect(await labelsOf(world, "Pod", "p", { owner })).toEqual(argo("outer"));
  });
});

test.for([
  ["SchedulingClass", rooted("cozystack.io", "SchedulingClass", "top")],
  ["Node", rooted("", "ConfigMap", "c")],
])("under a cluster-scoped %s", async ([kind, labels]) => {
  const world = inMemory({ roots: ROOT_NAMES });
  const owner = world.create("ConfigMap", "c", { owner: world.create(kind, "top") });
  expect(await labelsOf(world, "Secret", "s", { owner })).toEqual(labels);
});

test("only a Pod with a name and no owner reference is its own root", async () => {
  const world = inMemory({ roots: ["self"] });
  const orphan = { owner: world.draft("ReplicaSet", "gone") };
  const results = [
    ["Pod", "driver"],
    ["Pod", "generated-"],
    ["Pod", "p", orphan],
    ["Secret", "s"],
  ].map(args => labelsOf(world, ...args));
  expect(await Promise.all(results)).toEqual([rooted("", "Pod", "driver"), {}, {}, {}]);
});

test("admission and repair remove the namespace of an earlier root", async () => {
  const { api, clock, namespace, startRepair } = simulate({ LINEAGE_ROOTS: "argocd" });
  const tenant = namespace("tenant");
  const options = { labels: KUSTOMIZATION, annotations: tracked("shop:/Service:tenant/web") };
  expect(lineageOf(await tenant.admit("Service", "web", options))).toEqual(argo("shop"));
  const stored = tenant.create("Service", "web", options);
  startRepair();
  await clock.advance(10_000);
  expect([lineageOf(api.get(stored)), api.events[0].message]).toEqual([
    argo("shop"),
    expect.stringMatching(/apps .* in flux-system to Application.shop/),
  ]);
});

describe("a release's Secret with an operator's reference", () => {
  async function examine({ reference, user, rules, fault } = {}) {
    const world = inMemory(rules);
    const owners = [referenceTo(world.create("ConfigMap", "user", user?.(world)), reference)];
    world.fault = query => query.target.kind === "ConfigMap" && fault;
    return world.examine("Secret", "postgres-db-credentials", { release: world.release("Postgres", "db"), owners });
  }

  test("keeps its application, by an inferred link that shows nothing", async () => {
    expect(await examine()).toMatchObject({ application: { name: "db" }, inferred: true, verdict: { visible: false } });
  });

  test.for([
    ["the reference is a controller's", { reference: { controller: true } }, "unowned"],
    ["inferred links are off", { rules: { inferredLinks: false } }, "unowned"],
    ["the owner cannot be read", { fault: DOWN }, "unknown"],
    ["the owner has an application", { user: world => ({ release: world.release("Redis", "other") }) }, "Redis/other"],
  ])("does not if %s", async ([, options, expected]) => {
    expect(summary(await examine(options))).toBe(expected);
  });
});

test("a kind all in lower case is followed under its served spelling, and a cycle through it ends", async () => {
  const tenant = simulate({ LINEAGE_ROOTS: "owner" }).namespace("tenant");
  const reference = kind => [{ apiVersion: "apps/v1", kind, name: "web" }];
  tenant.create("Deployment", "web", { owners: reference("deployment") });
  const pods = await Promise.all(
    ["deployment", "DEPLOYMENT"].map(kind => tenant.admit("Pod", "p", { owners: reference(kind) })),
  );
  expect(pods.map(pod => [lineageOf(pod), pod.warnings])).toEqual([
    [rooted("apps", "Deployment", "web"), []],
    [{}, []],
  ]);
});

test("a claim is linked to an OpenKruise StatefulSet, which costs no read of an object where that kind is absent", async () => {
  const { api, clock, namespace } = simulate();
  const tenant = namespace("tenant");
  const claim = async index =>
    lineageOf(await tenant.admit("PersistentVolumeClaim", `data-my-db-${index}`, { labels: { app: "db" } }));
  api.fault = ({ path }) => path.includes("kruise") && 404;
  for (let index = 0; index < 20; index++) expect(await claim(index)).toEqual({});
  expect(api.requests.map(({ path }) => path).filter(path => path.includes("kruise"))).toEqual([
    "/apis/apps.kruise.io",
  ]);

  api.fault = () => undefined;
  tenant.create("KruiseSet", "my-db", {
    release: tenant.release("Postgres", "db"),
    spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }] },
  });
  await clock.advance(2000);
  expect(await claim(0)).toEqual(labelled("Postgres", "db"));
});
