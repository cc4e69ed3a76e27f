// The paths that change a fail-closed install. Every write must be labelled.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { sample } from "../metrics.mjs";
import { ROOT, scratchFolder, until } from "../processes.mjs";
import { renewCertificate } from "./cert-manager.mjs";
import { isReady, restartsOf, ROLLOUT_MS } from "./cluster.mjs";
import { createFluxSync } from "./flux.mjs";
import {
  allLabelled,
  install,
  UPGRADE_PAGE,
  nameOf,
  replacingPods,
  settingPatch,
  untilEnforced,
  untilLateSecretIsRepaired,
  writeOverlay,
} from "./steps.mjs";

const RELEASED = "150c3ba";
const BUNDLE = "dist/gitops/pepr-lineage.cjs";
const ADMISSION = "app=pepr-lineage";

/** Changes the bundle, and so the name of its ConfigMap. Gives a function that undoes it. */
export function changeBundle({ checkout }) {
  const file = path.join(checkout, BUNDLE);
  const before = fs.readFileSync(file, "utf8");
  fs.writeFileSync(file, `${before}\n// Another version.\n`);
  return () => fs.writeFileSync(file, before);
}

export const bundlesOf = async ({ plane }) =>
  (await plane.api("GET", "/api/v1/namespaces/pepr-system/configmaps")).items
    .map(nameOf)
    .filter(name => name.startsWith("pepr-lineage-module-"));

async function untilServing(cluster, expiresAt) {
  for (const name of (await cluster.pods()).map(nameOf))
    await until(async () => {
      const { stdout } = await cluster.shell(
        `kubectl get --raw /api/v1/namespaces/pepr-system/pods/https:${name}:/proxy/metrics`,
      );
      assert.equal(sample(stdout, "pepr_lineage_certificate_expiry_timestamp_seconds"), expiresAt / 1000);
    }, ROLLOUT_MS);
}

export async function rollout(cluster) {
  await install(cluster);
  await untilEnforced(cluster);
  const counts = await cluster.underWrites(async () => {
    await untilServing(cluster, await renewCertificate(cluster.plane, cluster.authority, "pepr-lineage-tls"));
    await replacingPods(cluster, () => cluster.shell("kubectl -n pepr-system rollout restart deployment"));
    for (const [port, ...components] of [[10250, "eks"], [9443, "eks-fargate"], [3000]]) {
      writeOverlay(cluster, { components });
      await replacingPods(cluster, () => cluster.follow("Upgrading", UPGRADE_PAGE));
      const ports = (await cluster.pods()).map(({ spec }) => spec.containers[0].ports[0].containerPort);
      assert.deepEqual(ports, [port, port, port]);
    }
  });
  return allLabelled(counts);
}

export async function upgrade(cluster) {
  const released = scratchFolder();
  await cluster.shell(`git archive ${RELEASED} dist | tar -x -C "${released}"`, ROOT);
  const sync = createFluxSync(cluster);
  await sync(`${released}/dist/profiles/cozystack`);
  await cluster.settle();
  await untilEnforced(cluster);
  const [old] = await bundlesOf(cluster);
  const counts = await cluster.underWrites(async () => {
    await replacingPods(cluster, () => sync("dist/profiles/cozystack"));
    assert.ok((await bundlesOf(cluster)).includes(old), "The old Pods' ConfigMap was pruned.");
    await replacingPods(cluster, () => sync(`${released}/dist/profiles/cozystack`));
  });
  return allLabelled(counts);
}

const BAD_SETTING = { name: "LINEAGE_MODE", value: "enfroce" };
const hasBadSetting = pod => pod.spec.containers[0].env.some(({ value }) => value === BAD_SETTING.value);

const readyReplicas = async cluster =>
  (await cluster.pods(ADMISSION)).filter(pod => isReady(pod) && !pod.metadata.deletionTimestamp).map(nameOf);

export async function failedUpgrade(cluster) {
  const sync = createFluxSync(cluster);
  writeOverlay(cluster);
  await sync("my-cluster");
  await cluster.settle();
  await untilEnforced(cluster);
  const good = await bundlesOf(cluster);
  cluster.mayRestart = hasBadSetting;

  const counts = await cluster.underWrites(async () => {
    const restoreBundle = changeBundle(cluster);
    writeOverlay(cluster, { patches: [settingPatch(BAD_SETTING)] });
    await sync("my-cluster");
    const crashed = async () => (await cluster.pods()).filter(pod => restartsOf(pod) > 0).length;
    await until(async () => assert.equal(await crashed(), 2, "A new replica and the watcher must fail."), ROLLOUT_MS);

    await untilLateSecretIsRepaired(cluster);

    // In the end, only Pods that started after the bad commit answer.
    for (const lost of await readyReplicas(cluster)) {
      await cluster.shell(`kubectl -n pepr-system delete pod ${lost}`);
      await until(
        async () => assert.equal((await readyReplicas(cluster)).length, 2, `Nothing replaced ${lost}.`),
        ROLLOUT_MS,
      );
    }

    restoreBundle();
    writeOverlay(cluster);
    await sync("my-cluster");
    await cluster.settle();
  });

  await cluster.follow("Old ConfigMaps", UPGRADE_PAGE);
  assert.equal((await bundlesOf(cluster)).length, 2, "A ReplicaSet still names each ConfigMap.");
  const empty = "kubectl -n pepr-system get replicasets -o jsonpath='{.items[?(@.spec.replicas==0)].metadata.name}'";
  await cluster.shell(`kubectl -n pepr-system delete replicasets $(${empty})`);
  await cluster.follow("Old ConfigMaps", UPGRADE_PAGE);
  assert.deepEqual(await bundlesOf(cluster), good);
  return allLabelled(counts);
}
