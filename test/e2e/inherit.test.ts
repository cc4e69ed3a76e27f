import { expect, test } from "vitest";
import { profile } from "../harness/build.mjs";
import { argocdAnnotations, helmAnnotations } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { ask } from "../harness/questions.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const TEAM = "lineage.pepr.dev/inherited.team";
const OWNER = "lineage.pepr.dev/inherited.owner";
const env = { LINEAGE_INHERITED_LABELS: "team, annotation:example.com/owner" };
const suite = useCluster({
  gitops: profile("any-cluster"),
  kinds: ["Application", "ApplicationSet", "AppProject", "Kustomization"],
  env,
});

test("a Pod gets its Application's label and follows it, to the Namespace's, the project's and none", async ({
  tenant,
}) => {
  const argocd = await createTenant(suite.plane, { name: "argocd" });
  const application = await argocd.create("Application", "shop", {
    labels: { team: "web" },
    spec: { project: "retail" },
  });
  const project = await argocd.create("AppProject", "retail", { labels: { team: "retail" } });
  const annotations = argocdAnnotations("shop", "apps/Deployment", tenant.name, "web");
  const pod = await tenant.create("Pod", "p", { owner: await tenant.create("Deployment", "web", { annotations }) });
  expect(pod.metadata.labels[TEAM]).toBe("web");

  const watcher = await suite.module.start("watcher", env);
  for (const [object, team, inherited] of [
    [application, "data", "data"],
    [tenant.namespace, "platform", "data"],
    [application, null, "platform"],
    [tenant.namespace, null, "retail"],
    [project, null, undefined],
  ]) {
    await tenant.patch(object, { metadata: { labels: { team } } });
    await until(async () => expect((await tenant.get(pod)).metadata.labels[TEAM]).toBe(inherited));
  }
  expect(suite.proxy.requests.filter(({ status }) => status === 403)).toEqual([]);
  await watcher.stop();
});

test("no value refuses a write, or keeps an object from its label", async ({ tenant }) => {
  const owner = await tenant.create("Deployment", "web", { annotations: { "example.com/owner": "a b" } });
  const full = { annotations: { a: "x".repeat(256 * 1024 - 1) } };
  const shortened = value => expect.stringMatching(`^${value}-\\w{10}$`);
  const secrets = [
    await tenant.create("Secret", "a", { owner }),
    await tenant.create("Secret", "b", { owner, ...full }),
  ];
  expect(secrets.map(({ metadata }) => [metadata.labels[OWNER], metadata.annotations[OWNER]])).toEqual([
    [shortened("a-b"), "a b"],
    [shortened("a-b"), undefined],
  ]);

  // Its own name for an Application is a root's full value, which would double the annotations.
  const annotations = argocdAnnotations("x".repeat(200_000), "/Secret", tenant.name, "c");
  expect((await tenant.create("Secret", "c", { annotations })).metadata.labels).toHaveProperty([
    "lineage.pepr.dev/root.name",
  ]);

  const watcher = await suite.module.start("watcher", env);
  await tenant.patch(owner, { metadata: { annotations: { "example.com/owner": "c d" } } });
  for (const secret of secrets)
    await until(async () => expect((await tenant.get(secret)).metadata.labels[OWNER]).toEqual(shortened("c-d")));
  await watcher.stop();
});

test("a name that has left the setting takes its full value with it", async ({ tenant }) => {
  const old = "lineage.pepr.dev/inherited.old";
  const labels = { [old]: "a-b-0123456789" };
  for (const [name, annotations] of Object.entries({ a: { [old]: "a b" }, b: { other: "c" }, c: undefined })) {
    const { metadata } = await tenant.create("Secret", name, { labels, annotations });
    expect({ ...metadata.labels, ...metadata.annotations }).not.toHaveProperty([old]);
  }
});

test("a user who may not list Helm's storage still gets the Namespace's team", async ({ tenant }) => {
  await tenant.patch(tenant.namespace, { metadata: { labels: { team: "web" } } });
  await tenant.create("Pod", "p", { annotations: helmAnnotations("blog", tenant.name) });
  suite.proxy.fault = ({ url }) => /secrets.*owner%3Dhelm/.test(url) && { status: 403 };
  const { groups, stderr } = await ask(suite, `apps --by team --roots all -n ${tenant.name}`);
  suite.proxy.fault = () => undefined;
  expect([groups[0], stderr]).toMatchObject([{ value: "web", objects: 1 }, expect.stringContaining("source release")]);
});

test("a bad key stops the start, and the message names it", async () => {
  const child = await suite.module.start("admission", { LINEAGE_INHERITED_LABELS: "cost center" }, { ready: false });
  expect(await child.exited).not.toBe(0);
  expect(child.output()).toMatch(/LINEAGE_INHERITED_LABELS.*cost center/);
});
