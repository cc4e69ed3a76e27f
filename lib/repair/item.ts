import type { Served } from "../cluster/paths";
import { at, text } from "../lineage/json";
import { keyOf, toObject, type LineageObject } from "../lineage/object";
import type { Rules } from "../lineage/rules";

/** An object as repair holds it, with what a patch needs. */
export interface Item {
  readonly key: string;
  readonly resource: Served;
  readonly object: LineageObject;
  readonly resourceVersion: string;
  readonly createdAt: number;
}

export function toItem(json: unknown, resource: Served, type: string | undefined, rules: Rules): Item {
  const object = toObject(json, rules.annotations, { group: resource.group, kind: resource.kind, type });
  return {
    key: `${object.namespace ?? ""}/${keyOf(object)}`,
    resource,
    object,
    resourceVersion: text(at(json, "metadata", "resourceVersion")) ?? "",
    createdAt: Date.parse(text(at(json, "metadata", "creationTimestamp")) ?? ""),
  };
}
