import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createCertificate } from "../../../harness/certificate.mjs";
import { connectTo } from "../../../harness/control-plane.mjs";
import { send } from "../../../harness/http.mjs";
import { startBundle } from "../../../harness/module.mjs";
import { ROOT, until } from "../../../harness/processes.mjs";
import { reviewOf } from "../../../harness/tenant.mjs";
import { PODS_PER_NAMESPACE, startLargeCluster } from "../large-cluster.mjs";
import { connect, timed, warmUpByCount } from "../load.mjs";
import { bytesOf } from "../setup.mjs";
import { cpuDuring, residentMemory } from "../usage.mjs";
import { assertLabelled } from "../workloads.mjs";

/** The time between two sweeps, in which each watch is also renewed. */
const QUIET_MS = 600_000;
const { NODE_OPTIONS } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8")).pepr.env;

const EVERY_SOURCE = { LINEAGE_ROOTS: "all", LINEAGE_INHERIT_FROM: "all", LINEAGE_INHERITED_LABELS: "team" };

const poll = check => until(() => sleep(100).then(check), 600_000);

async function setUp(namespaces) {
  const tls = createCertificate();
  const cluster = await startLargeCluster(tls, namespaces);
  const plane = connectTo({ tls, url: cluster.url, token: "any" });
  const start = env => startBundle(plane, path.join(ROOT, "dist/gitops/pepr-lineage.cjs"), { NODE_OPTIONS, ...env });
  return { cluster, start };
}

/** Starts a watcher, and gives the CPU and the time from when it serves to the end of its first sweep. */
async function firstSweep(start, settings) {
  const watcher = await start({ PEPR_WATCH_MODE: "true", ...settings });
  let [ms, slowestProbeMs] = [0, 0];
  async function swept() {
    slowestProbeMs = Math.max(slowestProbeMs, await timed(() => send(`${watcher.url}/healthz`)));
    for (const kind of ["Pod", "Secret"]) assert.ok(await watcher.metric("sweeps_total", { kind }));
  }
  const cpuMs = await cpuDuring(watcher.pid, async () => (ms = await timed(() => poll(swept))));
  return { watcher, ms, cpuMs, slowestProbeMs };
}

export default async function measure({ scale, say }) {
  const namespaces = Math.ceil(10_000 * scale);
  const pods = namespaces * PODS_PER_NAMESPACE;
  const small = await firstSweep((await setUp(namespaces / 10)).start);
  await small.watcher.stop();

  const { cluster, start } = await setUp(namespaces);
  const admission = await start();
  await poll(async () => assert.equal(await admission.metric("watched_objects"), namespaces * 7));
  const call = connect(admission.urlOf("mutate"));
  const { metadata } = cluster.pod();
  const body = bytesOf(reviewOf({ apiVersion: "v1", kind: "Pod", metadata: { ...metadata, labels: {} } }));
  assertLabelled(await call(body));
  await warmUpByCount(call, () => body, scale);
  const admissionMemory = await residentMemory(admission.pid);
  await admission.stop();

  say(`sweeping ${pods} Pods with every source of inherited labels`);
  const inheriting = await firstSweep(start, EVERY_SOURCE);
  const inheritingMemory = await residentMemory(inheriting.watcher.pid);
  await inheriting.watcher.stop();

  say(`sweeping ${pods} Pods`);
  cluster.requests = 0;
  const large = await firstSweep(start);
  const startRequests = cluster.requests;
  say("counting the requests of a quiet time");
  await sleep(QUIET_MS * scale ** 2);
  const quietRequests = ((cluster.requests - startRequests) * 3_600_000) / (QUIET_MS * scale ** 2);
  assert.equal(cluster.patches, 0, "a sound cluster was written to");
  const quietMemory = await residentMemory(large.watcher.pid);

  say("hiding every application's Secret");
  cluster.revoke();
  const hideMs = await timed(() => poll(() => assert.ok(cluster.patches >= 2 * namespaces)));
  const bounds = (most, goal) => ({ unit: "MiB", most, goal });
  return [
    { work: `Peak memory of the watcher at ${pods} Pods`, values: [quietMemory], ...bounds(410, 300) },
    { work: "The same after a mass revocation", values: [await residentMemory(large.watcher.pid)], ...bounds(450) },
    { work: "The watcher's first sweep with every source on", values: [inheritingMemory], ...bounds(512) },
    { work: "Peak memory of admission there", values: [admissionMemory], ...bounds(300, 200) },
    { work: "The watcher's requests in a quiet hour", values: [quietRequests], unit: "", most: 2000 },
    {
      work: "CPU of the first sweep, against a tenth of the size",
      values: [large.cpuMs / small.cpuMs],
      most: 12,
      goal: 10,
    },
    { work: "Time of the first sweep", values: [large.ms / 1000], unit: "s" },
    { work: "Its CPU", values: [large.cpuMs / 1000], unit: "s" },
    { work: "Its requests", values: [startRequests], unit: "" },
    { work: "Its slowest health probe", values: [large.slowestProbeMs], unit: "ms", most: 3000 },
    { work: `Time to hide ${2 * namespaces} Secrets at once`, values: [hideMs / 1000], unit: "s" },
  ];
}
