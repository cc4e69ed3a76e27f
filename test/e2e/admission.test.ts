import { randomBytes, randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { send } from "../harness/http.mjs";
import { CLAIM_SPEC, CRDS, crdOf, installKinds, KINDS, untilServed, WORKLOAD_SPEC } from "../harness/kinds.mjs";
import { DEFAULT_LOOKUP_TIMEOUT } from "../harness/module.mjs";
import * as objects from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { startProxy } from "../harness/proxy.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant, post, reviewOf } from "../harness/tenant.mjs";

const { definition, including, labelled, lineageOf, MARKER, referenceTo, SCHEDULING_CLASS, TENANT } = objects;
const suite = useCluster({
  shared: true,
  kinds: ["ExternalDNS", "IngressApplication"],
  // No owner expires during the run, so expiry can neither add a read nor make a test of freshness pass.
  env: { LOG_LEVEL: "trace", LINEAGE_CACHE_TTL_SECONDS: "86400" },
});
const stored = object => [lineageOf(object), ...object.warnings];
const UNOWNED = [{}];

describe("labels", () => {
  test.for(["Pod", "Secret", "Service", "PersistentVolumeClaim", "Ingress", "WorkloadMonitor"])(
    "a %s gets the five, and no annotation",
    async (kind, { tenant }) => {
      const object = await tenant.create(kind, "x-", { owner: await tenant.replicaSet(), labels: { app: "db" } });
      expect([object.metadata.labels, object.metadata.annotations, object.warnings]).toEqual([
        { app: "db", ...labelled("Postgres", "db") },
        undefined,
        [],
      ]);
    },
  );

  test("a CAPK worker belongs to its cluster, unless its machine is in another namespace", async ({ tenant }) => {
    const release = await tenant.release("Kubernetes", "a");
    const launcher = async (...node) =>
      stored(await tenant.create("Pod", "launcher-", { owner: await tenant.workerNode(release, ...node) }));
    expect([await launcher("near"), await launcher("far", "other")]).toEqual([[labelled("Kubernetes", "a")], UNOWNED]);
  });

  test("two applications give the first, with a warning", async ({ tenant }) => {
    const owners = [referenceTo(await tenant.replicaSet("a")), referenceTo(await tenant.replicaSet("b"))];
    expect(stored(await tenant.create("Pod", "p", { owners }))).toEqual([
      labelled("Postgres", "a"),
      expect.stringContaining("ambiguous"),
    ]);
  });

  test("an update is walked only without the marker", async ({ tenant }) => {
    const secret = await tenant.create("Secret", "s");
    const ownerReferences = [referenceTo(await tenant.replicaSet())];
    expect(lineageOf(await tenant.patch(secret, { metadata: { ownerReferences } }))).toEqual(
      labelled("Postgres", "db"),
    );
    expect(lineageOf(await tenant.patch(secret, { metadata: { labels: labelled("Redis", "mine") } }))).toEqual(
      labelled("Redis", "mine"),
    );
    expect(lineageOf(await tenant.patch(secret, { metadata: { labels: { [MARKER]: null } } }))).toEqual(
      labelled("Postgres", "db"),
    );
  });

  test("an update cannot show a Secret that its definition hides, and leaves one that it shows", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    const labels = { ...labelled("Redis", "mine"), [TENANT]: "true" };
    const raise = async name =>
      stored(await tenant.patch(await tenant.create("Secret", name, { release }), { metadata: { labels } }));
    expect(await raise("s")).toEqual([labelled("Redis", "mine", false)]);
    expect(await raise("postgres-db-credentials")).toEqual([labelled("Redis", "mine", true)]);
  });

  test("the namespace comes from the request, and a subresource is untouched", async ({ tenant }) => {
    const pod = tenant.draft("Pod", "p", { owner: await tenant.replicaSet(), metadata: { namespace: undefined } });
    const patchFor = async changes =>
      (await suite.admission.review(reviewOf(pod, undefined, { namespace: tenant.name, ...changes }))).patch;
    expect(await patchFor()).toEqual([{ op: "add", path: "/metadata/labels", value: labelled("Postgres", "db") }]);
    expect(await patchFor({ subResource: "ephemeralcontainers" })).toBeUndefined();
  });

  test("reviews that share a UID each get their own patch", async ({ tenant }) => {
    const names = ["a", "b", "c", "d"];
    const pods = await Promise.all(
      names.map(async name => tenant.draft("Pod", "p", { owner: await tenant.replicaSet(name) })),
    );
    const responses = await Promise.all(
      pods.map(pod => suite.admission.review(reviewOf(pod, undefined, { uid: "same" }))),
    );
    expect(responses.map(({ patch }) => patch[0].value)).toEqual(names.map(name => labelled("Postgres", name)));
  });
});

