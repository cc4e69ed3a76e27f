import { createHash } from "node:crypto";
import type { Clock } from "../kube/clock";
import type { RepairPlan } from "../lineage/plan-repair";
import type { LineageObject } from "../object/object";
import type { Key } from "../reconcile/key";

/** This many repairs of one object go through at once. */
const FREE_REPAIRS = 3;
const FIRST_PAUSE_MS = 30_000;
const LONGEST_PAUSE_MS = 600_000;
/** An object left in peace this long starts afresh. With the limit on writes, this bounds the memory. */
const MEMORY_MS = 3 * LONGEST_PAUSE_MS;

/** A hash of what an object's labels should say. */
function goalOf({ uid }: LineageObject, { finding, verdict, inheritance }: RepairPlan): number {
  const top = finding.outcome === "attributed" ? finding.application : finding.outcome === "unowned" && finding.root;
  const goal = JSON.stringify([uid, top, verdict?.visible, inheritance?.values.map(({ value }) => value)]);
  return createHash("sha256").update(goal).digest().readInt32BE();
}

/** Notices another writer that keeps undoing a repair, so that the two do not write in a loop. */
export class Conflicts {
  readonly #repairs = new Map<Key, { readonly goal: number; readonly count: number; readonly at: number }>();

  constructor(private readonly clock: Pick<Clock, "now">) {}

  /** How long a repair of this object must still wait. A repair towards a new goal is no conflict. */
  pause(key: Key, object: LineageObject, repair: RepairPlan): number {
    const history = this.#repairs.get(key);
    if (history && history.goal !== goalOf(object, repair)) this.#repairs.delete(key);
    if (!history || history.count < FREE_REPAIRS || !this.#repairs.has(key)) return 0;
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** (history.count - FREE_REPAIRS), LONGEST_PAUSE_MS);
    return Math.max(0, history.at + pause - this.clock.now());
  }

  record(key: Key, object: LineageObject, repair: RepairPlan): void {
    const count = (this.#repairs.get(key)?.count ?? 0) + 1;
    // The oldest come first.
    this.#repairs.delete(key);
    this.#repairs.set(key, { goal: goalOf(object, repair), count, at: Math.round(this.clock.now()) });
  }

  forgetOld(): void {
    for (const [key, { at }] of this.#repairs) {
      if (this.clock.now() - at < MEMORY_MS) return;
      this.#repairs.delete(key);
    }
  }
}
