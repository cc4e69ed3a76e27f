// What the command line needs of an object, beyond what the walk reads.
import type { kind } from "kubernetes-fluent-client";
import { decoder, isTrue, number, textOrEmpty, type ShapeOf } from "../../object/decode";
import { isKind, type GroupKind } from "../../object/identity";
import { isRecord, strings, text } from "../../object/json";
import {
  ARGOCD_APPLICATION,
  CLAIM,
  KUSTOMIZATION,
  POD,
  RESOURCE_CLAIM,
  STATEFUL_SET,
  VOLUME,
} from "../../object/kinds";
import { deployedByApplication, deployedByKustomization, type Deployed } from "./deployed";
import { KEEP, protectionOf } from "./protection";
import { referencesOf, USER_KINDS } from "./references";
import { podRequests, storageRequests, type Requests } from "./requests";

export type Device = Readonly<Record<"driver" | "pool" | "device", string>>;

export interface Details {
  /** `metadata.creationTimestamp`, which a manifest lacks. */
  readonly created: string | undefined;
  /** The field managers, if the object has `managedFields`. */
  readonly managers: readonly string[] | undefined;
  /** It has the annotation `lineage.pepr.dev/keep`. */
  readonly keep?: true | undefined;
  /** A deploy tool's label or annotation against deletion. */
  readonly protection?: string | undefined;
  readonly helmHook?: true | undefined;
  /** It is a Pod that has not finished. */
  readonly running?: boolean;
  /** A Pod's state, much as kubectl shows it, or the phase of a claim or a volume. */
  readonly state?: string | undefined;
  readonly requests?: Requests;
  /** It is a Pending Pod with no node. */
  readonly unscheduled?: boolean;
  /** The names of a Pod's ResourceClaims. */
  readonly resourceClaims?: readonly string[];
  /** What a ResourceClaim has been allocated. */
  readonly devices?: readonly Device[];
  /** What it refers to, unless it is a Pod that has finished. */
  readonly uses?: readonly string[] | undefined;
  /** Kubernetes' own controllers created this claim. Without an owner reference, that means a StatefulSet. */
  readonly madeByController?: boolean;
  /** The namespace of the claim that a volume was bound to. */
  readonly claimNamespace?: string | undefined;
  /** A StatefulSet's replicas. */
  readonly ordinals?: { readonly start: number; readonly count: number };
  /** Where the Argo CD of an Application runs. A tracking id leaves that namespace out. */
  readonly controllerNamespace?: string | undefined;
  readonly deployed?: Deployed;
}

type Reading = (json: unknown) => Partial<Details>;

const CLAIM_NAMES = [{ resourceClaimName: text }] as const;
const CONTAINER_STATUSES = [{ state: { waiting: { reason: text } } }] as const;

const decodeMetadata = decoder({
  metadata: {
    creationTimestamp: text,
    managedFields: [{ manager: textOrEmpty }],
    labels: strings,
    // A manifest may leave a value empty, which YAML reads as null.
    annotations: json => (isRecord(json) ? json : {}),
  },
});

const decodePod = decoder({
  metadata: { deletionTimestamp: Boolean },
  spec: { nodeName: text, resourceClaims: CLAIM_NAMES },
  status: {
    resourceClaimStatuses: CLAIM_NAMES,
    phase: text,
    reason: text,
    initContainerStatuses: CONTAINER_STATUSES,
    containerStatuses: CONTAINER_STATUSES,
  },
} satisfies ShapeOf<kind.Pod>);

const readPod: Reading = json => {
  const { metadata, spec, status } = decodePod(json);
  if (status.phase === "Succeeded" || status.phase === "Failed")
    return { state: status.reason ?? status.phase, uses: [] };
  const waiting = [...status.initContainerStatuses, ...status.containerStatuses]
    .map(({ state }) => state.waiting.reason)
    .find(Boolean);
  return {
    state: metadata.deletionTimestamp ? "Terminating" : (waiting ?? status.phase),
    running: true,
    requests: podRequests(json),
    unscheduled: status.phase === "Pending" && !spec.nodeName,
    resourceClaims: [...spec.resourceClaims, ...status.resourceClaimStatuses].flatMap(
      one => one.resourceClaimName ?? [],
    ),
  };
};

const decodeStorage = decoder({
  metadata: {
    deletionTimestamp: Boolean,
    managedFields: [{ manager: text, fieldsV1: { "f:spec": { "f:accessModes": Boolean } } }],
  },
  spec: { claimRef: { namespace: text } },
  status: { phase: text },
});

const readStorage: Reading = json => {
  const { metadata, spec, status } = decodeStorage(json);
  return {
    state: metadata.deletionTimestamp ? "Terminating" : status.phase,
    requests: storageRequests(json),
    madeByController: metadata.managedFields.some(
      ({ manager, fieldsV1 }) => manager === "kube-controller-manager" && fieldsV1["f:spec"]["f:accessModes"],
    ),
    claimNamespace: spec.claimRef.namespace,
  };
};

const decodeStatefulSet = decoder({
  spec: { replicas: number, ordinals: { start: number } },
} satisfies ShapeOf<kind.StatefulSet>);

const readStatefulSet: Reading = json => {
  const { replicas = 1, ordinals } = decodeStatefulSet(json).spec;
  return { ordinals: { start: ordinals.start ?? 0, count: replicas } };
};

const decodeApplication = decoder({ status: { controllerNamespace: text } });

const readApplication: Reading = json => ({ ...decodeApplication(json).status, deployed: deployedByApplication(json) });

const decodeResourceClaim = decoder({
  status: {
    allocation: {
      devices: { results: [{ driver: textOrEmpty, pool: textOrEmpty, device: textOrEmpty, adminAccess: isTrue }] },
    },
  },
});

/** Admin access, as for monitoring, takes a device from nobody. */
const readResourceClaim: Reading = json => ({
  devices: decodeResourceClaim(json).status.allocation.devices.results.filter(({ adminAccess }) => !adminAccess),
});

const READINGS: readonly (readonly [GroupKind, Reading])[] = [
  [POD, readPod],
  [CLAIM, readStorage],
  [VOLUME, readStorage],
  [RESOURCE_CLAIM, readResourceClaim],
  [STATEFUL_SET, readStatefulSet],
  [ARGOCD_APPLICATION, readApplication],
  [KUSTOMIZATION, json => ({ deployed: deployedByKustomization(json) })],
];

const isUser = (kind: GroupKind): boolean => USER_KINDS.some(user => isKind(user, kind));
const readingOf = (kind: GroupKind): Reading | undefined => READINGS.find(([other]) => isKind(other, kind))?.[1];

/** Whether the details of this kind need more than its metadata. */
export const needsWholeObject = (kind: GroupKind): boolean => isUser(kind) || readingOf(kind) !== undefined;

export function toDetails(json: unknown, kind: GroupKind): Details {
  const { creationTimestamp, managedFields, labels, annotations } = decodeMetadata(json).metadata;
  return {
    created: creationTimestamp,
    managers: managedFields.length > 0 ? managedFields.map(({ manager }) => manager) : undefined,
    keep: KEEP in annotations || undefined,
    protection: protectionOf(strings(annotations), labels),
    helmHook: "helm.sh/hook" in annotations || undefined,
    uses: isUser(kind) ? referencesOf(json, kind) : undefined,
    ...readingOf(kind)?.(json),
  };
}
