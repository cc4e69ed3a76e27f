// The ways to name the application of an object that has no Cozystack application. They read nothing but its trace.
import { identityOf, isKind, type GroupKind, type Identity, type StringMap } from "../object/identity";
import { ARGOCD_APPLICATION, HELM_RELEASE, KUSTOMIZATION, NODE, POD } from "../object/kinds";
import { toLabelValue } from "../object/label-value";
import {
  FLUX_NAME,
  FLUX_NAMESPACE,
  ROOT_GROUP,
  ROOT_KIND,
  ROOT_LABELS,
  ROOT_NAME,
  ROOT_NAMESPACE,
} from "../object/labels";
import type { LineageObject } from "../object/object";
import { HELM_RELEASE_RECORD } from "./helm-storage";
import type { Hop } from "./trace";

export const TRACKING_ID = "argocd.argoproj.io/tracking-id";
const KUSTOMIZATION_NAME = "kustomize.toolkit.fluxcd.io/name";
const KUSTOMIZATION_NAMESPACE = "kustomize.toolkit.fluxcd.io/namespace";
export const RELEASE_NAME = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

/** What the roots read of an object. An owner keeps no other labels or annotations. */
export const LABELS_OF_ROOTS = [FLUX_NAME, FLUX_NAMESPACE, KUSTOMIZATION_NAME, KUSTOMIZATION_NAMESPACE];
export const ANNOTATIONS_OF_ROOTS = [TRACKING_ID, RELEASE_NAME, RELEASE_NAMESPACE];

/** One object on the way up. */
export interface PathStep {
  readonly object: LineageObject;
  /** It was reached through an inferred link. */
  readonly inferred: boolean;
}

/** The way from the object being labelled up to one that leads no further. */
export interface Path {
  readonly object: LineageObject;
  /** The object itself first. */
  readonly steps: readonly PathStep[];
  readonly top: PathStep;
}

export interface RootIdentity extends Identity {
  /** Only where the object that names the root also says which namespace it is in. */
  readonly namespace?: string | undefined;
}

/** A root, and the step that is that root or that names it. */
interface Found {
  readonly step: PathStep;
  readonly identity: RootIdentity;
}

const itself = (step: PathStep | undefined): Found | undefined => step && { step, identity: identityOf(step.object) };

const named = (step: PathStep, { group, kind }: GroupKind, name: string, namespace?: string): Found => ({
  step,
  identity: namespace ? { group, kind, name, namespace } : { group, kind, name },
});

const topmostOwner = ({ steps }: Path, test: (owner: LineageObject) => boolean): Found | undefined =>
  itself(steps.slice(1).findLast(({ object }) => test(object)));

/** `APP:GROUP/KIND:NAMESPACE/NAME`. The last name may hold colons, and `APP` is `NAME` or `NAMESPACE_NAME`. */
const TRACKING_FORMAT = /^(?:([^:_]+)_)?([^:]+):([^:/]*)\/([^:/]+):([^/]*)\/([^/]*)$/;

/** Controllers copy annotations, as from a Deployment to its ReplicaSets, so the id must name the object that has it. */
function trackedBy(step: PathStep): Found | undefined {
  const { object } = step;
  const id = object.annotations[TRACKING_ID];
  const parts = id && TRACKING_FORMAT.exec(id);
  if (!parts) return undefined;
  const [, namespace, application, group = "", kind = "", objectNamespace, name = ""] = parts;
  // A hook with a `generateName` has no name yet when Argo CD writes its id.
  const hasName = name === "" ? object.generatedName : object.name === name;
  // On a cluster-scoped object, Argo CD writes the namespace that the application deploys to.
  const namesItself =
    hasName && isKind(object, { group, kind }) && (object.namespace ?? objectNamespace) === objectNamespace;
  return application && namesItself ? named(step, ARGOCD_APPLICATION, application, namespace) : undefined;
}

/** The HelmRelease of another namespace, which has a `targetNamespace`. The walk may not go there. */
function foreignHelmReleaseOf({ object, top }: Path): Found | undefined {
  const { [FLUX_NAME]: name, [FLUX_NAMESPACE]: namespace } = top.object.labels;
  return name && namespace && namespace !== object.namespace ? named(top, HELM_RELEASE, name, namespace) : undefined;
}

/** Flux labels each object that a Kustomization applies. That is usually in another namespace, so it is not read. */
function kustomizationOf({ top }: Pick<Path, "top">): Found | undefined {
  const { [KUSTOMIZATION_NAME]: name, [KUSTOMIZATION_NAMESPACE]: namespace } = top.object.labels;
  return name ? named(top, KUSTOMIZATION, name, namespace) : undefined;
}

