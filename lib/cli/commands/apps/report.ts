import { DEPLOYER_ROOTS } from "../../../lineage/roots";
import { flatten } from "../../../lineage/trace";
import { isKind } from "../../../object/identity";
import { HELM_RELEASE } from "../../../object/kinds";
import { getOrAdd } from "../../../object/maps";
import { spellKey } from "../../../settings/declarations";
import { locationKey, sortByLocation, type ObjectNote } from "../../source/located";
import type { Requests } from "../../source/requests";
import type { ListedObject } from "../../source/source";
import { applicationOf, type Application } from "../../survey/application";
import type { Survey } from "../../survey/survey";
import { Devices } from "./devices";
import type { Groups, LabelGroup } from "./groups";
import { largestFirst, UsageSum, type Measure, type Usage } from "./usage";

export interface ApplicationUsage extends Application, Usage {
  /** Where its objects are. */
  readonly namespaces: readonly string[];
  /** Whether its own record is gone. Null if that could not be checked. */
  readonly gone: boolean | null;
}

/** The result of `apps`, as `-o json` prints it. */
export interface AppsReport {
  readonly applications: readonly ApplicationUsage[];
  /** All other objects, the unknown ones included. */
  readonly unattributed: Usage;
  /** With `--by`: the label, and the same objects by its value. */
  readonly by?: string;
  readonly groups?: readonly LabelGroup[];
  readonly unknown: readonly ObjectNote[];
}

interface Row {
  readonly application: Application;
  readonly namespaces: Set<string>;
  readonly sum: UsageSum;
  /** Flux keeps the storage of such a Helm release wherever its HelmRelease is. */
  readonly byFlux: boolean;
}

async function isGone({ records, assumedReleases }: Survey, { application, byFlux }: Row): Promise<boolean | null> {
  if (assumedReleases && isKind(application, HELM_RELEASE)) return null;
  // The walk has read any other root.
  if (!DEPLOYER_ROOTS.includes(application.root)) return false;
  if (application.root === "helm" && byFlux) return null;
  const { status } = await records.stateOf(application);
  return status === "unchecked" ? null : status === "gone";
}

function readableRequests(survey: Survey, object: ListedObject): Requests {
  const requests = object.details?.requests ?? [];
  if (requests.every(([, amount]) => !Number.isNaN(amount))) return requests;
  survey.gaps.addObject(object, "a request is not a quantity, so none was counted");
  return [];
}

export async function sumApplications(
  survey: Survey,
  sortBy: Measure | undefined,
  groups: Groups | undefined,
): Promise<AppsReport> {
  const rows = new Map<string, Row>();
  const rest = new UsageSum();
  const devices = new Devices(survey);
  await survey.scan({ details: true }, async object => {
    const held = await devices.take(object);
    const finding = await survey.examine(object);
    const application = applicationOf(object, finding);
    const row =
      application &&
      getOrAdd(rows, locationKey(application), () => ({
        application,
        namespaces: new Set<string>(),
        sum: new UsageSum(),
        byFlux: flatten(finding.hops).some(({ link }) => link === "flux"),
      }));
    row?.namespaces.add(object.namespace ?? "");
    const requests = [...readableRequests(survey, object), ...held];
    for (const sum of [row?.sum ?? rest, ...((await groups?.sumsFor(object, finding, application)) ?? [])])
      sum.add(requests, object.details);
  });

  const applications: ApplicationUsage[] = [];
  for (const row of rows.values())
    applications.push({
      ...row.application,
      namespaces: [...row.namespaces].sort(),
      ...row.sum.usage,
      gone: await isGone(survey, row),
    });
  return {
    applications: largestFirst(sortByLocation(applications), sortBy),
    unattributed: rest.usage,
    ...(groups && { by: spellKey(groups.wanted), groups: groups.toGroups(sortBy) }),
    unknown: survey.gaps.notes,
  };
}
