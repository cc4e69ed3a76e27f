import { until } from "./processes.mjs";

const POD_SPEC = { containers: [{ name: "main", image: "example.invalid/pause" }] };
export const CLAIM_SPEC = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
export const WORKLOAD_SPEC = {
  selector: { matchLabels: { app: "db" } },
  template: { metadata: { labels: { app: "db" } }, spec: POD_SPEC },
};
export const JOB_SPEC = { template: { spec: { ...POD_SPEC, restartPolicy: "Never" } } };

const builtIn = (apiVersion, options) => ({ apiVersion, ...options });
const custom = (apiVersion, options) => ({ apiVersion, custom: true, ...options });
const application = plural => custom("apps.cozystack.io/v1alpha1", { plural });

/** Every kind that the tests use, by its name or, where two share one, by an alias. `spec` is the least that is valid. */
const TABLE = {
  Namespace: builtIn("v1", { global: true }),
  Node: builtIn("v1", { global: true }),
  Pod: builtIn("v1", { spec: POD_SPEC }),
  Secret: builtIn("v1"),
  ConfigMap: builtIn("v1"),
  ServiceAccount: builtIn("v1"),
  PersistentVolume: builtIn("v1", { global: true }),
  Service: builtIn("v1", { spec: { clusterIP: "None" } }),
  PersistentVolumeClaim: builtIn("v1", { spec: CLAIM_SPEC }),
  Ingress: builtIn("networking.k8s.io/v1", {
    plural: "ingresses",
    spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
  }),
  Deployment: builtIn("apps/v1", { spec: WORKLOAD_SPEC }),
  ReplicaSet: builtIn("apps/v1", { spec: WORKLOAD_SPEC }),
  StatefulSet: builtIn("apps/v1", { spec: WORKLOAD_SPEC }),
  DaemonSet: builtIn("apps/v1", { spec: WORKLOAD_SPEC }),
  Job: builtIn("batch/v1", { spec: JOB_SPEC }),
  CronJob: builtIn("batch/v1", { spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: JOB_SPEC } } }),
  CustomResourceDefinition: builtIn("apiextensions.k8s.io/v1", { global: true }),

  PeprStore: custom("pepr.dev/v1"),
  HelmRelease: custom("helm.toolkit.fluxcd.io/v2"),
  Kustomization: custom("kustomize.toolkit.fluxcd.io/v1"),
  Application: custom("argoproj.io/v1alpha1"),
  ApplicationSet: custom("argoproj.io/v1alpha1"),
  AppProject: custom("argoproj.io/v1alpha1"),
  ApplicationDefinition: custom("cozystack.io/v1alpha1", { global: true }),
  SchedulingClass: custom("cozystack.io/v1alpha1", { global: true, plural: "schedulingclasses" }),
  WorkloadMonitor: custom("cozystack.io/v1alpha1"),
  Postgres: application("postgreses"),
  Redis: application("redises"),
  Kubernetes: application("kuberneteses"),
  ExternalDNS: application("externaldns"),
  IngressApplication: { ...application("ingresses"), kind: "Ingress" },

  Cluster: custom("cluster.x-k8s.io/v1beta1"),
  MachineDeployment: custom("cluster.x-k8s.io/v1beta1"),
  MachineSet: custom("cluster.x-k8s.io/v1beta1"),
  Machine: custom("cluster.x-k8s.io/v1beta1"),
  KubevirtMachine: custom("infrastructure.cluster.x-k8s.io/v1alpha1"),
  OpenStackCluster: custom("infrastructure.cluster.x-k8s.io/v1beta1"),
  OpenStackMachine: custom("infrastructure.cluster.x-k8s.io/v1beta1"),
  OpenStackServer: custom("infrastructure.cluster.x-k8s.io/v1alpha1"),
  OpenStackMachineTemplate: custom("infrastructure.cluster.x-k8s.io/v1beta1"),
  KubeadmConfig: custom("bootstrap.cluster.x-k8s.io/v1beta1"),
  KubeadmConfigTemplate: custom("bootstrap.cluster.x-k8s.io/v1beta1"),
  KamajiControlPlane: custom("controlplane.cluster.x-k8s.io/v1alpha1"),
  TenantControlPlane: custom("kamaji.clastix.io/v1alpha1"),
  VirtualMachine: custom("kubevirt.io/v1"),
  VirtualMachineInstance: custom("kubevirt.io/v1"),
  DataVolume: custom("cdi.kubevirt.io/v1beta1"),
  Certificate: custom("cert-manager.io/v1"),
  Issuer: custom("cert-manager.io/v1"),
  ServiceMonitor: custom("monitoring.coreos.com/v1"),
  Prometheus: custom("monitoring.coreos.com/v1", { plural: "prometheuses" }),
  SecurityContextConstraints: custom("security.openshift.io/v1", {
    plural: "securitycontextconstraints",
    global: true,
  }),
  PrometheusRule: custom("monitoring.coreos.com/v1"),
  PostgresCluster: custom("postgresql.cnpg.io/v1", { kind: "Cluster", plural: "clusters" }),
  TenantProjection: custom("internal.cozystack.io/v1alpha1"),
  TalosConfig: custom("bootstrap.cluster.x-k8s.io/v1alpha3"),
  Kafka: custom("kafka.strimzi.io/v1beta2"),
  KafkaNodePool: custom("kafka.strimzi.io/v1beta2"),
  StrimziPodSet: custom("core.strimzi.io/v1beta2"),
  KafkaUser: custom("kafka.strimzi.io/v1beta2"),
  ZalandoPostgres: custom("acid.zalan.do/v1", { kind: "postgresql", plural: "postgresqls" }),
  Elasticsearch: custom("elasticsearch.k8s.elastic.co/v1", { plural: "elasticsearches" }),
  KubeBlocksCluster: custom("apps.kubeblocks.io/v1", { kind: "Cluster", plural: "clusters" }),
  ClickHouseInstallation: custom("clickhouse.altinity.com/v1"),
  VMCluster: custom("operator.victoriametrics.com/v1beta1"),
  MariaDB: custom("k8s.mariadb.com/v1alpha1"),
  HostedCluster: custom("hypershift.openshift.io/v1beta1"),
  NodePool: custom("hypershift.openshift.io/v1beta1"),
  KruiseSet: custom("apps.kruise.io/v1beta1", { kind: "StatefulSet", plural: "statefulsets" }),
  CrossplaneComposite: custom("platform.example.org/v1", { kind: "XApp", plural: "xapps", global: true }),
  Widget: custom("example.com/v1"),
};

