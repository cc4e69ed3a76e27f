import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { dump } from "../harness/command-line.mjs";
import { argocdAnnotations, fluxLabels, helmAnnotations, helmRevision } from "../harness/objects.mjs";

const cpu = cores => ({ spec: { containers: [{ resources: { requests: { cpu: cores } } }] } });

function cluster() {
  const world = dump({ definitions: [] });
  const { create } = world;
  const podOf = (name, cores, options) =>
    create("Pod", name, { ...cpu(cores), owner: create("Deployment", name, options) });
  const tracked = name => ({ annotations: argocdAnnotations(name, "apps/Deployment", "tenant", name) });
  create("Namespace", "tenant");
  create("Application", "shop", { labels: { team: "web" }, metadata: { namespace: "argocd" } });
  create("Application", "ledger", { labels: { team: "" }, metadata: { namespace: "argocd" } });
  create("Secret", ...helmRevision("blog", 1));
  podOf("shop", "5", tracked("shop"));
  podOf("ledger", "4", tracked("ledger"));
  podOf("blog", "3", { annotations: helmAnnotations("blog", "tenant") });
  podOf("gone", "2", tracked("gone"));
  create("PersistentVolumeClaim", "stray");
  return { ...world, podOf };
}

test("each value lists its applications, which add up to it", async () => {
  const { cli } = cluster();
  const { groups } = (await cli("apps --by team -o json")).json;
  expect(groups.map(({ value, applications }) => [value, applications.map(({ name }) => name)])).toEqual([
    ["web", ["shop"]],
    [null, ["ledger", "blog", "gone"]],
  ]);
  expect(groups[1]).toMatchObject({ objects: 5, requests: { cpu: 9 }, unattributed: { objects: 2 } });
  expect((await cli("apps --by team --expand")).stdout).toMatch(
    /\n {2}web .*\n {4}Application\/shop .*\n {2}\(no team\) [^]*\n {2}Total +6 +14 /,
  );
  expect((await cli("apps --by team --expand -o csv")).stdout).toMatch(
    /^team,namespace,group,kind,name,objects,.*\nweb,,argoproj.io,Application,shop,1,5,/,
  );
  expect((await cli("apps --by team")).stdout).not.toMatch(/Application|kubectl/);
});

test("each application with no value gets the command that would give it one", async () => {
  const commandsBy = async (key, env) =>
    (await cluster().cli(`apps --by ${key} --expand`, { env })).stdout.match(/(kubectl|helm) .*/g);
  expect(await commandsBy("team")).toEqual([
    "kubectl label application.argoproj.io/ledger -n argocd --overwrite team=VALUE",
    "kubectl label secret/sh.helm.release.v1.blog.v1 -n tenant team=VALUE",
    "kubectl label deployment.apps/gone -n tenant team=VALUE",
    "kubectl label persistentvolumeclaim/stray -n tenant team=VALUE",
  ]);
  expect(await commandsBy("annotation:team")).toContain("kubectl annotate deployment.apps/blog -n tenant team=VALUE");
  expect(await commandsBy("team", { LINEAGE_INHERIT_FROM: "owners" })).toContain(
    "kubectl label deployment.apps/blog -n tenant team=VALUE",
  );
});

test("a release that was uninstalled gets no helm upgrade", async () => {
  const { cli, create } = cluster();
  create("Secret", ...helmRevision("blog", 2, { status: "uninstalled" }));
  expect((await cli("apps --by team --expand")).stdout).toContain("kubectl label deployment.apps/blog");
});

test("an Argo CD in another namespace gets a note with the setting", async () => {
  const { stderr } = await cluster().cli("apps --by team", { env: { LINEAGE_ARGOCD_NAMESPACE: "gitops" } });
  expect(stderr).toContain("LINEAGE_ARGOCD_NAMESPACE=argocd");
});

