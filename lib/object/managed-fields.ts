import type { kind } from "kubernetes-fluent-client";
import { decoder, textOrEmpty, unchecked, type ShapeOf } from "./decode";
import type { StringMap } from "./identity";
import { isRecord } from "./json";
import { COZYSTACK_LABELS, MARKER, TENANT_RESOURCE } from "./labels";
import { allOf, type Fields } from "./prune-json";

/** The name under which repair writes. */
export const FIELD_MANAGER = "pepr-lineage";

/** The labels whose repair depends on who wrote them. */
const TRACKED = COZYSTACK_LABELS;
const NONE: StringMap = {};

const decodeEntries = decoder([{ manager: textOrEmpty, fieldsV1: unchecked }] satisfies ShapeOf<
  NonNullable<kind.Pod["metadata"]>["managedFields"]
>);
const decodeLabels = decoder({ "f:metadata": { "f:labels": unchecked } });

/** The parts of `metadata.managedFields` that `toLabelManagers` reads. */
export const MANAGED_FIELDS: Fields = {
  manager: true,
  fieldsV1: { "f:metadata": { "f:labels": allOf(TRACKED.map(key => `f:${key}`)) } },
};

/**
 * For each of lineage's labels that another field manager lists, the first such manager. A label that a webhook added
 * is listed by none. Gives nothing if there are no managedFields to tell by.
 */
export function toLabelManagers(managedFields: unknown): StringMap | undefined {
  const entries = decodeEntries(managedFields);
  if (entries.length === 0) return undefined;
  let managers = NONE;
  for (const { manager, fieldsV1 } of entries) {
    const labels = decodeLabels(fieldsV1)["f:metadata"]["f:labels"];
    if (manager === FIELD_MANAGER || !isRecord(labels)) continue;
    for (const key of TRACKED) if (`f:${key}` in labels) managers = { [key]: manager, ...managers };
    // Whether one writer holds both tells a copy of our labels from a client's own.
    if (`f:${MARKER}` in labels && managers[TENANT_RESOURCE] === manager) managers = { ...managers, [MARKER]: manager };
  }
  return managers;
}
