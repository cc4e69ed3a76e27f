import { omit } from "ramda";
import type { LineageObject } from "../../object/object";
import { HELM_KEYS } from "../helm-storage";
import type { Reader } from "../reader";
import { readRoot } from "./deployer";
import type { Heir, Reading } from "./source";

export const withoutHelmKeys = (revision: LineageObject): LineageObject => ({
  ...revision,
  labels: omit(HELM_KEYS, revision.labels),
});

/** The newest revision in Helm's storage. */
export async function fromRelease(heir: Heir, reader: Reader): Promise<Reading> {
  const reading = await readRoot(heir, reader, ["helm"]);
  return { ...reading, objects: reading.objects.map(withoutHelmKeys) };
}
