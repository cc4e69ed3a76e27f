// The cost guide: its overlay labels the Pods, and its queries over the recording rules agree with `apps`.
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runCli } from "../harness/cli.mjs";
import { CLAIM_SPEC, pathOf } from "../harness/kinds.mjs";
import { installModule } from "../harness/module.mjs";
import { applicationLabels, argocdAnnotations, helmAnnotations, rooted } from "../harness/objects.mjs";
import { run } from "../harness/processes.mjs";
import { promtool, runPromtool } from "../harness/promtool.mjs";
import { blocksOf, createCheckout } from "../harness/rollout/guides.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const PAGE = "docs/cost.md";
const NAMESPACES = ["shop", "outlet"];
const GIB = 2 ** 30;
const SERIES = {
  cpu: "pepr_lineage:requests_cpu_cores:sum",
  memory: "pepr_lineage:requests_memory_bytes:sum",
  storage: "pepr_lineage:requests_storage_bytes:sum",
};

const suite = useCluster({ kinds: ["Application", "Prometheus"], install: false });
const stored = [];

// promtool compares exactly, so every size is a multiple of a power of two.
const sized = cores => ({ cpu: `${cores * 1000}m`, memory: `${cores * 2048}Mi` });
const container = (name, cores) => ({ name, image: "example.invalid/pause", resources: { requests: sized(cores) } });
const sidecar = (name, cores) => ({ ...container(name, cores), restartPolicy: "Always" });
const scheduled = status => [{ type: "PodScheduled", status }];

/** Creates a Pod, with the status that a scheduler and a kubelet would give it. */
async function createPod(tenant, name, owner, spec, changes) {
  const pod = await tenant.create("Pod", name, { owner, spec });
  const initContainerStatuses = spec.initContainers?.map(({ name }) => ({ name }));
  const status = { phase: "Running", conditions: scheduled("True"), initContainerStatuses, ...changes };
  stored.push(await suite.plane.api("PATCH", `${pathOf(pod)}/status`, { status }, "application/merge-patch+json"));
}

async function createClaim(tenant, name, owner, gibibytes) {
  const spec = { ...CLAIM_SPEC, resources: { requests: { storage: `${gibibytes}Gi` } } };
  stored.push(await tenant.create("PersistentVolumeClaim", name, { owner, spec }));
}

async function createWorkloads(plane) {
  const [argocd, partner, shop, outlet] = await Promise.all(
    ["argocd", "partner", ...NAMESPACES].map(name => createTenant(plane, { name })),
  );
  await argocd.create("Application", "storefront", { labels: { team: "web" } });
  await partner.create("Application", "storefront", { labels: { team: "partner" } });
  const runtime = { metadata: { name: "vm" }, handler: "vm", overhead: { podFixed: sized(0.125) } };
  await plane.api("POST", "/apis/node.k8s.io/v1/runtimeclasses", runtime);
  const deployed = (tenant, name, application) =>
    tenant.create("StatefulSet", name, {
      annotations: argocdAnnotations(application, "apps/StatefulSet", tenant.name, name),
    });
  const web = await deployed(shop, "web", "storefront");
  const namesake = await deployed(shop, "namesake", "partner_storefront");
  const search = await shop.create("StatefulSet", "search", {
    labels: { team: "data" },
    annotations: helmAnnotations("search", "shop"),
  });
  const containers = [container("main", 1), container("helper", 0.5)];
  const withInit = (...initContainers) => ({ containers, initContainers });

  await createPod(shop, "plain", web, { containers });
  await createPod(shop, "small-init", web, withInit(container("init", 0.25), sidecar("a", 0.25), sidecar("b", 0.5)));
  await createPod(shop, "large-init", search, withInit(sidecar("a", 0.25), container("b", 4), container("c", 2)));
  await createPod(shop, "overhead", namesake, { containers, runtimeClassName: "vm" });
  const onlySidecar = { containers: [{ ...containers[0], resources: {} }], initContainers: [sidecar("a", 0.5)] };
  await createPod(shop, "only-sidecar", namesake, onlySidecar);
  await createPod(shop, "starting", search, { containers, nodeName: "a" }, { phase: "Pending" });
  await createPod(shop, "unscheduled", web, { containers }, { phase: "Pending", conditions: scheduled("False") });
  await createPod(shop, "succeeded", web, { containers }, { phase: "Succeeded" });
  await createPod(shop, "failed", search, { containers }, { phase: "Failed" });
  await createPod(outlet, "plain", await deployed(outlet, "web", "storefront"), { containers });
  await createPod(outlet, "postgres", await outlet.replicaSet(), { containers });
  await createClaim(shop, "web", web, 50);
  await createClaim(shop, "namesake", namesake, 8);
  await createClaim(outlet, "web", undefined, 20);
}