describe("discovery", () => {
  test.for([
    ["ExternalDNS", "ExternalDNS"],
    ["IngressApplication", "Ingress"],
  ])(
    "finds the application %s, which has no definition, by its real plural and group",
    async ([alias, kind], { tenant }) => {
      const release = await tenant.release(kind, "x");
      await tenant.create("Ingress", "x");
      expect(stored(await tenant.dryRun("Secret", "s", { release }))).toEqual(UNOWNED);
      await tenant.create(alias, "x");
      expect(stored(await tenant.dryRun("Secret", "s", { release }))).toEqual([labelled(kind, "x")]);
    },
  );

  test("finds a kind that comes later, follows it to another version, and notices when it goes", async ({ tenant }) => {
    const { plane } = suite;
    const release = await tenant.release("Postgres", "db");
    const child = async owner => stored(await tenant.dryRun("Secret", "s", { owner }));
    expect(await child(tenant.draft("Widget", "a", { metadata: { uid: randomUUID() } }))).toEqual(UNOWNED);

    await installKinds(plane, ["Widget"]);
    const [a, b, c] = await Promise.all(["a", "b", "c"].map(name => tenant.create("Widget", name, { release })));
    expect(await child(a)).toEqual([labelled("Postgres", "db")]);

    const versions = crdOf("Widget", ["v2"]).spec.versions.map(version => ({
      ...version,
      served: version.name === "v2",
    }));
    await plane.api("PATCH", `${CRDS}/widgets.example.com`, { spec: { versions } }, "application/merge-patch+json");
    await untilServed(plane, { ...KINDS.Widget, apiVersion: "example.com/v2" });
    await until(() => expect(plane.api("GET", "/apis/example.com/v1/widgets")).rejects.toThrow("404"));
    await until(async () => expect(await child(b)).toEqual([labelled("Postgres", "db")]));

    await plane.api("DELETE", `${CRDS}/widgets.example.com`);
    await until(() => expect(plane.api("GET", `${CRDS}/widgets.example.com`)).rejects.toThrow("404"));
    await until(async () => expect(await child(c)).toEqual(UNOWNED));
  });

  test("reads a cluster-scoped owner outside the namespace, and nothing else", async ({ tenant }) => {
    const owner = await tenant.create("Node", "node-1");
    expect(stored(await tenant.create("Pod", "static", { owner }))).toEqual(UNOWNED);
    const urls = suite.proxy.requests.map(({ url }) => url);
    expect([urls.filter(url => url.includes("/nodes")), tenant.reads()]).toEqual([["/api/v1/nodes/node-1"], []]);
  });

  test("a name or a version in a reference cannot change the URL", async ({ tenant }) => {
    const other = await createTenant(suite.plane);
    await other.create("ConfigMap", "c", { release: await other.release("Postgres", "db") });
    const names = [
      `../../${other.name}/configmaps/c`,
      "..",
      ".",
      "c?watch=true",
      "c#x",
      "c%2Fstatus",
      "c/status",
      "a b\r\nx: y",
      "\ud800",
    ];
    const versions = [`../api/v1/namespaces/${other.name}/v1`, "apps?x=/v1", "/", "a/b/c"];
    const owners = [
      ...names.map(name => ({ apiVersion: "v1", kind: "ConfigMap", name })),
      ...versions.map(apiVersion => ({ apiVersion, kind: "Deployment", name: "d" })),
    ];
    const before = suite.proxy.requests.length;
    const response = await suite.admission.review(reviewOf(tenant.draft("Pod", "p", { owners })));
    const urls = suite.proxy.requests
      .slice(before)
      .filter(({ watch, url }) => !watch && url.includes("configmaps"))
      .map(({ url }) => url);
    expect([response.patch, response.warnings]).toEqual([undefined, undefined]);
    expect(urls).toEqual(
      ["c%3Fwatch%3Dtrue", "c%23x"].map(name => `/api/v1/namespaces/${tenant.name}/configmaps/${name}`),
    );
  });
});

