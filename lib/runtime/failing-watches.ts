import { ADVICE } from "../lineage/messages";
import type { Failure } from "../object/failure";
import { Counts } from "../object/maps";
import type { Logger } from "./log";
import type { Metrics } from "./metrics";

/** The kinds that cannot be listed or watched now. One kind may have several watches. */
export class FailingWatches {
  readonly #counts = new Counts();
  readonly #lastFailure = new Map<string, Failure>();

  constructor(
    metrics: Metrics,
    private readonly log: Logger,
  ) {
    metrics.labelledGauge("failing_watches", "Watches whose kind cannot be listed or watched", ["kind"], () =>
      [...this.#lastFailure.keys()].map(kind => ({ labels: { kind }, value: this.#counts.of(kind) })),
    );
  }

  /** Call when a watch begins to fail or, with no `error`, works again. */
  update(kind: string, error: Failure | undefined): void {
    this.#counts.add(kind, error ? 1 : -1);
    if (!error) return this.log.info(`Watching ${kind} again`);
    this.#lastFailure.set(kind, error);
    this.log.warn(
      { cause: error.cause },
      `Cannot watch ${kind} objects, and will keep trying: ${error.detail}. ${ADVICE[error.cause]}`,
    );
  }

  describe(): string[] {
    return [...this.#lastFailure]
      .filter(([kind]) => this.#counts.has(kind))
      .map(([kind, { detail }]) => `cannot list or watch ${kind} objects (${detail})`);
  }
}
