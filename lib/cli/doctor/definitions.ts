import type { Api } from "../../cluster/fetch-object";
import { collectionPath } from "../../cluster/paths";
import { listByName } from "../../cluster/view";
import { indexDefinitions, toDefinition } from "../../lineage/definitions";
import { DEFINITION } from "../../lineage/kinds";
import type { Rules } from "../../lineage/rules";
import { faultsOf } from "../definition-faults";
import { count } from "../print/words";
import { fault, ok, unread, warning, type Result } from "./result";

export async function checkDefinitions({ transport }: Api, rules: Rules): Promise<Result[]> {
  if (!rules.roots.has("cozystack")) return [ok("none are needed without the root cozystack")];
  const { listing, items } = await listByName(transport, {
    collection: { path: collectionPath(DEFINITION), whole: true },
    parse: json => ({ definition: toDefinition(json), faults: faultsOf(json) }),
  });
  if (listing.status === "failed") return [unread({ ...DEFINITION, name: "" }, listing)];
  if (items.size === 0)
    return [warning("there are no ApplicationDefinitions", "Without Cozystack, set LINEAGE_ROOTS=flux,helm,owner.")];

  const { byKind } = indexDefinitions([...items.values()].map(({ definition }) => definition));
  const results = [...items.values()].flatMap(({ definition: { name, kind }, faults }): Result[] => {
    const first = byKind.get(kind)?.name ?? name;
    if (first === name) return faults;
    return [fault(`ApplicationDefinition ${name} has no effect: ${first} also defines ${kind}`, "Delete one of them.")];
  });
  return results.length > 0 ? results : [ok(`${count(items.size, "ApplicationDefinition")}, all usable`)];
}
