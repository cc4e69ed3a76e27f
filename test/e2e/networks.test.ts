import { expect, test } from "vitest";
import { nodePoolSpec, vmSpec } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";

const suite = useCluster({ shared: true, gitops: true, kinds: ["HostedCluster", "NodePool"] });
const kubectlApply = object =>
  suite.plane.kubectl(["apply", "-f", "-"], { input: JSON.stringify(object), check: false });

async function restartWith(env) {
  await suite.admission.stop();
  suite.admission = await suite.module.start("admission", env);
  await suite.module.register(suite.admission);
}

test("kubectl apply shows each offending reference at once, with the namespace to create it in", async ({ tenant }) => {
  await tenant.create("HostedCluster", "a.b");
  const { code, stderr } = await kubectlApply(
    tenant.draft("NodePool", "n", {
      spec: nodePoolSpec("a.b", `${tenant.name}/first`, "default/fine", "other/second", "a/b/c", "/net"),
    }),
  );
  const misplaced = reference =>
    `Warning: lineage: NodePool/n: network "${reference}" is out of the launcher Pod's reach if Multus isolates namespaces: create it in namespace ${tenant.name}-a-b and refer to it there`;
  expect([code, ...stderr.trim().split("\n")]).toEqual([
    0,
    misplaced(`${tenant.name}/first`),
    misplaced("other/second"),
    // KubeVirt splits at the first slash, so this is in namespace a.
    misplaced("a/b/c"),
    expect.stringContaining('"/net" is malformed'),
  ]);
});

test("a VirtualMachine, and a NodePool with nothing to check, cost no read", async ({ tenant }) => {
  const vm = await tenant.create("VirtualMachine", "vm", {
    spec: vmSpec({ networkName: `${tenant.name}/a` }, { networkName: "other/b" }),
  });
  const pool = await tenant.create("NodePool", "n", { spec: nodePoolSpec("hc", "net") });
  expect([vm.warnings, pool.warnings, tenant.reads()]).toEqual([
    [expect.stringMatching(/VirtualMachine.vm: .*other.b/)],
    [],
    [],
  ]);
  await until(() => expect(suite.admission.output()).toContain("VirtualMachine/vm: network"));
});

test("deny refuses a new offence, but not an old one, nor when the HostedCluster cannot be read", async ({
  tenant,
}) => {
  await tenant.create("HostedCluster", "hc", {
    spec: { platform: { kubevirt: { credentials: { infraNamespace: "infra" } } } },
  });
  const old = await tenant.create("NodePool", "old", { spec: nodePoolSpec("hc", "other/a") });
  await restartWith({ LINEAGE_NETWORK_CHECK: "deny" });

  expect(await kubectlApply(tenant.draft("NodePool", "new", { spec: old.spec }))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(old.warnings[0].replace("/old", "/new")),
  });
  expect((await tenant.patch(old, { spec: { replicas: 3 } })).warnings).toEqual(old.warnings);
  await expect(tenant.patch(old, { spec: nodePoolSpec("hc", "other/a", "other/b") })).rejects.toThrow("other/b");
  await tenant.create("NodePool", "fine", { spec: nodePoolSpec("hc", "infra/a") });
  suite.proxy.fault = ({ url }) => url.includes("hostedclusters") && { status: 503 };
  expect((await tenant.create("NodePool", "unchecked", { spec: nodePoolSpec("unread", "other/a") })).warnings).toEqual([
    expect.stringMatching(/not checked.*503/),
  ]);
});

test("off says nothing", async ({ tenant }) => {
  await restartWith({ LINEAGE_NETWORK_CHECK: "off" });
  expect((await tenant.create("VirtualMachine", "vm", { spec: vmSpec({ networkName: "other/a" }) })).warnings).toEqual(
    [],
  );
});
