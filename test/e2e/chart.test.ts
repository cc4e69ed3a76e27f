import path from "node:path";
import { expect, inject, test } from "vitest";
import { apply, parseObjects } from "../harness/module.mjs";
import { ROOT } from "../harness/processes.mjs";
import { useCluster } from "../harness/suite.mjs";

const suite = useCluster({ install: false });

test.skipIf(!inject("programs").helm)(
  "the Helm chart passes lint, and an override of its timeout changes only that",
  async () => {
    const { plane } = suite;
    const chart = path.join(ROOT, "dist/lineage-chart");
    expect((await plane.helm(["lint", chart])).stdout).toContain("0 chart(s) failed");
    const render = async (...flags) => (await plane.helm(["template", "lineage", chart, ...flags])).stdout;
    const [plain, overridden] = [await render(), await render("--set", "admission.webhookTimeout=7")];
    expect(overridden).toBe(plain.replaceAll("timeoutSeconds: 10", "timeoutSeconds: 7"));

    const configurations = parseObjects(overridden).filter(object => object?.webhooks);
    expect(configurations.map(({ webhooks }) => webhooks[0].timeoutSeconds)).toEqual([7, 7]);
    await apply(plane, configurations, "--dry-run=server", "--validate=strict");
  },
);

test.skipIf(!inject("programs").helm)("helm uninstall leaves pepr-system", async () => {
  const { plane } = suite;
  await plane.helm(["install", "lineage", path.join(ROOT, "dist/lineage-chart")]);
  await plane.helm(["uninstall", "lineage"]);
  const { metadata } = await plane.api("GET", "/api/v1/namespaces/pepr-system");
  const { items } = await plane.api("GET", "/apis/apps/v1/namespaces/pepr-system/deployments");
  expect([metadata.deletionTimestamp, items]).toEqual([undefined, []]);
});
