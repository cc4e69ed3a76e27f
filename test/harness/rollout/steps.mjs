// Steps that several paths share.
import assert from "node:assert/strict";
import { writeFiles } from "../files.mjs";
import { until } from "../processes.mjs";
import { ROLLOUT_MS } from "./cluster.mjs";
import { isLabelled } from "./writes.mjs";

export const UPGRADE_PAGE = { page: "docs/upgrading.md" };

export const nameOf = ({ metadata }) => metadata.name;

/** Waits until new Pods are labelled in just these namespaces. */
export const untilEnforcedIn = ({ applications }, names) =>
  until(async () => {
    const pods = await Promise.all(applications.map(application => application.write()));
    assert.deepEqual(
      pods.filter(isLabelled).map(pod => pod.metadata.namespace),
      names,
    );
  }, ROLLOUT_MS);
export const untilEnforced = cluster => untilEnforcedIn(cluster, ["tenant-demo", "tenant-other"]);

export const untilRepaired = (application, object) =>
  until(async () => assert.ok(isLabelled(await application.get(object))), ROLLOUT_MS);

/** Its release comes after it, so only a watcher at work can label it. */
export async function untilLateSecretIsRepaired({ applications: [demo] }) {
  const secret = await demo.create("Secret", "late", { release: demo.draft("HelmRelease", "late") });
  await demo.create("HelmRelease", "late", { release: demo.draft("HelmRelease", "postgres-db") });
  await untilRepaired(demo, secret);
}

export const installTrial = cluster => cluster.follow("1. Install the trial");

/** Writes the folder `my-cluster` of the guides, by default with the fail-closed profile. */
export const writeOverlay = ({ checkout }, { profile = "cozystack", components = [], patches = [] } = {}) =>
  writeFiles(checkout, {
    "my-cluster/kustomization.yaml": {
      resources: [`../dist/profiles/${profile}`],
      components: components.map(name => `../dist/gitops/components/${name}`),
      patches,
    },
  });

export const settingPatch = setting => ({
  target: { kind: "Deployment" },
  patch: JSON.stringify([{ op: "add", path: "/spec/template/spec/containers/0/env/-", value: setting }]),
});

export async function install(cluster, overlay) {
  writeOverlay(cluster, overlay);
  await cluster.shell("kubectl apply --server-side -k my-cluster");
  await cluster.settle();
}

export function allLabelled(counts) {
  assert.equal(counts.unlabelled, 0, `${counts.unlabelled} of ${counts.writes} writes were stored unlabelled.`);
  return counts;
}

/** Every Pod must be replaced by `steps`. */
export async function replacingPods(cluster, steps) {
  const before = (await cluster.pods()).map(nameOf);
  await steps();
  await cluster.settle();
  assert.ok(!(await cluster.pods()).some(pod => before.includes(nameOf(pod))), "An old Pod still runs.");
}
