// Our webhook beside those of --url, on one control plane so that each is started once.
import assert from "node:assert/strict";
import { setWebhooks } from "../../../harness/module.mjs";
import { MARKER } from "../../../harness/objects.mjs";
import { createTenant } from "../../../harness/tenant.mjs";
import {
  connect,
  interleave,
  interleaveMedians,
  median,
  pluck,
  ratios,
  throughput,
  timed,
  TIMEOUT_SECONDS,
  warmUpByCount,
} from "../load.mjs";
import { connectPeers, NO_WEBHOOK } from "../peers.mjs";
import { podReview, realisticPod, repeated, setUpCluster } from "../setup.mjs";
import { residentMemory } from "../usage.mjs";
import { createBursts, IDLE_CONNECTIONS, sendBurst, warmReviews } from "../workloads.mjs";

const WARM_UP = 3;
/** A server with fewer warm reviews a second skips the bursts' warm-up, and gets one create in `SLOW_SHARE`. */
const SLOW_RATE = 50;
const SLOW_SHARE = 5;
const USUAL = "the usual Pod";
/** The ratio for warm reviews depends on the load. The usual one has 16 callers and 40 variables. */
const LOADS = {
  [USUAL]: { bounds: { least: 2.4, goal: 3 } },
  "a small Pod": { variables: 0, bounds: { least: 1.3, goal: 1.8 } },
  "a large Pod": { variables: 400 },
  "one caller": { callers: 1 },
};

const BARE = "a bare Node HTTPS server";

const tasksOf = (servers, task) =>
  Object.fromEntries(servers.map(server => [server.name, round => task(server, round)]));
const fieldOf = (results, field) =>
  Object.fromEntries(Object.entries(results).map(([name, rounds]) => [name, pluck(rounds, field)]));

/** Each server has a namespace of its own, and the same rules and match conditions. */
async function createPods({ plane, module }, servers, { rounds, samples }) {
  const [shipped] = module.objects.find(({ kind }) => kind === "MutatingWebhookConfiguration").webhooks;
  const pods = {};
  const webhooks = [];
  for (const { name, url, certificate } of [...servers, { name: NO_WEBHOOK }]) {
    const tenant = await createTenant(plane);
    await tenant.create("Postgres", "db");
    const pod = realisticPod(await tenant.replicaSet());
    pods[name] = async () => {
      const { labels } = (await tenant.create("Pod", "db-", pod)).metadata;
      assert.equal(MARKER in labels, name !== NO_WEBHOOK, `wrong labels with ${name}`);
    };
    if (url)
      webhooks.push({
        ...shipped,
        name: `${tenant.name}.example.com`,
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": tenant.name } },
        clientConfig: { url, caBundle: btoa(certificate) },
        timeoutSeconds: TIMEOUT_SECONDS,
      });
  }
  await setWebhooks(plane, "MutatingWebhookConfiguration", "bench", webhooks);
  return interleaveMedians(
    { rounds, warmUp: WARM_UP, samples },
    tasksOf([...servers, { name: NO_WEBHOOK }], ({ name, slow }, index) =>
      slow && (index % samples) % SLOW_SHARE ? undefined : timed(pods[name]),
    ),
  );
}

function ratioRowsOf(work, results, bounds) {
  const peers = Object.keys(results).filter(name => name !== "lineage");
  return peers.map(name => ({
    work: `${work}, against ${name}`,
    values: ratios(results.lineage, results[name]),
    ...(name !== NO_WEBHOOK && name !== BARE && bounds),
  }));
}

/** A ratio to each peer, with `bounds`, and then each server's own figure. */
function rowsOf(work, unit, results, bounds) {
  return [
    ...ratioRowsOf(work, results, bounds),
    ...Object.entries(results).map(([name, values]) => ({
      work: `${work}: ${name}`,
      values,
      unit,
      ...(work.endsWith(USUAL) && name !== "lineage" && name !== BARE && { bar: "other", label: name }),
    })),
  ];
}

