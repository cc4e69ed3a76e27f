import { decoder, number, textOrEmpty } from "../../object/decode";
import { failure, MISSING, type Failure } from "../../object/failure";
import { list, text } from "../../object/json";
import type { Fields } from "../../object/prune-json";
import { afterFailure } from "../backoff";
import { sleep, type Clock } from "../clock";
import type { Requester } from "./client";
import { METADATA_LIST, withQuery } from "./paths";
import { SERVER_TIMEOUT_MS, toFailure, TOO_LARGE } from "./reply";

const PAGE_SIZE = 500;
/** The server counts a page in objects. One that turns out larger than this is dropped, and asked for with fewer. */
const PAGE_BYTES = 4 * 2 ** 20;

export interface Collection {
  readonly path: string;
  /** Whole objects, not only their metadata. */
  readonly whole?: boolean;
  /** What to keep of each object. A watch needs `metadata.resourceVersion`. */
  readonly fields?: Fields | undefined;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
}

export interface ListOptions {
  readonly pageSize?: number | undefined;
  readonly timeoutMs?: number | undefined;
  /** Waits after a page has failed, and says whether to ask for it again. `failures` counts those in a row. */
  readonly retry?: (failures: number) => Promise<boolean>;
  /** Ends the list after the page that is under way. */
  readonly signal?: AbortSignal;
}

export type Page = {
  readonly status: "found";
  readonly items: readonly unknown[];
  readonly resourceVersion: string;
  readonly next?: string | undefined;
  /** The number of objects to ask for next, going by the size of these. */
  readonly nextSize: number;
  readonly remaining?: number | undefined;
};

/** `missing`: the cluster does not have this kind. */
export type Listing = { readonly status: "found"; readonly resourceVersion: string } | typeof MISSING | Failure;

const decodeList = decoder({
  metadata: { resourceVersion: text, continue: text, remainingItemCount: number },
  items: list,
});

const decodeName = decoder({ metadata: { namespace: textOrEmpty, name: textOrEmpty } });

/** The namespace is empty for a cluster-scoped object. */
export const nameOf = (json: unknown): { readonly namespace: string; readonly name: string } =>
  decodeName(json).metadata;

const STOPPED = failure("unreachable", "the list was stopped");

const smallerPage = (pageSize = PAGE_SIZE): number => Math.ceil(pageSize / 8);

export async function listPage(
  client: Requester,
  collection: Collection,
  options: ListOptions = {},
  token?: string,
): Promise<Page | typeof MISSING | Failure> {
  const { path, whole, labelSelector, fieldSelector, fields = true } = collection;
  const { pageSize = PAGE_SIZE } = options;
  const reply = await client.request({
    path: withQuery(path, {
      labelSelector,
      fieldSelector,
      limit: String(pageSize),
      continue: token,
    }),
    accept: whole ? "application/json" : METADATA_LIST,
    fields: { metadata: true, items: fields },
    maxBytes: pageSize > 1 ? PAGE_BYTES : undefined,
    timeoutMs: options.timeoutMs ?? SERVER_TIMEOUT_MS,
  });
  if (reply === TOO_LARGE && pageSize > 1)
    return listPage(client, collection, { ...options, pageSize: smallerPage(pageSize) }, token);
  if (reply.status === "failed") return reply;
  if (reply.code === 404) return MISSING;

  const { metadata, items } = decodeList(reply.json);
  const next = metadata.continue || undefined;
  // The snapshot was compacted away in mid-list; the server offers to go on from the same key in a newer one.
  if (reply.code === 410 && next && next !== token) return listPage(client, collection, options, next);
  if (reply.code !== 200) return toFailure(reply);

  const { resourceVersion, remainingItemCount } = metadata;
  if (resourceVersion === undefined) return failure("server", "the answer is not a list");
  const nextSize = (reply.bytes ?? 0) < PAGE_BYTES / 4 ? Math.min(2 * pageSize, PAGE_SIZE) : pageSize;
  return { status: "found", items, resourceVersion, next, nextSize, remaining: remainingItemCount };
}

/** Hands over a collection page by page, and asks for the next only when `onPage` is done. */
export async function listAll(
  client: Requester,
  collection: Collection,
  onPage: (page: Page) => void | Promise<void>,
  options: ListOptions = {},
): Promise<Listing> {
  let first: string | undefined;
  let token: string | undefined;
  let { pageSize } = options;
  let failures = 0;
  for (;;) {
    const page = await listPage(client, collection, { ...options, pageSize }, token);
    if (options.signal?.aborted) return STOPPED;
    if (page.status === "failed" && token && (await options.retry?.(++failures))) {
      // The server may have needed the time for a page of huge objects.
      if (page.cause === "timeout" || page.code === 504) pageSize = smallerPage(pageSize);
      continue;
    }
    if (page.status !== "found") return page;
    first ??= page.resourceVersion;
    [token, pageSize, failures] = [page.next, Math.min(page.nextSize, options.pageSize ?? Infinity), 0];
    await onPage(page);
    if (!token) return { status: "found", resourceVersion: first };
  }
}

/** After this many failures in a row the continue token may be at fault. */
const TRIES_PER_PAGE = 8;

/** A list can take minutes, so a page that fails does not cost the pages before it. */
export const patiently = (clock: Clock, signal: AbortSignal): ListOptions => ({
  signal,
  async retry(failures) {
    if (failures >= TRIES_PER_PAGE) return false;
    await sleep(clock, afterFailure(failures - 1), signal);
    return !signal.aborted;
  },
});

/** Lists a cluster-scoped collection into a map by name. A kind that the cluster lacks gives an empty one. */
export async function listByName<T>(
  client: Requester,
  { collection, parse }: { readonly collection: Collection; readonly parse: (json: unknown) => T },
  options?: ListOptions,
): Promise<{ listing: Listing; items: Map<string, T> }> {
  const items = new Map<string, T>();
  const listing = await listAll(
    client,
    collection,
    page => page.items.forEach(json => items.set(nameOf(json).name, parse(json))),
    options,
  );
  return { listing, items };
}
