// When a stored object with `tenantresource=true` must be hidden.
import { APPLICATION_LABELS, labelledApplication, MARKER, TENANT_RESOURCE } from "../object/labels";
import { isForeign, type LineageObject } from "../object/object";
import type { Definitions } from "../visibility/definitions";
import { hidden, verdictOf, type Verdict } from "../visibility/verdict";
import type { Finding } from "./examine";
import type { Skipped } from "./scope";

export const isShown = ({ labels }: LineageObject): boolean => labels[TENANT_RESOURCE] === "true";

/** What the definition of the application in its labels says. */
export function verdictByLabels(object: LineageObject, definitions: Definitions): Verdict {
  const application = labelledApplication(object.labels);
  return application ? verdictOf(object, application, definitions) : hidden("its labels name no application");
}

/** CAPK copies all labels of a node's bootstrap Secret. The TenantSecret API and the cloud provider write no marker. */
const isCopyOfOurLabels = ({ labelManagers = {} }: LineageObject): boolean =>
  MARKER in labelManagers && labelManagers[MARKER] === labelManagers[TENANT_RESOURCE];

/** Gives nothing where lineage has no say: another writer shows an object that leads to no application. */
export function verdictOnShown(
  object: LineageObject,
  finding: Finding | Skipped,
  definitions: Definitions,
): Verdict | undefined {
  if (finding.outcome === "attributed" && !finding.inferred) return finding.verdict;
  // No owner vouches for it: it is unowned, unknown, terminating, or reached by an inferred link.
  const isOurs = !isForeign(object, TENANT_RESOURCE) || (finding.outcome === "attributed" && isCopyOfOurLabels(object));
  return isOurs ? verdictByLabels(object, definitions) : undefined;
}

/** Lineage wrote all its labels, so they say where its owners led, and hiding it needs no read of those. */
export const hasOurLabels = (object: LineageObject): boolean =>
  [TENANT_RESOURCE, ...APPLICATION_LABELS].every(key => key in object.labels && !isForeign(object, key));
