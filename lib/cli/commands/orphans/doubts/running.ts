// The doubt `running`. A workload counts as running while it can start a Pod: an uninstall would have removed it.
import { describe } from "../../../../lineage/messages";
import { isKind } from "../../../../object/identity";
import { ARGOCD_APPLICATION, KUSTOMIZATION } from "../../../../object/kinds";
import { locate, locationKey, type Located } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import { Candidates } from "../candidates";
import type { Listed } from "../in-use";
import type { Relations } from "../relations";
import type { ContentIndex } from "./content-index";
import { describeFrom, type DoubtGraph, type RaisedDoubt } from "./doubt-graph";
import type { DoubtInputs } from "./inputs";
import { PodIndex } from "./pod-selector";

const runs = ({ details }: ListedObject): boolean => Boolean(details?.running ?? details?.podLabels);

/** Pods first, as they are the plainest evidence. */
const podsFirst = (objects: readonly ListedObject[]): ListedObject[] => [
  ...objects.filter(({ details }) => details?.running),
  ...objects.filter(({ details }) => details?.podLabels),
];

/** By an application's `locationKey`, one Pod or workload that it has left behind. No filter and no `-n` hides one. */
export async function findStillRunning(
  candidates: Candidates,
  { listed, content, relations }: { listed: Listed; content: ContentIndex; relations: Relations },
): Promise<Map<string, Located>> {
  const { survey, deployers } = candidates;
  const { namespace } = survey.scope;
  const isRemote = (one: Located): boolean =>
    isKind(one, ARGOCD_APPLICATION) || isKind(one, KUSTOMIZATION) || one.namespace !== namespace;
  const mayRunElsewhere = namespace && [...listed.values()].some(({ applications }) => applications.some(isRemote));
  const wider = mayRunElsewhere
    ? await Candidates.scan(survey.widened(), deployers, { kinds: [], passesFilters: () => false, unused: false })
    : undefined;

  const running = new Map<string, Located>();
  // The wider scan finds nothing for a user who has rights in one namespace only.
  for (const scan of wider ? [candidates, wider] : [candidates]) {
    const others = Array.from(content.otherWorkloads.values(), ({ object }) => relations.find(object) ?? object).filter(
      one => !scan.survey.scope.namespace || one.namespace === namespace,
    );
    for (const object of [...podsFirst(scan.objects), ...others]) {
      const keys = (await scan.check(object))?.applications.map(locationKey) ?? [];
      for (const key of keys) if (!running.has(key)) running.set(key, locate(object));
    }
  }
  return running;
}

function indexPods({ candidates, content, relations }: DoubtInputs): PodIndex {
  const index = new PodIndex();
  const known = podsFirst(candidates.objects).map(object => ({
    object,
    podLabels: object.details?.podLabels ?? [object.labels],
  }));
  for (const { object, podLabels } of [...known, ...content.otherWorkloads.values()])
    if (relations.covers(object.namespace)) for (const labels of podLabels) index.add(locate(object), labels);
  return index;
}

function* runningWith(about: ListedObject, pods: PodIndex, { relations, content }: DoubtInputs): Iterable<RaisedDoubt> {
  const raisedBy = (by: Located, reason: RaisedDoubt["reason"]): RaisedDoubt => ({
    type: "running",
    by,
    about,
    reason,
  });
  if (about.details?.running) yield raisedBy(locate(about), it => `${it} has not finished`);
  else if (runs(about) || content.otherWorkloads.has(locationKey(about)))
    yield raisedBy(locate(about), it => `${it} can start a Pod`);
  for (const user of podsFirst(relations.usersOf(about)))
    yield raisedBy(locate(user), it => `${describe(user)} uses ${it}`);
  for (const by of content.workloadsOf(about)) yield raisedBy(by, it => `${it} deploys ${describeFrom(by, about)}`);
  for (const selector of content.specs.get(about)?.selectors ?? []) {
    const by = pods.findSelected(about.namespace, selector);
    if (by) yield raisedBy(by, it => `${it} selects ${describe(by)}`);
  }
}

export function raiseRunning(graph: DoubtGraph, inputs: DoubtInputs): void {
  const { members, listed, relations, content, stillRunning } = inputs;
  const pods = indexPods(inputs);
  for (const about of members) for (const doubt of runningWith(about, pods, inputs)) graph.raise(doubt);

  for (const { object: about, applications } of listed.values()) {
    if (graph.has(about, "running")) continue;
    const beside = applications.map(one => stillRunning.get(locationKey(one))).find(Boolean);
    if (beside) {
      const reason = (): string => `${describeFrom(beside, about)} of the same application still runs`;
      graph.raise({ type: "running", by: beside, about, reason });
    }
    for (const by of content.specs.get(about)?.backends ?? []) {
      const mayExist = relations.find(by) ?? !relations.covers(by.namespace ?? undefined);
      const reason = (it: string): string => `${describeFrom(by, about)} gets traffic from ${it}`;
      if (mayExist) graph.raiseIfItStays({ type: "running", by, about, reason });
    }
  }
}
