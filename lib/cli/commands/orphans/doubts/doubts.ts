// Raises every type of doubt.
import { locate, locationKey, sortByLocation } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import type { Candidate } from "../candidates";
import { raiseCosts } from "./cost";
import { MOST_OF_ONE_TYPE, type Doubt, type DoubtType } from "./doubt";
import { describeFrom, DoubtGraph, type RaisedDoubt } from "./doubt-graph";
import { guesses } from "./guesses";
import type { DoubtInputs } from "./inputs";
import { raiseRunning } from "./running";

/** It may create the object again, or need it. */
function* stayingOwners({ object: about }: Candidate, { listed, relations }: DoubtInputs): Iterable<RaisedDoubt> {
  for (const by of relations
    .topOwnersOf(about)
    .filter(owner => !listed.has(owner))
    .map(locate))
    yield { type: "named", by, about, reason: it => `${describeFrom(by, about)} owns ${it}, and is not listed` };
}

function* kept(about: ListedObject, { states }: DoubtInputs): Iterable<RaisedDoubt> {
  const own = about.details?.protection;
  if (own) yield { type: "kept", by: null, about, reason: it => `${it} has ${own}` };
  for (const { application: by, record } of states.get(about) ?? []) {
    const protection = record?.details?.deployed && record.details.protection;
    if (protection) yield { type: "kept", by, about, reason: () => `${describeFrom(by, about)} has ${protection}` };
  }
}

function* unchecked({ object: about, cause }: Candidate, inputs: DoubtInputs): Iterable<RaisedDoubt> {
  for (const message of inputs.unchecked) yield { type: "unchecked", by: null, about, reason: () => message };
  if (!cause.application || !about.namespace) return;
  // It may be the successor of the application that is gone.
  for (const by of inputs.candidates.deployers.failingIn(about.namespace).slice(0, MOST_OF_ONE_TYPE).map(locate)) {
    const reason = (it: string): string => `${describeFrom(by, about)} cannot read its source, which may hold ${it}`;
    yield { type: "unchecked", by, about, reason };
  }
}

function raiseNamed(graph: DoubtGraph, about: ListedObject, { namers, listed, relations }: DoubtInputs): void {
  // A StatefulSet names its claims only by a pattern.
  const statefulSet = listed.get(about)?.statefulSet;
  const all = [...namers.of(about), ...(statefulSet ? [locate(statefulSet)] : [])];
  if (all.length === 0) return;
  const own = new Set([about, ...relations.allDependentsOf(about)].map(locationKey));
  for (const by of sortByLocation(all.filter(namer => !own.has(locationKey(namer)))))
    graph.raiseIfItStays({ type: "named", by, about, reason: it => `${describeFrom(by, about)} names ${it}` });
}

/** Gives the doubts of each listed object, without those of the accepted types. */
export function findDoubts(inputs: DoubtInputs, accepted: readonly DoubtType[]): (object: ListedObject) => Doubt[] {
  const { listed, members, relations } = inputs;
  const graph = new DoubtGraph(listed, members, relations, accepted);
  raiseRunning(graph, inputs);
  raiseCosts(graph, inputs);
  for (const object of members) for (const doubt of kept(object, inputs)) graph.raise(doubt);
  for (const candidate of listed.values())
    for (const find of [stayingOwners, guesses, unchecked])
      for (const doubt of find(candidate, inputs)) graph.raise(doubt);
  for (const object of members) raiseNamed(graph, object, inputs);
  graph.finish();
  return object => graph.doubtsOf(object);
}
