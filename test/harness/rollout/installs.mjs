// The paths into an install, and out of it.
import assert from "node:assert/strict";
import path from "node:path";
import { copyProject } from "../build.mjs";
import { CRDS } from "../kinds.mjs";
import { kustomize } from "../module.mjs";
import { NODE_NAME } from "../node/settings.mjs";
import { lineageOf, rooted } from "../objects.mjs";
import { ROOT, until } from "../processes.mjs";
import { createTenant } from "../tenant.mjs";
import { ROLLOUT_MS } from "./cluster.mjs";
import { startCozystackWebhook } from "./cozystack-webhook.mjs";
import { blocksOf } from "./guides.mjs";
import {
  allLabelled,
  install,
  UPGRADE_PAGE,
  installTrial,
  untilEnforced,
  untilEnforcedIn,
  untilRepaired,
} from "./steps.mjs";
import { bundlesOf, changeBundle } from "./upgrades.mjs";
import { isLabelled } from "./writes.mjs";

const [ONE, ALL, BACK] = ["3. Enforce in one namespace", "4. Enforce everywhere", "Go back to the trial"];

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

const enforceFailClosed = cluster =>
  cluster.shell(blocksOf("docs/install.md", ALL, "sh")[0].replace("any-cluster", "cozystack"));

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

    await cluster.follow(ALL);
    await untilEnforced(cluster);
    await untilRepaired(other, second);
    assert.equal(await failurePolicyOf(cluster), "Ignore");

    await enforceFailClosed(cluster);
    await untilEnforced(cluster);
    assert.equal(await failurePolicyOf(cluster), "Fail");

    await cluster.follow(BACK);
    await untilEnforcedIn(cluster, []);
    assert.ok(isLabelled(await other.get(second)), "The labels stay.");
  });
}

/** A Pod of a plain Deployment in `default` gets what the README's settings promise. */
async function untilTeamIsInherited({ plane }) {
  const tenant = await createTenant(plane, { name: "default", exists: true });
  const owner = await tenant.create("StatefulSet", "web", { labels: { team: "web" } });
  const expected = { ...rooted("apps", "StatefulSet", "web"), "lineage.pepr.dev/inherited.team": "web" };
  await until(
    async () => assert.deepEqual(lineageOf(await tenant.dryRun("Pod", "p", { owner })), expected),
    ROLLOUT_MS,
  );
}

async function assertShipsPeprsCrd({ plane }) {
  const base = await kustomize(plane, path.join(ROOT, "dist/gitops"));
  const { spec } = await plane.api("GET", `${CRDS}/peprstores.pepr.dev`);
  assert.deepEqual(spec.versions, base.find(({ kind }) => kind === "CustomResourceDefinition").spec.versions);
}

export const fromPeprDeploy = cluster =>
  cluster.underWrites(async () => {
    const [demo] = cluster.applications;
    const before = await demo.write();
    const [lines] = blocksOf("README.md", "Deploy it", "sh");
    await cluster.shell(lines.replace("npx pepr deploy", "$& --yes"), copyProject());
    await untilEnforced(cluster);
    await untilRepaired(demo, before);
    await untilTeamIsInherited(cluster);
    await assertShipsPeprsCrd(cluster);

    await cluster.follow("From pepr deploy to GitOps", { page: "docs/pepr.md" });
    const between = await demo.write();
    await installTrial(cluster);
    await enforceFailClosed(cluster);
    await untilEnforced(cluster);
    await untilRepaired(demo, between);
  });

export async function fromCozystack(cluster) {
  await startCozystackWebhook(cluster.node);
  const registered = async () => (await cluster.shell("kubectl get mutatingwebhookconfigurations -o name")).stdout;
  const counts = await cluster.underWrites(async () => {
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
  await cluster.shell(`export NODE=${NODE_NAME}\n${blocksOf(UPGRADE_PAGE.page, "Draining the only node", "sh")[0]}`);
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
    for (const index of [0, 1]) await cluster.follow("Uninstalling", { ...UPGRADE_PAGE, index });
    assert.deepEqual(await cluster.pods(), []);
    // The API server removes the CRD's APIService along with it.
    const shared = [
      "apiservice.apiregistration.k8s.io/v1.pepr.dev",
      "customresourcedefinition.apiextensions.k8s.io/peprstores.pepr.dev",
      "namespace/pepr-system",
    ];
    await until(async () => assert.deepEqual(await remainsOf(cluster), shared), ROLLOUT_MS);
    await cluster.follow("Uninstalling", { ...UPGRADE_PAGE, index: 2 });
    await until(async () => assert.deepEqual(await remainsOf(cluster), []), ROLLOUT_MS);
    await untilEnforcedIn(cluster, []);
  });
}
