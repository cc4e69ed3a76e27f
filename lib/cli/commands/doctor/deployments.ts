import type { Api } from "../../../kube/client/fetch-object";
import type { ClusterType } from "../../../lineage/rules";
import type { Failure, MISSING } from "../../../object/failure";
import { POD } from "../../../object/kinds";
import { toObject } from "../../../object/object";
import { MODULE, MODULE_NAMESPACE, VERSION_LABEL, WATCHER } from "../../../settings/install";
import { readSettings, SettingsError, warnOfUnknownSettings, type Settings } from "../../../settings/settings";
import { abbreviate, count } from "../../print/format";
import { listDecoded } from "../../source/cluster";
import { deploymentNamed } from "../../source/settings";
import type { Install } from "./install";
import { readInstalled, type Installed } from "./installed";
import { fault, ok, readFailed, warning, type CheckResult } from "./result";

export interface Deployment {
  readonly name: string;
  readonly lookup: Installed | typeof MISSING | Failure;
  readonly installed: Installed | undefined;
  /** The defaults, unless its own could be read. */
  readonly settings: Settings;
  readonly settingsError?: string;
}

const KUBECTL = `kubectl -n ${MODULE_NAMESPACE}`;

/** The process's own LINEAGE_* variables play no part here: the install is checked as it is. */
export async function readDeployment(api: Api, name: string, clusterType: ClusterType): Promise<Deployment> {
  const lookup = await readInstalled(api, name);
  const installed = lookup.status === "found" ? lookup : undefined;
  try {
    return { name, lookup, installed, settings: readSettings(installed?.environment ?? {}, clusterType) };
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    return { name, lookup, installed, settings: readSettings({}, clusterType), settingsError: error.message };
  }
}

function fixForRefusedPods(reason: string, { priorityClass }: Installed, install: Install): string {
  if (reason.includes("security context constraint"))
    return "OpenShift chooses the Pods' user. Add the component openshift: see docs/platforms.md.";
  if (!reason.includes("insufficient quota to match these scopes"))
    return "Change the quota, policy or object that this reason names. Kubernetes then tries again by itself.";
  const limit = `The cluster admits Pods of class ${priorityClass} only under a ResourceQuota for it, as GKE does.`;
  return install.kind === "gitops"
    ? `${limit} This release's manifests have one. ${install.reinstall}`
    : `${limit} Create one in ${MODULE_NAMESPACE}: see "A Deployment without Pods" in docs/troubleshooting.md.`;
}

function checkReadiness(name: string, installed: Installed, install: Install): CheckResult {
  const { replicas: wanted, readyReplicas: ready, pods, replicaFailure } = installed;
  const message = `${name} has ${ready} of ${wanted} replicas ready`;
  const report = ready === 0 ? fault : warning;
  if (wanted === 0) return fault(message, `${KUBECTL} scale deployment/${name} --replicas=1`);
  // Old Pods may all be ready while a rollout cannot make its new ones.
  if (replicaFailure)
    return report(
      `${message}, and cannot create Pods: ${replicaFailure}`,
      fixForRefusedPods(replicaFailure, installed, install),
    );
  if (ready >= wanted) return ok(message);
  return pods === 0
    ? report(`${message}, and no Pods`, `See why: ${KUBECTL} describe deployments,replicasets -l app=${name}`)
    : report(message, `See why: ${KUBECTL} describe pods -l app=${name}`);
}

export function checkDeployment({ name, lookup, settingsError }: Deployment, install: Install): CheckResult[] {
  if (lookup.status === "failed") return [readFailed(deploymentNamed(name), lookup)];
  if (lookup.status === "missing")
    return install.kind === "dev"
      ? []
      : [fault(`there is no Deployment ${MODULE_NAMESPACE}/${name}`, install.reinstall)];
  if (settingsError) return [fault(`${name} cannot start: ${settingsError}`, "Correct the variable.")];
  return [checkReadiness(name, lookup, install)];
}

export const checkSettingNames = ({ name, installed }: Deployment): CheckResult[] =>
  warnOfUnknownSettings(installed?.environment ?? {}).map(message =>
    warning(`${name}: ${message}`, "Rename or remove the variable."),
  );

/** The Deployment says which version is wanted. After an upgrade that failed, its Pods run another. */
export async function checkVersion(api: Api, { installed }: Deployment): Promise<CheckResult[]> {
  if (!installed) return [];
  const { version } = installed;
  if (!version) return [ok("the install has no version label: it is from Pepr's own manifests")];

  const pods = await listDecoded(api, POD, json => toObject(json, new Set()), {
    namespace: MODULE_NAMESPACE,
    labelSelector: `app in (${MODULE},${WATCHER}),${VERSION_LABEL}!=${version}`,
  });
  const others = Array.isArray(pods) ? pods.filter(({ terminating }) => !terminating) : [];
  if (others.length === 0) return [ok(`version ${version} is installed`)];
  const running = abbreviate(others.map(({ labels }) => labels[VERSION_LABEL] ?? "an older one"));
  return [
    warning(
      `version ${version} is installed, but ${running} still runs in ${count(others.length, "Pod")}`,
      `If the rollout does not end, see why: kubectl -n ${MODULE_NAMESPACE} describe pods -l ${VERSION_LABEL}=${version}`,
    ),
  ];
}
