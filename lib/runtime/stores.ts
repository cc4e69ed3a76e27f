import type { Store } from "../kube/informer/store";
import type { Logger } from "./log";
import type { Metrics } from "./metrics";

/** Gives a function that adds a store to the metrics, and logs when it has no room for a namespace's objects. */
export function storeReporter(metrics: Metrics, log: Logger): (store: Store) => void {
  const stores: Store[] = [];
  const sum = (count: (store: Store) => number) => () => stores.reduce((total, store) => total + count(store), 0);
  metrics.gauge(
    "watched_objects",
    "Objects that the watches keep in memory",
    sum(store => store.size),
  );
  metrics.gauge(
    "overflowing_namespaces",
    "Namespaces, counted once for each kind, with more objects than there is memory for",
    sum(store => [...store.namespaces()].filter(namespace => store.overflowsIn(namespace) > 0).length),
  );

  return store => {
    stores.push(store);
    store.onChange(change => {
      if (change.type !== "overflow" || store.overflowsIn(change.namespace) > 1) return;
      log.warn(
        { namespace: change.namespace },
        `There is no memory left for this namespace's ${store.options.kind.kind} objects. They are read from the API server when needed, which is slower. Look for a controller that makes too many objects`,
      );
    });
  };
}
