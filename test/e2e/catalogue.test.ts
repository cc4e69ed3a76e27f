// Chains as the real operators make them. Each gives the application's kind and the objects that must carry it.
import { beforeAll, describe, expect, inject, test } from "vitest";
import { AGGREGATE_LABEL } from "../../lib/settings/rights";
import { overlay } from "../harness/build.mjs";
import { CLAIM_SPEC, pathOf, WORKLOAD_SPEC } from "../harness/kinds.mjs";
import {
  argocdAnnotations,
  CERTIFICATE_NAME,
  CLUSTER_NAME,
  definition,
  labelled,
  lineageOf,
  referenceTo,
  rooted,
} from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";
import { post } from "../harness/tenant.mjs";

const suite = useCluster({
  gitops: overlay(["least-privilege"]),
  env: { LINEAGE_ROOTS: "all", LINEAGE_OPERATOR_LINKS: "on" },
  kinds: [
    "TenantProjection",
    "TalosConfig",
    "Kafka",
    "KafkaNodePool",
    "StrimziPodSet",
    "MariaDB",
    "KamajiControlPlane",
    "TenantControlPlane",
    "DataVolume",
    "Certificate",
    "KruiseSet",
    "CrossplaneComposite",
  ],
});

/** An owner reference that is not the controller's. */
const under = (...owners) => ({ owners: owners.map(owner => referenceTo(owner)) });

const DATA_VOLUME = { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: CLAIM_SPEC }] };

