import type { GroupKind } from "../../object/identity";

/** These groups only serve other objects again. One kind there, Cozystack's TenantSecret, holds a Secret's data. */
const VIEWS = /^(events\.k8s\.io|((custom|external)\.)?metrics\.k8s\.io|core\.cozystack\.io)$/;

export const isView = ({ group }: Pick<GroupKind, "group">): boolean => VIEWS.test(group);
