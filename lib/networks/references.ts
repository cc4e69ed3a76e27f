import { decoder, isTrue, optional, textOrEmpty } from "../object/decode";
import { isKind, type GroupKind } from "../object/identity";
import { text } from "../object/json";
import { VIRTUAL_MACHINE, type Resource } from "../object/kinds";

export const NODE_POOL: Required<Resource> = {
  group: "hypershift.openshift.io",
  version: "v1beta1",
  kind: "NodePool",
  plural: "nodepools",
};

export const NETWORK_KINDS = [NODE_POOL, VIRTUAL_MACHINE];

export const decodeNodePool = decoder({
  clusterName: textOrEmpty,
  platform: { type: text, kubevirt: { additionalNetworks: [{ name: textOrEmpty }] } },
});

const decodeVirtualMachine = decoder({
  template: { spec: { networks: [{ multus: optional({ networkName: textOrEmpty, default: isTrue }) }] } },
});

/** The fields of a spec that the two decoders read. */
export const NETWORK_FIELDS = {
  clusterName: true,
  platform: { type: true, kubevirt: { additionalNetworks: true } },
  template: { spec: { networks: true } },
} as const;

/** The NetworkAttachmentDefinitions that an object names, as written. */
export function networkReferencesOf(kind: GroupKind, spec: unknown): string[] {
  if (isKind(kind, NODE_POOL)) {
    const { platform } = decodeNodePool(spec);
    return platform.type === "KubeVirt" ? platform.kubevirt.additionalNetworks.map(({ name }) => name) : [];
  }
  if (!isKind(kind, VIRTUAL_MACHINE)) return [];
  // Multus exempts the default network from namespace isolation.
  return decodeVirtualMachine(spec).template.spec.networks.flatMap(({ multus }) =>
    multus && !multus.default ? [multus.networkName] : [],
  );
}

/** Splits `name` or `namespace/name` as KubeVirt does: at the first slash, trimming nothing. An empty part is malformed. */
export function parseReference(reference: string): { readonly namespace: string; readonly name: string } | undefined {
  const slash = reference.indexOf("/");
  const name = reference.slice(slash + 1);
  return name && slash !== 0 ? { namespace: reference.slice(0, Math.max(0, slash)), name } : undefined;
}
