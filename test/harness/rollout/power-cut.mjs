// A fail-closed install comes back by itself.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../processes.mjs";
import { isReady, restartsOf, ROLLOUT_MS } from "./cluster.mjs";
import { allLabelled, install, untilEnforced, untilLateSecretIsRepaired } from "./steps.mjs";

/** Writes must pass this soon after the Pods can reach the API server. */
const RECOVERY_MS = 10_000;

/** How long a container that fails this probe is left running. */
const patienceOf = probe => 1000 * (probe.failureThreshold + 1) * probe.periodSeconds;

/** After a boot, the Pods' status is still the one from before the power cut. */
const untilRestarted = (cluster, times, check) =>
  until(async () => {
    const pods = await cluster.pods();
    assert.deepEqual(pods.map(restartsOf), [times, times, times]);
    assert.ok(pods.every(check));
    return pods;
  }, ROLLOUT_MS);

async function reboot(cluster, times) {
  cluster.mayRestart = pod => restartsOf(pod) <= times;
  await cluster.node.machine.cutPower();
  await cluster.node.boot();
}

export async function powerCut(cluster) {
  const { node, applications } = cluster;
  await install(cluster);
  await untilEnforced(cluster);

  await reboot(cluster, 1);
  await node.startServiceNetwork();
  await untilRestarted(cluster, 1, isReady);
  await untilEnforced(cluster);

  await reboot(cluster, 2);
  const [{ spec }] = await untilRestarted(cluster, 2, ({ status }) => status.containerStatuses[0].started);
  const { startupProbe, livenessProbe } = spec.containers[0];
  // Only time can show that no probe kills a Pod that waits.
  await sleep(Math.max(patienceOf(startupProbe), patienceOf(livenessProbe)));
  await untilRestarted(cluster, 2, pod => !isReady(pod));
  await assert.rejects(applications[0].write(), /failed calling webhook/);

  await node.startServiceNetwork();
  const returnedAt = performance.now();
  let secondsToRecover;
  void untilEnforced(cluster).then(
    () => (secondsToRecover = Math.round((performance.now() - returnedAt) / 100) / 10),
    () => {},
  );
  await sleep(RECOVERY_MS);
  const counts = await cluster.underWrites(async () => {
    await untilRestarted(cluster, 2, isReady);
    await untilLateSecretIsRepaired(cluster);
  });
  return { ...allLabelled(counts), secondsToRecover };
}
