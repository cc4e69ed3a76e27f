// Removes a node's control groups and its disk when stdin closes, which it does even if the harness is killed.
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { until } from "../processes.mjs";
import { removeCgroup } from "./cgroups.mjs";

const [disk, ...cgroups] = process.argv.slice(2);
await text(process.stdin);
await until(() => cgroups.forEach(removeCgroup));
fs.rmSync(disk, { recursive: true, force: true, maxRetries: 10 });
