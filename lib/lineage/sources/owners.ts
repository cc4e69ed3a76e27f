import type { LineageObject } from "../../object/object";
import type { Hop } from "../trace";
import type { WalkedObject, SourceObjects } from "./source";

/** The objects on the first path that reaches an application. */
function pathToApplication(hops: readonly Hop[]): LineageObject[] | undefined {
  for (const { arrival } of hops) {
    if (arrival.status === "application") return [];
    const above = arrival.status === "followed" && pathToApplication(arrival.hops);
    if (above) return [arrival.object, ...above];
  }
  return undefined;
}

/** The walk follows the controller first. */
function controllersOf({ owners }: LineageObject, [first]: readonly Hop[]): LineageObject[] {
  if (first?.arrival.status !== "followed" || !owners.some(({ controller }) => controller)) return [];
  return [first.arrival.object, ...controllersOf(first.arrival.object, first.arrival.hops)];
}

/** The objects on the way to the application or the root. With neither, the controllers. */
export function fromOwners({ object, finding }: WalkedObject): SourceObjects {
  if (finding.outcome === "attributed") return { objects: pathToApplication(finding.hops) ?? [] };
  const { match } = finding;
  if (!match) return { objects: controllersOf(object, finding.hops) };
  const chain = match.path.steps.map(step => step.object);
  return { objects: chain.slice(1, chain.indexOf(match.holder) + 1) };
}
