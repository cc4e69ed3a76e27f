import { expect, test } from "vitest";
import { sleep } from "../../lib/kube/clock";
import { WorkQueue } from "../../lib/repair/work-queue";
import { manualClock } from "../harness/clock.mjs";

/** A key is `namespace/name`, or a name alone. */
function setUp({ retry = () => undefined, workMs = () => 10 } = {}) {
  const clock = manualClock();
  const done = [];
  async function work(key, attempt) {
    done.push(key);
    if (workMs(key)) await sleep(clock, workMs(key));
    return retry(attempt);
  }
  const queue = new WorkQueue({ clock, work, namespaceOf: key => key.split("/").at(-2) ?? "tenant" });
  return { clock, queue, done, add: (key, options) => queue.add(key, { priority: 1, ...options }) };
}

test("never runs a key twice at once, even after a remove and a new add", async () => {
  const { clock, done, add, queue } = setUp();
  add("a");
  await clock.advance(5);
  queue.remove("a");
  add("a");
  await clock.advance(4);
  expect(done).toEqual(["a"]);
  await clock.advance(100);
  expect([done, queue.size]).toEqual([["a", "a"], 0]);
});

test("works once on a burst, a fixed time after its first", async () => {
  const { clock, done, add, queue } = setUp();
  for (let count = 0; count < 3; count++) {
    add("a", { delayMs: 1000 });
    await clock.advance(400);
  }
  expect([done, queue.size]).toEqual([["a"], 0]);
});

test("does not let a key wait for its retry when it is added again", async () => {
  const { clock, done, add } = setUp({ retry: () => ({ priority: 0, delayMs: 60_000 }) });
  add("a");
  await clock.advance(50);
  add("a", { delayMs: 1000 });
  await clock.advance(1000);
  expect(done).toEqual(["a", "a"]);
});

test("moves a key ahead when its priority rises, and works on it once", async () => {
  const { clock, done, add } = setUp();
  for (let index = 0; index < 100; index++) add(`key-${index}`);
  add("key-99", { priority: 2 });
  add("key-99", { priority: 0 });
  await clock.advance(600_000);
  expect([done.indexOf("key-99"), done.length]).toEqual([0, 100]);
});

test("tries again for as long as the work asks, unless the key is removed", async () => {
  const { clock, done, add, queue } = setUp({ retry: attempt => attempt < 2 && { priority: 0, delayMs: 100 } });
  add("a");
  add("b");
  await clock.advance(50);
  queue.remove("b");
  await clock.advance(600_000);
  expect([done, queue.size]).toEqual([["a", "b", "a", "a"], 0]);
});

test("namespaces are served in rotation, and work that hangs in many leaves workers for another", async () => {
  const { clock, done, add } = setUp({ workMs: key => (key.startsWith("noisy") ? 1e9 : 10) });
  for (let index = 0; index < 1000; index++) add(`noisy-${index % 10}/${index}`, { priority: 2 });
  await clock.advance(100);
  add("quiet/a");
  await clock.advance(100);
  expect(done.slice(0, 10)).toEqual(Array.from({ length: 10 }, (_, index) => `noisy-${index}/${index}`));
  expect(done.at(-1)).toBe("quiet/a");
});

test("work that never waits still lets I/O run", async () => {
  const { clock, done, add } = setUp({ workMs: () => 0 });
  for (let index = 0; index < 5000; index++) add(`tenant-${index}/a`);
  let doneByThen;
  clock.after(0, () => clock.after(0, () => (doneByThen = done.length)));
  await clock.advance(0);
  expect([doneByThen, done.length]).toEqual([512, 5000]);
});

test("a stop drops what waits, and ends with the work under way", async () => {
  const { clock, done, add, queue } = setUp({ retry: () => ({ priority: 0 }) });
  for (let index = 0; index < 100; index++) add(`key-${index}`);
  await clock.advance(5);
  await Promise.all([queue.stopOn(AbortSignal.abort()), clock.advance(100)]);
  expect([done.length, queue.size, clock.pendingTimers()]).toEqual([12, 0, 0]);
});
