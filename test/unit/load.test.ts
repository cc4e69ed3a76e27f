// The load on the API server follows changes, not size; and no backlog or fault loses a revocation.
import { describe, expect, test } from "vitest";
import { definition, fluxLabels, labelled, lineageOf, TENANT } from "../harness/objects.mjs";
import { simulate } from "../harness/simulation.mjs";

const CREDENTIALS = "postgres-db-credentials";
const OURS = { managedFields: [{ manager: "operator", fieldsV1: { "f:metadata": { "f:labels": {} } } }] };
const range = count => Array.from({ length: count }, (_, index) => index);

const isCheck = ({ path, headers }) => path.includes("/applicationdefinitions?") && headers.accept.includes("Metadata");

function setUp(environment) {
  const world = simulate(environment);
  const tenant = world.namespace("tenant");
  const release = tenant.release("Postgres", "db");
  const options = { release, labels: labelled("Postgres", "db", true), metadata: OURS };
  return {
    ...world,
    tenant,
    release,
    secret: tenant.create("Secret", CREDENTIALS, options),
    labelsOf: object => lineageOf(world.api.get(object)),
    revoke: () => world.api.put(definition("Postgres")),
    /** The requests, but for watches and the checks of the definitions, from `action` until `ms` after it. */
    async requestsDuring(ms, action) {
      world.api.requests.length = 0;
      await action?.();
      await world.clock.advance(ms);
      return world.api.requests.filter(request => !request.watch && !isCheck(request)).map(({ path }) => path);
    },
  };
}

test("a quiet hour costs the watcher under 2,000 requests", async () => {
  const { api, clock, startRepair, requestsDuring } = setUp();
  startRepair();
  await clock.advance(10_000);
  await requestsDuring(3_600_000);
  expect(api.requests.length).toBeLessThan(2000);
});

test("what hiding keeps takes no room from the stores of repair", async () => {
  const bytesWith = async shown => {
    const { clock, tenant, release, startRepair } = setUp({ LINEAGE_REPAIR: "report" });
    for (const index of range(100))
      tenant.create("Secret", `s${index}`, { release, labels: labelled("Postgres", "db", shown) });
    const { budget } = startRepair().cluster;
    await clock.advance(10_000);
    return budget.bytes;
  };
  expect((await bytesWith(true)) / (await bytesWith(false))).toBeCloseTo(1, 1);
});

describe("no request is made for", () => {
  test("a sweep over watched owners, whether they are there, gone or replaced", async () => {
    const { clock, tenant, release, startRepair, requestsDuring } = setUp({ LINEAGE_ROOTS: "cozystack,owner" });
    tenant.create("StatefulSet", "my-db", {
      release,
      spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }] },
    });
    tenant.create("PersistentVolumeClaim", "data-my-db-0", { labels: { app: "db" } });
    tenant.create("Pod", "attributed", { owner: await tenant.replicaSet("other") });
    tenant.create("Pod", "dead-end", { owner: tenant.create("Deployment", "web") });
    tenant.create("Pod", "replaced", { owner: tenant.draft("Deployment", "web", { metadata: { uid: "old" } }) });
    tenant.create("Pod", "orphan", { labels: fluxLabels("gone") });
    const { metric } = startRepair();
    await clock.advance(20_000);
    expect([await requestsDuring(600_000), await metric("sweeps_total", { kind: "Pod" })]).toEqual([[], 2]);
  });

  test("status updates", async () => {
    const { api, clock, release, secret, startRepair, requestsDuring } = setUp();
    startRepair();
    await clock.advance(10_000);
    const update = () => [release, secret].forEach(object => api.patch(object, { status: { ready: true } }));
    expect(await requestsDuring(10_000, update)).toEqual([]);
  });

  test("an admission through watched owners, but a grant reads its owner", async () => {
    const { clock, tenant, release, startAdmission, requestsDuring } = setUp();
    void startAdmission();
    const [owner, deadEnd] = [await tenant.replicaSet("other"), tenant.create("Deployment", "web")];
    await clock.advance(10_000);
    for (const options of [{ owner }, { owner: deadEnd }])
      expect(await requestsDuring(0, () => tenant.admit("Pod", "p", options))).toEqual([]);
    expect(await requestsDuring(0, () => tenant.admit("Secret", CREDENTIALS, { release }))).toEqual([
      expect.stringMatching(/helmreleases\/postgres-db$/),
    ]);
  });

  test("APIs that are not installed, but once in ten minutes", async () => {
    const { api, clock, startAdmission, startRepair, requestsDuring, secret } = setUp();
    api.remove(secret);
    for (const kind of ["HelmRelease", "ApplicationDefinition", "SchedulingClass", "WorkloadMonitor"])
      api.absentKinds.add(kind);
    void startAdmission();
    startRepair();
    await clock.advance(120_000);
    await requestsDuring(600_000);
    // One for each kind in each process, and a second one for the definitions.
    expect(api.requests.filter(({ watch }) => !watch).length).toBeLessThanOrEqual(9);
  });
});

