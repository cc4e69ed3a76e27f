import fc from "fast-check";
import { expect, test } from "vitest";
import { run } from "../../lib/cli/program";
import { fakeHost } from "../harness/host.mjs";
import { helmAnnotations, referenceTo } from "../harness/objects.mjs";
import { useCluster } from "../harness/suite.mjs";

const suite = useCluster({ shared: true, install: false, kinds: ["Widget"] });

/** Valid as a name and as a label, and no string to one YAML library or another. */
const NAMES = "y no on null true 017 09 0o17 0b101 0x1f 1e3 1e999 1.0 2024-01-01 0xffffffffffffffffff".split(" ");
const TEXTS = [
  ...["<<", "=", "~", ".inf", "1:30", "1_000", "-", "? a", "*a", "&a", "!a", "%YAML 1.1", "\ufeffa", "é 😀"],
  ...["a\u2028b", "a\n\u2029b\n", "a\nb\u2028", "\n a", "a\n\n\n", "a\r\nb", "\t", "word ".repeat(40), "k".repeat(200)],
  ...["a\n---\nitems:\n- b\n", "Warning: a\nError from server: b", "==== START logs for container a of pod a/b ===="],
];

async function answer(words, input = "") {
  const host = fakeHost({ env: suite.plane.env, chunks: [input] });
  const result = host.written;
  return {
    code: await run([...words, "-o", "json"], host),
    stderr: result.stderr,
    json: JSON.parse(result.stdout || "null"),
  };
}

test("a dump made by kubectl gives the same answer as the cluster", async ({ tenant }) => {
  const text = fc.oneof(fc.constantFrom(...NAMES, ...TEXTS), fc.string());
  const values = fc.sample(fc.dictionary(text, fc.oneof(text, fc.array(text))), { numRuns: NAMES.length, seed: 1 });
  const release = await tenant.release("Postgres", "db");
  const everyText = Object.fromEntries(TEXTS.map(one => [one, one]));

  await Promise.all(
    NAMES.map(async (name, index) => {
      const origin = [{ release }, { annotations: helmAnnotations(name, tenant.name) }, {}][index % 3];
      const fields = { spec: { everyText, values: values[index], items: [tenant.draft("Pod", "embedded")] } };
      const widget = await tenant.create("Widget", name, { ...origin, ...fields });
      const labels = { [name]: name, "lineage.pepr.dev/root.name": NAMES.at(index - 1) };
      const annotations = Object.fromEntries(TEXTS.map((one, key) => [`a${key}`, one]));
      await tenant.create("Pod", name, { owner: widget, labels, annotations });
      await tenant.create("Secret", name, { owners: [referenceTo(widget, { kind: "widget" })] });
    }),
  );

  const kubectl = async line => (await suite.plane.kubectl([...line.split(" "), "-n", tenant.name])).stdout;
  const audit = ["audit", "-n", tenant.name, "--roots", "cozystack,helm,owner"];
  const live = await answer(audit);
  expect(live).toMatchObject({ code: 1, json: { objects: 2 * NAMES.length, unknown: [] } });

  for (const format of ["yaml", "json"]) {
    const get = what => kubectl(`get ${what} -o ${format} --show-managed-fields`);
    const separator = format === "yaml" ? "---\n" : "";
    const others = "secrets,helmreleases,applicationdefinitions,widgets.example.com";
    const [all, rest, alone, clusterInfo] = await Promise.all([
      get(`pods,${others}`),
      get(others),
      get("widgets.example.com/y"),
      kubectl(`cluster-info dump -o ${format}`),
    ]);
    expect(await answer([...audit, "-f", "-"], all + separator + alone), format).toEqual(live);

    // cluster-info dump has no managedFields, so only what repair would do may differ.
    const { json } = await answer([...audit, "-f", "-"], clusterInfo + separator + rest);
    expect([json.applications, json.roots], format).toEqual([live.json.applications, live.json.roots]);
  }
});
