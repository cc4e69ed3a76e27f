import { setTimeout as sleep } from "node:timers/promises";
import { describeHistory, historiesOf } from "../../harness/model/history.mjs";
import { play } from "../../harness/model/play.mjs";
import { until } from "../../harness/processes.mjs";
import { createTenant, post } from "../../harness/tenant.mjs";

/** Plays the model's histories on the real API server, each in a namespace and with kinds of its own. */
export async function playHistories({ plane, proxy, watcher, seed, count, say }) {
  const counts = { histories: count, historySteps: 0, repairedInHistories: 0 };

  for (const [index, history] of historiesOf(seed, count).entries()) {
    say(`history ${index + 1} of ${count} (${history.length} steps)`);
    const tenant = await createTenant(plane);
    const argocd = await createTenant(plane);
    const world = {
      ...tenant,
      argocd: argocd.name,
      suffix: String(index),
      create: object => post(plane, object),
      wait: sleep,
      dropWatches: proxy.dropWatches,
      failReads(test) {
        // A new process serves once "/api" answers.
        proxy.fault = ({ method, url }) => method === "GET" && url !== "/api" && test(url) && { status: 503 };
      },
      restartRepair: () => watcher.restart(),
      async settle(check, { sweep }) {
        // A start is a sweep, which spares the wait for the next one.
        if (sweep) await watcher.restart();
        await until(check);
      },
    };
    counts.repairedInHistories += await play(history, world).catch(cause => {
      throw new Error(`${cause.message}\nin history ${index + 1} of seed ${seed}:\n${describeHistory(history)}`, {
        cause,
      });
    });
    // The oracle assumes a cluster with no other Application. Beside one, a value would outlive its own.
    for (const application of await argocd.list("Application")) await argocd.remove(application);
    counts.historySteps += history.length;
  }
  return counts;
}
