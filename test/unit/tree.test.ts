import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dump } from "../harness/command-line.mjs";
import { argocdAnnotations, definition, helmAnnotations, labelled, referenceTo } from "../harness/objects.mjs";

const outline = ({ kind, name, children }) =>
  `${kind}/${name}${children.length > 0 ? `(${children.map(outline).join(" ")})` : ""}`;
const namesIn = ({ name, children }) => [name, ...children.flatMap(namesIn)];
const secret = name => ({ apiVersion: "v1", kind: "Secret", metadata: { name } });

test("an application's tree goes through every link, and holds nothing of another", async () => {
  const { create, release, workerNode, replicaSet, cli } = dump();
  const from = release("Kubernetes", "dev");
  create("Pod", "launcher", { owner: await workerNode(from), status: { phase: "Running" } });
  create("Secret", "kubeconfig", { release: from, labels: labelled("Kubernetes", "dev", true) });
  create("Pod", "other", { owner: await replicaSet() });

  const { code, json, stderr } = await cli("tree kubernetes/dev -o json");
  expect([code, stderr]).toEqual([0, ""]);
  expect(outline(json)).toMatch(
    /^Kubernetes\/dev\(HelmRelease.*KubevirtMachine\/worker\(VirtualMachine.*launcher\)+ Secret/,
  );
  expect(namesIn(json)).not.toContain("other");
  const { stdout } = await cli("tree kubernetes dev");
  expect(stdout).toMatch(
    /VirtualMachine\/worker {2}\(capk\)[^]*launcher {2}\(owner\) {2}Running[^]*visible to the tenant/,
  );
  expect(outline((await cli("tree vmi/worker -o json")).json)).toBe("VirtualMachineInstance/worker(Pod/launcher)");
});

test("a root that is no object holds the objects that name it, and not their other owners", async () => {
  const { create, cli } = dump({ definitions: [] });
  const annotations = { "argocd.argoproj.io/tracking-id": "argocd_shop:apps/Deployment:tenant/web" };
  const above = create("Widget", "above");
  const owner = create("ReplicaSet", "web-1", {
    owner: create("Deployment", "web", { owner: above, annotations }),
    annotations,
  });
  create("Pod", "p", { owner });
  create("Secret", "beside", { owner: above });
  create("Service", "db", { annotations: helmAnnotations("db", "tenant") });
  const { json } = await cli("tree application/shop -o json");
  expect(outline(json)).toBe("Application/shop(Deployment/web(ReplicaSet/web-1(Pod/p)))");
  expect(json).toMatchObject({ namespace: "argocd", children: [{ link: "argocd", namespace: "tenant" }] });
  expect(outline((await cli("tree release/db -o json")).json)).toBe("Release/db(Service/db)");
});

test("--all-kinds adds what has no labelled object below it", async () => {
  const { create, release, cli } = dump();
  create("ConfigMap", "settings", { release: release("Redis", "a") });
  expect(outline((await cli("tree hr/redis-a -o json")).json)).toBe("HelmRelease/redis-a");
  expect(outline((await cli("tree hr/redis-a -o json --all-kinds")).json)).toBe(
    "HelmRelease/redis-a(ConfigMap/settings)",
  );
});

test("an application with no labelled objects is still found", async () => {
  const { release, cli } = dump();
  release("Redis", "a");
  const { code, json } = await cli("tree redis/a -o json");
  expect([code, outline(json)]).toEqual([0, "Redis/a(HelmRelease/redis-a)"]);
});

test("status 1 is for no such thing, 2 for an ambiguous name, and 3 for a tree that may lack something", async () => {
  const { create, cli } = dump();
  for (const alias of ["Cluster", "PostgresCluster"]) create("Secret", alias, { owner: create(alias, "db") });
  expect(await cli("tree cluster/absent")).toMatchObject({ code: 1, stdout: "" });
  expect(await cli("tree cluster/db")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Cluster.cluster.x-k8s.io"),
  });
  create("Pod", "p", { owner: { apiVersion: "apps/v1", kind: "ReplicaSet", metadata: { name: "r" } } });
  expect(await cli("tree cluster.cluster.x-k8s.io/db")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("Secret/Cluster"),
  });
});

