// Runs the command line's source in this process, for unit tests. cli.mjs runs the build.
import { run } from "../../lib/cli/program";
import { fakeHost } from "./host.mjs";
import * as build from "./objects.mjs";
import { scratchFolder } from "./processes.mjs";

const home = scratchFolder();

/** `input` is stdin: text, bytes, chunks of either, or a dump's objects. */
export async function cli(line, { input = "", env, isTTY, columns } = {}) {
  const chunks = input.objects ? [JSON.stringify(input.objects)] : [input].flat();
  const words = [line].flat().flatMap((part, index) => (index === 0 ? part.split(" ").filter(Boolean) : part));
  const host = fakeHost({ env: { HOME: home, ...env }, chunks, isTTY, columns });
  const result = host.written;
  const code = await run(words, host);
  return { ...result, code, json: line.includes("json") && result.stdout ? JSON.parse(result.stdout) : undefined };
}

/** Hand-written manifests: none has a UID. */
export function dump({ namespace = "tenant", definitions = build.DEFINITIONS } = {}) {
  const objects = [...definitions];
  const create = (alias, name, options) => objects[objects.push(build.manifest(alias, namespace, name, options)) - 1];
  const input = { objects };
  return {
    create,
    name: namespace,
    remove: object => objects.splice(objects.indexOf(object), 1),
    objects,
    ...build.chains(create, namespace),
    cli: (line, options) =>
      cli(typeof line === "string" ? `${line} -f -` : [...line, "-f", "-"], { input, ...options }),
    explain: (target, options) => cli(`explain ${target} -f - -o json`, { input, ...options }),
    audit: (flags = "", options = {}) => cli(`audit -f - -o json ${flags}`, { input, ...options }),
  };
}
