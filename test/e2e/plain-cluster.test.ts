import { expect, test } from "vitest";
import { runCli } from "../harness/cli.mjs";
import { apply } from "../harness/module.mjs";
import { DEFINITIONS, fluxLabels, labelled, lineageOf } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";
import { installCozystack } from "../harness/tenant.mjs";

const suite = useCluster({ cozystack: false, gitops: true });

test("without the CRDs of Cozystack and Flux both processes say once which setting to change, and notice when those come", async ({
  tenant,
}) => {
  const watcher = await suite.module.start("watcher");
  const early = await tenant.create("Secret", "postgres-db-credentials", {
    labels: fluxLabels("postgres-db", tenant.name),
  });
  const pod = await tenant.create("Pod", "p", { owner: await tenant.create("Deployment", "web") });
  expect([early, pod].map(object => [lineageOf(object), object.warnings])).toEqual([
    [{}, []],
    [{}, []],
  ]);
  await until(async () => expect(await watcher.metric("sweeps_total", { kind: "Secret" })).toBeGreaterThan(0));
  for (const child of [suite.admission, watcher])
    expect(
      child
        .output()
        .trim()
        .split("\n")
        .map(line => /Listening|LINEAGE_ROOTS=all/.exec(line)?.[0] ?? line)
        .sort(),
    ).toEqual(["LINEAGE_ROOTS=all", "Listening"]);

  async function definitionsCheck(roots) {
    const deployment = structuredClone(
      suite.module.objects.find(({ kind, metadata }) => kind === "Deployment" && metadata.name === "pepr-lineage"),
    );
    deployment.spec.template.spec.containers[0].env.push({ name: "LINEAGE_ROOTS", value: roots });
    await apply(suite.plane, [deployment]);
    const { stdout } = await runCli(["doctor", "-o", "json"], { env: suite.plane.env });
    return JSON.parse(stdout).checks.find(({ check }) => check === "definitions").status;
  }
  expect([await definitionsCheck("cozystack"), await definitionsCheck("cozystack,argocd")]).toEqual(["warning", "ok"]);

  await installCozystack(suite.plane);
  const monitor = await tenant.create("WorkloadMonitor", "m", { labels: fluxLabels("postgres-db", tenant.name) });
  const release = await tenant.release("Postgres", "db");
  const [{ spec }] = DEFINITIONS;
  await until(async () =>
    expect(lineageOf(await tenant.dryRun("Service", "postgres-db-rw", { release }))).toEqual(
      labelled(spec.application.kind, "db", true),
    ),
  );
  await until(async () =>
    expect([await tenant.get(early), await tenant.get(monitor)].map(lineageOf)).toEqual([
      labelled("Postgres", "db", true),
      labelled("Postgres", "db"),
    ]),
  );
});
