import { randomUUID } from "node:crypto";
import type { Item } from "../cluster/watched-kind";
import { isRefusal, toFailure } from "../kube/client/reply";
import type { Clock } from "../kube/clock";
import { describe } from "../lineage/messages";
import { failure, type Failure } from "../object/failure";
import type { Logger } from "../runtime/log";
import { DONE, failedAt, WorkQueue, type Result } from "./work-queue";
import type { Writer } from "./writer";

const GIVE_UP_MS = 120_000;
const MOST_WAITING = 20_000;
const LONGEST_MESSAGE = 1024;

const TOO_MANY = failure("limit", `${MOST_WAITING} Events are waiting already`);

export interface Event {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
}

export type InvolvedObject = Readonly<Record<"apiVersion" | "kind" | "namespace" | "name" | "uid", string>>;

interface Pending extends Event {
  /** A name of our own makes a second try harmless. */
  readonly name: string;
  readonly involvedObject: InvolvedObject;
  readonly at: number;
}

export function toInvolvedObject({ resource: { group, version, kind }, object }: Item): InvolvedObject {
  const { namespace = "", name, uid = "" } = object;
  return { apiVersion: group ? `${group}/${version}` : version, kind, namespace, name, uid };
}

/** Stores Events in the background. */
export class Events {
  readonly queue: WorkQueue<Pending>;

  constructor(
    private readonly clock: Clock,
    private readonly writer: Writer,
    private readonly log: Logger,
  ) {
    this.queue = new WorkQueue({
      clock,
      namespaceOf: event => event.involvedObject.namespace,
      work: event => this.#post(event),
    });
  }

  record(involvedObject: InvolvedObject, { type, reason, message }: Event): void {
    if (this.queue.size >= MOST_WAITING) return this.#drop(involvedObject, TOO_MANY);
    const event = { type, reason, message: message.slice(0, LONGEST_MESSAGE), involvedObject };
    this.queue.add({ ...event, name: `pepr-lineage.${randomUUID()}`, at: this.clock.date() });
  }

  async #post({ name, at, ...event }: Pending): Promise<Result> {
    const { namespace } = event.involvedObject;
    const time = new Date(at).toISOString();
    const source = { component: "pepr-lineage" };
    const json = { metadata: { name }, ...event, source, firstTimestamp: time, lastTimestamp: time, count: 1 };
    const path = `/api/v1/namespaces/${namespace}/events`;
    const reply = await this.writer.send({ method: "POST", path, body: { type: "application/json", json } });
    if (reply.status === "answered" && (reply.code === 201 || reply.code === 409)) return DONE;

    const cause = toFailure(reply);
    if (!isRefusal(cause) && this.clock.date() - at < GIVE_UP_MS) return failedAt(namespace, "create Event", cause);
    this.#drop(event.involvedObject, cause);
    return DONE;
  }

  #drop(object: InvolvedObject, { detail }: Failure): void {
    this.log.warn(
      { namespace: object.namespace, object: describe(object) },
      `Cannot store an Event about this object, so only the log has it: ${detail}`,
    );
  }
}
