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
import { changesRoot, type RootIdentity, type RootMatch } from "./roots";
import type { Rules } from "./rules";

const USUAL_ARGOCD_NAMESPACE = "argocd";
const PROJECTS: Identity = { group: APP_PROJECT.group, kind: APP_PROJECT.kind, name: "" };

/** What `parents` reads of an Application's spec. */
export const APPLICATION_SPEC = { decode: decoder({ project: text }), fields: { project: true } } as const;

export const readsParents = ({ inherited, inheritFrom }: Rules): boolean =>
  inherited.length > 0 && inheritFrom.includes("parents");

const anyProject = (askedBy: string | undefined): Query => ({
  namespace: "",
  target: PROJECTS,
  freshness: "any",
  optionalKind: true,
  askedBy,
  anyOfKind: "in-one-namespace",
});

function namespaceOfProjects(project: Lookup): string | Failure {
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

/** Reads records on behalf of one object, which is in `askedBy`. */
export class RecordReader {
  #argocdNamespace: string | Failure | undefined;

  constructor(
    private readonly reader: Reader,
    private readonly rules: Rules,
    private readonly askedBy?: string,
  ) {
    this.#argocdNamespace = rules.argocdNamespace || undefined;
  }

  /** A tracking id leaves Argo CD's own namespace out. Argo CD keeps its AppProjects there. */
  async argocdNamespace(): Promise<string | Failure> {
    return (this.#argocdNamespace ??= namespaceOfProjects(await this.reader.get(anyProject(this.askedBy))));
  }

  /** `within` is the namespace of the object that names the deployer. Gives nothing if no namespace is named. */
  async read(deployer: RootIdentity, within: string | undefined): Promise<RecordLookup | undefined> {
    const isApplication = isKind(deployer, ARGOCD_APPLICATION);
    const isRelease = isKind(deployer, HELM_RELEASE_RECORD);
    const isArgoCds = isApplication || isKind(deployer, APP_PROJECT);
    const namespace =
      deployer.namespace ??
      (isArgoCds ? (this.#argocdNamespace ?? (await this.argocdNamespace())) : isRelease && within);
    if (!namespace) return undefined;
    if (typeof namespace !== "string") return { subject: PROJECTS, lookup: namespace };
    const query: Query = {
      namespace,
      target: identityOf(isRelease ? { ...deployer, ...NEWEST_REVISION } : deployer),
      freshness: "any",
      spec: isApplication && readsParents(this.rules) ? APPLICATION_SPEC.decode : undefined,
      optionalKind: true,
      askedBy: namespace === this.askedBy ? undefined : this.askedBy,
    };
    return { subject: query.target, lookup: await this.reader.get(query), query };
  }
}

/** A move between tools leaves the old marks behind. So of several roots, the first whose record exists wins. */
export async function chooseRoot(
  matches: readonly RootMatch[],
  object: LineageObject,
  reader: Reader,
  rules: Rules,
): Promise<RootMatch | undefined> {
  const records = new RecordReader(reader, rules, object.namespace);
  for (const match of matches) {
    const { root } = match;
    const lookup = (await records.read(root, object.namespace))?.lookup;
    if (lookup?.status === "found" && !(root.root === "helm" && isUninstalled(lookup.object))) return match;
    // A read that fails must not move an object to another application.
    if (lookup?.status === "failed" && ROOT_NAME in object.labels && !changesRoot(object.labels, root)) return match;
  }
  return matches[0];
}
