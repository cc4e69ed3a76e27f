// Nothing keeps a revoked Secret shown, and what cannot be hidden costs little and is told.
import { describe, expect, test } from "vitest";
import { CLUSTER_NAME, definition, labelled, lineageOf, MARKER, TENANT } from "../harness/objects.mjs";
import { simulate } from "../harness/simulation.mjs";

const TEAM = "lineage.pepr.dev/inherited.team";
const SHOWN = labelled("Postgres", "db", true);
const range = count => Array.from({ length: count }, (_, index) => index);
const heldBy = (manager, ...keys) => ({
  managedFields: [
    { manager, fieldsV1: { "f:metadata": { "f:labels": Object.fromEntries(keys.map(key => [`f:${key}`, {}])) } } },
  ],
});
const isPatch = ({ method }) => method === "PATCH";

function setUp(environment) {
  const world = simulate(environment);
  const { api, clock } = world;
  api.put(definition("Postgres", { secrets: { include: [{}] } }));
  const tenant = world.namespace("tenant");
  const release = tenant.release("Postgres", "db");
  return {
    ...world,
    tenant,
    release,
    shown: (name, options = { release }) =>
      tenant.create("Secret", name, {
        labels: SHOWN,
        ...options,
        metadata: { ...heldBy("chart"), ...options.metadata },
      }),
    isShown: secret => lineageOf(api.get(secret))[TENANT] === "true",
    async revoke(ms = 1000) {
      api.put(definition("Postgres"));
      await clock.advance(ms);
    },
    async patchesDuring(ms) {
      api.requests.length = 0;
      await clock.advance(ms);
      return api.requests.filter(isPatch).length;
    },
    async start() {
      const watcher = world.startRepair();
      await clock.advance(10_000);
      return watcher;
    },
  };
}

describe("a revoked Secret is hidden within a second", () => {
  test("by a patch of that one label, where a policy refuses a change of the team", async () => {
    const { api, clock, tenant, shown, isShown, revoke, start } = setUp({ LINEAGE_INHERITED_LABELS: "team" });
    const secret = shown("s");
    await start();
    api.fault = request => isPatch(request) && request.body.includes(TEAM) && 403;
    api.patch(tenant.namespace, { metadata: { labels: { team: "data" } } });
    await clock.advance(3000);
    await revoke();
    const hides = api.requests.filter(request => isPatch(request) && request.body.includes(TENANT));
    expect([isShown(secret), hides.map(({ body }) => JSON.parse(body).metadata.labels)]).toEqual([
      false,
      [{ [TENANT]: "false" }],
    ]);
  });

  test.for([503, "hang"])("while its owner's API answers %s", async fault => {
    const { api, tenant, release, shown, isShown, revoke, start } = setUp();
    const secret = shown("s", { owner: tenant.create("Widget", "w", { release }) });
    api.fault = ({ path }) => path.includes("example.com") && fault;
    await start();
    expect(isShown(secret)).toBe(true);
    await revoke();
    expect(isShown(secret)).toBe(false);
  });

  test("while a finalizer holds it", async () => {
    const { release, shown, isShown, revoke, start } = setUp();
    const secret = shown("s", { release, metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } });
    await start();
    await revoke();
    expect(isShown(secret)).toBe(false);
  });

  test("if it is a copy of our labels, and not if its writer set no marker", async () => {
    const { tenant, release, shown, isShown, revoke, start } = setUp();
    tenant.create("Cluster", "prod", { release });
    const labels = { ...SHOWN, [CLUSTER_NAME]: "prod" };
    const secrets = [
      shown("userdata", { labels, metadata: heldBy("capk", ...Object.keys(SHOWN)) }),
      shown("load-balancer", { labels, metadata: heldBy("cloud-provider", TENANT) }),
      shown("restored", { metadata: heldBy("velero", MARKER, TENANT) }),
    ];
    await start();
    await revoke();
    expect(secrets.map(isShown)).toEqual([false, true, true]);
  });

  test("while another writer updates it before each of our patches", async () => {
    const { api, shown, isShown, revoke, start } = setUp();
    const secret = shown("s");
    await start();
    api.fault = request => void (isPatch(request) && api.patch(secret, { status: { count: api.requests.length } }));
    await revoke();
    expect(isShown(secret)).toBe(false);
  });

  test("but not in shadow mode", async () => {
    const { shown, isShown, revoke, start, logs } = setUp({ LINEAGE_MODE: "shadow" });
    const secret = shown("s");
    await start();
    await revoke();
    expect([isShown(secret), logs.join()]).toEqual([true, expect.stringContaining("Would repair")]);
  });
});

