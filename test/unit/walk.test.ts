import { describe, expect, test } from "vitest";
import { flatten } from "../../lib/lineage/trace";
import { DOWN, inMemory, summary } from "../harness/memory.mjs";
import { applicationLabels, capkLabels, fluxLabels, referenceTo } from "../harness/objects.mjs";

const links = finding => flatten(finding.hops).map(hop => `${hop.link} ${hop.target.kind} ${hop.arrival.status}`);
const failing = kind => query => query.target.kind === kind && DOWN;

describe("owner references", () => {
  test("lead through a HelmRelease to its application", async () => {
    const world = inMemory();
    const finding = await world.examine("Pod", "db-", { owner: await world.replicaSet() });
    expect(finding).toMatchObject({
      application: { group: "apps.cozystack.io", kind: "Postgres", name: "db" },
      inferred: false,
      others: [],
    });
    expect(links(finding)).toEqual([
      "owner ReplicaSet followed",
      "owner Deployment followed",
      "flux HelmRelease followed",
      "application Postgres application",
    ]);
  });

  test("are taken controller first, then in order", async () => {
    const world = inMemory();
    const [a, b, c] = await Promise.all(["a", "b", "c"].map(world.replicaSet));
    const finding = await world.examine("Pod", "p", {
      owners: [referenceTo(a), referenceTo(b), referenceTo(c, { controller: true })],
    });
    expect([finding.application, ...finding.others].map(({ name }) => name)).toEqual(["c", "a", "b"]);
  });

  test("that meet in one application are not ambiguous", async () => {
    const world = inMemory();
    const release = world.release("Postgres", "db");
    const owners = ["a", "b"].map(name => referenceTo(world.create("ConfigMap", name, { release })));
    expect(await world.examine("Pod", "p", { owners })).toMatchObject({ outcome: "attributed", others: [] });
  });

  test("rule out every other step, even when they lead nowhere", async () => {
    const world = inMemory();
    const options = { owner: world.create("ConfigMap", "plain"), release: world.release("Postgres", "db") };
    expect(summary(await world.examine("Secret", "s", options))).toBe("unowned");
  });

  test("go on past an owner that is missing", async () => {
    const world = inMemory();
    const owner = await world.replicaSet();
    const owners = [referenceTo(owner, { name: "gone", controller: true }), referenceTo(owner)];
    expect(summary(await world.examine("Pod", "p", { owners }))).toBe("Postgres/db");
  });

  test("do not lead to an object with another UID", async () => {
    const world = inMemory();
    const finding = await world.examine("Pod", "p", {
      owners: [referenceTo(await world.replicaSet(), { uid: "stale" })],
    });
    expect(finding).toMatchObject({
      outcome: "unowned",
      hops: [{ arrival: { status: "refused", reason: expect.stringContaining("stale") } }],
    });
  });

  test("tell kinds apart by group", async () => {
    const world = inMemory();
    const owner = world.create("Cluster", "c", { release: world.release("Kubernetes", "c") });
    const owners = [referenceTo(owner, { apiVersion: "postgresql.cnpg.io/v1" })];
    expect(summary(await world.examine("Pod", "p", { owners }))).toBe("unowned");
  });

  test("tell apart two objects that share a UID", async () => {
    const world = inMemory();
    const metadata = { uid: "shared" };
    const owner = world.create("ConfigMap", "c", { metadata, release: world.release("Postgres", "db", { metadata }) });
    expect(summary(await world.examine("Pod", "p", { owner }))).toBe("Postgres/db");
  });

  test("may pass through a cluster-scoped owner, but only back into the same namespace", async () => {
    const world = inMemory();
    world.release("Postgres", "db");
    const through = async labels =>
      summary(await world.examine("Pod", "p", { owner: world.create("Node", "n", { labels }) }));
    expect(await through(fluxLabels("postgres-db", "tenant"))).toBe("Postgres/db");
    expect(await through(fluxLabels("postgres-db", "other"))).toBe("unowned");
    expect(await through(fluxLabels("postgres-db"))).toBe("unowned");
  });
});

