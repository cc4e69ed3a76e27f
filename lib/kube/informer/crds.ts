import { clamp } from "ramda";
import { CRD, type Resource } from "../../object/kinds";
import { LONGEST_PAUSE_MS } from "../backoff";
import { ByName } from "./by-name";
import { sleep } from "../clock";
import { Informer, type InformerContext } from "./informer";

/** Only an aggregated API could bring a kind without a CRD. */
const WATCHED_PAUSE_MS = 600_000;
const SHORTEST_PAUSE_MS = 100;
/** Discovery shows a new CRD a moment after its last change. */
const DISCOVERY_LAG_MS = 5000;

/** The names of the CustomResourceDefinitions, so that an API which is not installed need not be polled. */
export class Crds {
  readonly #informer: Informer;
  readonly #waiting = new Map<AbortController, string>();
  #names: ReadonlyMap<string, true> = new Map();
  #changedAt = Infinity;

  constructor(private readonly context: InformerContext) {
    this.#informer = new Informer(context, {
      kind: CRD,
      fields: { metadata: { name: true, resourceVersion: true } },
      sink: new ByName(
        () => true as const,
        names => this.#onChange(names),
      ),
    });
  }

  start(signal: AbortSignal): Promise<void> {
    return this.#informer.start(signal);
  }

  /** Whether a kind that discovery lacked at this time is known to be absent still. */
  noneAddedSince(time: number): boolean {
    return this.#informer.current && time > this.#changedAt + DISCOVERY_LAG_MS;
  }

  /** Ends when it is worth asking again for a kind that the cluster lacked. */
  async waitForKind({ plural, group }: Resource, signal: AbortSignal): Promise<void> {
    const { clock } = this.context;
    const name = `${plural}.${group}`;
    // A CRD is served a moment after it is made, unless it is broken or has other versions.
    if (this.#names.has(name))
      return sleep(clock, clamp(SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS, clock.now() - this.#changedAt), signal);

    const wake = new AbortController();
    this.#waiting.set(wake, name);
    const pause = this.#informer.current ? WATCHED_PAUSE_MS : LONGEST_PAUSE_MS;
    await sleep(clock, pause, AbortSignal.any([signal, wake.signal]));
    this.#waiting.delete(wake);
  }

  #onChange(names: ReadonlyMap<string, true>): void {
    this.#names = names;
    this.#changedAt = this.context.clock.now();
    for (const [wake, name] of this.#waiting) if (names.has(name)) wake.abort();
  }
}
