// The manifests and the manual's snippets, through the real `flux build`. No cluster is needed.
import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { afterAll, describe, expect, test } from "vitest";
import { blocksOf } from "../harness/rollout/guides.mjs";
import { findCondaProgram } from "../harness/conda.mjs";
import { parseObjects } from "../harness/module.mjs";
import { cleanUp, ROOT, run, scratchFolder } from "../harness/processes.mjs";

afterAll(cleanUp);

const flux = findCondaProgram("flux", "flux=2.8.8");
const [PROFILES, COMPONENTS] = ["dist/profiles", "dist/gitops/components"].map(name =>
  fs.readdirSync(path.join(ROOT, name)),
);
const snippet = (heading, page = "docs/install.md") => load(blocksOf(page, heading, "yaml")[0]);
const POST_BUILD = { postBuild: { substitute: { cluster_name: "test" } } };

/** Builds a user's `my-cluster/kustomization.yaml` with the page's Flux Kustomization, and more of its `spec`. */
async function build(kustomization, spec = {}) {
  const folder = scratchFolder();
  for (const name of ["dist/gitops", "dist/profiles"])
    fs.cpSync(path.join(ROOT, name), path.join(folder, name), { recursive: true });
  fs.mkdirSync(path.join(folder, "my-cluster"));
  fs.writeFileSync(path.join(folder, "my-cluster/kustomization.yaml"), JSON.stringify(kustomization));
  const sync = snippet("With Flux");
  fs.writeFileSync(path.join(folder, "sync.yaml"), JSON.stringify({ ...sync, spec: { ...sync.spec, ...spec } }));
  const flags = ["--path=my-cluster", "--kustomization-file=sync.yaml", "--dry-run", "--strict-substitute"];
  const env = { HOME: folder, KUBECONFIG: path.join(folder, "no-cluster") };
  const { stdout } = await run(flux, ["build", "kustomization", sync.metadata.name, ...flags], { cwd: folder, env });
  return parseObjects(stdout).filter(Boolean);
}

const ofKind = (objects, kind) => objects.filter(object => object.kind === kind);

describe.skipIf(!flux)("flux build", () => {
  test.each([
    ["the base", { resources: ["../dist/gitops"] }],
    ...PROFILES.map(name => [`the profile ${name}`, { resources: [`../dist/profiles/${name}`] }]),
    ...COMPONENTS.map(name => [
      `the component ${name}`,
      { resources: ["../dist/gitops"], components: [`../dist/gitops/components/${name}`] },
    ]),
  ])("substitutes nothing in %s", async (_name, kustomization) => {
    const [plain, substituted] = await Promise.all([build(kustomization), build(kustomization, POST_BUILD)]);
    expect(ofKind(plain, "Deployment")).toHaveLength(2);
    expect(substituted).toEqual(plain);
    // The uninstall command selects by this label.
    const unlabelled = plain.filter(({ metadata }) => !metadata.labels["app.kubernetes.io/version"]);
    expect(unlabelled.map(({ kind }) => kind).sort()).toEqual(["Namespace"]);
  });

  test("does substitute, and strictly, in a user's own object", async () => {
    const own = value => ({ configMapGenerator: [{ name: "own", literals: [`key=${value}`] }] });
    expect(await build(own("${cluster_name}"), POST_BUILD)).toMatchObject([{ data: { key: "test" } }]);
    await expect(build(own("${unset}"), POST_BUILD)).rejects.toThrow(/variable not set/);
  });

  const buildSnippet = heading =>
    build({ resources: ["../dist/profiles/trial"], ...snippet(heading, "docs/manifests.md") }, POST_BUILD);

  test("takes the page's snippet that adds a component", async () => {
    expect(ofKind(await buildSnippet("Components"), "NetworkPolicy")).not.toEqual([]);
  });

  test("takes the page's snippet that exempts namespaces", async () => {
    const [{ webhooks }] = ofKind(await buildSnippet("Exempting a namespace"), "MutatingWebhookConfiguration");
    expect(webhooks[0].namespaceSelector.matchExpressions.at(-1).values).toContain("flux-system");
  });

  test("takes the page's snippet that labels for Prometheus", async () => {
    const labelled = (await buildSnippet("Prometheus")).filter(({ metadata }) => metadata.labels.release);
    expect(labelled.map(({ kind }) => kind).sort()).toEqual(["PrometheusRule", "ServiceMonitor"]);
  });
});

test("the page's Flux and Argo CD objects prune the same folder", () => {
  const [{ spec: kustomization }, { spec: application }] = ["With Flux", "With Argo CD"].map(heading =>
    snippet(heading),
  );
  expect(kustomization).toMatchObject({
    prune: true,
    timeout: expect.any(String),
    path: `./${application.source.path}`,
  });
  expect(application.syncPolicy.automated.prune).toBe(true);
});
