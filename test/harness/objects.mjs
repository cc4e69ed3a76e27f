// Builders of manifests. The label keys are spelled out here, so that a test fails if the source changes one.
import { KINDS } from "./kinds.mjs";

export const MARKER = "internal.cozystack.io/managed-by-cozystack";
export const TENANT = "internal.cozystack.io/tenantresource";
export const APPLICATION = "apps.cozystack.io/application";
export const SCHEDULING_CLASS = "scheduler.cozystack.io/scheduling-class";
export const CLUSTER_NAME = "cluster.x-k8s.io/cluster-name";
export const CERTIFICATE_NAME = "cert-manager.io/certificate-name";

export const applicationLabels = (kind, name, group = "apps.cozystack.io") => ({
  [`${APPLICATION}.group`]: group,
  [`${APPLICATION}.kind`]: kind,
  [`${APPLICATION}.name`]: name,
});

/** The five labels of an attributed object. */
export const labelled = (kind, name, visible = false) => ({
  [MARKER]: "true",
  ...applicationLabels(kind, name),
  [TENANT]: String(visible),
});

export const rooted = (group, kind, name) => ({
  "lineage.pepr.dev/root.group": group,
  "lineage.pepr.dev/root.kind": kind,
  "lineage.pepr.dev/root.name": name,
});

/** Those of an object's labels that lineage writes. */
export const lineageOf = object =>
  Object.fromEntries(
    Object.entries(object.metadata.labels ?? {}).filter(([key]) => /(cozystack\.io|lineage\.pepr\.dev)\//.test(key)),
  );

export const fluxLabels = (name, namespace) => ({
  "helm.toolkit.fluxcd.io/name": name,
  "helm.toolkit.fluxcd.io/namespace": namespace,
});

export const helmAnnotations = (name, namespace) => ({
  "meta.helm.sh/release-name": name,
  "meta.helm.sh/release-namespace": namespace,
});

/** The name and the options of the Secret in which Helm stores one revision. */
export const helmRevision = (name, version, labels) => [
  `sh.helm.release.v1.${name}.v${version}`,
  {
    type: "helm.sh/release.v1",
    labels: { owner: "helm", name, version: String(version), status: "deployed", ...labels },
  },
];

export const kustomizationLabels = (name, namespace) => ({
  "kustomize.toolkit.fluxcd.io/name": name,
  "kustomize.toolkit.fluxcd.io/namespace": namespace,
});

/** What Argo CD writes on an object that it applies. `resource` is `GROUP/KIND`. */
export const argocdAnnotations = (application, resource, namespace, name) => ({
  "argocd.argoproj.io/tracking-id": `${application}:${resource}:${namespace}/${name}`,
});

export const capkLabels = (name, namespace) => ({
  "capk.cluster.x-k8s.io/kubevirt-machine-name": name,
  "capk.cluster.x-k8s.io/kubevirt-machine-namespace": namespace,
});

export const referenceTo = ({ apiVersion, kind, metadata: { name, uid } }, changes) => ({
  apiVersion,
  kind,
  name,
  uid,
  ...changes,
});

/** `owner` becomes the controller reference, `release` the Flux labels. A name that ends in "-" is a `generateName`. */
export function manifest(alias, namespace, name, options = {}) {
  const { owner, owners, release, labels, annotations, metadata, ...fields } = options;
  const { apiVersion, kind, spec, global } = KINDS[alias];
  return JSON.parse(
    JSON.stringify({
      apiVersion,
      kind,
      metadata: {
        [name.endsWith("-") ? "generateName" : "name"]: name,
        namespace: global ? undefined : namespace,
        labels: release ? { ...fluxLabels(release.metadata.name, release.metadata.namespace), ...labels } : labels,
        annotations,
        ownerReferences: owner ? [referenceTo(owner, { controller: true })] : owners,
        ...metadata,
      },
      spec,
      ...fields,
    }),
  );
}

export const definition = (kind, fields = {}, name = kind.toLowerCase()) =>
  manifest("ApplicationDefinition", undefined, name, {
    spec: { application: { kind }, release: { prefix: `${kind.toLowerCase()}-` }, ...fields },
  });

export const including = (...resourceNames) => ({ include: [{ resourceNames }] });

export const DEFINITIONS = [
  definition("Postgres", {
    secrets: including("postgres-{{ .name }}-credentials"),
    services: including("postgres-{{ .name }}-rw"),
  }),
  definition("Redis", { secrets: including("{{ .kind }}-{{ .name }}-auth") }),
  definition("Kubernetes", {
    secrets: including("kubernetes-{{ .name }}-admin-kubeconfig"),
    ingresses: including("kubernetes-{{ .name }}"),
  }),
];

/** Builders of whole chains, over any `create(alias, name, options)`: a real cluster's, or one in memory. */
export function chains(create, namespace) {
  const release = (kind, name, options) =>
    create("HelmRelease", `${kind.toLowerCase()}-${name}`, {
      ...options,
      labels: { ...applicationLabels(kind, name), ...options?.labels },
    });
  return {
    /** The HelmRelease of an application. */
    release,
    /** A ReplicaSet under a Deployment of a Postgres application. */
    async replicaSet(name = "db") {
      const owner = await create("Deployment", name, { release: await release("Postgres", name) });
      return create("ReplicaSet", `${name}-5f7c`, { owner });
    },
    /** The same with custom kinds, which are not watched, so that their reads can be counted and made to fail. */
    async machineSet(name = "db") {
      const owner = await create("MachineDeployment", name, { release: await release("Postgres", name) });
      return create("MachineSet", `${name}-5f7c`, { owner });
    },
    /** A worker node's VirtualMachineInstance, under the HelmRelease `from`. Its `pool` may be another release. */
    async workerNode(from, name = "worker", machineNamespace = namespace, pool = from) {
      const cluster = await create("Cluster", `${name}-cluster`, { release: from });
      const labels = { [CLUSTER_NAME]: cluster.metadata.name };
      // Cluster API adopts the MachineDeployment that a chart made, and does not become its controller.
      let owner = await create("MachineDeployment", name, { release: pool, labels, owners: [referenceTo(cluster)] });
      for (const kind of ["MachineSet", "Machine", "KubevirtMachine"])
        owner = await create(kind, name, { owner, labels });
      const machine = await create("VirtualMachine", name, {
        labels: { ...labels, ...capkLabels(name, machineNamespace) },
      });
      return create("VirtualMachineInstance", name, { owner: machine });
    },
  };
}

export const nodePoolSpec = (clusterName, ...names) => ({
  clusterName,
  platform: { type: "KubeVirt", kubevirt: { additionalNetworks: names.map(name => ({ name })) } },
});

export const vmSpec = (...networks) => ({
  template: { spec: { networks: networks.map((multus, index) => ({ name: `net${index}`, multus })) } },
});
