import assert from "node:assert/strict";
import { send } from "../../harness/http.mjs";
import { definition, lineageOf, TENANT } from "../../harness/objects.mjs";
import { until } from "../../harness/processes.mjs";
import { createTenant, post, reviewOf } from "../../harness/tenant.mjs";
import { noisyTenant } from "./noisy-tenant.mjs";

/** Disturbs about half of the module's requests, watches included, while `hold` runs. */
const disturb =
  fault =>
  async ({ proxy, random, hold }) => {
    proxy.fault = () => random() < 0.5 && fault;
    proxy.dropWatches();
    await hold();
    proxy.fault = () => undefined;
  };

/**
 * Shows a Secret, lets the fault strike, and then checks that a revocation reaches both processes. A fault that lasts
 * gives the function that ends it.
 */
const losesNoRevocation = strike => async context => {
  const { plane, hold } = context;
  const tenant = await createTenant(plane);
  const kind = `Revoked${tenant.name.replace(/\D/g, "")}`;
  const shown = await post(plane, definition(kind, { secrets: { include: [{}] } }));
  const release = await tenant.release(kind, "a");
  const secret = await tenant.create("Secret", "s", { release });
  const becomes = async visible => {
    for (const read of [() => tenant.get(secret), () => tenant.dryRun("Secret", "new", { release })])
      await until(async () => assert.equal(lineageOf(await read())[TENANT], visible));
  };
  await becomes("true");
  const end = await strike(context, tenant);
  await tenant.patch(shown, { spec: { secrets: null } });
  await becomes("false");
  await hold();
  await end?.();
};

/** Ends every watch, and waits until both processes watch the definitions again, and the watcher the Secrets. */
async function restartWatches(proxy) {
  const before = proxy.requests.length;
  proxy.dropWatches();
  const opened = plural =>
    proxy.requests.slice(before).filter(({ url, status }) => url.includes(`/${plural}?watch`) && status === 200);
  await until(() => assert.ok(opened("applicationdefinitions").length >= 2 && opened("secrets").length >= 2), 180_000);
}

