import { sleep, SYSTEM_CLOCK, type Clock } from "../clock";
import { Credentials, type Access, type AccessSource } from "./credentials";
import { Exchange, Traffic, type Outcome, type Stream } from "./exchange";
import { METADATA, METADATA_LIST, parsePath } from "./paths";
import { unreachable, type ReadOptions, type Reply } from "./reply";
import { Connection } from "./transport/connection";

const DEFAULT_RETRY_AFTER_MS = 1000;
const MOST_INTERRUPTIONS = 2;

export interface Request extends ReadOptions {
  readonly path: string;
  readonly method?: "GET" | "POST" | "PATCH";
  readonly accept?: string;
  readonly body?: { readonly type: string; readonly json: unknown };
  readonly timeoutMs?: number;
  /** Whose share of the client it uses, if that is not the namespace in the path. */
  readonly namespace?: string;
}

export interface Requester {
  request(request: Request): Promise<Reply>;
}

export interface ClientOptions {
  readonly timeoutMs: number;
  /** Replaces the timeout of every request, also of one that has its own. */
  readonly overrideTimeoutMs?: number | undefined;
  readonly clock?: Clock;
  /** Replaces the network. */
  readonly connection?: Connection;
  readonly onRequest?: (method: string, result: string) => void;
}

/** An aggregated API may be unable to send metadata alone. A Secret is never asked for whole. */
const canFallBack = ({ accept, path }: Request): boolean =>
  (accept === METADATA || accept === METADATA_LIST) && !parsePath(path).isSecret;

/** The one way to the API server: a fair share for each namespace and API group, deadlines, and failures as values. */
export class KubeClient implements Requester {
  readonly #clock: Clock;
  readonly #credentials: Credentials;
  readonly #connection: Connection;
  readonly #traffic: Traffic;

  constructor(
    source: AccessSource,
    private readonly options: ClientOptions,
  ) {
    this.#clock = options.clock ?? SYSTEM_CLOCK;
    this.#traffic = new Traffic(this.#clock);
    this.#credentials = new Credentials(source, this.#clock);
    this.#connection =
      options.connection ?? new Connection(this.#clock, Math.max(options.timeoutMs, options.overrideTimeoutMs ?? 0));
  }

  get server(): URL {
    return this.#credentials.server;
  }

  /** Whether the connection notices by itself that the server has fallen silent. */
  get pings(): boolean {
    return this.#connection.pings;
  }

  request(request: Request): Promise<Reply> {
    return this.#withRetries(request, false);
  }

  /** Opens a watch. */
  stream(request: Request): Promise<Stream | Reply> {
    return this.#withRetries(request, true);
  }

  /** Gives up every open connection. */
  reconnect(): void {
    this.#connection.drop();
  }

  close(): void {
    this.#connection.close();
  }

  #withRetries(first: Request, watch: false): Promise<Reply>;
  #withRetries(first: Request, watch: true): Promise<Stream | Reply>;
  async #withRetries(first: Request, watch: boolean): Promise<Stream | Reply> {
    const began = this.#clock.now();
    const timeoutMs = first.timeoutMs ?? this.options.timeoutMs;
    const deadline = began + (this.options.overrideTimeoutMs ?? timeoutMs);
    // A kind whose storage cannot start answers 429 for ever, so a longer timeout brings no more retries.
    const lastRetry = Math.min(deadline, began + timeoutMs);
    let request = first;
    let reloaded = false;
    let interruptions = 0;
    for (;;) {
      const access = this.#credentials.get();
      const outcome = await this.#exchange(request, watch, access, deadline);
      if (outcome.status === "open") return outcome;
      if (outcome.status === "interrupted" && ++interruptions <= MOST_INTERRUPTIONS) continue;

      const reply = outcome.status === "interrupted" ? unreachable(outcome.error) : outcome;
      if (!watch)
        this.options.onRequest?.(request.method ?? "GET", reply.status === "failed" ? reply.cause : String(reply.code));
      if (reply.status === "failed") return reply;

      const pause = reply.retryAfterMs ?? DEFAULT_RETRY_AFTER_MS;
      if (reply.code === 429 && this.#clock.now() + pause < lastRetry) {
        await sleep(this.#clock, pause);
      } else if (reply.code === 401 && !reloaded) {
        this.#credentials.discard(access);
        reloaded = true;
      } else if (reply.code === 406 && canFallBack(request)) {
        request = { ...request, accept: "application/json" };
      } else {
        return reply;
      }
    }
  }

  #exchange(request: Request, watch: boolean, pendingAccess: Promise<Access>, deadline: number): Promise<Outcome> {
    const { path, method = "GET", accept = "application/json", body } = request;
    const { group, namespace } = parsePath(path);
    return Exchange.run(this.#traffic, {
      namespace: request.namespace || (namespace ?? `/${group}`),
      group,
      deadline,
      read: request,
      connect: async () => {
        const access = await pendingAccess;
        return {
          transport: this.#connection.peek(access) ?? (await this.#connection.get(this.server, access)),
          request: {
            method,
            path: this.server.pathname.replace(/\/$/, "") + path,
            headers: body ? { ...access.headers, accept, "content-type": body.type } : { ...access.headers, accept },
            body: body && JSON.stringify(body.json),
            watch,
          },
        };
      },
    });
  }
}
