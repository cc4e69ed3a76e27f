import { expect, onTestFinished, test } from "vitest";
import { Informer } from "../../lib/kube/informer/informer";
import { SECRET } from "../../lib/object/kinds";
import { manualClock } from "../harness/clock.mjs";
import { fakeApi } from "../harness/fake-api.mjs";
import { manifest } from "../harness/objects.mjs";

function setUp() {
  const clock = manualClock();
  const api = fakeApi(clock);
  const [health, seen, held] = [[], [], new Map()];
  const sink = {
    beginList: () => held.clear(),
    endList() {},
    remove: ({ metadata }) => held.delete(metadata.name),
    put({ metadata }) {
      seen.push(metadata.name);
      if (metadata.name === "bad") throw new Error("a bug");
      held.set(metadata.name, metadata.labels);
    },
  };
  const context = { client: api.createClient({}), clock, onHealth: (_, error) => health.push(error) };
  const informer = new Informer(context, { kind: SECRET, sink });
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  return {
    ...{ api, clock, informer, health, seen, held },
    start: () => void informer.start(stop.signal),
    put: (name, namespace = "tenant") => api.put(manifest("Secret", namespace, name)),
    lists: () => api.requests.filter(({ path }) => path.includes("limit=")).length,
  };
}

test("a handler that throws is reported as such, and its event is not replayed", async () => {
  const { api, clock, start, put, health, seen } = setUp();
  start();
  await clock.advance(10);
  api.remove(put("bad"));
  put("good");
  await clock.advance(20_000);
  expect(health).toEqual([{ status: "failed", cause: "internal", detail: "its handler threw: a bug" }, undefined]);
  expect(seen).toEqual(["bad", "good"]);
});

test("a watch that ends on time is resumed, and one that is cut off leads to a list", async () => {
  const { api, clock, start, lists, informer } = setUp();
  start();
  await clock.advance(3_610_000);
  expect([lists(), informer.current]).toEqual([1, true]);
  api.dropWatches();
  await clock.advance(10);
  expect(informer.current).toBe(false);
  await clock.advance(1000);
  expect([lists(), informer.current]).toEqual([2, true]);
});

test("what the watch brings during a list wins over the list's older pages", async () => {
  const { api, clock, start, put, held } = setUp();
  const secrets = Array.from({ length: 502 }, (_, index) => put(`s${1000 + index}`, `tenant-${index % 2}`));
  const [changed, deleted] = [secrets.at(-1), secrets.at(-3)];
  api.delay = ({ path }) => path.includes("continue=") && 1000;
  start();
  await clock.advance(500);
  api.patch(changed, { metadata: { labels: { version: "new" } } });
  api.remove(deleted);
  await clock.advance(1000);
  expect([held.get(changed.metadata.name), held.has(deleted.metadata.name), held.size]).toEqual([
    { version: "new" },
    false,
    501,
  ]);
});

test.for([5000, 59_000])("pages that take %s ms are each asked for once, with the same query", async ms => {
  const { api, clock, start, put, held, lists } = setUp();
  for (let index = 0; index < 2100; index++) put(`s${index}`, "a-noisy");
  put("quiet", "quiet");
  api.delay = ({ watch }) => !watch && ms;
  start();
  await clock.advance(5 * ms + 10);
  const queries = api.requests.filter(({ watch }) => !watch).map(({ path }) => path.replace(/&continue=.*/, ""));
  expect([held.size, lists(), new Set(queries).size]).toEqual([2101, 5, 1]);
});

test("a watch that is throttled during its list is tried again, and the list is kept", async () => {
  const { api, clock, start, put, held, lists, health } = setUp();
  for (let index = 0; index < 1100; index++) put(`s${index}`);
  api.delay = ({ watch }) => !watch && 5000;
  api.fault = ({ watch }) => watch && 429;
  start();
  await clock.advance(200_000);
  put("late");
  api.fault = () => undefined;
  await clock.advance(2000);
  expect([lists(), held.size, held.has("late")]).toEqual([3, 1101, true]);
  expect(health).toEqual([expect.objectContaining({ cause: "throttled", code: 429 }), undefined]);
});

test("a page that fails is tried again, without the pages before it", async () => {
  const { api, clock, start, put, seen } = setUp();
  for (let index = 0; index < 600; index++) put(`s${index}`);
  let failures = 3;
  api.fault = ({ path }) => path.includes("continue=") && failures-- > 0 && 503;
  start();
  await clock.advance(10_000);
  expect(seen).toHaveLength(600);
});
