import { ADVICE, describe, describeFailure } from "../lineage/messages";
import { isEmpty, overruledLabels } from "../lineage/plan";
import type { Admission, Write } from "../lineage/plan-admission";
import { markedApplication } from "../object/labels";
import type { Context } from "../runtime/context";

const RESULTS = ["agree", "missing", "differ", "unknown"];

/** Gives a function that counts how the plan that shadow mode held back compares with the object as it came. */
export function createShadowReporter({
  metrics,
  settings,
  loggerFor,
}: Context): (write: Write, admission: Admission) => void {
  const log = loggerFor("shadow");
  const results = metrics.counter(
    "shadow_total",
    "New objects in shadow mode, by what lineage would have changed",
    "kind",
    "result",
  );
  const unconfirmed = metrics.counter(
    "shadow_unconfirmed_total",
    "New objects in shadow mode whose labels name an application that lineage does not reach",
    "kind",
  );
  for (const { kind } of settings.kinds) unconfirmed.inc({ kind }, 0);
  for (const { kind } of settings.kinds) for (const result of RESULTS) results.inc({ kind, result }, 0);

  return ({ object, oldLabels, schedulerName }, { finding, withheld, unread }) => {
    if (!withheld || oldLabels) return;
    const differences = overruledLabels(object, withheld).map(field => ({
      field,
      is: object.labels[field],
      wouldBe: withheld.labels[field],
    }));
    if (withheld.schedulerName)
      differences.push({ field: "spec.schedulerName", is: schedulerName, wouldBe: withheld.schedulerName });

    const subject = { namespace: object.namespace, object: describe(object) };
    // Lineage would leave these labels as they are, but without Cozystack's webhook nobody would write them.
    const claimed = finding.outcome === "unowned" && markedApplication(object.labels);
    if (claimed) {
      unconfirmed.inc({ kind: object.kind });
      log.warn(
        subject,
        `The labels of this object name ${describe(claimed)}, but lineage would not have written them. Run pepr-lineage explain on it to see why`,
      );
    }

    const count = (result: string): void => results.inc({ kind: object.kind, result });
    const undecided = finding.outcome === "unknown" ? finding : unread;
    if (undecided) {
      count("unknown");
      log.warn(
        subject,
        `Cannot compare the labels of this object: ${describeFailure(undecided.subject, undecided.failure)}. ${ADVICE[undecided.failure.cause]}`,
      );
    } else if (differences.length > 0) {
      count("differ");
      log.warn(
        { ...subject, differences },
        "In enforce mode, lineage would change these values. Run pepr-lineage explain on this object to see why",
      );
    } else {
      count(isEmpty(withheld) ? "agree" : "missing");
    }
  };
}
