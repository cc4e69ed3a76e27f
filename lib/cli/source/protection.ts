// The labels and annotations with which people protect an object from deletion.
import type { StringMap } from "../../object/identity";

/** Takes an object off the list of `orphans`, whatever its value. */
export const KEEP = "lineage.pepr.dev/keep";

const ARGOCD_OPTION = /\b(Prune|Delete)=(false|confirm)\b/i;

const PROTECTIONS: readonly (readonly [key: string, value: RegExp])[] = [
  ["helm.sh/resource-policy", /\bkeep\b/i],
  ["argocd.argoproj.io/sync-options", ARGOCD_OPTION],
  ["kustomize.toolkit.fluxcd.io/prune", /\bdisabled\b/i],
  ["kustomize.toolkit.fluxcd.io/reconcile", /\bdisabled\b/i],
  ["kustomize.toolkit.fluxcd.io/ssa", /\bignore\b/i],
];

/** Helm's, Argo CD's or Flux's, as `KEY: VALUE`. Flux also takes its keys as labels. */
export function protectionOf(annotations: StringMap, labels: StringMap): string | undefined {
  for (const [key, pattern] of PROTECTIONS) {
    const value = (pattern.exec(annotations[key] ?? "") ?? pattern.exec(labels[key] ?? ""))?.[0];
    if (value) return `${key}: ${value}`;
  }
  return undefined;
}

/** An Application's sync options hold for all that it deploys. */
export function protectionIn(syncOptions: readonly string[]): string | undefined {
  const option = syncOptions.find(one => ARGOCD_OPTION.test(one));
  return option && `the sync option ${option}`;
}
