import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { addAbortSignal } from "node:stream";
import tls from "node:tls";
import { SocksClient } from "socks";
import { basicAuth, USER_AGENT, type Access, type Tunnel } from "../../kube/client/credentials";
import { addressOf } from "../../kube/client/transport/address";
import { tlsOptions } from "../../kube/client/transport/tls";
import type { Proxy } from "./proxy";

type Trust = Pick<Access["tls"], "ca" | "rejectUnauthorized">;

async function connect(proxy: Proxy, trust: Trust, signal: AbortSignal): Promise<net.Socket> {
  const { scheme, address } = proxy;
  const secure = scheme === "https";
  const socket = secure ? tls.connect({ ...address, ...tlsOptions(trust, address.host) }) : net.connect(address);
  try {
    await once(addAbortSignal(signal, socket), secure ? "secureConnect" : "connect");
    return socket;
  } catch (error) {
    // kubectl checks a proxy's certificate against the cluster's authority. Where that fails, Node's own are tried.
    const untrusted = socket instanceof tls.TLSSocket && Boolean(socket.authorizationError);
    if (untrusted && trust.ca) return connect(proxy, { ...trust, ca: undefined }, signal);
    throw error;
  }
}

async function askHttpProxy(socket: net.Socket, { login }: Proxy, server: URL): Promise<void> {
  const target = `${server.hostname}:${addressOf(server).port}`;
  const headers = {
    host: target,
    connection: "keep-alive",
    "user-agent": USER_AGENT,
    ...(login && { "proxy-authorization": basicAuth(`${login.user}:${login.password}`) }),
  };
  const { statusCode = 0 } = await new Promise<http.IncomingMessage>((resolve, reject) =>
    http
      .request({ method: "CONNECT", path: target, headers, createConnection: () => socket })
      .on("connect", resolve)
      .on("error", reject)
      .end(),
  );
  if (statusCode < 200 || statusCode > 299)
    throw new Error(`the proxy answered ${statusCode} ${http.STATUS_CODES[statusCode] ?? ""}`);
}

async function askSocksProxy(socket: net.Socket, { address, login }: Proxy, server: URL): Promise<void> {
  await SocksClient.createConnection({
    command: "connect",
    existing_socket: socket,
    proxy: { type: 5, ...address, userId: login?.user, password: login?.password },
    destination: addressOf(server),
  });
}

/** The proxy resolves the server's name, and TLS runs through it from end to end. */
export const tunnelThrough =
  (proxy: Proxy, server: URL, trust: Trust): Tunnel =>
  async signal => {
    const socket = (await connect(proxy, trust, signal)).setNoDelay();
    try {
      await (proxy.scheme.startsWith("socks") ? askSocksProxy : askHttpProxy)(socket, proxy, server);
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };
