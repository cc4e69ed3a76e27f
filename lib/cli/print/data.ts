// Results as JSON and YAML. A large one is never made into one string.
import { stringifyChunked } from "@discoveryjs/json-ext";
import { splitEvery } from "ramda";
import { dumpYaml } from "../../object/yaml";
import { printable } from "./terminal";

/** How many values are turned into YAML at once. */
const VALUES_IN_PIECE = 500;

/** YAML libraries disagree on which bare words are text, so every string is quoted. */
const YAML = { forceQuotes: true, noArrayIndent: true };

function* yamlPieces(result: object): Iterable<string> {
  for (const [field, value] of Object.entries<unknown>({ ...result })) {
    if (Array.isArray(value) && value.length > VALUES_IN_PIECE) {
      yield `${field}:\n`;
      for (const items of splitEvery(VALUES_IN_PIECE, value)) yield dumpYaml(items, YAML);
    } else if (value !== undefined) yield dumpYaml({ [field]: value }, YAML);
  }
}

export const DATA_FORMATS = ["json", "yaml"] as const;
export type DataFormat = (typeof DATA_FORMATS)[number];

export const isDataFormat = (output: string): output is DataFormat => DATA_FORMATS.some(format => format === output);

/** Both formats have the same fields. */
export function* renderData(format: DataFormat, result: object): Iterable<string> {
  if (format === "yaml") {
    yield* yamlPieces(result);
    return;
  }
  for (const piece of stringifyChunked(result, null, 2)) yield piece.replace(/[^\n -~]+/g, printable);
  yield "\n";
}
