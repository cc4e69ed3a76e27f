import { describe, expect, test } from "vitest";
import { validateNetworks } from "../../lib/networks/validate";
import { DOWN, inMemory } from "../harness/memory.mjs";
import { nodePoolSpec, vmSpec } from "../harness/objects.mjs";

const POOL = { group: "hypershift.openshift.io", kind: "NodePool", namespace: "clusters" };
const VM = { group: "kubevirt.io", kind: "VirtualMachine", namespace: "clusters" };

function setUp(policy) {
  const world = inMemory({ namespace: "clusters" });
  world.create("HostedCluster", "hc");
  const validate = (kind, spec, oldSpec) =>
    validateNetworks({ ...kind, spec }, oldSpec, world.reader, {
      networkCheck: "warn",
      globalNamespaces: ["default"],
      ...policy,
    });
  return { world, validate };
}
const SILENT = { allowed: true, messages: [] };

test("each offending reference is named once, with the namespace to create it in", async () => {
  const { messages, allowed } = await setUp().validate(
    POOL,
    nodePoolSpec("hc", "clusters/a", "clusters-hc/fine", "other/b", "other/b"),
  );
  expect([allowed, ...messages]).toEqual([
    true,
    expect.stringMatching(/"clusters\/a".*namespace clusters-hc/),
    expect.stringMatching(/"other\/b".*namespace clusters-hc/),
  ]);
});

test.each([
  ["a.b.c", {}, "clusters-a-b-c"],
  ["external", { platform: { kubevirt: { credentials: { infraNamespace: "infra" } } } }, "infra"],
])("the launchers of HostedCluster %s %j run in %s", async (name, spec, namespace) => {
  const { world, validate } = setUp();
  world.create("HostedCluster", name, { spec });
  expect(await validate(POOL, nodePoolSpec(name, `${namespace}/a`))).toEqual(SILENT);
  expect((await validate(POOL, nodePoolSpec(name, "other/a"))).messages).toEqual([
    expect.stringContaining(`namespace ${namespace} `),
  ]);
});

test.each([
  ["unqualified and global names", POOL, nodePoolSpec("hc", "net", "default/net")],
  ["no extra networks", POOL, nodePoolSpec("hc")],
  [
    "another platform",
    POOL,
    { ...nodePoolSpec("hc"), platform: { ...nodePoolSpec("hc", "other/a").platform, type: "AWS" } },
  ],
  ["a VM's own namespace", VM, vmSpec({ networkName: "clusters/a" })],
  ["a VM's default network", VM, vmSpec({ networkName: "other/a", default: true })],
  ["a VM's pod network", VM, { template: { spec: { networks: [{ name: "default", pod: {} }] } } }],
  ["a spec that is not one", VM, "nonsense"],
])("%s pass with no lookup", async (_, kind, spec) => {
  const { world, validate } = setUp({ networkCheck: "deny" });
  expect([await validate(kind, spec), world.queries]).toEqual([SILENT, []]);
});

test("the list of global namespaces replaces the default", async () => {
  const { messages } = await setUp({ globalNamespaces: ["openshift-multus"] }).validate(
    VM,
    vmSpec({ networkName: "openshift-multus/a" }, { networkName: "default/b" }),
  );
  expect(messages).toEqual([expect.stringMatching(/"default\/b".*namespace clusters /)]);
});

test.each(["/net", "ns/", "", "/"])("%j is called malformed", async reference => {
  expect((await setUp().validate(POOL, nodePoolSpec("hc", reference))).messages).toEqual([
    `lineage: NodePool: network "${reference}" is malformed: write NAME or NAMESPACE/NAME`,
  ]);
});

test("off does nothing", async () => {
  const { world, validate } = setUp({ networkCheck: "off" });
  expect([await validate(POOL, nodePoolSpec("hc", "other/a", "")), world.queries]).toEqual([SILENT, []]);
});

describe("deny", () => {
  const spec = nodePoolSpec("hc", "other/a", "/net");

  test("refuses with the words of the warning", async () => {
    expect(await setUp({ networkCheck: "deny" }).validate(POOL, spec)).toEqual({
      ...(await setUp().validate(POOL, spec)),
      allowed: false,
    });
  });

  test.each([DOWN, { status: "missing" }])("never refuses when the HostedCluster gives %j", async answer => {
    const { world, validate } = setUp({ networkCheck: "deny" });
    world.fault = () => answer;
    expect(await validate(POOL, spec)).toEqual({
      allowed: true,
      messages: [expect.stringContaining("malformed"), expect.stringMatching(/not checked.*HostedCluster\/hc/)],
    });
  });

  test("refuses an update only if it adds an offending reference", async () => {
    const { validate } = setUp({ networkCheck: "deny" });
    expect((await validate(POOL, nodePoolSpec("hc", "fine", "other/a"), spec)).allowed).toBe(true);
    expect((await validate(POOL, nodePoolSpec("hc", "other/a", "other/b"), spec)).allowed).toBe(false);
  });
});

test.each([" default/a", "default /a", "other/a/b"])(
  "%j is split at its first slash and not trimmed, as KubeVirt does",
  async networkName => {
    expect((await setUp().validate(VM, vmSpec({ networkName }))).messages).toEqual([
      expect.stringContaining("create it in namespace"),
    ]);
  },
);