beforeAll(async () => {
  const { plane } = suite;
  const { folder, bin } = createCheckout(plane);
  await (await createTenant(plane)).create("Prometheus", "main");
  const [writeOverlay] = blocksOf(PAGE, "2. Install the labels", "sh")[0].split("kubectl apply");
  const env = { ...plane.env, PATH: bin + path.delimiter + plane.env.PATH, npm_config_offline: "true" };
  await run("sh", ["-ec", writeOverlay], { cwd: folder, env });
  const overlay = path.join(folder, "my-cluster");
  suite.module = await installModule(plane, { gitops: overlay });
  await suite.module.register(await suite.module.start("admission"));
  await createWorkloads(plane);
});

/** Kubernetes labels, as kube-state-metrics names them. */
const exported = labels =>
  Object.fromEntries(Object.entries(labels).map(([key, value]) => [`label_${key.replace(/\W/g, "_")}`, value]));

function amountOf(quantity) {
  const [, digits, suffix] = /^(\d+)(.*)$/.exec(quantity);
  return (digits * { "": 1000, m: 1, Mi: 1000 * 2 ** 20, Gi: 1000 * GIB }[suffix]) / 1000;
}

/** What kube-state-metrics exports of a Pod, as `[metric, labels, value]`. */
function podMetrics({ metadata, spec: { containers, initContainers = [], overhead }, status }) {
  const requests = (metric, { name, resources }) =>
    Object.entries(resources.requests ?? {}).map(([resource, quantity]) => [
      metric,
      { container: name, resource },
      amountOf(quantity),
    ]);
  const oneOf = (metric, label, values, actual) =>
    values.map(value => [metric, { [label]: value }, Number(value === actual)]);
  return [
    ["kube_pod_labels", exported(metadata.labels), 1],
    ...containers.flatMap(one => requests("kube_pod_container_resource_requests", one)),
    ...initContainers.flatMap(one => [
      ...requests("kube_pod_init_container_resource_requests", one),
      ["kube_pod_init_container_info", { container: one.name, restart_policy: one.restartPolicy }, 1],
    ]),
    ...(overhead ? [["kube_pod_overhead_cpu_cores", {}, amountOf(overhead.cpu)]] : []),
    ...(overhead ? [["kube_pod_overhead_memory_bytes", {}, amountOf(overhead.memory)]] : []),
    ...oneOf("kube_pod_status_phase", "phase", ["Pending", "Running", "Succeeded", "Failed"], status.phase),
    ...oneOf("kube_pod_status_scheduled", "condition", ["true", "false"], status.conditions[0].status.toLowerCase()),
  ].map(([metric, labels, value]) => [metric, { pod: metadata.name, uid: metadata.uid, ...labels }, value]);
}

function claimMetrics({ metadata: { name, uid, labels = {} }, spec }) {
  const claim = { persistentvolumeclaim: name };
  return [
    ["kube_persistentvolumeclaim_labels", { ...claim, ...exported(labels) }, 1],
    ["kube_persistentvolumeclaim_resource_requests_storage_bytes", claim, amountOf(spec.resources.requests.storage)],
    ["kube_persistentvolumeclaim_info", { ...claim, volumename: uid }, 1],
    // OpenCost's price.
    ["pv_hourly_cost", { volumename: uid }, 1],
  ];
}

const selectorOf = labels =>
  `{${Object.entries(labels).flatMap(([key, value]) => (value ? `${key}="${value}"` : []))}}`;

/** Two hours of samples. One replica leaves half way, and the rules do not know the label `node`. */
const inputSeries = () =>
  Object.entries({ a: 60, b: 120 }).flatMap(([replica, minutes]) =>
    stored.flatMap(object =>
      (object.kind === "Pod" ? podMetrics(object) : claimMetrics(object)).map(([metric, labels, value]) => {
        const target = { job: "kube-state-metrics", container: "main", instance: replica, pod: replica, node: replica };
        const series = metric + selectorOf({ ...target, namespace: object.metadata.namespace, ...labels });
        return { series, values: `${value}+0x${minutes - 1} stale` };
      }),
    ),
  );

