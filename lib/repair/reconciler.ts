import type { Item, WatchedKind } from "../cluster/watched-kind";
import { afterFailure } from "../kube/backoff";
import { isRefusal } from "../kube/client/reply";
import type { ObjectName } from "../kube/informer/store";
import { STALE_DEFINITIONS } from "../lineage/examine";
import { isEmpty } from "../lineage/plan";
import { confirmRepair, hidingPart, planRepair, type RepairPlan } from "../lineage/plan-repair";
import { withFreshness, type Reader } from "../lineage/reader";
import { failure, type Failure } from "../object/failure";
import { keyOf, type GroupKind } from "../object/identity";
import { messageOf } from "../object/json";
import { toLabelValue } from "../object/label-value";
import { TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import type { Context } from "../runtime/context";
import { retryDelay } from "./backoff";
import type { Blocker } from "./blocked";
import { ConflictBackoff } from "./conflict-backoff";
import type { Key } from "./key";
import { rootOf, type LastWalks } from "./last-walks";
import type { Reporter } from "./reporter";
import { StoreReader } from "./store-reader";
import type { Writer } from "./writer";

export type Reconciled =
  | { readonly status: "done" }
  | { readonly status: "again"; readonly afterMs: number }
  /** What stops it most likely stops others, so it waits with them. */
  | { readonly status: "blocked"; readonly blocker: Blocker }
  | { readonly status: "waiting"; readonly listOf: WatchedKind };

const DONE = { status: "done" } as const;
/** The object has changed since its copy was taken. */
const OUTDATED = { status: "outdated" } as const;

const again = (afterMs: number | undefined): Reconciled =>
  afterMs === undefined ? DONE : { status: "again", afterMs };

const blocked = (verb: "get" | "patch", { group, kind }: GroupKind, cause: Failure): Reconciled => ({
  status: "blocked",
  blocker: { request: `${verb} ${kind}.${group}`, refused: isRefusal(cause) },
});

/** What an object's labels should say. */
function goalOf({ finding, verdict, inheritance }: RepairPlan): string {
  const top = finding.outcome === "attributed" ? finding.application : finding.outcome === "unowned" && finding.root;
  const inherited = inheritance?.values.map(({ value }) => value) ?? [];
  return [top ? toLabelValue(keyOf(top)) : "", verdict?.visible, ...inherited].join(" ");
}

/** One object to reconcile. */
export interface RepairTask extends ObjectName {
  readonly source: WatchedKind;
  /** Absent if the object was listed because the store has no room for it. */
  readonly key?: Key;
  readonly attempt: number;
  /**
   * `urgent`: it may have to be hidden, so it waits for no list and no other request.
   * `revocation`: the same after a definition's change, when no store may decide that it stays visible.
   */
  readonly path: "usual" | "urgent" | "revocation";
}

/** Plans the repair of one object, and writes it. */
export class Reconciler {
  readonly #conflicts: ConflictBackoff;

  constructor(
    private readonly context: Context,
    private readonly writer: Writer,
    private readonly reporter: Reporter,
    private readonly walks: LastWalks,
  ) {
    this.#conflicts = new ConflictBackoff(context.clock);
  }

  /** Reads the object if there is no copy, or if that proves outdated. It never rejects. */
  async reconcile(task: RepairTask, copy: Item | undefined): Promise<Reconciled> {
    const { source, namespace, name, attempt, path } = task;
    const { client } = this.context.cluster;
    const subject = { ...source.kind, namespace, name };
    try {
      const first = copy ? await this.#repair(task, copy) : OUTDATED;
      if (first.status !== "outdated") return first;

      // Its newer version may differ only in what lineage ignores, and then no event brings it back.
      const current = await source.fetch(path === "usual" ? client : client.urgent, task);
      if (current.status === "missing") return DONE;
      if (current.status === "failed") {
        this.reporter.failed(subject, current);
        return blocked("get", source.kind, current);
      }
      // A successor under the same name, which may be of another type, comes with an event of its own.
      if (copy && current.object.uid !== copy.object.uid) return DONE;
      const second = await this.#repair(task, current);
      return second.status === "outdated" ? again(afterFailure(attempt)) : second;
    } catch (error) {
      this.reporter.failed(subject, failure("internal", messageOf(error)));
      return again(afterFailure(attempt));
    }
  }

  async #repair(task: RepairTask, item: Item): Promise<Reconciled | typeof OUTDATED> {
    const { cluster, clock } = this.context;
    const rules = cluster.rules.current;
    const { key, source, attempt, path } = task;
    const { object } = item;
    const wasDrifted = key !== undefined && this.walks.get(key)?.drifted === true;
    if (key && source.store.get(task)) this.walks.begin(key, object.kind);
    const stores = new StoreReader(cluster, this.#reader(task), path === "usual" ? "wait" : "read");
    const first = await planRepair(object, stores, rules);
    if (stores.awaited) {
      if (key) this.walks.abandon(key);
      return { status: "waiting", listOf: stores.awaited };
    }
    const result = await this.#confirm(task, object, first);

    const { finding } = result;
    const drifted = finding.outcome === "unknown" ? wasDrifted : result.drift.length > 0;
    const dependencies = stores.dependencies(source.kind, object, first.finding);
    const stored = source.store.get(task);
    if (key && stored) this.walks.set(key, { kind: object.kind, dependencies, root: rootOf(finding), drifted });
    if (drifted && !wasDrifted) this.reporter.drifted(item, result);
    this.context.logBrokenSelectors(finding);
    const unread = finding.outcome === "unknown" ? finding : result.inheritance?.unread;
    if (unread) this.reporter.failed(object, unread.failure);
    if (finding.outcome !== "unknown") this.#conflicts.observe(object.uid ?? "", () => goalOf(result));

    const written = isEmpty(result.plan) ? DONE : await this.#write(task, item, result);
    if (written.status !== "done") return written;
    // A chain that is too long will be no shorter in a second.
    if (unread && unread.failure.cause !== "limit") return blocked("get", unread.subject, unread.failure);
    if (finding.outcome !== "unowned" || stores.allWatched || !stored) return DONE;
    return again(retryDelay(finding, attempt, clock.date() - stored.changedAt * 1000));
  }

  #confirm(task: RepairTask, object: LineageObject, first: RepairPlan): Promise<RepairPlan> {
    const rules = this.context.cluster.rules.current;
    const staysVisible = first.finding.outcome !== "unknown" && isEmpty(hidingPart(object, first.plan));
    return task.path === "revocation" && staysVisible && object.labels[TENANT_RESOURCE] === "true"
      ? planRepair(object, withFreshness(this.#reader(task), "now"), rules)
      : confirmRepair(object, first, this.#reader(task), rules);
  }

  async #write(task: RepairTask, item: Item, result: RepairPlan): Promise<Reconciled | typeof OUTDATED> {
    const { source, attempt } = task;
    const { object } = item;
    if (result.shadow || this.context.settings.repair === "report") {
      this.reporter.wouldPatch(item, result);
      return DONE;
    }
    const pauseMs = this.#conflicts.pause(object.uid ?? "");
    const hiding = hidingPart(object, result.plan);
    // Hiding is never put off.
    const plan = pauseMs > 0 ? hiding : result.plan;
    if (isEmpty(plan)) {
      // A stored copy may only look as if the repair had been undone.
      if (item.origin === "store") return OUTDATED;
      this.reporter.contested(item, result, pauseMs);
      return again(pauseMs);
    }

    const storedVersion = source.store.get(task)?.resourceVersion;
    const written = await this.writer.patch(item, plan, isEmpty(hiding) ? "label" : "hide");
    if (written.status === "failed") {
      this.reporter.failed(object, written);
      return isEmpty(hiding) ? blocked("patch", object, written) : again(afterFailure(attempt));
    }
    if (written.status === "outdated") {
      this.reporter.outdated(item);
      return OUTDATED;
    }
    // If the watch is down, the stored copy would go on showing the labels from before.
    if (storedVersion !== undefined) source.store.invalidate(task, storedVersion);
    if (pauseMs === 0) {
      this.#conflicts.record(object.uid ?? "", goalOf(result));
      this.reporter.forget(item);
    } else this.reporter.contested(item, result, pauseMs);
    this.reporter.patched(item, { ...result, plan });
    return DONE;
  }

  /**
   * Repair does not act on old definitions, as it could undo what admission did with newer ones. Only a revocation
   * takes the copy that caused it, however slow the next list is. A stale copy shows nothing.
   */
  #reader({ path }: RepairTask): Reader {
    const { cluster } = this.context;
    const reader = path === "usual" ? cluster.reader() : cluster.urgentReader();
    return {
      get: query => reader.get(query),
      async definitions() {
        const { last } = cluster.definitions;
        if (path === "revocation" && last) return cluster.definitions.peek() ?? { ...last, stale: true };
        const definitions = await reader.definitions();
        return definitions.status === "found" && definitions.stale ? STALE_DEFINITIONS : definitions;
      },
    };
  }
}
