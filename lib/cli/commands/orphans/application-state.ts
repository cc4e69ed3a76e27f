// What became of the applications that an orphan names.
import { HELM_STATUS } from "../../../lineage/helm-storage";
import { getOrAdd } from "../../../object/maps";
import { locationKey, type Located } from "../../source/located";
import type { ListedObject } from "../../source/source";
import type { Survey } from "../../survey/survey";
import type { Candidate } from "./candidates";
import { readApplication, rootOfKind } from "./causes/labels";

export interface ApplicationState {
  readonly application: Located;
  /** Its record, if that exists. */
  readonly record?: ListedObject;
  /** `gone`, `exists`, or the status of a Helm release. Null if it could not be checked. */
  readonly state: string | null;
}

async function readState(application: Located, seenFrom: ListedObject, survey: Survey): Promise<ApplicationState> {
  const root = rootOfKind(application);
  if (root === "owner" || (root === "helmrelease" && application.namespace === seenFrom.namespace)) {
    const lookup = await readApplication(application, survey);
    if (lookup.status === "found") return { application, record: lookup.object, state: "exists" };
    return { application, state: lookup.status === "missing" ? "gone" : null };
  }
  const found = await survey.records.stateOf({ ...application, root });
  if (found.status !== "exists") return { application, state: found.status === "gone" ? "gone" : null };
  const { record } = found;
  return { application, record, state: (root === "helm" && record.labels[HELM_STATUS]) || "exists" };
}

/** For each candidate, in the order of its applications. */
export async function readApplicationStates(
  candidates: Iterable<Candidate>,
  survey: Survey,
): Promise<Map<ListedObject, ApplicationState[]>> {
  const known = new Map<string, Promise<ApplicationState>>();
  const states = new Map<ListedObject, ApplicationState[]>();
  for (const { object, applications } of candidates) {
    const read = (one: Located): Promise<ApplicationState> =>
      getOrAdd(known, locationKey(one), () => readState(one, object, survey));
    states.set(object, await Promise.all(applications.map(read)));
  }
  return states;
}
