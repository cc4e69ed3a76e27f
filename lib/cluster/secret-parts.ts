import { isKind, type GroupKind } from "../object/identity";
import { HELM_STORAGE_TYPE, SECRET } from "../object/kinds";

/** A share of a kind's objects, and the Secret type that they all have. */
export interface Part {
  readonly fieldSelector?: string;
  readonly type?: string;
}

/** Metadata leaves out a Secret's type, so Helm's storage Secrets are listed apart to be known as such. */
export const partsOf = (kind: GroupKind): readonly Part[] =>
  isKind(kind, SECRET)
    ? [
        { fieldSelector: `type!=${HELM_STORAGE_TYPE}`, type: "other" },
        { fieldSelector: `type=${HELM_STORAGE_TYPE}`, type: HELM_STORAGE_TYPE },
      ]
    : [{}];
