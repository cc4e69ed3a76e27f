// A revocation on an API server that lags, is slow, or fails for some namespaces.
import { expect, test } from "vitest";
import { definition, labelled, lineageOf, TENANT } from "../harness/objects.mjs";
import { simulate } from "../harness/simulation.mjs";

const CREDENTIALS = "postgres-db-credentials";
const range = count => Array.from({ length: count }, (_, index) => index);

function setUp(environment) {
  const world = simulate(environment);
  /** A namespace with a Secret that is shown. `through` is the kind of an owner between it and its release. */
  function shownIn(name, through) {
    const tenant = world.namespace(name);
    const release = tenant.release("Postgres", "db");
    const link = through ? { owner: tenant.create(through, "owner", { release }) } : { release };
    return {
      tenant,
      release,
      secret: tenant.create("Secret", CREDENTIALS, { ...link, labels: labelled("Postgres", "db", true) }),
    };
  }
  return {
    ...world,
    shownIn,
    revoke: () => world.api.put(definition("Postgres")),
    isShown: secret => lineageOf(world.api.get(secret))[TENANT] === "true",
  };
}

test("with every watch 40 s late, nothing is shown after 10 s, not even what the watches have yet to bring", async () => {
  const { api, clock, shownIn, revoke, isShown, startAdmission, startRepair } = setUp();
  const old = shownIn("old");
  void startAdmission();
  startRepair();
  await clock.advance(6100);
  api.lagMs = 40_000;
  const unseen = shownIn("unseen");
  revoke();
  await clock.advance(10_000);
  const created = await old.tenant.admit("Secret", CREDENTIALS, { release: old.release });
  expect([isShown(old.secret), isShown(unseen.secret), lineageOf(created)[TENANT]]).toEqual([false, false, "false"]);
  await clock.advance(120_000);
  expect([isShown(old.secret), isShown(unseen.secret)]).toEqual([false, false]);
});

test("what a replica shows by its old copy just after the first list is hidden within 15 s", async () => {
  const { api, clock, shownIn, revoke, isShown, startRepair } = setUp();
  startRepair();
  await clock.advance(6100);
  api.lagMs = 40_000;
  revoke();
  await clock.advance(8000);
  const { secret } = shownIn("late");
  await clock.advance(7000);
  expect(isShown(secret)).toBe(false);
});

test("a store's copy from before an object was shown does not keep it from being hidden", async () => {
  const { api, clock, namespace, revoke, isShown, startRepair } = setUp();
  const tenant = namespace("tenant");
  const secret = tenant.create("Secret", CREDENTIALS);
  startRepair();
  await clock.advance(5000);
  api.lagMs = 40_000;
  const release = tenant.release("Postgres", "db");
  api.patch(secret, tenant.draft("Secret", CREDENTIALS, { release, labels: labelled("Postgres", "db", true) }));
  revoke();
  await clock.advance(5000);
  expect(isShown(secret)).toBe(false);
});

test("hiding waits for its own list, at the first try, and for no other", async () => {
  const { api, clock, shownIn, revoke, isShown, startRepair } = setUp();
  const { secret } = shownIn("tenant");
  revoke();
  const isByLabel = ({ path }) => path.includes("/secrets?labelSelector");
  api.fault = request =>
    request.path.includes("limit=") && !/applicationdefinitions|labelSelector/.test(request.path) && "hang";
  api.delay = request => isByLabel(request) && 5000;
  startRepair();
  await clock.advance(6000);
  expect([isShown(secret), api.requests.filter(isByLabel).length]).toEqual([false, 1]);
});

test("a list that is never answered does not hold up the next revocation", async () => {
  const { api, clock, shownIn, revoke, isShown, startRepair } = setUp();
  api.fault = ({ path }) => path.includes("labelSelector") && "lost";
  startRepair();
  await clock.advance(5000);
  api.fault = () => undefined;
  api.lagMs = 40_000;
  const { secret } = shownIn("tenant");
  revoke();
  await clock.advance(5000);
  expect(isShown(secret)).toBe(false);
});

