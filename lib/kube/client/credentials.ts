import type http from "node:http";
import type { Socket } from "node:net";
import type { Clock } from "../clock";
import type { TlsSettings } from "./transport/tls";

const REFRESH_MS = 30_000;

export const USER_AGENT = "pepr-lineage";

/** Opens a connection to the API server through a proxy. The signal ends it. */
export type Tunnel = (signal: AbortSignal) => Promise<Socket>;

/** How to reach the API server and be known to it. */
export interface Access {
  readonly headers: http.OutgoingHttpHeaders;
  readonly tls: TlsSettings;
  /** Makes every connection itself, which limits the client to HTTP/1.1. */
  readonly agent?: http.Agent | undefined;
  readonly tunnel?: Tunnel | undefined;
}

export interface AccessSource {
  readonly server: URL;
  load(): Promise<Access>;
}

export const basicAuth = (pair: string): string => `Basic ${Buffer.from(pair).toString("base64")}`;

/** Credentials, loaded once and again when they are old or refused: tokens rotate. */
export class Credentials {
  #server: URL | undefined;
  #access: Promise<Access> | undefined;
  #loadedAt = 0;

  constructor(
    private readonly source: AccessSource,
    private readonly clock: Clock,
  ) {}

  get server(): URL {
    return (this.#server ??= this.source.server);
  }

  get(): Promise<Access> {
    if (!this.#access || this.clock.now() - this.#loadedAt > REFRESH_MS) {
      this.#loadedAt = this.clock.now();
      this.#access = this.source.load();
      this.#access.catch(() => (this.#access = undefined));
    }
    return this.#access;
  }

  /** Call after a 401. Requests refused together cause one reload. */
  discard(refused: Promise<Access>): void {
    if (this.#access === refused) this.#access = undefined;
  }
}
