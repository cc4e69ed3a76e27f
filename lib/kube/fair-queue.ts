import { Counts } from "../object/maps";
import { RoundRobin } from "./round-robin";

/** Whose work it is, and what it waits for. */
export interface Flow {
  readonly namespace: string;
  /** An API group, or whatever else may hang. */
  readonly group: string;
}

export interface Limits {
  readonly total: number;
  /** For one namespace in one group. */
  readonly perFlow: number;
}

/** Holds a slot until it calls `release`, which it may do more than once. */
type SlotUser = (release: () => void) => void;

interface Waiting extends Flow {
  readonly run: SlotUser;
}

const flowKey = ({ namespace, group }: Flow): string => `${namespace} ${group}`;

/**
 * Shares slots so that a flood or a hang hurts only its own namespace or API group. A namespace or a group gets
 * another slot only while it holds fewer than are free, so even one whose work never ends leaves room for the rest.
 */
export class FairQueue {
  readonly #waiting = new RoundRobin<Waiting>(flowKey);
  readonly #byNamespace = new Counts();
  readonly #byGroup = new Counts();
  readonly #byFlow = new Counts();
  #running = 0;
  #dispatching = false;

  constructor(public limits: Limits) {}

  hasRoom(flow: Flow): boolean {
    const free = this.limits.total - this.#running;
    return (
      this.#byNamespace.of(flow.namespace) < free &&
      this.#byGroup.of(flow.group) < free &&
      this.#byFlow.of(flowKey(flow)) < this.limits.perFlow
    );
  }

  /** Calls `run` now, or when a slot is free. Returns a function that withdraws it if it still waits. */
  add({ namespace, group }: Flow, run: SlotUser): () => void {
    const waiting = { namespace, group, run };
    if (!this.#dispatching && this.hasRoom(waiting)) this.#start(waiting);
    else this.#waiting.add(waiting);
    return () => this.#waiting.delete(waiting);
  }

  #start(waiting: Waiting): void {
    let held = true;
    this.#count(waiting, 1);
    waiting.run(() => {
      if (!held) return;
      held = false;
      this.#count(waiting, -1);
      if (!this.#dispatching) this.#dispatch();
    });
  }

  #count(flow: Flow, amount: number): void {
    this.#running += amount;
    this.#byNamespace.add(flow.namespace, amount);
    this.#byGroup.add(flow.group, amount);
    this.#byFlow.add(flowKey(flow), amount);
  }

  #dispatch(): void {
    this.#dispatching = true;
    try {
      while (this.#running < this.limits.total) {
        const next = this.#waiting.take(flow => this.hasRoom(flow));
        if (!next) return;
        this.#start(next);
      }
    } finally {
      this.#dispatching = false;
    }
  }
}
