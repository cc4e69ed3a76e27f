import { describe, expect, test } from "vitest";
import { afterFailure } from "../../lib/kube/backoff";
import { Conflicts } from "../../lib/repair/conflicts";
import { lookAgainAfter } from "../../lib/repair/late-owners";
import { DOWN, inMemory } from "../harness/memory.mjs";
import { APPLICATION, CLUSTER_NAME, fluxLabels, labelled, MARKER, rooted, TENANT } from "../harness/objects.mjs";

describe("a review", () => {
  const CREDENTIALS = "postgres-db-credentials";
  async function reviewOf(name, options, rules) {
    const world = inMemory(rules);
    const release = world.release("Postgres", "db");
    world.create("Cluster", "c", { release });
    const { plan, drift } = await world.review(world.draft("Secret", name, { release, ...options }));
    return { labels: plan.labels, drift };
  }

  test.each([
    ["labels an object without the marker", CREDENTIALS, {}, labelled("Postgres", "db", true)],
    ["grants visibility", CREDENTIALS, { labels: labelled("Postgres", "db", false) }, { [TENANT]: "true" }],
    ["revokes visibility", "s", { labels: labelled("Postgres", "db", true) }, { [TENANT]: "false" }],
    [
      "restores a label that was removed",
      "s",
      { labels: { ...labelled("Postgres", "db"), [`${APPLICATION}.name`]: undefined } },
      { [`${APPLICATION}.name`]: "db" },
    ],
    ["leaves a sound object", "s", { labels: labelled("Postgres", "db") }, {}],
    ["leaves an opted-out object", "s", { labels: { [MARKER]: "" } }, {}],
    ["leaves a terminating object", "s", { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } }, {}],
    ["leaves an unowned object", "s", { release: undefined, labels: labelled("Postgres", "db", true) }, {}],
    [
      "leaves the visibility of an inferred object",
      "s",
      { release: undefined, labels: { [CLUSTER_NAME]: "c", ...labelled("Postgres", "db", true) } },
      {},
    ],
  ])("%s", async (_, name, options, labels) => {
    expect(await reviewOf(name, options)).toEqual({ labels, drift: [] });
  });

  test("only reports an application label that disagrees, and still revokes", async () => {
    expect(await reviewOf("s", { labels: labelled("Postgres", "renamed", true) })).toEqual({
      labels: { [TENANT]: "false" },
      drift: [`${APPLICATION}.name`],
    });
  });

  test("writes another root", async () => {
    expect((await reviewOf("s", {}, { roots: ["flux"] })).labels).toEqual(
      rooted("helm.toolkit.fluxcd.io", "HelmRelease", "postgres-db"),
    );
  });

  test("leaves an unknown object, and one in a system namespace", async () => {
    const world = inMemory();
    const secret = world.draft("Secret", "s", {
      release: world.release("Postgres", "db"),
      labels: labelled("Postgres", "db", true),
    });
    world.fault = () => DOWN;
    expect(await world.review(secret)).toMatchObject({ finding: { outcome: "unknown" }, plan: { labels: {} } });
    world.fault = () => undefined;
    world.create("Namespace", "tenant", { labels: { "cozystack.io/system": "true" } });
    expect((await world.review(secret)).plan.labels).toEqual({});
  });
});

describe("another try", () => {
  const OLD = 3_600_000;

  test("is not made for an object that is simply unowned, unless its owner may yet be adopted", async () => {
    const world = inMemory();
    const adoptable = await world.examine("Pod", "p", { owner: world.create("ReplicaSet", "r") });
    expect(lookAgainAfter(await world.examine("Pod", "p"), 0)).toBeUndefined();
    expect([OLD, 2500, 10_000].map(age => lookAgainAfter(adoptable, age))).toEqual([undefined, 2500, undefined]);
  });

  test("is made for a late owner for a while", async () => {
    const finding = await inMemory().examine("Pod", "p", { labels: fluxLabels("late") });
    expect([0, 30_000, 61_000].map(age => lookAgainAfter(finding, age))).toEqual([1000, 4000, undefined]);
  });

  test("is not made for an old orphan, nor for a wrong guess at a claim's StatefulSet", async () => {
    const world = inMemory();
    world.create("StatefulSet", "my-db", { spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }] } });
    const claim = await world.examine("PersistentVolumeClaim", "data-my-db-0", { labels: { app: "db" } });
    const orphan = await world.examine("Pod", "p", { labels: fluxLabels("gone") });
    expect([lookAgainAfter(claim, 20_000), lookAgainAfter(orphan, OLD)]).toEqual([undefined, undefined]);
  });

  test("comes within 4 s all through a short outage", () => {
    for (let attempt = 0, elapsed = 0; elapsed < 100_000; elapsed += afterFailure(attempt++))
      expect(afterFailure(attempt)).toBeLessThanOrEqual(4000);
  });
});

test("a repair that keeps being undone waits ever longer, until its goal changes", () => {
  let now = 0;
  const conflicts = new Conflicts({ now: () => now });
  const towards = visible => ["key", { uid: "uid" }, { finding: {}, verdict: { visible } }];
  const pauses = Array.from({ length: 9 }, () => {
    const pause = conflicts.pause(...towards(true));
    now += pause;
    conflicts.forgetOld();
    conflicts.record(...towards(true));
    return pause / 1000;
  });
  expect(pauses).toEqual([0, 0, 0, 30, 60, 120, 240, 480, 600]);
  expect([conflicts.pause(...towards(false)), conflicts.pause(...towards(true))]).toEqual([0, 0]);
});

test("that holds for any number of objects", () => {
  const conflicts = new Conflicts({ now: () => 0 });
  const repair = key => [String(key), { uid: "uid" }, { finding: {} }];
  for (let count = 0; count < 45_000; count++) conflicts.record(...repair(count % 15_000));
  expect([0, 14_999].map(key => conflicts.pause(...repair(key)))).toEqual([30_000, 30_000]);
});
