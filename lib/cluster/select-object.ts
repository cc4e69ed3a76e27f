// The queries that name no stored object.
import { fetchObject, type Api, type Fetched } from "../kube/client/fetch-object";
import { listPage, nameOf, type Collection } from "../kube/client/list";
import { collectionPath, isPathSegment } from "../kube/client/paths";
import { CURRENT_REVISIONS, HELM_STATUS, NEWEST_REVISION, newestRevision, storageName } from "../lineage/helm-storage";
import { inSeveralNamespaces, type Query } from "../lineage/reader";
import { decoder } from "../object/decode";
import { MISSING } from "../object/failure";
import { isKind, type GroupKind } from "../object/identity";
import { strings } from "../object/json";
import { SECRET } from "../object/kinds";
import { isLabelValue } from "../object/label-value";
import type { Fields } from "../object/prune-json";
import { HELM_STORAGE_PART } from "./secret-parts";

const PAGE_SIZE = 100;
/** How many revisions a watch may lag before a list is the cheaper way to the newest. */
const MOST_NEWER_REVISIONS = 3;

const decodeLabels = decoder({ metadata: { labels: strings } });

type Selection = Omit<Collection, "path"> & { readonly namespace?: string; readonly askedBy: string };

/** Gives what `choose` makes of the items. `isEnough` ends the list early. */
async function select(
  { client, discovery }: Api,
  kind: GroupKind,
  { namespace, askedBy, ...selection }: Selection,
  choose: (items: readonly unknown[]) => unknown,
  isEnough: (items: readonly unknown[]) => boolean = () => false,
): Promise<Fetched> {
  const resolution = await discovery.resolve(kind);
  if (resolution.status !== "found") return resolution;
  const { resource } = resolution;
  const collection = { ...selection, path: collectionPath(resource, namespace) };
  const onBehalf: Api["client"] = { request: request => client.request({ ...request, namespace: askedBy }) };
  const items: unknown[] = [];
  let token: string | undefined;
  do {
    const page = await listPage(onBehalf, collection, { pageSize: PAGE_SIZE }, token);
    if (page.status !== "found") return page;
    items.push(...page.items);
    token = page.next;
  } while (token && !isEnough(items));
  const json = choose(items);
  return json ? { status: "found", json, resource } : MISSING;
}

const namespacesOf = (items: readonly unknown[]): string[] => [...new Set(items.map(json => nameOf(json).namespace))];

export async function fetchAny(api: Api, { target, anyOfKind, askedBy = "" }: Query, fields: Fields): Promise<Fetched> {
  const isRelease = isKind(target, NEWEST_REVISION);
  const selection = { fields, askedBy, ...(isRelease && { ...HELM_STORAGE_PART, labelSelector: CURRENT_REVISIONS }) };
  const mostNamespaces = anyOfKind === "in-one-namespace" ? 2 : 1;
  let namespaces: string[] = [];
  const first = (items: readonly unknown[]): unknown => {
    namespaces = namespacesOf(items);
    return items[0];
  };
  const fetched = await select(
    api,
    isRelease ? SECRET : target,
    selection,
    first,
    items => namespacesOf(items).length >= mostNamespaces,
  );
  const [one, other] = namespaces;
  return anyOfKind === "in-one-namespace" && one && other ? inSeveralNamespaces(one, other) : fetched;
}

/**
 * `watched` is the newest revision that a current watch has, or 0 if it has none. With it, revisions are read by name:
 * for a list by label, etcd reads every Secret of the namespace.
 */
export async function fetchNewestRevision(
  api: Api,
  query: Query,
  fields: Fields,
  watched: number | undefined,
): Promise<Fetched> {
  const {
    namespace,
    askedBy = namespace,
    target: { name: release },
  } = query;
  if (!isPathSegment(namespace) || !isLabelValue(release)) return MISSING;
  const fetch = (number: number): Promise<Fetched> =>
    fetchObject(api, namespace, { ...SECRET, name: storageName({ release, number }) }, { fields, askedBy });
  const isCurrent = (json: unknown): boolean => decodeLabels(json).metadata.labels[HELM_STATUS] !== "superseded";

  let newest: Fetched | undefined;
  for (let ahead = 1; watched !== undefined && ahead <= MOST_NEWER_REVISIONS; ahead++) {
    const next = await fetch(watched + ahead);
    if (next.status === "failed") return next;
    if (next.status === "found") {
      newest = next;
      continue;
    }
    newest ??= watched > 0 ? await fetch(watched) : MISSING;
    if (newest.status !== "found" || isCurrent(newest.json)) return newest;
    break;
  }
  const selection = {
    ...HELM_STORAGE_PART,
    labelSelector: `${CURRENT_REVISIONS},name=${release}`,
    fields,
    namespace,
    askedBy,
  };
  return select(
    api,
    SECRET,
    selection,
    items =>
      newestRevision(
        release,
        items.map(json => ({ json, name: nameOf(json).name })),
      )?.json,
  );
}
