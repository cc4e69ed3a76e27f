import assert from "node:assert/strict";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createCertificate } from "../certificate.mjs";
import { installKinds } from "../kinds.mjs";
import { startNode } from "../node/node.mjs";
import { run, until } from "../processes.mjs";
import { installCozystack } from "../tenant.mjs";
import { syncCertificates } from "./cert-manager.mjs";
import { blocksOf, createCheckout } from "./guides.mjs";
import { createApplication, startWrites } from "./writes.mjs";

const SYNC_MS = 1000;
/** For anything that waits for a Pod to start. */
export const ROLLOUT_MS = 300_000;

export const restartsOf = ({ status }) => status.containerStatuses?.[0].restartCount ?? 0;
export const isReady = ({ status }) => status.conditions?.some(one => one.type === "Ready" && one.status === "True");

/**
 * Runs `scenario` on a real node, and gives its result. It fails as soon as a daemon ends, or a container of the
 * module restarts. `options` are those of `startNode`, and `cozystack: false` for a cluster without its definitions.
 */
export async function withCluster(options, scenario) {
  let onFailure;
  const failed = new Promise((_resolve, reject) => (onFailure = reject));
  failed.catch(() => {});
  const node = await startNode({ ...options, onFailure });
  const { plane } = node;
  const pods = async (selector = "") =>
    (await plane.api("GET", `/api/v1/namespaces/pepr-system/pods?labelSelector=${selector}`)).items;
  const checkout = createCheckout(plane);
  const env = { ...plane.env, PATH: checkout.bin + path.delimiter + plane.env.PATH, npm_config_offline: "true" };
  const shell = (script, cwd = checkout.folder) =>
    run("bash", ["--norc", "-euo", "pipefail", "-c", script], { cwd, env, timeout: 2 * ROLLOUT_MS });

  const cluster = {
    node,
    plane,
    pods,
    checkout: checkout.folder,
    authority: createCertificate(),
    /** Whether a Pod's restarts are a part of the scenario. */
    mayRestart: () => false,
    shell,
    /** Runs the commands under a heading of a guide: all its blocks, or only the one at `index`. */
    follow(heading, { page = "docs/install.md", index } = {}) {
      const blocks = blocksOf(page, heading, "sh");
      return shell(index === undefined ? blocks.join("") : blocks[index]);
    },
    /** Waits until both Deployments are up to date and the Pods that they replaced have ended. */
    settle: () =>
      until(async () => {
        const { items } = await plane.api("GET", "/apis/apps/v1/namespaces/pepr-system/deployments");
        for (const { metadata, spec, status } of items)
          assert.deepEqual(
            [metadata.name, status.observedGeneration, status.updatedReplicas, status.availableReplicas],
            [metadata.name, metadata.generation, spec.replicas, spec.replicas],
          );
        assert.equal((await pods()).length, 3);
      }, ROLLOUT_MS),
    /** Runs `steps` under a steady stream of writes, and fails if one is refused. Gives their counts. */
    async underWrites(steps) {
      const writes = startWrites(cluster.applications);
      await writes.begun;
      await steps().catch(async error => {
        await writes.stop();
        throw error;
      });
      return writes.stop();
    },
  };

  async function checkRestarts() {
    for (const pod of (await pods()).filter(one => restartsOf(one) > 0 && !cluster.mayRestart(one))) {
      const { stdout } = await plane.kubectl(["-n", "pepr-system", "logs", "--previous", pod.metadata.name], {
        check: false,
      });
      onFailure(
        new Error(`${pod.metadata.name} restarted: ${JSON.stringify(pod.status.containerStatuses)}\n${stdout}`),
      );
    }
  }
  let stopped = false;
  async function playControllers() {
    // A pass fails while the node has no power, and when an object goes in the middle of it.
    for (; !stopped; await sleep(SYNC_MS))
      await Promise.allSettled([syncCertificates(plane, cluster.authority), checkRestarts()]);
  }
  const controllers = playControllers();

  async function play() {
    if (options.cozystack === false) await installKinds(plane, ["Certificate", "Issuer", "HelmRelease", "Postgres"]);
    else await installCozystack(plane, ["Certificate", "Issuer"]);
    cluster.applications = await Promise.all(
      ["tenant-demo", "tenant-other"].map(name => createApplication(plane, name)),
    );
    return scenario(cluster);
  }
  try {
    return await Promise.race([play(), failed]);
  } catch (error) {
    const { stdout } = await plane.kubectl(["-n", "pepr-system", "get", "pods,events"], { check: false });
    throw new Error(`${error.message}\n\nIn pepr-system:\n${stdout.slice(0, 6000)}`, { cause: error });
  } finally {
    stopped = true;
    await controllers;
    await node.stop();
  }
}
