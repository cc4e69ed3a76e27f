import { equals } from "ramda";
import type { Failure } from "../object/failure";
import { isKind, type Identity, type StringMap } from "../object/identity";
import { NAMESPACE, POD, SELECTED_KINDS } from "../object/kinds";
import { COZYSTACK_LABELS, MARKER, MODE, SYSTEM_NAMESPACE, TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import type { Query, Reader } from "./reader";
import { isIgnored, MODES, type Mode, type Rules } from "./rules";

/** Why lineage leaves an object alone without walking from it. */
export type Skip =
  | "subresource"
  | "ignored-namespace"
  | "system-namespace"
  | "mode-off"
  | "shadow-update"
  | "opted-out"
  | "settled"
  | "labelled"
  | "terminating";

export interface Skipped {
  readonly outcome: "skipped";
  readonly skip: Skip;
}

export const TERMINATING: Skipped = { outcome: "skipped", skip: "terminating" };

/** What keeps both admission and repair away from an object, as far as no lookup is needed. */
export function skipObject(object: LineageObject, rules: Rules): Skip | undefined {
  if (object.namespace === undefined || isIgnored(object.namespace, rules)) return "ignored-namespace";
  // Charts set the marker to "" on Secrets that must be writable before the webhook is up.
  return (object.labels[MARKER] ?? "true") === "true" ? undefined : "opted-out";
}

/** Whether an update of a labelled object changes its labels, and leaves it visible to its tenant. */
export const mayExpose = (object: LineageObject, old: StringMap): boolean =>
  object.labels[TENANT_RESOURCE] === "true" &&
  SELECTED_KINDS.some(kind => isKind(kind, object)) &&
  !equals(object.labels, old);

/** What else spares a write the walk. `old` holds the labels before an UPDATE. */
export function skipWrite(object: LineageObject, old: StringMap | undefined): Skip | undefined {
  // Some operators set application.name themselves, and would fight a second opinion for ever.
  if (old?.[MARKER] !== undefined && object.labels[MARKER] !== undefined) return "settled";
  // A Pod's labels may be copies from a template, and firewall rules select by them.
  return !isKind(object, POD) && COZYSTACK_LABELS.every(key => object.labels[key] !== undefined)
    ? "labelled"
    : undefined;
}

export interface Namespace {
  readonly status: "found";
  readonly labels: StringMap;
  readonly mode: Mode;
  /** Why nothing in it is labelled. */
  readonly skip: Skip | undefined;
}

export const namespaceIdentity = (object: Pick<LineageObject, "namespace">): Identity => ({
  group: NAMESPACE.group,
  kind: NAMESPACE.kind,
  name: object.namespace ?? "",
});

export const namespaceQuery = (object: Pick<LineageObject, "namespace">): Query => ({
  namespace: "",
  target: namespaceIdentity(object),
  freshness: "recent",
  guess: true,
});

/** The mode of a namespace with these labels. A value that is no mode counts as absent. */
export const modeOf = (labels: StringMap, rules: Pick<Rules, "mode">): Mode =>
  MODES.find(mode => mode === labels[MODE]?.toLowerCase()) ?? rules.mode;

/** The object's namespace. One that does not exist has no labels. */
export async function readNamespace(
  object: Pick<LineageObject, "namespace">,
  reader: Reader,
  rules: Pick<Rules, "mode">,
): Promise<Namespace | Failure> {
  const lookup = await reader.get(namespaceQuery(object));
  if (lookup.status === "failed") return lookup;
  const labels = lookup.status === "found" ? lookup.object.labels : {};
  const mode = modeOf(labels, rules);
  const skip = labels[SYSTEM_NAMESPACE] === "true" ? "system-namespace" : mode === "off" ? "mode-off" : undefined;
  return { status: "found", labels, mode, skip };
}
