import type { Request, Requester } from "../kube/client/client";
import { sleep, type Clock } from "../kube/clock";
import { METADATA, objectPath } from "../kube/client/paths";
import { toFailure, type Reply } from "../kube/client/reply";
import type { Item } from "../cluster/watched-kind";
import type { Plan } from "../lineage/plan";
import { decoder } from "../object/decode";
import { failure, type Failure } from "../object/failure";
import { strings, text } from "../object/json";
import { FIELD_MANAGER } from "../object/managed-fields";
import { allOf } from "../object/prune-json";

/** `outdated`: the object has changed, gone or been replaced. `undone`: a webhook put the labels back in that write. */
export type Written =
  | { readonly status: "patched" | "outdated" }
  | { readonly status: "undone"; readonly stored: boolean }
  | Failure;

/** A write passes through admission webhooks, which may take far longer than a read. */
const WRITE_TIMEOUT_MS = 10_000;
/** Writes that an idle writer may send at once, as a time. */
const BURST_MS = 100;

export const UNDONE = failure("server", "a webhook put the old labels back in the same write");

const decodeReply = decoder({ metadata: { labels: strings, resourceVersion: text } });

/** Everything that one controller writes, under one rate limit. */
export class Writer {
  /** When the next write may be sent. */
  #nextWriteAt = -Infinity;

  constructor(
    private readonly client: Requester,
    private readonly clock: Clock,
    private readonly perSecond: number,
  ) {}

  /** With `anyVersion`, the patch also lands on a newer version of the same object. */
  async patch(item: Item, plan: Plan, { anyVersion = false } = {}): Promise<Written> {
    const { resource, object, resourceVersion } = item;
    const removed = Object.fromEntries((plan.removedLabels ?? []).map(key => [key, null]));
    const labels = { ...plan.labels, ...removed };
    const keys = Object.keys(labels);
    const metadata = {
      uid: object.uid,
      ...(!anyVersion && { resourceVersion }),
      labels,
      annotations: plan.annotations,
    };
    const reply = await this.send({
      method: "PATCH",
      path: `${objectPath(resource, object.namespace, object.name)}?fieldManager=${FIELD_MANAGER}`,
      // The reply would otherwise be the whole Secret.
      accept: METADATA,
      fields: { metadata: { labels: allOf(keys), resourceVersion: true } },
      body: { type: "application/merge-patch+json", json: { metadata } },
      timeoutMs: WRITE_TIMEOUT_MS,
    });
    if (reply.status === "answered" && (reply.code === 409 || reply.code === 404)) return { status: "outdated" };
    if (reply.status === "failed" || reply.code !== 200) return toFailure(reply);
    const after = decodeReply(reply.json).metadata;
    return keys.length > 0 && keys.every(key => after.labels[key] === object.labels[key])
      ? { status: "undone", stored: after.resourceVersion !== resourceVersion }
      : { status: "patched" };
  }

  /** Only the workers wait here, and they are shared fairly, so the rate is too. */
  async send(request: Request): Promise<Reply> {
    const at = Math.max(this.#nextWriteAt, this.clock.now() - BURST_MS);
    this.#nextWriteAt = at + 1000 / this.perSecond;
    if (at > this.clock.now()) await sleep(this.clock, at - this.clock.now());
    return this.client.request(request);
  }
}
