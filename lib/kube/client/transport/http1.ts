import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import tls from "node:tls";
import { callbackify } from "node:util";
import type { Access, Tunnel } from "../credentials";
import { addressOf } from "./address";
import { tlsOptions } from "./tls";
import type { HttpRequest, Listener, Transport } from "./transport";

const POOL_SIZE = 12;
/** An idle connection may have died in silence, so a request takes none that is older. */
const IDLE_MS = 4000;
/** In place of pings. Node then sends ten probes, a second apart. */
const TCP_KEEP_ALIVE_MS = 1000;

/** For a proxy, or a server, that has no HTTP/2. */
export class Http1 implements Transport {
  readonly limits = { total: POOL_SIZE, perFlow: POOL_SIZE / 3 };
  readonly pings = false;
  readonly #protocol: typeof http | typeof https;
  readonly #pool: http.Agent;
  readonly #closed = new AbortController();

  constructor(
    private readonly server: URL,
    private readonly access: Access,
  ) {
    this.#protocol = server.protocol === "http:" ? http : https;
    this.#pool = new this.#protocol.Agent({ keepAlive: true, maxSockets: POOL_SIZE, timeout: IDLE_MS });
    setMaxListeners(0, this.#closed.signal);
    if (access.tunnel) this.#connectThrough(access.tunnel);
  }

  get usable(): boolean {
    return !this.#closed.signal.aborted;
  }

  #connectThrough(tunnel: Tunnel): void {
    const { signal } = this.#closed;
    const open = async (options: tls.ConnectionOptions): Promise<Socket> => {
      const socket = await tunnel(signal);
      return this.#protocol === http ? socket : tls.connect({ ...options, socket });
    };
    // Node's types lack this form, which returns nothing and only calls back.
    Object.assign(this.#pool, { createConnection: callbackify(open) });
  }

  send({ method, path, headers, body, watch }: HttpRequest, listener: Listener): (reason: Error) => void {
    const agent = this.access.agent ?? (watch && !this.access.tunnel ? false : this.#pool);
    const outgoing = this.#protocol.request(this.server, {
      ...tlsOptions(this.access.tls, addressOf(this.server).host),
      agent,
      method,
      path,
      headers,
      signal: this.#closed.signal,
    });
    outgoing.setSocketKeepAlive(true, TCP_KEEP_ALIVE_MS);
    let answered = false;
    outgoing.on("response", response => {
      answered = true;
      response.on("error", error => listener.onError(error, false));
      listener.onResponse({
        code: response.statusCode ?? 0,
        retryAfter: response.headers["retry-after"],
        warnings: response.headers.warning ? response.headersDistinct.warning : undefined,
        body: response,
        isWhole: () => response.complete,
      });
    });
    outgoing.on("error", (error: NodeJS.ErrnoException) => {
      // The server may close an idle connection just as it is taken from the pool, and a silent watch has us close all.
      const wasClosed = (outgoing.reusedSocket && error.code === "ECONNRESET") || !this.usable;
      listener.onError(error, wasClosed && !answered && method === "GET");
    });
    outgoing.end(body);
    return reason => outgoing.destroy(reason);
  }

  close(): void {
    this.#closed.abort();
    this.#pool.destroy();
  }
}
