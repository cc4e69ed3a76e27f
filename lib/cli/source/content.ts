// The part of an object in which it can name another.
import { isHelmStorage } from "../../lineage/helm-storage";
import { decoder, unchecked } from "../../object/decode";
import { isKind, type GroupKind } from "../../object/identity";
import { isRecord, strings } from "../../object/json";
import { CRD, SECRET, VOLUME } from "../../object/kinds";
import { isLineageLabel } from "../../object/labels";
import type { LineageObject } from "../../object/object";
import { isStored } from "./views";

/** The annotations, and the fields outside `metadata` and `status`. Never a Secret's data. */
export type Content = Readonly<Record<string, unknown>>;

/** These only report on other objects. An IPAddress goes with its Service. */
const REPORTS = [
  { group: "", kind: "Event" },
  { group: "networking.k8s.io", kind: "IPAddress" },
];

export const canNameOthers = (kind: GroupKind): boolean => isStored(kind) && !REPORTS.some(one => isKind(one, kind));

/** These repeat the object or its application. The first may hold a Secret's data. */
const RECORD_ANNOTATION =
  /^(kubectl\.kubernetes\.io\/last-applied-configuration|kubernetes\.io\/change-cause|meta\.helm\.sh\/.*|argocd\.argoproj\.io\/tracking-id)$/;

const COUNTED_ANNOTATIONS = { has: (key: string) => !RECORD_ANNOTATION.test(key) && !isLineageLabel(key) };

const decodeAnnotations = decoder({ metadata: { annotations: unchecked } });

const without = (json: unknown, ...fields: string[]): Content =>
  Object.fromEntries(Object.entries(isRecord(json) ? json : {}).filter(([field]) => !fields.includes(field)));

export function contentOf(json: unknown, object: LineageObject): Content {
  // Helm's storage holds the Secrets of its release.
  if (!isRecord(json) || !canNameOthers(object) || isHelmStorage(object)) return {};
  const annotations = strings(decodeAnnotations(json).metadata.annotations, COUNTED_ANNOTATIONS);
  if (isKind(object, SECRET)) return { metadata: annotations };

  const content = { ...without(json, "apiVersion", "kind", "status"), metadata: annotations };
  if (isKind(object, VOLUME)) return { ...content, spec: without(json.spec, "claimRef") };
  // Each version holds a schema.
  if (isKind(object, CRD)) return { ...content, spec: without(json.spec, "versions") };
  return content;
}
