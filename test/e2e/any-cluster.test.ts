// A build with other roots, extra kinds and a declared link, on a cluster that has Cluster API but no Cozystack.
import fs from "node:fs";
import path from "node:path";
import { beforeAll, expect, inject, test } from "vitest";
import { copyProject } from "../harness/build.mjs";
import { CRDS, crdOf, installKinds, KINDS, untilServed } from "../harness/kinds.mjs";
import { installModule, parseObjects } from "../harness/module.mjs";
import { lineageOf, referenceTo, rooted } from "../harness/objects.mjs";
import { run, until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";

const INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io";
const SETTINGS = {
  LINEAGE_ROOTS: "flux,helm,owner",
  LINEAGE_EXTRA_KINDS: `ConfigMap=configmaps, VirtualMachine=virtualmachines.kubevirt.io, OpenStackCluster=openstackclusters.${INFRASTRUCTURE}, OpenStackServer=openstackservers.${INFRASTRUCTURE}`,
  LINEAGE_LINKS: "Secret annotation:example.com/made-for -> Deployment.apps",
};
const suite = useCluster({ cozystack: false, install: false });
let project;

beforeAll(async () => {
  const { plane } = suite;
  project = copyProject(SETTINGS);
  await run("npm", ["run", "build"], { cwd: project });
  await installKinds(plane, [
    "Cluster",
    "MachineDeployment",
    "MachineSet",
    "Machine",
    "OpenStackMachine",
    "OpenStackMachineTemplate",
    "OpenStackServer",
    "KubeadmConfig",
    "KubeadmConfigTemplate",
    "VirtualMachine",
  ]);
  await plane.api("POST", CRDS, crdOf("OpenStackCluster", ["v1alpha7"]));
  await untilServed(plane, { ...KINDS.OpenStackCluster, apiVersion: `${INFRASTRUCTURE}/v1alpha7` });
  suite.module = await installModule(plane, { project, gitops: true });
  suite.admission = await suite.module.start("admission");
});

test("repair and both manifests' RBAC follow from the extra kinds", async ({ tenant }) => {
  const missed = await tenant.create("ConfigMap", "missed", { owner: await tenant.create("Deployment", "web") });
  await suite.module.register(suite.admission);
  const watcher = await suite.module.start("watcher");
  await until(async () => expect(lineageOf(await tenant.get(missed))).toEqual(rooted("apps", "Deployment", "web")));
  await watcher.stop();

  const stock = parseObjects(fs.readFileSync(path.join(project, "dist/pepr-module-lineage.yaml"), "utf8"));
  const { rules } = stock.find(({ kind }) => kind === "ClusterRole");
  expect(rules.filter(({ apiGroups, verbs }) => apiGroups.includes(INFRASTRUCTURE) && verbs.includes("patch"))).toEqual(
    ["openstackclusters", "openstackservers"].map(plural => ({
      apiGroups: [INFRASTRUCTURE],
      resources: [plural],
      verbs: ["patch"],
    })),
  );
});

test("an extra kind keeps its data, and a root's long name stands whole in an annotation", async ({ tenant }) => {
  const name = "very-".repeat(20) + "long";
  const fields = { data: { plain: "not base64!" }, binaryData: { raw: "AP8=" } };
  const map = await tenant.create("ConfigMap", "c", { owner: await tenant.create("Deployment", name), ...fields });
  expect(map).toMatchObject({ ...fields, metadata: { annotations: { "lineage.pepr.dev/root.name": name } } });
  const adopted = await tenant.patch(map, {
    metadata: { ownerReferences: [referenceTo(await tenant.create("Deployment", "short"))] },
  });
  expect([lineageOf(adopted), adopted.metadata.annotations]).toEqual([
    rooted("apps", "Deployment", "short"),
    undefined,
  ]);
});

test("a kind that is both labelled and checked for networks gets both, and nothing else", async ({ tenant }) => {
  const spec = { template: { spec: { networks: [{ name: "n", multus: { networkName: "other/a" } }] } } };
  const vm = await tenant.create("VirtualMachine", "vm", { spec, owner: await tenant.create("Deployment", "web") });
  expect([lineageOf(vm), vm.spec, vm.metadata.annotations, vm.warnings]).toEqual([
    rooted("apps", "Deployment", "web"),
    spec,
    undefined,
    [expect.stringContaining("other/a")],
  ]);
});

test("a declared link is followed", async ({ tenant }) => {
  await tenant.create("Deployment", "web");
  expect(lineageOf(await tenant.create("Secret", "s", { annotations: { "example.com/made-for": "web" } }))).toEqual(
    rooted("apps", "Deployment", "web"),
  );
});

test.skipIf(!inject("programs").helm)(
  "a Cluster API OpenStack cluster resolves to its Helm release, and upgrades unharmed",
  async ({ tenant }) => {
    const release = rooted("helm.sh", "Release", "edge-prod");
    const helm = verb =>
      suite.plane.helm([
        verb,
        "edge-prod",
        path.join(import.meta.dirname, "openstack-chart"),
        "--namespace",
        tenant.name,
      ]);
    await helm("install");
    const [[cluster], [infrastructure], [deployment]] = await Promise.all(
      ["Cluster", "OpenStackCluster", "MachineDeployment"].map(tenant.list),
    );
    expect(lineageOf(infrastructure)).toEqual(release);

    // From here on, the test is Cluster API's controllers.
    const controlPlaneEndpoint = { host: "192.0.2.10", port: 6443 };
    await tenant.patch(infrastructure, {
      metadata: { ownerReferences: [referenceTo(cluster, { controller: true })] },
      spec: { controlPlaneEndpoint },
    });
    await tenant.patch(deployment, {
      metadata: { ownerReferences: [referenceTo(cluster, { apiVersion: "cluster.x-k8s.io/v1alpha4" })] },
    });
    const machine = await tenant.create("Machine", "m", {
      owner: await tenant.create("MachineSet", "ms", { owner: deployment }),
    });
    // The OpenStack provider makes the server and no Secret. The kubeadm provider makes the Secret that it boots from.
    const infraMachine = await tenant.create("OpenStackMachine", "m", { owner: machine });
    const server = await tenant.create("OpenStackServer", "m", { owners: [referenceTo(infraMachine)] });
    const bootstrapData = await tenant.create("Secret", "m", {
      type: "cluster.x-k8s.io/secret",
      owner: await tenant.create("KubeadmConfig", "m", { owner: machine }),
    });
    expect([server, bootstrapData].map(lineageOf)).toEqual([release, release]);

    const withoutBookkeeping = ({ metadata, ...rest }) => ({
      ...rest,
      metadata: { ...metadata, managedFields: undefined, resourceVersion: undefined },
    });
    const before = await tenant.get(infrastructure);
    await helm("upgrade");
    expect(withoutBookkeeping(await tenant.get(infrastructure))).toEqual(withoutBookkeeping(before));
    expect(before.spec).toEqual({
      ...infrastructure.spec,
      controlPlaneEndpoint,
      identityRef: { kind: "Secret", name: "edge-cloud-credentials" },
    });
    expect((await tenant.list("Secret")).filter(({ type }) => type === "helm.sh/release.v1").map(lineageOf)).toEqual([
      {},
      {},
    ]);
  },
);

test("a bad declaration stops the build, with a message that names it", async () => {
  const { code, stderr } = await run("npx", ["pepr", "build"], {
    cwd: copyProject({ LINEAGE_LINKS: "Secret -> Widget" }),
    check: false,
  });
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining('pepr-lineage: LINEAGE_LINKS is "Secret -> Widget", but it takes'),
  ]);
});