const CATALOGUE = {
  async CloudNativePG({ create }, release) {
    const owner = await create("PostgresCluster", "db", { release });
    const job = await create("Job", "db-1-initdb", { owner });
    return [
      ["Pod", "db-1", { owner }],
      ["PersistentVolumeClaim", "db-1", { owner }],
      ["Secret", "db-ca", { owner }],
      ["Service", "db-r", { owner }],
      ["Pod", "db-1-initdb-", { owner: job }],
      ["Pod", "db-init-job-", { owner: await create("Job", "db-init-job", { release }) }],
      ["Secret", "db.tenant-ca", { owner: await create("TenantProjection", "db", { release }) }],
    ];
  },
  async Strimzi({ create }, release) {
    const kafka = await create("Kafka", "k", { release });
    const pool = await create("KafkaNodePool", "brokers", { release });
    const owner = await create("StrimziPodSet", "k-brokers", under(pool));
    return [
      ["Pod", "k-brokers-0", { owner }],
      ["Secret", "k-cluster-ca", under(kafka)],
      ["Service", "k-kafka-bootstrap", under(kafka)],
    ];
  },
  async MariaDB({ create }, release) {
    const spec = { ...WORKLOAD_SPEC, volumeClaimTemplates: [{ metadata: { name: "storage" }, spec: CLAIM_SPEC }] };
    const owner = await create("StatefulSet", "maria-db", {
      spec,
      owner: await create("MariaDB", "maria-db", { release }),
    });
    return [
      ["Pod", "maria-db-0", { owner }],
      ["PersistentVolumeClaim", "storage-maria-db-0", { labels: spec.selector.matchLabels }],
    ];
  },
  async "a Kamaji control plane"({ create }, release) {
    const cluster = await create("Cluster", "c", { release });
    const plane = await create("TenantControlPlane", "c", {
      owner: await create("KamajiControlPlane", "c", { release, owner: cluster }),
    });
    const owner = await create("ReplicaSet", "c-6b9", { owner: await create("Deployment", "c", { owner: plane }) });
    return [
      ["Pod", "c-6b9-", { owner }],
      ["Secret", "c-ca", { owner: plane }],
      ["Service", "c", { owner: plane }],
    ];
  },
  async "a CAPK worker, with its hotplug Pod and its DataVolume"({ create, draft, get, workerNode }, release) {
    const instance = await workerNode(release);
    const [machine, vm] = await Promise.all(["Machine", "VirtualMachine"].map(kind => get(draft(kind, "worker"))));
    const system = await create("DataVolume", "worker-disk-system", { owner: vm });
    const launcher = await create("Pod", "virt-launcher-worker-", { owner: instance });
    const disk = await create("DataVolume", "pvc-5d1", { labels: { [CLUSTER_NAME]: "worker-cluster" } });
    return [
      ["Pod", "hp-volume-", { owner: launcher }],
      ["PersistentVolumeClaim", "pvc-5d1", { owner: disk }],
      ["PersistentVolumeClaim", "worker-disk-system", { owner: system }],
      ["Secret", "worker-bootstrap-data", { owner: await create("TalosConfig", "worker", { owner: machine }) }],
      ["Secret", "worker-bootstrap-data-userdata", { labels: { [CLUSTER_NAME]: "worker-cluster" } }],
    ];
  },
  async "a CDI importer"({ create }, release) {
    const claim = await create("PersistentVolumeClaim", "disk", {
      owner: await create("DataVolume", "disk", { release }),
    });
    const prime = await create("PersistentVolumeClaim", "prime-8c2", { owner: claim });
    const importer = await create("Pod", "importer-prime-8c2", { owner: prime });
    return [
      ["Pod", "importer-disk", { owner: claim }],
      ["PersistentVolumeClaim", "prime-8c2-scratch", { owner: importer }],
    ];
  },
  async "nested HelmReleases"({ create }, release) {
    const inner = await create("HelmRelease", "x-addons-dns", {
      release: await create("HelmRelease", "x-addons", { release }),
    });
    return [
      ["Service", "dns", { release: inner }],
      ["Pod", "dns-0", { owner: await create("StatefulSet", "dns", { release: inner }) }],
    ];
  },
  async "an ephemeral volume"({ create }, release) {
    const owner = await create("Pod", "job-x7", { owner: await create("Job", "job", { release }) });
    return [["PersistentVolumeClaim", "job-x7-scratch", { owner }]];
  },
  async "a cert-manager certificate"({ create }, release) {
    await create("Certificate", "web-tls", {
      owner: await create("Ingress", "web", { release }),
      spec: { secretName: "web-tls" },
    });
    return [["Secret", "web-tls", { annotations: { [CERTIFICATE_NAME]: "web-tls" } }]];
  },
  async "an OpenKruise StatefulSet"({ create }, release) {
    const owner = await create("KruiseSet", "cache", { release, spec: { ...WORKLOAD_SPEC, ...DATA_VOLUME } });
    return [
      ["Pod", "cache-0", { owner }],
      ["PersistentVolumeClaim", "data-cache-0", { labels: WORKLOAD_SPEC.selector.matchLabels }],
    ];
  },
  async "an object whose owner's kind is in lower case"({ create }, release) {
    const owner = await create("PostgresCluster", "db", { release });
    return [["Secret", "db-backup", { owners: [referenceTo(owner, { kind: "cluster", controller: true })] }]];
  },
  async "a release's Secret with the reference of an operator that only uses it"({ create }, release) {
    return [["Secret", "root-password", { release, ...under(await create("MariaDB", "by-hand")) }]];
  },
};
const KIND_OF = {
  CloudNativePG: "Postgres",
  Strimzi: "Kafka",
  MariaDB: "MariaDB",
  "a CDI importer": "VMDisk",
  "an ephemeral volume": "Redis",
};

test.for(Object.keys(CATALOGUE))("%s belongs to its application", async (name, { tenant }) => {
  const kind = KIND_OF[name] ?? "Kubernetes";
  await post(suite.plane, definition(kind, {}, `z-${tenant.name}`));
  const release = await tenant.release(kind, "x");
  await until(async () => expect(lineageOf(await tenant.dryRun("Pod", "p", { release }))).toEqual(labelled(kind, "x")));

  const leaves = await CATALOGUE[name](tenant, release);
  const stored = await Promise.all(leaves.map(leaf => tenant.create(...leaf)));
  expect(stored.map(object => [object.kind, lineageOf(object), object.warnings])).toEqual(
    leaves.map(([leaf]) => [leaf, labelled(kind, "x"), []]),
  );
  expect(
    tenant.reads().filter(({ url }) => /\/(statefulsets|certificates)(\?(?!fieldSelector=metadata.name)|$)/.test(url)),
    "each is read by its name",
  ).toEqual([]);
});

test("a Spark driver groups with its executors, its Service and their claims", async ({ tenant }) => {
  const owner = await tenant.create("Pod", "pi-driver", { labels: { "spark-role": "driver" } });
  const leaves = [
    ["Pod", "pi-exec-1", { owner, labels: { "spark-role": "executor" } }],
    ["Service", "pi-driver-svc", { owner }],
    ["PersistentVolumeClaim", "pi-exec-1-pvc-0", { owner }],
  ];
  const stored = await Promise.all(leaves.map(leaf => tenant.create(...leaf)));
  expect([owner, ...stored].map(lineageOf)).toEqual(Array(4).fill(rooted("", "Pod", "pi-driver")));
});

