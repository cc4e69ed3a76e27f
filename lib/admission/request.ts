import type { kind } from "kubernetes-fluent-client";
import type { Write } from "../lineage/plan-admission";
import type { Rules } from "../lineage/rules";
import { NETWORK_FIELDS } from "../networks/references";
import { decoder, isTrue, textOrEmpty, unchecked, type ShapeOf } from "../object/decode";
import type { Failure } from "../object/failure";
import { isRecord, strings, text } from "../object/json";
import { metadataFields, toObject } from "../object/object";
import type { Fields } from "../object/prune-json";

/** Checks the `request` of an AdmissionReview. */
export const decodeRequest = decoder({
  kind: { group: textOrEmpty, kind: textOrEmpty },
  namespace: textOrEmpty,
  name: textOrEmpty,
  operation: textOrEmpty,
  subResource: Boolean,
  dryRun: isTrue,
  object: unchecked,
  oldObject: unchecked,
});

/** What the server knows of a request that had to wait before it was read. */
export interface Delay {
  /** By `Clock.now`. */
  readonly receivedAt: number;
  /** Why its object was not read at all. */
  readonly failure?: Failure | undefined;
}

export type AdmissionRequest = ReturnType<typeof decodeRequest> & { readonly delay?: Delay | undefined };

/** The fields of `object` and `oldObject` that the handlers read. */
export const objectFields = (rules: Rules): Readonly<Record<"object" | "oldObject", Fields>> => ({
  object: { metadata: metadataFields(rules.annotations), type: true, spec: { schedulerName: true, ...NETWORK_FIELDS } },
  oldObject: { metadata: { labels: true }, spec: NETWORK_FIELDS },
});

const decodeOldLabels = decoder({ metadata: { labels: strings } } satisfies ShapeOf<kind.Pod>);
const decodeScheduler = decoder({ spec: { schedulerName: text } } satisfies ShapeOf<kind.Pod>);

export const toWrite = (request: AdmissionRequest, rules: Rules): Write => ({
  // An object being created need not state its namespace.
  object: toObject(request.object, rules.annotations, { ...request.kind, namespace: request.namespace || undefined }),
  oldLabels: request.operation === "UPDATE" ? decodeOldLabels(request.oldObject).metadata.labels : undefined,
  subresource: request.subResource,
  schedulerName: decodeScheduler(request.object).spec.schedulerName,
});

const mapOrAbsent = (json: unknown): object | undefined => (isRecord(json) ? json : undefined);

/** Which maps an object has already: a JSON patch must create the others, and must not replace these. */
export const decodeMaps = decoder({
  metadata: { labels: mapOrAbsent, annotations: mapOrAbsent },
} satisfies ShapeOf<kind.Pod>);