describe("freshness", () => {
  test("200 Pods on a cold chain read each owner once, as metadata, and the next reads none", async ({ tenant }) => {
    const pod = tenant.draft("Pod", "p-", { owner: await tenant.machineSet() });
    const responses = await Promise.all(Array.from({ length: 200 }, () => suite.admission.review(reviewOf(pod))));
    expect(responses.filter(({ patch }) => !patch)).toEqual([]);
    await post(suite.plane, pod);
    const reads = tenant.reads().filter(({ url }) => url.includes("/machine"));
    expect(reads.map(({ headers }) => headers.accept)).toEqual(
      Array(2).fill(expect.stringContaining("as=PartialObjectMetadata")),
    );
  });

  test("owners of the watched kinds need no read", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    const set = await tenant.create("StatefulSet", "db", {
      release,
      spec: { ...WORKLOAD_SPEC, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: CLAIM_SPEC }] },
    });
    const job = await tenant.create("Job", "j", { owner: await tenant.create("CronJob", "c", { release }) });
    const replicaSet = await tenant.create("ReplicaSet", "r", {
      owner: await tenant.create("Deployment", "d", { release }),
    });
    const owners = [set, job, replicaSet, await tenant.create("DaemonSet", "d", { release })];
    suite.proxy.fault = ({ url }) => url.includes(`/namespaces/${tenant.name}/`) && { status: 503 };
    const writes = [
      ...owners.map(owner => ["Pod", "p", { owner }]),
      ["PersistentVolumeClaim", "data-db-0", { labels: { app: "db" } }],
    ];
    for (const write of writes)
      await until(async () => expect(stored(await tenant.dryRun(...write))).toEqual([labelled("Postgres", "db")]));
  });

  test("an owner that was replaced is read again, and references to the old one end", async ({ tenant }) => {
    const [a, b] = [await tenant.release("Postgres", "a"), await tenant.release("Postgres", "b")];
    const old = await tenant.create("ConfigMap", "c", { release: a });
    await tenant.dryRun("Secret", "s", { owner: old });
    await tenant.remove(old);
    const owner = await tenant.create("ConfigMap", "c", { release: b });
    expect(stored(await tenant.dryRun("Secret", "s", { owner }))).toEqual([labelled("Postgres", "b")]);
    expect(stored(await tenant.dryRun("Secret", "s", { owner: old }))).toEqual(UNOWNED);
  });

  test("a dead end that is adopted counts long before the cache would expire", async ({ tenant }) => {
    const owner = await tenant.create("ConfigMap", "c");
    expect(stored(await tenant.dryRun("Pod", "p", { owner }))).toEqual(UNOWNED);
    await tenant.patch(owner, { metadata: { ownerReferences: [referenceTo(await tenant.replicaSet())] } });
    await until(async () =>
      expect(lineageOf(await tenant.dryRun("Pod", "p", { owner }))).toEqual(labelled("Postgres", "db")),
    );
  });

  test("a definition's creation, change and removal all count, with its watch or without", async ({ tenant }) => {
    await tenant.create("ExternalDNS", "x");
    const release = await tenant.release("ExternalDNS", "x");
    const becomes = visible =>
      until(async () => expect(lineageOf(await tenant.dryRun("Secret", "s", { release }))[TENANT]).toBe(visible));
    for (const watching of [true, false]) {
      if (!watching) {
        suite.proxy.fault = ({ watch, url }) => watch && url.includes("applicationdefinitions") && { status: 503 };
        suite.proxy.dropWatches();
      }
      const created = await post(suite.plane, definition("ExternalDNS", { secrets: including("s") }));
      await becomes("true");
      await tenant.patch(created, { spec: { secrets: { exclude: [{}] } } });
      await becomes("false");
      await tenant.patch(created, { spec: { secrets: { exclude: null } } });
      await becomes("true");
      await tenant.remove(created);
      await becomes("false");
    }
  });

  test("a broken template is logged once", async ({ tenant }) => {
    await post(suite.plane, definition("Broken", { secrets: including("{{ .name", "s") }));
    const release = await tenant.release("Broken", "x");
    await until(async () => expect(lineageOf(await tenant.dryRun("Secret", "s", { release }))[TENANT]).toBe("true"));
    await tenant.dryRun("Secret", "s", { release });
    await until(() => expect(suite.admission.output().match(/selector cannot be evaluated.*broken/g)).toHaveLength(1));
  });

  test("a namespace and a scheduling class that no watch has shown yet are read at once", async ({ tenant }) => {
    const unwatched = ({ watch, url }) => watch && /\/(namespaces|schedulingclasses)\?/.test(url);
    suite.proxy.fault = request => unwatched(request) && { status: 503 };
    suite.proxy.dropWatches(unwatched);
    await tenant.create("SchedulingClass", "unseen");
    const unseen = await createTenant(suite.plane, { labels: { [SCHEDULING_CLASS]: "unseen" } });
    expect((await unseen.create("Pod", "p")).spec.schedulerName).toBe("cozystack-scheduler");
  });

  test("a namespace's scheduling class and system label count from when they are set", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    const early = await tenant.create("Pod", "early");
    const scheduler = async () =>
      (await tenant.dryRun("Pod", "p", { spec: { ...KINDS.Pod.spec, schedulerName: "mine" } })).spec.schedulerName;
    await tenant.patch(tenant.namespace, { metadata: { labels: { [SCHEDULING_CLASS]: "fast" } } });
    expect(await scheduler()).toBe("mine");
    const fast = await tenant.create("SchedulingClass", "fast");
    await until(async () => expect(await scheduler()).toBe("cozystack-scheduler"));
    expect((await tenant.dryRun("Pod", "p", { annotations: { a: "b" } })).metadata.annotations).toEqual({
      a: "b",
      [SCHEDULING_CLASS]: "fast",
    });
    expect((await tenant.patch(early, { metadata: { labels: { a: "b" } } })).spec.schedulerName).toBe(
      "default-scheduler",
    );

    await tenant.remove(fast);
    await until(async () => expect(await scheduler()).toBe("mine"));
    await tenant.patch(tenant.namespace, { metadata: { labels: { "cozystack.io/system": "true" } } });
    await until(async () => expect(stored(await tenant.dryRun("Pod", "p", { release }))).toEqual(UNOWNED));
  });
});

