import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { apply, parseObjects } from "../harness/module.mjs";
import * as objects from "../harness/objects.mjs";
import { inParallel, ROOT, until } from "../harness/processes.mjs";
import { runs, THOROUGH } from "../harness/runs.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant, post } from "../harness/tenant.mjs";

const { APPLICATION, CLUSTER_NAME, MARKER, TENANT } = objects;
const { applicationLabels, definition, fluxLabels, including, labelled, lineageOf } = objects;
// With no webhook registered, every object is one that admission missed.
const suite = useCluster({ gitops: true, admission: false });

const becomes = (tenant, object, labels) =>
  until(async () => expect(lineageOf(await tenant.get(object))).toEqual(labels));
const patchesOf = ({ metadata }) =>
  suite.proxy.requests.filter(
    ({ method, url }) =>
      method === "PATCH" && url.includes(`/${metadata.namespace}/`) && url.includes(`/${metadata.name}?`),
  );
const writes = (since = 0) => suite.proxy.requests.slice(since).filter(({ method }) => method !== "GET");
const eventsOf = async ({ metadata }) =>
  (
    await suite.plane.api(
      "GET",
      `/api/v1/namespaces/${metadata.namespace}/events?fieldSelector=involvedObject.uid=${metadata.uid}`,
    )
  ).items
    .map(({ message }) => message)
    .sort();

/** Waits until repair has seen everything written so far: a watch delivers in order. */
async function settle(tenant, watcher) {
  await becomes(
    tenant,
    await tenant.create("Secret", "sentinel-", {
      release: await tenant.release("Postgres", randomBytes(4).toString("hex")),
    }),
    expect.objectContaining({ [MARKER]: "true" }),
  );
  await until(async () => expect(await watcher.metric("sweeps_total", { kind: "Secret" })).toBeGreaterThan(0));
}

async function start(env) {
  const watcher = await suite.module.start("watcher", env);
  onTestFinished(() => watcher.stop());
  return watcher;
}

