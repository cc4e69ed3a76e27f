// What the real Helm leaves behind, on a cluster without Cozystack or Flux.
import { beforeAll, describe, expect, inject, test } from "vitest";
import { profile } from "../harness/build.mjs";
import { chartFiles, writeFiles } from "../harness/files.mjs";
import { WORKLOAD_SPEC } from "../harness/kinds.mjs";
import { installModule } from "../harness/module.mjs";
import { lineageOf, manifest, rooted } from "../harness/objects.mjs";
import { scratchFolder, until } from "../harness/processes.mjs";
import { ask } from "../harness/questions.mjs";
import { useCluster } from "../harness/suite.mjs";

const { template } = WORKLOAD_SPEC;
const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
const CHART = chartFiles([
  manifest("PersistentVolumeClaim", undefined, "data", { annotations: { "helm.sh/resource-policy": "keep" } }),
  manifest("Secret", undefined, "login", { stringData: { password: "example" } }),
  manifest("Secret", undefined, "first-login", {
    labels: { "app.kubernetes.io/instance": "{{ .Release.Name }}" },
    annotations: { "helm.sh/hook": "pre-install" },
  }),
  manifest("Deployment", undefined, "db", {
    spec: { ...WORKLOAD_SPEC, template: { ...template, spec: { ...template.spec, volumes } } },
  }),
]);
const [TEAM, COST] = ["team", "cost"].map(name => `lineage.pepr.dev/inherited.${name}`);
const SETTINGS = { LINEAGE_INHERITED_LABELS: "team, cost" };
const RELEASE = { group: "helm.sh", kind: "Release", name: "db" };

describe.skipIf(!inject("programs").helm)("with the real Helm", () => {
  const suite = useCluster({ cozystack: false, install: false });
  let chart, module;

  beforeAll(async () => {
    chart = writeFiles(scratchFolder(), CHART);
    // This module does not use the proxy, which then records only the command's requests.
    module = await installModule(suite.plane, { gitops: profile("any-cluster") });
    await module.register(await module.start("admission", SETTINGS));
  });

  test("the command that apps prints gives a release its team, which the next upgrade keeps or changes", async ({
    tenant,
  }) => {
    const helm = (line, ...rest) => suite.plane.helm([...line.split(" "), ...rest, "-n", tenant.name]);
    const claimHas = team =>
      until(async () => expect((await tenant.list("PersistentVolumeClaim"))[0].metadata.labels[TEAM]).toBe(team));
    const byTeam = async () => (await ask(suite, `apps --by team -n ${tenant.name}`)).groups;

    await helm("install db --labels cost=42", chart);
    expect(lineageOf((await tenant.list("PersistentVolumeClaim"))[0])).toMatchObject({ [COST]: "42" });
    const watcher = await module.start("watcher", SETTINGS);
    const [{ applications }] = await byTeam();
    const [program, ...words] = applications[0].commands[0].replace("VALUE", "web").split(" ");
    expect(program).toBe("kubectl");
    await suite.plane.kubectl(words);
    await claimHas("web");
    await helm("upgrade db", chart);
    const second = (await tenant.list("Secret")).find(({ metadata }) => metadata.name.endsWith(".db.v2"));
    expect(second.metadata.labels).toMatchObject({ status: "deployed", team: "web" });
    expect((await byTeam())[0]).toMatchObject({ value: "web", applications: [RELEASE] });

    await helm("upgrade db --labels team=data", chart);
    await claimHas("data");
    await watcher.stop();
    await helm("uninstall db");
  });

  for (const driver of ["secret", "configmap"])
    for (const uninstall of ["uninstall", "uninstall --keep-history"])
      test(`a kept claim and a hook are orphans only after ${uninstall}, with the ${driver} driver`, async ({
        tenant,
      }) => {
        const env = { ...suite.plane.env, HELM_DRIVER: driver };
        const helm = (line, ...rest) => suite.plane.helm([...line.split(" "), ...rest, "-n", tenant.name], { env });
        const answer = command => ask(suite, `${command} -n ${tenant.name}`);

        await helm("install db", chart);
        // The history then has a superseded revision too.
        await helm("upgrade db", chart);
        expect((await tenant.list("PersistentVolumeClaim")).map(lineageOf)).toEqual([
          rooted("helm.sh", "Release", "db"),
        ]);
        expect(await answer("orphans")).toMatchObject({ code: 0, orphans: [] });
        expect(await answer("apps")).toMatchObject({ code: 0, applications: [{ ...RELEASE, gone: false }] });

        await helm(`${uninstall} db`);
        expect(await answer("orphans")).toMatchObject({
          code: 1,
          orphans: [
            {
              kind: "PersistentVolumeClaim",
              name: "data",
              cause: "application-gone",
              certain: false,
              doubts: [{ type: "kept" }, { type: "data" }],
              application: RELEASE,
              checked: expect.arrayContaining([expect.any(String)]),
            },
            { kind: "Secret", name: "first-login", doubts: [{ type: "guess" }], leftBehindBy: RELEASE },
          ],
        });
        expect((await answer("orphans --accept kept,data")).orphans).toMatchObject([
          { certain: true },
          { certain: false },
        ]);
        expect(await answer("apps")).toMatchObject({ applications: [{ ...RELEASE, gone: true }] });

        await helm("install db --replace", chart);
        expect(await answer("orphans")).toMatchObject({ code: 0, orphans: [] });
        // A release of this name in another namespace would be a doubt in the next test.
        await helm("uninstall db");

        // Helm's storage holds the release's values, wherever it is. An Accept with a fallback could get them too.
        const reads = suite.proxy.requests.filter(({ url }) => /\/(secrets|configmaps)\b/.test(url));
        const isMetadata = ({ headers }) => headers.accept.split(",").every(type => /as=PartialObjectMeta/.test(type));
        expect(reads.map(({ url }) => url)).toContainEqual(expect.stringContaining(`/${tenant.name}/${driver}s`));
        const skipsStorage = ({ url }) => /\/configmaps\?labelSelector=owner%21%3Dhelm&/.test(url);
        expect(reads.filter(read => !isMetadata(read) && !skipsStorage(read)).map(({ url }) => url)).toEqual([]);
      });
});
