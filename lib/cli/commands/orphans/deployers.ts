// What every Argo CD Application and Kustomization deploys. An object's own labels may name one that has handed it on.
import type { GroupKind } from "../../../object/identity";
import { ARGOCD_APPLICATION, KUSTOMIZATION } from "../../../object/kinds";
import { getOrAdd } from "../../../object/maps";
import { locationKey, type Locatable } from "../../source/located";
import type { ListedObject } from "../../source/source";
import type { Records } from "../../survey/records";

export class Deployers {
  readonly #deployed = new Set<string>();
  readonly #toPrune = new Map<string, ListedObject>();
  /** By each namespace that they deploy to, and all of them under `undefined`. */
  readonly #failing = new Map<string | undefined, ListedObject[]>();
  /** The kinds that could not be listed. */
  readonly unlisted: GroupKind[] = [];

  static async of(records: Records): Promise<Deployers> {
    const deployers = new Deployers();
    for (const kind of [ARGOCD_APPLICATION, KUSTOMIZATION]) {
      const index = await records.byName(kind);
      if ("status" in index) deployers.unlisted.push(kind);
      else for (const record of [...index.values()].flat()) deployers.#add(record);
    }
    return deployers;
  }

  #add(record: ListedObject): void {
    const { objects = [], toPrune = [], failing, targetNamespace } = record.details?.deployed ?? {};
    for (const key of objects) this.#deployed.add(key);
    for (const key of toPrune) this.#toPrune.set(key, record);
    if (!failing) return;
    for (const namespace of new Set([undefined, targetNamespace, ...objects.map(key => key.split("/")[0])]))
      getOrAdd(this.#failing, namespace, () => []).push(record);
  }

  deploys(object: Locatable): boolean {
    return this.#deployed.has(locationKey(object));
  }

  /** The Application that tracks this object, and whose source no longer has it. */
  prunerOf(object: Locatable): ListedObject | undefined {
    return this.#toPrune.size > 0 ? this.#toPrune.get(locationKey(object)) : undefined;
  }

  /** Those that could not read or apply their source, and that deploy to this namespace, or to any. */
  failingIn(namespace: string | undefined): ListedObject[] {
    return this.#failing.get(namespace) ?? [];
  }
}