test.for([1, 20, 100])(
  "%s namespaces that fail for good do not delay a revocation after a short outage",
  async count => {
    const { api, clock, shownIn, revoke, isShown, startRepair } = setUp({ LINEAGE_CACHE_TTL_SECONDS: "2" });
    for (const index of range(count)) shownIn(`broken-${index}`, "Widget");
    const { secret } = shownIn("sound", "Widget");
    let outage = false;
    api.fault = ({ path }) => path.includes("/widgets/") && (outage || path.includes("/broken-")) && 500;
    startRepair();
    await clock.advance(300_000);
    outage = true;
    revoke();
    await clock.advance(3000);
    outage = false;
    await clock.advance(5000);
    expect(isShown(secret)).toBe(false);
  },
);

test.for([6, 60])("patches of Pods that hang in %s namespaces do not delay hiding", async count => {
  const { api, clock, namespace, shownIn, revoke, isShown, startRepair } = setUp();
  for (const index of range(count)) {
    const tenant = namespace(`hang-${index}`);
    const release = tenant.release("Redis", "db");
    for (const number of range(40)) tenant.create("Pod", `p${number}`, { release });
  }
  const { secret } = shownIn("sound", "ConfigMap");
  api.fault = ({ method, path }) => method === "PATCH" && path.includes("/pods/") && "hang";
  startRepair();
  await clock.advance(12_000);
  revoke();
  await clock.advance(1000);
  expect(isShown(secret)).toBe(false);
});

test("patches that hang in six namespaces delay no other namespace's reads and patches", async () => {
  const { api, clock, namespace, startRepair } = setUp();
  for (const index of range(6)) {
    const tenant = namespace(`hang-${index}`);
    const release = tenant.release("Redis", "db");
    for (const number of range(40)) tenant.create("Pod", `p${number}`, { release });
  }
  api.fault = ({ method, path }) => method === "PATCH" && path.includes("/hang-") && "hang";
  startRepair();
  await clock.advance(12_000);
  const tenant = namespace("sound");
  const owner = tenant.create("ConfigMap", "owner", { release: tenant.release("Redis", "db") });
  const pod = tenant.create("Pod", "p", { owner });
  await clock.advance(2000);
  expect(lineageOf(api.get(pod))).toEqual(labelled("Redis", "db"));
});

test("a revocation after a lost connection reads no single object, however slow the new lists are", async () => {
  const { api, clock, shownIn, revoke, isShown, startRepair } = setUp();
  const secrets = range(100).map(index => shownIn(`tenant-${index}`).secret);
  startRepair();
  await clock.advance(10_000);
  api.requests.length = 0;
  api.delay = ({ path }) => path.includes("limit=") && !/applicationdefinitions|labelSelector/.test(path) && 30_000;
  api.dropWatches();
  revoke();
  await clock.advance(5000);
  expect(secrets.filter(isShown)).toEqual([]);
  await clock.advance(60_000);
  expect(api.requests.filter(({ method, path }) => method === "GET" && path.includes("/tenant-"))).toEqual([]);
});

test("at the start, objects wait for the slow list of their owners, and do not read each", async () => {
  const { api, clock, namespace, startRepair } = setUp();
  const tenants = range(50).map(index => namespace(`tenant-${index}`));
  const pods = await Promise.all(tenants.map(async one => one.create("Pod", "p", { owner: await one.replicaSet() })));
  api.delay = ({ path }) => /\/(namespaces|replicasets)\?limit/.test(path) && 30_000;
  const { metric } = startRepair();
  await clock.advance(20_000);
  expect([await metric("sweeps_total", { kind: "Pod" }), await metric("repair_backlog")]).toEqual([0, 50]);
  await clock.advance(15_000);
  expect(pods.map(pod => lineageOf(api.get(pod)))).toEqual(pods.map(() => labelled("Postgres", "db")));
  expect(api.requests.filter(({ method, path }) => method === "GET" && path.includes("/tenant-"))).toEqual([]);
});

test("a revocation of more objects than the store or one list can take hides them all", async () => {
  const { api, clock, shownIn, revoke, isShown, startRepair } = setUp();
  api.put(definition("Postgres", { secrets: { include: [{}] } }));
  const { tenant, release } = shownIn("tenant");
  const labels = labelled("Postgres", "db", true);
  const secrets = range(1200).map(index => tenant.create("Secret", `s${index}`, { release, labels }));
  api.fault = ({ path }) => path.includes("/secrets?") && !path.includes("labelSelector") && 503;
  startRepair();
  await clock.advance(5000);
  revoke();
  await clock.advance(9000);
  expect(secrets.filter(isShown)).toEqual([]);
});
