// The causes that an object's trace shows.
import { uniq } from "ramda";
import { certificateLink } from "../../../../lineage/links/certificate";
import { ordinalOf } from "../../../../lineage/links/stateful-set";
import { describe } from "../../../../lineage/messages";
import type { Hop } from "../../../../lineage/trace";
import { isLineageLabel } from "../../../../object/labels";
import type { LineageObject } from "../../../../object/object";
import { count, describeWithGroup } from "../../../print/format";
import { locate, type Located } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import type { OrphanCause } from "./cause";

export interface Traced {
  readonly object: ListedObject;
  readonly hops: readonly Hop[];
}

/** The owners that exist, along the first owner reference that leads to one, nearest first. */
export function ownersIn(hops: readonly Hop[]): LineageObject[] {
  const arrival = hops.find(hop => hop.link === "owner" && hop.arrival.status === "followed")?.arrival;
  return arrival?.status === "followed" ? [arrival.object, ...ownersIn(arrival.hops)] : [];
}

/** The StatefulSet that a claim is named after. */
export function statefulSetIn(hops: readonly Hop[]): LineageObject | undefined {
  const arrival = hops.find(hop => hop.link === "stateful-set" && hop.arrival.status === "followed")?.arrival;
  return arrival?.status === "followed" ? arrival.object : undefined;
}

/** The hops at which the paths end, if every one that `counts` ends at something that is gone. */
function brokenHops(hops: readonly Hop[], counts: (hop: Hop) => boolean): Hop[] | undefined {
  const ended = ({ arrival }: Hop): boolean => arrival.status === "missing" || arrival.status === "refused";
  const paths = hops
    .filter(hop => !ended(hop) || counts(hop))
    .map(hop => {
      const { arrival } = hop;
      if (arrival.status === "followed") return brokenHops(arrival.hops, counts);
      // The path that came here first speaks for both.
      if (arrival.status === "seen") return [];
      return ended(hop) ? [hop] : undefined;
    });
  return paths.length > 0 && paths.every(path => path !== undefined) ? paths.flat() : undefined;
}

/** Where its kind is absent, what a label names is most likely in another cluster. */
const lacksOnlyTarget = ({ arrival }: Hop): boolean => arrival.status === "missing" && !arrival.kindAbsent;

const isLostOwner = (hop: Hop): boolean => hop.link === "owner" || (hop.link === "capk" && lacksOnlyTarget(hop));
const isLostRelease = (hop: Hop): boolean => hop.link === "flux" && lacksOnlyTarget(hop);
const isLostLink = (hop: Hop): boolean =>
  hop.inferred && !["stateful-set", "flux-labels"].includes(hop.link) && lacksOnlyTarget(hop);
/** The Certificate exists, and writes another Secret. */
const isRedirected = ({ link, arrival }: Hop): boolean => link === certificateLink.name && arrival.status === "refused";

const targetOf = ({ target }: Hop, { namespace }: LineageObject): Located => locate({ ...target, namespace });

function describeEnd({ arrival }: Hop, absent: string): string {
  if (arrival.status !== "missing") return "was replaced by another object of that name";
  return arrival.kindAbsent ? "is of a kind that the cluster does not have" : `is gone (${absent})`;
}

function causeAt(broken: Hop, object: LineageObject, subject: string, absent: string): Omit<OrphanCause, "type"> {
  const name = describeWithGroup(broken.target);
  return {
    reason: `${subject} ${name} ${describeEnd(broken, absent)}`,
    checked: [name],
    missing: broken.arrival.status === "missing" ? [targetOf(broken, object)] : [],
  };
}

export function lostOwner({ object, hops }: Traced, absent: string): OrphanCause | undefined {
  const [broken] = brokenHops(hops, isLostOwner) ?? [];
  if (!broken) return undefined;
  const subject = hops.includes(broken) ? "its owner" : "its indirect owner";
  return { type: "owner-gone", ...causeAt(broken, object, subject, absent) };
}

/** A HelmRelease of the object's own namespace. */
export function lostRelease({ object, hops }: Traced, absent: string): OrphanCause | undefined {
  const broken = brokenHops(hops, hop => isLostRelease(hop) || isLostOwner(hop))?.find(isLostRelease);
  if (!broken) return undefined;
  const application = targetOf(broken, object);
  return { type: "release-gone", ...causeAt(broken, object, "its release", absent), application };
}

export function lostLink({ object, hops }: Traced, absent: string): OrphanCause | undefined {
  const [broken] = brokenHops(hops, hop => isLostLink(hop) || isRedirected(hop)) ?? [];
  if (!broken) return undefined;
  const cause = {
    type: "link-gone",
    ...causeAt(broken, object, "the linked", absent),
    linkTarget: broken.target,
  } as const;
  if (broken.arrival.status !== "refused") return cause;
  return { ...cause, reason: `${describeWithGroup(broken.target)} no longer writes it: ${broken.arrival.reason}` };
}

/**
 * A StatefulSet leaves no reference on its claims, and any claim may be named like one of them. So it takes a second
 * sign: who created the claim, or else a label that repeats a part of its name, as a selector's usually does.
 */
export function lostStatefulSet({ object: claim, hops }: Traced): OrphanCause | undefined {
  const guesses = hops.filter(({ link }) => link === "stateful-set");
  if (guesses.length === 0 || hops.some(({ arrival }) => arrival.status !== "missing")) return undefined;
  const cause = {
    type: "stateful-set-gone",
    checked: uniq(guesses.map(({ target }) => describe(target))),
    missing: guesses.map(hop => targetOf(hop, claim)),
  } as const;
  if (claim.details?.madeByController) return { ...cause, reason: "the StatefulSet that created it is gone" };
  const repeatsName = Object.entries(claim.labels).some(
    ([key, value]) => !isLineageLabel(key) && guesses.some(({ target }) => `-${target.name}-`.includes(`-${value}-`)),
  );
  const reason = "it is named and labelled like a StatefulSet's claim, and there is no such StatefulSet";
  return repeatsName ? { ...cause, reason, guess: "no managedFields show that a StatefulSet created it" } : undefined;
}

/** A StatefulSet or an operator mounts its claim again when it starts the Pod. */
export const awaitsPod = (hops: readonly Hop[]): boolean =>
  hops.some(({ link, arrival }) => ["stateful-set", "operator"].includes(link) && "object" in arrival);

/** With no replica at all, a StatefulSet is only paused. */
export function scaledDown(claim: ListedObject, set: ListedObject): OrphanCause | undefined {
  const { start = 0, count: replicas = 0 } = set.details?.ordinals ?? {};
  const ordinal = ordinalOf(claim);
  if (replicas === 0 || (ordinal >= start && ordinal < start + replicas)) return undefined;
  return {
    type: "scaled-down",
    reason: `${describe(set)} has ${count(replicas, "replica")}, and none with the ordinal ${ordinal}`,
    checked: [`the replicas of ${describe(set)}`],
    guess: "the StatefulSet can grow again",
  };
}
