import { labelledApplication, TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import type { Definitions } from "../visibility/definitions";
import { verdictOf } from "../visibility/verdict";

/** A change must not wait for a sweep, nor a sweep for retries. Each has a level above it for visible objects. */
export const PRIORITY = { retry: 0, sweep: 2, change: 4, hide: 6 } as const;

export type Reason = Exclude<keyof typeof PRIORITY, "hide">;

/** Tells with no read that an object is visible, though the definition of the application in its labels hides it. */
export function looksRevoked(object: LineageObject, definitions: Definitions | undefined): boolean {
  const application = object.labels[TENANT_RESOURCE] === "true" && labelledApplication(object.labels);
  return Boolean(application && definitions && !verdictOf(object, application, definitions).visible);
}

/** For an object of a kind that can be shown. Without a copy of it, it may be visible. */
export function priorityOf(
  object: LineageObject | undefined,
  reason: Reason,
  definitions: Definitions | undefined,
): number {
  if (object && looksRevoked(object, definitions)) return PRIORITY.hide;
  return PRIORITY[reason] + (!object || object.labels[TENANT_RESOURCE] === "true" ? 1 : 0);
}