function helmReleaseOf({ object, top }: Pick<Path, "object" | "top">): Found | undefined {
  const { [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace } = top.object.annotations;
  if (!name || !namespace) return undefined;
  if (object.namespace === undefined) return named(top, HELM_RELEASE_RECORD, name, namespace);
  return namespace === object.namespace ? named(top, HELM_RELEASE_RECORD, name) : undefined;
}

/** Each application that an object's own labels and annotations name, whichever roots are enabled. */
export function deployersOf(object: LineageObject): RootIdentity[] {
  const top = { object, inferred: false };
  const { [FLUX_NAME]: release, [FLUX_NAMESPACE]: namespace = object.namespace } = object.labels;
  const byHelm = release ? named(top, HELM_RELEASE, release, namespace) : helmReleaseOf({ object, top });
  return [byHelm, trackedBy(top), kustomizationOf({ top })]
    .filter(found => found !== undefined)
    .map(({ identity }) => identity);
}

/** Such as a Crossplane composite. A Node owns its static Pods, but is no application. */
const clusterOwnerOf = ({ steps, top }: Path): Found | undefined =>
  steps.length > 1 && top.object.namespace === undefined && !isKind(top.object, NODE) ? itself(top) : undefined;

/** A bare Pod is its own root, and so groups with the Pods that it owns. With `generateName`, that is left to repair. */
const barePodOf = ({ object }: Path): Found | undefined =>
  isKind(object, POD) && object.owners.length === 0 && object.name ? itself({ object, inferred: false }) : undefined;

/** In order of precedence. */
const FINDERS = [
  ["flux", path => topmostOwner(path, owner => isKind(owner, HELM_RELEASE))],
  ["helmrelease", foreignHelmReleaseOf],
  ["argocd", ({ steps }) => steps.map(trackedBy).findLast(Boolean)],
  ["kustomization", kustomizationOf],
  ["helm", helmReleaseOf],
  ["cluster-owner", clusterOwnerOf],
  ["owner", path => topmostOwner(path, owner => owner.namespace !== undefined)],
  ["self", barePodOf],
] as const satisfies readonly (readonly [string, (path: Path) => Found | undefined])[];

/** `cozystack` is the walk's own result; the others stand in where it finds nothing. */
export const ROOT_NAMES = ["cozystack" as const, ...FINDERS.map(([name]) => name)];
export type RootName = (typeof ROOT_NAMES)[number];

export interface Root extends RootIdentity {
  readonly root: Exclude<RootName, "cozystack">;
  readonly inferred: boolean;
}

export interface RootMatch {
  readonly root: Root;
  /** The object that is the root, or whose label or annotation names it. */
  readonly holder: LineageObject;
  readonly path: Path;
}

/** Each path to a top, in the order walked. One that joins an earlier path has no top of its own. */
function pathsFrom(object: LineageObject, below: readonly PathStep[], top: PathStep, hops: readonly Hop[]): Path[] {
  const steps = [...below, top];
  if (!hops.some(({ arrival }) => "object" in arrival)) return [{ object, steps, top }];
  return hops.flatMap(({ arrival, inferred }) =>
    arrival.status === "followed"
      ? pathsFrom(object, steps, { object: arrival.object, inferred: top.inferred || inferred }, arrival.hops)
      : [],
  );
}

/** The roots that a label or an annotation names. The walk does not read them, so they may be long gone. */
export const DEPLOYER_ROOTS: readonly RootName[] = ["helmrelease", "argocd", "kustomization", "helm"];

/** The first enabled root that applies. If that is a deploy tool's, those of the other tools with marks there follow. */
export function findRoots(object: LineageObject, hops: readonly Hop[], enabled: ReadonlySet<RootName>): RootMatch[] {
  const matches: RootMatch[] = [];
  let paths: Path[] | undefined;
  for (const [root, find] of FINDERS) {
    const [first] = matches;
    if (first && !(DEPLOYER_ROOTS.includes(first.root.root) && DEPLOYER_ROOTS.includes(root))) break;
    if (!enabled.has(root)) continue;
    paths ??= pathsFrom(object, [], { object, inferred: false }, hops);
    for (const path of paths) {
      const found = find(path);
      if (!found) continue;
      matches.push({
        root: { root, ...found.identity, inferred: found.step.inferred },
        holder: found.step.object,
        path,
      });
      break;
    }
  }
  return matches;
}

/** Where one root applies, if it does. */
export const findRoot = (object: LineageObject, hops: readonly Hop[], root: RootName): RootMatch | undefined =>
  findRoots(object, hops, new Set([root]))[0];

/** The full values of a root's labels. */
export const rootValues = ({ group, kind, name, namespace }: RootIdentity): StringMap => ({
  [ROOT_GROUP]: group,
  [ROOT_KIND]: kind,
  [ROOT_NAME]: name,
  ...(namespace && { [ROOT_NAMESPACE]: namespace }),
});

/** Whether these labels name another root. */
export function changesRoot(labels: StringMap, root: RootIdentity): boolean {
  const values = rootValues(root);
  return ROOT_LABELS.some(
    key => labels[key] !== undefined && labels[key] !== (values[key] && toLabelValue(values[key])),
  );
}
