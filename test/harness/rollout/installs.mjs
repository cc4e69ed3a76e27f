// The paths into an install, and out of it.
import assert from "node:assert/strict";
import { copyProject } from "../build.mjs";
import { NODE_NAME } from "../node/settings.mjs";
import { lineageOf } from "../objects.mjs";
import { ROOT, until } from "../processes.mjs";
import { ROLLOUT_MS } from "./cluster.mjs";
import { startCozystackWebhook } from "./cozystack-webhook.mjs";
import { blocksOf } from "./guides.mjs";
import {
  allLabelled,
  install,
  INSTALL_PAGE,
  installTrial,
  untilEnforced,
  untilEnforcedIn,
  untilRepaired,
} from "./steps.mjs";
import { bundlesOf, changeBundle } from "./upgrades.mjs";
import { isLabelled } from "./writes.mjs";

const [ONE, ALL, BACK] = ["2. Enforce in one namespace", "3. Enforce everywhere", "Go back to the trial"];
const [COZYSTACK, ANY_CLUSTER] = [{ index: 0 }, { index: 1 }];

const CRITICAL = ["system-node-critical", "system-cluster-critical"];
/** As on GKE, a Pod of a critical class is admitted only where a ResourceQuota covers that class. */
export const LIMIT_CRITICAL_PODS = {
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "AdmissionConfiguration",
  plugins: [
    {
      name: "ResourceQuota",
      configuration: {
        apiVersion: "apiserver.config.k8s.io/v1",
        kind: "ResourceQuotaConfiguration",
        limitedResources: [
          { resource: "pods", matchScopes: [{ scopeName: "PriorityClass", operator: "In", values: CRITICAL }] },
        ],
      },
    },
  ],
};

const failurePolicyOf = async ({ plane }) =>
  (await plane.api("GET", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/pepr-lineage"))
    .webhooks[0].failurePolicy;

/** Needs `LIMIT_CRITICAL_PODS`. */
export async function adoption(cluster) {
  const [demo, other] = cluster.applications;
  const { spec } = demo.draft("Pod", "critical");
  const critical = demo.create("Pod", "critical", { spec: { ...spec, priorityClassName: CRITICAL[0] } });
  await assert.rejects(critical, /insufficient quota/);

  return cluster.underWrites(async () => {
    const [first, second] = [await demo.write(), await other.write()];
    await installTrial(cluster);
    await untilEnforcedIn(cluster, []);

    await cluster.follow(ONE);
    await untilEnforcedIn(cluster, [demo.name]);
    await untilRepaired(demo, first);
    assert.deepEqual(lineageOf(await other.get(second)), {});

    await cluster.follow(ALL, ANY_CLUSTER);
    await untilEnforced(cluster);
    await untilRepaired(other, second);
    assert.equal(await failurePolicyOf(cluster), "Ignore");

    await cluster.follow(ALL, COZYSTACK);
    await untilEnforced(cluster);
    assert.equal(await failurePolicyOf(cluster), "Fail");

    await cluster.follow(BACK);
    await untilEnforcedIn(cluster, []);
    assert.ok(isLabelled(await other.get(second)), "The labels stay.");
  });
}

export const fromPeprDeploy = cluster =>
  cluster.underWrites(async () => {
    const [demo] = cluster.applications;
    const before = await demo.write();
    await cluster.shell(`"${ROOT}/node_modules/.bin/pepr" deploy --yes`, copyProject());
    await untilEnforced(cluster);
    await untilRepaired(demo, before);

    await cluster.follow("From pepr deploy to GitOps");
    const between = await demo.write();
    await installTrial(cluster);
    await cluster.follow(ALL, COZYSTACK);
    await untilEnforced(cluster);
    await untilRepaired(demo, between);
  });

export async function fromCozystack(cluster) {
  await startCozystackWebhook(cluster.node);
  const registered = async () => (await cluster.shell("kubectl get mutatingwebhookconfigurations -o name")).stdout;
  const counts = await cluster.underWrites(async () => {
    await installTrial(cluster);
    await cluster.follow("The switch", { page: "docs/cozystack.md" });
    assert.match(await registered(), /^\S+\/pepr-lineage\n$/);
    await cluster.follow("The way back", { page: "docs/cozystack.md" });
    await cluster.settle();
    assert.match(await registered(), /\/lineage\n/);
  });
  return allLabelled(counts);
}

/** The objects of any kind with "pepr" or "lineage" in their name. Events expire by themselves. */
async function remainsOf({ shell }) {
  const kinds = (await shell("kubectl api-resources --verbs=list,delete -o name")).stdout.trim().split("\n");
  const { stdout } = await shell(`kubectl get -A -o name ${kinds.filter(kind => !/^events\b/.test(kind)).join()}`);
  return stdout
    .split("\n")
    .filter(name => /\/.*(pepr|lineage)/.test(name))
    .sort();
}

async function drainTheOnlyNode(cluster) {
  await cluster.shell(`export NODE=${NODE_NAME}\n${blocksOf(INSTALL_PAGE.page, "Draining the only node", "sh")[0]}`);
  assert.deepEqual(
    (await cluster.pods()).filter(({ spec }) => spec.nodeName),
    [],
  );
  await cluster.shell(`kubectl uncordon ${NODE_NAME}`);
  await cluster.settle();
}

export async function uninstall(cluster) {
  await install(cluster, { components: ["network-policy"] });
  await drainTheOnlyNode(cluster);
  await untilEnforced(cluster);
  // The folder then names another ConfigMap, as it does after an upgrade.
  changeBundle(cluster);
  const before = await remainsOf(cluster);
  for (const name of ["secret/pepr-lineage-ca", "secret/pepr-lineage-tls", `configmap/${await bundlesOf(cluster)}`])
    assert.ok(before.includes(name), `${name} is missing.`);

  return cluster.underWrites(async () => {
    for (const index of [0, 1]) await cluster.follow("Uninstalling", { ...INSTALL_PAGE, index });
    assert.deepEqual(await cluster.pods(), []);
    // The API server removes the CRD's APIService along with it.
    const shared = [
      "apiservice.apiregistration.k8s.io/v1.pepr.dev",
      "customresourcedefinition.apiextensions.k8s.io/peprstores.pepr.dev",
      "namespace/pepr-system",
    ];
    await until(async () => assert.deepEqual(await remainsOf(cluster), shared), ROLLOUT_MS);
    await cluster.follow("Uninstalling", { ...INSTALL_PAGE, index: 2 });
    await until(async () => assert.deepEqual(await remainsOf(cluster), []), ROLLOUT_MS);
    await untilEnforcedIn(cluster, []);
  });
}
