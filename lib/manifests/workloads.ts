import type * as k8s from "@kubernetes/client-node";
import type { kind } from "kubernetes-fluent-client";
import { LIVENESS_PATH } from "../settings/endpoints";
import { BUNDLE_MAP, MODULE, MODULE_NAMESPACE, WATCHER } from "../settings/install";
import { versionLabels } from "./metadata";
import { only, required, ShapeError, type PeprManifests } from "./pepr-manifests";

export const BUNDLE = `${MODULE}.cjs`;
/** Pepr draws this at random. It only hides the endpoint, and in git it could not stay secret. */
export const API_PATH = "lineage";

export const PORT_NAME = "https";

const LAUNCHER = "/app/node_modules/pepr/dist/controller.js";
const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
/** Longer than the server's drain. */
const GRACE_SECONDS = 15;

const podOf = (deployment: kind.Deployment): k8s.V1PodSpec =>
  required(deployment.spec?.template.spec, "a Deployment's Pod spec");

/** What both Deployments get. They are changed in place. */
function configurePod(deployment: kind.Deployment, account: string, version: string): k8s.V1Container {
  const pod = podOf(deployment);
  const container = only(pod.containers, "container");
  if (container.command || container.args?.[0] !== LAUNCHER)
    throw new ShapeError(`the container does not run ${LAUNCHER}`);
  const volumes = pod.volumes ?? [];
  const mounts = container.volumeMounts ?? [];
  const unexpected = volumes.find(({ name }) => !["tls-certs", "api-path", "module"].includes(name));
  if (unexpected) throw new ShapeError(`unexpected volume ${unexpected.name}`);

  // Pepr's launcher needs the right to write CRDs, keeps SIGTERM from the module, and takes a second Node's memory.
  const { mountPath } = required(
    mounts.find(({ name }) => name === "module"),
    "the module's mount",
  );
  const isTls = ({ name }: { name: string }): boolean => name === "tls-certs";
  container.args = [`${mountPath}/${BUNDLE}`];
  // Under Pepr's name for this volume, an apply over `pepr deploy` would merge the ConfigMap with Pepr's Secret.
  container.volumeMounts = [...mounts.filter(isTls), { name: "bundle", mountPath, readOnly: true }];
  pod.volumes = [required(volumes.find(isTls), "the TLS volume"), { name: "bundle", configMap: { name: BUNDLE_MAP } }];

  const spec = required(deployment.spec, "a Deployment's spec");
  // An old Pod ends only when a new one is ready, so after a failed upgrade it works on.
  spec.strategy = { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } };
  spec.minReadySeconds = 5;
  const { template } = spec;
  template.metadata = { labels: { ...template.metadata?.labels, ...versionLabels(version) } };
  pod.serviceAccountName = account;
  // Both must also start on a single node, and where every other node is tainted.
  pod.tolerations = [
    { key: CONTROL_PLANE, operator: "Exists" },
    { key: "node-role.kubernetes.io/master", operator: "Exists" },
    { key: "CriticalAddonsOnly", operator: "Exists" },
  ];
  pod.enableServiceLinks = false;
  pod.terminationGracePeriodSeconds = GRACE_SECONDS;
  pod.securityContext = { ...pod.securityContext, seccompProfile: { type: "RuntimeDefault" } };
  container.securityContext = { ...container.securityContext, readOnlyRootFilesystem: true };
  // A CPU limit would throttle the webhook just when many writes wait for it.
  delete container.resources?.limits?.cpu;

  only(container.ports, "container port").name = PORT_NAME;
  const httpGet = { ...required(container.readinessProbe?.httpGet, "the readiness probe"), port: PORT_NAME };
  const alive = { ...httpGet, path: LIVENESS_PATH };
  container.startupProbe = { httpGet: alive, periodSeconds: 2, failureThreshold: 30 };
  // After an outage, writes are refused until this probe passes.
  container.readinessProbe = { httpGet, periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 5 };
  container.livenessProbe = { httpGet: alive, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 };
  return container;
}

/** Fewer collections make a review cheaper. Each MiB costs three, and the watcher needs its memory for the stores. */
const withLargerYoungGeneration = (variable: k8s.V1EnvVar): k8s.V1EnvVar =>
  variable.name === "NODE_OPTIONS" && variable.value
    ? { ...variable, value: variable.value.replace(/--max-semi-space-size=4\b/, "--max-semi-space-size=8") }
    : variable;

function configureAdmission(deployment: kind.Deployment, version: string): object[] {
  const container = configurePod(deployment, MODULE, version);
  container.env = [...(container.env ?? []).map(withLargerYoungGeneration), { name: "PEPR_API_PATH", value: API_PATH }];
  const spec = required(deployment.spec, "a Deployment's spec");
  const { selector } = spec;
  spec.replicas = 2;

  // Only a preference, as a hosted control plane has no nodes.
  const pod = podOf(deployment);
  pod.affinity = {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 50, preference: { matchExpressions: [{ key: CONTROL_PLANE, operator: "Exists" }] } },
      ],
    },
  };
  pod.topologySpreadConstraints = [
    {
      topologyKey: "kubernetes.io/hostname",
      maxSkew: 1,
      whenUnsatisfiable: "DoNotSchedule",
      labelSelector: selector,
      matchLabelKeys: ["pod-template-hash"],
      nodeTaintsPolicy: "Honor",
    },
  ];

  const budget: kind.PodDisruptionBudget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: MODULE, namespace: MODULE_NAMESPACE },
    spec: { selector, maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" },
  };
  return [deployment, budget, priorityQuota(required(pod.priorityClassName, "the admission Pod's priority class"))];
}

/**
 * Outside kube-system, GKE admits a Pod of a critical priority class only under a quota for that class. Other Pepr
 * modules use the same class and namespace, so the limit is one that no cluster reaches.
 */
const priorityQuota = (priorityClass: string): kind.ResourceQuota => ({
  apiVersion: "v1",
  kind: "ResourceQuota",
  metadata: { name: MODULE, namespace: MODULE_NAMESPACE },
  spec: {
    hard: { pods: "1M" },
    scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values: [priorityClass] }] },
  },
});

/**
 * By name, a Service reaches the old Pods and the new ones while a platform's component changes the port.
 * A ServiceMonitor finds the Service by a label, and its port by name too.
 */
function configureService(service: kind.Service): kind.Service {
  Object.assign(only(service.spec?.ports, "Service port"), { name: PORT_NAME, targetPort: PORT_NAME });
  const metadata = required(service.metadata, "a Service's metadata");
  metadata.labels = { ...metadata.labels, "pepr.dev/uuid": "lineage" };
  return service;
}

export function workloads(manifests: PeprManifests, version: string): object[] {
  const watcher = manifests.take("Deployment", WATCHER);
  configurePod(watcher, WATCHER, version);
  return [
    ...configureAdmission(manifests.take("Deployment", MODULE), version),
    configureService(manifests.take("Service", MODULE)),
    watcher,
    configureService(manifests.take("Service", WATCHER)),
  ];
}
