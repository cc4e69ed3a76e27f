/** Time, passed in so that a test can move it. */
export interface Clock {
  /** Milliseconds since some fixed moment. It never goes back. */
  now(): number;
  /** Milliseconds since 1970, to compare with the timestamps of objects. */
  date(): number;
  /** Returns a function that cancels the call. With 0, it comes as soon as waiting I/O has had its turn. */
  after(ms: number, callback: () => void): () => void;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => performance.now(),
  date: Date.now,
  after(ms, callback) {
    if (ms <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Ends early, without an error, when the signal aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise(resolve => {
    if (signal?.aborted) return resolve();
    const cancel = clock.after(ms, wake);
    signal?.addEventListener("abort", wake);
    function wake(): void {
      cancel();
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}

export async function every(clock: Clock, ms: number, signal: AbortSignal, action: () => unknown): Promise<void> {
  for (await sleep(clock, ms, signal); !signal.aborted; await sleep(clock, ms, signal)) await action();
}

const SLICE = 2000;

/** Visits many items, and lets other work run after each slice of them. */
export async function inSlices<T>(
  clock: Clock,
  items: Iterable<T>,
  visit: (item: T) => unknown,
  pauseMs = 0,
): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % SLICE === 0) await sleep(clock, pauseMs);
  }
}

export const untilAborted = (signal: AbortSignal): Promise<void> =>
  new Promise(resolve => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));

/** The promise's result, or `late` if the deadline comes first. The work itself goes on, for whoever shares it. */
export function within<T>(clock: Clock, deadline: number, promise: Promise<T>, late: T): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(Math.max(0, deadline - clock.now()), () => resolve(late));
    promise.then(cancel, cancel);
    promise.then(resolve, reject);
  });
}
