import { dissoc, mapObjIndexed } from "ramda";
import type { Item, WatchedKind } from "../cluster/watched-kind";
import type { HidingController } from "../hiding/controller";
import { STALE_DEFINITIONS } from "../lineage/examine";
import { freshnessToOverrule, withFreshness } from "../lineage/freshness";
import { isEmpty, overruledLabels, type Plan } from "../lineage/plan";
import { hidesObject, planRepair, type RepairPlan } from "../lineage/plan-repair";
import type { Reader } from "../lineage/reader";
import { failure, type Failure } from "../object/failure";
import { isKind, type GroupKind } from "../object/identity";
import { messageOf } from "../object/json";
import { SELECTED_KINDS } from "../object/kinds";
import { TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import { targetOf, type Key } from "../reconcile/key";
import type { Reporter } from "../reconcile/reporter";
import { DONE, failedAt, type Result } from "../reconcile/work-queue";
import { UNDONE, type Writer, type Written } from "../reconcile/writer";
import type { Context } from "../runtime/context";
import { Conflicts } from "./conflicts";
import { rootOf, type LastWalks } from "./last-walks";
import { lookAgainAfter } from "./late-owners";
import { StoreReader } from "./store-reader";

/** The object has changed since its copy was taken. */
const OUTDATED = { status: "outdated" } as const;
const KEEPS_CHANGING = failure("server", "it changed again before the patch arrived");

export interface ReconcilerOptions {
  readonly writer: Writer;
  readonly reporter: Reporter;
  readonly walks: LastWalks;
  readonly hiding: Pick<HidingController, "check">;
}

/** `awaits-list`: it has not been walked, because the kind of an owner is still being listed. */
export type Reconciled = Result | { readonly status: "awaits-list"; readonly list: WatchedKind };

/** Plans the repair of one object, and writes it. */
export class Reconciler {
  readonly conflicts: Conflicts;

  constructor(
    private readonly context: Context,
    private readonly options: ReconcilerOptions,
  ) {
    this.conflicts = new Conflicts(context.clock);
  }

  /** Reads the object if there is no copy, or if that proves outdated. It never rejects. */
  async reconcile(watch: WatchedKind, key: Key, copy: Item | undefined): Promise<Reconciled> {
    const target = targetOf(key);
    const subject = { ...watch.kind, ...target };
    try {
      const first = copy ? await this.#repair(watch, key, copy) : OUTDATED;
      if (first.status !== "outdated") return first;

      // Its newer version may differ only in what lineage ignores, and then no event brings it back.
      const current = await watch.fetch(target);
      if (current.status === "missing") return DONE;
      if (current.status === "failed") return this.#failed(subject, "get", subject, current);
      // A successor under the same name, which may be of another type, comes with an event of its own.
      if (copy && current.object.uid !== copy.object.uid) return DONE;
      const second = await this.#repair(watch, key, current);
      return second.status === "outdated" ? failedAt(target.namespace, "conflict", KEEPS_CHANGING) : second;
    } catch (error) {
      return this.#failed(subject, "repair", subject, failure("internal", messageOf(error)));
    }
  }

  #failed(object: Parameters<Reporter["failed"]>[0], verb: string, { group, kind }: GroupKind, cause: Failure): Result {
    this.options.reporter.failed(object, cause);
    // A terminal error: a chain that is too long will be no shorter in a second, nor a missing setting there.
    return cause.cause === "limit" || cause.cause === "setting"
      ? DONE
      : failedAt(object.namespace ?? "", `${verb} ${kind}.${group}`, cause);
  }

  async #repair(watch: WatchedKind, key: Key, item: Item): Promise<Reconciled | typeof OUTDATED> {
    const { cluster, clock } = this.context;
    const { walks, reporter } = this.options;
    const { object } = item;
    const name = { namespace: object.namespace ?? "", name: object.name };
    const wasDrifted = walks.get(key)?.drifted === true;
    const stores = new StoreReader(cluster, this.#reader());
    const first = await planRepair(object, stores, cluster.rules.current);
    if (stores.awaited) return { status: "awaits-list", list: stores.awaited };
    const repair = await this.#confirm(item, first);

    const { finding } = repair;
    const drifted = finding.outcome === "unknown" ? wasDrifted : repair.drift.length > 0;
    const dependencies = stores.dependencies(watch.kind, object, first.finding);
    const stored = watch.store.get(name);
    if (stored) walks.set(key, { kind: object.kind, dependencies, root: rootOf(finding), drifted });
    if (drifted && !wasDrifted) reporter.drifted(item, repair);
    this.context.logBrokenSelectors(finding);

    const written = finding.outcome === "unknown" ? DONE : await this.#write(watch, key, item, repair);
    if (written.status !== "done") return written;
    const unread = finding.outcome === "unknown" ? finding : repair.inheritance?.unread;
    if (unread) return this.#failed(object, "get", unread.subject, unread.failure);
    if (finding.outcome !== "unowned" || stores.allWatched || !stored) return DONE;
    const afterMs = lookAgainAfter(finding, clock.date() - stored.changedAt * 1000);
    return afterMs === undefined ? DONE : { status: "requeue", afterMs };
  }

  /** A plan from the stores that changes something is made again, with copies that are fresh enough for that change. */
  async #confirm(item: Item, first: RepairPlan): Promise<RepairPlan> {
    const { object } = item;
    const rest = this.#leaveHiding(item, first);
    if (first.shadow || isEmpty(rest.plan)) return rest;
    const reader = withFreshness(this.#reader(), freshnessToOverrule(overruledLabels(object, rest.plan)));
    return this.#leaveHiding(item, await planRepair(object, reader, this.context.cluster.rules.current));
  }

  /** Hiding is a patch of its own, so that no other label can get it refused. */
  #leaveHiding(item: Item, repair: RepairPlan): RepairPlan {
    if (!hidesObject(item.object, repair.plan) || !canBeShown(item.object)) return repair;
    this.options.hiding.check(item);
    return { ...repair, plan: { ...repair.plan, labels: dissoc(TENANT_RESOURCE, repair.plan.labels) } };
  }

  async #write(watch: WatchedKind, key: Key, item: Item, repair: RepairPlan): Promise<Result | typeof OUTDATED> {
    const { reporter } = this.options;
    const { object } = item;
    const pauseMs = this.conflicts.pause(key, object, repair);
    if (isEmpty(repair.plan)) return DONE;
    if (repair.shadow || this.context.settings.repair === "report") {
      reporter.wouldPatch(item, repair);
      return DONE;
    }
    if (pauseMs > 0) {
      // A stored copy may only look as if the repair had been undone.
      if (item.origin === "store") return OUTDATED;
      reporter.contested(item, repair.plan, `The next repair waits ${Math.ceil(pauseMs / 1000)} s`);
      return { status: "requeue", afterMs: pauseMs };
    }

    const storedVersion = watch.store.get(targetOf(key))?.resourceVersion;
    const written = await this.#patch(item, repair.plan);
    if (written.status === "failed") return this.#failed(object, "patch", object, written);
    if (written.status === "outdated") {
      reporter.outdated(item);
      return OUTDATED;
    }
    // During a rollout a replica with the old settings undoes a patch, and nothing is stored. That is no conflict.
    if (written.status !== "undone" || written.stored) this.conflicts.record(key, object, repair);
    if (written.status === "undone") return this.#failed(object, "patch", object, UNDONE);
    watch.invalidate({ ...item, resourceVersion: storedVersion ?? item.resourceVersion });
    reporter.forget(item);
    reporter.patched(item, repair);
    return DONE;
  }

  /** An object with no room for a shortened label's full value must still be labelled. */
  async #patch(item: Item, plan: Plan): Promise<Written> {
    const written = await this.options.writer.patch(item, plan);
    const addsAnnotations = Object.values(plan.annotations).some(value => value !== null);
    return written.status === "failed" && written.code === 422 && addsAnnotations
      ? this.options.writer.patch(item, { ...plan, annotations: mapObjIndexed(() => null, plan.annotations) })
      : written;
  }

  /** Repair does not act on old definitions, as it could undo what admission did with newer ones. */
  #reader(): Reader {
    const reader = this.context.cluster.reader();
    return {
      get: query => reader.get(query),
      async definitions() {
        const definitions = await reader.definitions();
        return definitions.status === "found" && definitions.stale ? STALE_DEFINITIONS : definitions;
      },
    };
  }
}

const canBeShown = (object: LineageObject): boolean => SELECTED_KINDS.some(kind => isKind(kind, object));