async function apps(...flags) {
  // On Cozystack, `apps` uses no other root unless it is told to.
  const words = ["apps", ...flags, "--roots", "cozystack,argocd,helm", "-o", "json"];
  const { code, stdout, stderr } = await runCli(words, suite.plane);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** The samples that a query should give for these rows of `apps`. */
const samplesOf = (rows, resource, factor = 1) =>
  rows
    .map(({ labels, requests, unscheduled }) => ({
      labels: selectorOf(labels),
      value: (requests[resource] - unscheduled[resource]) * factor,
    }))
    .filter(({ value }) => value > 0);

async function expectQueries(queries) {
  const { groups } = suite.module.objects.find(({ kind }) => kind === "PrometheusRule").spec;
  const recording = groups.find(({ rules }) => rules[0].record);
  const promql_expr_test = queries.map(([expr, eval_time, exp_samples]) => ({ expr, eval_time, exp_samples }));
  const tests = [{ interval: "1m", input_series: inputSeries(), promql_expr_test }];
  const files = {
    "rules.json": { groups: [recording] },
    "tests.json": { rule_files: ["rules.json"], evaluation_interval: recording.interval, tests },
  };
  expect(await runPromtool(["test", "rules", "tests.json"], files)).toContain("SUCCESS");
}

/** The page's query under a heading, for each resource, while both replicas run. */
const forEachResource = (heading, rows) =>
  Object.entries(SERIES).map(([resource, series]) => [
    blocksOf(PAGE, heading, "promql")[0].replace(SERIES.cpu, series),
    "30m",
    samplesOf(rows, resource),
  ]);

test("the guide's command gives the setting to both Deployments", () => {
  const deployments = suite.module.objects.filter(({ kind }) => kind === "Deployment");
  const both = Array(2).fill(expect.arrayContaining([{ name: "LINEAGE_INHERITED_LABELS", value: "team" }]));
  expect(deployments.map(({ spec }) => spec.template.spec.containers[0].env)).toEqual(both);
});

test.skipIf(!promtool)("the queries by team agree with `apps --by team`, now and over a month", async () => {
  const { groups } = await apps("-A", "--by", "team");
  expect(new Set(groups.map(({ value }) => value))).toEqual(new Set(["web", "partner", "data", null]));
  const rows = groups.map(group => ({ ...group, labels: { label_lineage_pepr_dev_inherited_team: group.value } }));
  const [coreHours, gibHours] = blocksOf(PAGE, "For a month", "promql");
  // By then the Pods are gone, after two hours.
  await expectQueries([
    ...forEachResource("By team", rows),
    [coreHours, "3h", samplesOf(rows, "cpu", 2)],
    [gibHours, "3h", samplesOf(rows, "memory", 2 / GIB)],
    [gibHours.replace(SERIES.memory, SERIES.storage), "3h", samplesOf(rows, "storage", 2 / GIB)],
  ]);
});

function labelsOf({ root, group, kind, name, namespace }) {
  if (root === "cozystack") return applicationLabels(kind, name, group);
  return { ...rooted(group, kind, name), ...(root === "argocd" && { "lineage.pepr.dev/root.namespace": namespace }) };
}

test.skipIf(!promtool)("the queries by application agree with `apps`, also on two of one name", async () => {
  const rows = [];
  for (const namespace of NAMESPACES) {
    const { applications, unattributed } = await apps("-n", namespace);
    rows.push(...applications.map(row => ({ ...row, labels: { namespace, ...exported(labelsOf(row)) } })));
    rows.push({ ...unattributed, labels: { namespace } });
  }
  expect(rows.flatMap(({ name }) => name ?? []).sort()).toEqual(["db", "search", ...Array(3).fill("storefront")]);
  const [storageCost] = blocksOf(PAGE, "OpenCost", "promql");
  await expectQueries([
    ...forEachResource("By application", rows),
    [storageCost, "30m", samplesOf(rows, "storage", 1 / GIB)],
  ]);
});
