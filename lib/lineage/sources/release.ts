import { omit } from "ramda";
import type { LineageObject } from "../../object/object";
import { HELM_KEYS } from "../helm-storage";
import type { WalkedObject, SourceObjects } from "./source";

export const withoutHelmKeys = (revision: LineageObject): LineageObject => ({
  ...revision,
  labels: omit(HELM_KEYS, revision.labels),
});

/** The newest revision in Helm's storage. */
export async function fromRelease(walked: WalkedObject): Promise<SourceObjects> {
  const found = await walked.readRoot(["helm"]);
  return { ...found, objects: found.objects.map(withoutHelmKeys) };
}
