// The object that a deploy tool keeps for an application. These are the module's only reads outside the namespace.
import { decoder } from "../object/decode";
import type { Failure } from "../object/failure";
import { identityOf, isKind, type Identity } from "../object/identity";
import { text } from "../object/json";
import { APP_PROJECT, ARGOCD_APPLICATION } from "../object/kinds";
import { ROOT_NAME } from "../object/labels";
import type { LineageObject } from "../object/object";
import { HELM_RELEASE_RECORD, isUninstalled, NEWEST_REVISION } from "./helm-storage";
import type { Lookup, Query, Reader } from "./reader";
import { changesRoot, type Root, type RootIdentity } from "./roots";
import type { Rules } from "./rules";

const USUAL_ARGOCD_NAMESPACE = "argocd";
const PROJECTS: Identity = { group: APP_PROJECT.group, kind: APP_PROJECT.kind, name: "" };

/** What `parents` reads of an Application's spec. */
export const APPLICATION_SPEC = { decode: decoder({ project: text }), fields: { project: true } } as const;

export const readsParents = ({ inherited, inheritFrom }: Rules): boolean =>
  inherited.length > 0 && inheritFrom.includes("parents");

/** Who wants a record, and by which rules. */
export interface Asker {
  readonly object: Pick<LineageObject, "namespace">;
  readonly rules: Rules;
}

/** A tracking id leaves Argo CD's own namespace out. Argo CD keeps its AppProjects there. */
export async function findArgoCdNamespace({ object, rules }: Asker, reader: Reader): Promise<string | Failure> {
  if (rules.argocdNamespace) return rules.argocdNamespace;
  const query = { namespace: "", target: PROJECTS, optionalKind: true, askedBy: object.namespace };
  const project = await reader.get({ ...query, freshness: "any", anyOfKind: "in-one-namespace" });
  // A user of the command line may well read Applications, and not list AppProjects.
  if (project.status === "failed" && project.cause !== "forbidden") return project;
  return (project.status === "found" ? project.object.namespace : undefined) ?? USUAL_ARGOCD_NAMESPACE;
}

export interface RecordLookup {
  /** What was read last. */
  readonly subject: Identity;
  readonly lookup: Lookup;
  /** Absent if the record could not be located. */
  readonly query?: Query;
}

/** `within` is the namespace of the object that names the deployer. Gives nothing if no namespace is named. */
export async function readRecord(
  deployer: RootIdentity,
  within: string | undefined,
  asker: Asker,
  reader: Reader,
): Promise<RecordLookup | undefined> {
  const isApplication = isKind(deployer, ARGOCD_APPLICATION);
  const isRelease = isKind(deployer, HELM_RELEASE_RECORD);
  const isArgoCds = isApplication || isKind(deployer, APP_PROJECT);
  const namespace = deployer.namespace ?? (isArgoCds ? await findArgoCdNamespace(asker, reader) : isRelease && within);
  if (!namespace) return undefined;
  if (typeof namespace !== "string") return { subject: PROJECTS, lookup: namespace };
  const query: Query = {
    namespace,
    target: identityOf(isRelease ? { ...deployer, ...NEWEST_REVISION } : deployer),
    freshness: "any",
    spec: isApplication && readsParents(asker.rules) ? APPLICATION_SPEC.decode : undefined,
    optionalKind: true,
    askedBy: namespace === asker.object.namespace ? undefined : asker.object.namespace,
  };
  return { subject: query.target, lookup: await reader.get(query), query };
}

/** A move between tools leaves the old marks behind. So of several roots, the first whose record exists wins. */
export async function chooseRoot(
  roots: readonly Root[],
  object: LineageObject,
  reader: Reader,
  rules: Rules,
): Promise<Root | undefined> {
  for (const root of roots) {
    const lookup = (await readRecord(root, object.namespace, { object, rules }, reader))?.lookup;
    if (lookup?.status === "found" && !(root.root === "helm" && isUninstalled(lookup.object))) return root;
    // A read that fails must not move an object to another application.
    if (lookup?.status === "failed" && ROOT_NAME in object.labels && !changesRoot(object.labels, root)) return root;
  }
  return roots[0];
}
