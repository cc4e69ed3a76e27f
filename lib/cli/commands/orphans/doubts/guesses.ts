// The doubt `guess`: the evidence is indirect, or a part of what the object belonged to is still there.
import { HELM_RELEASE_RECORD } from "../../../../lineage/helm-storage";
import { RELEASE_NAME } from "../../../../lineage/roots";
import { isKind } from "../../../../object/identity";
import { CLAIM, HELM_RELEASE } from "../../../../object/kinds";
import { locate, type Located } from "../../../source/located";
import type { Candidate } from "../candidates";
import { labelledRelease } from "../release-labels";
import { describeFrom, type RaisedDoubt } from "./doubt-graph";
import type { DoubtInputs } from "./inputs";

/** Helm's record can be in another namespace than its objects, and can outlive a HelmRelease. */
function releaseNamesOf({ object, cause }: Candidate, { relations }: DoubtInputs): string[] {
  const { type, application } = cause;
  const isRelease = application && [HELM_RELEASE_RECORD, HELM_RELEASE].some(kind => isKind(kind, application));
  const annotated = [object, ...relations.topOwnersOf(object)].map(({ annotations }) => annotations[RELEASE_NAME]);
  const gone =
    type === "application-gone" || type === "release-gone" ? [...annotated, isRelease && application.name] : [];
  return [...gone, isKind(object, CLAIM) && labelledRelease(object)?.name].flatMap(name => name || []);
}

function* stillThere(candidate: Candidate, inputs: DoubtInputs): Iterable<Located> {
  const { object, cause } = candidate;
  // An upgrade that fails, or an operator that suspends a database, deletes only the StatefulSet.
  if (cause.type === "stateful-set-gone")
    for (const { application, record } of inputs.states.get(object) ?? []) if (record) yield application;
  const instance = inputs.content.instanceOf(object);
  if (instance) yield instance;
  for (const name of releaseNamesOf(candidate, inputs)) {
    const [revision] = inputs.installedReleases.get(name) ?? [];
    if (revision) yield locate({ ...HELM_RELEASE_RECORD, name, namespace: revision.namespace });
  }
}

export function* guesses(candidate: Candidate, inputs: DoubtInputs): Iterable<RaisedDoubt> {
  const { object: about, cause } = candidate;
  const { guess, linkTarget } = cause;
  if (guess) yield { type: "guess", by: null, about, reason: () => guess };

  const [by] = stillThere(candidate, inputs);
  if (by)
    yield {
      type: "guess",
      by,
      about,
      reason: it => `${it} may belong to ${describeFrom(by, about)}, which still exists`,
    };

  const original = linkTarget && inputs.content.sameNameAs(linkTarget).find(one => one.namespace !== about.namespace);
  if (original) {
    const reason = (it: string): string => `${it} may be a copy, as there is ${describeFrom(original, about)}`;
    yield { type: "guess", by: original, about, reason };
  }
}
