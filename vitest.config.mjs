import path from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const filesOf = (folder, names) => names.map(name => `test/${folder}/${name}.test.ts`);

/** These build the module again, download a program, flood a server, or run for minutes. */
const SLOW = [
  ...filesOf("unit", ["isolation", "load"]),
  ...filesOf("e2e", [
    "package",
    "faults",
    "commands",
    "install-guard",
    "isolation",
    "connection",
    "platforms",
    "profiles",
    "any-cluster",
  ]),
  ...filesOf("e2e", ["chart", "alerts", "cost", "firewall", "flux", "argocd", "helm", "scheduler", "undo"]),
];
/** It runs alone, after the others, as its Pods have their shipped time limits. */
const NODE = "test/e2e/node.test.ts";
/** The slow project runs these again, with more cases. */
const THOROUGH = [
  ...filesOf("unit", ["agreement", "model", "orphans", "orphan-doubts", "properties", "prune-json"]),
  ...filesOf("e2e", ["agreement", "lossless", "match-conditions", "repair"]),
];

// In a fresh clone Vitest starts with the largest files. These take longest, and would end the run alone.
const LONGEST = ["package", "faults", "commands", "repair"].map(name => `${name}.test.ts`);

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId, project }) =>
      Number(project.name !== "unit" && LONGEST.includes(path.basename(moduleId)));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

const WITH_CLUSTER = { globalSetup: "test/harness/global-setup.mjs", testTimeout: 240_000, hookTimeout: 240_000 };

/** Only a test that hangs should reach this. On a busy machine, one that works can take ten minutes. */
const SLOW_TIMEOUT_MS = 1_200_000;

export default defineConfig({
  test: {
    // End-to-end files often wait, so even two cores have room for four.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    projects: [
      // Without isolation a worker imports the source once, not once for each file.
      {
        test: { name: "unit", include: ["test/unit/**/*.test.ts"], exclude: SLOW, isolate: false, testTimeout: 60_000 },
      },
      { test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], exclude: [...SLOW, NODE], ...WITH_CLUSTER } },
      {
        test: {
          name: "slow",
          include: [...SLOW, ...THOROUGH],
          env: { TEST_THOROUGH: "1" },
          ...WITH_CLUSTER,
          testTimeout: SLOW_TIMEOUT_MS,
        },
      },
      {
        test: {
          name: "node",
          include: [NODE],
          sequence: { groupOrder: 1 },
          ...WITH_CLUSTER,
          testTimeout: SLOW_TIMEOUT_MS,
        },
      },
    ],
  },
});
