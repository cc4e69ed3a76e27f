import { STATUS_CODES } from "node:http";
import { decoder } from "../../object/decode";
import { failure, type Failure } from "../../object/failure";
import { messageOf, text } from "../../object/json";
import { parseFields, type Fields } from "../../object/prune-json";
import type { HttpResponse } from "./transport/transport";

/** The API server gives up a request after 60 s, and then says so. */
export const SERVER_TIMEOUT_MS = 65_000;

export const TIMED_OUT = failure("timeout", "the API server did not answer in time");
export const TOO_LARGE = failure("limit", "the answer is too large");
const BUSY = failure("throttled", "too many large answers are being read at once");

/** An object has at most 1.5 MiB in etcd, and JSON can take six bytes for one. */
const DEFAULT_MAX_BYTES = 16 * 2 ** 20;
/** Once all unfinished answers together pass the first size, those above the second are given up. */
const MAX_BUFFERED_BYTES = 64 * 2 ** 20;
const SMALL_BYTES = 256 * 2 ** 10;

export interface Answer {
  readonly status: "answered";
  readonly code: number;
  readonly json: unknown;
  readonly bytes?: number;
  readonly retryAfterMs?: number | undefined;
  /** The `Warning` headers, as sent. */
  readonly warnings?: readonly string[] | undefined;
}

export type Reply = Answer | Failure;

export interface ReadOptions {
  /** What to keep of a successful answer. */
  readonly fields?: Fields | undefined;
  readonly maxBytes?: number | undefined;
}

const decodeStatus = decoder({ message: text });
const decodeError = decoder({ code: text });

/** Says why an answer is not the one hoped for. */
export function toFailure(reply: Reply): Failure {
  if (reply.status === "failed") return reply;
  const { code } = reply;
  const detail = `${code} ${decodeStatus(reply.json).message ?? STATUS_CODES[code] ?? ""}`;
  if (code === 401 || code === 403) return { ...failure("forbidden", detail), code };
  return { ...failure(code === 429 ? "throttled" : "server", detail), code };
}

/** The server has understood the request and turned it down, so asking again soon is of no use. */
export const isRefusal = ({ code = 0 }: Failure): boolean => code >= 400 && code < 500 && code !== 401 && code !== 429;

/** A refusal on every address of a name comes as an AggregateError with no message. */
export const unreachable = (error: unknown): Failure =>
  failure("unreachable", messageOf(error).trim() || (decodeError(error).code ?? "no connection"));

function toAnswer({ code, retryAfter, warnings }: HttpResponse, body: Buffer, fields: Fields): Reply {
  const json = parseFields(body, code < 300 ? fields : true);
  if (code < 300 && json === undefined) return failure("server", `${code} with a body that is not whole JSON`);
  const seconds = Number(retryAfter ?? NaN);
  // The floor keeps "Retry-After: 0" from becoming a busy loop.
  return {
    status: "answered",
    code,
    json,
    bytes: body.length,
    warnings,
    retryAfterMs: seconds >= 0 ? Math.max(50, seconds * 1000) : undefined,
  };
}

/** Reads response bodies, in bounded memory. */
export class BodyReader {
  #buffered = 0;

  /** If `done` gets a failure, the caller must give the request up. */
  read(
    response: HttpResponse,
    { fields = true, maxBytes = DEFAULT_MAX_BYTES }: ReadOptions,
    done: (reply: Reply) => void,
  ): void {
    const chunks: Buffer[] = [];
    let size = 0;
    response.body.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      this.#buffered += chunk.length;
      if (size > maxBytes) done(TOO_LARGE);
      else if (size > SMALL_BYTES && this.#buffered > MAX_BUFFERED_BYTES) done(BUSY);
    });
    response.body.on("end", () => done(toAnswer(response, Buffer.concat(chunks.splice(0)), fields)));
    response.body.on("close", () => (this.#buffered -= size));
  }
}