test("rbac grants a kind that only parents reads, and no owner reference leads to Helm's storage", async () => {
  const { cli, create, podOf } = cluster();
  const inArgoCd = { metadata: { namespace: "argocd" } };
  create("Application", "made", { ...inArgoCd, owner: create("Widget", "stack", inArgoCd) });
  podOf("made", "1", { annotations: argocdAnnotations("made", "apps/Deployment", "tenant", "made") });
  const env = { LINEAGE_ROOTS: "all", LINEAGE_INHERIT_FROM: "all", LINEAGE_INHERITED_LABELS: "team" };
  expect((await cli("rbac", { env })).stdout).toContain("widgets");

  create("Pod", "odd", { owners: [{ apiVersion: "helm.sh/v1", kind: "Release", name: "blog" }] });
  expect((await cli("explain pod/odd", { env })).stdout).not.toContain("sh.helm.release");
});

test("a name stays one word in a command", async () => {
  const { cli, podOf } = cluster();
  const name = 'a\'; echo $(b) `c` "d" *';
  podOf(name, "9");
  const [command] = (await cli("apps --by team -o json")).json.groups[1].applications[0].commands;
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" })
    .trimEnd()
    .split("\n");
  expect(words).toEqual(["kubectl", "label", `deployment.apps/${name}`, "-n", "tenant", "team=VALUE"]);
});

test("a key that only annotations have gets a hint, and a value that fits no label is shown whole", async () => {
  const { cli, podOf } = cluster();
  podOf("docs", "1", { annotations: { "example.com/owner": "group:default/web" } });
  expect((await cli("apps --by example.com/owner")).stderr).toContain("try --by annotation:example.com/owner");
  expect((await cli("apps --by annotation:example.com/owner")).stdout).toContain("  group:default/web ");
  expect((await cli("apps --by annotation:example.com/owner -o json")).json.groups[0]).toMatchObject({
    value: expect.stringMatching(/^group-default-web-/),
    fullValue: "group:default/web",
  });
});

test("a second --by gets a note, and --expand needs --by", async () => {
  const { cli } = cluster();
  expect((await cli("apps --by cost --by team")).stderr).toContain("only team counts, and not cost");
  expect(await cli("apps --expand")).toMatchObject({ code: 2, stderr: expect.stringContaining("needs --by") });
  expect((await cli("apps --by annotation:kubectl.kubernetes.io/last-applied-configuration")).code).toBe(2);
});

test("a dump with no HelmRelease is taken at Flux's word, and nothing in it is called gone", async () => {
  const { cli, create } = dump({ definitions: [] });
  create("Pod", "p", { owner: create("Deployment", "web", { labels: fluxLabels("web", "tenant") }) });
  const release = { kind: "HelmRelease", name: "web" };
  expect(await cli("apps -o json")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("no HelmReleases"),
    json: { applications: [{ ...release, gone: null }] },
  });
  expect((await cli("explain pod/p -o json")).json.root).toMatchObject(release);
  expect((await cli("tree helmrelease/web -o json")).json.children).toMatchObject([{ name: "web" }]);
  expect((await cli("orphans -o json")).json.orphans).toEqual([]);
  create("Pod", "a", { metadata: { namespace: "other" }, labels: fluxLabels("web", "tenant") });
  create("Service", "web", { labels: fluxLabels("web", "tenant") });
  expect((await cli("apps --by team -o json")).json.applications).toMatchObject([{ ...release, objects: 3 }]);
  const { unknown } = (await cli("audit -o json")).json;
  expect(unknown, "the module would read the HelmRelease").toMatchObject([{ name: "p" }, { name: "web" }]);
});

test("tree --all-kinds has the cluster-scoped children of an owner and of a release", async () => {
  const { cli, create } = dump({ definitions: [] });
  create("Namespace", "tenant", { owner: create("CrossplaneComposite", "shop", { metadata: { uid: "1" } }) });
  create("PersistentVolume", "posts", { annotations: helmAnnotations("blog", "tenant") });
  expect((await cli("tree xapp/shop --all-kinds -o json")).json.children).toMatchObject([{ kind: "Namespace" }]);
  expect((await cli("tree release/blog --all-kinds -o json")).json).toMatchObject({
    namespace: "tenant",
    children: [{ name: "posts" }],
  });
});
