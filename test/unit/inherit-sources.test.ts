// Each source through admission, repair and the command line, which must agree.
import { describe, expect, test } from "vitest";
import { admissionPermissions } from "../../lib/cli/commands/doctor/permissions";
import { readSettings } from "../../lib/settings/settings";
import { cli } from "../harness/command-line.mjs";
import {
  argocdAnnotations,
  fluxLabels,
  helmAnnotations,
  helmRevision,
  kustomizationLabels,
} from "../harness/objects.mjs";
import { sample } from "../harness/metrics.mjs";
import { simulate } from "../harness/simulation.mjs";

const TEAM = "lineage.pepr.dev/inherited.team";
const EVERYTHING = { LINEAGE_ROOTS: "all", LINEAGE_INHERITED_LABELS: "team" };
const team = value => ({ labels: { team: value } });
const ofShop = { annotations: argocdAnnotations("shop", "apps/Deployment", "tenant", "web") };
const ofBlog = { annotations: helmAnnotations("blog", "tenant") };
const childOf = (parent, name, kind = "Application") => ({
  annotations: argocdAnnotations(parent, `argoproj.io/${kind}`, "argocd", name),
});

function setUp(environment) {
  const env = { ...EVERYTHING, ...environment };
  const world = simulate(env);
  const [tenant, argocd, flux] = ["tenant", "argocd", "flux"].map(name => world.namespace(name));
  const { api, clock } = world;
  const podOf = options => tenant.create("Pod", "p", { owner: tenant.create("Deployment", "web", options) });
  async function settled(pod) {
    await clock.advance(10_000);
    return api.get(pod).metadata.labels?.[TEAM];
  }
  async function admitted(pod) {
    const admitting = world.admit(pod);
    await clock.advance(100);
    return (await admitting).metadata;
  }
  async function answers(pod) {
    const { json } = await cli("explain pod/p -n tenant -f - -o json", { input: { objects: api.all() }, env });
    const withoutWatches = (await admitted(pod)).labels?.[TEAM];
    world.startRepair();
    return new Set([json.inherited[0].value ?? undefined, withoutWatches, await settled(pod)]);
  }
  return { ...world, tenant, argocd, flux, podOf, settled, admitted, answers };
}

const CASES = {
  "the parent of an app of apps": ({ argocd }) => {
    argocd.create("Application", "top", team("far"));
    argocd.create("Application", "all", { ...team("found"), ...childOf("top", "all") });
    argocd.create("Application", "shop", childOf("all", "shop"));
    return ofShop;
  },
  "the Application that deploys an ApplicationSet": ({ argocd }) => {
    argocd.create("Application", "all", team("found"));
    argocd.create("Application", "shop", {
      owner: argocd.create("ApplicationSet", "set", childOf("all", "set", "ApplicationSet")),
    });
    return ofShop;
  },
  "an ApplicationSet, before the AppProject": ({ argocd }) => {
    argocd.create("AppProject", "retail", team("far"));
    const owner = argocd.create("ApplicationSet", "set", team("found"));
    argocd.create("Application", "shop", { owner, spec: { project: "retail" } });
    return ofShop;
  },
  "the AppProject, after parents that form a cycle": ({ argocd }) => {
    argocd.create("AppProject", "retail", team("found"));
    argocd.create("Application", "all", { ...childOf("shop", "all"), spec: { project: "other" } });
    argocd.create("Application", "shop", { ...childOf("all", "shop"), spec: { project: "retail" } });
    return ofShop;
  },
  "a parent Kustomization": ({ flux }) => {
    flux.create("Kustomization", "cluster", team("found"));
    flux.create("Kustomization", "apps", { labels: kustomizationLabels("cluster", "flux") });
    return { labels: kustomizationLabels("apps", "flux") };
  },
  "the Kustomization of a HelmRelease in the same namespace": ({ flux, tenant }) => {
    flux.create("Kustomization", "apps", team("found"));
    tenant.create("HelmRelease", "web", { labels: kustomizationLabels("apps", "flux") });
    return { labels: fluxLabels("web", "tenant") };
  },
  "the Helm release that installs an Application": ({ argocd }) => {
    argocd.create("Secret", ...helmRevision("apps", 1, { team: "found" }));
    argocd.create("Application", "shop", { annotations: helmAnnotations("apps", "argocd") });
    return ofShop;
  },
  "the newest revision of a release, before the Namespace": ({ api, tenant }) => {
    api.patch(tenant.namespace, { metadata: team("far") });
    tenant.create("Secret", ...helmRevision("blog", 9, { team: "older" }));
    tenant.create("Secret", ...helmRevision("blog", 10, { team: "found" }));
    tenant.create("Secret", ...helmRevision("blog.v11", 12, { team: "other" }));
    return ofBlog;
  },
};

