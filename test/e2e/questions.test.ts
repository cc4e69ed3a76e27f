// apps, tree and orphans against a real API server.
import { expect, test } from "vitest";
import { runCli } from "../harness/cli.mjs";
import { pathOf } from "../harness/kinds.mjs";
import { fluxLabels, helmAnnotations, labelled } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const suite = useCluster({ shared: true, install: false, kinds: ["Widget"] });

async function ask(tenant, line) {
  const KUBECONFIG = suite.plane.writeKubeconfig(`${tenant.name}.kubeconfig`, undefined, suite.proxy.url);
  const result = await runCli([...line.split(" "), "-n", tenant.name, "-o", "json"], { env: { KUBECONFIG } });
  return { ...result, json: result.stdout && JSON.parse(result.stdout) };
}

const spec = cpu => ({
  containers: [{ name: "main", image: "example.invalid/pause", resources: { limits: { cpu } } }],
});
const flatten = node => [node, ...node.children.flatMap(flatten)];

test("apps counts the Pods that have not finished, and -l narrows the lists", async ({ tenant }) => {
  const owner = await tenant.replicaSet();
  await tenant.create("Pod", "a", { owner, spec: spec("250m"), labels: { tier: "web" } });
  await tenant.create("Pod", "b", { owner, spec: spec("1.5") });
  const done = await tenant.create("Pod", "done", { owner, spec: spec("8") });
  await suite.plane.api(
    "PATCH",
    `${pathOf(done)}/status`,
    { status: { phase: "Succeeded" } },
    "application/merge-patch+json",
  );
  await tenant.create("PersistentVolumeClaim", "data", { owner });

  expect(await ask(tenant, "apps")).toMatchObject({
    code: 0,
    json: { applications: [{ kind: "Postgres", objects: 4, requests: { cpu: 1.75, storage: 2 ** 30 } }] },
  });
  expect((await ask(tenant, "apps -l tier=web")).json.applications).toMatchObject([
    { objects: 1, requests: { cpu: 0.25 } },
  ]);
});

test("tree reads Secrets as metadata alone, also with --all-kinds", async ({ tenant }) => {
  const release = await tenant.release("Postgres", "db");
  await tenant.create("Secret", "shown", { release, labels: labelled("Postgres", "db", true), stringData: { a: "b" } });
  await tenant.create("ConfigMap", "settings", { release });
  await tenant.create("Pod", "p", { release });

  const plain = await ask(tenant, "tree postgres/db");
  expect(flatten(plain.json).slice(2)).toMatchObject([
    { name: "p", state: "Pending" },
    { name: "shown", visible: true },
  ]);
  expect(flatten((await ask(tenant, "tree postgres/db --all-kinds")).json).map(({ name }) => name)).toContain(
    "settings",
  );
  const reads = tenant.reads().filter(({ url }) => url.includes("/secrets"));
  expect(new Set(reads.map(({ headers: { accept } }) => /^[^,]*PartialObjectMetadata[^,]*$/.test(accept)))).toEqual(
    new Set([true]),
  );

  expect(await ask(tenant, "tree cm/settings")).toMatchObject({ code: 0, json: { kind: "ConfigMap", children: [] } });
  expect(await ask(tenant, "tree postgres/absent")).toMatchObject({ code: 1, stdout: "" });
});

test("orphans finds the claim of a deleted StatefulSet, with its age and storage", async ({ tenant }) => {
  const set = tenant.draft("StatefulSet", "db");
  const claim = tenant.draft("PersistentVolumeClaim", "data");
  const stored = await tenant.create("StatefulSet", "db", { spec: { ...set.spec, volumeClaimTemplates: [claim] } });
  const { metadata } = await tenant.create("PersistentVolumeClaim", "data-db-0", { labels: { app: "db" } });
  expect(await ask(tenant, "orphans")).toMatchObject({ code: 0, json: { orphans: [] } });

  await tenant.remove(stored);
  await until(async () => expect(await tenant.list("StatefulSet")).toEqual([]));
  expect(await ask(tenant, "orphans")).toMatchObject({
    code: 1,
    json: { orphans: [{ name: "data-db-0", created: metadata.creationTimestamp, storage: 2 ** 30 }] },
  });
});

test("apps does not call a namespace empty when it may list nothing", async ({ tenant }) => {
  const words = ["apps", "-n", tenant.name, "--as", "nobody"];
  expect(await runCli(words, { env: suite.plane.env })).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("could be listed"),
  });
});

test.for(["apps", "tree postgres/db", "orphans"])(
  "%s names a kind that it may not list, and exits with 3",
  async (line, { tenant }) => {
    await tenant.create("Pod", "p", { owner: await tenant.replicaSet() });
    suite.proxy.fault = ({ url }) => url.includes("/secrets") && { status: 403 };
    expect(await ask(tenant, line)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("no answer for Secret objects"),
    });
  },
);

