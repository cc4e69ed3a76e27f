// The Pods of one controller come together. Beyond their owners, the sources give each of them the same values.
import type { LineageObject } from "../../object/object";
import type { Inherited } from "../inherit";
import type { RootName } from "../roots";
import type { Rules } from "../rules";
import type { WalkedObject } from "./source";

interface Remembered {
  readonly watchVersion: number;
  readonly rules: Rules;
  readonly root: RootName;
  readonly namespace: string | undefined;
  /** Absent for a label that was not looked for. */
  readonly values: readonly (Inherited | undefined)[];
}

/** By the watched copy of the owner that is the root, or names it. */
const remembered = new WeakMap<LineageObject, Remembered>();

/** `near` holds what the object and its owners gave, and `values` that with what the other sources added. */
export function rememberValues(walked: WalkedObject, near: readonly Inherited[], values: readonly Inherited[]): void {
  const { object, finding, rules, reader } = walked;
  const match = finding.outcome === "unowned" && finding.match;
  if (!match || match.holder === object || reader.watchVersion === undefined) return;
  remembered.set(match.holder, {
    watchVersion: reader.watchVersion,
    rules,
    root: match.root.root,
    namespace: object.namespace,
    values: values.map((value, index) => (near[index]?.from ? undefined : value)),
  });
}

/** Completes `near`, if reading the sources again would give what they gave last time. */
export function recallValues(walked: WalkedObject, near: readonly Inherited[]): Inherited[] | undefined {
  const { object, finding, rules, reader } = walked;
  const match = finding.outcome === "unowned" && finding.match;
  const last = match && remembered.get(match.holder);
  if (!last || last.watchVersion !== reader.watchVersion || last.rules !== rules) return undefined;
  if (last.root !== match.root.root || last.namespace !== object.namespace) return undefined;
  const values = near.map((wanted, index) => (wanted.from ? wanted : last.values[index]));
  return values.every(value => value !== undefined) ? values : undefined;
}
