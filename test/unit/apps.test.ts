import fc from "fast-check";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { toDetails } from "../../lib/cli/source/details";
import { parseQuantity } from "../../lib/cli/source/requests";
import { podRequests } from "../../lib/cli/source/requests";
import { parseLabelSelector } from "../../lib/cli/source/label-selector";
import { cli, dump } from "../harness/command-line.mjs";
import { argocdAnnotations, helmAnnotations, referenceTo } from "../harness/objects.mjs";

const asking = (cpu, memory, more) => ({ resources: { requests: { cpu, memory } }, ...more });
const sidecar = cpu => asking(cpu, undefined, { restartPolicy: "Always" });
const podSpec = (cpu, memory) => ({ spec: { containers: [asking(cpu, memory)] } });
const millicoresOf = requests => new Map(requests).get("cpu") ?? 0;
const rows = ({ json }) => json.applications.map(({ kind, name, objects }) => `${kind}/${name} ${objects}`);

test.each([
  ["1.1", 3, 1100],
  ["250m", 3, 250],
  [0.5, 3, 500],
  ["100u", 3, 1],
  ["1.5Gi", 0, 1.5 * 2 ** 30],
  ["129e6", 0, 129e6],
  ["1E", 0, 1e18],
  ["2k", 0, 2000],
  ["1288490188800m", 0, 1288490189],
  ["1GB", 0, NaN],
  ["-1", 0, NaN],
  [null, 0, NaN],
])("the quantity %j at scale %i is %d", (text, scale, value) => expect(parseQuantity(text, scale)).toBe(value));

// With a pattern that backtracks, this would take an hour.
test("a megabyte of digits is no quantity", () => expect(parseQuantity(`${"1".repeat(2 ** 20)}x`)).toBeNaN());

test.each([
  ["containers add up", { containers: [asking("1"), asking("2")] }, 3],
  ["the largest init container may win", { containers: [asking("1")], initContainers: [asking("4"), asking("3")] }, 4],
  ["sidecars run beside containers", { containers: [asking("1")], initContainers: [sidecar("2")] }, 3],
  ["and beside later init containers", { initContainers: [sidecar("2"), asking("4"), sidecar("1")] }, 6],
  ["overhead is added", { containers: [asking("1")], overhead: { cpu: "2" } }, 3],
  ["Pod-level requests replace the sum", { containers: [asking("1")], ...asking("5"), overhead: { cpu: 1 } }, 6],
  ["but only for their resource", { containers: [asking("1")], ...asking(undefined, "1Gi") }, 1],
  ["a limit stands in for a request", { containers: [{ resources: { limits: { cpu: "2" } } }] }, 2],
])("requests are the scheduler's: %s", (_, spec, cores) =>
  expect(millicoresOf(podRequests({ spec }))).toBe(cores * 1000),
);

test.each([
  ["a larger size that is still pending", "3", "1", "1", "Deferred", 3],
  ["a larger size that cannot be had", "1000", "1", "1", "Infeasible", 1],
  ["a smaller size that is not yet in effect", "1", "4", "1", undefined, 4],
  ["a size that the node has set aside", "1", "1", "2", undefined, 2],
])("a resize counts as for the scheduler: %s", (_, wanted, actual, allocated, reason, cores) => {
  const containerStatuses = [asking(actual, undefined, { name: "a", allocatedResources: { cpu: allocated } })];
  const status = { containerStatuses, conditions: reason && [{ type: "PodResizePending", reason }] };
  expect(millicoresOf(podRequests({ spec: { containers: [asking(wanted, undefined, { name: "a" })] }, status }))).toBe(
    cores * 1000,
  );
});

test.each([
  ["a larger size that cannot be had", "64", "2", "Infeasible", 2],
  ["a smaller size that is not yet in effect", "1", "8", undefined, 8],
])("so does a resize of the whole Pod: %s", (_, wanted, actual, reason, cores) => {
  const status = asking(actual, undefined, { conditions: reason && [{ type: "PodResizePending", reason }] });
  expect(millicoresOf(podRequests({ spec: asking(wanted), status }))).toBe(cores * 1000);
});

test.each([
  ["Succeeded", 0],
  ["Failed", 0],
  ["Pending", 1000],
  [undefined, 1000],
])("a Pod in phase %s counts %i millicores", (phase, millicores) => {
  const details = toDetails({ ...podSpec("1"), status: { phase } }, { group: "", kind: "Pod" });
  expect(millicoresOf(details.requests)).toBe(millicores);
});

