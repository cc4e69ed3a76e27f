import { HELM_RELEASE_RECORD } from "../../../lineage/helm-storage";
import type { LineageObject } from "../../../object/object";
import { locateRoot, type Application } from "../../survey/application";

/** The release that a chart's usual labels name. Older charts use `release`. */
export function labelledRelease({ labels, namespace }: LineageObject): Application | undefined {
  const name = labels["app.kubernetes.io/instance"] || labels.release;
  return name ? locateRoot({ ...HELM_RELEASE_RECORD, name, root: "helm" }, namespace) : undefined;
}
