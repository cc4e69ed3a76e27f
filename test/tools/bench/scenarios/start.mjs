// What the module adds to the start and the idle memory of a Pepr module that does nothing.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../../harness/processes.mjs";
import { ratios } from "../load.mjs";
import { setUpCluster } from "../setup.mjs";
import { cpuTime, residentMemory } from "../usage.mjs";

/** V8 gives memory back only after a process has been idle for a while. */
const IDLE_MS = 30_000;
/** For the first lists, and for the second store that Pepr reads after a random pause. */
const SETTLE_MS = 4000;

export default async function measure({ moreRounds: rounds, scale }) {
  const { module, baseline, tenant } = await setUpCluster();
  await tenant.replicaSet();
  const starts = {
    lineage: () => module.start("admission"),
    watcher: () => module.start("watcher"),
    empty: () => baseline("empty", { NODE_OPTIONS: module.environmentOf("admission").NODE_OPTIONS }),
  };
  const results = Object.fromEntries(Object.keys(starts).map(name => [name, { cpuMs: [], processes: [] }]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, start] of Object.entries(starts)) {
      const process = await start();
      if (name !== "empty") await until(async () => assert.ok(await process.metric("watched_objects")));
      await sleep(SETTLE_MS * scale);
      results[name].cpuMs.push(await cpuTime(process.pid));
      results[name].processes.push(process);
    }
  }
  await sleep(IDLE_MS * scale);
  const memoryOf = name => Promise.all(results[name].processes.map(({ pid }) => residentMemory(pid, "VmRSS")));

  const rows = [];
  for (const [name, title] of Object.entries({ lineage: "admission", watcher: "the watcher" }))
    rows.push(
      {
        work: `CPU of a start of ${title}, against an empty module`,
        values: ratios(results[name].cpuMs, results.empty.cpuMs),
        most: 1.15,
        goal: 1,
      },
      {
        work: "Its memory when idle, against the same",
        values: ratios(await memoryOf(name), await memoryOf("empty")),
        most: 1.1,
        goal: 1,
      },
    );
  return [
    ...rows,
    { work: "CPU of a start of admission", values: results.lineage.cpuMs, unit: "ms" },
    { work: "Its memory when idle", values: await memoryOf("lineage"), unit: "MiB" },
  ];
}
