import assert from "node:assert/strict";
import { inParallel } from "../../../harness/processes.mjs";
import { startProxy } from "../../../harness/proxy.mjs";
import { connect, patchOf } from "../load.mjs";
import { bytesOf, podReview, setUpCluster } from "../setup.mjs";

export default async function measure() {
  const { plane, module, tenant } = await setUpCluster();
  const proxy = await startProxy(plane);
  const call = connect((await module.start("admission", {}, { proxy })).urlOf("mutate"), 200);
  const [body, ...others] = await inParallel([...Array(201).keys()], 8, async index =>
    bytesOf(await podReview(tenant, await tenant.machineSet(`db${index}`))),
  );

  async function readsFor(bodies) {
    const before = proxy.requests.length;
    for (const answer of await Promise.all(bodies.map(call))) assert.match(patchOf(answer), /Postgres/);
    // The definitions are checked every few seconds, with or without reviews.
    return proxy.requests.slice(before).filter(({ watch, url }) => !watch && !url.includes("/applicationdefinitions"))
      .length;
  }
  await readsFor(others);
  return [
    {
      work: "Reads for 200 Pods at once on a cold chain with 2 owners that are not watched",
      values: [await readsFor(Array(200).fill(body))],
      unit: "",
      most: 2,
    },
    { work: "Reads for 200 Pods on a warm chain", values: [await readsFor(Array(200).fill(body))], unit: "", most: 0 },
    { work: "Connections, with 200 cold chains at once", values: [proxy.connections.peak], unit: "", most: 32 },
  ];
}
