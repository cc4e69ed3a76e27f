// The causes that the deploy tools' own records show.
import { describe } from "../../../../lineage/messages";
import { DEPLOYER_ROOTS, findRoot, type RootMatch } from "../../../../lineage/roots";
import type { Hop } from "../../../../lineage/trace";
import { isKind } from "../../../../object/identity";
import { KUSTOMIZATION } from "../../../../object/kinds";
import { FLUX_NAME } from "../../../../object/labels";
import { describeWithGroup } from "../../../print/format";
import { locate, locationKey } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import { locateRoot, type Application } from "../../../survey/application";
import type { Survey } from "../../../survey/survey";
import type { Deployers } from "../deployers";
import type { OrphanCause } from "./cause";
import { labelledRelease } from "../release-labels";
import { lostRelease, type Traced } from "./trace";

export interface CauseContext {
  readonly survey: Survey;
  readonly deployers: Deployers;
  /** The walk's copy of a workload lacks its details and most of its labels. */
  readonly withDetails: (object: ListedObject) => ListedObject;
  /** The StatefulSet that mounts this claim whenever it has a replica of that ordinal. */
  readonly statefulSetOf: (claim: ListedObject, hops: readonly Hop[]) => ListedObject | undefined;
}

/** What one of the tools that an object's labels and annotations name says about it. */
export type ToolAnswer = OrphanCause | "deployed" | "unchecked";

export async function lostApplication(application: Application, survey: Survey): Promise<OrphanCause | undefined> {
  const state = await survey.records.stateOf(application);
  if (state.status !== "gone") return undefined;
  const isRelease = application.root === "helmrelease";
  return {
    type: isRelease ? "release-gone" : "application-gone",
    reason: `its ${isRelease ? "release" : "application"} ${describeWithGroup(application)} is gone`,
    checked: [state.lookedAt],
    missing: [locate({ ...application, namespace: state.namespace })],
    application,
  };
}

const droppedBy = (record: ListedObject, holder: ListedObject, object: ListedObject): OrphanCause => ({
  type: "not-deployed",
  reason: `${describe(record)} no longer deploys ${locationKey(holder) === locationKey(object) ? "it" : describe(holder)}`,
  checked: [`the status of ${describe(record)}`],
});

/** `holder` is the object that names the record: `object` itself, or an owner. */
function notDeployed(record: ListedObject, holder: ListedObject, object: ListedObject): OrphanCause | undefined {
  const { deployed } = record.details ?? {};
  if (!deployed?.complete) return undefined;
  const key = locationKey(holder);
  if (!isKind(record, KUSTOMIZATION))
    return deployed.toPrune.includes(key) ? droppedBy(record, holder, object) : undefined;

  // Controllers copy labels, Flux's too, to objects that were never in an inventory.
  const managers = holder.details?.managers;
  if (deployed.objects.includes(key) || managers?.includes("kustomize-controller") === false) return undefined;
  const guess = managers ? undefined : "no managedFields show that Flux applied it";
  return { ...droppedBy(record, holder, object), guess };
}

async function askTool({ root, holder }: RootMatch, object: ListedObject, context: CauseContext): Promise<ToolAnswer> {
  const application = locateRoot(root, object.namespace);
  const state = await context.survey.records.stateOf(application);
  if (state.status !== "exists") return (await lostApplication(application, context.survey)) ?? "unchecked";
  const cause = notDeployed(state.record, context.withDetails(holder), object);
  return cause ? { ...cause, application } : "deployed";
}

/** After a move to another tool, an object names both. */
export async function askNamedTools(traced: Traced, context: CauseContext): Promise<ToolAnswer[]> {
  const release = lostRelease(traced, context.survey.source.absent);
  const answers: ToolAnswer[] = release ? [release] : [];
  for (const tool of DEPLOYER_ROOTS) {
    const match = findRoot(traced.object, traced.hops, tool);
    if (!match) continue;
    // Flux keeps a release's storage wherever its HelmRelease is, so that one decides.
    const isOfFlux = match.root.root === "helm" && FLUX_NAME in match.holder.labels;
    if (!isOfFlux) answers.push(await askTool(match, traced.object, context));
    else if (answers.length === 0) answers.push("unchecked");
  }
  return answers;
}

/** Where Argo CD tracks by label, only the Application says what it would prune. The label's key is a setting. */
export function droppedByLabel(top: ListedObject, object: ListedObject, deployers: Deployers): OrphanCause | undefined {
  const record = deployers.prunerOf(top);
  if (!record || !Object.values(top.labels).some(value => value.split("_").at(-1) === record.name)) return undefined;
  const guess = "Argo CD tracks it only by a label, and controllers copy labels";
  return { ...droppedBy(record, top, object), guess, application: locate(record) };
}

/** Helm writes no release on a hook, and `helm uninstall` leaves hooks behind. */
export async function lostHookRelease(top: ListedObject, survey: Survey): Promise<OrphanCause | undefined> {
  const release = top.details?.helmHook && labelledRelease(top);
  const cause = release && (await lostApplication(release, survey));
  return cause && { ...cause, guess: "a Helm hook names its release only by a label" };
}
