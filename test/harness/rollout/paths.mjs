// Each path changes an install on a node of its own, under a steady stream of writes, and gives the counts of those.
import { buildImages } from "../node/images.mjs";
import { findNodeTools, findPolicyController } from "../node/tools.mjs";
import { withCluster } from "./cluster.mjs";
import { firewall } from "./firewall.mjs";
import {
  adoption,
  fromCozystack,
  fromPeprDeploy,
  LIMIT_CRITICAL_PODS,
  peprDeployAlone,
  uninstall,
} from "./installs.mjs";
import { powerCut } from "./power-cut.mjs";
import { failedUpgrade, rollout, upgrade } from "./upgrades.mjs";

/** Gives what each path takes, or the `reason` that no node can run here. */
export async function prepareNodes() {
  const { tools, reason } = await findNodeTools();
  return tools ? { tools, images: await buildImages(tools), policyController: findPolicyController() } : { reason };
}

/** Why a path cannot run, if it cannot. */
export const whySkipped = (name, { reason, policyController }) =>
  reason ?? (name === "firewall" && !policyController ? "Go could not build kube-router" : undefined);

export const PATHS = {
  "power-cut": options => withCluster(options, powerCut),
  adoption: options => withCluster({ ...options, admission: LIMIT_CRITICAL_PODS }, adoption),
  rollout: options => withCluster(options, rollout),
  "pepr-deploy": options => withCluster(options, fromPeprDeploy),
  "pepr-deploy-alone": options => withCluster({ ...options, cozystack: false }, peprDeployAlone),
  cozystack: options => withCluster(options, fromCozystack),
  "failed-upgrade": options => withCluster(options, failedUpgrade),
  upgrade: options => withCluster(options, upgrade),
  uninstall: options => withCluster(options, uninstall),
  firewall: options => withCluster(options, firewall(options.policyController)),
};
