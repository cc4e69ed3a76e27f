import { parseArgs } from "node:util";
import { PATHS, prepareNodes, whySkipped } from "../../harness/rollout/paths.mjs";
import { buildIfStale } from "../../harness/build.mjs";
import { soak } from "./run.mjs";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    minutes: { type: "string", default: "5" },
    histories: { type: "string", default: "10" },
    only: { type: "string", multiple: true, default: ["faults", "paths"] },
  },
});
const [seed, minutes, histories] = [values.seed, values.minutes, values.histories].map(Number);
const PARTS = ["faults", "paths", ...Object.keys(PATHS)];
const wholeNumbers = [seed, histories].every(value => Number.isInteger(value) && value >= 0);
if (!(wholeNumbers && minutes >= 0 && minutes <= 60 && values.only.every(part => PARTS.includes(part)))) {
  console.error(
    "usage: npm run soak -- [--seed WHOLE_NUMBER] [--minutes 0..60] [--histories WHOLE_NUMBER] [--only PART]...",
  );
  console.error(`PART is one of: ${PARTS.join(", ")}`);
  process.exit(2);
}

async function runFaults() {
  console.table(await soak({ seed, seconds: minutes * 60, histories, writesPerFault: 80, say: console.error }));
  console.log(
    "No wrong label, no refused write, no process died or passed its memory limit, and every object converged.",
  );
}

async function runPaths(names) {
  const prepared = await prepareNodes();
  const results = {};
  for (const name of names) {
    const reason = whySkipped(name, prepared);
    if (reason && (process.env.CI || !values.only.includes("faults")))
      throw new Error(`Cannot run ${name}: ${reason}.`);
    console.error(reason ? `Path ${name} is skipped: ${reason}.` : `Path ${name}...`);
    if (!reason) results[name] = await PATHS[name](prepared);
  }
  console.table(results);
  console.log("No write was refused on any path.");
}

await buildIfStale();
if (values.only.includes("faults")) await runFaults();
const paths = Object.keys(PATHS).filter(name => values.only.includes("paths") || values.only.includes(name));
if (paths.length > 0) await runPaths(paths);
process.exit(0);
