import type { ClientOptions, KubeClient } from "../kube/client/client";
import type { Clock } from "../kube/clock";
import { Cluster } from "../cluster/cluster";
import type { Store } from "../kube/informer/store";
import type { Finding } from "../lineage/examine";
import { createRules } from "../lineage/rules";
import type { Skipped } from "../lineage/scope";
import { readSettings, type Environment, type Settings } from "../settings/settings";
import { brokenSelectorLogger, noRootLogger, type Logger } from "./log";
import { FailingWatches } from "./failing-watches";
import { Metrics } from "./metrics";
import { storeReporter } from "./stores";

/** All that the module takes from outside. */
export interface Dependencies {
  readonly environment: Environment;
  readonly clock: Clock;
  readonly loggerFor: (component: string) => Logger;
  readonly createClient: (options: ClientOptions) => KubeClient;
  readonly storeBytes?: number;
}

/** What admission and repair share in one process. */
export interface Context extends Pick<Dependencies, "clock" | "loggerFor"> {
  /** Those whose default follows the cluster are in `cluster.rules`. */
  readonly settings: Omit<Settings, "roots" | "ignoredNamespaces" | "operatorLinks">;
  readonly metrics: Metrics;
  readonly cluster: Cluster;
  readonly failingWatches: FailingWatches;
  readonly reportStore: (store: Store) => void;
  readonly logBrokenSelectors: (finding: Finding | Skipped) => void;
}

/** Connects to nothing until the cluster is started or read. Throws a SettingsError on a bad setting. */
export function createContext({ environment, clock, loggerFor, createClient, storeBytes }: Dependencies): Context {
  const settings = readSettings(environment);
  const rules = { cozystack: createRules(settings), other: createRules(readSettings(environment, "other")) };
  const log = loggerFor("cluster");
  const metrics = new Metrics();
  const requests = metrics.counter(
    "api_requests_total",
    "Requests to the API server, watches aside",
    "method",
    "result",
  );
  const lookups = { hit: 0, miss: 0 };
  metrics.totals("cache_lookups_total", "Lookups of owners in the watches and the cache", "result", lookups);

  const timeoutMs = settings.lookupTimeoutMs;
  const failingWatches = new FailingWatches(metrics, log);
  const newClient = (): KubeClient =>
    createClient({ clock, timeoutMs, onRequest: (method, result) => requests.inc({ method, result }) });
  const cluster = new Cluster(newClient, {
    clock,
    timeoutMs,
    ttlMs: settings.cacheTtlSeconds * 1000,
    rules,
    storeBytes,
    onLookup: result => lookups[result]++,
    onHealth: (kind, error) => failingWatches.update(kind, error),
  });
  cluster.definitions.onChange(noRootLogger(loggerFor("settings"), cluster.rules));
  metrics.gauge("cache_entries", "Owners in the cache", () => cluster.objects.size);
  metrics.gauge(
    "definitions_age_seconds",
    "Time since a consistent read confirmed the ApplicationDefinitions",
    () => cluster.definitions.age,
  );
  metrics.gauge("resident_memory_bytes", "Resident memory of this process", () => process.memoryUsage.rss());
  const reportStore = storeReporter(metrics, log);
  for (const { store } of cluster.watched) reportStore(store);
  const logBrokenSelectors = brokenSelectorLogger(log);
  return { settings, clock, loggerFor, metrics, cluster, failingWatches, reportStore, logBrokenSelectors };
}
