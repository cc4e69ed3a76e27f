// The commands that a developer types.
import fs from "node:fs";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { copyProject } from "../harness/build.mjs";
import { createCertificate } from "../harness/certificate.mjs";
import { connectTo } from "../harness/control-plane.mjs";
import { startBundle } from "../harness/module.mjs";
import { labelled, lineageOf, manifest } from "../harness/objects.mjs";
import { canListen, cleanUp, ROOT, run, scratchFolder, until } from "../harness/processes.mjs";
import { startScript } from "../harness/script.mjs";

afterAll(cleanUp);

test.skipIf(!(await canListen(3000)) && !process.env.CI)(
  "npm run dev labels a Pod through pepr dev, picks up a rebuild, and prints no Secret data",
  async () => {
    const project = copyProject();
    for (const folder of ["test/tools/demo", "test/harness"])
      fs.cpSync(path.join(ROOT, folder), path.join(project, folder), { recursive: true });
    const dev = await startScript("test/tools/demo/dev.mjs", [], project);
    const owner = await dev.kubectl(["get", "clusters.postgresql.cnpg.io", "postgres-db"]);
    const create = (kind, options) =>
      dev.kubectl(["create", "-f", "-"], manifest(kind, "tenant-demo", "new-", { owner, ...options }));
    expect(lineageOf(await create("Pod"))).toEqual(labelled("Postgres", "db"));

    const file = path.join(project, "lib/object/labels.ts");
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("/tenantresource", "/visible"));
    const stringData = { password: "not-for-the-terminal" };
    const rebuilt = async () => lineageOf(await create("Secret", { stringData }));
    await until(async () => expect(await rebuilt()).toHaveProperty(["internal.cozystack.io/visible"]), 120_000);

    expect(dev.output()).toContain("Secret/postgres-db-credentials");
    for (const secret of ["demo-password", stringData.password])
      expect(dev.output()).not.toMatch(new RegExp(`${secret}|${btoa(secret).slice(0, 16)}`));
    await dev.expectCleanInterrupt();
  },
);

const bench = (...args) =>
  run(process.execPath, ["test/tools/bench/bench.mjs", "--quick", ...args], { cwd: ROOT, check: false });

test.each([
  [["--url", "https://webhook.example.invalid/mutate"], "loopback"],
  [["--url", "go=https://127.0.0.1:1/", "--url", "go=https://127.0.0.1:2/"], '"go" is already taken'],
  [["--only", "compare"], "needs a --url"],
])("the benchmark refuses %j", async (args, message) => {
  expect(await bench(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("the benchmark runs alone and beside another webhook, and writes its JSON", async () => {
  // The other webhook answers with a fixed patch, so it needs no cluster.
  const patch = Object.entries(labelled("Postgres", "db")).map(([key, value]) => ({
    op: "add",
    path: `/metadata/labels/${key.replace("/", "~1")}`,
    value,
  }));
  const other = await startBundle(
    connectTo({ tls: createCertificate() }),
    path.join(ROOT, "test/tools/bench/baselines/bare.cjs"),
    {
      FIXED_PATCH: JSON.stringify(patch),
    },
  );
  const out = scratchFolder();
  const result = await bench(
    "--out",
    out,
    "--only",
    "throughput,inherited,burst,large",
    "--url",
    `fixed=${other.urlOf("mutate")}`,
  );
  expect(result, result.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining("against their bare reads") });

  const { rows } = JSON.parse(fs.readFileSync(path.join(out, "bench.json"), "utf8"));
  expect(rows.flatMap(({ bar }) => bar ?? [])).toEqual(["other", "lineage", "empty", "bare"]);
  const compared = rows.filter(({ work }) => work.endsWith("against fixed"));
  expect(compared.map(({ work, least, most }) => [work.replace(", against fixed", ""), least ?? most])).toEqual([
    ["Warm reviews per second with the usual Pod", 2.4],
    ["Warm reviews per second with a small Pod", 1.3],
    ["Warm reviews per second with a large Pod", undefined],
    ["Warm reviews per second with one caller", undefined],
    ["CPU for each warm review", 0.5],
    ["1 new chains of watched kinds at once", 0.8],
    ["That burst on open connections", 0.8],
    ["1 new chains of custom kinds at once", 0.6],
    ["Create Pod, p50", 1.1],
    ["Idle memory", undefined],
    ["Peak memory", undefined],
  ]);
});
