// The Pods of one controller come together. While the watches see no change, each inherits what the first did.
import type { LineageObject } from "../object/object";
import type { Finding } from "./examine";
import { inherit, valueOn, type Inheritance } from "./inherit";
import type { Reader } from "./reader";
import type { Rules } from "./rules";

interface Sibling {
  readonly watchVersion: number;
  readonly rules: Rules;
  /** An owner that is in no namespace has objects in several. */
  readonly namespace: string | undefined;
  /** What names the root. It differs if that is the object itself. */
  readonly holder: LineageObject | undefined;
  readonly inheritance: Inheritance;
}

/** By the watch's copy of the owner. */
const lastSiblings = new WeakMap<LineageObject, Sibling>();

/** The object's one controller, if the object has no value of its own. */
function decidingOwner(object: LineageObject, finding: Finding, rules: Rules): LineageObject | undefined {
  if (object.owners.length !== 1 || !object.owners[0]?.controller) return undefined;
  if (rules.inherited.some(key => valueOn(object, key))) return undefined;
  const arrival = finding.hops[0]?.arrival;
  return arrival?.status === "followed" ? arrival.object : undefined;
}

/** The same as `inherit`, and at once if a sibling's result holds. */
export function inheritLikeSibling(
  object: LineageObject,
  finding: Finding,
  reader: Reader,
  rules: Rules,
): Inheritance | Promise<Inheritance> {
  const owner = reader.watchVersion === undefined ? undefined : decidingOwner(object, finding, rules);
  if (!owner) return inherit(object, finding, reader, rules);
  const { namespace } = object;
  const holder = finding.outcome === "unowned" ? finding.match?.holder : undefined;
  const last = lastSiblings.get(owner);
  const isCurrent = last && last.watchVersion === reader.watchVersion && last.rules === rules;
  if (isCurrent && last.namespace === namespace && last.holder === holder) return last.inheritance;

  return inherit(object, finding, reader, rules).then(inheritance => {
    const { watchVersion } = reader;
    if (watchVersion !== undefined && !inheritance.unread)
      lastSiblings.set(owner, { watchVersion, rules, namespace, holder, inheritance });
    return inheritance;
  });
}
