// The causes that lineage's own labels show. They stay on an object when all else that named its application is gone.
import { describeFailure } from "../../../../lineage/messages";
import type { Lookup } from "../../../../lineage/reader";
import { HELM_RELEASE_RECORD } from "../../../../lineage/helm-storage";
import { DEPLOYER_ROOTS, type Root } from "../../../../lineage/roots";
import { identityOf, isKind, type GroupKind, type Identity } from "../../../../object/identity";
import { ARGOCD_APPLICATION, HELM_RELEASE, KUSTOMIZATION } from "../../../../object/kinds";
import { labelledApplication, ROOT_LABELS } from "../../../../object/labels";
import type { LineageObject } from "../../../../object/object";
import { definitionOf } from "../../../../visibility/definitions";
import { describeWithGroup } from "../../../print/format";
import { locate, type Located } from "../../../source/located";
import { locateRoot, type Application } from "../../../survey/application";
import type { Survey } from "../../../survey/survey";
import { lostApplication } from "./deploy-tools";
import type { OrphanCause } from "./cause";

const ROOTS_BY_KIND: readonly (readonly [GroupKind, Root["root"]])[] = [
  [ARGOCD_APPLICATION, "argocd"],
  [KUSTOMIZATION, "kustomization"],
  [HELM_RELEASE_RECORD, "helm"],
  [HELM_RELEASE, "helmrelease"],
];

export const rootOfKind = (kind: GroupKind): Root["root"] =>
  ROOTS_BY_KIND.find(([other]) => isKind(other, kind))?.[1] ?? "owner";

export function cozystackApplicationIn({ labels, namespace }: LineageObject): Application | undefined {
  const application = labelledApplication(labels);
  return application && { ...locate({ ...application, namespace }), root: "cozystack" };
}

export function rootIn(object: LineageObject): Application | undefined {
  const { labels, annotations } = object;
  const [group = "", kind, name, namespace] = ROOT_LABELS.map(key => labels[key] && (annotations[key] ?? labels[key]));
  if (!kind || !name) return undefined;
  const root = rootOfKind({ group, kind });
  const isLocalRelease = root === "helmrelease" && !namespace;
  return locateRoot({ group, kind, name, namespace, root: isLocalRelease ? "flux" : root }, object.namespace);
}

/** Its record is looked for in a deploy tool's lists. Any other is read in the object's namespace, as an owner is. */
export const isOfDeployTool = ({ root }: Application): boolean => DEPLOYER_ROOTS.includes(root);

export async function readApplication(application: Located, { reader }: Survey): Promise<Lookup> {
  const read = (target: Identity): Promise<Lookup> =>
    reader.get({ namespace: application.namespace ?? "", target: identityOf(target), freshness: "any" });
  const definitions = await reader.definitions();
  const definition = definitions.status === "found" && definitionOf(application, definitions);
  if (!definition) return read(application);
  // Cozystack serves an application from this HelmRelease, so it answers even while Cozystack's API does not.
  const release = await read({ ...HELM_RELEASE, name: definition.prefix + application.name });
  if (release.status === "found") return release;
  const served = await read(application);
  return served.status === "failed" ? release : served;
}

export async function lostLabelled(
  object: LineageObject,
  named: Application,
  survey: Survey,
): Promise<OrphanCause | undefined> {
  const name = describeWithGroup(named);
  const reason = `its labels name ${name}, which is gone`;
  if (isOfDeployTool(named)) {
    const cause = await lostApplication(named, survey);
    const guess = named.root === "helm" ? "if Flux managed the release, its storage may be elsewhere" : undefined;
    return cause && { ...cause, type: "application-gone", reason, guess };
  }

  const lookup = await readApplication(named, survey);
  if (lookup.status === "failed") survey.gaps.addObject(object, describeFailure(named, lookup));
  if (lookup.status !== "missing") return undefined;
  return {
    type: "application-gone",
    reason: `${reason} (${survey.source.absent})`,
    checked: [name],
    missing: [named],
    application: named,
    linkTarget: named,
  };
}
