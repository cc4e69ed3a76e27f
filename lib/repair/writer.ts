import { mapObjIndexed } from "ramda";
import type { KubeClient, Request } from "../kube/client/client";
import { sleep, type Clock } from "../kube/clock";
import { METADATA, objectPath } from "../kube/client/paths";
import { toFailure, type Reply } from "../kube/client/reply";
import type { Item } from "../cluster/watched-kind";
import type { Plan } from "../lineage/plan";
import { decoder } from "../object/decode";
import { failure, type Failure } from "../object/failure";
import { strings } from "../object/json";
import { FIELD_MANAGER } from "../object/managed-fields";
import { allOf } from "../object/prune-json";

type Written = { readonly status: "patched" | "outdated" } | Failure;

/** A write passes through admission webhooks, which may take far longer than a read. */
const WRITE_TIMEOUT_MS = 10_000;
/** Writes that an idle writer may send at once, as a time. */
const BURST_MS = 100;

const UNDONE = failure("server", "a webhook put the old labels back in the same write");

const decodeLabels = decoder({ metadata: { labels: strings } });

/** Everything that repair writes, under one rate limit. */
export class Writer {
  /** When the next write may be sent. */
  #nextWriteAt = -Infinity;
  #nextHideAt = -Infinity;
  #hiding = 0;

  constructor(
    private readonly client: KubeClient,
    private readonly clock: Clock,
    private readonly perSecond: number,
  ) {}

  /** Whether a patch that hides an object is under way. */
  get hiding(): boolean {
    return this.#hiding > 0;
  }

  /** `outdated`: the object has changed, gone or been replaced since the plan was made. */
  async patch(item: Item, plan: Plan, purpose: "label" | "hide"): Promise<Written> {
    const written = await this.#patch(item, plan, purpose);
    const addsAnnotations = Object.values(plan.annotations).some(value => value !== null);
    const isInvalid = written.status === "failed" && written.code === 422;
    if (!isInvalid || !addsAnnotations || Object.keys(plan.labels).length === 0) return written;
    // An object with no room for a shortened label's full value must still be labelled, and hidden.
    return this.#patch(item, { ...plan, annotations: mapObjIndexed(() => null, plan.annotations) }, purpose);
  }

  async #patch(
    { resource, object, resourceVersion }: Item,
    { labels, removedLabels = [], annotations }: Plan,
    purpose: "label" | "hide",
  ): Promise<Written> {
    const removed = Object.fromEntries(removedLabels.map(key => [key, null]));
    const metadata = { uid: object.uid, resourceVersion, labels: { ...labels, ...removed }, annotations };
    const keys = Object.keys(metadata.labels);
    const request: Request = {
      method: "PATCH",
      path: `${objectPath(resource, object.namespace, object.name)}?fieldManager=${FIELD_MANAGER}`,
      // The reply would otherwise be the whole Secret.
      accept: METADATA,
      fields: { metadata: { labels: allOf(keys) } },
      body: { type: "application/merge-patch+json", json: { metadata } },
      timeoutMs: WRITE_TIMEOUT_MS,
    };
    const reply = await (purpose === "hide" ? this.#sendFirst(request) : this.send(request));
    if (reply.status === "answered" && reply.code === 200) {
      // During a rollout, a replica with the old settings can do that. Nothing is stored then, so no event would follow.
      const stored = decodeLabels(reply.json).metadata.labels;
      return keys.length > 0 && keys.every(key => stored[key] === object.labels[key]) ? UNDONE : { status: "patched" };
    }
    return reply.status === "answered" && (reply.code === 409 || reply.code === 404)
      ? { status: "outdated" }
      : toFailure(reply);
  }

  /** Only the workers wait here, and they are shared fairly, so the rate is too. */
  async send(request: Request): Promise<Reply> {
    await this.#until(this.#reserve());
    return this.client.request(request);
  }

  /** Skips the rate limiter's queue, and takes the token from later writes. */
  async #sendFirst(request: Request): Promise<Reply> {
    const at = Math.max(this.#nextHideAt, this.clock.now() - BURST_MS);
    this.#nextHideAt = at + 1000 / this.perSecond;
    this.#reserve();
    this.#hiding++;
    await this.#until(at);
    return this.client.urgent.request(request).finally(() => this.#hiding--);
  }

  #reserve(): number {
    const at = Math.max(this.#nextWriteAt, this.clock.now() - BURST_MS);
    this.#nextWriteAt = at + 1000 / this.perSecond;
    return at;
  }

  async #until(at: number): Promise<void> {
    if (at > this.clock.now()) await sleep(this.clock, at - this.clock.now());
  }
}
