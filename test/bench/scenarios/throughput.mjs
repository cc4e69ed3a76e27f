import assert from "node:assert/strict";
import { connect, interleave, patchOf, ratios, throughput } from "../load.mjs";
import { bytesOf, podReview, setStage } from "../stage.mjs";

export default async function measure({ rounds, roundMs, other }) {
  const { plane, module, baseline, tenant } = await setStage();
  await tenant.create("Postgres", "db");
  const body = bytesOf(await podReview(tenant, await tenant.replicaSet()));
  const servers = {
    lineage: await module.start("admission"),
    nothing: await baseline("nothing"),
    plain: await baseline("plain"),
    floor: await baseline("floor"),
  };
  const calls = Object.fromEntries(
    Object.entries(servers).map(([name, server]) => [name, connect(server.urlOf("mutate"))]),
  );
  if (other)
    calls.other = await other.connect(plane, async call => assert.match(patchOf(await call(body)), /Postgres/));
  for (const name of ["lineage", "plain"])
    assert.match(patchOf(await calls[name](body)), /Postgres/, `${name} does not label the Pod`);

  // The plain way leaks a socket for each read, so its count is kept low.
  const contender = name => () =>
    throughput(calls[name], () => body, { ms: roundMs, ...(name === "plain" && { count: 48 }) });
  const rates = await interleave(
    { rounds, warmUp: 3 },
    Object.fromEntries(Object.keys(calls).map(name => [name, contender(name)])),
  );
  return [
    {
      work: "Warm reviews per second, against a module that does nothing",
      values: ratios(rates.lineage, rates.nothing),
      least: 1.5,
      goal: 2.5,
    },
    { work: "The same, against the plain way", values: ratios(rates.lineage, rates.plain), least: 50, goal: 100 },
    { work: "The same, against the floor", values: ratios(rates.lineage, rates.floor) },
    ...(other ? [{ work: "The same, against the other webhook", values: ratios(rates.lineage, rates.other) }] : []),
    ...Object.entries(rates).map(([name, values]) => ({
      work: `Reviews per second: ${name}`,
      values,
      unit: "/s",
      bar: name,
    })),
    { work: "Size of that review", values: [body.length], unit: "B" },
  ];
}
