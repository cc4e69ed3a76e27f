import { decoder } from "../../object/decode";
import { failure, MISSING, type Failure, type Missing } from "../../object/failure";
import { isKind, type Identity } from "../../object/identity";
import { isRecord, list, text } from "../../object/json";
import { SECRET } from "../../object/kinds";
import type { Fields } from "../../object/prune-json";
import type { Requester } from "./client";
import type { Discovered, Discovery } from "./discovery";
import { nameOf } from "./list";
import { collectionPath, isPathSegment, METADATA, METADATA_LIST, objectPath, withQuery, type Served } from "./paths";
import { toFailure } from "./reply";

export interface Api {
  readonly client: Requester;
  readonly discovery: Discovery;
}

export type Fetched =
  | { readonly status: "found"; readonly json: unknown; readonly resource: Served }
  | Missing
  | Failure;

export interface FetchOptions {
  /** The namespace against whose share the read counts, if that is not the object's. */
  readonly askedBy?: string | undefined;
  readonly whole?: boolean;
  readonly fields?: Fields | undefined;
}

interface Read extends FetchOptions {
  readonly resource: Discovered;
  /** Absent for a cluster-scoped kind. */
  readonly namespace: string | undefined;
  readonly name: string;
}

/** The version or the whole kind has gone. */
const NOT_SERVED = failure("server", "discovery lists this kind, but the API server does not serve it");

/** The object, or the Status of an error. */
const decodeReply = decoder({ metadata: { name: text }, details: { name: text } });
const decodeList = decoder({ metadata: isRecord, items: list });

async function get(client: Requester, { resource, namespace, name, whole, fields, askedBy }: Read): Promise<Fetched> {
  const reply = await client.request({
    path: objectPath(resource, namespace, name),
    accept: whole ? "application/json" : METADATA,
    fields,
    namespace: askedBy,
  });
  if (reply.status === "failed" || (reply.code !== 200 && reply.code !== 404)) return toFailure(reply);
  const { metadata, details } = decodeReply(reply.json);
  // A 404 that names no object is about the path.
  if (reply.code === 404) return details.name ? MISSING : NOT_SERVED;
  return metadata.name === name
    ? { status: "found", json: reply.json, resource }
    : failure("server", "the answer is not the object asked for");
}

async function listOne(client: Requester, read: Read): Promise<Fetched> {
  const { resource, namespace, name, whole, fields = true, askedBy } = read;
  const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
  const reply = await client.request({
    path: withQuery(collectionPath(resource, namespace), { fieldSelector }),
    accept: whole ? "application/json" : METADATA_LIST,
    fields: { metadata: true, items: fields },
    namespace: askedBy,
  });
  if (reply.status === "answered" && reply.code === 404) return NOT_SERVED;
  if (reply.status === "failed" || reply.code !== 200) return toFailure(reply);
  const { metadata: isList, items } = decodeList(reply.json);
  if (!isList) return failure("server", "the answer is not a list");
  // An aggregated API may ignore the selector.
  const json = items.find(item => nameOf(item).name === name);
  return json ? { status: "found", json, resource } : MISSING;
}

const isForbidden = (fetched: Fetched): boolean => fetched.status === "failed" && fetched.code === 403;

/** The kinds that could be listed when a `get` was refused, so that only their first read pays for a 403. */
const readByList = new WeakSet<Discovered>();

/** An install may `get` only the kinds that its role names, and lists the others. */
async function getOrList(client: Requester, read: Read): Promise<Fetched> {
  const { resource } = read;
  const listsFirst = readByList.has(resource);
  const first = await (listsFirst ? listOne : get)(client, read);
  if (!isForbidden(first) || !resource.listable) return first;
  const second = await (listsFirst ? get : listOne)(client, read);
  if (isForbidden(second)) return first;
  if (listsFirst) readByList.delete(resource);
  else readByList.add(resource);
  return second;
}

/** Reads one object: its metadata, or all of it if `whole`. A Secret is never read whole. */
export async function fetchObject(
  { client, discovery }: Api,
  namespace: string,
  target: Identity,
  { whole = false, fields, askedBy = namespace }: FetchOptions = {},
): Promise<Fetched> {
  if (!isPathSegment(target.name)) return MISSING;

  for (let attempt = 0; attempt < 2; attempt++) {
    const resolution = await discovery.resolve(target);
    if (resolution.status !== "found") return resolution;
    const { resource } = resolution;
    if (resource.namespaced && !isPathSegment(namespace)) return MISSING;

    const fetched = await getOrList(client, {
      resource,
      namespace: resource.namespaced ? namespace : undefined,
      name: target.name,
      whole: whole && !isKind(resource, SECRET),
      fields,
      askedBy,
    });
    if (fetched !== NOT_SERVED) return fetched;
    discovery.forget(target.group);
  }
  return NOT_SERVED;
}
