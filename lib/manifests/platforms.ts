// The components that one platform or another needs.
import { uniq } from "ramda";
import { FARGATE_PORT, OPEN_PORT } from "../settings/endpoints";
import { MODULE, MODULE_NAMESPACE, WATCHER } from "../settings/install";
import { unlessNamespaceMatches } from "../settings/namespace-condition";
import { podPatches } from "../settings/pod-patches";
import type { Settings } from "../settings/settings";
import type { Files } from "./files";
import { component, patch, setting, webhookPatches } from "./kustomize";
import type { Configuration } from "./webhooks";

const onPort = (port: number): string =>
  component({
    patches: [
      ...[MODULE, WATCHER].map(name => ({
        target: { kind: "Deployment", name, namespace: MODULE_NAMESPACE },
        ...patch([{ op: "replace", path: "/spec/template/spec/containers/0/ports/0/containerPort", value: port }]),
      })),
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
        uniq([...settings.ignoredNamespaces, "default", "openshift", "openshift-*"]).join(),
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
