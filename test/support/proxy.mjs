import { once } from "node:events";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { loopbackAgent } from "./http.mjs";

/**
 * Stands between a process and the API server, records its requests, and disturbs those for which `fault` returns
 * `{ delayMs }`, `{ after: promise }`, `{ status, headers, body }`, `{ hang }`, `{ reset }` or `{ cut }`.
 */
export async function startProxy(plane) {
  const agent = loopbackAgent({ timeout: 4000 });
  const watches = new Map();
  const proxy = {
    requests: [],
    fault: () => undefined,
    /** Set to a function to see every chunk that the process is sent. */
    onData: undefined,
    connections: { open: 0, peak: 0 },
    dropWatches: (which = () => true) => watches.forEach((record, response) => which(record) && response.destroy()),
  };

  const server = https.createServer({ ...plane.tls, keepAliveTimeout: 120_000 }, async (request, response) => {
    const { method, url, headers } = request;
    const record = { at: performance.now(), method, url, headers, watch: /[?&]watch=true/.test(url) };
    proxy.requests.push(record);
    const fault = proxy.fault(record) || {};
    if (fault.delayMs) await sleep(fault.delayMs);
    await fault.after;
    if (fault.hang) return;
    if (fault.reset) return void response.destroy();
    if (fault.status) return void response.writeHead(fault.status, fault.headers).end(fault.body ?? "injected fault");

    if (record.watch) watches.set(response, record);
    const upstream = https.request(plane.url + url, { method, headers, agent }, reply => {
      record.status = reply.statusCode;
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on("error", () => response.destroy());
      if (fault.cut)
        return void reply.once("data", chunk =>
          response.write(chunk.subarray(0, chunk.length >> 1), () => response.destroy()),
        );
      reply.on("data", chunk => proxy.onData?.(chunk)).pipe(response);
    });
    response.on("close", () => {
      watches.delete(response);
      if (!response.writableEnded) upstream.destroy();
    });
    request.pipe(upstream.on("error", () => response.destroy()));
  });
  server.on("connection", socket => {
    proxy.connections.peak = Math.max(proxy.connections.peak, ++proxy.connections.open);
    socket.on("close", () => proxy.connections.open--);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(proxy, { url: `https://127.0.0.1:${server.address().port}` });
}
