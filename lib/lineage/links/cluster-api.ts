import { foreignMachineNamespace } from "./capk";
import { namedLink } from "./named";

/** Cluster API providers label their Services, Secrets and disks with the cluster, and often set no owner. */
export const clusterApiLink = namedLink(
  "cluster-api",
  { source: "label", key: "cluster.x-k8s.io/cluster-name", to: { group: "cluster.x-k8s.io", kind: "Cluster" } },
  object => {
    const namespace = foreignMachineNamespace(object);
    return namespace ? { refusal: `the VM's machine is in another namespace, ${namespace}` } : {};
  },
);
