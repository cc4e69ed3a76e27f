import { expect, test } from "vitest";
import { sleep } from "../../lib/kube/clock";
import { DONE, WorkQueue } from "../../lib/reconcile/work-queue";
import { manualClock } from "../harness/clock.mjs";

const namespaceOf = key => key.split("/").at(-2) ?? "tenant";
const range = count => Array.from({ length: count }, (_, index) => index);

/** A key is `namespace/name`, or a name alone. `failing` gives the cause for which a key fails, if it does. */
function setUp({ result = () => DONE, workMs = () => 10 } = {}) {
  const clock = manualClock();
  const stop = new AbortController();
  const world = { clock, done: [], failing: () => undefined };
  async function work(key) {
    world.done.push(key);
    if (workMs(key)) await sleep(clock, workMs(key));
    const cause = world.failing(key);
    return cause ? { status: "failed", cause: `${namespaceOf(key)} ${cause}` } : result(key);
  }
  const queue = new WorkQueue({ clock, work, namespaceOf });
  const stopped = queue.start(stop.signal);
  const triesDuring = async ms => ((world.done.length = 0), await clock.advance(ms), world.done.length);
  return Object.assign(world, { queue, triesDuring, add: queue.add.bind(queue), stop: () => (stop.abort(), stopped) });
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
  const { clock, done, add } = setUp({ result: () => ({ status: "requeue", afterMs: 60_000 }) });
  add("a");
  await clock.advance(50);
  add("a", { delayMs: 1000 });
  await clock.advance(1000);
  expect(done).toEqual(["a", "a"]);
});

test("moves a key ahead when its priority rises, and works on it once", async () => {
  const { clock, done, add } = setUp();
  for (let index = 0; index < 100; index++) add(`key-${index}`, { priority: "low" });
  add("key-99");
  add("key-99", { priority: "low" });
  await clock.advance(600_000);
  expect([done.indexOf("key-99"), done.length]).toEqual([0, 100]);
});

test("a key that fails comes again within 4 s for two minutes, then once a minute, unless it is removed", async () => {
  const world = setUp();
  world.failing = () => "403";
  world.add("a");
  expect(await world.triesDuring(120_000)).toBeGreaterThanOrEqual(30);
  await world.clock.advance(300_000);
  expect(await world.triesDuring(600_000)).toBe(10);
  world.queue.remove("a");
  expect([await world.triesDuring(600_000), world.queue.size]).toEqual([0, 0]);
});

test("keys of one cause cost what one does, and all follow when it ends", async () => {
  const world = setUp();
  world.failing = () => "403";
  for (const index of range(2000)) world.add(`tenant/${index}`);
  await world.clock.advance(20_000);
  expect(await world.triesDuring(20_000)).toBeLessThanOrEqual(5);
  world.failing = () => undefined;
  expect([await world.triesDuring(7000), world.queue.size]).toEqual([2000, 0]);
});

test("5,000 failing namespaces cost 12 tries a second, and all follow when that ends", async () => {
  const world = setUp({ workMs: () => 0 });
  world.failing = () => "500";
  for (const index of range(5000)) world.add(`tenant-${index}/a`);
  await world.clock.advance(5000);
  expect(await world.triesDuring(10_000)).toBeLessThanOrEqual(120);
  world.failing = () => undefined;
  await world.clock.advance(1000);
  expect(world.queue.size).toBe(0);
});

test.for([
  ["in other namespaces", index => `stuck-${index}/stuck`],
  ["in its own namespace", index => `tenant/stuck-${index}`],
])("a short failure does not wait for keys that fail for good %s", async ([, keyOf]) => {
  const world = setUp();
  world.failing = () => "403";
  for (const index of range(500)) world.add(keyOf(index));
  await world.clock.advance(600_000);
  for (const index of range(20)) world.add(`tenant/new-${index}`);
  await world.clock.advance(3000);
  world.failing = key => key.includes("stuck") && "403";
  await world.clock.advance(10_000);
  expect(world.queue.retries.size).toBe(500);
});

test("a cause that keeps changing brings no flood", async () => {
  const world = setUp();
  let count = 0;
  world.failing = () => String((count++ * 7) % 11 > 5);
  for (const index of range(1000)) world.add(`tenant/${index}`);
  await world.clock.advance(20_000);
  expect(await world.triesDuring(20_000)).toBeLessThan(400);
});

test("namespaces are served in rotation, and work that hangs in many leaves workers for another", async () => {
  const { clock, done, add } = setUp({ workMs: key => (key.startsWith("noisy") ? 1e9 : 10) });
  for (let index = 0; index < 1000; index++) add(`noisy-${index % 10}/${index}`);
  await clock.advance(100);
  add("quiet/a", { priority: "low" });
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
  const { clock, done, add, queue, stop } = setUp({ result: () => ({ status: "requeue", afterMs: 0 }) });
  for (let index = 0; index < 100; index++) add(`key-${index}`);
  await clock.advance(5);
  await Promise.all([stop(), clock.advance(100)]);
  expect([done.length, queue.size, clock.pendingTimers()]).toEqual([12, 0, 0]);
});