export const KINDS = Object.fromEntries(
  Object.entries(TABLE).map(([alias, row]) => [alias, { kind: alias, plural: `${alias.toLowerCase()}s`, ...row }]),
);

const ROWS = Object.values(KINDS);
export const rowOf = ({ apiVersion, kind }) => ROWS.find(row => row.apiVersion === apiVersion && row.kind === kind);

export function collectionPath({ apiVersion, plural, global }, namespace) {
  const scope = global || !namespace ? "" : `/namespaces/${namespace}`;
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}`;
}

export const pathOf = object => `${collectionPath(rowOf(object), object.metadata.namespace)}/${object.metadata.name}`;

export const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

export function crdOf(alias, extraVersions = []) {
  const { apiVersion, kind, plural, global } = KINDS[alias];
  const [group, stored] = apiVersion.split("/");
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [stored, ...extraVersions].map(name => ({ name, served: true, storage: name === stored, schema }));
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, names: { kind, plural }, scope: global ? "Cluster" : "Namespaced", versions },
  };
}

export const untilServed = (plane, { apiVersion, plural }) =>
  until(async () => {
    const { resources } = await plane.api("GET", `/apis/${apiVersion}`);
    if (!resources.some(({ name }) => name === plural)) throw new Error(`${plural} is not served yet`);
    await plane.api("GET", `/apis/${apiVersion}/${plural}`);
  });

/** The API server holds each create for 2 s if its CRD was established in the last 5 s. */
async function backdate(plane, name) {
  const { status } = await plane.api("GET", `${CRDS}/${name}`);
  const conditions = status.conditions.map(condition => ({ ...condition, lastTransitionTime: "2020-01-01T00:00:00Z" }));
  await plane.api("PATCH", `${CRDS}/${name}/status`, { status: { conditions } }, "application/merge-patch+json");
}

/** Installs those of some schemaless CRDs that are absent, and waits until all are served. */
export const installKinds = (plane, aliases) =>
  Promise.all(
    aliases.map(async alias => {
      const crd = crdOf(alias);
      await plane.api("POST", CRDS, crd).catch(error => {
        if (error.status !== 409) throw error;
      });
      await untilServed(plane, KINDS[alias]);
      await backdate(plane, crd.metadata.name);
    }),
  );

export const COZYSTACK_KINDS = [
  "PostgresCluster",
  ...["HelmRelease", "ApplicationDefinition", "SchedulingClass", "WorkloadMonitor", "Postgres", "Redis", "Kubernetes"],
  ...[
    "Cluster",
    "MachineDeployment",
    "MachineSet",
    "Machine",
    "KubevirtMachine",
    "VirtualMachine",
    "VirtualMachineInstance",
  ],
];
