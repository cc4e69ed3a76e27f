import http2 from "node:http2";
import type { TLSSocket } from "node:tls";
import type { Clock } from "../../clock";
import { ConnectionRetired, type HttpRequest, type Listener, type Transport } from "./transport";

/** Node's windows of 64 KiB would make a large list wait for a round trip after each 64 KiB. */
const STREAM_WINDOW = 2 ** 20;
const CONNECTION_WINDOW = 32 * 2 ** 20;

const CHECK_MS = 1000;
const LEAST_PING_TIMEOUT_MS = 4000;

/** Node joins repeated headers with commas, which a warning's quoted text may hold too. */
const splitWarnings = (header: string | undefined): string[] | undefined =>
  header?.match(/\d{3} \S+ "(?:[^"\\]|\\.)*"/g) ?? undefined;

/** One connection for all requests and watches. A request that hangs holds a stream, and no socket. */
export class Http2 implements Transport {
  /** About the seats that the GitOps base's priority level has, and with the watches under the server's 100 streams. */
  readonly limits = { total: 48, perFlow: 16 };
  readonly pings = true;
  readonly #session: http2.ClientHttp2Session;
  readonly #watches = new Set<(reason: Error) => void>();
  #unansweredChecks = 0;
  #cancelCheck: (() => void) | undefined;

  constructor(
    server: URL,
    socket: TLSSocket,
    private readonly clock: Clock,
    private readonly timeoutMs: number,
  ) {
    this.#session = http2.connect(server.origin, {
      createConnection: () => socket,
      maxSessionMemory: 64,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW },
    });
    // Each open stream is told of the error too.
    this.#session.on("error", () => undefined);
    this.#session.on("connect", () => this.usable && this.#session.setLocalWindowSize(CONNECTION_WINDOW));
    this.#session.on("goaway", code => code === http2.constants.NGHTTP2_NO_ERROR && this.#retire());
    this.#checkAlive();
  }

  get usable(): boolean {
    return !this.#session.closed && !this.#session.destroyed;
  }

  send({ method, path, headers, body, watch }: HttpRequest, listener: Listener): (reason: Error) => void {
    const stream = this.#session.request(
      { ":method": method, ":path": path, ...headers },
      { endStream: body === undefined },
    );
    const abort = (reason: Error): void => {
      stream.close(http2.constants.NGHTTP2_CANCEL);
      stream.destroy(reason);
    };
    let answered = false;
    const fail = (error: NodeJS.ErrnoException): void => {
      const outOfIds = error.code === "ERR_HTTP2_OUT_OF_STREAMS";
      if (outOfIds) this.#retire();
      const unsent = outOfIds || stream.rstCode === http2.constants.NGHTTP2_REFUSED_STREAM;
      listener.onError(error, !answered && (unsent || (method === "GET" && !this.usable)));
    };
    stream.on("response", reply => {
      answered = true;
      if (watch) this.#watches.add(abort);
      listener.onResponse({
        code: reply[":status"] ?? 0,
        retryAfter: reply["retry-after"],
        warnings: splitWarnings(reply.warning),
        body: stream,
        isWhole: () => !stream.rstCode && !this.#session.destroyed,
      });
      if (watch && !this.usable) this.#retire();
    });
    stream.on("error", fail);
    stream.on("close", () => {
      this.#watches.delete(abort);
      if (!answered || !stream.readableEnded) fail(new Error("the connection was closed"));
    });
    if (body !== undefined) stream.end(body);
    return abort;
  }

  close(): void {
    this.#cancelCheck?.();
    this.#session.destroy();
  }

  /** Lets the requests under way finish. A closed session cannot be pinged, so its watches must move. */
  #retire(): void {
    this.#session.close();
    for (const abort of this.#watches) abort(new ConnectionRetired("the connection is being replaced"));
  }

  /**
   * Only an answer to a ping proves both directions: events can go on arriving while our requests are lost. It counts
   * checks and not time, so that a pause of our own process does not look like the server's silence.
   */
  #checkAlive(): void {
    this.#cancelCheck = this.clock.after(CHECK_MS, () => {
      if (this.#session.destroyed) return;
      if (this.#unansweredChecks * CHECK_MS >= Math.max(LEAST_PING_TIMEOUT_MS, this.timeoutMs))
        return this.#session.destroy(new Error("the connection fell silent"));
      if (this.#unansweredChecks++ === 0) this.#session.ping(() => (this.#unansweredChecks = 0));
      this.#checkAlive();
    });
  }
}
