import { isKind, isSame, type Identity } from "../../object/identity";
import { APP_PROJECT, ARGOCD_APPLICATION } from "../../object/kinds";
import type { LineageObject } from "../../object/object";
import { HELM_RELEASE_RECORD, NEWEST_REVISION } from "../helm-storage";
import type { Edge } from "../links/link";
import { ownerLink } from "../links/owner";
import { APPLICATION_SPEC } from "../records";
import { deployersOf, type RootIdentity } from "../roots";
import { fromOwners } from "./owners";
import { withoutHelmKeys } from "./release";
import { fromRoot, ROOTS_ELSEWHERE } from "./root";
import { NOTHING, toSourceObjects, type WalkedObject, type SourceObjects } from "./source";

/** Real chains have two or three parents. */
const MAX_PARENTS = 16;

type Parent = Pick<Edge, "verify"> & { readonly target: RootIdentity };

/** What owns an object, and then what deploys it. */
function parentsOf(child: LineageObject, { rules }: WalkedObject): Parent[] {
  const { namespace = "" } = child;
  const owners = ownerLink
    .edges(child, namespace)
    .filter(({ target }) => !isKind(target, HELM_RELEASE_RECORD))
    .map(({ target, verify }) => ({ target: { ...target, namespace }, verify }));
  const deployers = deployersOf(child)
    .filter(deployer => rules.inheritFrom.includes("release") || !isKind(deployer, HELM_RELEASE_RECORD))
    .map(target => ({ target }));
  return [...owners, ...deployers];
}

/** `top` and all above it, nearest first. */
async function climb(top: LineageObject, walked: WalkedObject): Promise<SourceObjects> {
  const objects = [top];
  let reads = 0;
  // The loop also visits what it adds.
  for (const child of objects) {
    for (const { target, verify } of parentsOf(child, walked)) {
      const record = reads++ < MAX_PARENTS && (await walked.records.read(target, child.namespace));
      if (!record) continue;
      const { lookup, subject } = record;
      if (lookup.status === "failed") return { objects, unread: { subject, failure: lookup } };
      if (lookup.status === "missing" || verify?.(lookup.object)) continue;
      if (objects.some(known => isSame(known, lookup.object) && known.namespace === lookup.object.namespace)) continue;
      objects.push(isKind(subject, NEWEST_REVISION) ? withoutHelmKeys(lookup.object) : lookup.object);
    }
  }
  return { objects };
}

/** That of the nearest Application. */
function projectOf(chain: readonly LineageObject[]): Identity | undefined {
  const { project: name } = APPLICATION_SPEC.decode(chain.find(one => isKind(one, ARGOCD_APPLICATION))?.spec);
  return name ? { group: APP_PROJECT.group, kind: APP_PROJECT.kind, name } : undefined;
}

function rootObject(walked: WalkedObject): SourceObjects | Promise<SourceObjects> {
  const root = walked.finding.outcome === "unowned" ? walked.finding.root?.root : undefined;
  if (!root || root === "helm") return NOTHING;
  if (ROOTS_ELSEWHERE.some(name => name === root)) return fromRoot(walked);
  return { objects: [fromOwners(walked).objects.at(-1) ?? walked.object] };
}

/** What deploys or owns the root's own object, and then the AppProject. */
export async function fromParents(walked: WalkedObject): Promise<SourceObjects> {
  const root = await rootObject(walked);
  const [top] = root.objects;
  if (!top) return root;
  const chain = await climb(top, walked);
  const project = chain.unread ? undefined : projectOf(chain.objects);
  const record = project && (await walked.records.read(project, undefined));
  const last = record ? toSourceObjects(record.lookup, record.subject) : NOTHING;
  return { objects: chain.objects.slice(1).concat(last.objects), unread: chain.unread ?? last.unread };
}
