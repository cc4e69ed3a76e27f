import assert from "node:assert/strict";
import { connect, interleave, patchOf, ratios, throughput, warmUpByCount } from "../load.mjs";
import { BARS } from "../report.mjs";
import { bytesOf, launcherReview, podReview, setUpCluster } from "../setup.mjs";

export default async function measure({ rounds, roundMs, scale }) {
  const { module, baseline, tenant } = await setUpCluster();
  await tenant.create("Postgres", "db");
  const owner = await tenant.replicaSet();
  const [usual, small] = [bytesOf(await podReview(tenant, owner)), bytesOf(await podReview(tenant, owner, 0))];
  const launcher = bytesOf(await launcherReview(tenant, await tenant.release("Postgres", "nodes")));
  const servers = {
    lineage: await module.start("admission"),
    empty: await baseline("empty"),
    bare: await baseline("bare"),
  };
  const calls = Object.fromEntries(
    Object.entries(servers).map(([name, server]) => [name, connect(server.urlOf("mutate"))]),
  );
  for (const body of [usual, small, launcher]) assert.match(patchOf(await calls.lineage(body)), /Postgres/, "no label");
  for (const call of Object.values(calls)) await warmUpByCount(call, () => usual, scale);

  function ratesFor(body) {
    const tasks = Object.entries(calls).map(([name, call]) => [
      name,
      () => throughput(call, () => body, { ms: roundMs }),
    ]);
    return interleave({ rounds, warmUp: 2 }, Object.fromEntries(tasks));
  }
  const [rates, ofSmall, ofLauncher] = [await ratesFor(usual), await ratesFor(small), await ratesFor(launcher)];
  const againstEmpty = ({ lineage, empty }) => ratios(lineage, empty);
  return [
    {
      work: "Warm reviews per second, against an empty Pepr module",
      values: againstEmpty(rates),
      least: 1.5,
      goal: 2.5,
    },
    { work: "The same for a small Pod", values: againstEmpty(ofSmall), least: 1, goal: 1.5 },
    {
      work: "The same for a virt-launcher Pod with eight owners",
      values: againstEmpty(ofLauncher),
      least: 1.5,
      goal: 2.5,
    },
    { work: "Warm reviews per second, against a bare Node HTTPS server", values: ratios(rates.lineage, rates.bare) },
    { work: "The same for the virt-launcher Pod", values: ratios(ofLauncher.lineage, ofLauncher.bare) },
    ...Object.entries(rates).map(([name, values]) => ({
      work: `Reviews per second: ${BARS[name]}`,
      values,
      unit: "/s",
      bar: name,
    })),
    { work: "Reviews per second of the virt-launcher Pod", values: ofLauncher.lineage, unit: "/s" },
    ...Object.entries({ usual, small, "virt-launcher": launcher }).map(([name, body]) => ({
      work: `Size of the ${name} review`,
      values: [body.length],
      unit: "B",
    })),
  ];
}
