// The keys of the controllers' queues. They are strings, so equal keys are the same key.
import type { ObjectName } from "../kube/informer/store";

/** `NAMESPACE/WATCH/NAME`, where `WATCH` is the number of one of the controller's watches. */
export type Key = string;

export interface KeyParts extends ObjectName {
  readonly watch: number;
}

// `join` gives a flat string, where `+` would give a tree of parts that takes twice the memory.
export const toKey = (watch: number, { namespace, name }: ObjectName): Key => [namespace, watch, name].join("/");

export const namespaceOfKey = (key: Key): string => key.slice(0, key.indexOf("/"));

export function targetOf(key: Key): KeyParts {
  const [namespace = "", watch, name = ""] = key.split("/");
  return { namespace, watch: Number(watch), name };
}
