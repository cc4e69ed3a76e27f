import { MODULE } from "../settings/install";
import { DEFAULTS_WITHOUT_COZYSTACK, type Environment } from "../settings/settings";
import type { Files } from "./files";
import { kustomization, patch, setting } from "./kustomize";

const BASE = "../../gitops";

/** `kubectl apply` deletes no object, so every profile must have the same objects and differ only in their fields. */
const profile = (components: readonly string[], patches: readonly object[] = []): string =>
  kustomization({
    resources: [BASE],
    ...(components.length > 0 && { components: components.map(name => `${BASE}/components/${name}`) }),
    ...(patches.length > 0 && { patches }),
  });

/** On Cozystack the module ignores `default`, so writes there need not wait for it. */
const exemptDefault = (kind: string): object => ({
  target: { kind, name: MODULE },
  ...patch([{ op: "add", path: "/webhooks/0/namespaceSelector/matchExpressions/0/values/-", value: "default" }]),
});

/** The ready overlays, by path under `dist/profiles`. They override nothing that `pepr.env` sets. */
export const profiles = (environment: Environment): Files => ({
  "trial/kustomization.yaml": profile(["shadow"]),
  "cozystack/kustomization.yaml": profile(
    ["least-privilege", "fail-closed"],
    environment.LINEAGE_IGNORED_NAMESPACES === undefined
      ? ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"].map(exemptDefault)
      : [],
  ),
  "any-cluster/kustomization.yaml": profile(
    [],
    Object.entries(DEFAULTS_WITHOUT_COZYSTACK).flatMap(([name, value]) =>
      name in environment ? [] : setting(name, value),
    ),
  ),
});
