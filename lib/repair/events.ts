import { randomUUID } from "node:crypto";
import { afterFailure } from "../kube/backoff";
import { sleep, type Clock } from "../kube/clock";
import { isRefusal, toFailure } from "../kube/client/reply";
import type { Item } from "../cluster/watched-kind";
import { failure, type Failure } from "../object/failure";
import { WorkQueue, type Schedule } from "./work-queue";
import type { Writer } from "./writer";

const TRIES = 8;
const MOST_WAITING = 20_000;
const LONGEST_MESSAGE = 1024;
const HIDING_POLL_MS = 250;

const TOO_MANY = failure("limit", `${MOST_WAITING} Events are waiting already`);

export interface Event {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
}

interface Pending extends Event {
  /** A name of our own makes a second try harmless. */
  readonly name: string;
  readonly involvedObject: Readonly<Record<"apiVersion" | "kind" | "namespace" | "name" | "uid", string>>;
  readonly at: number;
}

/** Stores Events in the background, after every patch that hides an object. */
export class Events {
  readonly queue: WorkQueue<Pending>;

  constructor(
    private readonly clock: Clock,
    private readonly writer: Writer,
    private readonly onLost: (subject: Pending["involvedObject"], cause: Failure) => void,
  ) {
    this.queue = new WorkQueue({
      clock,
      namespaceOf: ({ involvedObject }) => involvedObject.namespace,
      work: (event, attempt) => this.#post(event, attempt),
    });
  }

  record({ resource: { group, version, kind }, object }: Item, { type, reason, message }: Event): void {
    const { namespace = "", name, uid = "" } = object;
    const involvedObject = { apiVersion: group ? `${group}/${version}` : version, kind, namespace, name, uid };
    if (this.queue.size >= MOST_WAITING) return this.onLost(involvedObject, TOO_MANY);
    const event = { type, reason, message: message.slice(0, LONGEST_MESSAGE), involvedObject };
    this.queue.add({ ...event, name: `pepr-lineage.${randomUUID()}`, at: this.clock.date() }, { priority: 0 });
  }

  async #post({ name, at, ...event }: Pending, attempt: number): Promise<Schedule | undefined> {
    while (this.writer.hiding) await sleep(this.clock, HIDING_POLL_MS);
    const time = new Date(at).toISOString();
    const source = { component: "pepr-lineage" };
    const json = { metadata: { name }, ...event, source, firstTimestamp: time, lastTimestamp: time, count: 1 };
    const path = `/api/v1/namespaces/${event.involvedObject.namespace}/events`;
    const reply = await this.writer.send({ method: "POST", path, body: { type: "application/json", json } });
    if (reply.status === "answered" && (reply.code === 201 || reply.code === 409)) return undefined;

    const cause = toFailure(reply);
    if (!isRefusal(cause) && attempt + 1 < TRIES) return { priority: 0, delayMs: afterFailure(attempt) };
    this.onLost(event.involvedObject, cause);
    return undefined;
  }
}
