import { dropRepeats } from "ramda";
import { expect, test } from "vitest";
import { definition } from "../harness/objects.mjs";
import { simulate } from "../harness/simulation.mjs";

const isWholeList = ({ path, headers }) =>
  path.includes("/applicationdefinitions?limit") && !headers.accept.includes("Metadata");
const withPrefix = prefix => definition("Postgres", { release: { prefix } });

async function setUp() {
  const world = simulate();
  const { definitions } = world.context.cluster;
  void world.startAdmission();
  await world.clock.advance(1000);
  const prefixes = [];
  definitions.onChange(({ byKind }) => prefixes.push(byKind.get("Postgres.apps.cozystack.io").prefix));
  return { ...world, definitions, prefixes };
}

test("a slow list does not replace what a later one has brought", async () => {
  const { api, clock, prefixes } = await setUp();
  api.delay = request => isWholeList(request) && 30_000;
  api.put(withPrefix("first-"));
  await clock.advance(100);
  api.delay = undefined;
  api.put(withPrefix("second-"));
  await clock.advance(60_000);
  expect(dropRepeats(prefixes)).toEqual(["second-"]);
});

test("the late events of a lagging watch do not bring an old definition back", async () => {
  const { api, clock, prefixes } = await setUp();
  api.lagMs = 40_000;
  for (const prefix of ["first-", "second-"]) {
    api.put(withPrefix(prefix));
    await clock.advance(5000);
  }
  await clock.advance(60_000);
  expect(dropRepeats(prefixes)).toEqual(["first-", "second-"]);
});

test("an open watch proves nothing: without a consistent read the age grows, and the copy is stale after 10 s", async () => {
  const { api, clock, definitions } = await setUp();
  await clock.advance(60_000);
  expect(definitions.age).toBeLessThanOrEqual(3);
  api.fault = ({ watch }) => !watch && 503;
  await clock.advance(10_000);
  expect([definitions.age >= 10, definitions.peek()]).toEqual([true, undefined]);
  expect(await definitions.read(Infinity)).toMatchObject({ stale: true });
});

test("a burst of changes shares its lists, and a quiet time needs no whole one", async () => {
  const { api, clock, prefixes } = await setUp();
  api.requests.length = 0;
  for (let index = 0; index < 30; index++) api.put(withPrefix(`p${index}-`));
  await clock.advance(600_000);
  expect(prefixes.at(-1)).toBe("p29-");
  expect(api.requests.filter(isWholeList).length).toBeLessThanOrEqual(2);
});
