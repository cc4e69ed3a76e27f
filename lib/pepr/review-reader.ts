import type { IncomingMessage, ServerResponse } from "node:http";
import type { Delay } from "../admission/request";
import type { Clock } from "../kube/clock";
import { FairQueue } from "../kube/fair-queue";
import { failure, type Failure } from "../object/failure";
import { isRecord, parseJson, text } from "../object/json";
import { pruneJson, type Fields } from "../object/prune-json";

const KIB = 2 ** 10;
/** A review with more bytes than the first, or with more than the second left after pruning, waits for a slot. */
const LARGE_BYTES = 128 * KIB;
const LARGE_KEPT_BYTES = 16 * KIB;
/** A write of 3 MiB and an old object of 1.5 MiB fit, even if JSON takes six bytes for each. */
const MAX_BYTES = 32 * KIB * KIB;

const TOO_LARGE = failure("limit", "it is larger than 32 MiB");
const NO_SLOT = failure("timeout", "too many large objects were written at once");

interface Review {
  readonly request: Record<string, unknown>;
}

const delays = new WeakMap<object, Delay>();

export const delayOf = (request: object): Delay | undefined => delays.get(request);

function toReview(json: unknown): Review | undefined {
  return isRecord(json) && isRecord(json.request) ? { request: json.request } : undefined;
}

/** A review without its objects, from its first bytes: the API server writes the UID, kind and namespace first. */
function headOf(chunks: readonly Buffer[]): Review | undefined {
  const start = Buffer.concat(chunks, 8 * KIB).toString();
  const review = toReview(parseJson(`${start.slice(0, start.search(/,"(?:userInfo|object)":/))}}}`));
  return review && { request: { ...review.request, object: {} } };
}

export interface ReviewReaderOptions {
  readonly clock: Clock;
  /** What to keep of a review. */
  readonly fields: Fields;
  /** How long a review may wait for a slot. */
  readonly timeoutMs: number;
}

/** A namespace's right to have one large review read. It is given back at the latest when the review has been answered. */
class Slot {
  #release: (() => void) | undefined;
  #restMs = 0;

  constructor(private readonly clock: Clock) {}

  /** Calls `proceed` when a slot is free, or with a failure if none was in time. */
  wait(
    queue: FairQueue,
    namespace: string,
    timeoutMs: number,
    response: ServerResponse,
    proceed: (cause?: Failure) => void,
  ): void {
    const cancelTimeout = this.clock.after(timeoutMs, () => {
      withdraw();
      proceed(NO_SLOT);
    });
    const withdraw = queue.add({ namespace, group: namespace }, release => {
      cancelTimeout();
      this.#release = release;
      proceed();
    });
    response.on("close", () => {
      cancelTimeout();
      withdraw();
      this.#giveBack();
    });
  }

  /** Gives the slot back now or, if the review `holdsMemory`, when it has been answered. */
  end(busyMs: number, holdsMemory: boolean): void {
    // The namespace's next large review waits, so that other requests get most of the thread's time.
    this.#restMs = 3 * busyMs;
    if (!holdsMemory) this.#giveBack();
  }

  #giveBack(): void {
    if (this.#release) this.clock.after(this.#restMs, this.#release);
  }
}

type Body =
  | { readonly state: "arriving"; readonly chunks: Buffer[] }
  /** Only the fields that the module reads. */
  | { readonly state: "pruned"; readonly json: Buffer }
  | { readonly state: "handed on" };

type Size =
  | { readonly state: "small" }
  | { readonly state: "waiting" | "admitted"; readonly slot: Slot; readonly head: Review | undefined };

/** One request's review. It is handed on when its body has ended and it has any slot that it needs, whichever is later. */
class IncomingReview {
  readonly #receivedAt: number;
  #body: Body = { state: "arriving", chunks: [] };
  #size: Size = { state: "small" };
  #bytes = 0;
  /** Why its objects are not read. */
  #failure: Failure | undefined;

  constructor(
    private readonly options: ReviewReaderOptions & { readonly slots: FairQueue },
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly done: (review: Review | undefined) => void,
  ) {
    this.#receivedAt = options.clock.now();
  }

  onData(chunk: Buffer): void {
    if (this.#body.state !== "arriving") return;
    const { chunks } = this.#body;
    this.#bytes += chunk.length;
    if (this.#bytes > MAX_BYTES) this.#failure ??= TOO_LARGE;
    if (this.#failure) chunks.length = 0;
    else chunks.push(chunk);
    if (this.#bytes > LARGE_BYTES && this.#size.state === "small") this.#waitForSlot(headOf(chunks));
  }

  onEnd(): void {
    if (this.#body.state !== "arriving") return;
    const { chunks } = this.#body;
    const json = pruneJson(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks), this.options.fields);
    this.#body = { state: "pruned", json };
    if (json.length > LARGE_KEPT_BYTES && this.#size.state === "small") this.#waitForSlot(headOf([json]));
    else this.#handOnIfReady();
  }

  #waitForSlot(head: Review | undefined): void {
    const { clock, slots, timeoutMs } = this.options;
    const slot = new Slot(clock);
    this.#size = { state: "waiting", slot, head };
    this.request.pause();
    slot.wait(slots, text(head?.request.namespace) ?? "", timeoutMs, this.response, cause => {
      this.#failure ??= cause;
      this.#size = { state: "admitted", slot, head };
      this.request.resume();
      queueMicrotask(() => this.#handOnIfReady());
    });
  }

  #handOnIfReady(): void {
    const [body, size] = [this.#body, this.#size];
    if (body.state !== "pruned" || size.state === "waiting") return;
    this.#body = { state: "handed on" };
    if (size.state === "small") return this.done(toReview(parseJson(body.json.toString())));

    const { clock } = this.options;
    const began = clock.now();
    const review = this.#failure ? size.head : toReview(parseJson(body.json.toString()));
    if (review) delays.set(review.request, { receivedAt: this.#receivedAt, failure: this.#failure });
    this.done(review);
    size.slot.end(clock.now() - began, body.json.length > LARGE_KEPT_BYTES);
  }
}

/**
 * Reads AdmissionReviews of any size. Large ones share a few slots by namespace, which bounds the memory that they hold and
 * the time for which they keep the one thread. One that cannot be read is still handed on, without its objects.
 */
export class ReviewReader {
  readonly #options;

  constructor(options: ReviewReaderOptions) {
    this.#options = { ...options, slots: new FairQueue({ total: 4, perFlow: 1 }) };
  }

  read(request: IncomingMessage, response: ServerResponse, done: (review: Review | undefined) => void): void {
    const review = new IncomingReview(this.#options, request, response, done);
    request.on("data", (chunk: Buffer) => review.onData(chunk));
    request.on("end", () => review.onEnd());
  }
}
