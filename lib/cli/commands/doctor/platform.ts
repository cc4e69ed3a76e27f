// Which Kubernetes this is, and what that means for the install.
import type { VersionInfo } from "@kubernetes/client-node";
import type { Api } from "../../../kube/client/fetch-object";
import { toFailure } from "../../../kube/client/reply";
import type { ClusterType } from "../../../lineage/rules";
import { decoder, textOrEmpty, unchecked, type ShapeOf } from "../../../object/decode";
import type { Failure } from "../../../object/failure";
import { NODE } from "../../../object/kinds";
import type { LineageObject } from "../../../object/object";
import { FARGATE_PORT, OPEN_PORT } from "../../../settings/endpoints";
import type { ClusterApi } from "../../connect/connect";
import { clusterTypeOf, groupNames, listDecoded } from "../../source/cluster";
import { listNamespaces } from "./modes";
import { checkFailed, fault, ok, type CheckResult } from "./result";

/** Match conditions became stable in this release. */
const OLDEST_MINOR = 30;

interface Signs {
  readonly gitVersion: string;
  readonly host: string;
  readonly groups: readonly string[];
  readonly namespaces: readonly LineageObject[];
  readonly hasFargateNodes: boolean;
}

export interface Platform {
  readonly name: string;
  readonly isRecognised: (signs: Signs) => boolean;
  /** The folder under `components/` that it needs, and why. */
  readonly component?: { readonly name: string; readonly reason: string };
  /** What keeps its API server from the ports of a Pod, other than the component's. */
  readonly firewall?: { readonly name: string; readonly openPort: number };
}

const PLATFORMS: readonly Platform[] = [
  {
    name: "EKS with Fargate nodes",
    isRecognised: ({ hasFargateNodes }) => hasFargateNodes,
    component: { name: "eks-fargate", reason: `serves on port ${FARGATE_PORT}, as a kubelet holds ${OPEN_PORT} there` },
    firewall: { name: "a security group", openPort: FARGATE_PORT },
  },
  {
    name: "EKS",
    isRecognised: ({ gitVersion }) => gitVersion.includes("-eks-"),
    component: { name: "eks", reason: `serves on port ${OPEN_PORT}, which the API server can reach` },
    firewall: { name: "the nodes' security group", openPort: OPEN_PORT },
  },
  {
    name: "GKE",
    isRecognised: ({ gitVersion }) => gitVersion.includes("-gke."),
    component: { name: "gke", reason: `serves on port ${OPEN_PORT}, which the API server can reach` },
    firewall: { name: "the VPC firewall of a private cluster", openPort: OPEN_PORT },
  },
  {
    name: "OpenShift",
    isRecognised: ({ groups }) => groups.includes("security.openshift.io"),
    component: { name: "openshift", reason: "lets OpenShift choose the Pods' user" },
  },
  {
    name: "AKS",
    isRecognised: ({ host, namespaces }) =>
      host.endsWith(".azmk8s.io") ||
      namespaces.some(({ labels }) => labels["kubernetes.azure.com/managedby"] === "aks"),
  },
];

const decodeVersion = decoder({ gitVersion: textOrEmpty } satisfies ShapeOf<VersionInfo>);

export async function readKubernetesVersion({ client }: Api): Promise<string | Failure> {
  const reply = await client.request({ path: "/version" });
  return reply.status === "answered" && reply.code === 200 ? decodeVersion(reply.json).gitVersion : toFailure(reply);
}

export const recognisePlatform = (signs: Signs): Platform | undefined =>
  PLATFORMS.find(({ isRecognised }) => isRecognised(signs));

export function checkKubernetesVersion(gitVersion: string | Failure): CheckResult {
  if (typeof gitVersion !== "string")
    return checkFailed(`could not read the version: ${gitVersion.detail}`, gitVersion);
  const minor = Number(/^v?1\.(\d+)/.exec(gitVersion)?.[1]);
  return minor < OLDEST_MINOR
    ? fault(
        `Kubernetes ${gitVersion} is too old for the manifests`,
        `Upgrade the cluster to 1.${OLDEST_MINOR} or later.`,
      )
    : ok(`Kubernetes ${gitVersion}`);
}

export function describePlatform(platform: Platform | undefined): CheckResult {
  if (!platform) return ok("not EKS, GKE, AKS or OpenShift, so no platform component is needed");
  const { name, component } = platform;
  return ok(
    component ? `${name}: the component ${component.name} ${component.reason}` : `${name}, which needs no component`,
  );
}

/** Absent where no firewall is known to block this port. */
export function fixForFirewall(platform: Platform | undefined, port: number): string | undefined {
  if (!platform?.firewall || !platform.component || port === platform.firewall.openPort) return undefined;
  if (port === OPEN_PORT)
    return `On ${platform.name}, a kubelet holds port ${port}. Use the component ${platform.component.name} instead of eks.`;
  return (
    `On ${platform.name}, ${platform.firewall.name} usually keeps the API server from port ${port}. Open that port, or add ` +
    `the component ${platform.component.name}: see docs/platforms.md.`
  );
}

export interface ClusterFacts {
  readonly clusterType: ClusterType;
  readonly gitVersion: string | Failure;
  readonly groups: readonly string[];
  readonly namespaces: LineageObject[] | Failure;
  readonly platform: Platform | undefined;
}

export async function readClusterFacts(api: ClusterApi, wantedNamespace: string | undefined): Promise<ClusterFacts> {
  const [clusterType, gitVersion, groups, namespaces, fargateNodes] = await Promise.all([
    clusterTypeOf(api),
    readKubernetesVersion(api),
    groupNames(api),
    listNamespaces(api, wantedNamespace),
    listDecoded(api, NODE, unchecked, { labelSelector: "eks.amazonaws.com/compute-type=fargate" }),
  ]);
  const platform = recognisePlatform({
    gitVersion: typeof gitVersion === "string" ? gitVersion : "",
    host: api.client.server.hostname,
    groups,
    namespaces: Array.isArray(namespaces) ? namespaces : [],
    hasFargateNodes: Array.isArray(fargateNodes) && fargateNodes.length > 0,
  });
  return { clusterType, gitVersion, groups, namespaces, platform };
}
