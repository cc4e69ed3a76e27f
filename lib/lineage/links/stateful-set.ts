import type { kind } from "kubernetes-fluent-client";
import { decoder, type ShapeOf } from "../../object/decode";
import { isKind } from "../../object/identity";
import { strings, text } from "../../object/json";
import { CLAIM } from "../../object/kinds";
import type { LineageObject } from "../../object/object";
import type { Edge, Link } from "./link";

/** A claim template's name and a StatefulSet's name both end up in DNS labels. */
const LONGEST_PART = 63;

const CLAIM_NAME = /^(.+)-(0|[1-9]\d*)$/;

export const ordinalOf = (claim: LineageObject): number => Number(CLAIM_NAME.exec(claim.name)?.[2]);

/** `TEMPLATE-SET`, if the claim is named like a StatefulSet's. */
export const stemOf = (claim: LineageObject): string | undefined => CLAIM_NAME.exec(claim.name)?.[1];

const spec = decoder({
  volumeClaimTemplates: [{ metadata: { name: text } }],
  selector: { matchLabels: strings },
} satisfies ShapeOf<kind.StatefulSet["spec"]>);

/** What these links read of a StatefulSet's spec. */
export const STATEFUL_SET_SPEC = {
  decode: spec,
  fields: { volumeClaimTemplates: { metadata: { name: true } }, selector: { matchLabels: true } },
} as const;

const toEdge = (group: string, claim: LineageObject, template: string, name: string): Edge => ({
  target: { group, kind: "StatefulSet", name },
  spec,
  guess: true,
  optionalKind: group !== "apps",
  verify(set) {
    const { volumeClaimTemplates, selector } = spec(set.spec);
    if (!volumeClaimTemplates.some(({ metadata }) => metadata.name === template))
      return `it has no claim template ${template}`;
    const unmet = Object.entries(selector.matchLabels).find(([key, value]) => claim.labels[key] !== value);
    return unmet && `the claim lacks its label ${unmet.join("=")}`;
  },
});

/** A claim is named `<template>-<set>-<ordinal>`. Both parts may hold hyphens, so each split is tried by name. */
const linkTo = (group: string): Link => ({
  name: "stateful-set",
  inferred: true,
  edges(claim) {
    // The controller copies the set's matchLabels to each claim; without labels there is nothing to check.
    if (!isKind(claim, CLAIM) || Object.keys(claim.labels).length === 0) return [];
    const stem = CLAIM_NAME.exec(claim.name)?.[1] ?? "";
    return [...stem.matchAll(/-/g)]
      .map(({ index }) => ({ template: stem.slice(0, index), name: stem.slice(index + 1) }))
      .filter(parts => Object.values(parts).every(part => part.length > 0 && part.length <= LONGEST_PART))
      .map(({ template, name }) => toEdge(group, claim, template, name));
  },
});

export const statefulSetLink = linkTo("apps");
/** OpenKruise's Advanced StatefulSet names and labels its claims in the same way. */
export const kruiseSetLink = linkTo("apps.kruise.io");
