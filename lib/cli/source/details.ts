// What the command line needs of an object, beyond what the walk reads.
import type { kind } from "kubernetes-fluent-client";
import { decoder, isTrue, number, optional, textOrEmpty, type ShapeOf } from "../../object/decode";
import { isKind, type GroupKind, type StringMap } from "../../object/identity";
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
import { KEEP, protectionIn, protectionOf } from "./protection";
import { referencesOf, USER_KINDS } from "./references";
import { podRequests, storageRequests, type Requests } from "./requests";
import { podLabelsOf } from "./workloads";

export type Device = Readonly<Record<"driver" | "pool" | "device", string>>;

export interface VolumeDetails {
  /** The claim that it is or was bound to. */
  readonly claim: { readonly namespace: string; readonly name: string } | undefined;
  readonly reclaimPolicy: string | undefined;
  /** When it became Released. Kubernetes records that since 1.29. */
  readonly released: string | undefined;
}

export interface Details {
  /** `metadata.creationTimestamp`, which a manifest lacks. */
  readonly created: string | undefined;
  /** The field managers, if the object has `managedFields`. */
  readonly managers: readonly string[] | undefined;
  /** It has the annotation `lineage.pepr.dev/keep`. */
  readonly keep?: true | undefined;
  /** A deploy tool's label or annotation against deletion. */
  readonly protection?: string | undefined;
  readonly finalizers?: readonly string[] | undefined;
  readonly helmHook?: true | undefined;
  /** It is a Pod that has not finished. */
  readonly running?: boolean;
  /** It is a workload that can start a Pod. These are the labels of its Pod templates. */
  readonly podLabels?: readonly StringMap[] | undefined;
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
  /** The volume that a claim is bound to. */
  readonly volumeName?: string | undefined;
  readonly volume?: VolumeDetails;
  /** A StatefulSet's replicas. */
  readonly ordinals?: { readonly start: number; readonly count: number };
  /** The names of a StatefulSet's claim templates. */
  readonly claimTemplates?: readonly string[];
  /** Where the Argo CD of an Application runs. A tracking id leaves that namespace out. */
  readonly controllerNamespace?: string | undefined;
  readonly deployed?: Deployed;
}

type DetailsReader = (json: unknown) => Partial<Details>;

const CLAIM_NAMES = [{ resourceClaimName: text }] as const;
const CONTAINER_STATUSES = [{ state: { waiting: { reason: text } } }] as const;

const decodeMetadata = decoder({
  metadata: {
    creationTimestamp: text,
    managedFields: [{ manager: textOrEmpty }],
    finalizers: [textOrEmpty],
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

const readPod: DetailsReader = json => {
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
    managedFields: [{ manager: textOrEmpty, fieldsV1: { "f:spec": { "f:accessModes": Boolean } } }],
  },
  spec: {
    volumeName: text,
    claimRef: optional({ namespace: textOrEmpty, name: textOrEmpty }),
    persistentVolumeReclaimPolicy: text,
  },
  status: { phase: text, lastPhaseTransitionTime: text },
});

/** A field manager is named after its program, and some distributions put all controllers into one. */
const CONTROLLER_MANAGERS = ["kube-controller-manager", "k3s", "kubelite", "microshift", "hyperkube"];

const readStorage: DetailsReader = json => {
  const { metadata, spec, status } = decodeStorage(json);
  return {
    state: metadata.deletionTimestamp ? "Terminating" : status.phase,
    requests: storageRequests(json),
    madeByController: metadata.managedFields.some(
      ({ manager, fieldsV1 }) => CONTROLLER_MANAGERS.includes(manager) && fieldsV1["f:spec"]["f:accessModes"],
    ),
    volumeName: spec.volumeName,
  };
};

const readVolume: DetailsReader = json => {
  const { spec, status } = decodeStorage(json);
  const released = status.phase === "Released" ? status.lastPhaseTransitionTime : undefined;
  return {
    ...readStorage(json),
    volume: { claim: spec.claimRef, reclaimPolicy: spec.persistentVolumeReclaimPolicy, released },
  };
};

const decodeStatefulSet = decoder({
  spec: { replicas: number, ordinals: { start: number }, volumeClaimTemplates: [{ metadata: { name: textOrEmpty } }] },
} satisfies ShapeOf<kind.StatefulSet>);

const readStatefulSet: DetailsReader = json => {
  const { replicas = 1, ordinals, volumeClaimTemplates } = decodeStatefulSet(json).spec;
  return {
    ordinals: { start: ordinals.start ?? 0, count: replicas },
    claimTemplates: volumeClaimTemplates.map(({ metadata }) => metadata.name),
  };
};

const decodeApplication = decoder({
  spec: { syncPolicy: { syncOptions: [textOrEmpty] } },
  status: { controllerNamespace: text },
});

const readApplication: DetailsReader = json => {
  const { spec, status } = decodeApplication(json);
  const protection = protectionIn(spec.syncPolicy.syncOptions);
  return { ...status, ...(protection && { protection }), deployed: deployedByApplication(json) };
};

const decodeResourceClaim = decoder({
  status: {
    allocation: {
      devices: { results: [{ driver: textOrEmpty, pool: textOrEmpty, device: textOrEmpty, adminAccess: isTrue }] },
    },
  },
});

/** Admin access, as for monitoring, takes a device from nobody. */
const readResourceClaim: DetailsReader = json => ({
  devices: decodeResourceClaim(json).status.allocation.devices.results.filter(({ adminAccess }) => !adminAccess),
});

const READERS: readonly (readonly [GroupKind, DetailsReader])[] = [
  [POD, readPod],
  [CLAIM, readStorage],
  [VOLUME, readVolume],
  [RESOURCE_CLAIM, readResourceClaim],
  [STATEFUL_SET, readStatefulSet],
  [ARGOCD_APPLICATION, readApplication],
  [KUSTOMIZATION, json => ({ deployed: deployedByKustomization(json) })],
];

const isUser = (kind: GroupKind): boolean => USER_KINDS.some(user => isKind(user, kind));
const readerOf = (kind: GroupKind): DetailsReader | undefined => READERS.find(([other]) => isKind(other, kind))?.[1];

/** Whether the details of this kind need more than its metadata. */
export const needsWholeObject = (kind: GroupKind): boolean => isUser(kind) || readerOf(kind) !== undefined;

export function toDetails(json: unknown, kind: GroupKind): Details {
  const { creationTimestamp, managedFields, finalizers, labels, annotations } = decodeMetadata(json).metadata;
  return {
    created: creationTimestamp,
    managers: managedFields.length > 0 ? managedFields.map(({ manager }) => manager) : undefined,
    keep: KEEP in annotations || undefined,
    protection: protectionOf(strings(annotations), labels),
    finalizers: finalizers.length > 0 ? finalizers : undefined,
    podLabels: podLabelsOf(json, kind),
    helmHook: "helm.sh/hook" in annotations || undefined,
    uses: isUser(kind) ? referencesOf(json, kind) : undefined,
    ...readerOf(kind)?.(json),
  };
}
