import type { Cause, Failure } from "../object/failure";
import type { Identity } from "../object/identity";

export const describe = ({ kind, name }: Pick<Identity, "kind" | "name">): string => (name ? `${kind}/${name}` : kind);

export const describeFailure = (subject: Identity, { cause, detail }: Failure): string =>
  `could not read ${describe(subject)} (${cause}: ${detail})`;

/** What to do about a failure, as a short sentence. */
export const ADVICE: Readonly<Record<Cause, string>> = {
  forbidden: "Run pepr-lineage doctor to find the missing permission",
  throttled: "Check that the FlowSchema pepr-lineage exists",
  timeout: "Look for a slow aggregated API or conversion webhook",
  unreachable: "Check that the API server can be reached",
  server: "Check that the API for this kind is available",
  definitions: "Run pepr-lineage doctor to check the ApplicationDefinitions",
  limit: "Give the object fewer or smaller owners",
  setting: "Set LINEAGE_ARGOCD_NAMESPACE",
  incomplete: "Add this object to the dump",
  internal: "This is a bug in pepr-lineage, so please report it",
};

/** The API server drops a warning that holds a control character, and may cut one after 256 characters. */
export function toWarning(message: string): string {
  const line = `lineage: ${message}`.replace(/[^ -~]/g, "?");
  return line.length > 256 ? `${line.slice(0, 253)}...` : line;
}

/** How the answer to a probe begins. The mode follows. */
export const PROBE_ANSWER = "the probe arrived, and the mode here is";