describe("when a read fails", () => {
  test.for([
    ["forbidden", { status: 403 }],
    ["server", { status: 500 }],
    ["throttled", { status: 429, headers: { "retry-after": "60" } }],
    ["unreachable", { reset: true }],
    ["unreachable", { cut: true }],
    ["server", { status: 200, body: "{}" }],
    ["server", { status: 404, body: "404 page not found" }],
  ])(
    "as %s (%j), the write is admitted with a warning, and the failure is not kept",
    async ([cause, fault], { tenant }) => {
      const owner = await tenant.machineSet();
      suite.proxy.fault = ({ url }) => url.includes("/machinedeployments") && fault;
      expect(stored(await tenant.create("Pod", "p-", { owner }))).toEqual([
        {},
        expect.stringContaining(`MachineDeployment/db (${cause}`),
      ]);
      suite.proxy.fault = () => undefined;
      expect(stored(await tenant.create("Pod", "p-", { owner }))).toEqual([labelled("Postgres", "db")]);
    },
  );

  test("a 429 is tried again if Retry-After fits", async ({ tenant }) => {
    const owner = await tenant.machineSet();
    let refusals = 2;
    suite.proxy.fault = ({ url }) =>
      url.includes("/machinedeployments/") && refusals-- > 0 && { status: 429, headers: { "retry-after": "0" } };
    expect(stored(await tenant.create("Pod", "p", { owner }))).toEqual([labelled("Postgres", "db")]);
  });

  test("dropping the marker hides the Secret", async ({ tenant }) => {
    const secret = await tenant.create("Secret", "s", {
      owner: await tenant.machineSet(),
      labels: labelled("Postgres", "db", true),
    });
    suite.proxy.fault = ({ url }) => url.includes("/machinesets/") && { status: 503 };
    expect(lineageOf(await tenant.patch(secret, { metadata: { labels: { [MARKER]: null } } }))).toEqual({
      ...objects.applicationLabels("Postgres", "db"),
      [TENANT]: "false",
    });
  });

  test("no verdict is written before the definitions have been read", async ({ tenant }) => {
    suite.proxy.fault = ({ url }) => url.includes("applicationdefinitions") && { status: 503 };
    const fresh = await suite.module.start("admission");
    const review = reviewOf(tenant.draft("Pod", "p", { owner: await tenant.machineSet() }));
    expect(await fresh.review(review)).toMatchObject({
      allowed: true,
      patch: undefined,
      warnings: [expect.stringContaining("ApplicationDefinition")],
    });
    suite.proxy.fault = () => undefined;
    await until(async () => expect((await fresh.review(review)).patch).toHaveLength(1));
    await fresh.stop();
  });
});

