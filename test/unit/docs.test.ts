// The manual, checked against the product. repair.test.ts does the same for the metrics, which need a running module.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { CAUSES } from "../../lib/object/failure";
import { ROOT_NAMES } from "../../lib/lineage/roots";
import { SOURCE_NAMES } from "../../lib/lineage/rules";
import { readSettings, SETTING_NAMES } from "../../lib/settings/settings";
import { cli } from "../harness/command-line.mjs";
import { ROOT } from "../harness/processes.mjs";

const PAGES = ["README.md", ...fs.readdirSync(path.join(ROOT, "docs")).map(name => `docs/${name}`)].filter(name =>
  name.endsWith(".md"),
);
const read = page => fs.readFileSync(path.join(ROOT, page), "utf8");
const codeIn = text => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
const withoutCode = text => text.replace(/```[^]*?```/g, "");

/** The cells of the first table under a heading. */
function tableOf(page, heading) {
  const section = read(page)
    .split(/^#+ /m)
    .find(text => text.startsWith(`${heading}\n`));
  const [rows] = /^(\|.*\n)+/m.exec(section);
  return rows
    .trim()
    .split("\n")
    .slice(2)
    .map(row =>
      row
        .split("|")
        .slice(1, -1)
        .map(cell => cell.trim()),
    );
}

const EXAMPLES = PAGES.flatMap(page =>
  [...read(page).matchAll(/^\$ (?:npx )?pepr-lineage (.*)\n((?:(?!\$ |```).*\n)*)/gm)].map(([, line, output]) => ({
    page,
    line,
    output,
  })),
);

test.each(EXAMPLES)("$page shows what $line prints", async ({ line, output }) => {
  const words = line.split(" ").map(word => (word.startsWith("docs/") ? path.join(ROOT, word) : word));
  const { stdout, stderr } = await cli(words);
  expect((stderr + stdout).trimEnd()).toBe(output.trimEnd());
});

test("the table of settings has every variable, with its default", () => {
  const rows = tableOf("docs/settings.md", "Settings").map(([name, value]) => [codeIn(name)[0], codeIn(value)[0]]);
  expect(rows.map(([name]) => name).sort()).toEqual([...SETTING_NAMES, "LOG_LEVEL"].sort());
  expect(readSettings(Object.fromEntries(rows))).toEqual(readSettings({}));
});

test("the tables of roots, sources and causes are complete, and in order", () => {
  const firstColumn = (...table) => tableOf(...table).flatMap(([cell]) => codeIn(cell));
  expect(["cozystack", ...firstColumn("docs/links.md", "Roots")]).toEqual(ROOT_NAMES);
  expect(firstColumn("docs/labels.md", "Inherited labels")).toEqual(SOURCE_NAMES);
  expect(firstColumn("docs/troubleshooting.md", "Causes")).toEqual(CAUSES);
});

test("the table of commands matches --help", async () => {
  const commands = tableOf("docs/cli.md", "The command line").map(([cell]) => codeIn(cell)[0].split(" ")[0]);
  const listed = (await cli("--help")).stdout
    .split("Commands:")[1]
    .split("Examples:")[0]
    .match(/(?<=^ {2})\w+/gm);
  expect([...commands, "help"].sort()).toEqual(listed.sort());
});

describe.each(PAGES)("%s", page => {
  test("has no broken link, and the README leads to it", () => {
    const anchorsOf = file =>
      withoutCode(read(file))
        .match(/(?<=^#+ ).*/gm)
        .map(title =>
          title
            .toLowerCase()
            .replace(/[^\w -]/g, "")
            .replaceAll(" ", "-"),
        );
    const broken = [...withoutCode(read(page)).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
      ([, target, anchor]) => {
        const file = target ? path.join(path.dirname(page), target) : page;
        return !fs.existsSync(path.join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
      },
    );
    expect(broken.map(([link]) => link)).toEqual([]);
    if (page !== "README.md") expect(read("README.md")).toContain(`(${page})`);
  });
});

test("a message that points to the manual names a page and a heading that exist", () => {
  const sources = fs.readdirSync(path.join(ROOT, "lib"), { recursive: true }).filter(name => name.endsWith(".ts"));
  const pointers = sources.flatMap(name => [...read(`lib/${name}`).matchAll(/(?:"([^"]+)" in )?(docs\/[\w-]+\.md)/g)]);
  expect(pointers.length).toBeGreaterThan(0);
  for (const [, heading, page] of pointers) expect(read(page)).toContain(heading ? `# ${heading}\n` : "# ");
});
