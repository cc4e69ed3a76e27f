import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryBudget } from "../../lib/kube/informer/memory-budget";
import { Store } from "../../lib/kube/informer/store";
import { SECRET } from "../../lib/object/kinds";
import { toObject } from "../../lib/object/object";
import { Packing } from "../../lib/object/packing";
import { manifest } from "../harness/objects.mjs";

const parse = json => toObject(json, new Set(["note"]));

function setUp(limit = 2 ** 20) {
  const budget = new MemoryBudget(limit);
  const packing = new Packing(["app", "note"]);
  const store = new Store({ kind: SECRET, parse, packing, budget, ignores: () => false, date: () => 0 });
  const changes = [];
  store.onChange(({ type }) => changes.push(type));
  return { store, budget, changes };
}

const key = fc.oneof(fc.constantFrom("app", "note", "0", "1"), fc.string({ unit: "binary" }));
const map = fc.dictionary(key, fc.string({ unit: "binary" }));
const owner = fc.record(
  { apiVersion: fc.string(), kind: fc.string(), name: fc.string(), uid: fc.string(), controller: fc.boolean() },
  { requiredKeys: [] },
);
const metadata = fc.record(
  { uid: fc.string(), labels: map, annotations: map, ownerReferences: fc.array(owner), deletionTimestamp: fc.string() },
  { requiredKeys: [] },
);

test("an object comes out as it went in", () => {
  const property = fc.property(metadata, fields => {
    const { store } = setUp();
    const secret = manifest("Secret", "tenant", "s", { metadata: fields });
    store.put(secret);
    expect(store.read(secret.metadata)).toEqual(parse(secret));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.for([
  ["an ordinary object", 1, true],
  ["one too large to keep", 5000, false],
])("of %s, only a change in what the rules read is announced", ([, count, kept]) => {
  const { store, changes } = setUp();
  const labels = Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, "v"]));
  const secret = (resourceVersion, app) =>
    manifest("Secret", "tenant", "s", { labels: { ...labels, app }, metadata: { resourceVersion } });
  for (const version of [secret("1", "a"), secret("2", "a"), secret("3", "b"), secret("4", "b")]) store.put(version);
  const name = secret().metadata;
  expect([changes, store.get(name).resourceVersion, store.read(name) !== undefined]).toEqual([
    ["listed", "changed"],
    "4",
    kept,
  ]);
});

test("a list removes what it does not bring", () => {
  const { store, changes } = setUp();
  const [stays, goes] = ["stays", "goes"].map(name => manifest("Secret", "tenant", name));
  for (const secrets of [[stays, goes], [stays]]) {
    store.beginList();
    for (const secret of secrets) store.put(secret);
    store.endList();
  }
  expect([changes, store.size]).toEqual([["listed", "listed", "synced", "removed", "synced"], 1]);
});

test("floods stay within the budget, leave room for a quiet namespace, and give every byte back", () => {
  const { store, budget, changes } = setUp();
  const floods = Array.from({ length: 10_000 }, (_, index) => manifest("Secret", `flood-${index % 3}`, `s${index}`));
  const quiet = manifest("Secret", "quiet", "s");
  for (const secret of [...floods, quiet]) store.put(secret);
  expect([budget.bytes <= 2 ** 20, changes.includes("overflow"), store.read(quiet.metadata)]).toEqual([
    true,
    true,
    parse(quiet),
  ]);
  store.beginList();
  store.endList();
  expect([budget.bytes, store.size, [...store.namespaces()].length]).toEqual([0, 0, 0]);
});
