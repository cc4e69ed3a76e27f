// An orphan is certain only if its deletion can be undone.
import fc from "fast-check";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { bound, CLAIM, cluster, doubtsOf, namesIn, ofHelm } from "../harness/leftovers.mjs";
import { argocdAnnotations, referenceTo } from "../harness/objects.mjs";

describe("data", () => {
  test.each([
    ["its volume would be deleted", create => bound(create, "x", "Delete", ofHelm)],
    ["its volume would be wiped", create => bound(create, "x", "Recycle", ofHelm)],
    ["its volume is not in the dump", create => create(CLAIM, "x", { ...ofHelm, spec: { volumeName: "unseen" } })],
    ["it names no volume", create => create(CLAIM, "x", ofHelm)],
    [
      "its volume is being deleted",
      create => bound(create, "x", "Retain", ofHelm, { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } }),
    ],
    [
      "its volume has another claim",
      create => bound(create, "x", "Retain", ofHelm, { spec: { claimRef: { namespace: "tenant", name: "y" } } }),
    ],
    ["it owns such a claim", create => bound(create, "y", "Delete", { owner: create("Secret", "x", ofHelm) })],
  ])("%s", async (_, build) => expect(await doubtsOf("x", build)).toEqual([expect.stringMatching(/^data/)]));

  test("a claim is certain once its volume is retained, and the table has the command for that", async () => {
    const { create, cli } = cluster();
    bound(create, "lost", "Delete", ofHelm);
    bound(create, "saved", "Retain", ofHelm);
    expect((await cli("orphans -o name")).stdout).toBe("persistentvolumeclaim/saved\n");
    expect((await cli("orphans -o name --accept data")).stdout).toMatch(/lost\n.*saved\n/);
    expect((await cli("orphans", { columns: 40 })).stdout.match(/^kubectl patch.*/gm)).toEqual([
      `kubectl patch pv/pv-lost -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`,
    ]);
  });

  test("a Released volume is never certain, and its age counts from its release", async () => {
    const { create, cli } = cluster();
    const released = { old: "2020-01-01T00:00:00Z", recent: new Date().toISOString(), unknown: undefined };
    for (const [name, lastPhaseTransitionTime] of Object.entries(released))
      create("PersistentVolume", name, {
        metadata: { creationTimestamp: "2019-01-01T00:00:00Z" },
        status: { phase: "Released", lastPhaseTransitionTime },
      });
    expect((await cli("orphans -o json")).json.orphans).toMatchObject(
      Object.values(released).map(time => ({ certain: false, released: time ?? null })),
    );
    expect(namesIn(await cli("orphans -o json --older-than 30d"))).toEqual(["PersistentVolume/old"]);
  });
});

describe("side-effects", () => {
  test.each([
    ["a LoadBalancer", create => create("Service", "x", { ...ofHelm, spec: { type: "LoadBalancer" } })],
    ["a finalizer", create => create("Secret", "x", { ...ofHelm, metadata: { finalizers: ["example.com/revoke"] } })],
    ["it owns a custom resource", create => create("Widget", "w", { owner: create("Secret", "x", ofHelm) })],
    ["it owns what would not be saved", create => create("ConfigMap", "c", { owner: create("Secret", "x", ofHelm) })],
  ])("%s", async (_, build) => expect(await doubtsOf("x", build)).toEqual(["side-effects"]));

  test("any kind that is not known to be plain", () =>
    fc.assert(
      fc.asyncProperty(
        fc.constantFrom("", "apps/", "rbac.authorization.k8s.io/", "example.com/"),
        fc.stringMatching(/^K[a-z]{1,8}$/),
        async (group, kind) => {
          const object = { apiVersion: `${group}v1`, kind, metadata: { name: "x", namespace: "tenant", ...ofHelm } };
          expect(await doubtsOf("x", (_, objects) => objects.push(object), "--all-kinds")).toEqual(["side-effects"]);
        },
      ),
      { seed: 1, numRuns: 20 },
    ));

  test.each(["", "--all-kinds"])(
    "Kubernetes' own finalizers and a Service's EndpointSlice cost nothing %s",
    async flags => {
      function build(create, objects) {
        const service = create("Service", "x", { ...ofHelm, metadata: { finalizers: ["foregroundDeletion"] } });
        const metadata = { name: "x-abcde", namespace: "tenant", ownerReferences: [referenceTo(service)] };
        objects.push({ apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", metadata });
      }
      expect(await doubtsOf("x", build, flags)).toEqual([]);
    },
  );

  test("an owner that stays for its side effects keeps what it owns", async () => {
    const build = create => create("Secret", "x", { owner: create("Widget", "w", ofHelm) });
    expect(await doubtsOf("x", build)).toEqual(["named Widget/w"]);
    expect(await doubtsOf("x", build, "--accept side-effects")).toEqual([]);
  });
});

test("-o manifest has the certain ones of every namespace, with their API versions", async () => {
  const { create, cli } = cluster();
  bound(create, "lost", "Delete", ofHelm);
  create("Ingress", "site", ofHelm);
  create("Secret", "123", {
    annotations: argocdAnnotations("tenant_old", "/Secret", "other", "123"),
    metadata: { namespace: "other" },
  });
  const { code, stdout, stderr } = await cli("orphans -A -o manifest");
  expect([code, stderr]).toEqual([1, expect.stringContaining("left out 1 orphan")]);
  expect(load(stdout)).toEqual({
    apiVersion: "v1",
    kind: "List",
    items: [
      { apiVersion: "v1", kind: "Secret", metadata: { name: "123", namespace: "other" } },
      { apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: { name: "site", namespace: "tenant" } },
    ],
  });
});
