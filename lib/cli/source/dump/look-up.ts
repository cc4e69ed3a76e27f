// Answers the core's queries from a dump.
import { once } from "ramda";
import { CURRENT_REVISIONS, NEWEST_REVISION, newestRevision, revisionOf } from "../../../lineage/helm-storage";
import { inSeveralNamespaces, type Lookup, type Query } from "../../../lineage/reader";
import { failure, KIND_ABSENT, MISSING } from "../../../object/failure";
import { isKind } from "../../../object/identity";
import { SECRET } from "../../../object/kinds";
import { getOrAdd } from "../../../object/maps";
import type { LineageObject } from "../../../object/object";
import { parseLabelSelector } from "../label-selector";
import type { DumpStore } from "./store";

export const ABSENT = "not in the dump";

/** Something names this object, and the dump has no others of its kind there to show that it would have this one. */
export const INCOMPLETE = failure("incomplete", ABSENT);

const toLookup = (object: LineageObject | undefined): Lookup => (object ? { status: "found", object } : MISSING);

/** By namespace and release. */
function indexRevisions(store: DumpStore): Map<string, LineageObject[]> {
  const index = new Map<string, LineageObject[]>();
  const selector = parseLabelSelector(CURRENT_REVISIONS);
  for (const secret of store.list(SECRET, ({ labels }) => selector?.matches(labels) ?? true)) {
    const revision = revisionOf(secret.name);
    if (revision) getOrAdd(index, `${secret.namespace ?? ""}/${revision.release}`, () => []).push(secret);
  }
  return index;
}

export function lookUpIn(store: DumpStore): (query: Query) => Lookup {
  const revisions = once(() => indexRevisions(store));
  return ({ namespace, target, spec, guess, optionalKind, anyOfKind }) => {
    if (isKind(target, NEWEST_REVISION)) {
      if (anyOfKind) return toLookup(revisions().values().next().value?.[0]);
      return toLookup(newestRevision(target.name, revisions().get(`${namespace}/${target.name}`) ?? []));
    }
    if (anyOfKind) {
      const all = store.list(target);
      const [one, other] = new Set(all.map(object => object.namespace));
      return anyOfKind === "in-one-namespace" && one && other ? inSeveralNamespaces(one, other) : toLookup(all[0]);
    }
    const fault = store.faultOf(namespace, target);
    if (fault) return failure("incomplete", fault);
    const object = store.get(namespace, target, spec);
    if (object) return { status: "found", object };
    if (optionalKind && !store.hasKind(target)) return KIND_ABSENT;
    return guess || store.covers(target, namespace) ? MISSING : INCOMPLETE;
  };
}
