import type { Resource } from "../../object/kinds";

export const METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
export const METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

export type Served = Required<Resource>;

/** The API server's own rule for a name in a path. Nothing can exist under any other. */
export const isPathSegment = (name: string): boolean =>
  /^[^/%\p{Cc}\p{Cs}]{1,1024}$/u.test(name) && name !== "." && name !== "..";

export const groupVersionPath = (group: string, version: string): string =>
  group ? `/apis/${group}/${version}` : `/api/${version}`;

/** With no namespace: a cluster-scoped kind, or all namespaces. */
export const collectionPath = ({ group, version, plural }: Served, namespace?: string): string =>
  `${groupVersionPath(group, version)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ""}/${plural}`;

export const objectPath = (resource: Served, namespace: string | undefined, name: string): string =>
  `${collectionPath(resource, namespace)}/${encodeURIComponent(name)}`;

export function withQuery(path: string, query: Readonly<Record<string, string | undefined>>): string {
  const pairs = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs).toString()}` : path;
}

export function parsePath(path: string): { group: string; namespace: string | undefined; isSecret: boolean } {
  const [, group = "", namespace, plural] =
    /^\/(?:apis\/([^/?]+)|api)(?:\/[^/?]+(?:\/namespaces\/([^/?]+))?(?:\/([^/?]+))?)?/.exec(path) ?? [];
  return { group, namespace, isSecret: group === "" && plural === "secrets" };
}
