import { describeFailure, PROBE_ANSWER, toWarning } from "../lineage/messages";
import type { Reader } from "../lineage/reader";
import type { Rules } from "../lineage/rules";
import { namespaceIdentity, readNamespace } from "../lineage/scope";
import { PROBE } from "../object/labels";
import type { LineageObject } from "../object/object";
import type { AdmissionRequest } from "./request";

/** `doctor`'s dry run. It is answered in every mode, and is left out of the metrics so that it fires no alert. */
export const isProbe = ({ dryRun }: AdmissionRequest, { labels }: LineageObject): boolean =>
  dryRun && labels[PROBE] === "true";

/** The warning that shows a client that the module was reached. */
export async function answerProbe(object: LineageObject, reader: Reader, rules: Rules): Promise<string> {
  const namespace = await readNamespace(object, reader, rules);
  return toWarning(
    namespace.status === "failed"
      ? describeFailure(namespaceIdentity(object), namespace)
      : `${PROBE_ANSWER} ${namespace.mode}`,
  );
}
