import type { kind } from "kubernetes-fluent-client";
import { decoder, isTrue, textOrEmpty, unchecked, type ShapeOf } from "./decode";
import type { GroupKind, Identity, StringMap } from "./identity";
import { strings, text } from "./json";
import { toLabelManagers } from "./managed-fields";
import { allOf, type Fields } from "./prune-json";

export interface OwnerReference extends Identity {
  readonly uid?: string | undefined;
  readonly controller?: boolean;
}

/** All that lineage keeps of a Kubernetes object. The name is empty while `generateName` is pending. */
export interface LineageObject extends Identity {
  /** Absent on a cluster-scoped object. */
  readonly namespace?: string | undefined;
  readonly uid?: string | undefined;
  readonly labels: StringMap;
  readonly annotations: StringMap;
  readonly owners: readonly OwnerReference[];
  /** The field managers, other than lineage, of lineage's labels. Absent if the object has no `managedFields`. */
  readonly labelManagers?: StringMap | undefined;
  readonly terminating?: true | undefined;
  /** It has a `generateName`. */
  readonly generatedName?: true | undefined;
  /** A Secret's type. */
  readonly type?: string | undefined;
  /** Only the part that a link or a check asked for. */
  readonly spec?: unknown;
}

/** Kubernetes has moved these kinds out of the group `extensions`, and old owner references still name that. */
const MOVED = new Map([
  ["daemonset", "apps"],
  ["deployment", "apps"],
  ["replicaset", "apps"],
  ["ingress", "networking.k8s.io"],
]);

function groupOf(apiVersion: string, kind: string): string {
  const group = apiVersion.slice(0, Math.max(0, apiVersion.lastIndexOf("/")));
  return group === "extensions" ? (MOVED.get(kind.toLowerCase()) ?? group) : group;
}

const decodeType = decoder({ apiVersion: textOrEmpty, kind: textOrEmpty });

export function groupKindOf(json: unknown): GroupKind {
  const { apiVersion, kind } = decodeType(json);
  return { group: groupOf(apiVersion, kind), kind };
}

/** Whether a label is there, and someone other than lineage wrote it or may have. */
export const isForeign = ({ labels, labelManagers }: LineageObject, key: string): boolean =>
  labels[key] !== undefined && (!labelManagers || key in labelManagers);

const decodeObject = decoder({
  metadata: {
    name: textOrEmpty,
    namespace: text,
    uid: text,
    labels: unchecked,
    annotations: unchecked,
    ownerReferences: [{ apiVersion: textOrEmpty, kind: textOrEmpty, name: textOrEmpty, uid: text, controller: isTrue }],
    deletionTimestamp: Boolean,
    generateName: Boolean,
    managedFields: toLabelManagers,
  },
  type: text,
} satisfies ShapeOf<kind.Secret>);

/**
 * Reads an object's JSON. Only the listed annotations are kept, because kubectl copies a Secret's data into one.
 * Metadata-only replies and admission requests carry the kind or the namespace beside the object, hence `origin`.
 */
export function toObject(
  json: unknown,
  annotations: ReadonlySet<string>,
  origin: GroupKind & Pick<LineageObject, "namespace" | "type"> = groupKindOf(json),
): LineageObject {
  const { metadata, type } = decodeObject(json);
  return {
    group: origin.group,
    kind: origin.kind,
    name: metadata.name,
    namespace: origin.namespace ?? metadata.namespace,
    uid: metadata.uid,
    labels: strings(metadata.labels),
    annotations: strings(metadata.annotations, annotations),
    owners: metadata.ownerReferences.map(({ apiVersion, kind, name, uid, controller }) => ({
      group: groupOf(apiVersion, kind),
      kind,
      name,
      uid,
      controller,
    })),
    labelManagers: metadata.managedFields,
    terminating: metadata.deletionTimestamp || undefined,
    generatedName: metadata.generateName || undefined,
    type: origin.type ?? type,
  };
}

/** The fields of `metadata` that `toObject` reads. Without `labels`, every label is kept. */
export const metadataFields = (
  annotations: Iterable<string>,
  labels?: Iterable<string>,
): Readonly<Record<string, Fields>> => ({
  name: true,
  namespace: true,
  uid: true,
  labels: labels ? allOf(labels) : true,
  annotations: allOf(annotations),
  ownerReferences: true,
  deletionTimestamp: true,
  generateName: true,
});

const decodeSpec = decoder({ spec: unchecked });

export const specOf = (json: unknown): unknown => decodeSpec(json).spec;
