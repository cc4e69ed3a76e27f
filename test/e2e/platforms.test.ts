// The tests follow one cluster from before the install to after it, so their order matters.
import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { runCli } from "../harness/cli.mjs";
import { installKinds } from "../harness/kinds.mjs";
import { kustomize } from "../harness/module.mjs";
import { ROOT, scratchFolder, until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const { version } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
const EKS = "v1.33.4-eks-e386d34";
const suite = useCluster({ install: false, cozystack: false });

/** `gitVersion` replaces the API server's own, which is how a hosted platform shows. */
async function doctor(flags, gitVersion) {
  suite.proxy.fault = ({ url }) =>
    gitVersion && url === "/version" && { status: 200, body: JSON.stringify({ gitVersion }) };
  const KUBECONFIG = suite.plane.writeKubeconfig("doctor", undefined, suite.proxy.url);
  return runCli(["doctor", ...flags], { env: { ...suite.plane.env, KUBECONFIG } });
}

/** Each check's results, as lines of "status: message fix". */
async function findings(gitVersion) {
  const lines = {};
  for (const { check, status, message, mend } of JSON.parse((await doctor(["-o", "json"], gitVersion)).stdout).checks)
    lines[check] = `${lines[check] ?? ""}${status}: ${message} ${mend ?? ""}\n`;
  return lines;
}

/** A folder with the file that doctor prints. */
async function printedOverlay(gitVersion, edit = text => text) {
  const folder = scratchFolder();
  const { code, stdout, stderr } = await doctor(
    ["-o", "kustomization", "--profile", "cozystack", "--source", path.relative(folder, ROOT)],
    gitVersion,
  );
  expect([code, stderr]).toEqual([0, ""]);
  fs.writeFileSync(path.join(folder, "kustomization.yaml"), edit(stdout));
  return folder;
}

const deploy = folder => suite.plane.kubectl(["apply", "--server-side", "--validate=strict", "-k", folder]);
const createNamespace = (name, labels) => createTenant(suite.plane, { name, labels });
const ofKind = (objects, wanted) => objects.filter(({ kind }) => kind === wanted);

describe("before the install", () => {
  test("an old Kubernetes and a missing cert-manager are faults", async () => {
    expect(await findings("v1.29.9")).toMatchObject({
      kubernetes: expect.stringMatching(/^fault: .*1\.30/),
      "cert-manager": expect.stringMatching(/^fault/),
      install: expect.stringMatching(/^fault: the module is not installed/),
    });
    expect(await doctor(["-o", "kustomization"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("cert-manager"),
    });
    await installKinds(suite.plane, ["Certificate", "Issuer"]);
  });

  test.for([
    [undefined, undefined],
    [EKS, ["../dist/gitops/components/eks"]],
    ["v1.33.5-gke.1080000", ["../dist/gitops/components/gke"]],
  ])("the version %s gets the components %j", async ([gitVersion, components]) => {
    const { code, stdout } = await doctor([], gitVersion);
    const printed = load(stdout.split("# kustomization.yaml")[1]);
    expect([code, printed.resources, printed.components]).toEqual([1, ["../dist/profiles/trial"], components]);
  });

  test("Fargate nodes get a port that their kubelet does not hold", async ({ tenant }) => {
    const node = await tenant.create("Node", "fargate-a", { labels: { "eks.amazonaws.com/compute-type": "fargate" } });
    const { stdout } = await doctor(["-o", "kustomization"], EKS);
    await tenant.remove(node);
    expect(load(stdout).components).toEqual(["../dist/gitops/components/eks-fargate"]);
  });

  test("on Cozystack the trial has least privilege, and still builds when it is switched to enforce", async () => {
    const folder = scratchFolder();
    await installKinds(suite.plane, ["ApplicationDefinition"]);
    const tenant = await createTenant(suite.plane, { name: "tenant-sly" });
    const lookalike = await tenant.create("Deployment", "my-cert-manager");
    const { stdout } = await doctor(["-o", "kustomization", "--source", path.relative(folder, ROOT)]);
    expect(stdout, "a tenant cannot get its namespace exempted").not.toContain(tenant.name);
    await tenant.remove(lookalike);
    await suite.plane.kubectl(["delete", "crd", "applicationdefinitions.cozystack.io"]);
    await until(async () => expect((await doctor(["-o", "kustomization"])).stdout).toContain("any-cluster"));
    for (const name of ["trial", "cozystack"]) {
      fs.writeFileSync(path.join(folder, "kustomization.yaml"), stdout.replace("profiles/trial", `profiles/${name}`));
      const rules = ofKind(await kustomize(suite.plane, folder), "ClusterRole").flatMap(role => role.rules ?? []);
      expect(rules.flatMap(({ apiGroups }) => apiGroups)).not.toContain("*");
    }
  });

  test("a Git URL keeps its commit", async () => {
    const { stdout } = await doctor(["-o", "kustomization", "--source", "https://git.example.com/l.git?ref=abc"]);
    expect(load(stdout).resources).toEqual(["https://git.example.com/l.git//dist/profiles/trial?ref=abc"]);
  });

  const settingsIn = async flags => {
    const folder = scratchFolder();
    const { stdout } = await doctor(["-o", "kustomization", "--source", path.relative(folder, ROOT), ...flags]);
    fs.writeFileSync(path.join(folder, "kustomization.yaml"), stdout);
    return ofKind(await kustomize(suite.plane, folder), "Deployment").map(({ spec }) =>
      spec.template.spec.containers[0].env
        .flatMap(({ name, value }) =>
          /MODE|ROOTS|INHERITED/.test(name) && name.startsWith("LINEAGE") ? `${name}=${value}` : [],
        )
        .sort(),
    );
  };

  test.for([
    [[], ["LINEAGE_MODE=shadow"]],
    [["--profile", "cozystack"], []],
    [
      [
        "--profile",
        "any-cluster",
        "--set",
        "LINEAGE_INHERITED_LABELS=team, cost=a.example/cost",
        "--set",
        "LINEAGE_ROOTS=helm",
      ],
      ["LINEAGE_INHERITED_LABELS=team, cost=a.example/cost", "LINEAGE_ROOTS=helm"],
    ],
  ])("without Cozystack, the flags %j give both Deployments %j", async ([flags, settings]) =>
    expect(await settingsIn(flags)).toEqual([settings, settings]),
  );

  test.for([
    ["LINEAGE_ROOTS=argo", /LINEAGE_ROOTS is "argo", but it takes/],
    ["LINEAGE_ROOT=all", /Did you mean LINEAGE_ROOTS/],
    ["LINEAGE_EXTRA_KINDS=Job=jobs.batch", /npm run build/],
    ["team", /NAME=VALUE/],
  ])("--set %s is refused", async ([pair, message]) =>
    expect(await doctor(["-o", "kustomization", "--set", pair])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    }),
  );

  test("the tools, the owners' API groups and AKS are found", async ({ tenant }) => {
    await installKinds(suite.plane, ["Widget", "Prometheus", "ServiceMonitor", "PrometheusRule"]);
    await tenant.create("Secret", "s", { owner: await tenant.create("Widget", "w") });
    const selector = { matchLabels: { release: "stack" } };
    await tenant.create("Prometheus", "main", { spec: { serviceMonitorSelector: selector, ruleSelector: selector } });
    await (await createNamespace("flux-system")).create("Deployment", "kustomize-controller");
    await (await createNamespace("cd")).create("StatefulSet", "main-argocd-application-controller");
    await (await createNamespace("cilium")).create("DaemonSet", "cilium");
    await (await createNamespace("dns")).create("Deployment", "main-coredns");
    await (await createNamespace("cozy-certs", { "cozystack.io/system": "true" })).create("Deployment", "cert-manager");
    await createNamespace("gatekeeper-system", { "kubernetes.azure.com/managedby": "aks" });

    expect(await findings()).toMatchObject({
      platform: expect.stringMatching(/^ok: AKS/),
      gitops: "ok: Flux in flux-system, Argo CD in cd \n",
      exemptions: expect.stringContaining(
        "leave out DNS in dns, Flux in flux-system, Argo CD in cd, the CNI in cilium.",
      ),
      permissions: expect.stringContaining("cover every owner"),
    });
    expect((await doctor(["-o", "kustomization", "--profile", "cozystack"])).stdout).toContain("widgets");
  });
});

describe("after the install", () => {
  test("a profile alone leaves faults that the printed file does not have", async () => {
    await deploy(await printedOverlay(undefined, text => text.replace(/^patches:[^]*/m, "")));
    expect(await findings(EKS)).toMatchObject({
      version: `ok: version ${version} is installed \n`,
      exemptions: expect.stringMatching(/^fault: .*Flux in flux-system.* label .*namespace dns flux-system cd cilium /),
      "dry-run": expect.stringMatching(/^fault: .*security group.*port 3000.*component eks/),
      permissions: expect.stringContaining("example.com (widgets)"),
      prometheus: expect.stringMatching(/^(warning: .*Label it release=stack.*\n){2}$/),
    });

    await deploy(await printedOverlay(EKS));
    await expect.poll(async () => (await findings(EKS)).permissions, { timeout: 60_000 }).toMatch(/^(ok: .*\n){2}$/);
    expect(await findings(EKS)).toMatchObject({
      exemptions: expect.stringMatching(/^ok/),
      "dry-run": expect.not.stringContaining("security group"),
      prometheus: expect.stringMatching(/^(ok: .*\n){2}$/),
    });
  });

  test("on Fargate, an install on the kubelet's port is told which component to use", async ({ tenant }) => {
    const node = await tenant.create("Node", "fargate-b", { labels: { "eks.amazonaws.com/compute-type": "fargate" } });
    const found = await findings(EKS);
    await tenant.remove(node);
    expect(found["dry-run"]).toMatch(/a kubelet holds port 10250.*eks-fargate/);
  });

  test("with the module down, the API server admits the exempt namespaces' Pods and no others", async ({ tenant }) => {
    const create = async name => (await createTenant(suite.plane, { name, exists: true })).dryRun("Pod", "p");
    await expect(create(tenant.name)).rejects.toThrow(/failed calling webhook/);
    for (const name of ["flux-system", "gatekeeper-system"])
      await expect.poll(() => create(name), { timeout: 60_000 }).toMatchObject({ kind: "Pod" });
  });

  test("a Pod of another version shows that the rollout has not ended", async () => {
    const system = await createTenant(suite.plane, { name: "pepr-system", exists: true });
    await system.create("Pod", "old", { labels: { app: "pepr-lineage", "app.kubernetes.io/version": "0.0.9" } });
    expect((await findings()).version).toMatch(/^warning: .*but 0\.0\.9 still runs in 1 Pod/);
  });

  test("on OpenShift no user is pinned, and its own namespaces are not sent to the module", async () => {
    await installKinds(suite.plane, ["SecurityContextConstraints"]);
    const folder = await printedOverlay();
    const pods = JSON.stringify(ofKind(await kustomize(suite.plane, folder), "Deployment"));
    expect(pods).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
    expect(pods).toContain('"runAsNonRoot":true');

    await deploy(folder);
    const [own, other] = [await createNamespace("openshift-dns"), await createNamespace("openshifty")];
    await expect.poll(() => own.dryRun("Pod", "p"), { timeout: 60_000 }).toMatchObject({ kind: "Pod" });
    await expect(other.dryRun("Pod", "p")).rejects.toThrow(/failed calling webhook/);
    await own.create("DaemonSet", "ovnkube-node");
    expect((await findings()).exemptions).toMatch(/^ok/);
  });
});

test("every object of the module has the version, and AKS's enforcer is told to leave the webhooks alone", async () => {
  const folder = await printedOverlay(undefined, text => text.replace(/^( +- .*)prometheus$/m, "$&\n$1network-policy"));
  await deploy(folder);
  const objects = await kustomize(suite.plane, folder);
  const without = objects.filter(({ metadata }) => metadata.labels?.["app.kubernetes.io/version"] !== version);
  expect(without.map(({ kind }) => kind)).toEqual(["Namespace"]);
  for (const type of ["Mutating", "Validating"])
    expect(ofKind(objects, `${type}WebhookConfiguration`)[0].metadata.annotations).toHaveProperty(
      ["admissions.enforcer/disabled"],
      "true",
    );
  expect(ofKind(objects, "NetworkPolicy").map(({ spec }) => spec.podSelector.matchLabels.app)).toEqual(
    ofKind(objects, "Deployment").map(({ spec }) => spec.template.metadata.labels.app),
  );
});