describe("a CAPK VirtualMachine", () => {
  const launcher = async (world, ...node) =>
    world.examine("Pod", "p", { owner: await world.workerNode(world.release("Kubernetes", "a"), ...node) });

  test("leads to its KubevirtMachine", async () => {
    const finding = await launcher(inMemory());
    expect(summary(finding)).toBe("Kubernetes/a");
    expect(links(finding)).toContain("capk KubevirtMachine followed");
  });

  test("whose machine is in another namespace is refused without a read", async () => {
    const world = inMemory();
    const finding = await launcher(world, "worker", "other");
    expect([summary(finding), ...links(finding).slice(-2)]).toEqual([
      "unowned",
      "capk KubevirtMachine refused",
      "cluster-api Cluster refused",
    ]);
    expect(world.queries.map(query => query.target.kind)).not.toContain("KubevirtMachine");
  });

  test.each([
    ["an empty name", "VirtualMachine", capkLabels("", "tenant")],
    ["no namespace", "VirtualMachine", capkLabels("worker")],
    ["another kind", "VirtualMachineInstance", capkLabels("worker", "tenant")],
  ])("is not recognised by %s", async (_, kind, labels) => {
    const world = inMemory();
    await world.workerNode(world.release("Kubernetes", "a"));
    expect(summary(await world.examine(kind, "vm", { labels }))).toBe("unowned");
  });

  test("takes its Flux labels only if the CAPK step does not apply", async () => {
    const world = inMemory();
    const release = world.release("Postgres", "db");
    const vm = async namespace =>
      summary(await world.examine("VirtualMachine", "vm", { release, labels: capkLabels("gone", namespace) }));
    expect([await vm("tenant"), await vm("other")]).toEqual(["unowned", "Postgres/db"]);
  });
});

describe("a HelmRelease", () => {
  const from = (world, release) => world.examine("Secret", "s", { release });

  test("that a definition proves needs no read of the application", async () => {
    const world = inMemory();
    expect(summary(await from(world, world.release("Postgres", "db")))).toBe("Postgres/db");
    expect(world.queries.map(query => query.target.kind)).toEqual(["HelmRelease"]);
  });

  test.each([
    ["no definition", "ExternalDNS", "externaldns-x"],
    ["another prefix", "Postgres", "pg-x"],
  ])("with %s leads to its application only if that exists", async (_, kind, name) => {
    const world = inMemory();
    const release = world.create("HelmRelease", name, { labels: applicationLabels(kind, "x") });
    expect(summary(await from(world, release))).toBe("unowned");
    world.create(kind, "x");
    expect(summary(await from(world, release))).toBe(`${kind}/x`);
  });

  test("is not proven by a definition of its kind in another group", async () => {
    const world = inMemory();
    const release = world.create("HelmRelease", "postgres-db", {
      labels: applicationLabels("Postgres", "db", "example.com"),
    });
    expect(summary(await from(world, release))).toBe("unowned");
  });

  test.each([
    ["whose name does not end with the application's", "postgres-db-system", applicationLabels("Postgres", "db")],
    ["whose application does not exist", "x-gone", applicationLabels("ExternalDNS", "gone")],
    ["without the three labels", "postgres-db", { "apps.cozystack.io/application.name": "db" }],
  ])("%s goes on to its parent", async (_, name, labels) => {
    const world = inMemory();
    world.create("Postgres", "db");
    const nested = world.create("HelmRelease", name, { labels, release: world.release("Kubernetes", "parent") });
    expect(summary(await from(world, nested))).toBe("Kubernetes/parent");
  });

  test("whose application cannot be read does not fall to its parent", async () => {
    const world = inMemory();
    world.fault = failing("ExternalDNS");
    expect(
      summary(await from(world, world.release("ExternalDNS", "x", { release: world.release("Kubernetes", "parent") }))),
    ).toBe("unknown");
  });

  test("is reached by the Flux name label, unless the namespace label names another", async () => {
    const world = inMemory();
    world.release("Postgres", "db");
    const named = async namespace =>
      summary(await world.examine("Secret", "s", { labels: fluxLabels("postgres-db", namespace) }));
    expect([await named(undefined), await named("tenant"), await named("other")]).toEqual([
      "Postgres/db",
      "Postgres/db",
      "unowned",
    ]);
  });
});