test.each([
  ["a=1", true],
  ["a == 1, b", true],
  ["a!=1", false],
  ["c!=1", true],
  ["a in (2, 1),!c", true],
  ["a notin (1)", false],
  ["b=", true],
  ["a>0,a<2", true],
  ["constructor", false],
])("the selector %j gives %s", (text, matches) =>
  expect(parseLabelSelector(text).matches({ a: "1", b: "" })).toBe(matches),
);

describe("apps", () => {
  test("sums are exact, the largest comes first, and the rest has a row", async () => {
    const { create, release, cli } = dump();
    const [db, cache] = [release("Postgres", "db"), release("Redis", "cache")];
    for (const name of ["a", "b", "c"]) create("Pod", name, { release: db, ...podSpec("100m", "1Mi") });
    create("Pod", "d", { release: cache, labels: { tier: "cache" }, ...podSpec("200m", "1Gi") });
    create("PersistentVolumeClaim", "stray");

    const result = await cli("apps -o json");
    expect(result).toMatchObject({ code: 0, stderr: "" });
    expect(result.json).toMatchObject({
      applications: [
        { name: "db", namespace: "tenant", requests: { cpu: 0.3, memory: 3 * 2 ** 20 } },
        { name: "cache" },
      ],
      unattributed: { objects: 1, requests: { cpu: 0, storage: 2 ** 30 } },
    });
    expect(rows(await cli("apps -o json --sort-by memory"))).toEqual(["Redis/cache 1", "Postgres/db 3"]);
    expect(rows(await cli("apps -o json -l tier=cache"))).toEqual(["Redis/cache 1"]);
  });

  test("every root is used only where there is no Cozystack and none is set, even in default", async () => {
    const build = options => {
      const made = dump({ namespace: "default", ...options });
      made.create("Pod", "p", { owner: made.create("Deployment", "web") });
      return made.cli;
    };
    const plain = build({ definitions: [] });
    expect(rows(await plain("apps -o json"))).toEqual(["Deployment/web 1"]);
    expect(rows(await plain("apps -o json --roots helm"))).toEqual([]);
    expect(rows(await plain("apps -o json", { env: { LINEAGE_ROOTS: "cozystack" } }))).toEqual([]);
    expect(rows(await build({})("apps -o json"))).toEqual([]);
  });

  test("an Argo CD application is one row across namespaces, and a Helm release is not", async () => {
    const objects = ["a", "b"].flatMap(namespace => {
      const { create, objects } = dump({ namespace, definitions: [] });
      create("Service", "web", { annotations: { "argocd.argoproj.io/tracking-id": `shop:/Service:${namespace}/web` } });
      create("Service", "db", { annotations: helmAnnotations("db", namespace) });
      return objects;
    });
    expect((await cli("apps -f - -o json --sort-by name", { input: { objects } })).json.applications).toMatchObject([
      { name: "shop", root: "argocd", namespace: null, namespaces: ["a", "b"] },
      { name: "db", namespace: "a" },
      { name: "db", namespace: "b" },
    ]);
  });

  test("what cannot be told is named, and gives status 3", async () => {
    const { create, cli } = dump();
    create("Pod", "a", {
      owners: [referenceTo({ apiVersion: "apps/v1", kind: "ReplicaSet", metadata: { name: "r" } })],
    });
    create("Pod", "b", podSpec("two"));
    const { code, stderr, json } = await cli("apps -o json");
    expect([code, json.unattributed]).toMatchObject([3, { objects: 2, requests: { cpu: 0, memory: 0, storage: 0 } }]);
    expect(stderr).toMatch(/Pod\/a .*ReplicaSet\/r.*\n.*Pod\/b .*not a quantity/);
  });

  test("GPUs are shown, and what is not scheduled stands apart and has no share", async () => {
    const { create, cli } = dump({ definitions: [] });
    const withGpu = cpu => ({ containers: [{ resources: { requests: { cpu }, limits: { "nvidia.com/gpu": 2 } } }] });
    create("Pod", "runs", { spec: withGpu("1") });
    create("Pod", "waits", {
      spec: withGpu("500"),
      status: { phase: "Pending" },
    });
    const amounts = cpu => ({ cpu, memory: 0, storage: 0, extended: { "nvidia.com/gpu": 2 } });
    expect((await cli("apps -o json")).json.applications).toMatchObject([
      { name: "runs", requests: amounts(1), unscheduled: { cpu: 0 } },
      { name: "waits", requests: amounts(500), unscheduled: amounts(500) },
    ]);
    expect((await cli("apps")).stdout).toMatch(
      /nvidia.com\/gpu[^]*runs .*100%\n.*waits .* 0%\n +not scheduled +500 +0 +0 +2\n/,
    );
    expect((await cli("apps -o csv")).stdout).toMatch(
      /,nvidia.com\/gpu,pods_without_requests\n.*\n.*waits,1,500,0,0,tenant,false,500,0,2,0\n/,
    );
  });

  test("a Pending Pod that has a node counts as scheduled", async () => {
    const { create, cli } = dump({ definitions: [] });
    create("Pod", "pulls", { spec: { nodeName: "a", containers: [asking("2")] }, status: { phase: "Pending" } });
    expect((await cli("apps -o json")).json.applications).toMatchObject([
      { requests: { cpu: 2 }, unscheduled: { cpu: 0 } },
    ]);
  });

  test("the Pods that run and request nothing are counted", async () => {
    const { create, cli } = dump({ definitions: [] });
    const owner = create("Deployment", "web");
    for (const phase of ["Running", "Pending", "Succeeded"])
      create("Pod", phase.toLowerCase(), { owner, spec: { containers: [{}] }, status: { phase } });
    create("Pod", "asks", { owner, ...podSpec(undefined, "1Mi") });
    expect((await cli("apps -o json")).json.applications).toMatchObject([{ podsWithoutRequests: 2 }]);
    expect((await cli("apps")).stdout).toMatch(/Pods with no requests +2\n/);
  });

  test("a ResourceClaim's devices count once, by driver, and a dump without the claims says so", async () => {
    const { create, cli, objects } = dump({ definitions: [] });
    const owner = create("Deployment", "train");
    create("Pod", "a", { owner, spec: { resourceClaims: [{ resourceClaimName: "shared" }] } });
    create("Pod", "b", { owner, status: { resourceClaimStatuses: [{ resourceClaimName: "shared" }] } });
    expect(await cli("apps")).toMatchObject({ code: 3, stderr: expect.stringContaining("ResourceClaims") });
    const results = ["0", "1", "2"].map(device => ({
      driver: "gpu.example.com",
      pool: "a",
      device,
      adminAccess: device === "2",
    }));
    objects.push({
      apiVersion: "resource.k8s.io/v1",
      kind: "ResourceClaim",
      metadata: { name: "shared", namespace: "tenant" },
      status: { allocation: { devices: { results } } },
    });
    expect((await cli("apps -o json")).json.applications[0].requests.extended).toEqual({ "gpu.example.com": 2 });
  });

  test("an application is marked when its own record is gone, and not where that cannot be checked", async () => {
    const { create, cli } = dump({ namespace: "argocd", definitions: [] });
    for (const name of ["live", "old"])
      create("Service", name, { annotations: argocdAnnotations(name, "/Service", "argocd", name) });
    const marks = async () => (await cli("apps -o json")).json.applications.map(({ gone }) => gone);
    expect(await marks()).toEqual([null, null]);
    create("Application", "live");
    expect(await marks()).toEqual([false, true]);
    expect((await cli("apps")).stdout).toContain("Application/old (gone)");
  });

  test("tracking by label is named only where an Application lists the object", async () => {
    const { create, cli } = dump({ definitions: [] });
    for (const name of ["shop", "chart"]) create("Service", name, { labels: { "app.kubernetes.io/instance": name } });
    create("Application", "chart");
    expect((await cli("apps")).stderr).toBe("");
    create("Application", "shop", { status: { resources: [{ kind: "Service", namespace: "tenant", name: "shop" }] } });
    expect((await cli("apps")).stderr).toMatch(/tracks shop by label.*resourceTrackingMethod: annotation/);
  });

  function withReleases(names) {
    const { create, cli } = dump({ definitions: [] });
    names.forEach((name, index) => create("Service", `s${index}`, { annotations: helmAnnotations(name, "tenant") }));
    return cli;
  }

  test.each([
    ["=1+1", "'=1+1"],
    ["@SUM(A1)", "'@SUM(A1)"],
    [" -2", `"' -2"`],
    ["a;+1", `"a;'+1"`],
    ['a",=1', '"a"",=1"'],
    ["a\n=1", "a\\u000a=1"],
  ])("in CSV the name %j is the text %s", async (name, cell) =>
    expect((await withReleases([name])("apps -o csv")).stdout.split("\n")[1]).toBe(
      `tenant,helm.sh,Release,${cell},1,0,0,0,tenant,,0,0,0`,
    ),
  );

  test("YAML says what JSON says, for any names and any length", async () => {
    const odd = ["no", "1e3", "0755", "~", "a: b", "\u202e", "\u{e0041}", "x\ny"];
    const cli = withReleases([...odd, ...fc.sample(fc.string({ minLength: 4 }), { seed: 1, numRuns: 600 })]);
    const { stdout } = await cli("apps -o yaml");
    expect(load(stdout)).toEqual((await cli("apps -o json")).json);
    expect(stdout).toContain('name: "no"');
  });
});