/** Each fault begins, lets writes pass with `hold`, and ends. */
export const FAULTS = {
  429: disturb({ status: 429, headers: { "retry-after": "1" } }),
  500: disturb({ status: 500 }),
  503: disturb({ status: 503 }),
  hang: disturb({ hang: true }),
  reset: disturb({ reset: true }),
  "cut-off body": disturb({ cut: true }),

  /** Reads get the 404 of a path that has gone, while discovery lists a version that is not served, or none. */
  async "stale discovery"({ proxy, random, hold }) {
    const listing = JSON.stringify({ versions: [{ version: "v1beta9" }] });
    proxy.fault = ({ url }) => {
      if (url === "/apis/cluster.x-k8s.io") return random() < 0.5 && { status: 200, body: listing };
      return (
        url.startsWith("/apis/cluster.x-k8s.io/v1beta1/namespaces/") && { status: 404, body: "404 page not found" }
      );
    };
    await hold();
    proxy.fault = () => undefined;
  },

  "API server restart": ({ plane, outage }) => outage(() => plane.restartServer()),

  "etcd restore": losesNoRevocation(async ({ plane, outage }, tenant) => {
    await outage(() => plane.backUpEtcd());
    // The watch of the definitions gets far ahead of the backup.
    const passing = await post(plane, definition("Passing"));
    for (let count = 0; count < 500; count++) await tenant.patch(passing, { spec: { count } });
    await outage(() => plane.restoreEtcd());
  }),

  "silent connection": losesNoRevocation(({ proxy }) => proxy.freezeConnections()),
  "half-open connection": losesNoRevocation(({ proxy }) => proxy.freezeConnections({ onlyRequests: true })),

  "lagging watch cache": losesNoRevocation(async ({ plane, proxy }) => {
    const second = await plane.startSecondServer();
    proxy.upstream = second.url;
    await restartWatches(proxy);
    const release = second.holdWatches();
    return async () => {
      release();
      proxy.upstream = plane.url;
      await restartWatches(proxy);
      await second.stop();
    };
  }),

  "slow pages": losesNoRevocation(async ({ proxy }) => {
    proxy.fault = ({ url }) => url.includes("limit=") && { delayMs: 5000 };
    await restartWatches(proxy);
    return () => (proxy.fault = () => undefined);
  }),

  /** In each, an owner cannot be read, and the patches of Pods hang. */
  "namespaces that fail for good": losesNoRevocation(async ({ plane, proxy }) => {
    const failing = await Promise.all(Array.from({ length: 6 }, () => createTenant(plane)));
    const isFailing = url => failing.some(({ name }) => url.includes(`/namespaces/${name}/`));
    proxy.fault = ({ method, url }) => isFailing(url) && (method === "PATCH" ? { hang: true } : { status: 500 });
    const before = proxy.requests.length;
    for (const tenant of failing) {
      await tenant.create("Secret", "s", { owner: await tenant.machineSet() });
      // Their release comes after them, so they are left to repair.
      const release = tenant.draft("HelmRelease", "postgres-late");
      await Promise.all(Array.from({ length: 12 }, (_, index) => tenant.create("Pod", `p${index}`, { release })));
      await tenant.release("Postgres", "late");
    }
    const hanging = () =>
      proxy.requests.slice(before).filter(({ method, url }) => method === "PATCH" && isFailing(url));
    await until(() => assert.ok(hanging().length >= 24, "repair does not try the Pods"), 180_000);
    return () => (proxy.fault = () => undefined);
  }),

  async "rotated token"({ processes, proxy, hold }) {
    const refusals = () => proxy.requests.filter(({ status }) => status === 401).length;
    const before = refusals();
    // The API server remembers a token for 10 s, and the module may reload first; so rotate until one is refused.
    await until(async () => {
      for (const process of Object.values(processes)) await process.rotateToken();
      await until(() => assert.ok(refusals() > before, "no token was refused"), 12_000);
    });
    await hold();
  },

  async "revoked permission"({ plane, proxy, hold }) {
    const roles = ["pepr-lineage", "pepr-lineage-watcher"].map(
      name => `/apis/rbac.authorization.k8s.io/v1/clusterroles/${name}`,
    );
    const setRules = (role, rules) => plane.api("PATCH", role, { rules }, "application/merge-patch+json");
    const saved = await Promise.all(roles.map(role => plane.api("GET", role)));
    await Promise.all(roles.map(role => setRules(role, [])));
    proxy.dropWatches();
    await hold();
    await Promise.all(roles.map((role, index) => setRules(role, saved[index].rules)));
  },

  "noisy tenant": noisyTenant,

  "admission killed": ({ processes, outage }) => outage(() => processes.admission.restart()),

  /** Some failed reads first, so that it has work in hand. */
  async "watcher killed"(context) {
    await disturb({ status: 503 })(context);
    await context.processes.watcher.restart();
  },

  async "malformed review"({ processes, tenant, hold }) {
    const pod = tenant.draft("Pod", "p");
    const broken = [
      { object: null },
      { object: 7 },
      { kind: null },
      { operation: 1 },
      { uid: {} },
      { namespace: ["x"] },
      { object: { metadata: { labels: [1], ownerReferences: [null, 1, { name: {} }] } } },
    ];
    const bodies = [
      "",
      "{",
      "[]",
      '{"request":{}}',
      "x".repeat(9 << 20),
      ...broken.map(changes => JSON.stringify(reviewOf(pod, undefined, changes))),
    ];
    for (const verb of ["mutate", "validate"])
      for (const body of bodies) await send(processes.admission.current.urlOf(verb), { body });
    await hold();
  },

  /** Among them a duplicate of a real kind, which must lose to the first by name. */
  async "malformed definition"({ plane, tenant, hold }) {
    const specs = [
      { application: 7 },
      { application: { kind: "Postgres" }, release: [], secrets: { include: [{}] } },
      { application: { kind: "not a kind!" }, secrets: { include: [null, { resourceNames: ["{{"] }] } },
    ];
    const made = await Promise.all(
      specs.map((spec, index) => post(plane, { ...definition("Any", {}, `zz-${index}`), spec })),
    );
    await hold();
    for (const object of made) await until(() => tenant.remove(object));
  },
};
