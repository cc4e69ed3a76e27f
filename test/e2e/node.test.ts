// The module's Pods under a real kubelet.
import fs from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { cleanUp, launch, scratchFolder, until, untilReady } from "../harness/processes.mjs";
import { PATHS, prepareNodes, whySkipped } from "../harness/rollout/paths.mjs";

// A path mostly waits for Pods. More at once could starve the shipped probes.
vi.setConfig({ maxConcurrency: 2 });

let prepared;
beforeAll(async () => {
  prepared = await prepareNodes();
}, 1_200_000);
afterAll(cleanUp);

function skipUnlessPossible(name, skip) {
  const reason = whySkipped(name, prepared);
  if (reason && !process.env.CI) skip(reason);
  expect(reason).toBeUndefined();
}

test.concurrent.for(Object.keys(PATHS))("no write is refused on the path %s", async (name, { skip, annotate }) => {
  skipUnlessPossible(name, skip);
  const counts = await PATHS[name](prepared);
  await annotate(JSON.stringify(counts));
  expect(counts.refused).toBe(0);
  // That path has no Cozystack, and checks its own labels.
  if (name !== "pepr-deploy-alone")
    expect(counts.writes, "some writes were labelled").toBeGreaterThan(counts.unlabelled);
});

test("a node whose harness is killed leaves no process, control group or file", async ({ skip }) => {
  skipUnlessPossible("any", skip);
  const harness = path.join(import.meta.dirname, "../harness/node");
  const script = `
    const { createMachine } = await import("${harness}/machine.mjs");
    const machine = createMachine((await (await import("${harness}/tools.mjs")).findNodeTools()).tools);
    machine.boot();
    await machine.run("sh", "-c", 'setsid sleep 1000 & test -z "$(ip route show default)"');
    console.log(JSON.stringify(machine.leftovers));`;
  const child = launch(process.execPath, ["--input-type=module", "--eval", script], {
    log: path.join(scratchFolder(), "harness.log"),
  });
  const leftovers = await untilReady(child, () => JSON.parse(child.output()));
  expect(leftovers.filter(fs.existsSync)).toEqual(leftovers);
  await child.stop("SIGKILL");
  // A control group can be removed only when it has no process.
  await until(() => expect(leftovers.filter(fs.existsSync)).toEqual([]));
});