describe.each(Object.keys(CASES))("%s", name => {
  test("gives its value", async () => {
    const world = setUp();
    expect(await world.answers(world.podOf(CASES[name](world)))).toEqual(new Set(["found"]));
  });

  test("is neither read nor watched while its source is off", async () => {
    const world = setUp({ LINEAGE_INHERIT_FROM: "owners,root,namespace" });
    const pod = world.podOf(CASES[name](world));
    world.startRepair();
    expect(await world.settled(pod)).not.toBe("found");
    expect(world.api.requests.filter(({ path }) => /applicationsets|owner%3Dhelm/.test(path))).toEqual([]);
  });

  test("costs a warm admission no request, and repair follows a change of it", async () => {
    const world = setUp();
    const { api, clock } = world;
    const pod = world.podOf(CASES[name](world));
    void world.startAdmission();
    await clock.advance(1000);
    await world.admitted(pod);
    const before = api.requests.length;
    expect((await world.admit(pod)).metadata.labels[TEAM]).toBe("found");
    expect(api.requests.slice(before)).toEqual([]);

    world.startRepair();
    expect(await world.settled(pod)).toBe("found");
    api.patch(
      api.all().find(({ metadata }) => metadata.labels?.team === "found"),
      { metadata: team("changed") },
    );
    expect(await world.settled(pod)).toBe("changed");
  });
});

test("a chain of parents that is too long ends quietly, and an owner with another UID is no parent", async () => {
  const { argocd, podOf, answers, logs } = setUp();
  const stranger = { ...argocd.create("ApplicationSet", "set", team("stranger")), metadata: { name: "set", uid: "x" } };
  argocd.create("Application", "shop", { ...childOf("p0", "shop"), owner: stranger });
  for (let level = 0; level < 40; level++)
    argocd.create("Application", `p${level}`, {
      ...childOf(`p${level + 1}`, `p${level}`),
      ...(level > 30 && team("far")),
    });
  expect(await answers(podOf(ofShop))).toEqual(new Set([undefined]));
  expect(logs.filter(line => /could not/i.test(line))).toEqual([]);
});

test("doctor asks for the right to list Secrets only while the source release is on", () => {
  const asks = environment => admissionPermissions(readSettings({ ...EVERYTHING, ...environment }));
  const listSecrets = { verb: "list", group: "", resource: "secrets" };
  expect(asks({})).toContainEqual(listSecrets);
  expect(asks({ LINEAGE_INHERIT_FROM: "parents" })).not.toContainEqual(listSecrets);
});

test("Helm's own keys do not count", async () => {
  const { tenant, podOf, answers } = setUp({ LINEAGE_INHERITED_LABELS: "team=owner" });
  tenant.create("Secret", ...helmRevision("blog", 1));
  expect(await answers(podOf(ofBlog))).toEqual(new Set([undefined]));
});

test("a release's name from an annotation cannot change the selector", async () => {
  const { api, podOf, admitted } = setUp();
  await admitted(podOf({ annotations: helmAnnotations("x,team=web", "tenant") }));
  expect(api.requests.filter(({ path }) => path.includes("secrets"))).toEqual([]);
});

test("a deleted revision gives way to the one before it", async () => {
  const { api, tenant, podOf, settled, startRepair } = setUp();
  const [, second] = ["web", "data"].map((value, index) =>
    tenant.create("Secret", ...helmRevision("blog", index + 1, { team: value })),
  );
  const pod = podOf(ofBlog);
  startRepair();
  expect(await settled(pod)).toBe("data");
  api.remove(second);
  expect(await settled(pod)).toBe("web");
});

test.each([
  ["Application", ofShop, ({ argocd }, name) => argocd.create("Application", name ?? "shop", team("web"))],
  [
    "release",
    ofBlog,
    ({ tenant }, name) => tenant.create("Secret", ...helmRevision(name ?? "blog", 1, { team: "web" })),
  ],
])("a value outlives its %s while the cluster has others, unless an owner gives one", async (_, marks, create) => {
  const world = setUp();
  const { api, tenant, settled } = world;
  api.patch(tenant.namespace, { metadata: team("platform") });
  const [record, other] = [create(world), create(world, "other")];
  const pod = world.podOf(marks);
  world.startRepair();
  expect(await settled(pod)).toBe("web");

  api.remove(record);
  expect(await settled(pod)).toBe("web");
  expect((await world.admitted(api.get(pod))).labels[TEAM]).toBe("web");
  const { json } = await cli("apps --by team -f - -o json", { input: { objects: api.all() }, env: EVERYTHING });
  expect(json.groups.find(({ value }) => value === "web").applications).toHaveLength(1);

  api.patch(tenant.draft("Deployment", "web"), { metadata: team("data") });
  expect(await settled(pod)).toBe("data");
  api.patch(tenant.draft("Deployment", "web"), { metadata: team(null) });
  expect(await settled(pod)).toBe("data");
  api.remove(other);
  expect(await settled(pod)).toBe("platform");
});

