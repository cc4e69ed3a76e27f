import type { WatchedKind } from "../cluster/watched-kind";
import { afterFailure, LONGEST_PAUSE_MS } from "../kube/backoff";
import type { Requester } from "../kube/client/client";
import type { Reconciler, Reconciled } from "./reconciler";

export interface OverflowTask {
  readonly source: WatchedKind;
  readonly namespace: string;
  readonly attempt: number;
}

/** Lists the objects of one kind and namespace that the store has no room for, and reconciles them one by one. */
export async function reconcileOverflow(
  reconciler: Reconciler,
  client: Requester,
  task: OverflowTask,
): Promise<Reconciled> {
  const { source, namespace, attempt } = task;
  const { store } = source;
  const overflowsBefore = store.overflowsIn(namespace);
  const results = new Set<Reconciled["status"]>();
  const listing = await source.list(client, { namespace }, async item => {
    const { name } = item.object;
    if (!store.get({ namespace, name }))
      results.add((await reconciler.reconcile({ ...task, name, path: "usual" }, item)).status);
  });

  if (listing.status === "failed" || results.has("again") || results.has("waiting"))
    return { status: "again", afterMs: afterFailure(attempt) };
  if (results.has("blocked")) return { status: "again", afterMs: LONGEST_PAUSE_MS };
  if (results.size === 0 && store.overflowsIn(namespace) === overflowsBefore) store.clearOverflows(namespace);
  return { status: "done" };
}
