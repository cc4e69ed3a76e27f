import type { Identity } from "../../../../object/identity";
import type { Located } from "../../../source/located";

/** What an object has lost. It says nothing of whether the object is still needed. */
export interface Loss {
  readonly cause:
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
  /** The application that left the object behind, where the loss names one. */
  readonly application?: Located;
  /** The StatefulSet that no longer has a replica for this claim. */
  readonly scaledSet?: Identity;
  /** What a label or an annotation names without a namespace. A copy from another namespace would name it too. */
  readonly linkTarget?: Identity;
}
