import { expect, test } from "vitest";
import { ObjectCache } from "../../lib/cluster/cache";
import { simulate } from "../harness/simulation.mjs";

const found = version => ({ status: "found", object: { version } });

function setUp(ttlMs = 60_000) {
  const state = { now: 0, loads: 0, answer: () => found(state.loads) };
  const cache = new ObjectCache(ttlMs, { now: () => state.now });
  const load = async () => (state.loads++, state.answer());
  const get = async (freshness = "any", key = "key") =>
    cache.peek(key, freshness, load) ?? cache.read(key, freshness, load);
  return { state, cache, get };
}

test.each([
  ["any", 60_000],
  ["recent", 2000],
])("a copy is good for %s until %i ms", async (freshness, life) => {
  for (const [age, version] of [
    [life - 1, 1],
    [life, 2],
  ]) {
    const { state, get } = setUp();
    await get();
    state.now = age;
    expect((await get(freshness)).object.version).toBe(version);
  }
});

test("a copy's age counts from the start of its read", async () => {
  const { state, get } = setUp();
  state.answer = () => ((state.now += 2000), found(state.loads));
  await get();
  expect((await get("recent")).object.version).toBe(2);
});

test("a busy entry is renewed before it expires, once, and no caller waits", async () => {
  const { state, get } = setUp();
  await get();
  state.now = 55_000;
  expect(await Promise.all([get(), get()])).toEqual([1, 1].map(version => ({ ...found(version), reused: true })));
  state.now = 61_000;
  expect([await get(), state.loads]).toEqual([{ ...found(2), reused: true }, 2]);
});

test.each([{ status: "missing" }, { status: "failed" }])("%j is never reused", async answer => {
  const { state, get } = setUp();
  state.answer = () => answer;
  await get();
  state.answer = () => found("back");
  expect(await get()).toEqual(found("back"));
});

test("a 404 removes the copy", async () => {
  const { state, cache, get } = setUp();
  await get();
  state.answer = () => ({ status: "missing" });
  await get("now");
  expect(cache.size).toBe(0);
});

test("concurrent readers share one request", async () => {
  const { state, get } = setUp();
  await Promise.all(Array.from({ length: 200 }, () => get()));
  expect(state.loads).toBe(1);
});

test("a reader does not take a 404, or any answer for `now`, from a request that began before it", async () => {
  for (const [first, freshness] of [
    [{ status: "missing" }, "any"],
    [found(1), "now"],
  ]) {
    const { state, get } = setUp();
    state.answer = () => (state.loads === 1 ? first : found(2));
    expect(await Promise.all([get(), get(freshness), get(freshness)])).toEqual([first, found(2), found(2)]);
    expect(state.loads).toBe(2);
  }
});

test("a lifetime of 0 turns reuse off", async () => {
  const { cache, get } = setUp(0);
  expect([await get(), await get("recent"), cache.size]).toEqual([found(1), found(2), 0]);
});

test.each([
  ["count", 70_000, "", 65_536],
  ["bytes", 100, "x".repeat(2 ** 20), 31],
])("the cache is bounded in %s", async (_, count, padding, size) => {
  const { state, cache, get } = setUp();
  state.answer = () => found(padding);
  for (let index = 0; index < count; index++) await get("any", `key-${index}`);
  expect(cache.size).toBe(size);
});

test("two links that keep different parts of one spec each get their own", async () => {
  const { context, namespace } = simulate();
  namespace("tenant").create("Widget", "w", { spec: { a: 1, b: 2 } });
  const target = { group: "example.com", kind: "Widget", name: "w" };
  const read = async spec =>
    (await context.cluster.reader().get({ namespace: "tenant", target, freshness: "any", spec })).object.spec;
  expect([await read(({ a }) => a), await read(({ b }) => b)]).toEqual([1, 2]);
});
