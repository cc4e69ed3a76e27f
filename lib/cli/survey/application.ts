import type { Finding } from "../../lineage/examine";
import type { Root, RootName } from "../../lineage/roots";
import type { LineageObject } from "../../object/object";
import { locate, type Located } from "../source/located";

/** A Cozystack application or a root, in its own namespace. That is null if it has none, or if none is named. */
export interface Application extends Located {
  readonly root: RootName;
}

/** These roots are not in their objects' namespace, and one of them may have objects in several. */
const ELSEWHERE: readonly Root["root"][] = ["helmrelease", "argocd", "kustomization", "cluster-owner"];

/** `namespace` is that of an object of the root. */
export const locateRoot = (root: Omit<Root, "inferred">, namespace: string | undefined): Application => ({
  ...locate(ELSEWHERE.includes(root.root) ? root : { ...root, namespace: namespace ?? root.namespace }),
  root: root.root,
});

export function applicationOf({ namespace }: LineageObject, finding: Finding): Application | undefined {
  if (finding.outcome === "attributed") return { ...locate({ ...finding.application, namespace }), root: "cozystack" };
  return finding.outcome === "unowned" && finding.root ? locateRoot(finding.root, namespace) : undefined;
}
