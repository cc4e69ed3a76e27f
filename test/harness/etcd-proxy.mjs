import { once } from "node:events";
import http2 from "node:http2";
import { Transform } from "node:stream";

const WATCH = "/etcdserverpb.Watch/Watch";

/**
 * Stands between an API server and etcd. `holdWatches` keeps etcd's events back until the function that it gives is
 * called. Reads and writes pass meanwhile, so the server's watch cache lags while its watches stay open.
 */
export async function startEtcdProxy(etcdUrl) {
  let released = Promise.resolve();
  const gate = () => new Transform({ transform: (chunk, _, done) => void released.then(() => done(null, chunk)) });
  const server = http2.createServer().on("session", session => {
    const etcd = http2.connect(etcdUrl).on("error", () => session.destroy());
    session.on("close", () => etcd.destroy());
    session.on("stream", (front, headers) => {
      if (etcd.destroyed) return void front.destroy();
      const back = etcd.request(headers, { endStream: false });
      let trailers = {};
      back.on("trailers", received => (trailers = received));
      back.on("response", (reply, flags) => {
        if (front.destroyed) return;
        // gRPC sends an early error in the headers alone.
        if (flags & http2.constants.NGHTTP2_FLAG_END_STREAM) return front.respond(reply, { endStream: true });
        front.respond(reply, { waitForTrailers: true });
        front.on("wantTrailers", () => front.sendTrailers(trailers));
        (headers[":path"] === WATCH ? back.pipe(gate()) : back).pipe(front);
      });
      back.on("error", () => front.destroy());
      front.on("error", () => {}).on("close", () => back.close(http2.constants.NGHTTP2_CANCEL));
      front.pipe(back);
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => void server.close(),
    holdWatches() {
      let release;
      released = new Promise(resolve => (release = resolve));
      return release;
    },
  };
}
