import { expect, test } from "vitest";
import { definition, labelled, lineageOf, referenceTo } from "../harness/objects.mjs";
import { simulate } from "../harness/simulation.mjs";

const manyLabels = count => Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, "v"]));

test.for([
  ["150 objects whose owner's group hangs", 150, { hangs: true }],
  ["thousands of such objects", 2000, { hangs: true }],
  ["a flood of objects to label", 6000, {}],
  ["objects with very many labels", 40, { hangs: true, labels: manyLabels(5000) }],
])("%s delay neither a revocation nor a new object in another namespace", async ([, count, { hangs, labels }]) => {
  const { api, clock, namespace, startRepair } = simulate();
  const [noisy, quiet] = [namespace("a-noisy"), namespace("quiet")];
  const owner = noisy.create("Widget", "w", { release: noisy.release("Postgres", "db") });
  for (let index = 0; index < count; index++)
    noisy.create("Secret", `s${index}`, { owner, labels: { ...labels, ...labelled("Postgres", "db", true) } });
  const release = quiet.release("Postgres", "db");
  const secret = quiet.create("Secret", "postgres-db-credentials", { release });
  api.fault = ({ path }) => hangs && path.includes("/widgets/") && "hang";

  startRepair();
  await clock.advance(10_000);
  expect(lineageOf(api.get(secret))).toEqual(labelled("Postgres", "db", true));
  api.put(definition("Postgres"));
  const pod = quiet.create("Pod", "p", { release });
  await clock.advance(10_000);
  expect([secret, pod].map(object => lineageOf(api.get(object)))).toEqual(Array(2).fill(labelled("Postgres", "db")));

  // Nothing of the noisy namespace is lost either.
  api.fault = () => undefined;
  await clock.advance(90_000);
  expect(api.all().filter(object => lineageOf(object)["internal.cozystack.io/tenantresource"] === "true")).toHaveLength(
    0,
  );
});

test("after a slow list, the objects that waited for it are not held up by those whose owner's group hangs", async () => {
  const { api, clock, namespace, startRepair } = simulate();
  const tenants = ["a-noisy", "quiet", "z-noisy"].map(name => namespace(name));
  for (const noisy of [tenants[0], tenants[2]]) {
    const owner = noisy.create("Widget", "w");
    const release = noisy.release("Postgres", "db");
    const owners = [noisy.create("Deployment", "d", { release }), owner].map(one => referenceTo(one));
    for (let index = 0; index < 200; index++) noisy.create("Secret", `s${index}`, { owners });
  }
  const secret = tenants[1].create("Secret", "s", { release: tenants[1].release("Postgres", "db") });
  api.fault = ({ path }) => path.includes("/widgets/") && "hang";
  api.delay = ({ path, watch }) => !watch && /\/(namespaces|helmreleases)\?/.test(path) && 6000;
  startRepair();
  await clock.advance(16_000);
  expect(lineageOf(api.get(secret))).toEqual(labelled("Postgres", "db"));
});

test.for([
  ["hangs", 1],
  ["hangs, beside too many others to record", 20],
])("changes in another namespace do not end the backoff of objects whose owner %s", async ([, count]) => {
  const { api, clock, namespace, startRepair } = simulate({ LINEAGE_INHERITED_LABELS: "team", LINEAGE_ROOTS: "all" });
  const [noisy, busy] = [namespace("noisy"), namespace("busy")];
  const others = Array.from({ length: count - 1 }, (_, index) => noisy.create("Deployment", `d${index}`));
  for (let index = 0; index < 20; index++)
    noisy.create("Secret", `s${index}`, {
      owners: [...others, noisy.create("Widget", `w${index}`)].map(one => referenceTo(one)),
    });
  api.fault = ({ path }) => path.includes("/widgets/") && "hang";
  startRepair();
  for (let second = 0; second < 360; second++) {
    if (second === 300) api.requests.length = 0;
    busy.release("Postgres", `db${second}`);
    await clock.advance(1000);
  }
  expect(api.requests.filter(({ path }) => path.includes("/widgets/")).length).toBeLessThanOrEqual(2);
});

test("an owner keeps only the labels that a rule reads", async () => {
  const { context, namespace } = simulate();
  namespace("tenant").create("ConfigMap", "c", {
    labels: { ...manyLabels(20_000), "helm.toolkit.fluxcd.io/name": "db" },
  });
  const target = { group: "", kind: "ConfigMap", name: "c" };
  const { object } = await context.cluster.reader().get({ namespace: "tenant", target, freshness: "any" });
  expect(object.labels).toEqual({ "helm.toolkit.fluxcd.io/name": "db" });
});

test.for([
  ["one owner", 1, 300_000],
  ["all owners together", 5, 200_000],
])("a walk gives up where the references of %s are huge", async ([, count, length]) => {
  const tenant = simulate().namespace("tenant");
  const huge = [{ apiVersion: "v1", kind: "ConfigMap", name: "x".repeat(length) }];
  const owners = Array.from({ length: count }, (_, index) => tenant.create("ConfigMap", `c${index}`, { owners: huge }));
  const pod = await tenant.admit("Pod", "p", {
    owners: owners.map(({ metadata }) => ({ apiVersion: "v1", kind: "ConfigMap", ...metadata })),
  });
  expect(pod.warnings).toEqual([expect.stringContaining("(limit:")]);
});
