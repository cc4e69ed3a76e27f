// Pepr's own commands, on a cluster that has the module. The tests follow one cluster, so their order matters.
import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { expect, onTestFinished, test } from "vitest";
import { copyProject, profile } from "../harness/build.mjs";
import { runCli } from "../harness/cli.mjs";
import { installKinds } from "../harness/kinds.mjs";
import { apply, installModule, parseObjects } from "../harness/module.mjs";
import { ROOT, run, until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";

const suite = useCluster({ install: false, cozystack: false });

const EXEMPTION = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["storage", "tenant-shop"] };

const patchWebhook = operations =>
  suite.plane.kubectl([
    "patch",
    "mutatingwebhookconfiguration/pepr-lineage",
    "--type=json",
    "-p",
    JSON.stringify(operations),
  ]);

/** Gives its output. It must fail, and write nothing. */
async function refusalOf(project, ...args) {
  suite.proxy.requests.length = 0;
  const KUBECONFIG = suite.plane.writeKubeconfig("guard", undefined, suite.proxy.url);
  const env = { ...suite.plane.env, KUBECONFIG, LINEAGE_HOST: "127.0.0.1" };
  const { code, stderr } = await run("npx", ["pepr", ...args, "--yes"], { cwd: project, env, check: false });
  expect([code === 0, suite.proxy.requests.filter(({ method }) => method !== "GET")]).toEqual([false, []]);
  return stderr;
}

test("pepr build calls no cluster", async () => {
  const KUBECONFIG = suite.plane.writeKubeconfig("guard", undefined, suite.proxy.url);
  await run("npx", ["pepr", "build"], { cwd: copyProject(), env: { ...suite.plane.env, KUBECONFIG } });
  expect(suite.proxy.requests).toEqual([]);
});

test("pepr deploy stops where it cannot see the install", async () => {
  suite.proxy.fault = ({ url }) => url.includes("/deployments") && { status: 503 };
  expect(await refusalOf(copyProject(), "deploy")).toMatch(/cannot tell whether the module is installed.*503/);
});

test("over pepr deploy, pepr dev stops, and so does a deploy that would drop a setting", async () => {
  const objects = parseObjects(fs.readFileSync(path.join(ROOT, "dist/pepr-module-lineage.yaml"), "utf8"));
  for (const { kind, spec } of objects)
    if (kind === "Deployment")
      spec.template.spec.containers[0].env.push(
        { name: "LINEAGE_INHERITED_LABELS", value: "team, cost" },
        { name: "LINEAGE_REPAIR", value: "report" },
      );
  await apply(suite.plane, objects, "--server-side", "--field-manager=pepr");

  const project = copyProject({ LINEAGE_REPAIR: "on" });
  expect(await refusalOf(project, "dev", "--host", "localhost")).toContain("npm run dev");
  const [advice] = /npm pkg set .*/.exec(await refusalOf(project, "deploy"));
  await run("sh", ["-c", advice], { cwd: project });
  expect(JSON.parse(fs.readFileSync(path.join(project, "package.json"))).pepr.env).toMatchObject({
    LINEAGE_INHERITED_LABELS: "team, cost",
    LINEAGE_REPAIR: "on",
  });
});

test.for([
  [[], "any-cluster", undefined],
  [["--profile", "cozystack"], "cozystack", ["default-namespace", "fail-open"]],
])("doctor %j keeps those settings, in a profile that refuses no write", async ([flags, name, expected]) => {
  const { stdout } = await runCli(["doctor", "-o", "kustomization", ...flags], { env: suite.plane.env });
  const { resources, components, patches } = load(stdout);
  expect([resources, components?.map(folder => path.basename(folder))]).toEqual([
    [`../dist/profiles/${name}`],
    expected,
  ]);
  expect(load(patches[0].patch).spec.template.spec.containers[0].env).toEqual([
    { name: "LINEAGE_INHERITED_LABELS", value: "team, cost" },
    { name: "LINEAGE_REPAIR", value: "report" },
  ]);
});

test("over GitOps, pepr deploy stops, also with --force", async () => {
  const { objects } = await installModule(suite.plane, { gitops: profile("any-cluster") });
  await apply(
    suite.plane,
    objects.filter(({ kind }) => kind === "Deployment"),
    "--server-side",
    "--force-conflicts",
  );
  expect(await refusalOf(copyProject(), "deploy", "--force")).toContain("by the GitOps manifests");
});

test("doctor keeps and names an overlay's exemptions, and a profile does not open a fail-closed webhook", async () => {
  const patch = [
    { op: "replace", path: "/webhooks/0/failurePolicy", value: "Fail" },
    { op: "add", path: "/webhooks/0/namespaceSelector/matchExpressions/-", value: EXEMPTION },
  ];
  await patchWebhook(patch);
  onTestFinished(() => patchWebhook([{ ...patch[0], value: "Ignore" }]));
  const { stdout, stderr } = await runCli(["doctor", "-o", "kustomization", "--profile", "any-cluster"], {
    env: suite.plane.env,
  });
  const { components, patches } = load(stdout);
  expect(components.map(folder => path.basename(folder))).toEqual(["fail-closed"]);
  expect(load(patches[0].patch)).toEqual([patch[1]]);
  expect(stderr).toContain("still leave out storage. Check");
});

test("K8s() in the module's own code reaches the cluster, and Pepr's store does not", async ({ tenant }) => {
  const project = copyProject();
  const entry = path.join(project, "pepr.ts");
  const read = `void K8s(kind.Namespace).Get("${tenant.name}").then(({ metadata }) => console.log(metadata?.uid));`;
  const source = fs.readFileSync(entry, "utf8").replace("  await Promise.all(", `${read}\n$&`);
  fs.writeFileSync(entry, `import { K8s, kind } from "pepr";\n${source}`);
  await run("npx", ["pepr", "build"], { cwd: project });
  const module = await installModule(suite.plane, { project, proxy: suite.proxy });
  suite.proxy.requests.length = 0;
  const admission = await module.start("admission", { TEST_PREBUNDLE: undefined });
  await until(() => expect(admission.output()).toContain(tenant.namespace.metadata.uid));
  expect(suite.proxy.requests.filter(({ url }) => url.includes("peprstores"))).toEqual([]);
});

test("on Cozystack, doctor does not keep the exemption of a tenant's namespace, and says so", async () => {
  await installKinds(suite.plane, ["ApplicationDefinition"]);
  await patchWebhook([{ op: "add", path: "/webhooks/0/namespaceSelector/matchExpressions/-", value: EXEMPTION }]);
  const { stdout, stderr } = await runCli(["doctor", "-o", "kustomization"], { env: suite.plane.env });
  expect(load(load(stdout).patches[0].patch)[0].value.values).toEqual(["storage"]);
  expect(stderr).toContain("no longer leave out tenant-shop");
});
