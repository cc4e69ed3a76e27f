import { describe } from "../lineage/messages";
import type { Admission, Write } from "../lineage/plan-admission";
import { CAUSES } from "../object/failure";
import { TENANT_RESOURCE } from "../object/labels";
import type { Context } from "../runtime/context";

const OUTCOMES = ["attributed", "unowned", "unknown", "skipped"];
const WALK_BUCKETS = [0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5];

/** Gives a function that records one admission in the metrics and the log. */
export function createReporter(context: Context): (write: Write, admission: Admission, elapsedMs: number) => void {
  const log = context.loggerFor("admission");
  const { metrics, settings } = context;
  const admissions = metrics.counter("admissions_total", "Admission requests", "kind", "outcome");
  const unknowns = metrics.counter(
    "unknown_total",
    "Admissions whose application or inherited labels could not be decided",
    "cause",
  );
  const walkTime = metrics.histogram(
    "walk_duration_seconds",
    "Time to decide an admission that was walked",
    WALK_BUCKETS,
  );
  // A series that first appears at 1 is invisible to rate(), and so to an alert.
  for (const cause of CAUSES) unknowns.inc({ cause }, 0);
  for (const { kind } of settings.kinds) for (const outcome of OUTCOMES) admissions.inc({ kind, outcome }, 0);

  return ({ object, oldLabels }, { finding, plan, warnings, unread }, elapsedMs) => {
    admissions.inc({ kind: object.kind, outcome: finding.outcome });
    if (finding.outcome !== "skipped") walkTime.observe(elapsedMs / 1000);
    const undecided = finding.outcome === "unknown" ? finding : unread;
    if (undecided) unknowns.inc({ cause: undecided.failure.cause });
    context.logBrokenSelectors(finding);

    const subject = { namespace: object.namespace, object: describe(object) };
    for (const warning of warnings) log.warn(subject, warning);
    const [from, to] = [oldLabels?.[TENANT_RESOURCE], plan.labels[TENANT_RESOURCE]];
    if (from && to && from !== to) log.info({ ...subject, from, to }, "Changed tenantresource");
    log.debug(subject, finding.outcome);
  };
}
