import { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { renderData } from "../../lib/cli/print/data";
import { writeOutput } from "../../lib/cli/print/terminal";

test("JSON in pieces is the text that JSON.stringify gives", () =>
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 2 }), leaf => {
      const many = Array(510).fill(leaf);
      const absent = Object.fromEntries(many.map((_, index) => [`key${index}`, undefined]));
      const value = { leaf, 'a"b': [[many], undefined, NaN, new Date(0), {}], none: undefined, absent };
      expect([...renderData("json", value)].join("")).toBe(`${JSON.stringify(value, null, 2)}\n`);
    }),
    { numRuns: 20 },
  ));

test("a slow reader gets everything in order, and little waits for it", async () => {
  const report = { rows: Array.from({ length: 20_000 }, (_, index) => ({ name: `pod-${index}` })) };
  let [written, mostWaiting] = ["", 0];
  const stdout = new Writable({
    write(chunk, _, done) {
      written += chunk;
      mostWaiting = Math.max(mostWaiting, stdout.writableLength);
      setImmediate(done);
    },
  });
  await writeOutput({ stdout }, renderData("json", report));
  await finished(stdout.end());
  expect(written).toBe(`${JSON.stringify(report, null, 2)}\n`);
  expect(mostWaiting).toBeLessThan(written.length / 5);
});
