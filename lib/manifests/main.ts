// The last step of `npm run build`, run in the project's root.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { decoder, textOrEmpty } from "../object/decode";
import { parseJson, strings } from "../object/json";
import { patchChart } from "./chart";
import type { Files } from "./files";
import { deriveGitops } from "./gitops";
import { ShapeError } from "./pepr-manifests";
import { profiles } from "./profiles";

const BASE = "dist/gitops";
const OVERLAYS = "dist/profiles";
const PEPR_MANIFESTS = "dist/pepr-module-lineage.yaml";
const CHART = "dist/lineage-chart";

const decodePackage = decoder({ version: textOrEmpty, pepr: { env: strings } });

const read = (...path: string[]): string => readFileSync(join(...path), "utf8");

function write(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

// `pepr build` exits with 0 after a type error. The script "prebuild" removes this file, so that it cannot be stale.
if (!existsSync(PEPR_MANIFESTS)) {
  console.error(`pepr build did not write ${PEPR_MANIFESTS}. Correct its errors; "npx tsc" lists the type errors.`);
  process.exit(1);
}

try {
  const { version, pepr } = decodePackage(parseJson(read("package.json")));
  const base = deriveGitops(read(PEPR_MANIFESTS), read("dist/pepr-lineage.js"), pepr.env, version);
  write(
    CHART,
    patchChart(path => read(CHART, path)),
  );
  for (const folder of [BASE, OVERLAYS]) rmSync(folder, { recursive: true, force: true });
  write(BASE, base);
  write(OVERLAYS, profiles(pepr.env));
  console.log(`Kustomize base saved to ${BASE}, and its profiles to ${OVERLAYS}`);
} catch (error) {
  if (!(error instanceof ShapeError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
