import { isKind, keyOf } from "../../object/identity";
import { APP_PROJECT, ARGOCD_APPLICATION } from "../../object/kinds";
import type { LineageObject } from "../../object/object";
import { HELM_RELEASE_RECORD, NEWEST_REVISION } from "../helm-storage";
import type { Edge } from "../links/link";
import { ownerLink } from "../links/owner";
import type { Query, Reader } from "../reader";
import { deployersOf } from "../roots";
import { APPLICATION_SPEC, queryForDeployer } from "./deployer";
import { fromOwners } from "./owners";
import { withoutHelmKeys } from "./release";
import { fromRoot, ROOTS_ELSEWHERE } from "./root";
import { NOTHING, toReading, type Heir, type Reading } from "./source";

/** Real chains have two or three parents. */
const MAX_PARENTS = 16;

type Parent = Pick<Edge, "verify"> & { readonly query: Query | undefined };

/** What owns an object, and then what deploys it. */
function parentsOf(child: LineageObject, heir: Heir): Parent[] {
  const { namespace = "" } = child;
  const owners = ownerLink
    .edges(child, namespace)
    .filter(({ target }) => !isKind(target, HELM_RELEASE_RECORD))
    .map(({ target, verify }) => ({ query: queryForDeployer({ ...target, namespace }, namespace, heir), verify }));
  const deployers = deployersOf(child)
    .filter(deployer => heir.rules.inheritFrom.includes("release") || !isKind(deployer, HELM_RELEASE_RECORD))
    .map(deployer => ({ query: queryForDeployer(deployer, namespace, heir) }));
  return [...owners, ...deployers];
}

/** `top` and all above it, nearest first. */
async function climb(top: LineageObject, heir: Heir, reader: Reader): Promise<Reading> {
  const objects = [top];
  const asked = new Set([`${top.namespace ?? ""}/${keyOf(top)}`]);
  // The loop also visits what it adds.
  for (const child of objects) {
    for (const { query, verify } of parentsOf(child, heir)) {
      const key = query && `${query.namespace}/${keyOf(query.target)}`;
      if (!key || asked.has(key) || asked.size > MAX_PARENTS) continue;
      asked.add(key);
      const lookup = await reader.get(query);
      if (lookup.status === "failed") return { objects, unread: { subject: query.target, failure: lookup } };
      if (lookup.status === "missing" || verify?.(lookup.object)) continue;
      objects.push(isKind(query.target, NEWEST_REVISION) ? withoutHelmKeys(lookup.object) : lookup.object);
    }
  }
  return { objects };
}

/** That of the nearest Application. Argo CD keeps its projects in its own namespace. */
async function readProject(chain: readonly LineageObject[], heir: Heir, reader: Reader): Promise<Reading> {
  const { project: name } = APPLICATION_SPEC.decode(chain.find(one => isKind(one, ARGOCD_APPLICATION))?.spec);
  const { argocdNamespace: namespace } = heir.rules;
  const query = name && queryForDeployer({ ...APP_PROJECT, name, namespace }, namespace, heir);
  return query ? toReading(await reader.get(query), query.target) : NOTHING;
}

async function rootObject(heir: Heir, reader: Reader): Promise<Reading> {
  const root = heir.finding.outcome === "unowned" ? heir.finding.root?.root : undefined;
  if (!root || root === "helm") return NOTHING;
  if (ROOTS_ELSEWHERE.some(name => name === root)) return fromRoot(heir, reader);
  return { objects: [fromOwners(heir).objects.at(-1) ?? heir.object] };
}

/** What deploys or owns the root's own object, and then the AppProject. */
export async function fromParents(heir: Heir, reader: Reader): Promise<Reading> {
  const root = await rootObject(heir, reader);
  const [top] = root.objects;
  if (!top) return root;
  const chain = await climb(top, heir, reader);
  const last = chain.unread ? { ...chain, objects: [] } : await readProject(chain.objects, heir, reader);
  return { ...last, objects: [...chain.objects.slice(1), ...last.objects] };
}
