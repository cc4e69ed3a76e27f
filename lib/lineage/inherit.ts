// Passes labels down to an object from what it belongs to, as controllers do not.
import { toLabelValue } from "../object/label-value";
import type { LineageObject } from "../object/object";
import type { Finding } from "./examine";
import type { Reader } from "./reader";
import type { InheritedLabel, Rules, SourceName, ValueKey } from "./rules";
import { WalkedObject, type Unread } from "./sources/source";
import { SOURCES } from "./sources/table";

/** `left-behind`: the root's own object is gone, and the object keeps the value that it has. */
export type Origin = "object" | SourceName | "left-behind";

/** The value that an object gets for one inherited label. The last three fields are absent if nothing has one. */
export interface Inherited extends InheritedLabel {
  /** The full value, which need not be a valid label value. */
  readonly value?: string;
  readonly from?: LineageObject;
  readonly origin?: Origin;
}

export interface Inheritance {
  /** One for each label that could be decided. */
  readonly values: readonly Inherited[];
  /** Why the others could not. They stay as they are. */
  readonly unread?: Unread;
}

export const NOTHING_INHERITED: Inheritance = { values: [] };

export function valueOn(object: LineageObject, { key, annotation }: ValueKey): string | undefined {
  const map = annotation ? object.annotations : object.labels;
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

function take(wanted: Inherited, objects: readonly LineageObject[], origin: Origin): Inherited {
  if (wanted.from) return wanted;
  for (const from of objects) {
    const value = valueOn(from, wanted);
    if (value) return { label: wanted.label, key: wanted.key, annotation: wanted.annotation, value, from, origin };
  }
  return wanted;
}

function keep(wanted: Inherited, object: LineageObject): Inherited {
  const [stored, full] = [object.labels[wanted.label], object.annotations[wanted.label]];
  if (wanted.from || !stored) return wanted;
  return {
    ...wanted,
    value: full && toLabelValue(full) === stored ? full : stored,
    from: object,
    origin: "left-behind",
  };
}

const partly = (values: readonly Inherited[], unread: Unread): Inheritance => ({
  values: values.filter(({ from }) => from),
  unread,
});

/** Each label's first value on the object itself, or else on the enabled sources. */
export async function inherit(
  object: LineageObject,
  finding: Finding,
  reader: Reader,
  rules: Rules,
): Promise<Inheritance> {
  if (rules.inherited.length === 0) return NOTHING_INHERITED;
  if (finding.outcome === "unknown") return { values: [], unread: finding };

  const walked = new WalkedObject(object, finding, rules, reader);
  let values = rules.inherited.map(wanted => take(wanted, [object], "object"));
  for (const name of rules.inheritFrom) {
    if (values.every(({ from }) => from)) break;
    const { objects, unread, gone } = await SOURCES[name].read(walked);
    if (objects.length > 0) values = values.map(wanted => take(wanted, objects, name));
    if (unread) return partly(values, unread);
    if (!gone || values.every(({ from, label }) => from ?? !object.labels[label])) continue;

    // Where the cluster has none of its kind, it is kept elsewhere, as under a central Argo CD.
    const other = await reader.get({ ...gone, spec: undefined, anyOfKind: "anywhere" });
    if (other.status === "failed") return partly(values, { subject: gone.target, failure: other });
    if (other.status === "found") values = values.map(wanted => keep(wanted, object));
  }
  return { values };
}
