// The paths into an install, and out of it.
import assert from "node:assert/strict";
import path from "node:path";
import { copyProject } from "../build.mjs";
import { writeFiles } from "../files.mjs";
import { WORKLOAD_SPEC } from "../kinds.mjs";
import { BUSYBOX_IMAGE } from "../node/images.mjs";
import { NODE_NAME } from "../node/settings.mjs";
import { lineageOf, rooted } from "../objects.mjs";
import { until } from "../processes.mjs";
import { isReady, ROLLOUT_MS } from "./cluster.mjs";
import { startCozystackWebhook } from "./cozystack-webhook.mjs";
import { blocksOf } from "./guides.mjs";
import {
  allLabelled,
  install,
  UPGRADE_PAGE,
  installTrial,
  replacingPods,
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

/** Installs a chart with the real Helm, and gives a function that waits until its running Pod has these labels. */
async function installRelease({ plane, checkout }) {
  const { selector, template } = WORKLOAD_SPEC;
  const containers = [{ name: "main", image: BUSYBOX_IMAGE, command: ["sleep", "3600"] }];
  writeFiles(checkout, {
    "blog/Chart.yaml": { apiVersion: "v2", name: "blog", version: "1.0.0" },
    "blog/templates/web.yaml": {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web", labels: { team: "web" } },
      spec: { selector, template: { ...template, spec: { containers } } },
    },
  });
  await plane.helm(["install", "blog", path.join(checkout, "blog"), "--namespace", "default"]);
  return expected =>
    until(async () => {
      const { items } = await plane.api("GET", "/api/v1/namespaces/default/pods");
      assert.deepEqual(items.filter(isReady).map(lineageOf), [expected]);
    }, ROLLOUT_MS);
}

const PEPR_PAGE = { page: "docs/pepr.md" };
const TAKEOVER = "From pepr deploy to GitOps";
const deployLines = () =>
  blocksOf("README.md", "Deploy it", "sh")[0].replaceAll("npx pepr deploy", "$& --yes").split("\n");

/** Needs a cluster without Cozystack. */
export async function peprDeployAlone(cluster) {
  const [plain, withTeams] = deployLines();
  const project = copyProject();
  const release = rooted("helm.sh", "Release", "blog");
  return cluster.underWrites(async () => {
    await cluster.shell(plain, project);
    const untilPodHas = await installRelease(cluster);
    await untilPodHas(release);
    await cluster.shell(withTeams, project);
    await untilPodHas({ ...release, "lineage.pepr.dev/inherited.team": "web" });

    await cluster.follow("pepr deploy", PEPR_PAGE);
    await until(async () => assert.deepEqual(await remainsOf(cluster), SHARED_BY_PEPR_MODULES), ROLLOUT_MS);
  });
}

export const fromPeprDeploy = cluster =>
  cluster.underWrites(async () => {
    const [demo] = cluster.applications;
    const before = await demo.write();
    await cluster.shell(deployLines()[1], copyProject());
    await untilEnforced(cluster);
    await untilRepaired(demo, before);

    await replacingPods(cluster, () => cluster.follow(TAKEOVER, { ...PEPR_PAGE, index: 0 }));
    await untilEnforced(cluster);
    await cluster.follow(TAKEOVER, { ...PEPR_PAGE, index: 1 });
    await cluster.settle();
    for (const { spec } of await cluster.pods()) {
      const [{ env, resources }] = spec.containers;
      assert.equal(env.find(({ name }) => name === "LINEAGE_INHERITED_LABELS").value, "team");
      assert.deepEqual([resources.limits.cpu, spec.volumes.filter(({ secret }) => secret).length], [undefined, 1]);
    }

    await cluster.shell("sed -i /fail-open/d my-cluster/kustomization.yaml; kubectl apply --server-side -k my-cluster");
    assert.equal(await failurePolicyOf(cluster), "Fail");
    await untilEnforced(cluster);
  });

export async function fromCozystack(cluster) {
  await startCozystackWebhook(cluster.node);
  const registered = async () => (await cluster.shell("kubectl get mutatingwebhookconfigurations -o name")).stdout;
  const counts = await cluster.underWrites(async () => {
    await installTrial(cluster);
    await cluster.follow("The switch", { page: "docs/cozystack.md" });
    assert.match(await registered(), /^\S+\/pepr-lineage\n$/);
    await cluster.follow("The way back", { page: "docs/cozystack.md" });
    await cluster.follow(BACK);
    await cluster.settle();
    assert.match(await registered(), /\/lineage\n/);
  });
  return allLabelled(counts);
}

const SHARED_BY_PEPR_MODULES = [
  "apiservice.apiregistration.k8s.io/v1.pepr.dev",
  "customresourcedefinition.apiextensions.k8s.io/peprstores.pepr.dev",
  "namespace/pepr-system",
];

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
    await until(async () => assert.deepEqual(await remainsOf(cluster), ["namespace/pepr-system"]), ROLLOUT_MS);
    await untilEnforcedIn(cluster, []);
  });
}
