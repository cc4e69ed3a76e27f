import { getOrAdd } from "../object/maps";

interface Lane<T> {
  readonly name: string;
  /** The item that opened the lane. It stands for all of them, even after it has left. */
  readonly first: T;
  readonly items: Set<T>;
  /** Kept, because a new iterator would first step over every deleted item. */
  readonly oldest: Iterator<T, undefined>;
}

/** Items that wait in lanes, such as one for each namespace. The lanes are served in rotation, each oldest first. */
export class RoundRobin<T> {
  readonly #lanes = new Map<string, Lane<T>>();
  #rotation: Iterator<Lane<T>, undefined> = this.#lanes.values();

  constructor(private readonly laneOf: (item: T) => string) {}

  get empty(): boolean {
    return this.#lanes.size === 0;
  }

  add(item: T): void {
    const name = this.laneOf(item);
    getOrAdd(this.#lanes, name, () => {
      const items = new Set<T>();
      return { name, first: item, items, oldest: items.values() };
    }).items.add(item);
  }

  delete(item: T): void {
    const lane = this.#lanes.get(this.laneOf(item));
    if (lane?.items.delete(item) && lane.items.size === 0) this.#lanes.delete(lane.name);
  }

  /** Removes and gives the next item of a lane that may go. `mayGo` must answer alike for all items of a lane. */
  take(mayGo: (item: T) => boolean = () => true): T | undefined {
    for (let left = this.#lanes.size; left > 0; left--) {
      const lane = this.#nextLane();
      const item = lane && mayGo(lane.first) ? lane.oldest.next().value : undefined;
      if (item === undefined) continue;
      this.delete(item);
      return item;
    }
    return undefined;
  }

  #nextLane(): Lane<T> | undefined {
    const lane = this.#rotation.next().value;
    if (lane) return lane;
    this.#rotation = this.#lanes.values();
    return this.#rotation.next().value;
  }
}
