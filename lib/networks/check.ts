import { describe, describeFailure } from "../lineage/messages";
import type { Reader } from "../lineage/reader";
import { decoder } from "../object/decode";
import { isKind, type GroupKind } from "../object/identity";
import { text } from "../object/json";
import { decodeNodePool, NODE_POOL, parseReference, networkReferencesOf } from "./references";

/** A NodePool or a VirtualMachine. */
export interface NetworkUser extends GroupKind {
  readonly namespace: string;
  readonly spec: unknown;
}

export interface Offence {
  readonly reference: string;
  /** The namespace to create the network in. Absent where the reference is malformed. */
  readonly belongsIn?: string;
  readonly message: string;
}

export interface NetworkCheck {
  readonly offences: readonly Offence[];
  /** Why the launcher's namespace is not known, so that references to other namespaces went unchecked. */
  readonly unchecked?: string | undefined;
}

const spec = decoder({ platform: { kubevirt: { credentials: { infraNamespace: text } } } });

async function launcherNamespace(
  user: NetworkUser,
  reader: Reader,
): Promise<{ namespace?: string; unchecked?: string }> {
  const { namespace } = user;
  if (!isKind(user, NODE_POOL)) return { namespace };
  const target = { group: NODE_POOL.group, kind: "HostedCluster", name: decodeNodePool(user.spec).clusterName };
  const lookup = await reader.get({ namespace, target, freshness: "recent", spec });
  switch (lookup.status) {
    case "found":
      return {
        namespace:
          spec(lookup.object.spec).platform.kubevirt.credentials.infraNamespace ||
          `${namespace}-${target.name.replaceAll(".", "-")}`,
      };
    case "missing":
      return { unchecked: `${describe(target)} does not exist in ${namespace}` };
    case "failed":
      return { unchecked: describeFailure(target, lookup) };
  }
}

/** Finds the networks that Multus, with namespace isolation, would refuse the launcher Pod. It reads only if it must. */
export async function checkNetworks(
  user: NetworkUser,
  reader: Reader,
  globalNamespaces: readonly string[],
): Promise<NetworkCheck> {
  const suspects = [...new Set(networkReferencesOf(user, user.spec))]
    .map(reference => ({ reference, parsed: parseReference(reference) }))
    .filter(({ parsed }) => !parsed || (parsed.namespace !== "" && !globalNamespaces.includes(parsed.namespace)));
  const launcher = suspects.some(({ parsed }) => parsed) ? await launcherNamespace(user, reader) : {};

  const offences = suspects.flatMap(({ reference, parsed }): Offence[] => {
    const network = `network ${JSON.stringify(reference)}`;
    if (!parsed) return [{ reference, message: `${network} is malformed: write NAME or NAMESPACE/NAME` }];
    const belongsIn = launcher.namespace;
    if (belongsIn === undefined || belongsIn === parsed.namespace) return [];
    return [
      {
        reference,
        belongsIn,
        message: `${network} is out of the launcher Pod's reach if Multus isolates namespaces: create it in namespace ${belongsIn} and refer to it there`,
      },
    ];
  });
  return { offences, unchecked: launcher.unchecked };
}
