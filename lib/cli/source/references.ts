// What an object refers to by name, in its own namespace.
import { decoder, textOrEmpty } from "../../object/decode";
import { isKind, keyOf, type GroupKind } from "../../object/identity";
import { isRecord } from "../../object/json";
import { CLAIM, POD } from "../../object/kinds";
import { specOf } from "../../object/object";
import { WORKLOAD_KINDS } from "./workloads";

const SERVICE_ACCOUNT = { group: "", kind: "ServiceAccount" };

/** An object is in use if one of these refers to it. Owners come before what they own. */
export const USER_KINDS: readonly GroupKind[] = [
  ...WORKLOAD_KINDS,
  SERVICE_ACCOUNT,
  { group: "networking.k8s.io", kind: "Ingress" },
  POD,
];

/** The fields that hold a name, an object with a `name`, or a list of such objects, wherever they are in a spec. */
const FIELDS_BY_KIND = {
  PersistentVolumeClaim: ["claimName", "dataVolume"],
  Secret: ["secret", "secrets", "secretName", "secretRef", "secretKeyRef", "nodePublishSecretRef", "imagePullSecrets"],
  ConfigMap: ["configMap", "configMapRef", "configMapKeyRef"],
  Service: ["service", "serviceName"],
  ServiceAccount: ["serviceAccountName"],
};
const KIND_BY_FIELD = new Map(
  Object.entries(FIELDS_BY_KIND).flatMap(([kind, fields]) => fields.map(field => [field, kind])),
);

export const canBeUsed = ({ group, kind }: GroupKind): boolean => group === "" && kind in FIELDS_BY_KIND;

function gather(json: unknown, kind: string | undefined, into: Set<string>): void {
  if (Array.isArray(json)) {
    for (const item of json) gather(item, kind, into);
    return;
  }
  const name = isRecord(json) ? json.name : json;
  if (kind && typeof name === "string") into.add(keyOf({ group: "", kind, name }));
  if (isRecord(json)) for (const field in json) gather(json[field], KIND_BY_FIELD.get(field), into);
}

const decodeVolumes = decoder({
  metadata: { name: textOrEmpty },
  spec: { volumes: [{ name: textOrEmpty, ephemeral: Boolean }] },
});

/** No field names the claim of an ephemeral volume: it is named after the Pod and the volume. */
function ephemeralClaimsOf(pod: unknown): string[] {
  const { metadata, spec } = decodeVolumes(pod);
  return spec.volumes.flatMap(({ name, ephemeral }) =>
    ephemeral ? keyOf({ ...CLAIM, name: `${metadata.name}-${name}` }) : [],
  );
}

/** The `keyOf` of each. One rule serves Pods, every shape of template and Ingresses; too many is the safe side. */
export function referencesOf(json: unknown, kind: GroupKind): string[] {
  const keys = new Set(isKind(kind, POD) ? ephemeralClaimsOf(json) : []);
  gather(isKind(kind, SERVICE_ACCOUNT) ? json : specOf(json), undefined, keys);
  return [...keys];
}