describe("Argo CD's namespace", () => {
  function inGitOps(world) {
    const gitops = world.namespace("openshift-gitops");
    gitops.create("AppProject", "retail", team("web"));
    gitops.create("Application", "shop", { spec: { project: "retail" } });
    return world.podOf(ofShop);
  }

  test("is the one that has AppProjects", async () => {
    const world = setUp();
    expect(await world.answers(inGitOps(world))).toEqual(new Set(["web"]));
  });

  test("is not guessed among several, and repair follows when one is left", async () => {
    const world = setUp();
    const pod = inGitOps(world);
    const second = world.argocd.create("AppProject", "default");
    expect((await world.admit(pod)).warnings).toEqual([expect.stringContaining("Set LINEAGE_ARGOCD_NAMESPACE")]);
    world.startRepair();
    expect(await world.settled(pod)).toBeUndefined();
    world.api.remove(second);
    expect(await world.settled(pod)).toBe("web");
  });
});

test.each([
  ["Application", "shop", ({ argocd }) => argocd.create("Application", "shop", team("found"))],
  ["Kustomization", "apps", ({ flux }) => flux.create("Kustomization", "apps", team("found"))],
  ["Release", "blog", ({ tenant }) => tenant.create("Secret", ...helmRevision("blog", 1, { team: "found" }))],
])("of three tools' marks, those of the %s that exists win", async (kind, name, create) => {
  const world = setUp();
  create(world);
  const pod = world.podOf({
    labels: kustomizationLabels("apps", "flux"),
    annotations: { ...ofShop.annotations, ...ofBlog.annotations },
  });
  expect(await world.answers(pod)).toEqual(new Set(["found"]));
  expect(world.api.get(pod).metadata.labels).toMatchObject({
    "lineage.pepr.dev/root.kind": kind,
    "lineage.pepr.dev/root.name": name,
  });
});

test("a source that cannot be read warns, is logged and is counted, and the root is still written", async () => {
  const { api, argocd, podOf, admit, logs, context } = setUp();
  argocd.create("Application", "shop", team("web"));
  api.fault = ({ path }) => path.includes("/applications") && 403;
  const { metadata, warnings } = await admit(podOf(ofShop));
  expect(metadata.labels).toMatchObject({ "lineage.pepr.dev/root.name": "shop" });
  expect(warnings).toEqual([expect.stringMatching(/inherited labels not decided.*Application/)]);
  expect(logs.join()).toContain("inherited labels not decided");
  expect(sample(await context.metrics.page(), "pepr_lineage_unknown_total", { cause: "forbidden" })).toBe(1);
});

test("a release's revisions are read by name, and none is kept once it is superseded", async () => {
  const { api, clock, tenant, podOf, admitted, startAdmission, context } = setUp();
  const watched = async () => sample(await context.metrics.page(), "pepr_lineage_watched_objects");
  let revision = tenant.create("Secret", ...helmRevision("blog", 1, { team: "t1" }));
  const pod = podOf(ofBlog);
  const homeless = tenant.create("Pod", "q", { annotations: helmAnnotations("no-storage", "tenant") });
  void startAdmission();
  await clock.advance(1000);
  const [before, kept] = [api.requests.length, await watched()];
  for (let version = 2; version < 6; version++) {
    api.patch(revision, { metadata: { labels: { status: "superseded" } } });
    revision = tenant.create("Secret", ...helmRevision("blog", version, { team: `t${version}` }));
    await clock.advance(3000);
    const relabelled = { ...pod, metadata: { ...pod.metadata, labels: { [TEAM]: "old" } } };
    expect((await admitted(relabelled)).labels[TEAM]).toBe(`t${version}`);
    await admitted(homeless);
  }
  expect(api.requests.slice(before).filter(({ path }) => /secrets.*labelSelector/.test(path))).toEqual([]);
  expect(await watched()).toBe(kept);
});

test("without a watch, the newest revision is found past the first page", async () => {
  const { tenant, podOf, admitted } = setUp();
  for (let version = 100; version <= 250; version++)
    tenant.create("Secret", ...helmRevision("blog", version, { status: "failed", team: `t${version}` }));
  expect((await admitted(podOf(ofBlog))).labels[TEAM]).toBe("t250");
});

test("explain says where the install's settings give another value", async () => {
  const { api, tenant, podOf, namespace } = setUp();
  tenant.create("Secret", ...helmRevision("blog", 1, { team: "data" }));
  podOf(ofBlog);
  const env = Object.entries({ ...EVERYTHING, LINEAGE_INHERIT_FROM: "owners" }).map(([name, value]) => ({
    name,
    value,
  }));
  namespace("pepr-system").create("Deployment", "pepr-lineage", {
    spec: { template: { spec: { containers: [{ name: "server", env }] } } },
  });
  const { stderr } = await cli("explain pod/p -n tenant -f -", {
    input: { objects: api.all() },
    env: { LINEAGE_INHERIT_FROM: "all" },
  });
  expect(stderr).toContain(`the installed module gives ${TEAM} no value`);
});

