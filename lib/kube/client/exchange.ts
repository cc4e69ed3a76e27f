import { LRUCache } from "lru-cache";
import { failure } from "../../object/failure";
import type { Clock } from "../clock";
import { FairQueue } from "../fair-queue";
import { BodyReader, TIMED_OUT, unreachable, type ReadOptions, type Reply } from "./reply";
import type { HttpRequest, HttpResponse, Transport } from "./transport/transport";

/** A group counts as hanging when a read of it was still unanswered after this long, and none was answered since. */
const HANGING_MS = 1000;
const GROUP_HANGS = failure("timeout", "its API group has stopped answering");

export interface Stream extends Pick<HttpResponse, "isWhole"> {
  readonly status: "open";
  readonly chunks: AsyncIterable<Buffer>;
  /** Ends the stream. Whoever reads it gets an error. */
  close(reason: Error): void;
}

/** The connection was closing, and the request can safely be sent again. */
export interface Interrupted {
  readonly status: "interrupted";
  readonly error: unknown;
}

export type Outcome = Reply | Stream | Interrupted;

/** What the exchanges of one client share. */
export class Traffic {
  readonly queue = new FairQueue({ total: 1, perFlow: 1 });
  readonly bodies = new BodyReader();
  readonly hangingGroups = new LRUCache<string, true>({ max: 1000 });

  constructor(readonly clock: Clock) {}
}

export interface ExchangeOptions {
  /** Whose share of the connection it uses. */
  readonly namespace: string;
  readonly group: string;
  readonly deadline: number;
  readonly read: ReadOptions;
  readonly connect: () => Promise<{ readonly transport: Transport; readonly request: HttpRequest }>;
}

type State =
  | { readonly name: "connecting" }
  | { readonly name: "queued"; readonly withdraw: () => void }
  | {
      readonly name: "sent";
      readonly at: number;
      readonly isRead: boolean;
      readonly release: () => void;
      readonly abort: (reason: Error) => void;
    }
  | { readonly name: "done" };

/** One try of a request: it connects if need be, waits for a slot, sends and reads, all before the deadline. */
export class Exchange {
  #state: State = { name: "connecting" };
  readonly #cancelTimer: () => void;

  static run(traffic: Traffic, options: ExchangeOptions): Promise<Outcome> {
    return new Promise(resolve => new Exchange(traffic, options, resolve));
  }

  private constructor(
    private readonly traffic: Traffic,
    private readonly options: ExchangeOptions,
    private readonly resolve: (outcome: Outcome) => void,
  ) {
    this.#cancelTimer = traffic.clock.after(options.deadline - traffic.clock.now(), () => this.#timeOut());
    options.connect().then(
      ({ transport, request }) => this.#enqueue(transport, request),
      (error: unknown) => this.#finish(unreachable(error)),
    );
  }

  #enqueue(transport: Transport, request: HttpRequest): void {
    if (this.#state.name === "done") return;
    if (request.watch) return this.#send(transport, request, () => undefined);

    const { queue, hangingGroups } = this.traffic;
    const { namespace, group } = this.options;
    const isRead = request.method === "GET";
    // All groups that hang share one group's slots, and nobody waits for those.
    const hangs = isRead && hangingGroups.has(group);
    // A write hangs in a webhook, which often covers only some namespaces. That says nothing of its API group.
    const flow = isRead
      ? { namespace, group: hangs ? "/hanging" : group }
      : { namespace, group: `/writes/${namespace}` };
    queue.limits = transport.limits;
    if (hangs && !queue.hasRoom(flow)) return this.#finish(GROUP_HANGS);
    const withdraw = queue.add(flow, release => this.#send(transport, request, release));
    if (this.#state.name === "connecting") this.#state = { name: "queued", withdraw };
  }

  #send(transport: Transport, request: HttpRequest, release: () => void): void {
    const fail = (error: unknown, repeatable: boolean): void =>
      this.#finish(repeatable ? { status: "interrupted", error } : unreachable(error));
    try {
      const abort = transport.send(request, {
        onResponse: response => this.#read(request, response, abort),
        onError: fail,
      });
      this.#state = { name: "sent", at: this.traffic.clock.now(), isRead: request.method === "GET", release, abort };
    } catch (error) {
      // The connection may have been lost while this request waited for a slot.
      fail(error, !transport.usable);
      release();
    }
  }

  #read(request: HttpRequest, response: HttpResponse, close: (reason: Error) => void): void {
    // A slow refusal is how a dead aggregated API or conversion webhook often ends.
    if (response.code < 500) this.traffic.hangingGroups.delete(this.options.group);
    if (request.watch && response.code === 200)
      this.#finish({ status: "open", chunks: response.body, isWhole: response.isWhole, close });
    else this.traffic.bodies.read(response, this.options.read, reply => this.#finish(reply));
  }

  #timeOut(): void {
    const { clock, hangingGroups } = this.traffic;
    if (this.#state.name === "sent" && this.#state.isRead && clock.now() - this.#state.at >= HANGING_MS)
      hangingGroups.set(this.options.group, true);
    this.#finish(TIMED_OUT);
  }

  #finish(outcome: Outcome): void {
    const state = this.#state;
    if (state.name === "done") return;
    this.#state = { name: "done" };
    this.#cancelTimer();
    if (state.name === "queued") state.withdraw();
    if (state.name === "sent") {
      if (outcome.status === "failed") state.abort(new Error(outcome.detail));
      state.release();
    }
    this.resolve(outcome);
  }
}