// First in the file, while the cluster holds nothing that needs repair.
describe("beside admission", () => {
  beforeAll(async () => {
    const admission = await suite.module.start("admission");
    await suite.module.register(admission);
    return async () => {
      await suite.module.unregister();
      await admission.stop();
    };
  });

  test("a first start on a sound cluster makes no write", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    await tenant.create("Cluster", "c", { release });
    const kinds = ["Pod", "Secret", "Service", "PersistentVolumeClaim", "Ingress", "WorkloadMonitor"];
    for (const kind of kinds) await tenant.create(kind, "x", { release });
    await tenant.create("Secret", "inferred", { labels: { [CLUSTER_NAME]: "c" } });
    await tenant.create("Secret", "by-tenant", { labels: labelled("Gone", "db", true) });
    const orphan = await tenant.create("Secret", "postgres-db-credentials", { owner: release });
    await tenant.patch(orphan, { metadata: { ownerReferences: null } });
    expect(lineageOf(orphan)).toEqual(labelled("Postgres", "db", true));

    const watcher = await start();
    for (const kind of kinds)
      await until(async () => expect(await watcher.metric("sweeps_total", { kind })).toBeGreaterThan(0));
    expect(writes()).toEqual([]);
  });

  test("a HelmRelease's change corrects labels from admission, and only reports a client's", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    const [ours, updated, applied] = await Promise.all(
      ["ours", "updated", "applied"].map(name => tenant.create("Secret", name, { release })),
    );
    const name = `${APPLICATION}.name`;
    await tenant.patch(updated, { metadata: { labels: { [name]: "theirs" } } });
    // An apply claims a label even where it has that value already.
    await apply(suite.plane, [tenant.draft("Secret", "applied", { labels: { [name]: "db" } })], "--server-side");
    // A write that leaves the labels alone claims none.
    await tenant.patch(ours, { data: { key: "" } });
    const watcher = await start();
    await until(async () => expect(await watcher.metric("sweeps_total", { kind: "Secret" })).toBeGreaterThan(0));

    // The second correction is of labels that repair itself wrote.
    for (const kind of ["Redis", "Kubernetes"]) {
      await tenant.create(kind, "db");
      await tenant.patch(release, { metadata: { labels: applicationLabels(kind, "db") } });
      await becomes(tenant, ours, labelled(kind, "db"));
    }
    await until(async () => expect(await watcher.metric("drifted_objects")).toBe(2));
    expect([updated, applied].flatMap(patchesOf)).toEqual([]);
    await until(async () =>
      expect(await eventsOf(ours)).toEqual([
        expect.stringMatching(/from Postgres\/db .* to Redis\/db /),
        expect.stringMatching(/from Redis\/db .* to Kubernetes\/db /),
      ]),
    );
    await Promise.all([updated, applied].map(tenant.remove));
  });

  test.skipIf(!inject("programs").helm)(
    "Helm 4 can upgrade a chart that would show a hidden Secret, and never shows it",
    async ({ tenant }) => {
      const release = await tenant.release("Postgres", "db");
      const secret = tenant.draft("Secret", "s", { release, labels: { [TENANT]: "true" } });
      const chart = suite.plane.file("chart");
      fs.mkdirSync(path.join(chart, "templates"), { recursive: true });
      suite.plane.file("chart/Chart.yaml", JSON.stringify({ apiVersion: "v2", name: "db", version: "1.0.0" }));
      const watcher = await start();
      for (const round of ["1", "2", "3"]) {
        suite.plane.file("chart/templates/secret.yaml", JSON.stringify({ ...secret, stringData: { round } }));
        await suite.plane.helm(["upgrade", "--install", "db", chart, "-n", tenant.name]);
        expect(lineageOf(await tenant.get(secret))).toEqual(labelled("Postgres", "db"));
        await settle(tenant, watcher);
      }
      expect(patchesOf(secret)).toEqual([]);
    },
  );

  test("a deleted definition hides the Secrets that it showed, and no other", async ({ tenant }) => {
    const vault = await post(suite.plane, definition("Vault", { secrets: { include: [{}] } }));
    const release = await tenant.release("Vault", "v");
    await until(async () => expect(lineageOf(await tenant.dryRun("Secret", "s", { release }))[TENANT]).toBe("true"));
    const shown = await tenant.create("Secret", "shown", { release });
    const byTenant = await tenant.create("Secret", "by-tenant", { labels: labelled("Vault", "v", true) });
    const watcher = await start();
    await until(async () => expect(await watcher.metric("sweeps_total", { kind: "Secret" })).toBeGreaterThan(0));
    expect(lineageOf(await tenant.get(shown))).toEqual(labelled("Vault", "v", true));

    await tenant.remove(vault);
    await becomes(tenant, shown, labelled("Vault", "v", false));
    await settle(tenant, watcher);
    expect(await tenant.get(byTenant)).toEqual(byTenant);
  });
});

