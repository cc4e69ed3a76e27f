// The entry point `pepr-lineage/core`: the pure library, which loads without Pepr.
export { planAdmission, type Admission, type Write } from "./lineage/plan-admission";
export { indexDefinitions, toDefinition, type Definition, type Definitions } from "./visibility/definitions";
export { examine, type Finding } from "./lineage/examine";
export type { GroupKind, Identity } from "./object/identity";
export { toObject, type LineageObject } from "./object/object";
export { applyPlan, planLabels, type Plan } from "./lineage/plan";
export type { Cause, Failure } from "./object/failure";
export type { Lookup, Query, Reader } from "./lineage/reader";
export { planRepair, type RepairPlan } from "./lineage/plan-repair";
export { createRules, type RuleOptions, type Rules } from "./lineage/rules";
export type { Arrival, Hop } from "./lineage/trace";
export type { Verdict } from "./visibility/verdict";
export { checkNetworks, type NetworkCheck, type NetworkUser } from "./networks/check";
