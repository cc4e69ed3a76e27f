import { uniq } from "ramda";
import type { Details } from "../../source/details";
import type { Requests } from "../../source/requests";

/** Cores and bytes. */
export interface Amounts {
  readonly cpu: number;
  readonly memory: number;
  readonly storage: number;
  /** The other resources, such as `nvidia.com/gpu`, if there are any. */
  readonly extended?: Readonly<Record<string, number>>;
}

export interface Usage {
  readonly objects: number;
  readonly requests: Amounts;
  /** The part of `requests` that is of Pending Pods with no node. */
  readonly unscheduled: Amounts;
  /** The Pods that have not finished, and request neither CPU nor memory. They use both all the same. */
  readonly podsWithoutRequests: number;
}

export type Measure = "objects" | "cpu" | "memory" | "storage";

/** What is not scheduled takes nothing from anyone, so it is left out. */
export const measure = (usage: Usage, by: Measure): number =>
  by === "objects" ? usage.objects : usage.requests[by] - usage.unscheduled[by];

function toAmounts(sums: ReadonlyMap<string, number>): Amounts {
  const { cpu = 0, memory = 0, storage = 0, ...extended } = Object.fromEntries([...sums].sort());
  return { cpu: cpu / 1000, memory, storage, ...(Object.keys(extended).length > 0 && { extended }) };
}

export class UsageSum {
  #objects = 0;
  #podsWithoutRequests = 0;
  readonly #requests = new Map<string, number>();
  readonly #unscheduled = new Map<string, number>();

  add(requests: Requests, { running, unscheduled }: Pick<Details, "running" | "unscheduled"> = {}): void {
    this.#objects++;
    const asks = requests.some(([resource, amount]) => amount > 0 && (resource === "cpu" || resource === "memory"));
    if (running && !asks) this.#podsWithoutRequests++;
    for (const sums of unscheduled ? [this.#requests, this.#unscheduled] : [this.#requests])
      for (const [resource, amount] of requests) sums.set(resource, (sums.get(resource) ?? 0) + amount);
  }

  get usage(): Usage {
    return {
      objects: this.#objects,
      requests: toAmounts(this.#requests),
      unscheduled: toAmounts(this.#unscheduled),
      podsWithoutRequests: this.#podsWithoutRequests,
    };
  }
}

/** The largest comes first. Without `sortBy` the order stays. */
export const largestFirst = <T extends Usage>(rows: T[], sortBy: Measure | undefined): T[] =>
  sortBy ? rows.toSorted((a, b) => measure(b, sortBy) - measure(a, sortBy)) : rows;

export const extendedOf = ({ extended = {} }: Amounts): Map<string, number> => new Map(Object.entries(extended));

export const extendedIn = (usages: readonly Usage[]): string[] =>
  uniq(usages.flatMap(({ requests }) => [...extendedOf(requests).keys()])).sort();
