// What raises each type of doubt.
import { keyOf } from "../../../../object/identity";
import { locate, locationKey, sortByLocation, type Located } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import type { Deployers } from "../deployers";
import type { Leftover } from "../leftovers";
import type { Doubt, DoubtType } from "./doubt";
import { describeFrom, DoubtGraph, type RaisedDoubt } from "./doubt-graph";
import type { Listed } from "./in-use";
import type { Relations } from "./relations";
import type { Findings } from "./search";

export interface Evidence {
  readonly listed: Listed;
  /** The listed objects, with their owners and dependents. */
  readonly members: ReadonlySet<ListedObject>;
  readonly relations: Relations;
  readonly findings: Findings;
  readonly deployers: Deployers;
  /** A running Pod that each application has left behind, by the application's `locationKey`. */
  readonly stillRunning: ReadonlyMap<string, Located>;
  /** What could not be read. */
  readonly unchecked: readonly string[];
}

function* running(about: ListedObject, { relations, findings }: Evidence): Iterable<RaisedDoubt> {
  const raisedBy = (pod: ListedObject, reason: RaisedDoubt["reason"]): RaisedDoubt => ({
    type: "running",
    by: locate(pod),
    about,
    reason,
  });
  if (about.details?.running) yield raisedBy(about, it => `${it} has not finished`);
  for (const pod of relations.usersOf(about))
    if (pod.details?.running) yield raisedBy(pod, it => `Pod/${pod.name} uses ${it}`);
  const selects = findings.podSelectors.get(about);
  const pod = selects && relations.runningPodsIn(about.namespace).find(({ labels }) => selects(labels));
  if (pod) yield raisedBy(pod, it => `${it} selects Pod/${pod.name}`);
}

/** It may create the object again, or need it. */
function* stayingOwners({ object: about }: Leftover, { listed, relations }: Evidence): Iterable<RaisedDoubt> {
  for (const by of relations
    .topOwnersOf(about)
    .filter(owner => !listed.has(owner))
    .map(locate))
    yield { type: "named", by, about, reason: it => `${describeFrom(by, about)} owns ${it}, and is not listed` };
}

function* kept(about: ListedObject): Iterable<RaisedDoubt> {
  const protection = about.details?.protection;
  if (protection) yield { type: "kept", by: null, about, reason: it => `${it} has ${protection}` };
}

function* guesses({ object: about, loss }: Leftover, { findings }: Evidence): Iterable<RaisedDoubt> {
  const { guess, scaledSet, linkTarget } = loss;
  if (guess) yield { type: "guess", by: null, about, reason: () => guess };

  const autoscaler = scaledSet && findings.autoscalers.get(`${about.namespace ?? ""}/${scaledSet.name}`);
  if (autoscaler) {
    const reason = (): string => `${describeFrom(autoscaler, about)} may scale its StatefulSet up again`;
    yield { type: "guess", by: autoscaler, about, reason };
  }

  const targets = (linkTarget && findings.linkTargets.get(keyOf(linkTarget))) ?? [];
  const [original] = sortByLocation(targets.filter(({ namespace }) => namespace !== about.namespace));
  if (original) {
    const reason = (it: string): string => `${it} may be a copy, as there is ${describeFrom(original, about)}`;
    yield { type: "guess", by: original, about, reason };
  }
}

function* unchecked({ object: about, loss }: Leftover, evidence: Evidence): Iterable<RaisedDoubt> {
  for (const message of evidence.unchecked) yield { type: "unchecked", by: null, about, reason: () => message };
  if (!loss.application || !about.namespace) return;
  // It may be the successor of the application that is gone.
  for (const by of evidence.deployers.failingIn(about.namespace).map(locate)) {
    const reason = (it: string): string => `${describeFrom(by, about)} cannot read its source, which may hold ${it}`;
    yield { type: "unchecked", by, about, reason };
  }
}

function runningBeside({ object: about, applications }: Leftover, evidence: Evidence): RaisedDoubt | undefined {
  const by = applications.map(one => evidence.stillRunning.get(locationKey(one))).find(Boolean);
  return (
    by && { type: "running", by, about, reason: () => `${describeFrom(by, about)} of the same application still runs` }
  );
}

/** Gives the doubts of each listed object, without those of the accepted types. */
export function findDoubts(evidence: Evidence, accepted: readonly DoubtType[]): (object: ListedObject) => Doubt[] {
  const { listed, members, relations, findings } = evidence;
  const graph = new DoubtGraph(listed, members, relations, accepted);
  for (const object of members) for (const doubt of [...running(object, evidence), ...kept(object)]) graph.raise(doubt);
  for (const leftover of listed.values()) {
    for (const find of [stayingOwners, guesses, unchecked])
      for (const doubt of find(leftover, evidence)) graph.raise(doubt);
    const beside = !graph.has(leftover.object, "running") && runningBeside(leftover, evidence);
    if (beside) graph.raise(beside);
  }

  const namers = new Map(findings.namers);
  // A StatefulSet names its claims only by a pattern.
  for (const { object, statefulSet } of listed.values())
    if (statefulSet) namers.set(object, [...(namers.get(object) ?? []), locate(statefulSet)]);
  graph.raiseNamed(namers);
  return object => graph.doubtsOf(object);
}
