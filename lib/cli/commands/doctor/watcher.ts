import type { kind } from "kubernetes-fluent-client";
import type { Api } from "../../../kube/client/fetch-object";
import { decoder, textOrEmpty, type ShapeOf } from "../../../object/decode";
import { MODULE_NAMESPACE, WATCHER } from "../../../settings/install";
import { REPEAT_STATUS_MS, WATCHER_STATUS } from "../../../settings/watcher-status";
import { listDecoded } from "../../source/cluster";
import { checkFailed, fault, ok, type CheckResult } from "./result";

const decodeEvent = decoder({
  type: textOrEmpty,
  message: textOrEmpty,
  metadata: { creationTimestamp: textOrEmpty },
} satisfies ShapeOf<kind.CoreEvent>);

/** A watcher can be ready, and still be unable to list a kind or to hide an object. */
export async function checkWatcherStatus(api: Api, now: number): Promise<CheckResult> {
  const options = { namespace: MODULE_NAMESPACE, fieldSelector: `reason=${WATCHER_STATUS}`, whole: true };
  const events = await listDecoded(api, { group: "", kind: "Event" }, decodeEvent, options);
  if (!Array.isArray(events)) return checkFailed(`could not list the watcher's Events: ${events.detail}`, events);
  const timeOf = ({ metadata }: (typeof events)[number]): number => Date.parse(metadata.creationTimestamp);
  const newest = events.toSorted((a, b) => timeOf(a) - timeOf(b)).at(-1);
  return newest?.type === "Warning" && now - timeOf(newest) < 3 * REPEAT_STATUS_MS
    ? fault(newest.message, `Its log has the details: kubectl -n ${MODULE_NAMESPACE} logs deployment/${WATCHER}`)
    : ok("the watcher reports no fault");
}
