import { pickBy } from "ramda";
import type { Plan } from "../lineage/plan";
import { strings } from "../object/json";
import { isLineageLabel } from "../object/labels";
import { getOrAdd } from "../object/maps";
import { decodeMaps, type AdmissionRequest } from "./request";

export type Operation =
  | { readonly op: "add"; readonly path: string; readonly value: unknown }
  | { readonly op: "remove"; readonly path: string };

type MapName = "labels" | "annotations";

export const pointer = (map: MapName, key: string): string =>
  `/metadata/${map}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** Of the keys that lineage sets, which are few. */
const POINTERS = { labels: new Map<string, string>(), annotations: new Map<string, string>() };

/** Half of what the API server allows for all annotations. The other half may have been pruned from the review. */
const ROOM_BYTES = 128 * 2 ** 10;

const bytesOf = (map: unknown): number => Buffer.byteLength(Object.entries(strings(map)).flat().join(""));

/** The full value of a shortened label must never be what takes an object over the API server's limit. */
function annotationsThatFit({ annotations }: Plan, { object, delay }: AdmissionRequest): Plan["annotations"] {
  const fullValues = Object.keys(annotations).filter(key => isLineageLabel(key) && annotations[key] !== null);
  if (fullValues.length === 0) return annotations;
  // Only a large review has a delay.
  const fits = !delay && bytesOf(decodeMaps(object).metadata.annotations) + bytesOf(annotations) <= ROOM_BYTES;
  return fits ? annotations : { ...annotations, ...Object.fromEntries(fullValues.map(key => [key, null])) };
}

function patchMap(map: MapName, changes: Plan["annotations"], present: object | undefined): Operation[] {
  if (!present) {
    const value: object = pickBy(entry => entry !== null, changes);
    return Object.keys(value).length > 0 ? [{ op: "add", path: `/metadata/${map}`, value }] : [];
  }
  const patch: Operation[] = [];
  for (const key of Object.keys(changes)) {
    const value = changes[key] ?? null;
    const path = value === null ? pointer(map, key) : getOrAdd(POINTERS[map], key, () => pointer(map, key));
    // To remove what is not there would refuse the write, and a key that is not read may be there or not.
    if (value !== null || !(key in present)) patch.push({ op: "add", path, value: value ?? "" });
    if (value === null) patch.push({ op: "remove", path });
  }
  return patch;
}

/** A plan as a JSON patch of the request's object. Nothing but the plan's keys goes in, so nothing else can be touched. */
export function toPatch(plan: Plan, request: AdmissionRequest): Operation[] {
  const { labels, annotations } = decodeMaps(request.object).metadata;
  const patch = [
    ...patchMap("labels", plan.labels, labels),
    ...patchMap("annotations", annotationsThatFit(plan, request), annotations),
  ];
  for (const key of plan.removedLabels ?? []) patch.push({ op: "remove", path: pointer("labels", key) });
  if (plan.schedulerName) patch.push({ op: "add", path: "/spec/schedulerName", value: plan.schedulerName });
  return patch;
}
