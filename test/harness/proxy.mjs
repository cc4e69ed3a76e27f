import { once } from "node:events";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { loopbackAgent } from "./http.mjs";

const HOP_BY_HOP = /^(:|host$|connection$|keep-alive$|transfer-encoding$)/;
const endToEnd = headers => Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
/** Without an error, HTTP/2 would end the stream as if it were whole. */
const reset = response => response.destroy(new Error("reset"));

/**
 * Speaks HTTP/2 and HTTP/1.1, or with `http1` only the latter. Stands between a process and the API server, records its requests, and disturbs those for which `fault` returns
 * `{ delayMs }`, `{ after: promise }`, `{ status, headers, body }`, `{ hang }`, `{ reset }` or `{ cut }`.
 */
export async function startProxy(plane, { http1 = false, tls = plane.tls } = {}) {
  const agent = loopbackAgent({ timeout: 4000 });
  const watches = new Map();
  const sockets = new Map();
  const sessions = new Set();
  const proxy = {
    /** The API server that new requests go to. */
    upstream: plane.url,
    requests: [],
    fault: () => undefined,
    /** Set to a function to see every chunk that the process is sent. */
    onData: undefined,
    connections: { open: 0, peak: 0 },
    /** The connections that are open now carry nothing more, and are not closed. */
    freezeConnections({ onlyRequests = false } = {}) {
      for (const [front, back] of sockets)
        for (const socket of onlyRequests ? [front] : [front, back]) socket.unpipe().pause();
    },
    closeConnections: () => sockets.forEach((_, socket) => socket.end()),
    goAway: () => sessions.forEach(session => session.close()),
    dropWatches: (which = () => true) => watches.forEach((record, response) => which(record) && reset(response)),
  };

  const createServer = http1 ? https.createServer : http2.createSecureServer;
  const server = createServer({ ...tls, keepAliveTimeout: 120_000, allowHTTP1: true }, async (request, response) => {
    const { method, url } = request;
    const headers = endToEnd(request.headers);
    const record = { at: performance.now(), method, url, headers, watch: /[?&]watch=true/.test(url) };
    proxy.requests.push(record);
    const fault = proxy.fault(record) || {};
    if (fault.delayMs) await sleep(fault.delayMs);
    await fault.after;
    if (fault.hang || response.stream?.destroyed) return;
    if (fault.reset) return void reset(response);
    if (fault.status) return void response.writeHead(fault.status, fault.headers).end(fault.body ?? "injected fault");

    if (record.watch) watches.set(response, record);
    const upstream = https.request(proxy.upstream + url, { method, headers, agent }, reply => {
      record.status = reply.statusCode;
      if (response.stream?.destroyed) return void reply.destroy();
      response.writeHead(reply.statusCode, endToEnd(reply.headers)).flushHeaders();
      reply.on("error", () => reset(response));
      if (fault.cut)
        return void reply.once("data", chunk =>
          response.write(chunk.subarray(0, chunk.length >> 1), () => reset(response)),
        );
      reply.on("data", chunk => proxy.onData?.(chunk)).pipe(response);
    });
    response.on("close", () => {
      watches.delete(response);
      if (!response.writableEnded) upstream.destroy();
    });
    request.pipe(upstream.on("error", () => reset(response)));
  });
  server.on("session", session => sessions.add(session.on("close", () => sessions.delete(session))));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const front = net.createServer({ noDelay: true }, socket => {
    const inner = net.connect({ port: server.address().port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [socket, inner],
      [inner, socket],
    ])
      from
        .on("error", () => to.destroy())
        .on("close", () => to.end())
        .pipe(to);
    sockets.set(socket, inner);
    proxy.connections.peak = Math.max(proxy.connections.peak, ++proxy.connections.open);
    socket.on("close", () => (sockets.delete(socket), proxy.connections.open--));
  });
  await once(front.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(proxy, { url: `https://127.0.0.1:${front.address().port}` });
}
