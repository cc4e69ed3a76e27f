import { afterFailure } from "../kube/backoff";
import type { Discovery } from "../kube/client/discovery";
import { SERVER_TIMEOUT_MS, TIMED_OUT } from "../kube/client/reply";
import { sleep, within, type Clock } from "../kube/clock";
import type { ClusterType, Rules } from "../lineage/rules";
import type { Failure } from "../object/failure";
import { DEFINITION } from "../object/kinds";

export type RulesByCluster = Readonly<Record<ClusterType, Rules>>;

/** The rules for the type of cluster that this is now. Cozystack may be installed after the module. */
export class LiveRules {
  readonly #listeners: (() => void)[] = [];
  #type: ClusterType | undefined;

  constructor(
    private readonly byCluster: RulesByCluster,
    private readonly discovery: Discovery,
    private readonly clock: Clock,
  ) {}

  /** Cozystack's, until the type is known. */
  get current(): Rules {
    return this.byCluster[this.#type ?? "cozystack"];
  }

  /** They read all that the other type's do, and ignore no more namespaces. */
  get widest(): Rules {
    return this.byCluster.other;
  }

  get known(): boolean {
    return this.#type !== undefined;
  }

  /** Asks the API server once for the type, and gives the failure if it is still not known. */
  async discover(deadline = this.clock.now() + SERVER_TIMEOUT_MS): Promise<Failure | undefined> {
    const resolution = await within(this.clock, deadline, this.discovery.resolve(DEFINITION), TIMED_OUT);
    if (this.known) return undefined;
    if (resolution.status === "failed") return resolution;
    this.set(resolution.status === "found" ? "cozystack" : "other");
    return undefined;
  }

  /** Discovery is open to every account, so this ends even without the right to list the definitions. */
  async start(signal: AbortSignal): Promise<void> {
    for (let attempt = 0; !this.known && !signal.aborted; attempt++)
      if (await this.discover()) await sleep(this.clock, afterFailure(attempt), signal);
  }

  set(type: ClusterType): void {
    if (type === this.#type) return;
    this.#type = type;
    for (const listener of this.#listeners) listener();
  }

  /** Also called when the type first becomes known. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Ends once the type is known and its rules pass the test, or when the signal aborts. */
  until(signal: AbortSignal, test: (rules: Rules) => boolean = () => true): Promise<void> {
    return new Promise(resolve => {
      const check = (): void => {
        if (signal.aborted || (this.known && test(this.current))) resolve();
      };
      signal.addEventListener("abort", check);
      this.onChange(check);
      check();
    });
  }
}
