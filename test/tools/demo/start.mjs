import { startControlPlane } from "../../harness/control-plane.mjs";
import { findPrograms } from "../../harness/programs.mjs";
import { installCozystack } from "../../harness/tenant.mjs";
import { NAMESPACE } from "./objects.mjs";

const stop = what => error => {
  console.error(`${what}${error.message}`);
  process.exit(1);
};

export async function startDemoCluster() {
  await findPrograms().catch(stop(""));
  console.error("Starting etcd and kube-apiserver on loopback...");
  const plane = await startControlPlane().catch(
    stop("The local API server did not start, perhaps as this machine is too busy: "),
  );
  await installCozystack(plane, ["Application"]);
  return plane;
}

export function printHowToExplore(plane, settings) {
  const exports = Object.entries({ KUBECONFIG: plane.kubeconfig, ...settings }).map(pair => pair.join("="));
  console.log(`The cluster stays up until Ctrl-C. In another terminal:

  export ${exports.join(" ")}
  ${plane.programs.kubectl} get pods,secrets -n ${NAMESPACE} --show-labels
  npx pepr-lineage audit -n ${NAMESPACE}
`);
}
