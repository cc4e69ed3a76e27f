// The entry point `pepr-lineage/core`: the pure library, which loads without Pepr.
export { admit, type Admission, type Write } from "./lineage/admit";
export { indexDefinitions, toDefinition, type Definition, type Definitions } from "./lineage/definitions";
export { examine, type Finding } from "./lineage/examine";
export { toObject, type GroupKind, type Identity, type LineageObject } from "./lineage/object";
export { applyPlan, planLabels, type Plan } from "./lineage/plan";
export type { Cause, Failure, Lookup, Query, Reader } from "./lineage/reader";
export { review, type Review } from "./lineage/review";
export { createRules, type RuleOptions, type Rules } from "./lineage/rules";
export type { Arrival, Hop } from "./lineage/trace";
export type { Verdict } from "./lineage/visibility";
export { checkNetworks, type NetworkCheck, type NetworkUser } from "./networks/check";
