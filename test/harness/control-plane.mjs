import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { createCertificate } from "./certificate.mjs";
import { startEtcdProxy } from "./etcd-proxy.mjs";
import { send } from "./http.mjs";
import { freePort, launch, run, scratchFolder, untilReady } from "./processes.mjs";
import { findPrograms } from "./programs.mjs";

export const flags = options => Object.entries(options).map(([name, value]) => `--${name}=${value}`);

/** A client of a control plane, with a scratch folder of its own. */
export function connectTo({ programs, url, token, tls }) {
  const folder = scratchFolder();
  const file = (name, content) => {
    if (content !== undefined) fs.writeFileSync(path.join(folder, name), content);
    return path.join(folder, name);
  };
  const [keyFile, certFile] = [file("tls.key", tls.key), file("tls.crt", tls.cert)];

  /** Calls the API as an administrator. The result has the reply's warnings as a hidden `warnings`. */
  async function api(method, resource, body, type = "application/json") {
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    const { status, text, response } = await send(url + resource, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    if (status >= 300)
      throw Object.assign(new Error(`${method} ${resource}: ${status} ${text.slice(0, 1000)}`), { status });
    const warnings = (response.headersDistinct.warning ?? []).map(header => JSON.parse(header.replace(/^299 - /, "")));
    return Object.defineProperty(JSON.parse(text), "warnings", { value: warnings });
  }

  function writeKubeconfig(name, user = { token }, address = url, context = {}) {
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "test", ...context } }],
      clusters: [{ name: "test", cluster: { server: address, "certificate-authority": certFile } }],
      users: [{ name: "test", user }],
    };
    return file(name, JSON.stringify(config));
  }
  const kubeconfig = writeKubeconfig("kubeconfig");
  const { PATH, GOGC, GOMAXPROCS } = process.env;
  /** For programs that read KUBECONFIG. They get a home of their own, to keep them from the user's. */
  const env = { PATH, GOGC, GOMAXPROCS, HOME: folder, KUBECONFIG: kubeconfig, npm_config_update_notifier: "false" };

  return {
    programs,
    url,
    token,
    tls,
    keyFile,
    certFile,
    kubeconfig,
    env,
    file,
    api,
    writeKubeconfig,
    kubectl: (args, options) => run(programs.kubectl, args, { env, ...options }),
    helm: (args, options) => run(programs.helm, args, { env, ...options }),
  };
}

/** The API server's flags for a plane's certificate and its administrator. */
export const apiServerSecurity = ({ certFile, keyFile, file, token, url }) => ({
  "tls-cert-file": certFile,
  "tls-private-key-file": keyFile,
  "token-auth-file": file("tokens.csv", `${token},admin,admin,system:masters\n`),
  "authorization-mode": "RBAC",
  "service-account-issuer": url,
  "service-account-key-file": keyFile,
  "service-account-signing-key-file": keyFile,
});

/** Throws unless the API server at `url` is ready. */
export async function checkApiReady({ api, token }, url) {
  const ready = await send(`${url}/readyz`, { headers: { authorization: `Bearer ${token}` } });
  if (ready.status !== 200) throw new Error(ready.text);
  await api("GET", "/api/v1/namespaces/default");
}

/**
 * Starts etcd and kube-apiserver on loopback. There is no kubelet, so no Pod runs; test/harness/node has one.
 * `apiServerFlags` are added to the usual ones, or replace them.
 */
export async function startControlPlane({ apiServerFlags } = {}) {
  const programs = await findPrograms();
  const token = randomUUID();
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  const plane = connectTo({ programs, url, token, tls: createCertificate() });
  const { file, certFile } = plane;
  const etcdUrl = `http://127.0.0.1:${await freePort()}`;

  const etcdFlags = {
    "data-dir": file("etcd"),
    "listen-client-urls": etcdUrl,
    "advertise-client-urls": etcdUrl,
    "listen-peer-urls": `http://127.0.0.1:${await freePort()}`,
    "unsafe-no-fsync": true,
  };
  const startEtcd = () => launch(programs.etcd, flags(etcdFlags), { log: file("etcd.log") });
  let etcd = startEtcd();
  const serverFlags = {
    ...apiServerSecurity(plane),
    "etcd-servers": etcdUrl,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "endpoint-reconciler-type": "none",
    // A webhook that is addressed by its Service is then dialled on loopback.
    "service-cluster-ip-range": "127.96.0.0/16",
    // Nothing creates each namespace's default account.
    "disable-admission-plugins": "ServiceAccount",
    ...apiServerFlags,
  };

  async function startServer(changes) {
    const options = { ...serverFlags, ...changes };
    const child = launch(programs["kube-apiserver"], flags(options), { log: file("kube-apiserver.log") });
    await untilReady(child, () => checkApiReady(plane, `https://127.0.0.1:${options["secure-port"]}`));
    return child;
  }
  let server = await startServer();

  async function copyWhileStopped(from, to) {
    await server.stop();
    await etcd.stop("SIGTERM");
    fs.rmSync(file(to), { recursive: true, force: true });
    fs.cpSync(file(from), file(to), { recursive: true });
    etcd = startEtcd();
    server = await startServer();
  }

  return {
    ...plane,
    startControllers(...names) {
      const options = {
        kubeconfig: plane.kubeconfig,
        controllers: names.join(),
        "leader-elect": false,
        "secure-port": 0,
        "root-ca-file": certFile,
      };
      return launch(programs["kube-controller-manager"], flags(options), { log: file("kube-controller-manager.log") });
    },
    /** A second API server on the same etcd, whose watch cache lags from `holdWatches` on. */
    async startSecondServer() {
      const [etcdProxy, otherPort] = [await startEtcdProxy(etcdUrl), await freePort()];
      const child = await startServer({ "etcd-servers": etcdProxy.url, "secure-port": otherPort });
      const stop = () => child.stop().then(etcdProxy.close);
      return { url: `https://127.0.0.1:${otherPort}`, holdWatches: etcdProxy.holdWatches, stop };
    },
    async restartServer() {
      await server.stop();
      server = await startServer();
    },
    backUpEtcd: () => copyWhileStopped("etcd", "etcd-backup"),
    /** Resource versions go back with the data. */
    restoreEtcd: () => copyWhileStopped("etcd-backup", "etcd"),
    stop: () => Promise.all([server.stop(), etcd.stop()]),
  };
}