describe("a watcher that starts", () => {
  test("in report mode writes nothing, and says what it would", async ({ tenant }) => {
    const secret = await tenant.create("Secret", "postgres-db-credentials", {
      release: await tenant.release("Postgres", "db"),
    });
    const before = suite.proxy.requests.length;
    const watcher = await start({ LINEAGE_REPAIR: "report" });
    await until(() => expect(watcher.output()).toMatch(/postgres-db-credentials.*Would repair/));
    expect([await tenant.get(secret), await watcher.metric("repairs_total", { result: "reported" })]).toEqual([
      secret,
      1,
    ]);
    expect(writes(before)).toEqual([]);
  });

  test("with repair off does not even list", async () => {
    const before = suite.proxy.requests.length;
    await start({ LINEAGE_REPAIR: "off" });
    expect(suite.proxy.requests.slice(before).filter(({ url }) => /\/(secrets|pods)/.test(url))).toEqual([]);
  });

  test("clears a backlog page by page, writes only labels, and never receives a Secret's data", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    const data = { key: randomBytes(24).toString("base64") };
    await tenant.create("Cluster", "c", { release });
    // More than a page. Those that have an owner are spread over both pages.
    const every = runs(8, 1);
    const secrets = await inParallel([...Array(520).keys()], 8, index =>
      tenant.create("Secret", `s${index}`, { release: index % every === 0 ? release : undefined, data }),
    );
    const backlog = secrets.filter((_, index) => index % every === 0);
    const others = await Promise.all(
      ["Pod", "Service", "PersistentVolumeClaim", "Ingress", "WorkloadMonitor"].map(kind =>
        tenant.create(kind, "x", { release }),
      ),
    );
    const inferred = await tenant.create("Secret", "inferred", { labels: { [CLUSTER_NAME]: "c" } });
    const terminating = await tenant.create("Secret", "terminating", {
      release,
      metadata: { finalizers: ["example.com/hold"] },
    });
    await tenant.remove(terminating);
    const system = await createTenant(suite.plane, { labels: { "cozystack.io/system": "true" } });
    const untouched = [
      await tenant.get(terminating),
      await tenant.create("Secret", "opted-out", { release, labels: { [MARKER]: "" } }),
      await tenant.create("Secret", "unowned", { labels: { [TENANT]: "true" } }),
      await tenant.create("Secret", "helm-storage", { type: "helm.sh/release.v1", labels: { [CLUSTER_NAME]: "c" } }),
      await tenant.create("Secret", "renamed", { release, labels: labelled("Postgres", "other") }),
      await system.create("Secret", "s", { release: await system.release("Postgres", "db") }),
    ];
    let received = "";
    suite.proxy.onData = chunk => (received += chunk);

    const watcher = await start();
    for (const object of [...others, inferred]) await becomes(tenant, object, labelled("Postgres", "db"));
    await settle(tenant, watcher);
    await until(async () => {
      const stored = new Map((await tenant.list("Secret")).map(secret => [secret.metadata.name, secret]));
      expect(
        backlog.map(({ metadata }) => stored.get(metadata.name)).map(secret => [lineageOf(secret), secret.data]),
      ).toEqual(backlog.map(() => [labelled("Postgres", "db"), data]));
    });
    expect(await Promise.all(untouched.map(tenant.get))).toEqual(untouched);
    expect([received.includes("s519"), received.includes(data.key)]).toEqual([true, false]);
    expect(suite.proxy.requests.some(({ url }) => url.includes("continue="))).toBe(true);
    suite.proxy.onData = undefined;

    await until(async () => expect(await watcher.metric("drifted_objects")).toBe(1));
    await until(() => expect(watcher.output()).toMatch(new RegExp(`Secret/renamed.*${APPLICATION}.name.*Postgres/db`)));
    await tenant.remove(untouched[4]);
    await until(async () => expect(await watcher.metric("drifted_objects")).toBe(0));
  });

  test.runIf(THOROUGH)("reads huge objects in small pages, with the same query throughout", async ({ tenant }) => {
    const noisy = await createTenant(suite.plane, { name: "a-noisy" });
    const labels = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`k${index}`, "v"]));
    const options = {
      release: await noisy.release("Postgres", "db"),
      labels,
      annotations: { large: "x".repeat(100_000) },
    };
    const huge = await inParallel([...Array(45).keys()], 4, index => noisy.create("Service", `s${index}`, options));
    const service = await tenant.create("Service", "s", { release: await tenant.release("Postgres", "db") });
    let release;
    const released = new Promise(resolve => (release = resolve));
    suite.proxy.fault = ({ url }) => url.includes("/a-noisy/helmreleases/") && { after: released };

    await start();
    await becomes(tenant, service, labelled("Postgres", "db"));
    release();
    for (const object of huge) await becomes(noisy, object, labelled("Postgres", "db"));
    const lists = suite.proxy.requests.map(({ url }) => url).filter(url => url.includes("/services?"));
    expect(lists.join("\n")).toMatch(/limit=8\b/);
    expect(lists.filter(url => /fieldSelector|\/namespaces\//.test(url))).toEqual([]);
    await Promise.all(huge.map(noisy.remove));
  });

  test("sweeps up what no event announces, and writes nothing more", async ({ tenant }) => {
    await tenant.patch(tenant.namespace, { metadata: { labels: { "cozystack.io/system": "true" } } });
    const pod = await tenant.create("Pod", "p", { owner: await tenant.replicaSet() });
    const watcher = await start({ LINEAGE_SWEEP_SECONDS: "1" });
    const sweep = async () => {
      const done = await watcher.metric("sweeps_total", { kind: "Pod" });
      await until(async () => expect(await watcher.metric("sweeps_total", { kind: "Pod" })).toBeGreaterThan(done + 1));
    };
    await sweep();
    await tenant.patch(tenant.namespace, { metadata: { labels: { "cozystack.io/system": null } } });
    await becomes(tenant, pod, labelled("Postgres", "db"));
    await sweep();
    expect(await watcher.metric("repairs_total", { result: "patched" })).toBe(1);
  });
});

