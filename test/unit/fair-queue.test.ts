import fc from "fast-check";
import { expect, test } from "vitest";
import { FairQueue } from "../../lib/kube/fair-queue";

function setUp(limits) {
  const queue = new FairQueue(limits);
  const running = [];
  const add = (namespace, group) =>
    queue.add({ namespace, group }, release => running.push({ namespace, group, release }));
  return { running, add };
}

test.for([
  ["one namespace, in any number of groups", index => ["noisy", `group-${index % 20}`]],
  ["one group, for any number of namespaces", index => [`tenant-${index % 20}`, "stuck"]],
])("tasks that never end in %s leave room for others", ([, flowOf]) => {
  const { running, add } = setUp({ total: 48, perFlow: 16 });
  for (let index = 0; index < 1000; index++) add(...flowOf(index));
  add("quiet", "apps");
  expect([running.length, running.at(-1).namespace]).toEqual([25, "quiet"]);
});

test("namespaces are served in rotation, whatever their backlog", () => {
  const { running, add } = setUp({ total: 1, perFlow: 1 });
  for (const namespace of "aaaabc") add(namespace, "");
  add("withdrawn", "")();
  for (const { release } of running) release();
  expect(running.map(({ namespace }) => namespace).join("")).toBe("aabcaa");
});

test("every task runs once, and never more at a time than the limits allow", () => {
  const step = fc.oneof(fc.tuple(fc.constantFrom(..."abc"), fc.constantFrom(..."xyz")), fc.nat());
  const property = fc.property(fc.array(step, { maxLength: 200, size: "max" }), steps => {
    const { running, add } = setUp({ total: 6, perFlow: 2 });
    let ended = 0;
    const end = index =>
      running.splice(index % running.length, 1).forEach(({ release }) => (ended++, release(), release()));
    for (const next of steps) {
      if (Array.isArray(next)) add(...next);
      else end(next);
      expect(running.length).toBeLessThanOrEqual(6);
      expect(running.filter(({ namespace, group }) => namespace + group === "ax").length).toBeLessThanOrEqual(2);
    }
    while (running.length > 0) end(0);
    expect(ended).toBe(steps.filter(Array.isArray).length);
  });
  fc.assert(property, { seed: 12, numRuns: 50 });
});
