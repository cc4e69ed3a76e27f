import { expect, test } from "vitest";
import { runCli } from "../harness/cli.mjs";
import { apply } from "../harness/module.mjs";
import { DEFINITIONS, fluxLabels, helmAnnotations, labelled, lineageOf, rooted } from "../harness/objects.mjs";
import { until } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant, installCozystack } from "../harness/tenant.mjs";

const suite = useCluster({ cozystack: false, gitops: true });

test("the defaults follow the cluster, also when Cozystack comes after the module", async ({ tenant }) => {
  const watcher = await suite.module.start("watcher");
  const early = await tenant.create("Secret", "postgres-db-credentials", {
    labels: fluxLabels("postgres-db", tenant.name),
  });
  const home = await createTenant(suite.plane, { name: "default", exists: true });
  const owner = await home.create("Deployment", "web");
  const objects = [early, await home.create("Pod", "p", { owner }), await home.create("Pod", "lone")];
  expect(objects.map(object => [lineageOf(object), object.warnings])).toEqual([
    [{}, []],
    [rooted("apps", "Deployment", "web"), []],
    [{}, []],
  ]);
  await home.patch(owner, { metadata: { annotations: helmAnnotations("blog", "default") } });
  await until(async () => expect(lineageOf(await home.get(objects[1]))).toEqual(rooted("helm.sh", "Release", "blog")));
  await until(async () => expect(await watcher.metric("sweeps_total", { kind: "Secret" })).toBeGreaterThan(0));
  for (const child of [suite.admission, watcher]) expect(child.output()).not.toMatch(/"level":[45]0,(?!.*certificate)/);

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
  expect(lineageOf(await home.dryRun("Pod", "q", { owner }))).toEqual({});
  expect(lineageOf(await tenant.dryRun("Pod", "q", { owner: await tenant.create("Deployment", "web") }))).toEqual({});
});
