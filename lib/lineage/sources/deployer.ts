// The object that a deploy tool keeps for an application. These are the module's only reads outside the namespace.
import { decoder } from "../../object/decode";
import { identityOf, isKind } from "../../object/identity";
import { text } from "../../object/json";
import { ARGOCD_APPLICATION } from "../../object/kinds";
import { HELM_RELEASE_RECORD, NEWEST_REVISION } from "../helm-storage";
import type { Query, Reader } from "../reader";
import type { RootIdentity, RootName } from "../roots";
import type { Rules } from "../rules";
import { NOTHING, toReading, type Heir, type Reading } from "./source";

/** What `parents` reads of an Application's spec. */
export const APPLICATION_SPEC = { decode: decoder({ project: text }), fields: { project: true } } as const;

export const readsParents = ({ inherited, inheritFrom }: Rules): boolean =>
  inherited.length > 0 && inheritFrom.includes("parents");

/** `within` is the namespace of the object that names the deployer. Gives nothing if it cannot be located. */
export function queryForDeployer(
  deployer: RootIdentity,
  within: string | undefined,
  { object, rules }: Heir,
): Query | undefined {
  const isApplication = isKind(deployer, ARGOCD_APPLICATION);
  const isRelease = isKind(deployer, HELM_RELEASE_RECORD);
  // A tracking id leaves Argo CD's own namespace out.
  const implied = isApplication ? rules.argocdNamespace : isRelease ? within : undefined;
  const namespace = deployer.namespace ?? implied;
  if (!namespace) return undefined;
  return {
    namespace,
    target: identityOf(isRelease ? { ...deployer, ...NEWEST_REVISION } : deployer),
    freshness: "any",
    spec: isApplication && readsParents(rules) ? APPLICATION_SPEC.decode : undefined,
    optionalKind: true,
    askedBy: namespace === object.namespace ? undefined : object.namespace,
  };
}

/** Reads the root's own object, if the root is one of these. */
export async function readRoot(heir: Heir, reader: Reader, roots: readonly RootName[]): Promise<Reading> {
  const root = heir.finding.outcome === "unowned" ? heir.finding.root : undefined;
  const query = root && roots.includes(root.root) && queryForDeployer(root, heir.object.namespace, heir);
  if (!query) return NOTHING;
  const lookup = await reader.get(query);
  return lookup.status === "missing" && !lookup.kindAbsent
    ? { objects: [], gone: query }
    : toReading(lookup, query.target);
}