test("a change of a watched owner reaches the objects under it within 10 s, and reads for no other", async () => {
  const { api, clock, tenant, startRepair, labelsOf, requestsDuring } = setUp({ LINEAGE_CACHE_TTL_SECONDS: "1" });
  const pod = tenant.create("Pod", "p", { owner: await tenant.replicaSet("web"), metadata: OURS });
  tenant.create("Pod", "other", { owner: await tenant.machineSet("other") });
  const release = tenant.release("Redis", "new");
  startRepair();
  await clock.advance(10_000);
  const requests = await requestsDuring(10_000, () =>
    api.patch(tenant.draft("Deployment", "web"), tenant.draft("Deployment", "web", { release })),
  );
  expect([labelsOf(pod), requests.filter(path => path.includes("other"))]).toEqual([labelled("Redis", "new"), []]);
});

test.for([
  ["owners that may not be read", ({ path }) => path.includes("/widgets/") && 403, 1],
  // Each try reads the owner again, as it is not watched.
  ["patches that are refused", ({ method }) => method === "PATCH" && 403, 2],
])("%s cost one try a minute for each namespace, and all follow when that ends", async ([, fault, requestsPerTry]) => {
  const { api, clock, logs, namespace, startRepair, labelsOf, requestsDuring } = setUp();
  const pods = range(20).flatMap(index => {
    const tenant = namespace(`tenant-${index}`);
    const release = tenant.release("Postgres", "db");
    return range(10).map(count =>
      tenant.create("Pod", `p${count}`, { owner: tenant.create("Widget", `w${count}`, { release }) }),
    );
  });
  api.fault = fault;
  startRepair();
  await clock.advance(300_000);
  expect((await requestsDuring(1_200_000)).length).toBeLessThanOrEqual(20 * 21 * requestsPerTry);
  const reports = logs.filter(line => line.includes("Cannot repair"));
  expect(reports.length).toBeGreaterThan(0);
  expect(reports, "each object is reported once").toEqual([...new Set(reports)]);
  api.fault = () => undefined;
  await clock.advance(70_000);
  expect(pods.map(labelsOf)).toEqual(pods.map(() => labelled("Postgres", "db")));
});

test("without the right to watch owners, they are read, and the refusals cost a request a minute each", async () => {
  const { api, clock, tenant, startAdmission, startRepair, labelsOf, requestsDuring } = setUp();
  api.fault = ({ path }) => /\/(deployments|replicasets|helmreleases)\?/.test(path) && 403;
  const owner = await tenant.replicaSet("web");
  const pod = tenant.create("Pod", "p", { owner });
  void startAdmission();
  startRepair();
  await clock.advance(10_000);
  for (const labels of [labelsOf(pod), lineageOf(await tenant.admit("Pod", "new", { owner }))])
    expect(labels).toEqual(labelled("Postgres", "web"));
  await clock.advance(200_000);
  // Three kinds in two processes.
  expect((await requestsDuring(60_000)).filter(path => path.includes("limit=")).length).toBeLessThanOrEqual(6);
});

describe("a revocation counts within 10 s", () => {
  test.for([
    ["after an etcd restore", api => api.restore()],
    ["when the connection has fallen silent", api => api.silence()],
  ])("%s, in repair and in admission", async ([, fault]) => {
    const { api, clock, tenant, release, secret, startAdmission, startRepair, revoke, labelsOf } = setUp();
    api.pings = false;
    void startAdmission();
    startRepair();
    await clock.advance(12_100);
    fault(api);
    revoke();
    await clock.advance(10_000);
    const created = await tenant.admit("Secret", CREDENTIALS, { release });
    expect([labelsOf(secret), lineageOf(created)]).toEqual(Array(2).fill(labelled("Postgres", "db")));
  });

  test("behind a backlog at one write a second", async () => {
    const { api, clock, namespace, startRepair, revoke, labelsOf } = setUp({ LINEAGE_REPAIR_WRITES_PER_SECOND: "1" });
    const secrets = range(100).flatMap(index => {
      const tenant = namespace(`tenant-${index}`);
      const release = tenant.release("Postgres", "db");
      for (const count of range(5)) tenant.create("Pod", `p${count}`, { release });
      return index % 25
        ? []
        : tenant.create("Secret", CREDENTIALS, { release, labels: labelled("Postgres", "db", true) });
    });
    startRepair();
    await clock.advance(20_000);
    revoke();
    await clock.advance(10_000);
    expect(secrets.map(secret => labelsOf(secret)[TENANT])).toEqual(Array(4).fill("false"));
    await clock.advance(600_000);
    expect(api.events).toHaveLength(5);
  });

  test("for objects that the store has no room for, which it says", async () => {
    const { api, clock, tenant, release, startRepair, revoke, labelsOf, logs } = setUp();
    api.put(definition("Postgres", { secrets: { include: [{}] } }));
    const secrets = range(300).map(index => tenant.create("Secret", `s${index}`, { release }));
    const visibility = () => new Set(secrets.map(secret => labelsOf(secret)[TENANT]));
    const { metric } = startRepair({ storeBytes: 50_000 });
    await clock.advance(10_000);
    expect([visibility(), await metric("overflowing_namespaces")]).toEqual([new Set(["true"]), 1]);
    expect(logs.filter(line => line.includes("no memory left"))).toHaveLength(1);
    revoke();
    await clock.advance(10_000);
    expect(visibility()).toEqual(new Set(["false"]));

    secrets.forEach(api.remove);
    await clock.advance(10_000);
    expect(await metric("overflowing_namespaces")).toBe(0);
  });
});
