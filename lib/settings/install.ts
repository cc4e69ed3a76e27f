// What an install is called and what it may do: the GitOps base is made from this, and `doctor` checks against it.
import {
  APP_PROJECT,
  APPLICATION_SET,
  ARGOCD_APPLICATION,
  CRD,
  DEFINITION,
  KUSTOMIZATION,
  NAMESPACE,
  SCHEDULING_CLASS_KIND,
  SECRET,
  WATCHED_OWNERS,
  type Resource,
} from "../object/kinds";

export const MODULE = "pepr-lineage";
export const WATCHER = `${MODULE}-watcher`;
export const MODULE_NAMESPACE = "pepr-system";
export const STORE = `${MODULE}-store`;
export const VERSION_LABEL = "app.kubernetes.io/version";
/** The kubelet's port. EKS and private GKE clusters let the API server reach it on every node, but not port 3000. */
export const OPEN_PORT = 10250;
/** On Fargate each Pod has a kubelet of its own, which holds that port. terraform-aws-eks opens this one too. */
export const FARGATE_PORT = 9443;
export const LIVENESS_PATH = "/livez";
export const READINESS_PATH = "/healthz";

/** Verbs on kinds, in every namespace. */
export interface Grant {
  readonly kinds: readonly Pick<Resource, "group" | "plural">[];
  readonly verbs: readonly string[];
}

export const FOLLOW_CLUSTER: Grant = {
  kinds: [NAMESPACE, DEFINITION, SCHEDULING_CLASS_KIND],
  verbs: ["list", "watch"],
};

/** Without these the module reads each owner by itself, and polls for APIs that are not installed. */
export const FOLLOW_OWNERS: Grant = { kinds: [...WATCHED_OWNERS, CRD], verbs: ["list", "watch"] };

/** Used only while a source of inherited labels needs them. Turning one on must need no other manifests. */
const FOLLOW_SOURCES: Grant = {
  kinds: [ARGOCD_APPLICATION, APPLICATION_SET, APP_PROJECT, KUSTOMIZATION, SECRET],
  verbs: ["list", "watch"],
};

/** An owner can be of any kind, and RBAC has no right to read metadata alone. */
export const READ_GRANTS: readonly Grant[] = [
  { kinds: [{ group: "*", plural: "*" }], verbs: ["get"] },
  FOLLOW_CLUSTER,
  FOLLOW_OWNERS,
  FOLLOW_SOURCES,
];

/** Named one by one, because `*` in the core group would include `nodes/proxy` and `pods/exec`. */
const CORE_OWNERS = [
  "configmaps",
  "endpoints",
  "namespaces",
  "nodes",
  "persistentvolumeclaims",
  "persistentvolumes",
  "pods",
  "podtemplates",
  "replicationcontrollers",
  "secrets",
  "serviceaccounts",
  "services",
];

/** Never add `subresources.kubevirt.io`: there, `get` opens a virtual machine's console. */
const OWNER_GROUPS = {
  kubernetes: [
    "apiextensions.k8s.io",
    "apps",
    "autoscaling",
    "batch",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "gateway.networking.k8s.io",
    "gateway.networking.x-k8s.io",
    "groupsnapshot.storage.k8s.io",
    "networking.k8s.io",
    "objectstorage.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "snapshot.storage.k8s.io",
    "storage.k8s.io",
  ],
  cozystack: [
    "apps.cozystack.io",
    "backups.cozystack.io",
    "core.cozystack.io",
    "cozystack.io",
    "etcd-operator.cozystack.io",
    "gateway.cozystack.io",
    "internal.cozystack.io",
    "sdn.cozystack.io",
    "strategy.backups.cozystack.io",
  ],
  cozystackPackages: [
    "acme.cert-manager.io",
    "apps.foundationdb.org",
    "autoscaling.k8s.io",
    "barmancloud.cnpg.io",
    "cert-manager.io",
    "cilium.io",
    "clickhouse-keeper.altinity.com",
    "clickhouse.altinity.com",
    "core.cs.sap.com",
    "core.strimzi.io",
    "databases.spotahome.com",
    "etcd.aenix.io",
    "external-secrets.io",
    "externaldns.k8s.io",
    "generators.external-secrets.io",
    "grafana.integreatly.org",
    "k8s.cni.cncf.io",
    "k8s.mariadb.com",
    "kafka.strimzi.io",
    "kamaji.clastix.io",
    "kubeovn.io",
    "metallb.io",
    "monitoring.coreos.com",
    "nvidia.com",
    "opensearch.opster.io",
    "operator.victoriametrics.com",
    "piraeus.io",
    "postgresql.cnpg.io",
    "psmdb.percona.com",
    "rabbitmq.com",
    "tinkerbell.org",
    "v1.edp.epam.com",
    "velero.io",
  ],
  flux: [
    "fluxcd.controlplane.io",
    "helm.toolkit.fluxcd.io",
    "image.toolkit.fluxcd.io",
    "kustomize.toolkit.fluxcd.io",
    "notification.toolkit.fluxcd.io",
    "source.extensions.fluxcd.io",
    "source.toolkit.fluxcd.io",
  ],
  argo: ["argoproj.io"],
  clusterApi: [
    "addons.cluster.x-k8s.io",
    "bootstrap.cluster.x-k8s.io",
    "cluster.x-k8s.io",
    "controlplane.cluster.x-k8s.io",
    "infrastructure.cluster.x-k8s.io",
    "ipam.cluster.x-k8s.io",
    "operator.cluster.x-k8s.io",
    "runtime.cluster.x-k8s.io",
  ],
  kubevirt: [
    "cdi.kubevirt.io",
    "clone.kubevirt.io",
    "export.kubevirt.io",
    "forklift.cdi.kubevirt.io",
    "instancetype.kubevirt.io",
    "kubevirt.io",
    "pool.kubevirt.io",
    "snapshot.kubevirt.io",
  ],
  operatorLinks: [
    "acid.zalan.do",
    "apps.kubeblocks.io",
    "elasticsearch.k8s.elastic.co",
    "kibana.k8s.elastic.co",
    "workloads.kubeblocks.io",
  ],
  others: ["apps.kruise.io", "hypershift.openshift.io"],
};

/** What the `least-privilege` component grants both accounts in place of `READ_GRANTS`. */
export const LEAST_PRIVILEGE_READS: readonly Grant[] = [
  {
    kinds: [
      ...CORE_OWNERS.map(plural => ({ group: "", plural })),
      ...Object.values(OWNER_GROUPS).flatMap(groups => groups.map(group => ({ group, plural: "*" }))),
    ],
    verbs: ["get"],
  },
  FOLLOW_CLUSTER,
  FOLLOW_OWNERS,
  FOLLOW_SOURCES,
];

/** Under `least-privilege`, both accounts also get the rules of each ClusterRole that has this label set to "true". */
export const AGGREGATE_LABEL = "lineage.pepr.dev/aggregate-to-reader";

export const reportGrants = (kinds: Grant["kinds"]): Grant[] => [{ kinds, verbs: ["list", "watch"] }];

export const repairGrants = (kinds: Grant["kinds"]): Grant[] => [
  { kinds, verbs: ["list", "watch", "patch"] },
  { kinds: [{ group: "", plural: "events" }], verbs: ["create"] },
];
