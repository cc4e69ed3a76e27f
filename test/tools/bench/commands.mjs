// Times the command line's four scans.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, ROOT, scratchFolder } from "../../harness/processes.mjs";
import { ratios, timed } from "./load.mjs";
import { residentMemory } from "./usage.mjs";

/** Each command, with its exit status and a check that it saw all of `count` unlabelled objects. */
const COMMANDS = {
  audit: { words: ["audit"], status: 1, check: (json, count) => json.missing.length >= count },
  apps: {
    words: ["apps"],
    status: 0,
    check: (json, count) => json.applications.reduce((sum, one) => sum + one.objects, 0) >= count,
  },
  tree: { words: ["tree", "postgres/db0"], status: 0, check: json => json.children.length > 0 },
  orphans: { words: ["orphans"], status: 0, check: json => json.orphans.length === 0 },
};

export async function runOnce({ words, status, check }, { flags, env, count, root = ROOT }) {
  const log = path.join(scratchFolder(), "result.json");
  const main = path.join(root, "dist/package/lib/cli/main.js");
  let memory = 0;
  const ms = await timed(async () => {
    const child = launch(process.execPath, ["--max-old-space-size=512", main, ...words, ...flags, "-o", "json"], {
      env,
      log,
    });
    for (; child.running(); await sleep(20)) memory = Math.max(memory, await residentMemory(child.pid).catch(() => 0));
    assert.equal(await child.exited, status, child.output().slice(0, 500));
  });
  assert.ok(check(JSON.parse(fs.readFileSync(log, "utf8")), count), `${words[0]} missed objects`);
  fs.rmSync(log);
  return { ms, memory };
}

/** The commands take turns. Gives each one's times and its peak memory. */
export async function timeCommands(rounds, input) {
  const results = Object.fromEntries(Object.keys(COMMANDS).map(name => [name, { ms: [], memory: 0 }]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, command] of Object.entries(COMMANDS)) {
      const { ms, memory } = await runOnce(command, input);
      results[name].ms.push(ms);
      results[name].memory = Math.max(results[name].memory, memory);
    }
  }
  return results;
}

export const againstAudit = (results, what) =>
  ["apps", "tree", "orphans"].map(name => ({
    work: `${name} on ${what}, time against audit`,
    values: ratios(results[name].ms, results.audit.ms),
    most: 1.5,
  }));

export const againstATenth = (large, small, what) =>
  Object.keys(COMMANDS).map(name => ({
    work: `${name} on ${what}, time against a tenth of them`,
    values: ratios(large[name].ms, small[name].ms),
    most: 12,
  }));