// Last, since the controllers would make Pods with the names that the chains above use.
describe.skipIf(!inject("programs")["kube-controller-manager"])("with the real controllers", () => {
  beforeAll(() => {
    suite.plane.startControllers(
      "deployment",
      "replicaset",
      "statefulset",
      "cronjob",
      "job",
      "clusterrole-aggregation",
    );
  });

  const ROOT_NAMESPACE = "lineage.pepr.dev/root.namespace";
  const selecting = app => ({
    selector: { matchLabels: { app } },
    template: { ...WORKLOAD_SPEC.template, metadata: { labels: { app } } },
  });

  /**
   * Applies three workloads and a Service, each with the options that `marksOf(resource, name)` gives.
   * Gives the labels of that Service, and of the three Pods and the claim that the controllers make.
   */
  async function install(tenant, marksOf) {
    const create = (resource, name, options) =>
      tenant.create(resource.split("/")[1], name, { ...marksOf(resource, name), ...options });
    const service = await create("/Service", "web");
    await create("apps/Deployment", "deployment", { spec: selecting("deployment") });
    await create("apps/StatefulSet", "set", { spec: { ...selecting("set"), ...DATA_VOLUME } });
    // A run that was missed is made up at once, so there is no minute to wait for.
    const cron = await create("batch/CronJob", "cron");
    const status = { lastScheduleTime: "2020-01-01T00:00:00Z" };
    await suite.plane.api("PATCH", `${pathOf(cron)}/status`, { status }, "application/merge-patch+json");

    const made = await until(async () => {
      const found = [...(await tenant.list("Pod")), ...(await tenant.list("PersistentVolumeClaim"))];
      expect(found.map(({ metadata }) => metadata.name.split("-")[0])).toEqual(["cron", "deployment", "set", "data"]);
      return found;
    });
    return [service, ...made].map(lineageOf);
  }
  const all = labels => Array(5).fill(labels);

  test("a Cozystack application has its Pods, its claim and its Service", async ({ tenant }) => {
    const release = await tenant.release("Postgres", "db");
    expect(await install(tenant, () => ({ release }))).toEqual(all(labelled("Postgres", "db")));
  });

  test("so has an Argo CD application, but not a Secret with a copy of a tracking id", async ({ tenant }) => {
    const marksOf = (resource, name) => ({ annotations: argocdAnnotations("team_shop", resource, tenant.name, name) });
    expect(await install(tenant, marksOf)).toEqual(
      all({ ...rooted("argoproj.io", "Application", "shop"), [ROOT_NAMESPACE]: "team" }),
    );
    expect(lineageOf(await tenant.create("Secret", "copy", marksOf("/Secret", "original")))).toEqual({});
  });

  test("so has a Flux Kustomization", async ({ tenant }) => {
    const group = "kustomize.toolkit.fluxcd.io";
    const labels = { [`${group}/name`]: "apps", [`${group}/namespace`]: "flux-system" };
    expect(await install(tenant, () => ({ labels }))).toEqual(
      all({ ...rooted(group, "Kustomization", "apps"), [ROOT_NAMESPACE]: "flux-system" }),
    );
  });

  test("so has a Crossplane composite, once a ClusterRole lets the module read it", async ({ tenant }) => {
    const owner = await tenant.create("CrossplaneComposite", "shop-x7k2p");
    const root = rooted("platform.example.org", "XApp", "shop-x7k2p");
    expect((await tenant.dryRun("Secret", "s", { owner })).warnings).toEqual([expect.stringContaining("403")]);
    await suite.plane.api("POST", "/apis/rbac.authorization.k8s.io/v1/clusterroles", {
      metadata: { name: "composites", labels: { [AGGREGATE_LABEL]: "true" } },
      rules: [{ apiGroups: ["platform.example.org"], resources: ["xapps"], verbs: ["get"] }],
    });
    await until(async () => expect(lineageOf(await tenant.dryRun("Secret", "s", { owner }))).toEqual(root));
    expect(await install(tenant, () => ({ owner }))).toEqual(all(root));
  });
});
