import { LRUCache } from "lru-cache";
import type { CachedObjects } from "../cluster/cached-objects";
import { DecisionReader } from "../cluster/decision-reader";
import type { Item, WatchContext, WatchedKind } from "../cluster/watched-kind";
import type { ObjectName } from "../kube/informer/store";
import { examine } from "../lineage/examine";
import { maxAgeMs } from "../lineage/freshness";
import { HIDE, type Plan } from "../lineage/plan";
import { hasOurLabels, isShown, verdictByLabels, verdictOnShown } from "../lineage/plan-hiding";
import type { Reader } from "../lineage/reader";
import { readNamespace, skipObject, TERMINATING } from "../lineage/scope";
import type { Failure } from "../object/failure";
import { isKind } from "../object/identity";
import { NAMESPACE } from "../object/kinds";
import type { LineageObject } from "../object/object";
import type { Reporter } from "../reconcile/reporter";
import { UNDONE, Writer } from "../reconcile/writer";
import type { Context } from "../runtime/context";
import type { Definitions } from "../visibility/definitions";
import type { Verdict } from "../visibility/verdict";

/** All that this controller ever writes. */
const PLAN: Plan = { labels: HIDE, annotations: {} };
const CACHE_BYTES = 2 * 2 ** 20;

type Decision =
  | { readonly status: "leave" }
  | { readonly status: "hide"; readonly verdict: Verdict; readonly shadow: boolean }
  | Failure;

const LEAVE = { status: "leave" } as const;
const OUTDATED = { status: "outdated" } as const;

/** Hides one object, if it must be. */
export class Hider {
  readonly #writer: Writer;
  readonly #owners: CachedObjects;
  /** By UID, the version that was patched. A list or another watch may still bring that one. */
  readonly #replaced = new LRUCache<string, string>({ max: 10_000 });

  constructor(
    private readonly context: Context,
    own: WatchContext,
    private readonly reporter: Reporter,
  ) {
    const { clock, cluster, settings } = context;
    this.#writer = new Writer(own.client, clock, settings.repairRate);
    this.#owners = cluster.newCache(own, maxAgeMs("recent", settings.cacheTtlSeconds * 1000), CACHE_BYTES);
  }

  hasHidden({ object, resourceVersion }: Item): boolean {
    return this.#replaced.get(object.uid ?? "") === resourceVersion;
  }

  /** Gives what kept it from that. */
  async hide(watch: WatchedKind, name: ObjectName, definitions: Definitions): Promise<Failure | undefined> {
    const stored = watch.stored(name);
    const first = stored ? await this.#hideCopy(watch, stored, definitions) : OUTDATED;
    if (first?.status !== "outdated") return first;
    const current = await watch.fetch(name);
    if (current.status !== "found") return current.status === "failed" ? current : undefined;
    const second = await this.#hideCopy(watch, current, definitions);
    // It has been deleted or replaced. A successor comes with an event of its own.
    return second?.status === "outdated" ? undefined : second;
  }

  async #decide(object: LineageObject, definitions: Definitions): Promise<Decision> {
    const rules = this.context.cluster.rules.current;
    if (!isShown(object) || skipObject(object, rules)) return LEAVE;
    const reader = this.#reader(definitions);
    const namespace = await readNamespace(object, reader, rules);
    if (namespace.status === "failed") return namespace;
    if (namespace.skip) return LEAVE;

    const shadow = namespace.mode === "shadow";
    const byLabels = verdictByLabels(object, definitions);
    if (!byLabels.visible && hasOurLabels(object)) return { status: "hide", verdict: byLabels, shadow };
    const finding = object.terminating ? TERMINATING : await examine(object, reader, rules);
    const verdict = verdictOnShown(object, finding, definitions);
    if (verdict?.visible === false) return { status: "hide", verdict, shadow };
    return finding.outcome === "unknown" && finding.failure.cause !== "limit" ? finding.failure : LEAVE;
  }

  async #hideCopy(
    watch: WatchedKind,
    item: Item,
    definitions: Definitions,
  ): Promise<Failure | typeof OUTDATED | undefined> {
    const decision = await this.#decide(item.object, definitions);
    if (decision.status !== "hide") return decision.status === "failed" ? decision : undefined;
    if (decision.shadow || this.context.settings.repair === "report") {
      this.reporter.wouldPatch(item, { plan: PLAN, shadow: decision.shadow || undefined });
      return undefined;
    }

    // An object that another writer updates without pause must not stay shown for that.
    const written = await this.#writer.patch(item, PLAN, { anyVersion: item.origin === "server" });
    if (written.status === "failed") return written;
    if (written.status === "undone") return UNDONE;
    if (written.status === "outdated") return OUTDATED;
    watch.invalidate(item);
    this.#replaced.set(item.object.uid ?? "", item.resourceVersion);
    this.reporter.patched(item, { plan: PLAN, verdict: decision.verdict });
    return undefined;
  }

  /** A watch's last copy may hide an object. To leave one shown, the walk reads its owners again. */
  #reader(definitions: Definitions): Reader {
    const { clock, cluster, settings } = this.context;
    const reader = new DecisionReader(
      cluster.definitions,
      clock.now() + settings.lookupTimeoutMs,
      (query, deadline) => {
        const mayBeOld = query.freshness === "any" || isKind(query.target, NAMESPACE);
        const copy = mayBeOld ? cluster.watchOf(query.target)?.lastKnown(query) : undefined;
        return copy?.status === "found" ? copy : this.#owners.get(query, deadline);
      },
    );
    return { get: query => reader.get(query), definitions: () => Promise.resolve(definitions) };
  }
}
