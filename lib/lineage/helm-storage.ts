// Helm stores each revision of a release in a Secret, whose metadata has the labels of `helm install --labels`.
import { isKind } from "../object/identity";
import { CONFIG_MAP, HELM_STORAGE_TYPE, SECRET } from "../object/kinds";
import type { LineageObject } from "../object/object";

/** No API serves this kind. */
export const HELM_RELEASE_RECORD = { group: "helm.sh", kind: "Release" };

/** A reader answers a query for this with a release's newest revision. No owner reference can name such a group. */
export const NEWEST_REVISION = { group: "helm.sh/storage", kind: "Release" };

/** The labels that Helm itself puts on its storage. */
export const HELM_KEYS = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];

/** Most revisions are history, and need not be listed or kept. */
export const CURRENT_REVISIONS = "owner=helm,status!=superseded";

export const HELM_STATUS = "status";

/** `helm uninstall --keep-history` only marks the last revision. */
export const isUninstalled = ({ labels }: LineageObject): boolean => labels[HELM_STATUS] === "uninstalled";

export interface Revision {
  readonly release: string;
  readonly number: number;
}

export function revisionOf(storageName: string): Revision | undefined {
  const [, release, number] = /^sh\.helm\.release\.v1\.([a-z0-9].*)\.v(0|[1-9]\d{0,14})$/.exec(storageName) ?? [];
  return release ? { release, number: Number(number) } : undefined;
}

export const storageName = ({ release, number }: Revision): string => `sh.helm.release.v1.${release}.v${number}`;

/** Of some objects of one namespace. */
export function newestRevision<T extends { readonly name: string }>(
  release: string,
  objects: readonly T[],
): T | undefined {
  const numberOf = ({ name }: T): number => revisionOf(name)?.number ?? 0;
  return objects
    .filter(({ name }) => revisionOf(name)?.release === release)
    .sort((a, b) => numberOf(a) - numberOf(b))
    .at(-1);
}

/** With its ConfigMap driver, Helm knows its storage by this label. */
const HELM_OWNER = { key: "owner", value: "helm" };
export const HELM_STORAGE_SELECTOR = `${HELM_OWNER.key}=${HELM_OWNER.value}`;
export const NOT_HELM_STORAGE_SELECTOR = `${HELM_OWNER.key}!=${HELM_OWNER.value}`;

export function isHelmStorage(object: LineageObject): boolean {
  if (isKind(object, CONFIG_MAP)) return object.labels[HELM_OWNER.key] === HELM_OWNER.value;
  if (!isKind(object, SECRET)) return false;
  // A metadata-only read leaves the type out, so Helm's naming scheme stands in for it.
  return object.type ? object.type === HELM_STORAGE_TYPE : revisionOf(object.name) !== undefined;
}
