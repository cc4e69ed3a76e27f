import { afterAll, expect, test } from "vitest";
import { labelled, lineageOf, rooted } from "../harness/objects.mjs";
import { cleanUp, ROOT } from "../harness/processes.mjs";
import { startScript } from "../harness/script.mjs";

afterAll(cleanUp);

test("the demo prints each chain with its stored labels, stays up with --keep, and cleans up on Ctrl-C", async () => {
  const demo = await startScript("test/tools/demo/demo.mjs", ["--keep"], ROOT);
  expect(demo.output().split("=== ").slice(1)).toEqual([
    expect.stringMatching(/Cluster[^]*HelmRelease[^]*application\.kind.*Postgres/),
    expect.stringMatching(/tenantresource.*true/),
    expect.stringMatching(/KubevirtMachine[^]*application\.kind.*Kubernetes/),
    expect.stringMatching(/another namespace, tenant-other/),
    expect.stringMatching(/root\.name.*shop/),
    expect.stringMatching(/Argo CD[^]*root\.name.*guestbook[^]*team=web is inherited from Application/),
  ]);
  const storedOn = async name => lineageOf(await demo.kubectl(["get", "pod", name]));
  expect([await storedOn("virt-launcher-worker"), await storedOn("virt-launcher-intruder")]).toEqual([
    labelled("Kubernetes", "dev"),
    {},
  ]);
  expect(await storedOn("guestbook-ui-0")).toEqual({
    ...rooted("argoproj.io", "Application", "guestbook"),
    "lineage.pepr.dev/inherited.team": "web",
  });
  await demo.expectCleanInterrupt();
});
