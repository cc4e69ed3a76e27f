// The keys of repair's queue. They are strings, so equal keys are the same key.

/** `NAMESPACE/SOURCE/NAME`, or `NAMESPACE/SOURCE` for the objects there that the store has no room for. */
export type Key = string;

/** `source` is the number of the store: there is one for each labelled kind, and two for Secrets. */
export type Target =
  | { readonly type: "object"; readonly namespace: string; readonly source: number; readonly name: string }
  | { readonly type: "overflow"; readonly namespace: string; readonly source: number };

// `join` gives a flat string, where `+` would give a tree of parts that takes twice the memory.
export const objectKey = (source: number, namespace: string, name: string): Key => [namespace, source, name].join("/");
export const overflowKey = (source: number, namespace: string): Key => [namespace, source].join("/");

export const namespaceOf = (key: Key): string => key.slice(0, key.indexOf("/"));

export function targetOf(key: Key): Target {
  const [namespace = "", number, name] = key.split("/");
  const source = Number(number);
  return name === undefined ? { type: "overflow", namespace, source } : { type: "object", namespace, source, name };
}