test("orphans calls nothing an orphan whose users or whose release it may not list", async ({ tenant }) => {
  await tenant.create("PersistentVolumeClaim", "kept", { annotations: helmAnnotations("gone", tenant.name) });
  expect(await ask(tenant, "orphans")).toMatchObject({ code: 1, json: { orphans: [{ name: "kept" }] } });
  for (const [part, note] of [
    ["/cronjobs", "not all that may use it could be listed"],
    ["/configmaps", "could not list Helm's storage"],
  ]) {
    suite.proxy.fault = ({ url }) => url.includes(part) && { status: 403 };
    expect(await ask(tenant, "orphans")).toMatchObject({
      code: 3,
      json: { orphans: [] },
      stderr: expect.stringContaining(note),
    });
  }
  expect((await ask(tenant, "apps --roots helm")).json.applications).toMatchObject([{ name: "gone", gone: null }]);
});

test("orphans searches every kind for a name, in every namespace, and never reads a Secret whole", async ({
  tenant,
}) => {
  const searches = () => suite.proxy.requests.filter(({ url }) => url.includes("/widgets")).length;
  const before = searches();
  expect((await ask(tenant, "orphans")).code).toBe(0);
  expect(searches(), "with no candidate, there is no search").toBe(before);

  const annotations = helmAnnotations("gone", tenant.name);
  for (const name of ["login", "spare"]) await tenant.create("Secret", name, { annotations });
  await tenant.create("Secret", "holder", { stringData: { name: "spare" } });
  const other = await createTenant(suite.plane);
  await other.create("Widget", "w", { spec: { from: `${tenant.name}/login` } });
  expect((await ask(tenant, "orphans --accept unchecked")).json.orphans).toMatchObject([
    { name: "login", doubts: [{ type: "named", by: { kind: "Widget", namespace: other.name, name: "w" } }] },
    { name: "spare", certain: true },
  ]);
  const reads = suite.proxy.requests.filter(({ url }) => url.includes("/secrets"));
  expect(reads.filter(({ headers }) => !/^[^,]*PartialObjectMetadata[^,]*$/.test(headers.accept))).toEqual([]);
});

test("an application that is created during the scan leaves no orphan", async ({ tenant }) => {
  await tenant.create("Secret", "first", { annotations: helmAnnotations("new", tenant.name) });
  await tenant.create("Secret", "second", { labels: fluxLabels("new", tenant.name) });
  expect((await ask(tenant, "orphans")).json.orphans).toHaveLength(2);
  let created;
  const create = () =>
    Promise.all([
      tenant.create("Secret", "sh.helm.release.v1.new.v1", { type: "helm.sh/release.v1" }),
      tenant.create("HelmRelease", "new"),
    ]);
  suite.proxy.fault = ({ url }) => url.includes("/widgets") && { after: (created ??= create()) };
  expect(await ask(tenant, "orphans")).toMatchObject({ code: 0, json: { orphans: [] } });
});

test("a user who may not list volumes gets a note, and no certain claim", async ({ tenant }) => {
  suite.proxy.fault = ({ url }) => url.includes("/persistentvolumes?") && { status: 403 };
  expect(await ask(tenant, "orphans")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("may not list PersistentVolumes"),
  });
  await tenant.create("PersistentVolumeClaim", "kept", { annotations: helmAnnotations("gone", tenant.name) });
  expect((await ask(tenant, "orphans --accept unchecked")).json.orphans).toMatchObject([
    { doubts: [{ type: "data" }] },
  ]);
});

test.for([403, 500])("nothing is certain while a kind answers %s outside the namespace", async (status, { tenant }) => {
  await tenant.create("Secret", "login", { annotations: helmAnnotations("gone", tenant.name) });
  await tenant.create("Widget", "w", { spec: { from: "login" } });
  suite.proxy.fault = ({ url }) => url.startsWith("/apis/example.com/v1/widgets") && { status };
  expect((await ask(tenant, "orphans")).json.orphans[0].doubts).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ type: "named" }),
      { type: "unchecked", by: null, reason: expect.stringContaining("Widget.example.com") },
    ]),
  );
});

test("nothing is certain while the kinds of an API group are not known", async ({ tenant }) => {
  await tenant.create("Secret", "login", { annotations: helmAnnotations("gone", tenant.name) });
  suite.proxy.fault = ({ url }) => url === "/apis/example.com/v1" && { status: 503 };
  expect((await ask(tenant, "orphans")).json.orphans[0].doubts).toContainEqual(
    expect.objectContaining({ type: "unchecked", reason: expect.stringContaining("the kinds of example.com") }),
  );
});

test("tree keeps to the namespace, and says so, for a user who may not list the others", async ({ tenant }) => {
  await tenant.create("Pod", "p", { release: await tenant.create("HelmRelease", "web") });
  suite.proxy.fault = ({ url }) => url.startsWith("/api/v1/pods") && { status: 403 };
  expect(await ask(tenant, "tree helmrelease/web --roots flux,helmrelease")).toMatchObject({
    code: 0,
    json: { children: [{ name: "p" }], onlyNamespace: tenant.name },
    stderr: expect.stringContaining("may not list the others"),
  });
});
