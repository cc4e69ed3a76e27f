import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ROOT, scratchFolder } from "../processes.mjs";

/** The code blocks of one language under a heading of a page, up to the next heading. */
export function blocksOf(page, heading, language) {
  const sections = fs.readFileSync(path.join(ROOT, page), "utf8").split(/^##+ /m);
  const section = sections.find(text => text.startsWith(`${heading}\n`)) ?? "";
  const blocks = [...section.matchAll(/```(\w+)\n(.*?)```/gs)].filter(match => match[1] === language);
  assert.ok(blocks.length > 0, `${page} has no ${language} block under "${heading}".`);
  return blocks.map(match => match[2]);
}

/** A folder with what the guides' commands use of a checkout, and `bin` for PATH. */
export function createCheckout(plane) {
  const folder = scratchFolder();
  const inside = name => path.join(folder, name);
  for (const name of ["dist/package", "dist/gitops", "dist/profiles"])
    fs.cpSync(path.join(ROOT, name), inside(name), { recursive: true });
  // With `bin`, npx would compile the source, which is not copied.
  const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
  fs.writeFileSync(inside("package.json"), JSON.stringify({ ...manifest, bin: undefined }));
  fs.symlinkSync(path.join(ROOT, "node_modules"), inside("dist/node_modules"));
  const bin = inside("node_modules/.bin");
  fs.mkdirSync(bin, { recursive: true });
  fs.symlinkSync(plane.programs.kubectl, path.join(bin, "kubectl"));
  const cli = `#!/bin/sh\nnode "${inside("dist/package/lib/cli/main.js")}" "$@" || true\n`;
  fs.writeFileSync(path.join(bin, "pepr-lineage"), cli, { mode: 0o755 });
  return { folder, bin };
}
