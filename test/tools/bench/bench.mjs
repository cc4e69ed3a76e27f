import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { buildIfStale } from "../../harness/build.mjs";
import { moduleNode } from "../../harness/conda.mjs";
import { cleanUp, ROOT, run } from "../../harness/processes.mjs";
import { parsePeers } from "./peers.mjs";
import { chart, summarizeRow, table } from "./report.mjs";

const SCENARIOS = [
  "compare",
  "start",
  "throughput",
  "inherited",
  "reads",
  "cold",
  "burst",
  "expiry",
  "create",
  "size",
  "owners",
  "backlog",
  "large",
  "dumps",
  "orphans",
];
const USAGE = `usage: npm run bench -- [options]
  --only A,B        some of: ${SCENARIOS.join(", ")}
  --url [NAME=]URL  also run "compare", beside another lineage webhook on loopback; may be repeated
  --before FOLDER   a built checkout of another commit, for "orphans" to compare with
  --quick           a hundredth of the size, to try the benchmark itself; the figures mean nothing
  --out FOLDER      where bench.json and bench.svg go (default: dist)`;

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        only: { type: "string" },
        url: { type: "string", multiple: true },
        before: { type: "string" },
        quick: { type: "boolean" },
        out: { type: "string" },
      },
    });
    const peers = parsePeers(values.url ?? []);
    const chosen = values.only?.split(",") ?? SCENARIOS.filter(name => name !== "compare");
    if (chosen.includes("compare") && !peers.length) throw new Error('the scenario "compare" needs a --url');
    // It comes first, since the user is waiting to start the other webhook.
    const names = [...new Set([...(peers.length ? ["compare"] : []), ...chosen])];
    const unknown = names.find(name => !SCENARIOS.includes(name));
    if (unknown !== undefined) throw new Error(`there is no scenario "${unknown}"`);
    return { ...values, names, peers };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { names, peers, before, quick, out = path.join(ROOT, "dist") } = readOptions();
const say = message => console.error(`  ${message}`);

await buildIfStale();
// `moreRounds` is for the rows that vary most from round to round.
const size = quick
  ? { rounds: 1, moreRounds: 1, roundMs: 100, scale: 0.01 }
  : { rounds: 7, moreRounds: 21, roundMs: 1500, scale: 1 };
const rows = [];
for (const scenario of names) {
  console.error(`${scenario}...`);
  const { default: measure } = await import(`./scenarios/${scenario}.mjs`);
  rows.push(...(await measure({ ...size, peers, before, say })).map(row => summarizeRow({ scenario, ...row })));
  cleanUp();
}

const machine = {
  cpu: os.cpus()[0].model,
  cores: os.availableParallelism(),
  memoryGiB: Math.round(os.totalmem() / 2 ** 30),
  node: (await run(moduleNode(), ["--version"])).stdout.trim(),
};
fs.mkdirSync(out, { recursive: true });
fs.writeFileSync(
  path.join(out, "bench.json"),
  `${JSON.stringify({ date: new Date().toISOString(), machine, ...size, rows }, null, 2)}\n`,
);
if (names.includes("throughput")) fs.writeFileSync(path.join(out, "bench.svg"), chart(rows));
console.log(
  `${table(rows)}\n\n${machine.cpu}, ${machine.cores} cores, Node ${machine.node}. Saved to ${path.join(out, "bench.json")}`,
);
process.exit(quick || rows.every(({ holds }) => holds !== false) ? 0 : 1);
