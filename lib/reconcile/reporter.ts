import { LRUCache } from "lru-cache";
import type { Item } from "../cluster/watched-kind";
import { ADVICE, describe } from "../lineage/messages";
import { applyPlan, type Plan } from "../lineage/plan";
import { correctedLabels, type RepairPlan } from "../lineage/plan-repair";
import type { Failure } from "../object/failure";
import { keyOf, type StringMap } from "../object/identity";
import { APPLICATION_LABELS, MARKER, ROOT_LABELS, TENANT_RESOURCE } from "../object/labels";
import type { LineageObject } from "../object/object";
import type { Context } from "../runtime/context";
import { toInvolvedObject, type Events } from "./events";

/** Another writer may show an object again this often before that is reported. */
const FREE_HIDES = 3;

const RESULTS = ["patched", "reported", "outdated", "failed", "contested"] as const;
type Result = (typeof RESULTS)[number];

type Subject = Pick<LineageObject, "group" | "kind" | "namespace" | "name">;

const subjectOf = (object: Omit<Subject, "group">): object => ({
  namespace: object.namespace,
  object: describe(object),
});
const placeOf = (object: Subject): string => `${object.namespace ?? ""}/${keyOf(object)}`;

/** The application or the root in these labels, whichever `key` is a part of, as `Kind/name (group)`. */
function describeLabels(labels: StringMap, key: string): string {
  const [group, kind = "?", name = "?", namespace] = (ROOT_LABELS.includes(key) ? ROOT_LABELS : APPLICATION_LABELS).map(
    part => labels[part],
  );
  return `${kind}/${name}${group ? ` (${group})` : ""}${namespace ? ` in ${namespace}` : ""}`;
}

/** Tells operators what the watcher does: in metrics, log lines and Events. */
export class Reporter {
  readonly #log;
  readonly #repairs;
  /** The last thing said of each object, so that a retry or a sweep does not say it again. */
  readonly #said = new LRUCache<string, string>({
    max: 10_000,
    maxSize: 4 * 2 ** 20,
    sizeCalculation: (news, key) => news.length + key.length,
  });

  /** With no grant of ours in between. */
  readonly #hidesInARow = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    context: Context,
    private readonly events: Events,
  ) {
    this.#log = context.loggerFor("repair");
    this.#repairs = context.metrics.counter("repairs_total", "Repairs, made or not", "kind", "result");
    for (const { kind } of context.settings.kinds) for (const result of RESULTS) this.#repairs.inc({ kind, result }, 0);
  }

  patched(item: Item, { plan, verdict }: Pick<RepairPlan, "plan" | "verdict">): void {
    this.#count(item.object, "patched");
    const { labels } = item.object;
    this.#log.debug({ ...subjectOf(item.object), labels: plan.labels }, "Labelled");

    const [corrected] = correctedLabels(item.object, plan);
    if (corrected) {
      const [from, to] = [labels, applyPlan(item.object, plan).labels].map(values => describeLabels(values, corrected));
      this.#log.info({ ...subjectOf(item.object), from, to }, "Corrected the application");
      const message = `The application changed from ${String(from)} to ${String(to)}, because that is where its owners lead now`;
      this.events.record(toInvolvedObject(item), { type: "Normal", reason: "ApplicationChanged", message });
    }

    const [from = "unset", to] = [labels[TENANT_RESOURCE], plan.labels[TENANT_RESOURCE]];
    // An object that had no such label and stays hidden has not changed for its tenant.
    if (!verdict || to === undefined || (from === "unset" && to === "false")) return;
    this.#log.info({ ...subjectOf(item.object), from, to, reason: verdict.reason }, "Changed tenantresource");
    const message = `tenantresource changed from ${from} to ${to}: ${verdict.reason}`;
    this.events.record(toInvolvedObject(item), { type: "Normal", reason: "TenantVisibilityChanged", message });
    const hides = to === "false" ? (this.#hidesInARow.get(placeOf(item.object)) ?? 0) + 1 : 0;
    this.#hidesInARow.set(placeOf(item.object), hides);
    if (hides > FREE_HIDES) this.contested(item, plan, "It is hidden again each time");
  }

  /** Lets the next problem of this object be reported, even if it is the same as the last. */
  forget({ object }: Item): void {
    this.#said.delete(placeOf(object));
  }

  wouldPatch(item: Item, { plan, shadow }: Pick<RepairPlan, "plan" | "shadow">): void {
    if (!this.#isNews(item.object, JSON.stringify(plan))) return;
    this.#count(item.object, "reported");
    this.#log.info(
      { ...subjectOf(item.object), labels: plan.labels },
      `Would repair these labels, but ${shadow ? "the namespace is in shadow mode" : "LINEAGE_REPAIR is report"}, so nothing is written`,
    );
  }

  outdated(item: Item): void {
    this.#count(item.object, "outdated");
  }

  failed(object: Subject, { cause, detail }: Failure): void {
    this.#count(object, "failed");
    if (this.#isNews(object, cause))
      this.#log.warn(
        { ...subjectOf(object), cause },
        `Cannot repair the labels of this object, and will try again: ${detail}. ${cause === "server" ? "Check whether a policy or another webhook refuses the patch" : ADVICE[cause]}`,
      );
  }

  /** `next` is a sentence that says what the watcher does about it. */
  contested(item: Item, plan: Plan, next: string): void {
    if (!this.#isNews(item.object, "contested")) return;
    this.#count(item.object, "contested");
    const message = `Another writer keeps undoing the repair of ${Object.keys(plan.labels).join(", ")}. ${next}. Find that writer in the object's managedFields, and stop it from setting these labels`;
    this.#log.warn(subjectOf(item.object), message);
    this.events.record(toInvolvedObject(item), { type: "Warning", reason: "LineageContested", message });
  }

  drifted(item: Item, { finding, drift }: RepairPlan): void {
    if (finding.outcome !== "attributed") return;
    this.#log.warn(
      { ...subjectOf(item.object), labels: drift, managers: item.object.labelManagers },
      `The owners of this object lead to ${describe(finding.application)}, but its labels name another application. They are left alone, because another writer set them. To replace them, remove the label ${MARKER}`,
    );
  }

  #count(object: Subject, result: Result): void {
    this.#repairs.inc({ kind: object.kind, result });
  }

  #isNews(object: Subject, news: string): boolean {
    const key = placeOf(object);
    const known = this.#said.get(key) === news;
    this.#said.set(key, news);
    return !known;
  }
}