export default async function measure({ rounds, moreRounds, roundMs, scale, peers, say }) {
  const cluster = await setUpCluster();
  const { plane, module, tenant } = cluster;
  await tenant.create("Postgres", "db");
  const owner = await tenant.replicaSet();
  const warmBody = repeated(await podReview(tenant, owner));
  const others = await connectPeers(cluster, peers, warmBody, say);
  const { pid, urlOf } = await module.start("admission");
  const url = urlOf("mutate");
  const servers = [{ name: "lineage", url, call: connect(url), pid, certificate: plane.tls.cert }, ...others];
  await servers[0].call(warmBody());

  const local = servers.filter(server => server.pid);
  const ofLocal = results => Object.fromEntries(local.map(({ name }) => [name, results[name]]));
  const memory = field =>
    interleave(
      { rounds: 1, warmUp: 0 },
      tasksOf(local, server => residentMemory(server.pid, field)),
    );

  const size = Math.ceil(100 * scale);
  say("creating the owners");
  const createChains = (chain, count) => createBursts(tenant, { count, size, chain, applications: true });
  const watched = await createChains("replicaSet", 2 * (WARM_UP + rounds));
  const custom = await createChains("machineSet", WARM_UP + moreRounds);
  const idle = await memory("VmRSS");

  say("warm reviews");
  for (const { call } of servers) await warmUpByCount(call, warmBody, scale);
  const bare = connect((await cluster.baseline("bare")).urlOf("mutate"));
  await warmUpByCount(bare, warmBody, scale);
  const warm = {};
  for (const [load, { variables, callers }] of Object.entries(LOADS)) {
    const body = repeated(await podReview(tenant, owner, variables));
    const tasks = tasksOf(servers, server => warmReviews(server, body, roundMs, callers));
    tasks[BARE] = async () => ({ perSecond: await throughput(bare, body, { ms: roundMs, callers }) });
    warm[load] = await interleave({ rounds, warmUp: WARM_UP }, tasks);
    say(`${load}: ${body().length} bytes`);
  }
  const usual = warm[USUAL];
  const rates = fieldOf(usual, "perSecond");
  for (const server of servers) server.slow = server.name !== "lineage" && median(rates[server.name]) < SLOW_RATE;

  // In each round all servers get the same chains, which none of them has seen.
  async function coldBursts(bursts, open, count = rounds) {
    const unseen = bursts.splice(0, WARM_UP + count);
    const send = (server, round) =>
      server.slow && round < WARM_UP ? undefined : sendBurst(server, unseen[round], { open, warmBody });
    return fieldOf(await interleave({ rounds: count, warmUp: WARM_UP }, tasksOf(servers, send)), "ms");
  }
  say("cold bursts");
  const [cold, coldOpen] = [await coldBursts(watched, IDLE_CONNECTIONS), await coldBursts(watched, size)];
  const coldCustom = await coldBursts(custom, IDLE_CONNECTIONS, moreRounds);

  say("creating Pods");
  const trusted = servers.filter(({ certificate }) => certificate);
  const creates = await createPods(cluster, trusted, { rounds, samples: Math.ceil(100 * scale) });

  const peak = await memory("VmHWM");

  return [
    ...Object.entries(LOADS).flatMap(([load, { bounds }]) =>
      rowsOf(`Warm reviews per second with ${load}`, "/s", fieldOf(warm[load], "perSecond"), bounds),
    ),
    ...rowsOf("CPU for each warm review", "ms", ofLocal(fieldOf(usual, "cpuMs")), { most: 0.5, goal: 0.25 }),
    ...rowsOf(`${size} new chains of watched kinds at once`, "ms", cold, { most: 0.8, goal: 0.5 }),
    ...rowsOf("That burst on open connections", "ms", coldOpen, { most: 0.8, goal: 0.5 }),
    ...rowsOf(`${size} new chains of custom kinds at once`, "ms", coldCustom, { most: 0.6, goal: 0.4 }),
    ...rowsOf("Create Pod, p50", "ms", creates, { most: 1.1, goal: 0.95 }),
    ...rowsOf("Idle memory", "MiB", idle),
    ...rowsOf("Peak memory", "MiB", peak),
    { work: "Peak memory of admission", values: peak.lineage, unit: "MiB", most: 230, goal: 194 },
  ];
}
