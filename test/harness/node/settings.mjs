// The node's addresses, and the configuration of its daemons. The addresses exist only in its own network namespace.
export const NODE_NAME = "node";
export const NODE_ADDRESS = "10.244.0.1";
export const POD_RANGE = "10.244.0.0/24";
export const SERVICE_RANGE = "10.96.0.0/16";
export const API_SERVICE_ADDRESS = "10.96.0.1";
export const BRIDGE = "cni0";
export const API_PORT = 6443;
/** On the node's loopback. It leads to the Unix socket `host.sock`, on which the harness may listen. */
export const HOST_PORT = 8443;

export const containerdConfig = ({ sandboxImage, cniPrograms, cniSettings }) => `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${sandboxImage}"
disable_apparmor = true
disable_hugetlb_controller = true
# A score below our own would need CAP_SYS_RESOURCE.
restrict_oom_score_adj = true
cni = { bin_dir = "${cniPrograms}", conf_dir = "${cniSettings}" }
`;

export const CNI_CONFIG = {
  cniVersion: "1.0.0",
  name: "pods",
  plugins: [
    {
      type: "bridge",
      bridge: BRIDGE,
      isGateway: true,
      // Under /run, so that a reboot frees every address.
      ipam: { type: "host-local", subnet: POD_RANGE, dataDir: "/run/ipam", routes: [{ dst: SERVICE_RANGE }] },
    },
  ],
};

export const KUBELET_CONFIG = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: "AlwaysAllow" },
  // It then goes on where it may not change a limit of its own process.
  featureGates: { KubeletInUserNamespace: true },
  oomScoreAdj: 0,
  cgroupDriver: "cgroupfs",
  failCgroupV1: false,
  failSwapOn: false,
  resolvConf: "",
  volumePluginDir: "/var/lib/kubelet/volume-plugins",
  // The disk is the machine's, however full it is, and an image could not be pulled again.
  imageGCHighThresholdPercent: 100,
  evictionHard: { "memory.available": "100Mi" },
  // How soon a changed Secret reaches its volume. The default is a minute.
  syncFrequency: "10s",
};

export const proxyConfig = kubeconfig => ({
  apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
  kind: "KubeProxyConfiguration",
  clientConnection: { kubeconfig },
  mode: "iptables",
  clusterCIDR: POD_RANGE,
  oomScoreAdj: 0,
  // Zero leaves each of these settings alone. Some are the machine's.
  conntrack: { maxPerCore: 0, min: 0, tcpEstablishedTimeout: "0s", tcpCloseWaitTimeout: "0s" },
});
