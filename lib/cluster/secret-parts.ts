import { isKind, type GroupKind } from "../object/identity";
import { HELM_STORAGE_TYPE, SECRET } from "../object/kinds";

/** A share of a kind's objects, and the Secret type that they all have. */
export interface Part {
  readonly fieldSelector?: string;
  readonly type?: string;
}

export const HELM_STORAGE_PART: Part = { fieldSelector: `type=${HELM_STORAGE_TYPE}`, type: HELM_STORAGE_TYPE };

/** Metadata leaves out a Secret's type, so Helm's storage Secrets are listed apart to be known as such. */
export const partsOf = (kind: GroupKind): readonly Part[] =>
  isKind(kind, SECRET) ? [{ fieldSelector: `type!=${HELM_STORAGE_TYPE}`, type: "other" }, HELM_STORAGE_PART] : [{}];
