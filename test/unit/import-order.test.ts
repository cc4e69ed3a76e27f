import fs from "node:fs";
import path from "node:path";
import { ESLint } from "eslint";
import { expect, test } from "vitest";

const eslint = new ESLint();

test.for([
  ["lineage/links/a.ts", "../../object/json", true],
  ["admission/a.ts", "../cluster/cluster", true],
  ["kube/client/a.ts", "../../lineage/rules", false],
  ["kube/informer/a.ts", "../../cluster/cache", false],
  ["lineage/a.ts", "../pepr/serve", false],
  ["lineage/a.ts", "node:fs", false],
  ["lineage/a.ts", "kubernetes-fluent-client", false],
  ["pepr/a.ts", "../cli/errors", false],
  ["admission/a.ts", "../repair/item", false],
  ["admission/a.ts", "pepr", false],
  ["cli/source/a.ts", "../../../capabilities", false],
  ["unlisted/a.ts", "../object/json", false],
])("lib/%s importing %s is allowed: %s", async ([file, source, allowed]) => {
  const [{ messages }] = await eslint.lintText(`export * from "${source}";`, { filePath: `lib/${file}` });
  expect(messages.map(({ ruleId }) => ruleId)).toEqual(allowed ? [] : ["lineage/allowed-imports"]);
});

test("no file of lib imports itself through others, not even for a type", () => {
  const importsOf = file =>
    [...fs.readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]*?)(?:\.js)?"/g)]
      .map(([, target]) => path.join(path.dirname(file), target))
      .map(target => (fs.existsSync(`${target}.ts`) ? `${target}.ts` : `${target}/index.ts`));
  const files = fs.readdirSync("lib", { recursive: true }).filter(name => name.endsWith(".ts"));
  const left = new Map(files.map(name => [`lib/${name}`, importsOf(`lib/${name}`)]));
  const isLeaf = file => left.get(file).every(target => !left.has(target));
  const isTop = file => [...left.values()].every(targets => !targets.includes(file));
  for (let size = Infinity; left.size < size; ) {
    size = left.size;
    for (const file of left.keys()) if (isLeaf(file) || isTop(file)) left.delete(file);
  }
  expect(files.length).toBeGreaterThan(0);
  expect([...left.keys()]).toEqual([]);
});

test("the garbage collector is set up before Pepr loads", () => {
  expect(fs.readFileSync("pepr.ts", "utf8").match(/^import [^"]*"(.*)"/m)[1]).toBe("./lib/pepr/garbage-collector");
});
