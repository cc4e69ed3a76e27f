import { MODULE_NAMESPACE } from "../settings/install";
import type { PeprManifests } from "./pepr-manifests";

/** Every Pepr module of a cluster uses the namespace, so removing this one must leave it. */
const KEEP = {
  "kustomize.toolkit.fluxcd.io/prune": "disabled",
  "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
};

export function shared(manifests: PeprManifests): object[] {
  const namespace = manifests.take("Namespace", MODULE_NAMESPACE);
  // No Pod Security label: it would also bind other modules' Pods, and Pepr's own do not meet `restricted`.
  return [{ ...namespace, metadata: { ...namespace.metadata, annotations: KEEP } }];
}
