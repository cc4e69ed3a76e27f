import { Counter, Gauge, Histogram, Registry } from "prom-client";

const PREFIX = "pepr_lineage_";

export interface Sample<L extends string> {
  readonly labels: Record<L, string>;
  readonly value: number;
}

/** The module's metrics. */
export class Metrics {
  readonly #registry = new Registry();

  /** In Prometheus' text format. */
  page(): Promise<string> {
    return this.#registry.metrics();
  }

  counter<L extends string>(name: string, help: string, ...labelNames: L[]): Counter<L> {
    return new Counter({ name: PREFIX + name, help, labelNames, registers: [this.#registry] });
  }

  /** A counter that is read from `totals` at each scrape, for what is too frequent for `inc`. */
  totals(name: string, help: string, label: string, totals: Readonly<Record<string, number>>): void {
    const counter: Counter = new Counter({
      name: PREFIX + name,
      help,
      labelNames: [label],
      registers: [this.#registry],
      collect() {
        counter.reset();
        for (const [value, total] of Object.entries(totals)) counter.inc({ [label]: value }, total);
      },
    });
  }

  /** Read at each scrape. */
  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: PREFIX + name,
      help,
      registers: [this.#registry],
      collect: () => gauge.set(read()),
    });
  }

  /** Read at each scrape. Samples with the same labels add up. */
  labelledGauge<L extends string>(name: string, help: string, labelNames: L[], read: () => Sample<L>[]): void {
    const gauge: Gauge<L> = new Gauge({
      name: PREFIX + name,
      help,
      labelNames,
      registers: [this.#registry],
      collect() {
        gauge.reset();
        for (const { labels, value } of read()) gauge.inc(labels, value);
      },
    });
  }

  histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ name: PREFIX + name, help, buckets, registers: [this.#registry] });
  }
}
