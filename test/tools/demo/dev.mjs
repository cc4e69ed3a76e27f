import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { send } from "../../harness/http.mjs";
import { canListen, launch, ROOT, until } from "../../harness/processes.mjs";
import { createDemoObjects, SETTINGS } from "./objects.mjs";
import { printHowToExplore, startDemoCluster } from "./start.mjs";

const WAIT_MS = 600_000;

if (!(await canListen(3000))) {
  console.error("`pepr dev` always registers port 3000, and something is listening there.");
  process.exit(1);
}
const plane = await startDemoCluster();

// Pepr's certificate has no IP address in it, so the host must be a name.
const env = {
  ...SETTINGS,
  ...process.env,
  KUBECONFIG: plane.kubeconfig,
  LINEAGE_HOST: "127.0.0.1",
  LINEAGE_PORT: "3000",
};
const pepr = launch("npx", ["pepr", "dev", "--host", "localhost", "--yes"], { cwd: ROOT, env });
pepr.exited.then(code => process.exit(code ?? 1));
process.on("exit", () =>
  ["crt", "key"].forEach(ending => fs.rmSync(path.join(ROOT, `insecure-tls.${ending}`), { force: true })),
);

// Pepr registers the webhook before it starts the module, and it is fail-open: until then nothing would be labelled.
await until(async () => assert.equal((await send("https://127.0.0.1:3000/healthz")).status, 200), WAIT_MS).catch(
  error => {
    console.error(
      error.code === "ECONNREFUSED"
        ? `The module did not open port 3000 within ${WAIT_MS / 60_000} minutes. If Pepr printed an error above, that is the cause. If not, it is still building, as this machine is too busy.`
        : `The module runs, but is not ready: ${error.message}`,
    );
    process.exit(1);
  },
);

await createDemoObjects(plane);
console.log("\nThe module serves, and restarts whenever its source changes.");
printHowToExplore(plane, SETTINGS);
