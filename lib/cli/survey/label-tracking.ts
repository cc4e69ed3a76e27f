// Argo CD before 3.0 tracks by a label that any chart may set, so the label alone names no Application.
import { TRACKING_ID } from "../../lineage/roots";
import { ARGOCD_APPLICATION } from "../../object/kinds";
import { getOrAdd } from "../../object/maps";
import type { LineageObject } from "../../object/object";
import { abbreviate } from "../print/format";
import { locationKey } from "../source/located";
import type { Records } from "./records";

const INSTANCE_LABELS = ["app.kubernetes.io/instance", "argocd.argoproj.io/instance"];

/** Notices the objects that an Application lists as its own, and that have only its label. */
export class LabelTracking {
  /** The `locationKey` of some objects, by the Application that their label would name. */
  readonly #suspects = new Map<string, Set<string>>();

  add(object: LineageObject): void {
    if (object.owners.length > 0 || TRACKING_ID in object.annotations) return;
    for (const name of INSTANCE_LABELS.flatMap(key => object.labels[key]?.split("_").at(-1) ?? []))
      getOrAdd(this.#suspects, name, () => new Set()).add(locationKey(object));
  }

  async advise(records: Records): Promise<string | undefined> {
    const applications = this.#suspects.size > 0 ? await records.byName(ARGOCD_APPLICATION) : undefined;
    if (!applications || "status" in applications) return undefined;
    const names = [...this.#suspects]
      .filter(([name, keys]) =>
        applications.get(name)?.some(({ details }) => details?.deployed?.objects.some(key => keys.has(key))),
      )
      .map(([name]) => name);
    if (names.length === 0) return undefined;
    return (
      `Argo CD tracks ${abbreviate(names)} by label, so their objects are not counted under them. ` +
      "Set application.resourceTrackingMethod: annotation in the ConfigMap argocd-cm, and sync"
    );
  }
}
