import { omit } from "ramda";
import { expect, inject, test } from "vitest";
import { ROOT_NAMES } from "../../lib/lineage/roots";
import { AGGREGATE_LABEL } from "../../lib/settings/rights";
import { readSettings } from "../../lib/settings/settings";
import { overlay, profile } from "../harness/build.mjs";
import { runCli } from "../harness/cli.mjs";
import { apply, installModule, kustomize } from "../harness/module.mjs";
import { labelled, lineageOf } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const suite = useCluster({ install: false, kinds: ["Certificate", "Issuer", "Widget"] });
const deploy = folder => suite.plane.kubectl(["apply", "--server-side", "--validate=strict", "-k", folder]);

/** Whether admission and the watcher may `get` this. */
function may(group, path, verb = "get") {
  const [resource, subresource] = path.split("/");
  return Promise.all(
    ["pepr-lineage", "pepr-lineage-watcher"].map(async account => {
      const spec = {
        user: `system:serviceaccount:pepr-system:${account}`,
        resourceAttributes: { verb, group, resource, subresource },
      };
      const { status } = await suite.plane.api("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
      return status.allowed;
    }),
  );
}

test("explain says where the installed module may not read an owner that the user may", async ({ tenant }) => {
  await tenant.create("Pod", "p", {
    owner: await tenant.create("Widget", "w", { release: await tenant.release("Postgres", "db") }),
  });
  const notes = async () => (await runCli(["explain", "pod/p", "-n", tenant.name], { env: suite.plane.env })).stderr;
  await deploy(profile("cozystack"));
  await until(async () => expect(await notes()).toContain("the installed module may not read Widget.example.com"));
  await deploy(overlay([]));
  await until(async () => expect(await notes()).not.toContain("may not read"));
});

test("the profile cozystack reaches the listed groups, and no subresource", async () => {
  await deploy(overlay([]));
  await until(async () => expect(await may("example.com", "widgets", "list")).toEqual([true, true]));
  await deploy(profile("cozystack"));
  await until(async () => expect(await may("example.com", "widgets", "list")).toEqual([false, false]));

  const { resources } = await suite.plane.api("GET", "/api/v1");
  const subresources = resources.map(({ name }) => name).filter(name => name.includes("/"));
  expect(subresources).toContain("nodes/proxy");
  for (const path of subresources) expect(await may("", path), path).toEqual([false, false]);
  for (const name of ["console", "vnc", "portforward"])
    expect(await may("subresources.kubevirt.io", `virtualmachineinstances/${name}`)).toEqual([false, false]);
  for (const [group, resource] of [
    ["apps", "replicasets"],
    ["apps.cozystack.io", "postgreses"],
    ["hypershift.openshift.io", "hostedclusters"],
    ["kubevirt.io", "virtualmachineinstances"],
  ])
    expect(await may(group, resource, "list"), resource).toEqual([true, true]);
});

test("going between profiles needs no force, and leaves no object or field of the last one", async () => {
  const kinds = "clusterroles,deployments,mutatingwebhookconfigurations,validatingwebhookconfigurations";
  async function stateAfter(name) {
    expect((await deploy(profile(name))).stderr).toBe("");
    const { items } = JSON.parse((await suite.plane.kubectl(["get", kinds, "-n", "pepr-system", "-o", "json"])).stdout);
    return items.filter(({ metadata }) => metadata.name.startsWith("pepr-")).map(omit(["metadata", "status"]));
  }
  const first = {};
  for (const name of ["trial", "cozystack", "any-cluster", "trial", "any-cluster", "cozystack", "trial"]) {
    const state = await stateAfter(name);
    expect(state, name).toEqual((first[name] ??= state));
  }

  const summaries = Object.values(first).map(state => {
    const { webhooks } = state.find(({ kind }) => kind === "MutatingWebhookConfiguration");
    const settings = state
      .filter(({ kind }) => kind === "Deployment")
      .map(({ spec }) => spec.template.spec.containers[0].env.map(({ name, value = "" }) => [name, value]))
      .map(env => readSettings(Object.fromEntries(env)));
    expect(settings[1]).toEqual(settings[0]);
    return { ...settings[0], policies: webhooks.map(({ failurePolicy }) => failurePolicy) };
  });
  expect(summaries).toMatchObject([
    { mode: "shadow", roots: ["cozystack"], ignoredNamespaces: ["default"], policies: ["Ignore", "Ignore"] },
    { mode: "enforce", roots: ["cozystack"], ignoredNamespaces: ["default"], policies: ["Fail", "Ignore"] },
    {
      mode: "enforce",
      roots: ROOT_NAMES.filter(name => name !== "self"),
      operatorLinks: true,
      ignoredNamespaces: [],
      policies: ["Ignore", "Ignore"],
    },
  ]);

  const names = async name =>
    (await kustomize(suite.plane, profile(name))).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  const [trial, ...others] = await Promise.all(Object.keys(first).map(names));
  expect(others).toEqual([trial, trial]);
});

async function start(name, onTestFinished) {
  const module = await installModule(suite.plane, { gitops: profile(name) });
  const admission = await module.start("admission");
  await module.register(admission);
  onTestFinished(() => module.unregister().then(admission.stop));
  return admission;
}

test("trial changes nothing, and counts labelled objects too", async ({ tenant, onTestFinished }) => {
  const admission = await start("trial", onTestFinished);
  const owner = await tenant.replicaSet();
  expect(lineageOf(await tenant.create("Secret", "bare", { owner }))).toEqual({});
  await tenant.create("Secret", "labelled", { owner, labels: labelled("Postgres", "db") });
  for (const result of ["missing", "agree"])
    expect(await admission.metric("shadow_total", { kind: "Secret", result }), result).toBe(1);
});

test("any-cluster labels objects in the default namespace", async ({ onTestFinished }) => {
  await start("any-cluster", onTestFinished);
  const tenant = await createTenant(suite.plane, { name: "default", exists: true });
  const pod = await tenant.create("Pod", "p", { owner: await tenant.replicaSet() });
  expect(lineageOf(pod)).toEqual(labelled("Postgres", "db"));
});

test.skipIf(!inject("programs")["kube-controller-manager"])(
  "a labelled ClusterRole extends both accounts' reads, and the next apply keeps them",
  async () => {
    await suite.plane.kubectl(["apply", "--server-side", "--force-conflicts", "-k", profile("trial")]);
    expect(await may("example.com", "widgets")).toEqual([false, false]);
    const controller = suite.plane.startControllers("clusterrole-aggregation");
    await apply(suite.plane, [
      {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: "widgets", labels: { [AGGREGATE_LABEL]: "true" } },
        rules: [{ apiGroups: ["example.com"], resources: ["widgets"], verbs: ["get"] }],
      },
    ]);
    await until(async () => expect(await may("example.com", "widgets")).toEqual([true, true]));
    await controller.stop();
    await deploy(profile("cozystack"));
    expect(await may("example.com", "widgets")).toEqual([true, true]);
  },
);
