import type { Reader } from "../lineage/reader";
import { describe, toWarning } from "../lineage/messages";
import { checkNetworks, type NetworkUser } from "./check";

export interface NetworkSettings {
  readonly networkCheck: "warn" | "deny" | "off";
  readonly globalNamespaces: readonly string[];
}

export interface Validation {
  readonly allowed: boolean;
  readonly messages: readonly string[];
}

/** Decides a CREATE, or an UPDATE from `oldSpec`. */
export async function validateNetworks(
  user: NetworkUser & { readonly name: string },
  oldSpec: unknown,
  reader: Reader,
  policy: NetworkSettings,
): Promise<Validation> {
  if (policy.networkCheck === "off") return { allowed: true, messages: [] };
  const { offences, unchecked } = await checkNetworks(user, reader, policy.globalNamespaces);
  const messages = [
    ...offences.map(({ message }) => message),
    ...(unchecked ? [`networks not checked: ${unchecked}`] : []),
  ].map(message => toWarning(`${describe(user)}: ${message}`));
  if (policy.networkCheck === "warn" || unchecked || offences.length === 0) return { allowed: true, messages };

  // An object that already offends must stay editable, if only to remove its finalizers.
  const before = await checkNetworks({ ...user, spec: oldSpec }, reader, policy.globalNamespaces);
  const known = new Set(before.offences.map(({ reference }) => reference));
  return {
    allowed: before.unchecked !== undefined || offences.every(({ reference }) => known.has(reference)),
    messages,
  };
}
