// Kustomize patches for the module's Pods. The components are made of them, and so is the file that `doctor` prints.
import { dumpYaml } from "../object/yaml";
import { MODULE, MODULE_NAMESPACE, WATCHER } from "./install";

const CONTAINERS = { [MODULE]: "server", [WATCHER]: "watcher" };

/** A strategic merge patch for the Pods of each Deployment. */
export const podPatches = (container: object, pod: object = {}): object[] =>
  Object.entries(CONTAINERS).map(([deployment, name]) => ({
    patch: dumpYaml({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: deployment, namespace: MODULE_NAMESPACE },
      spec: { template: { spec: { ...pod, containers: [{ name, ...container }] } } },
    }),
  }));
