import { decoder } from "../../object/decode";
import { failure, MISSING, type Failure, type Missing } from "../../object/failure";
import { isKind, type Identity } from "../../object/identity";
import { text } from "../../object/json";
import { SECRET } from "../../object/kinds";
import type { Fields } from "../../object/prune-json";
import type { Requester } from "./client";
import type { Discovery } from "./discovery";
import { isPathSegment, METADATA, objectPath, type Served } from "./paths";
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
  readonly fields?: Fields;
}

/** The object, or the Status of an error. */
const decodeReply = decoder({ metadata: { name: text }, details: { name: text } });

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

    const reply = await client.request({
      path: objectPath(resource, resource.namespaced ? namespace : undefined, target.name),
      accept: whole && !isKind(resource, SECRET) ? "application/json" : METADATA,
      fields,
      namespace: askedBy,
    });
    if (reply.status === "failed" || (reply.code !== 200 && reply.code !== 404)) return toFailure(reply);
    const { metadata, details } = decodeReply(reply.json);
    if (reply.code === 200) {
      return metadata.name === target.name
        ? { status: "found", json: reply.json, resource }
        : failure("server", "the answer is not the object asked for");
    }
    // A 404 that names no object is about the path: the version or the whole kind has gone.
    if (details.name) return MISSING;
    discovery.forget(target.group);
  }
  return failure("server", "discovery lists this kind, but the API server does not serve it");
}
