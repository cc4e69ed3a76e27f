// The components that one platform or another needs.
import { uniq } from "ramda";
import { FARGATE_PORT, MODULE, MODULE_NAMESPACE, OPEN_PORT, WATCHER } from "../settings/install";
import { unlessNamespaceMatches } from "../settings/namespace-condition";
import { podPatches } from "../settings/pod-patches";
import type { Settings } from "../settings/settings";
import type { Files } from "./files";
import { component, patch, setting, webhookPatches } from "./kustomize";
import type { Configuration } from "./webhooks";
import { PORT_NAME } from "./workloads";

const replacement = (kind: string, name: string, path: string, value: unknown): object => ({
  target: { kind, name, namespace: MODULE_NAMESPACE },
  ...patch([{ op: "replace", path, value }]),
});

/** The Services find the port by name, so they reach the old Pods and the new ones while the port changes. */
const onPort = (port: number): string =>
  component({
    patches: [
      ...[MODULE, WATCHER].flatMap(name => [
        replacement("Deployment", name, "/spec/template/spec/containers/0/ports/0/containerPort", port),
        replacement("Service", name, "/spec/ports/0/targetPort", PORT_NAME),
      ]),
      ...setting("LINEAGE_PORT", String(port)),
    ],
  });

/** OpenShift gives each Pod a user of its namespace's own range, and refuses any other. */
const ANY_USER = { runAsUser: null, runAsGroup: null };
const OPENSHIFT_GLOBAL_NAMESPACES = ["openshift-multus", "openshift-sriov-network-operator", "openshift-cnv"];
const NOT_OPENSHIFT = { name: "not-openshift", expression: unlessNamespaceMatches(/^openshift\b/) };

const openShift = (settings: Settings, configurations: readonly Configuration[]): string =>
  component({
    patches: [
      ...podPatches({ securityContext: ANY_USER }, { securityContext: { ...ANY_USER, fsGroup: null } }),
      ...setting(
        "LINEAGE_IGNORED_NAMESPACES",
        uniq([...settings.ignoredNamespaces, "openshift", "openshift-*"]).join(),
      ),
      ...setting(
        "LINEAGE_GLOBAL_NAMESPACES",
        uniq([...settings.globalNamespaces, ...OPENSHIFT_GLOBAL_NAMESPACES]).join(),
      ),
      ...webhookPatches(configurations, (_, path) => [
        { op: "add", path: `${path}/matchConditions/-`, value: NOT_OPENSHIFT },
      ]),
    ],
  });

export const platformComponents = (settings: Settings, configurations: readonly Configuration[]): Files => ({
  "eks/kustomization.yaml": onPort(OPEN_PORT),
  "eks-fargate/kustomization.yaml": onPort(FARGATE_PORT),
  "gke/kustomization.yaml": onPort(OPEN_PORT),
  "openshift/kustomization.yaml": openShift(settings, configurations),
});
