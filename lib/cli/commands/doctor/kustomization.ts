// The kustomization.yaml that fits one cluster.
import type { ClusterType } from "../../../lineage/rules";
import type { StringMap } from "../../../object/identity";
import type { Resource } from "../../../object/kinds";
import { dumpYaml } from "../../../object/yaml";
import { MODULE, WATCHER } from "../../../settings/install";
import { podPatches } from "../../../settings/pod-patches";
import { toClusterRole } from "../../survey/owner-kinds";
import { enforcingProfile, type Overlay } from "./overlay";

export interface Needs {
  readonly clusterType: ClusterType;
  readonly components: readonly string[];
  readonly exemptNamespaces: readonly string[];
  /** The kinds of owner that the least-privilege rules lack. */
  readonly extraOwners: readonly Resource[];
  readonly extraLabels: readonly { readonly kind: string; readonly labels: StringMap }[];
}

/** A folder of this repository. In a Git URL, kustomize takes it between `//` and the query. */
function folderIn(source: string, folder: string): string {
  const [repository = "", query] = source.split("?");
  const isGit = source.includes("://") || source.startsWith("git@");
  return `${repository.replace(/\/+$/, "")}${isGit ? "//" : "/"}${folder}${query ? `?${query}` : ""}`;
}

const additions = (kind: string, name: string, path: string, values: readonly object[]): object => ({
  target: { kind, name },
  patch: dumpYaml(values.map(value => ({ op: "add", path, value }))),
});

function patchesFor({ exemptNamespaces, extraOwners, extraLabels }: Needs): object[] {
  const patches: object[] = [];
  if (exemptNamespaces.length > 0) {
    const exemption = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: exemptNamespaces };
    const path = "/webhooks/0/namespaceSelector/matchExpressions/-";
    patches.push(additions("MutatingWebhookConfiguration", MODULE, path, [exemption]));
  }
  const { rules = [] } = toClusterRole(extraOwners);
  if (rules.length > 0) patches.push(additions("ClusterRole", `${MODULE}|${WATCHER}`, "/rules/-", rules));
  for (const { kind, labels } of extraLabels)
    patches.push({ target: { kind, name: MODULE }, patch: dumpYaml({ kind, metadata: { name: MODULE, labels } }) });
  return patches;
}

function settingPatches({ settings }: Overlay): object[] {
  const env = Object.entries(settings).map(([name, value]) => ({ name, value }));
  return env.length > 0 ? podPatches({ env }) : [];
}

function nextStep({ clusterType }: Needs, { profile, components, settings }: Overlay): string {
  if (components.includes("fail-open"))
    return "# To refuse writes while no replica answers, remove the component fail-open once the rollout has ended.\n";
  return profile === "trial" && !("LINEAGE_MODE" in settings)
    ? `# The trial changes no object. To enforce, replace "trial" with "${enforcingProfile(clusterType)}".\n`
    : "";
}

export function toKustomization(needs: Needs, overlay: Overlay, source: string): string {
  const { profile } = overlay;
  const patches = [...patchesFor(needs), ...settingPatches(overlay)];
  const components = [...overlay.components, ...needs.components].map(name =>
    folderIn(source, `dist/gitops/components/${name}`),
  );
  return (
    nextStep(needs, overlay) +
    dumpYaml({
      apiVersion: "kustomize.config.k8s.io/v1beta1",
      kind: "Kustomization",
      resources: [folderIn(source, `dist/profiles/${profile}`)],
      ...(components.length > 0 && { components }),
      ...(patches.length > 0 && { patches }),
    })
  );
}