describe("with the default lookup timeout", () => {
  beforeAll(async () => {
    const admission = await suite.module.start("admission", DEFAULT_LOOKUP_TIMEOUT);
    await suite.module.register(admission);
    return () => suite.module.register(suite.admission).then(() => admission.stop());
  });

  test("a read that hangs is given up with a warning, and the failure is not kept", ({ tenant }) => {
    let attempts = 0;
    // On a busy machine a healthy read can time out too. A failure that was kept would fail every attempt.
    return until(async () => {
      const name = `db${++attempts}`;
      const owner = await tenant.machineSet(name);
      suite.proxy.fault = ({ url }) => url.includes("/machinedeployments/") && { hang: true };
      expect(stored(await tenant.create("Pod", "p-", { owner }))).toEqual([
        {},
        expect.stringContaining(`MachineDeployment/${name} (timeout`),
      ]);
      suite.proxy.fault = () => undefined;
      expect(stored(await tenant.create("Pod", "p-", { owner }))).toEqual([labelled("Postgres", name)]);
    });
  });

  test("slow reads share one deadline", async ({ tenant }) => {
    const owner = await tenant.create("Machine", "m", { owner: await tenant.machineSet() });
    // Each of the three reads fits in the timeout, but together they do not, however fast the machine is.
    suite.proxy.fault = ({ url }) => url.includes(`/namespaces/${tenant.name}/`) && { delayMs: 1000 };
    expect(stored(await tenant.create("Pod", "p", { owner }))).toEqual([{}, expect.stringContaining("timeout")]);
  });
});

describe("the process", () => {
  test("logs no Secret data, at the most verbose level, even of a malformed review", async ({ tenant }) => {
    const password = randomBytes(12).toString("hex");
    const secret = tenant.draft("Secret", "s", { owner: await tenant.replicaSet(), stringData: { password } });
    await suite.plane.kubectl(["apply", "-f", "-"], { input: JSON.stringify(secret) });
    expect((await send(suite.admission.urlOf("mutate"), { body: `{"request": ${password}` })).status).toBe(400);
    await tenant.create("Secret", "last", { owner: await tenant.get(secret) });
    await until(() => expect(suite.admission.output()).toContain("Secret/last"));
    expect(suite.admission.output()).not.toMatch(new RegExp(`${password.slice(0, 8)}|${btoa(password).slice(0, 12)}`));
  });

  test("labels an update of a 1 MB Secret, which Pepr alone would refuse", async ({ tenant }) => {
    const data = { release: randomBytes(1_000_000).toString("base64") };
    const ownerReferences = [referenceTo(await tenant.replicaSet())];
    const secret = await tenant.patch(await tenant.create("Secret", "s", { data }), { metadata: { ownerReferences } });
    expect([lineageOf(secret), secret.data.release === data.release]).toEqual([labelled("Postgres", "db"), true]);
  });

  test("waits for an API server that fails at its start, and then serves without Pepr's store", async () => {
    const proxy = await startProxy(suite.plane);
    proxy.fault = () => ({ status: 503 });
    const late = await suite.module.start("admission", {}, { proxy, ready: false });
    await until(() => expect(late.output()).toMatch(/Not ready yet.*503/));
    await until(async () => expect((await send(`${late.url}/livez`)).status).toBe(200));
    expect((await send(`${late.url}/healthz`)).status).toBe(503);
    proxy.fault = () => undefined;
    await until(async () => expect((await send(`${late.url}/healthz`)).status).toBe(200));
    expect(proxy.requests.filter(({ url }) => url.includes("peprstores"))).toEqual([]);
    await late.stop();
  });

  test("does not start with a bad setting, and names it", async () => {
    const refused = await suite.module.start("admission", { LINEAGE_CACHE_TTL_SECONDS: "soon" }, { ready: false });
    expect([await refused.exited, refused.output()]).toEqual([
      1,
      'pepr-lineage: LINEAGE_CACHE_TTL_SECONDS is "soon", but it takes a whole number from 0 to 86400\n',
    ]);
  });

  test("is fail-open, and may write no wildcard", () => {
    const { objects: manifest } = suite.module;
    expect(manifest.flatMap(({ webhooks = [] }) => webhooks.map(({ failurePolicy }) => failurePolicy))).toEqual([
      "Ignore",
      "Ignore",
    ]);
    const wildcards = manifest
      .flatMap(({ rules = [] }) => rules)
      .filter(({ apiGroups, resources, verbs }) => [...apiGroups, ...resources, ...verbs].includes("*"));
    expect(wildcards.flatMap(({ verbs }) => verbs)).toEqual(["list", "watch"]);
  });
});
