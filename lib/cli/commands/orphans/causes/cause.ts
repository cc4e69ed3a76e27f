import type { Identity } from "../../../../object/identity";
import type { Located } from "../../../source/located";

/** Why an object looks left behind. It says nothing of whether the object is still needed. */
export interface OrphanCause {
  readonly type:
    | "owner-gone"
    | "release-gone"
    | "application-gone"
    | "not-deployed"
    | "stateful-set-gone"
    | "scaled-down"
    | "link-gone"
    | "unused";
  readonly reason: string;
  /** What was looked at. */
  readonly checked: readonly string[];
  /** Why the evidence is indirect, if it is. */
  readonly guess?: string | undefined;
  /** The objects that are gone. A deploy tool that still has one of them will create it again. */
  readonly missing?: readonly Located[];
  /** The application that left the object behind, where the cause names one. */
  readonly application?: Located;
  /** What a label or an annotation names without a namespace. A copy from another namespace would name it too. */
  readonly linkTarget?: Identity;
}
