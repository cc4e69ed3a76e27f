// What inherited labels cost. Two processes with the same settings can differ by more than that, so each side has several.
import assert from "node:assert/strict";
import { mean, sum } from "ramda";
import { installKinds } from "../../../harness/kinds.mjs";
import { argocdAnnotations } from "../../../harness/objects.mjs";
import { createTenant } from "../../../harness/tenant.mjs";
import { connect, interleave, patchOf, ratios, throughput, warmUpByCount } from "../load.mjs";
import { bytesOf, podReview, setUpCluster } from "../setup.mjs";

const LABELS = { LINEAGE_INHERITED_LABELS: "team,cost,stage" };
const SIDES = {
  none: { processes: 8, settings: {}, patch: /root.name/ },
  nearest: {
    processes: 4,
    settings: { ...LABELS, LINEAGE_INHERIT_FROM: "owners,root,namespace" },
    patch: /inherited.team.*inherited.cost/,
  },
  every: { processes: 8, settings: LABELS, patch: /inherited.stage/ },
};
/** The machine's speed changes within seconds, so the turns are short. */
const TURNS_IN_ROUND = 10;

/** One key is on the Application, one on the Namespace, and one on the AppProject, which comes after a parent. */
async function createAppOfApps(plane, tenant) {
  await installKinds(plane, ["Application", "ApplicationSet", "AppProject", "Kustomization"]);
  const argocd = await createTenant(plane, { name: "argocd" });
  await argocd.create("AppProject", "retail", { labels: { stage: "live" } });
  await argocd.create("Application", "all");
  await argocd.create("Application", "shop", {
    labels: { team: "data" },
    annotations: argocdAnnotations("all", "argoproj.io/Application", "argocd", "shop"),
    spec: { project: "retail" },
  });
  await tenant.patch(tenant.namespace, { metadata: { labels: { cost: "42" } } });
  const annotations = argocdAnnotations("shop", "apps/Deployment", tenant.name, "web");
  return tenant.create("ReplicaSet", "web-1", { owner: await tenant.create("Deployment", "web", { annotations }) });
}

export default async function measure({ moreRounds: rounds, roundMs, scale }) {
  const { plane, module, tenant } = await setUpCluster();
  const body = bytesOf(await podReview(tenant, await createAppOfApps(plane, tenant)));

  const tasks = {};
  const calls = [];
  const servers = [];
  for (let copy = 0; copy < SIDES.none.processes * scale; copy++) {
    for (const [side, { processes, settings, patch }] of Object.entries(SIDES)) {
      if (copy >= processes) continue;
      const server = await module.start("admission", { LINEAGE_ROOTS: "all", ...settings });
      const call = connect(server.urlOf("mutate"));
      assert.match(patchOf(await call(body)), patch);
      calls.push(call);
      tasks[`${side} ${copy}`] = () => throughput(call, () => body, { ms: roundMs / 2 / TURNS_IN_ROUND });
      servers.push(server);
    }
  }
  const misses = async () =>
    sum(await Promise.all(servers.map(server => server.metric("cache_lookups_total", { result: "miss" }))));
  const warmUp = async () => {
    for (const call of calls) await warmUpByCount(call, () => body, scale);
  };
  // V8 drops compiled code when a new process idles, and may at its first scrape. So a warm-up follows both.
  await warmUp();
  const missesBefore = await misses();
  await warmUp();
  const rates = await interleave({ rounds: rounds * TURNS_IN_ROUND, warmUp: TURNS_IN_ROUND }, tasks);
  const meansOf = side =>
    Array.from({ length: rounds }, (_, round) =>
      mean(
        Object.keys(rates)
          .filter(name => name.startsWith(side))
          .flatMap(name => rates[name].slice(round * TURNS_IN_ROUND, (round + 1) * TURNS_IN_ROUND)),
      ),
    );
  const against = (side, other) => ratios(meansOf(side), meansOf(other));
  return [
    {
      work: "Warm reviews per second with three labels from owners, root and namespace, against none",
      values: against("nearest", "none"),
      least: 0.9,
    },
    { work: "The same with every source, against none", values: against("every", "none"), least: 0.95 },
    { work: "The reads of those warm reviews", values: [(await misses()) - missesBefore], unit: "", most: 0 },
  ];
}
