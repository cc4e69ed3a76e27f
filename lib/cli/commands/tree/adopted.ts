import type { Finding } from "../../../lineage/examine";
import { describe } from "../../../lineage/messages";
import { flatten } from "../../../lineage/trace";
import { HELM_RELEASE } from "../../../object/kinds";
import { FLUX_NAME } from "../../../object/labels";
import { locate, locationKey, type Located } from "../../source/located";
import type { TreeNode } from "./graph";

const keysIn = (node: TreeNode): string[] => [locationKey(node), ...node.children.flatMap(keysIn)];

/** Owners that one HelmRelease deploys and another application owns, as Cluster API adopts a node pool's machines. */
export class AdoptedOwners {
  readonly #byKey = new Map<
    string,
    { readonly owner: Located; readonly release: Located; readonly application: Located }
  >();

  add(finding: Finding): void {
    if (finding.outcome !== "attributed") return;
    for (const { arrival } of flatten(finding.hops)) {
      if (arrival.status !== "followed" || arrival.object.owners.length === 0) continue;
      const { namespace, labels } = arrival.object;
      const name = labels[FLUX_NAME];
      if (!name) continue;
      const owner = locate(arrival.object);
      const [release, application] = [
        locate({ ...HELM_RELEASE, namespace, name }),
        locate({ ...finding.application, namespace }),
      ];
      this.#byKey.set(locationKey(owner), { owner, release, application });
    }
  }

  /** Says where those are that a release of this tree deploys. */
  notesFor(tree: TreeNode): string[] {
    const inTree = new Set(keysIn(tree));
    return [...this.#byKey]
      .filter(([key, { release }]) => !inTree.has(key) && inTree.has(locationKey(release)))
      .map(
        ([, { owner, release, application }]) =>
          `${describe(release)} also deploys ${describe(owner)}, but its owner reference puts it and all below it in the tree of ${describe(application)}`,
      );
  }
}
