import { KubeConfig } from "@kubernetes/client-node";
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import http from "node:http";
import type { Capability } from "pepr";
import { LineageCapability } from "./capability";

const STORE = {
  apiVersion: "pepr.dev/v1",
  kind: "PeprStore",
  metadata: { uid: "local", resourceVersion: "1" },
  data: {},
};
const LIST = { metadata: STORE.metadata, items: [STORE] };

function answer({ url = "" }: http.IncomingMessage, response: http.ServerResponse): void {
  response.writeHead(200, { "content-type": "application/json" });
  if (url.includes("watch=true")) response.flushHeaders();
  else response.end(JSON.stringify(url.includes("/peprstores/") ? STORE : LIST));
}

/** Pepr waits for a random time of up to 3 s before it reads its store, lest two Pods create it at once. */
function withoutJitter<T>(create: () => T): T {
  const { random } = Math;
  Math.random = () => 0;
  try {
    return create();
  } finally {
    Math.random = random;
  }
}

/**
 * Workaround: calls `create`, which makes the PeprModule, and gives that an empty store on loopback. Pepr serves only
 * once it has read its store, and after one failed request it never does. Lineage stores nothing, and has its own
 * client. A module with any other capability may need the cluster's store, and keeps it.
 */
export async function withLocalStore<T>(capabilities: readonly Capability[], create: () => T): Promise<T> {
  if (!capabilities.every(capability => capability instanceof LineageCapability)) return create();
  const server = http.createServer(answer).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const address = server.address();
  const port = typeof address === "object" ? address?.port : undefined;

  // `K8s()` loads the default kubeconfig anew for each request. Only those that stem from `create` are the store's.
  const inStore = new AsyncLocalStorage<true>();
  const loadFromDefault = Reflect.get(KubeConfig.prototype, "loadFromDefault");
  KubeConfig.prototype.loadFromDefault = function (this: KubeConfig, ...options) {
    if (!inStore.getStore()) return loadFromDefault.apply(this, options);
    const cluster = { name: "local", server: `http://127.0.0.1:${String(port)}`, skipTLSVerify: true };
    // Without a token of its own, it would send the Pod's.
    this.loadFromClusterAndUser(cluster, { name: "local", token: "none" });
  };
  return inStore.run(true, withoutJitter<T>, create);
}
