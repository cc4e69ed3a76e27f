import { decoder, unchecked } from "../../object/decode";
import { failure, type Failure } from "../../object/failure";
import { messageOf, text } from "../../object/json";
import { parseFields } from "../../object/prune-json";
import type { KubeClient } from "../client/client";
import { sleep, type Clock } from "../clock";
import type { Stream } from "../client/exchange";
import type { Collection } from "../client/list";
import { METADATA, withQuery } from "../client/paths";
import { SERVER_TIMEOUT_MS, toFailure } from "../client/reply";
import { ConnectionRetired } from "../client/transport/transport";

/** A watch that does not end when it should has fallen silent. Without pings, that is the only sign. */
const UNPINGED_SECONDS = 30;
const PINGED_SECONDS = 450;
const GRACE_MS = 5000;
/** A server that ends or refuses each watch at once is not to be asked in a tight loop. */
const SHORTEST_ROUND_MS = 1000;

export type EventType = "ADDED" | "MODIFIED" | "DELETED";

export interface WatchOptions {
  readonly collection: Collection;
  readonly onOpen: () => void;
  /** The server has answered 429 for a whole minute. The watch keeps trying. */
  readonly onThrottled: (error: Failure) => void;
  readonly onEvent: (type: EventType, json: unknown) => void;
}

/** Changes may have been missed, and only a list can tell. */
export type WatchEnd = { readonly status: "expired" } | Failure;

const EXPIRED = { status: "expired" } as const;
const RESUME = { status: "resume" } as const;

const decodeEvent = decoder({ type: text, object: unchecked });
const decodeVersion = decoder({ metadata: { resourceVersion: text } });

/**
 * Follows a collection from a version. It resumes only a request that ended in order, and never after a lost
 * connection: etcd may have been restored meanwhile, and a watch from a version of the future waits in silence.
 */
export class Watch {
  #open = false;
  #heardAt = -Infinity;

  constructor(
    private readonly client: KubeClient,
    private readonly clock: Clock,
    private readonly options: WatchOptions,
    private resourceVersion: string,
  ) {}

  get open(): boolean {
    return this.#open;
  }

  /** When it was last known to be delivering every change. */
  get currentAt(): number {
    return this.#open ? this.clock.now() : this.#heardAt;
  }

  async run(signal: AbortSignal): Promise<WatchEnd> {
    while (!signal.aborted) {
      const began = this.clock.now();
      const end = await this.#request(signal);
      if (end.status !== "resume") return end;
      const leftMs = began + SHORTEST_ROUND_MS - this.clock.now();
      if (leftMs > 0) await sleep(this.clock, leftMs, signal);
    }
    return EXPIRED;
  }

  async #request(signal: AbortSignal): Promise<WatchEnd | typeof RESUME> {
    const { client, clock } = this;
    const { path, whole, labelSelector, fieldSelector } = this.options.collection;
    const { pings } = client;
    const seconds = pings ? PINGED_SECONDS : UNPINGED_SECONDS;
    const query = {
      watch: "true",
      allowWatchBookmarks: "true",
      timeoutSeconds: String(seconds),
      resourceVersion: this.resourceVersion,
      labelSelector,
      fieldSelector,
    };
    const accept = whole ? "application/json" : METADATA;
    const reply = await client.stream({ path: withQuery(path, query), accept, timeoutMs: SERVER_TIMEOUT_MS });
    if (reply.status === "answered" && (reply.code === 404 || reply.code === 410)) return EXPIRED;
    // A list would add to the load of a server that asks for less.
    if (reply.status === "answered" && reply.code === 429) {
      this.options.onThrottled(toFailure(reply));
      return RESUME;
    }
    if (reply.status !== "open") return toFailure(reply);

    this.#open = true;
    this.#heardAt = clock.now();
    this.options.onOpen();
    const stop = (): void => reply.close(new Error("the watch was stopped"));
    const cancel = clock.after(seconds * 1000 + GRACE_MS, () => {
      reply.close(new Error("the watch fell silent"));
      // The other connections have most likely gone the same way, and would not say so for longer.
      if (!pings) client.reconnect();
    });
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    try {
      return await this.#read(reply);
    } catch (error) {
      return error instanceof ConnectionRetired ? RESUME : failure("unreachable", messageOf(error));
    } finally {
      this.#open = false;
      cancel();
      signal.removeEventListener("abort", stop);
    }
  }

  async #read(stream: Stream): Promise<WatchEnd | typeof RESUME> {
    const fields = { type: true, object: this.options.collection.fields ?? true } as const;
    for await (const line of lines(stream.chunks)) {
      const { type, object } = decodeEvent(parseFields(line, fields));
      // An ERROR is nearly always a 410; after any other, or a garbled line, listing again is just as right.
      if (type !== "ADDED" && type !== "MODIFIED" && type !== "DELETED" && type !== "BOOKMARK") return EXPIRED;
      try {
        if (type !== "BOOKMARK") this.options.onEvent(type, object);
      } catch (error) {
        // Resuming would bring the same event again, and skipping it would lose a change. A list does neither.
        return handlerFailure(error);
      }
      this.resourceVersion = decodeVersion(object).metadata.resourceVersion ?? this.resourceVersion;
    }
    if (!stream.isWhole()) return failure("unreachable", "the connection was closed");
    this.#heardAt = this.clock.now();
    return RESUME;
  }
}

export const handlerFailure = (error: unknown): Failure =>
  failure("internal", `its handler threw: ${messageOf(error)}`);

/** Whole lines only: what a cut connection leaves unfinished comes again after the resume. */
async function* lines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const parts: Buffer[] = [];
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; start = end + 1, end = chunk.indexOf("\n", start))
      yield Buffer.concat([...parts.splice(0), chunk.subarray(start, end)]);
    if (start < chunk.length) parts.push(chunk.subarray(start));
  }
}