test("a definition of another group has no say", async () => {
  const { api, clock, tenant, release, startAdmission } = setUp();
  api.put(definition("Postgres"));
  api.put(
    definition(
      "Postgres",
      { application: { group: "db.example.com", kind: "Postgres" }, secrets: { include: [{}] } },
      "acme",
    ),
  );
  void startAdmission();
  await clock.advance(1000);
  expect(lineageOf(await tenant.admit("Secret", "s", { release }))).toEqual(labelled("Postgres", "db"));
});

test("60 refused hides cost a patch a minute, also in sweeps, and are told until they succeed", async () => {
  const { api, clock, shown, isShown, revoke, start, patchesDuring } = setUp();
  const secrets = range(60).map(index => shown(`s${index}`));
  const { metric } = await start();
  const statuses = () => api.events.filter(({ reason }) => reason === "WatcherStatus");
  api.fault = request => isPatch(request) && 403;
  await revoke(20_000);
  expect(await patchesDuring(20_000)).toBeLessThanOrEqual(5);
  await clock.advance(200_000);
  expect(await patchesDuring(1_200_000)).toBeLessThanOrEqual(21);
  expect([await metric("hiding_failures"), statuses().at(-1)]).toMatchObject([
    60,
    { type: "Warning", message: expect.stringMatching(/cannot hide.*Secret.s\d+ in tenant: 403/) },
  ]);
  api.fault = () => undefined;
  await clock.advance(70_000);
  expect([secrets.filter(isShown), await metric("hiding_failures"), statuses().at(-1).type]).toEqual([[], 0, "Normal"]);
});

test("hides that hang in one namespace hold up no other's hides or Events", async () => {
  const { api, namespace, shown, isShown, revoke, start } = setUp();
  range(30).forEach(index => shown(`s${index}`));
  const other = namespace("other");
  const secret = other.create("Secret", "s", { release: other.release("Postgres", "db"), labels: SHOWN });
  await start();
  api.fault = request => isPatch(request) && request.path.includes("/tenant/") && "hang";
  await revoke(2000);
  expect([isShown(secret), api.events.map(({ involvedObject }) => involvedObject.namespace)]).toEqual([
    false,
    ["other"],
  ]);
});

test.for([
  ["the team", TEAM, undefined, 8 * 5],
  ["a hide", TENANT, "true", 8 * 3 + 20],
])("a policy that undoes %s and stamps each write costs a few patches", async ([, key, value, most]) => {
  const { api, tenant, shown, startRepair, patchesDuring } = setUp({ LINEAGE_INHERITED_LABELS: "team" });
  range(8).forEach(index => shown(`s${index}`));
  if (key === TEAM) api.patch(tenant.namespace, { metadata: { labels: { team: "web" } } });
  else api.put(definition("Postgres"));
  api.admit = object => {
    const labels = { ...object.metadata.labels, [key]: value, stamp: String(api.requests.length) };
    return JSON.parse(JSON.stringify({ ...object, metadata: { ...object.metadata, labels } }));
  };
  startRepair();
  expect(await patchesDuring(60_000)).toSatisfy(count => count >= 8 && count <= most);
});

test("a kind that cannot be listed is told all the time, also if only a later page fails", async () => {
  const { api, clock, tenant, start } = setUp();
  range(600).forEach(index => tenant.create("Pod", `p${index}`));
  api.fault = ({ path }) => /\/pods\?.*continue/.test(path) && 500;
  const { metric } = await start();
  await clock.advance(60_000);
  for (let second = 0; second < 60; second++) {
    expect(await metric("failing_watches", { kind: "Pod" })).toBe(1);
    await clock.advance(1000);
  }
  expect(api.events.at(-1).message).toContain("cannot list or watch Pod objects");
  api.fault = () => undefined;
  await clock.advance(70_000);
  expect(await metric("failing_watches", { kind: "Pod" })).toBe(0);
});

test("an object with no room for its root's full name gets its labels, and is then left in peace", async () => {
  const { api, tenant, start, patchesDuring } = setUp({ LINEAGE_ROOTS: "owner" });
  const secret = tenant.create("Secret", "s", { owner: tenant.create("ConfigMap", "c".repeat(100)) });
  api.fault = request => isPatch(request) && request.body.includes("c".repeat(100)) && 422;
  await start();
  expect([Object.keys(lineageOf(api.get(secret))).length, await patchesDuring(1_300_000)]).toEqual([3, 0]);
});
