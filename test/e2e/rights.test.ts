// What each install's accounts can do, as the API server enforces it.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { deriveGitops } from "../../lib/manifests/gitops";
import { GET_COMMON_OWNERS } from "../../lib/settings/rights";
import { profile } from "../harness/build.mjs";
import { pathOf } from "../harness/kinds.mjs";
import { apply, installModule, parseObjects } from "../harness/module.mjs";
import { labelled, lineageOf, referenceTo } from "../harness/objects.mjs";
import { ROOT, until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";

const suite = useCluster({ kinds: ["Widget"] });
const STOCK = fs.readFileSync(path.join(ROOT, "dist/pepr-module-lineage.yaml"), "utf8");

async function may(account, verb, group, what, name) {
  const [resource, subresource] = what.split("/");
  const spec = {
    user: `system:serviceaccount:pepr-system:${account}`,
    resourceAttributes: { verb, group, resource, subresource, name },
  };
  return (await suite.plane.api("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed;
}

describe("under pepr deploy", () => {
  test("the common owners can be got, and only Pepr's CRD and our own stores written", async () => {
    for (const { group, plural } of GET_COMMON_OWNERS.kinds)
      expect(await may("pepr-lineage", "get", group, plural), plural).toBe(true);
    const patch = (...target) => may("pepr-lineage", "patch", ...target);
    expect([
      await patch("apiextensions.k8s.io", "customresourcedefinitions", "peprstores.pepr.dev"),
      await patch("apiextensions.k8s.io", "customresourcedefinitions", "widgets.example.com"),
      await may("pepr-lineage", "create", "apiextensions.k8s.io", "customresourcedefinitions"),
      await patch("pepr.dev", "peprstores", "pepr-other-store"),
    ]).toEqual([true, false, false, false]);
  });

  test("an owner of any group is read by a list, and only the first pays for a 403", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    for (const name of ["a", "b", "c"]) {
      const owner = await tenant.create("Widget", name, { release });
      expect(lineageOf(await tenant.dryRun("Pod", "p", { owner }))).toEqual(labelled("Postgres", "db"));
    }
    expect(tenant.reads().flatMap(({ url, status }) => (url.includes("widgets") ? status : []))).toEqual([
      403, 200, 200, 200,
    ]);
  });

  test.for(["absent", "a,metadata.name!=x", "x,metadata.name=a", "a\\", "=a"])(
    "the name %j selects no other owner",
    async (name, { tenant }) => {
      const widget = await tenant.create("Widget", "a", { release: await tenant.release("Postgres", "db") });
      const pod = await tenant.dryRun("Pod", "p", { owners: [{ ...referenceTo(widget), name }] });
      expect([lineageOf(pod), pod.warnings]).toEqual([{}, []]);
    },
  );

  test("an answer that is no list is a failure, and not a missing owner", async ({ tenant }) => {
    const owner = await tenant.create("Widget", "a");
    suite.proxy.fault = ({ url }) => url.includes("/widgets?") && { status: 200, body: "{}" };
    expect((await tenant.dryRun("Pod", "p", { owner })).warnings).toEqual([expect.stringContaining("not a list")]);
  });
});

test.for([false, true, ...["trial", "cozystack", "any-cluster"].map(profile)])(
  "the install %s has get on no wildcard and no subresource",
  async gitops => {
    const { objects } = await installModule(suite.plane, { gitops });
    const gets = objects.flatMap(({ rules = [] }) => rules).filter(({ verbs }) => verbs.includes("get"));
    expect(gets.length).toBeGreaterThan(0);
    expect(gets.flatMap(rule => [...rule.apiGroups, ...rule.resources]).filter(name => /[*/]/.test(name))).toEqual([]);
    const listsSecrets = gitops !== profile("cozystack");
    await until(async () => expect(await may("pepr-lineage", "list", "", "secrets")).toBe(listsSecrets));
    expect(await may("pepr-lineage", "list", "core.cozystack.io", "tenantsecrets")).toBe(listsSecrets);
  },
);

test("the watcher's account can change labels and annotations and nothing else, of an extra kind too", async ({
  tenant,
}) => {
  await suite.module.unregister();
  const environment = { LINEAGE_EXTRA_KINDS: "ConfigMap=configmaps, Widget=widgets.example.com" };
  await apply(suite.plane, parseObjects(deriveGitops(STOCK, "", environment, "1")["access.yaml"]));
  const [secret, pod, map, widget] = await Promise.all(
    ["Secret", "Pod", "ConfigMap", "Widget"].map(kind => tenant.create(kind, "a")),
  );
  const patch = (object, body) =>
    suite.plane.kubectl([
      ...["patch", `${pathOf(object).split("/").at(-2)}/a`, "-n", tenant.name, "--type=merge", "--dry-run=server"],
      ...["--as=system:serviceaccount:pepr-system:pepr-lineage-watcher", "-p", JSON.stringify(body)],
    ]);
  for (const [object, body] of [
    [secret, { data: { password: "YQ==" } }],
    [secret, { immutable: true }],
    [secret, { metadata: { finalizers: ["example.com/hold"] } }],
    [secret, { metadata: { ownerReferences: [referenceTo(map)] } }],
    [pod, { spec: { activeDeadlineSeconds: 1 } }],
    [map, { binaryData: { a: "YQ==" } }],
    [widget, { anything: 1 }],
  ])
    await until(() => expect(patch(object, body)).rejects.toThrow("only labels and annotations"));
  for (const object of [secret, pod, map, widget])
    await patch(object, { metadata: { labels: { a: "b" }, annotations: { a: "b" } } });
  await tenant.patch(secret, { data: { password: "YQ==" } });
});
