import { every, type Clock } from "../kube/clock";
import { MODULE_NAMESPACE, WATCHER } from "../settings/install";
import { REPEAT_STATUS_MS, WATCHER_STATUS } from "../settings/watcher-status";
import type { Events } from "./events";

const CHECK_MS = 4000;
const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment", namespace: MODULE_NAMESPACE, name: WATCHER, uid: "" };

/** Says in an Event on the watcher's Deployment what it cannot do, and when that ends. `doctor` reads the newest. */
export function reportStatus(
  clock: Clock,
  events: Events,
  problems: () => string[],
  signal: AbortSignal,
): Promise<void> {
  let failedBefore = false;
  let warnedAt: number | undefined;
  return every(clock, CHECK_MS, signal, () => {
    const found = problems();
    const isDue = warnedAt === undefined || clock.now() - warnedAt >= REPEAT_STATUS_MS;
    // A problem that only one check has seen was a moment's outage.
    if (found.length > 0 && failedBefore && isDue) {
      events.record(DEPLOYMENT, {
        type: "Warning",
        reason: WATCHER_STATUS,
        message: `The watcher ${found.join(", and ")}`,
      });
      warnedAt = clock.now();
    } else if (found.length === 0 && warnedAt !== undefined) {
      events.record(DEPLOYMENT, { type: "Normal", reason: WATCHER_STATUS, message: "The watcher works again" });
      warnedAt = undefined;
    }
    failedBefore = found.length > 0;
  });
}
