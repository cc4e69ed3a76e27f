import type { kind } from "kubernetes-fluent-client";
import { decoder, unchecked, type ShapeOf } from "../../../object/decode";
import { isRecord, list, text } from "../../../object/json";
import { isKind } from "../../../object/identity";
import { DEFINITION, LABELLED_KINDS, NAMESPACE, WATCHED_OWNERS } from "../../../object/kinds";
import { isLabelValue } from "../../../object/label-value";
import { groupKindOf } from "../../../object/object";

const COMMON_KINDS = [...LABELLED_KINDS, ...WATCHED_OWNERS, NAMESPACE, DEFINITION];

const decodeHeader = decoder({
  apiVersion: text,
  kind: text,
  metadata: { name: text, generateName: text, namespace: unchecked, labels: unchecked, ownerReferences: unchecked },
} satisfies ShapeOf<Pick<kind.GenericKind, "apiVersion" | "kind" | "metadata">>);
const decodeOwners = decoder([{ apiVersion: text, kind: text, name: text }] satisfies ShapeOf<
  NonNullable<kind.GenericKind["metadata"]>["ownerReferences"]
>);

type Header = ReturnType<typeof decodeHeader>;

function missingField({ apiVersion, kind, metadata }: Header): string | undefined {
  if (!apiVersion) return "apiVersion";
  if (!kind || kind === "PartialObjectMetadata") return "kind";
  return metadata.name || metadata.generateName ? undefined : "metadata.name";
}

/** The API server would refuse these, and reading on without them would give a wrong answer. */
function faultInMetadata({ metadata }: Header, isCommon: boolean): string | undefined {
  if (typeof (metadata.namespace ?? "") !== "string")
    return "this object's namespace is not a string: put it in quotes";
  const labels = metadata.labels ?? {};
  if (!isRecord(labels)) return "this object's labels are not a map";
  for (const [key, written] of Object.entries(labels)) {
    // A chart may leave a value empty.
    const value = written ?? "";
    if (typeof value !== "string") return `this object's label ${key} is not a string: put it in quotes`;
    // An aggregated API, such as OLM's, serves labels that no stored object could have.
    if (isCommon && !isLabelValue(value)) return `this object's label ${key} has a value that no label can have`;
  }

  const owners = metadata.ownerReferences ?? [];
  const complete = decodeOwners(owners).every(({ apiVersion, kind, name }) => apiVersion && kind && name);
  return Array.isArray(owners) && complete
    ? undefined
    : "this object's ownerReferences must be a list, each with apiVersion, kind and name";
}

export interface Fault {
  readonly message: string;
  /** It is of a kind that most commands only pass over, so its fault counts only if a walk reaches it. */
  readonly isMinor: boolean;
}

/** Why a document cannot be taken for an object as it is, if it cannot. */
export function faultOf(json: unknown): Fault | undefined {
  const header = decodeHeader(json);
  const lacking = missingField(header);
  if (lacking)
    return { message: `this is not a Kubernetes object: ${lacking} is missing, or is not a string`, isMinor: false };
  const kind = groupKindOf(json);
  const isCommon = COMMON_KINDS.some(common => isKind(common, kind));
  const message = faultInMetadata(header, isCommon);
  return message === undefined ? undefined : { message, isMinor: !isCommon };
}

const holdsNamed = (json: unknown): boolean =>
  isRecord(json)
    ? Boolean(decodeHeader(json).metadata.name) || Object.values(json).some(holdsNamed)
    : list(json).some(holdsNamed);

/** Tells a damaged or a wrapped object from a file of something else, such as a chart's values or a Kustomization. */
export function mayHoldObjects(json: unknown): boolean {
  const { apiVersion, kind } = decodeHeader(json);
  if (/^(kustomize\.config\.k8s\.io|troubleshoot\.sh)\//.test(apiVersion ?? "")) return false;
  // A kubeconfig has a kind too, but no metadata.
  const hasMetadata = isRecord(json) && json.metadata !== undefined;
  return (kind !== undefined && hasMetadata) || LABELLED_KINDS.some(one => one.kind === kind) || holdsNamed(json);
}