describe("an annotation", () => {
  const settings = { LINEAGE_INHERITED_LABELS: "team=annotation:example.com/owner" };
  const owned = value => ({ annotations: { "example.com/owner": value }, labels: { "example.com/owner": "label" } });

  test("gives a value, and a label of that key does not", async () => {
    const { podOf, answers } = setUp(settings);
    expect(await answers(podOf(owned("web")))).toEqual(new Set(["web"]));
  });

  test("that is no label value is shortened, and its full value comes and goes with the label", async () => {
    const { api, tenant, podOf, settled, admitted, startRepair } = setUp(settings);
    const pod = podOf(owned("group:default/web"));
    const full = { labels: { [TEAM]: expect.stringMatching(/^group-default-web-\w{10}$/) } };
    expect(await admitted(pod)).toMatchObject({ ...full, annotations: { [TEAM]: "group:default/web" } });
    startRepair();
    for (const [value, kept] of [["a b", "a b"], ["web"], ["c d", "c d"], ["x".repeat(2000)], ["e f", "e f"], [null]]) {
      api.patch(tenant.draft("Deployment", "web"), { metadata: owned(value) });
      expect([Boolean(await settled(pod)), api.get(pod).metadata.annotations?.[TEAM]]).toEqual([Boolean(value), kept]);
    }
  });
});

describe("the values that an earlier Pod of the same controller got", () => {
  async function withFirstPod(options = ofShop) {
    const world = setUp({ LINEAGE_INHERITED_LABELS: "team,cost" });
    const application = world.argocd.create("Application", "shop", { labels: { team: "web", cost: "1" } });
    const owner = world.tenant.create("Deployment", "web", options);
    void world.startAdmission();
    await world.clock.advance(1000);
    const teamOf = async (labels, namespace = world.tenant, of = owner) =>
      (await namespace.admit("Pod", "p", { owner: of, labels })).metadata.labels[TEAM];
    const hits = async () =>
      sample(await world.context.metrics.page(), "pepr_lineage_cache_lookups_total", { result: "hit" });
    return { ...world, application, owner, teamOf, hits };
  }

  test("spare the next Pod the lookups of the sources", async () => {
    const { argocd, clock, teamOf, hits } = await withFirstPod();
    argocd.create("AppProject", "default");
    await clock.advance(10);
    await teamOf();
    const first = await hits();
    expect(await teamOf()).toBe("web");
    expect([first, (await hits()) - first]).toEqual([2, 1]);
  });

  test("never hide a Pod's own value, a label that the earlier Pod had itself, or a change", async () => {
    const { api, argocd, clock, application, teamOf } = await withFirstPod();
    argocd.create("AppProject", "default");
    await clock.advance(10);
    expect([await teamOf({ team: "own" }), await teamOf(), await teamOf({ team: "own" })]).toEqual([
      "own",
      "web",
      "own",
    ]);
    api.patch(application, { metadata: team("data") });
    await clock.advance(10);
    expect(await teamOf()).toBe("data");
  });

  test("never stand in for those of the Application that a Pod names itself", async () => {
    const { argocd, tenant, clock, owner, teamOf } = await withFirstPod({});
    argocd.create("AppProject", "default");
    await clock.advance(10);
    const annotations = argocdAnnotations("shop", "/Pod", "tenant", "p");
    expect(await teamOf()).toBeUndefined();
    expect((await tenant.admit("Pod", "p", { owner, annotations })).metadata.labels[TEAM]).toBe("web");
    expect(await teamOf()).toBeUndefined();
  });

  test("end when the watch of a source is down", async () => {
    const { api, argocd, clock, application, teamOf } = await withFirstPod();
    argocd.create("AppProject", "default");
    await clock.advance(10);
    expect(await teamOf()).toBe("web");
    api.fault = ({ path }) => /\/v1alpha1\/applications/.test(path) && 500;
    api.dropWatches();
    await clock.advance(10);
    await teamOf();
    api.patch(application, { metadata: team("data") });
    await clock.advance(120_000);
    expect(await teamOf()).toBe("data");
  });

  test("stay in their namespace, though an owner may be shared", async () => {
    const { namespace, clock, teamOf } = await withFirstPod();
    const [one, other] = ["one", "other"].map(name => namespace(name, { team: name, cost: "1" }));
    const owner = namespace("shared").namespace;
    await clock.advance(10);
    expect([await teamOf({}, one, owner), await teamOf({}, other, owner)]).toEqual(["one", "other"]);
  });
});
