import { readFileSync } from "node:fs";
import { CORE_SCHEMA, loadAll } from "js-yaml";
import { isRecord } from "../object/json";
import { dumpYaml } from "../object/yaml";

/** Contents by path. */
export type Files = Readonly<Record<string, string>>;

const HEADER = "# Written by `npm run build`. Change it with an overlay, not by hand.\n";

export const toYaml = (...objects: readonly object[]): string =>
  HEADER + objects.map(object => dumpYaml(object)).join("---\n");

/** The documents of a file that never varies. The build runs in the project's root. */
export const readStatic = (name: string): object[] =>
  loadAll(readFileSync(`lib/manifests/static/${name}`, "utf8"), null, { schema: CORE_SCHEMA }).filter(isRecord);
