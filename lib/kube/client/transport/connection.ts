import { once } from "node:events";
import { addAbortSignal } from "node:stream";
import tls from "node:tls";
import type { Clock } from "../../clock";
import type { Access } from "../credentials";
import { addressOf } from "./address";
import { Http1 } from "./http1";
import { Http2 } from "./http2";
import { tlsOptions } from "./tls";
import type { Transport } from "./transport";

async function handshake(server: URL, access: Access, signal: AbortSignal): Promise<tls.TLSSocket> {
  const address = addressOf(server);
  const socket = tls.connect({
    ...tlsOptions(access.tls, address.host),
    ...address,
    socket: access.tunnel && (await access.tunnel(signal)),
    ALPNProtocols: ["h2", "http/1.1"],
  });
  await once(addAbortSignal(signal, socket), "secureConnect");
  return socket;
}

/** Keeps one transport to the server: HTTP/2 where it is offered. It connects when first asked, and after a loss. */
export class Connection {
  #current: { readonly transport: Transport; readonly access: Access } | undefined;
  #connecting: Promise<Transport> | undefined;
  #attempt: AbortController | undefined;
  #closed = false;

  constructor(
    private readonly clock: Clock,
    private readonly timeoutMs: number,
  ) {}

  /** The transport, if there is one that was made with this client certificate. */
  peek(access: Access): Transport | undefined {
    const current = this.#current;
    if (!current?.transport.usable) return undefined;
    return current.access === access || String(current.access.tls.cert) === String(access.tls.cert)
      ? current.transport
      : undefined;
  }

  async get(server: URL, access: Access): Promise<Transport> {
    if (this.#closed) throw new Error("the client is closed");
    return (
      this.peek(access) ??
      (this.#connecting ??= this.#connect(server, access)
        .then(transport => {
          // After a GOAWAY the old one finishes its requests and then ends by itself.
          if (this.#current?.transport.usable) this.#current.transport.close();
          this.#current = { transport, access };
          return transport;
        })
        .finally(() => (this.#connecting = undefined)))
    );
  }

  get pings(): boolean {
    return this.#current?.transport.pings ?? false;
  }

  /** Ends every request and watch. The next one connects again. */
  drop(): void {
    this.#current?.transport.close();
    this.#current = undefined;
  }

  close(): void {
    this.#closed = true;
    this.drop();
    this.#attempt?.abort(new Error("the client is closed"));
  }

  async #connect(server: URL, access: Access): Promise<Transport> {
    if (access.agent || server.protocol === "http:") return new Http1(server, access);
    const attempt = (this.#attempt = new AbortController());
    const cancel = this.clock.after(this.timeoutMs, () => attempt.abort(new Error("no connection in time")));
    let socket: tls.TLSSocket;
    try {
      socket = await handshake(server, access, attempt.signal);
    } catch (error) {
      throw attempt.signal.aborted ? attempt.signal.reason : error;
    } finally {
      cancel();
      this.#attempt = undefined;
    }
    if (socket.alpnProtocol === "h2") return new Http2(server, socket, this.clock, this.timeoutMs);
    socket.destroy();
    return new Http1(server, access);
  }
}
