// A cluster of one real node: the control plane, the kubelet, containerd and kube-proxy.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import path from "node:path";
import { createCertificate } from "../certificate.mjs";
import { apiServerSecurity, connectTo, flags, checkApiReady } from "../control-plane.mjs";
import { writeFiles } from "../files.mjs";
import { until } from "../processes.mjs";
import { createRelay } from "../relay.mjs";
import { PAUSE_IMAGE } from "./images.mjs";
import { createMachine } from "./machine.mjs";
import * as settings from "./settings.mjs";

const { API_PORT, API_SERVICE_ADDRESS, NODE_ADDRESS, NODE_NAME, SERVICE_RANGE } = settings;
const ETCD = "http://127.0.0.1:2379";
const BOOT_MS = 300_000;

/** Not the StatefulSets', so that a test can use one as an owner without getting its Pods. */
const CONTROLLERS = [
  ...["deployment", "replicaset", "serviceaccount", "root-ca-cert-publisher", "clusterrole-aggregation"],
  ...["resourcequota", "garbagecollector", "namespace", "endpointslice", "nodelifecycle", "disruption"],
];

/** `onFailure` gets the error of a daemon that ends by itself. `admission` is the API server's AdmissionConfiguration. */
export async function startNode({ tools, images, admission, onFailure }) {
  const machine = createMachine(tools);
  const onDisk = name => path.join(machine.disk, name);
  const relay = createRelay({ path: onDisk("api.sock") });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  const plane = connectTo({
    programs: tools.programs,
    url: `https://127.0.0.1:${relay.address().port}`,
    token: randomUUID(),
    tls: createCertificate({ names: ["127.0.0.1", NODE_ADDRESS, API_SERVICE_ADDRESS] }),
  });
  const kubeconfig = plane.writeKubeconfig("node.kubeconfig", undefined, `https://127.0.0.1:${API_PORT}`);
  writeFiles(machine.disk, {
    "cni/pods.conflist": settings.CNI_CONFIG,
    "kubelet.json": settings.KUBELET_CONFIG,
    "proxy.json": settings.proxyConfig(kubeconfig),
  });
  const containerd = settings.containerdConfig({
    sandboxImage: PAUSE_IMAGE,
    cniPrograms: tools.cni,
    cniSettings: onDisk("cni"),
  });

  /** Runs a daemon until the power is cut. */
  const start = (command, options) =>
    void machine.run(command, ...flags(options)).catch(error => error.status === "power cut" || onFailure(error));

  function startApiServer() {
    start(tools.programs.etcd, { "data-dir": "/var/lib/etcd", "unsafe-no-fsync": true });
    start("kube-apiserver", {
      ...apiServerSecurity(plane),
      "etcd-servers": ETCD,
      "advertise-address": NODE_ADDRESS,
      "secure-port": API_PORT,
      "service-cluster-ip-range": SERVICE_RANGE,
      "kubelet-preferred-address-types": "InternalIP",
      ...(admission && { "admission-control-config-file": plane.file("admission.json", JSON.stringify(admission)) }),
    });
    return until(() => checkApiReady(plane, plane.url), BOOT_MS);
  }

  async function startRuntime(archives) {
    start("containerd", { config: plane.file("containerd.toml", containerd) });
    await until(() => machine.run("ctr", "version"), BOOT_MS);
    for (const archive of archives) await machine.run("ctr", "--namespace=k8s.io", "images", "import", archive);
  }

  /** Everything but kube-proxy. */
  async function boot(archives = []) {
    machine.boot();
    await Promise.all([startRuntime(archives), startApiServer()]);
    const common = { kubeconfig, "leader-elect": false, "secure-port": 0 };
    start("kube-controller-manager", { ...common, controllers: CONTROLLERS.join(), "root-ca-file": plane.certFile });
    start("kube-scheduler", common);
    start("kubelet", { kubeconfig, config: onDisk("kubelet.json"), "node-ip": NODE_ADDRESS });
  }

  /** Ends when the Services have their rules. */
  async function startServiceNetwork() {
    await until(() => plane.api("GET", `/api/v1/nodes/${NODE_NAME}`), BOOT_MS);
    start("kube-proxy", { config: onDisk("proxy.json") });
    const hasRules = `iptables-save -t nat | grep -q ${API_SERVICE_ADDRESS}`;
    await until(() => machine.run("sh", "-c", hasRules), BOOT_MS);
  }

  const node = {
    plane,
    kubeconfig,
    machine,
    boot,
    start,
    startServiceNetwork,
    /** The node reaches a server on this Unix socket at its own loopback's HOST_PORT. */
    hostSocket: onDisk("host.sock"),
    stop: () => machine.destroy().then(() => relay.close()),
  };
  try {
    await boot(images);
    await startServiceNetwork();
    await until(
      async () => assert.equal((await plane.api("GET", `/api/v1/nodes/${NODE_NAME}`)).spec.taints, undefined),
      BOOT_MS,
    );
  } catch (error) {
    await node.stop();
    throw error;
  }
  return node;
}
