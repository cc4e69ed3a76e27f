import type { Files } from "./files";
import { kustomization, setting } from "./kustomize";

const BASE = "../../gitops";

/** `kubectl apply` deletes no object, so every profile must have the same objects and differ only in their fields. */
const profile = (components: readonly string[], fields: object = {}): string =>
  kustomization({
    resources: [BASE],
    components: ["least-privilege", ...components].map(name => `${BASE}/components/${name}`),
    ...fields,
  });

/** The ready overlays, by path under `dist/profiles`. */
export const PROFILES: Files = {
  "trial/kustomization.yaml": profile(["shadow"]),
  "cozystack/kustomization.yaml": profile([]),
  "any-cluster/kustomization.yaml": profile(["default-namespace", "fail-open"], {
    patches: [...setting("LINEAGE_ROOTS", "all"), ...setting("LINEAGE_OPERATOR_LINKS", "on")],
  }),
};
