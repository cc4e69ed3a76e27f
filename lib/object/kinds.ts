import type { GroupKind } from "./identity";

export interface Resource extends GroupKind {
  readonly plural: string;
  /** Absent where every served version is meant. */
  readonly version?: string;
}

export interface LabelledKind extends Resource {
  /** The ApplicationDefinition field that can show this kind to a tenant. */
  readonly selectors?: "secrets" | "services" | "ingresses";
}

export const POD: LabelledKind = { group: "", version: "v1", kind: "Pod", plural: "pods" };
export const SECRET: LabelledKind = {
  group: "",
  version: "v1",
  kind: "Secret",
  plural: "secrets",
  selectors: "secrets",
};
export const CLAIM: LabelledKind = {
  group: "",
  version: "v1",
  kind: "PersistentVolumeClaim",
  plural: "persistentvolumeclaims",
};

export const WORKLOAD_MONITOR: Required<Resource> = {
  group: "cozystack.io",
  version: "v1alpha1",
  kind: "WorkloadMonitor",
  plural: "workloadmonitors",
};

/** The one table behind the RBAC, repair and the audit. A test holds the bindings to it. */
export const LABELLED_KINDS: readonly LabelledKind[] = [
  POD,
  SECRET,
  { group: "", version: "v1", kind: "Service", plural: "services", selectors: "services" },
  CLAIM,
  { group: "networking.k8s.io", version: "v1", kind: "Ingress", plural: "ingresses", selectors: "ingresses" },
  WORKLOAD_MONITOR,
];

/** The kinds that a definition can show to a tenant. */
export const SELECTED_KINDS = LABELLED_KINDS.filter(({ selectors }) => selectors);

export const CONFIG_MAP: Resource = { group: "", version: "v1", kind: "ConfigMap", plural: "configmaps" };
export const VOLUME: Resource = { group: "", version: "v1", kind: "PersistentVolume", plural: "persistentvolumes" };
export const RESOURCE_CLAIM: Resource = { group: "resource.k8s.io", kind: "ResourceClaim", plural: "resourceclaims" };
export const NODE: Resource = { group: "", version: "v1", kind: "Node", plural: "nodes" };
export const NAMESPACE: Required<Resource> = { group: "", version: "v1", kind: "Namespace", plural: "namespaces" };
export const DEFINITION: Required<Resource> = {
  group: "cozystack.io",
  version: "v1alpha1",
  kind: "ApplicationDefinition",
  plural: "applicationdefinitions",
};
export const SCHEDULING_CLASS_KIND: Required<Resource> = {
  group: "cozystack.io",
  version: "v1alpha1",
  kind: "SchedulingClass",
  plural: "schedulingclasses",
};

export const HELM_RELEASE: Resource = { group: "helm.toolkit.fluxcd.io", kind: "HelmRelease", plural: "helmreleases" };
export const ARGOCD_APPLICATION: Resource = { group: "argoproj.io", kind: "Application", plural: "applications" };
export const APPLICATION_SET: Resource = { group: "argoproj.io", kind: "ApplicationSet", plural: "applicationsets" };
export const APP_PROJECT: Resource = { group: "argoproj.io", kind: "AppProject", plural: "appprojects" };
export const KUSTOMIZATION: Resource = {
  group: "kustomize.toolkit.fluxcd.io",
  kind: "Kustomization",
  plural: "kustomizations",
};
export const CRD: Required<Resource> = {
  group: "apiextensions.k8s.io",
  version: "v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
};

const workload = (group: string, kind: string): Resource => ({
  group,
  version: "v1",
  kind,
  plural: `${kind.toLowerCase()}s`,
});
export const STATEFUL_SET = workload("apps", "StatefulSet");

/** The common kinds of owner. They are watched, and all others are read one by one. */
export const WATCHED_OWNERS: readonly Resource[] = [
  workload("apps", "Deployment"),
  workload("apps", "ReplicaSet"),
  STATEFUL_SET,
  workload("apps", "DaemonSet"),
  workload("batch", "Job"),
  workload("batch", "CronJob"),
  HELM_RELEASE,
];

export const VIRTUAL_MACHINE: Required<Resource> = {
  group: "kubevirt.io",
  version: "v1",
  kind: "VirtualMachine",
  plural: "virtualmachines",
};

/** The type of the Secrets in which Helm stores its releases. */
export const HELM_STORAGE_TYPE = "helm.sh/release.v1";