describe("a watcher that runs", () => {
  let running;
  const watcher = async () => (running ??= await suite.module.start("watcher"));

  test("follows a definition both ways, with an Event and a log line for each change", async ({ tenant }) => {
    const { output } = await watcher();
    const cache = await post(suite.plane, definition("Cache", { secrets: including("auth") }));
    const release = await tenant.release("Cache", "c");
    const secret = await tenant.create("Secret", "auth", { release });
    const misnamed = await tenant.create("Secret", "misnamed", { release, labels: labelled("Redis", "c") });
    await becomes(tenant, secret, labelled("Cache", "c", true));
    await tenant.patch(cache, { spec: { secrets: { include: [{}], exclude: [{ resourceNames: ["auth"] }] } } });
    await becomes(tenant, secret, labelled("Cache", "c", false));
    await becomes(tenant, misnamed, labelled("Redis", "c", true));
    await tenant.patch(cache, { spec: { secrets: { exclude: null } } });
    await becomes(tenant, secret, labelled("Cache", "c", true));

    await until(async () =>
      expect(await eventsOf(secret)).toEqual([
        "tenantresource changed from false to true: secrets.include[0] of ApplicationDefinition cache matches",
        "tenantresource changed from true to false: secrets.exclude[0] of ApplicationDefinition cache matches",
        "tenantresource changed from unset to true: secrets.include[0] of ApplicationDefinition cache matches",
      ]),
    );
    expect(output()).toMatch(/Secret\/auth","from":"true","to":"false","reason":"secrets.exclude/);
  });

  test("revokes on a quiet cluster although the definitions cannot be watched", async ({ tenant }) => {
    await watcher();
    const queue = await post(suite.plane, definition("Queue", { secrets: including("auth") }));
    const secret = await tenant.create("Secret", "auth", { release: await tenant.release("Queue", "q") });
    await becomes(tenant, secret, labelled("Queue", "q", true));
    await settle(tenant, running);
    suite.proxy.fault = ({ url, watch }) => watch && url.includes("applicationdefinitions") && { status: 503 };
    suite.proxy.dropWatches(({ url }) => url.includes("applicationdefinitions"));
    await until(async () => expect(await running.metric("definitions_age_seconds")).toBeGreaterThan(2));
    await tenant.patch(queue, { spec: { secrets: null } });
    await becomes(tenant, secret, labelled("Queue", "q", false));
  });

  test("tries again for an owner that is late or unreadable, and reads nothing for an unowned object", async ({
    tenant,
  }) => {
    await watcher();
    const deployment = await tenant.create("MachineDeployment", "d", {
      release: await tenant.release("Postgres", "db"),
    });
    suite.proxy.fault = ({ url }) => url.includes("/machinedeployments/") && { status: 503 };
    await tenant.create("Secret", "plain");
    const late = await tenant.create("Secret", "late", { labels: fluxLabels("postgres-late", tenant.name) });
    const unreadable = await tenant.create("Secret", "unreadable", { owner: deployment });
    await until(() => expect(new Set(tenant.reads().map(({ url }) => url.split("/").at(-1)))).toEqual(new Set(["d"])));
    expect([await tenant.get(late), await tenant.get(unreadable)]).toEqual([late, unreadable]);

    suite.proxy.fault = () => undefined;
    await tenant.release("Postgres", "late");
    await becomes(tenant, late, labelled("Postgres", "late"));
    await becomes(tenant, unreadable, labelled("Postgres", "db"));
  });

  test("does not land a patch on an object that has changed or been replaced meanwhile", async ({ tenant }) => {
    const running = await watcher();
    const release = await tenant.release("Postgres", "db");
    const outdated = await running.metric("repairs_total", { result: "outdated" });
    let open;
    const gate = new Promise(resolve => (open = resolve));
    suite.proxy.fault = ({ method }) => method === "PATCH" && { after: gate };
    const secrets = await Promise.all(
      ["replaced", "opted-out", "edited"].map(name => tenant.create("Secret", name, { release })),
    );
    await until(() => expect(secrets.flatMap(patchesOf)).toHaveLength(3));
    await tenant.remove(secrets[0]);
    const kept = [
      await tenant.create("Secret", "replaced"),
      await tenant.patch(secrets[1], { metadata: { labels: { [MARKER]: "" } } }),
    ];
    await tenant.patch(secrets[2], { data: { key: "" } });

    open();
    await becomes(tenant, secrets[2], labelled("Postgres", "db"));
    await until(async () =>
      expect(await running.metric("repairs_total", { result: "outdated" })).toBeGreaterThanOrEqual(outdated + 3),
    );
    expect(await Promise.all(kept.map(tenant.get))).toEqual(kept);
  });

  test("backs off from a controller that keeps undoing a repair, and says so", async ({ tenant }) => {
    const running = await watcher();
    const secret = await tenant.create("Secret", "s", { release: await tenant.release("Postgres", "db") });
    for (let round = 0; round < 3; round++) {
      await becomes(tenant, secret, labelled("Postgres", "db"));
      await tenant.patch(secret, { metadata: { labels: { [MARKER]: null } } });
    }
    await until(async () => expect(await eventsOf(secret)).toContainEqual(expect.stringContaining("keeps undoing")));
    const landed = patchesOf(secret).filter(({ status }) => status === 200);
    expect([landed.length, await running.metric("repairs_total", { result: "contested" })]).toEqual([3, 1]);
  });

  test("lists again after a dropped watch, and after a 410", async ({ tenant }) => {
    await settle(tenant, await watcher());
    const release = await tenant.release("Postgres", "db");
    const ofPods = ({ url }) => url.startsWith("/api/v1/pods?");
    const lastOfPods = () => suite.proxy.requests.findLast(ofPods);
    const expired = {
      status: 200,
      body: `${JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410 } })}\n`,
    };
    for (const fault of [{ status: 503 }, expired]) {
      await until(() => expect(lastOfPods()).toMatchObject({ watch: true, status: 200 }));
      const before = suite.proxy.requests.length;
      const faults = [fault];
      suite.proxy.fault = request => request.watch && ofPods(request) && faults.pop();
      suite.proxy.dropWatches(ofPods);
      const verbs = () =>
        suite.proxy.requests
          .slice(before)
          .filter(ofPods)
          .map(({ watch }) => (watch ? "watch" : "list"));
      await until(() => expect(verbs()).toEqual(["list", "watch", "list", "watch"]));
      await becomes(tenant, await tenant.create("Pod", "p-", { release }), labelled("Postgres", "db"));
    }
  });

  test("serves, with admission, each metric that the alerts, the dashboard and the docs name", async ({ tenant }) => {
    const admission = await suite.module.start("admission");
    await suite.module.register(admission);
    await tenant.create("Pod", "p", { owner: await tenant.replicaSet() });
    const page = (await admission.metrics()) + (await (await watcher()).metrics());
    const served = new Set(page.match(/^pepr_lineage_\w+/gm));
    const read = file => fs.readFileSync(path.join(ROOT, file), "utf8");
    const [monitoring, dashboard] = ["monitoring.yaml", "pepr-lineage.json"].map(file =>
      read(`dist/gitops/components/prometheus/${file}`),
    );
    const manual = read("docs/metrics.md");

    for (const text of [monitoring, dashboard, manual])
      expect(text.match(/pepr_lineage_\w+/g).filter(name => !served.has(name) && !served.has(`${name}_count`))).toEqual(
        [],
      );
    expect([...served].filter(name => !manual.includes(name.replace(/_(bucket|sum|count)$/, "")))).toEqual([]);
    for (const { alert } of parseObjects(monitoring)[1].spec.groups[0].rules)
      expect(read("docs/troubleshooting.md")).toContain(alert);
    expect(await admission.metric("admissions_total", { kind: "Pod", outcome: "attributed" })).toBe(1);
    expect(page).toContain("pepr_errors");
  });
});