describe("limits", () => {
  /** Owner, ..., HelmRelease, application. */
  function chainOf(world, hops) {
    let owner = world.create("ConfigMap", "top", { release: world.release("Postgres", "db") });
    for (let index = 3; index < hops; index++) owner = world.create("ConfigMap", `c${index}`, { owner });
    return world.examine("Pod", "p", { owner });
  }

  test("32 hops are walked, and 33 are unknown", async () => {
    expect(summary(await chainOf(inMemory(), 32))).toBe("Postgres/db");
    expect(await chainOf(inMemory(), 33)).toMatchObject({ outcome: "unknown", failure: { cause: "limit" } });
  });

  test.each([
    [256, "unowned"],
    [257, "unknown"],
  ])("%i objects are %s", async (count, outcome) => {
    const world = inMemory();
    const owners = Array.from({ length: count }, (_, index) => referenceTo(world.create("ConfigMap", `c${index}`)));
    expect(summary(await world.examine("Pod", "p", { owners }))).toBe(outcome);
    expect(world.queries).toHaveLength(256);
  });

  test("a cycle ends as unowned", async () => {
    const world = inMemory();
    const a = world.create("ConfigMap", "a");
    a.metadata.ownerReferences = [referenceTo(world.create("ConfigMap", "b", { owner: a }))];
    const finding = await world.examine("Pod", "p", { owner: a });
    expect([summary(finding), links(finding).at(-1)]).toEqual(["unowned", "owner ConfigMap cycle"]);
  });
});

describe("a failed lookup", () => {
  test("is unknown, and names what could not be read", async () => {
    const world = inMemory();
    world.fault = failing("Deployment");
    expect(await world.examine("Pod", "p", { owner: await world.replicaSet() })).toMatchObject({
      outcome: "unknown",
      subject: { kind: "Deployment", name: "db" },
      failure: DOWN,
    });
  });

  test("makes the outcome unknown on a path before the application's, and is harmless after it", async () => {
    const world = inMemory();
    world.fault = failing("ConfigMap");
    const [unread, read] = [world.create("ConfigMap", "c"), await world.replicaSet()].map(owner => referenceTo(owner));
    expect(await world.examine("Pod", "p", { owners: [unread, read] })).toMatchObject({
      outcome: "unknown",
      subject: { kind: "ConfigMap" },
    });
    expect(summary(await world.examine("Pod", "p", { owners: [read, unread] }))).toBe("Postgres/db");
  });

  test("of the definitions gives no verdict, but leaves an unowned object unowned", async () => {
    const world = inMemory();
    world.definitions = { ...DOWN, cause: "definitions" };
    expect(await world.examine("Pod", "p", { owner: await world.replicaSet() })).toMatchObject({
      outcome: "unknown",
      subject: { kind: "ApplicationDefinition" },
    });
    expect(summary(await world.examine("Pod", "p"))).toBe("unowned");
  });

  test("with only an old copy of the definitions can hide an object but not expose one", async () => {
    const world = inMemory();
    world.definitions = { ...world.definitions, stale: true };
    const release = world.release("Postgres", "db");
    expect(summary(await world.examine("Secret", "private", { release }))).toBe("Postgres/db");
    expect(summary(await world.examine("Secret", "postgres-db-credentials", { release }))).toBe("unknown");
  });
});

describe("a reused copy", () => {
  async function walkWithCopy(edit) {
    const world = inMemory();
    const owner = await world.replicaSet();
    const object = { ...world.read(owner), ...edit };
    world.fault = ({ target, freshness }) =>
      target.kind === "ReplicaSet" && freshness === "any" && { status: "found", object, reused: true };
    const outcome = summary(await world.examine("Pod", "p", { owner }));
    return [
      outcome,
      ...world.queries.filter(query => query.target.kind === "ReplicaSet").map(query => query.freshness),
    ];
  }

  test("that leads on is trusted", async () => expect(await walkWithCopy({})).toEqual(["Postgres/db", "any"]));

  test("with another UID is read again", async () =>
    expect(await walkWithCopy({ uid: "old" })).toEqual(["Postgres/db", "any", "now"]));

  test.each([
    ["has no link", []],
    ["has lost its owner", [{ group: "apps", kind: "Deployment", name: "gone" }]],
  ])("that %s must be recent", async (_, owners) =>
    expect(await walkWithCopy({ owners })).toEqual(["Postgres/db", "any", "recent"]),
  );
});
