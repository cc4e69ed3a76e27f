const DEFAULT_PORTS: Readonly<Record<string, number>> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;

export interface Address {
  /** An IPv6 address has no brackets here. */
  readonly host: string;
  readonly port: number;
}

export const addressOf = ({ hostname, port, protocol }: URL): Address => ({
  host: hostname.replace(/^\[|\]$/g, ""),
  port: port ? Number(port) : (DEFAULT_PORTS[protocol] ?? SOCKS_PORT),
});
