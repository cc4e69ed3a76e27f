import type { OutgoingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import type { Limits } from "../../fair-queue";

export interface HttpRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string | undefined;
  /** It stays open for long, so it must not hold a pooled connection. */
  readonly watch?: boolean;
}

export interface HttpResponse {
  readonly code: number;
  readonly retryAfter: string | undefined;
  readonly warnings: readonly string[] | undefined;
  readonly body: Readable;
  /** Once the body has ended: whether the server ended it. Node also ends it when the connection is lost. */
  readonly isWhole: () => boolean;
}

export interface Listener {
  onResponse(response: HttpResponse): void;
  /** `repeatable`: the connection was closing, and the request can safely be sent again. */
  onError(error: Error, repeatable: boolean): void;
}

/** Ends the watches of a connection that takes no new requests. Nothing was lost, so they can resume on the next. */
export class ConnectionRetired extends Error {}

/** One version of HTTP, to one server. */
export interface Transport {
  /** How many requests it carries at once. */
  readonly limits: Limits;
  /** False once a new connection is needed. */
  readonly usable: boolean;
  /** Whether it notices by itself that the server has fallen silent. */
  readonly pings: boolean;
  /** Returns a function that gives the request up. The listener may be told of an error more than once. */
  send(request: HttpRequest, listener: Listener): (reason: Error) => void;
  close(): void;
}
