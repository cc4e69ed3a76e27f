import { setTimeout as sleep } from "node:timers/promises";

const GATHER_MS = 200;

/** Gives a trigger for `job`. A burst of calls makes one run, and a call during a run makes one more after it. */
export function coalesce(job: () => Promise<unknown>): () => void {
  let wanted = false;
  let running = false;

  async function run(): Promise<void> {
    running = true;
    while (wanted) {
      await sleep(GATHER_MS);
      wanted = false;
      await job();
    }
    running = false;
  }

  return () => {
    wanted = true;
    if (!running) void run();
  };
}
