import { BlockList, isIP } from "node:net";
import { unescape } from "node:querystring";
import { domainToASCII } from "node:url";
import { addressOf, type Address } from "../../kube/client/transport/address";
import type { Environment } from "../../settings/settings";
import { CliError } from "../errors";

const LOOPBACK = ["127.0.0.0/8", "::1"];

const familyOf = (ip: string): "ipv4" | "ipv6" => (isIP(ip) === 6 ? "ipv6" : "ipv4");

function isInSubnet(host: string, network: string, prefix?: number): boolean {
  const bits = isIP(network) === 6 ? 128 : 32;
  if (!isIP(host) || !isIP(network) || (prefix ?? bits) > bits) return false;
  // BlockList would find every IPv4 address in ::/0, and Go does not.
  if (isIP(host) === 4 && isIP(network) === 6) return false;
  const subnet = new BlockList();
  subnet.addSubnet(network, prefix ?? bits, familyOf(network));
  return subnet.check(host, familyOf(host));
}

function matches(entry: string, { host, port }: Address): boolean {
  if (entry === "*") return true;
  const [, network, prefix] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInSubnet(host, network, Number(prefix));

  const [, name = entry, onlyPort] = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:]+):(\d*)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  if (isIP(name) || isIP(host)) return isInSubnet(host, name);

  const [, onlyBelow, written = ""] = /^(\*?\.)?(.*)$/s.exec(name) ?? [];
  const domain = domainToASCII(written);
  return domain !== "" && (host.endsWith(`.${domain}`) || (!onlyBelow && host === domain));
}

/** The rules of Go's `httpproxy` package, which kubectl follows. */
export const bypassesProxy = (server: Address, noProxy: string): boolean =>
  server.host === "localhost" || [...LOOPBACK, ...noProxy.split(",")].some(entry => matches(entry.trim(), server));

const SCHEMES = ["http", "https", "socks5", "socks5h"] as const;

export interface Proxy {
  readonly scheme: (typeof SCHEMES)[number];
  readonly address: Address;
  readonly login: { readonly user: string; readonly password: string } | undefined;
  /** For messages: its URL without the login, and where it was set. */
  readonly description: string;
}

function parseProxy(value: string, setting: string): Proxy {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  const scheme = SCHEMES.find(name => url?.protocol === `${name}:`);
  // After an unescaped / ? or # in a password, the start of the login would be taken for the host, and be printed.
  if (!url?.hostname || !scheme || `${url.pathname}${url.search}${url.hash}`.includes("@"))
    throw new CliError(
      `${setting} is not a proxy's URL: write http://, https:// or socks5://, then [USER:PASSWORD@]HOST[:PORT], ` +
        "with the user and the password percent-encoded",
    );
  const { username, password } = url;
  return {
    scheme,
    address: addressOf(url),
    login: username || password ? { user: unescape(username), password: unescape(password) } : undefined,
    description: `${scheme}://${url.host} (${setting})`,
  };
}

/** As in kubectl, a kubeconfig's `proxy-url` comes first, and NO_PROXY does not apply to it. */
export function findProxy(server: URL, proxyUrl: string | undefined, env: Environment): Proxy | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "the kubeconfig's proxy-url");
  const upper = server.protocol === "http:" ? "HTTP_PROXY" : "HTTPS_PROXY";
  const variable = env[upper] ? upper : upper.toLowerCase();
  const value = env[variable];
  if (!value || bypassesProxy(addressOf(server), env.NO_PROXY || env.no_proxy || "")) return undefined;
  return parseProxy(value.includes("://") ? value : `http://${value}`, variable);
}