test("long runs are folded, but never the odd one, and never in JSON", async () => {
  const { create, replicaSet, cli } = dump();
  const owner = await replicaSet();
  for (let index = 10; index < 30; index++)
    create("Pod", `p${index}`, { owner, status: { phase: index === 25 ? "Pending" : "Running" } });
  const { stdout } = await cli("tree rs/db-5f7c");
  expect(stdout.match(/p\d+|\d+ more of kind Pod/g)).toEqual(["p10", "p11", "p12", "16 more of kind Pod", "p25"]);
  expect((await cli("tree rs/db-5f7c --expand")).stdout.match(/Pod\//g)).toHaveLength(20);
  expect((await cli("tree rs/db-5f7c -o json")).json.children).toHaveLength(20);
});

test("a name is text in both diagrams", async () => {
  const { create, cli } = dump();
  create("Secret", 'a"];<b>&amp;\\N\n', { owner: create("ConfigMap", "top") });
  expect((await cli("tree cm/top -o dot")).stdout).toContain(
    String.raw`n1 [label="Secret/a\"];<b>&amp;amp;\\N\\u000a\nhidden"];`,
  );
  expect((await cli("tree cm/top -o mermaid")).stdout).toMatch(/^ {2}n1\["Secret\/a[\w#;]+<br>hidden"\]$/m);
});

test("whoever owns whom, the tree has exactly the objects below its top, each once", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.uniqueArray(fc.nat(7), { maxLength: 3 }), { minLength: 8, maxLength: 8 }),
      async owners => {
        const { create, cli } = dump();
        owners.forEach((list, index) =>
          create("Secret", `s${index}`, { owners: list.map(other => referenceTo(secret(`s${other}`))) }),
        );
        const below = new Set([0]);
        for (const top of below) owners.forEach((list, index) => list.includes(top) && below.add(index));
        const { json } = await cli("tree secret/s0 -o json");
        expect(namesIn(json).sort()).toEqual([...below].map(index => `s${index}`).sort());
      },
    ),
    { seed: 1, numRuns: 40 },
  ));

describe("an application of a deploy tool", () => {
  const inNamespace = (namespace, options) => ({ ...options, metadata: { namespace } });
  const tracked = (application, resource, namespace, name) =>
    inNamespace(namespace, { annotations: argocdAnnotations(application, resource, namespace, name) });

  function withArgoCd() {
    const { create, cli } = dump({ namespace: "argocd", definitions: [] });
    const status = { controllerNamespace: "argocd" };
    create("Application", "root", { status });
    for (const namespace of ["argocd", "team"])
      create("Application", "api", { ...tracked("root", "argoproj.io/Application", namespace, "api"), status });
    create("Service", "a", tracked("api", "/Service", "shop", "a"));
    create("Service", "b", tracked("api", "/Service", "edge", "b"));
    create("Service", "c", tracked("team_api", "/Service", "edge", "c"));
    return cli;
  }

  test("has its objects of every namespace, and the applications that it deploys", async () => {
    const cli = withArgoCd();
    expect(outline((await cli("tree application/api -n team -o json")).json)).toBe("Application/api(Service/c)");
    const { json, stderr } = await cli("tree application/root -n argocd -o json");
    expect([outline(json), json.onlyNamespace, stderr]).toEqual([
      "Application/root(Application/api(Service/b Service/a) Application/api(Service/c))",
      null,
      "",
    ]);
  });

  test("says when -n has cut it short, and is never chosen from two in silence", async () => {
    const cli = withArgoCd();
    const { json, stderr } = await cli("tree application/api -n shop -o json");
    expect([outline(json), json.onlyNamespace]).toEqual(["Application/api(Service/a)", "shop"]);
    expect(stderr).toContain("only the objects in namespace shop");
    for (const flags of ["", "-n edge"])
      expect(await cli(`tree application/api ${flags}`)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("argocd, team"),
      });
    expect((await cli("tree application/root --roots owner")).stderr).toContain("only with the root argocd");
  });

  test("under Flux leads from the Kustomization through a release with a targetNamespace", async () => {
    const { create, cli } = dump({ namespace: "flux", definitions: [] });
    create("Kustomization", "apps");
    const labels = { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux" };
    create("Secret", "hook", inNamespace("shop", { release: create("HelmRelease", "central", { labels }) }));
    expect(outline((await cli("tree kustomization/apps -n flux -o json")).json)).toBe(
      "Kustomization/apps(HelmRelease/central(Secret/hook))",
    );
  });
});

test("a node pool's tree says where the machines are that its cluster has adopted", async () => {
  const { create, release, workerNode, cli } = dump({
    definitions: ["Kubernetes", "Pool"].map(kind => definition(kind)),
  });
  const node = await workerNode(release("Kubernetes", "dev"), "gpu", "tenant", release("Pool", "gpu"));
  create("Pod", "launcher", { owner: node });
  expect((await cli("tree pool/gpu")).stderr).toMatch(/deploys MachineDeployment\/gpu.* tree of Kubernetes\/dev\n$/);
  expect(await cli("tree kubernetes/dev")).toMatchObject({ stderr: "", stdout: expect.stringContaining("launcher") });
});
