// The last step of `npm run build`, run in the project's root.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { at, strings } from "../lineage/json";
import { readSettings } from "../settings/settings";
import { mendChartTimeout } from "./chart";
import { deriveGitops } from "./gitops";
import { ShapeError } from "./stock";

const BASE = "dist/gitops";
const read = (path: string): string => readFileSync(path, "utf8");

try {
  const settings = readSettings(strings(at(JSON.parse(read("package.json")), "pepr", "env")));
  const files = deriveGitops(read("dist/pepr-module-lineage.yaml"), read("dist/pepr-lineage.js"), settings);
  for (const name of ["mutation", "validation"]) {
    const path = `dist/lineage-chart/templates/${name}-webhook.yaml`;
    writeFileSync(path, mendChartTimeout(read(path)));
  }
  rmSync(BASE, { recursive: true, force: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(BASE, name)), { recursive: true });
    writeFileSync(join(BASE, name), content);
  }
  console.log(`Kustomize base saved to ${BASE}`);
} catch (error) {
  if (!(error instanceof ShapeError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
