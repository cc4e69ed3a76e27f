// The queries that name no stored object, and so take a list of metadata.
import type { Api, Fetched } from "../kube/client/fetch-object";
import { nameOf } from "../kube/client/list";
import { collectionPath, isPathSegment, METADATA_LIST, withQuery } from "../kube/client/paths";
import { toFailure } from "../kube/client/reply";
import { CURRENT_REVISIONS, NEWEST_REVISION, newestRevision } from "../lineage/helm-storage";
import type { Query } from "../lineage/reader";
import { decoder } from "../object/decode";
import { MISSING } from "../object/failure";
import { isKind } from "../object/identity";
import { list } from "../object/json";
import { SECRET } from "../object/kinds";
import { isLabelValue } from "../object/label-value";
import type { Fields } from "../object/prune-json";
import { HELM_STORAGE_PART } from "./secret-parts";

/** Helm keeps ten revisions, unless it is told otherwise, and marks nearly all as superseded. */
const MOST_REVISIONS = 100;

const decodeList = decoder({ items: list });

export const needsList = ({ target, anyOfKind }: Query): boolean => anyOfKind ?? isKind(target, NEWEST_REVISION);

/** Gives any object of a kind, or the newest revision of a Helm release. */
export async function selectObject({ client, discovery }: Api, query: Query, fields: Fields): Promise<Fetched> {
  const { namespace, target, anyOfKind, askedBy = namespace } = query;
  if (!anyOfKind && !(isPathSegment(namespace) && isLabelValue(target.name))) return MISSING;
  const isRelease = isKind(target, NEWEST_REVISION);
  const resolution = await discovery.resolve(isRelease ? SECRET : target);
  if (resolution.status !== "found") return resolution;

  const { resource } = resolution;
  const reply = await client.request({
    path: withQuery(collectionPath(resource, anyOfKind ? undefined : namespace), {
      ...(isRelease && {
        labelSelector: anyOfKind ? CURRENT_REVISIONS : `${CURRENT_REVISIONS},name=${target.name}`,
        fieldSelector: HELM_STORAGE_PART.fieldSelector,
      }),
      limit: String(anyOfKind ? 1 : MOST_REVISIONS),
    }),
    accept: METADATA_LIST,
    fields: { items: fields },
    namespace: askedBy,
  });
  if (reply.status === "answered" && reply.code === 404) return MISSING;
  if (reply.status === "failed" || reply.code !== 200) return toFailure(reply);
  const items = decodeList(reply.json).items.map(json => ({ json, name: nameOf(json).name }));
  const chosen = anyOfKind ? items[0] : newestRevision(target.name, items);
  return chosen ? { status: "found", json: chosen.json, resource } : MISSING;
}
