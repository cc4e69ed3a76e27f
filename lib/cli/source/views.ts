import { isKind, type GroupKind } from "../../object/identity";

/** These groups only serve other objects again. One kind there, Cozystack's TenantSecret, holds a Secret's data. */
const VIEWS = /^(events\.k8s\.io|((custom|external)\.)?metrics\.k8s\.io|core\.cozystack\.io)$/;

export const isView = ({ group }: Pick<GroupKind, "group">): boolean => VIEWS.test(group);

/** The API server makes up a ComponentStatus when it is asked for one. */
export const isStored = (kind: GroupKind): boolean =>
  !isView(kind) && !isKind(kind, { group: "", kind: "ComponentStatus" });
