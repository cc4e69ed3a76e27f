import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { checkDefinition } from "../../lib/cli/commands/check-definition";
import { checkDryRun } from "../../lib/cli/commands/doctor/dry-run";
import { identifyInstall } from "../../lib/cli/commands/doctor/install";
import { describeStep, toSteps } from "../../lib/cli/commands/explain/explanation";
import { KIND_ABSENT, MISSING } from "../../lib/object/failure";
import { createRules } from "../../lib/lineage/rules";
import { MODE } from "../../lib/object/labels";
import { AGGREGATE_LABEL } from "../../lib/settings/rights";
import { readSettings } from "../../lib/settings/settings";
import { cli, dump } from "../harness/command-line.mjs";
import * as build from "../harness/objects.mjs";
import { ROOT, scratchFolder } from "../harness/processes.mjs";

const { APPLICATION, applicationLabels, definition, including, labelled, MARKER, TENANT } = build;
const EXAMPLE = path.join(ROOT, "docs/examples/cluster.yaml");
const EDIT = path.join(ROOT, "docs/examples/postgres-definition.yaml");
const folder = scratchFolder();

function file(name, content) {
  const target = path.join(folder, name);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, content);
  return target;
}

const names = items => items.map(({ name }) => name);

function expectOneLine({ code, stdout, stderr }, pattern) {
  expect(stderr).toMatch(/^error: [^\n]+\n$/);
  expect(stderr).toMatch(pattern);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
}

test.each([
  ["explain-pod.txt", 0, ["explain pod/postgres-db-1"]],
  ["explain-worker.txt", 0, ["explain pod virt-launcher-dev-md0"]],
  ["explain-drifted.txt", 0, ["explain secret/postgres-db-superuser"]],
  ["explain-inferred.txt", 0, ["explain secret/postgres-db-tls"]],
  ["explain-refused.txt", 1, ["explain svc/metrics"]],
  ["explain.json", 0, ["explain secret/postgres-db-credentials -o json"]],
  ["explain.mmd", 0, ["explain secret/postgres-db-tls -o mermaid"]],
  ["audit.txt", 1, ["audit --definitions", EDIT]],
  ["audit.json", 1, ["audit -A -o json"]],
])("the example dump prints as in %s", async (golden, code, line) => {
  const result = await cli([...line, "-f", EXAMPLE]);
  expect(result).toMatchObject({ code, stderr: "" });
  await expect(result.stdout).toMatchFileSnapshot(`golden/${golden}`);
});

describe("usage", () => {
  test.each([
    "PO/postgres-db-1",
    "Pods postgres-db-1 -n=tenant-demo",
    "hr/postgres-db",
    "hr.helm/postgres-db",
    "clusters.v1.postgresql.cnpg.io/postgres-db",
  ])("kinds are named as in kubectl: %s", async target =>
    expect((await cli([`explain ${target} -f`, EXAMPLE])).code).toBe(0),
  );

  test.each([
    ["explain pod", /KIND\/NAME/],
    ["explain pod/a b", /KIND\/NAME/],
    ["explain pdo/a", /the dump has no kind "pdo"/],
    ["explain pod/postgres-db", /no Pod "postgres-db"; it has postgres-db-1/],
    ["explain pod/postgres-db-1 -n other", /but in tenant-demo/],
    ["audit -n other", /"other": not in the dump/],
    ["audit -o csv", /text, json, yaml/],
    ["apps -l a=b=c", /"a=b=c" is not a label selector/],
    ["apps --sort-by size", /cpu, memory/],
    ["tree pod", /KIND\/NAME/],
    ["orphans -n other", /"other": not in the dump/],
    ["audit --roots flx", /--roots is "flx"/],
    ["audit --context a", /reads no cluster/],
    ["audit -f absent.yaml", /absent.yaml: no such file/],
  ])("a mistake gets one line and status 2: %s", async (line, pattern) =>
    expectOneLine(await cli([line, "-f", EXAMPLE]), pattern),
  );

  test("help and the version go to stdout, and a missing command is a usage error", async () => {
    for (const command of ["", "apps", "tree", "orphans", "explain", "audit", "doctor", "rbac"])
      expect(await cli(`${command} --help`)).toMatchObject({ code: 0, stdout: expect.stringContaining("Examples:") });
    expect((await cli("--version")).stdout).toMatch(/^\d+\.\d+\.\d+/);
    expect(await cli("")).toMatchObject({ code: 2, stdout: "" });
  });

  test("colour and the progress bar need a terminal, and NO_COLOR turns colour off", async () => {
    const coloured = await cli(["audit -f", EXAMPLE], { isTTY: true });
    expect(coloured.stdout).toContain("\x1b[");
    expect(coloured.stderr).toMatch(/Pod \[#+\] 2\/2/);
    expect((await cli(["audit -f", EXAMPLE], { isTTY: true, env: { NO_COLOR: "1" } })).stdout).not.toContain("\x1b");
  });

  test("a kubeconfig that cannot be used gets one line, which does not quote it", async () => {
    expectOneLine(await cli("doctor"), /no kubeconfig at .*\.kube.config/);
    expectOneLine(await cli(["audit --kubeconfig", file("empty", "")]), /no current context/);
    const contexts = file("contexts", "contexts: [{name: a, context: {cluster: c}}]");
    expectOneLine(await cli(["audit --context b --kubeconfig", contexts]), /no context "b"; --context takes a/);
    expectOneLine(await cli(["audit --context a --kubeconfig", contexts]), /no cluster "c"/);
    expectOneLine(
      await cli(["audit --kubeconfig", file("bad", "a: 1\ntoken: *hunter2\n")]),
      /bad:2: unidentified alias\n/,
    );
  });
});

describe("explain", () => {
  test("an owner that the dump lacks is named as that, and the outcome is unknown", async () => {
    const world = dump();
    world.create("Pod", "web", { owner: build.manifest("ReplicaSet", "tenant", "gone") });
    const { code, json } = await world.explain("pod/web");
    expect(code).toBe(3);
    expect(json).toMatchObject({ outcome: "unknown", hops: [{ name: "gone", reason: "not in the dump" }] });
  });

  test("a stale owner reference shows both UIDs", async () => {
    const world = dump();
    const owner = world.create("ReplicaSet", "web", { metadata: { uid: "new" } });
    world.create("Pod", "web", { owners: [build.referenceTo(owner, { uid: "old" })] });
    expect(await world.cli("explain pod/web")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/UID old.*new/),
    });
  });

  test.each([
    ["ignored-namespace", "default", "Pod", {}],
    ["opted-out", "tenant", "Pod", { labels: { [MARKER]: "" } }],
    ["terminating", "tenant", "Pod", { metadata: { deletionTimestamp: "2025-01-01T00:00:00Z" } }],
    ["other-kind", "tenant", "ConfigMap", {}],
  ])("an object that lineage leaves alone is still walked: %s", async (skipped, namespace, kind, options) => {
    const world = dump({ namespace });
    world.create(kind, "a", { release: world.release("Postgres", "db"), ...options });
    const { json } = await world.explain(`${kind}/a`);
    expect([json.outcome, json.skipped, json.labels, json.changes]).toEqual(["attributed", skipped, {}, {}]);
    expect((await world.cli(`explain ${kind}/a`)).stdout).toContain("Lineage leaves this object alone");
  });

  test("a name that fits several objects asks for the group or the namespace", async () => {
    const world = dump();
    for (const alias of ["Cluster", "PostgresCluster", "Pod"]) world.create(alias, "a");
    world.create("Pod", "a", { metadata: { namespace: "other" } });
    expectOneLine(await world.cli("explain cluster/a"), /Cluster.cluster.x-k8s.io, Cluster.postgresql.cnpg.io/);
    expectOneLine(await world.cli("explain pod/a"), /other, tenant.*-n/);
  });

  test("a name that also fits a custom kind means Kubernetes' own, and a note names the other", async () => {
    const world = dump();
    for (const alias of ["Ingress", "IngressApplication"]) world.create(alias, "a");
    for (const command of ["explain", "tree"])
      expect(await world.cli(`${command} ingress/a`)).toMatchObject({
        stderr: expect.stringContaining("Ingress.apps.cozystack.io/a"),
      });
  });

  test("text from objects reaches neither the terminal nor Mermaid as syntax", async () => {
    const world = dump();
    const name = 'a"]\n%%{init}%%<b>`\x1b[2J\x9b\u202e';
    world.create("Pod", "web", { owner: world.create("Widget", name) });
    for (const line of ["explain pod/web", "explain pod/web -o json", "explain widget/b", "audit --roots owner"]) {
      const { stdout, stderr } = await world.cli(line);
      expect(stdout + stderr).toContain("\\u001b[2J\\u009b\\u202e");
    }
    const { stdout } = await world.cli("explain pod/web -o mermaid");
    expect(stdout.split("\n")[2]).toMatch(/^ {2}n1\["[\w#;/]+<br>[\w ]+"\]$/);
  });

  test("a cycle is drawn as an arrow back", async () => {
    const world = dump();
    const owner = world.create("Widget", "b", { owner: build.manifest("Widget", "tenant", "a") });
    world.create("Widget", "a", { owner });
    expect((await world.cli("explain widget/a -o mermaid")).stdout).toContain('n1 -->|"owner"| n0\n');
  });
});

describe("audit", () => {
  test("drift is what repair would correct or report, and status 1 wins over 3", async () => {
    const world = dump();
    const release = world.release("Postgres", "db");
    world.create("Pod", "right", { release, labels: labelled("Postgres", "db") });
    expect((await world.audit()).code).toBe(0);
    world.create("Pod", "lost", { owner: build.manifest("Job", "tenant", "gone") });
    expect((await world.audit()).code).toBe(3);
    world.create("Pod", "renamed", { release, labels: labelled("Postgres", "other") });
    world.create("Pod", "partial", { release, labels: { [MARKER]: "true" } });
    const { code, json } = await world.audit();
    expect([code, names(json.drifted), names(json.unknown)]).toEqual([1, ["partial", "renamed"], ["lost"]]);
    expect(json.drifted[1].labels).toEqual([
      {
        label: `${APPLICATION}.name`,
        is: "other",
        shouldBe: "db",
        repair: "undecided",
        manager: null,
      },
    ]);
  });

  test("readable Secrets and offending networks are listed, and leave the status at 0", async () => {
    const world = dump();
    world.create("Secret", "own", { labels: labelled("Postgres", "db", true) });
    world.create("Secret", "opted-out", { labels: { [MARKER]: "", [TENANT]: "true" } });
    world.create("HostedCluster", "guest");
    const platform = { type: "KubeVirt", kubevirt: { additionalNetworks: [{ name: "tenant/net" }] } };
    world.create("NodePool", "pool", { spec: { clusterName: "guest", platform } });
    const { code, json } = await world.audit();
    expect([code, names(json.exposed)]).toEqual([0, ["opted-out", "own"]]);
    expect(json.networks).toMatchObject([{ name: "pool", reference: "tenant/net", belongsIn: "tenant-guest" }]);
    expect((await world.audit("", { env: { LINEAGE_NETWORK_CHECK: "off" } })).json.networks).toEqual([]);
  });

  test("roots, declared links and extra kinds count in both commands", async () => {
    const world = dump();
    world.create("Widget", "w", { annotations: build.helmAnnotations("shop", "tenant") });
    world.create("ConfigMap", "settings", { annotations: { "example.com/widget": "w" } });
    const env = {
      LINEAGE_ROOTS: "owner",
      LINEAGE_EXTRA_KINDS: "ConfigMap=configmaps",
      LINEAGE_LINKS: "ConfigMap annotation:example.com/widget -> Widget.example.com",
    };
    expect((await world.audit("--roots helm", { env })).json.missing).toMatchObject([
      { root: { name: "shop" }, inferred: true },
    ]);
    const { json } = await world.explain("cm/settings", { env });
    expect(json).toMatchObject({ labels: build.rooted("example.com", "Widget", "w"), hops: [{ inferred: true }] });
  });

  test("a dump without definitions gives the application, and no verdict on what a tenant sees", async () => {
    const world = dump({ definitions: [] });
    const release = world.release("Postgres", "db");
    const nested = world.create("HelmRelease", "postgres-db-backup-db", {
      release,
      labels: applicationLabels("Postgres", "db"),
    });
    world.create("Pod", "pod", { release: nested, labels: labelled("Postgres", "db") });
    world.create("Secret", "postgres-db-credentials", { release, labels: labelled("Postgres", "db", true) });
    const { code, json, stderr } = await world.audit();
    expect(stderr).toContain("no ApplicationDefinitions");
    expect([code, json.drifted, json.exposed, names(json.unknown)]).toEqual([3, [], [], ["postgres-db-credentials"]]);
    const explained = await world.explain("secret/postgres-db-credentials");
    expect(explained.json).toMatchObject({ application: { name: "db" }, visibility: { visible: null } });
    expect(explained.json.labels).not.toHaveProperty([TENANT]);

    const edit = file("edit.json", JSON.stringify(definition("Postgres")));
    expect(names((await world.audit(`--definitions ${edit}`)).json.preview.hidden)).toEqual([
      "postgres-db-credentials",
    ]);
  });

  test("an edit that could not work is pointed out", async () => {
    const world = dump();
    const edit = file(
      "late.json",
      JSON.stringify(definition("Postgres", { secrets: including("{{ .nmae }}") }, "zzz")),
    );
    expect((await world.audit(`--definitions ${edit}`)).stderr).toMatch(/names \.nmae.*\n.*zzz would have no effect/);
  });
});

test("audit lists the labels that no link confirms, and they leave the status at 0", async () => {
  const { create, release, audit } = dump();
  create("Pod", "confirmed", { release: release("Postgres", "db"), labels: labelled("Postgres", "db") });
  create("Pod", "elsewhere", {
    labels: { ...build.fluxLabels("postgres-db", "other"), ...labelled("Postgres", "db") },
  });
  const { code, json } = await audit();
  expect([code, names(json.unconfirmed)]).toEqual([0, ["elsewhere"]]);
});

test("an exclude that is broken is named as broken", async () => {
  const secrets = { include: [{}], exclude: [{ resourceNames: ["{{"] }] };
  const { create, release, explain } = dump({ definitions: [definition("Postgres", { secrets })] });
  create("Secret", "s", { release: release("Postgres", "db") });
  expect((await explain("secret/s")).json.visibility.reason).toMatch(/^secrets.exclude\[0\] .* is broken/);
});

describe("roots", () => {
  const tracked = (application, name) => ({
    annotations: { "argocd.argoproj.io/tracking-id": `${application}:/Service:tenant/${name}` },
  });

  test("a root reads as a success, and exits with 0 only with --accept-root", async () => {
    const { create, cli } = dump({ definitions: [] });
    create("Service", "web", tracked("team_shop", "web"));
    create("Service", "stray");
    const plain = await cli("explain svc/web --roots argocd");
    expect(plain.stdout).toContain("Belongs to Application/shop (argoproj.io) in team, its argocd root.");
    expect(plain.code).toBe(1);
    expect((await cli("explain svc/web --roots argocd --accept-root")).code).toBe(0);
    expect((await cli("explain svc/stray --roots argocd --accept-root")).code).toBe(1);
    expect((await cli("audit --roots argocd")).stdout).toContain(": 1 with a root, 1 with no application, 0 unknown");
  });

  test("without Cozystack, audit and explain use the defaults of such a cluster, and say when the roots find nothing", async () => {
    const { create, cli, audit } = dump({ definitions: [] });
    create("Service", "web");
    const { stdout, code } = await cli("audit --roots cozystack");
    expect([code, stdout]).toEqual([0, expect.stringMatching(/Nothing can be labelled: .* --roots all/)]);
    expect(stdout).not.toContain("Nothing is missing");
    expect(await audit()).toMatchObject({ code: 0, stderr: "" });
    expect((await cli("explain svc/web --roots cozystack")).stderr).toContain("--roots");
    create("Service", "tracked", tracked("shop", "tracked"));
    expect((await cli("explain svc/tracked -o json")).json.labels).toMatchObject({
      "lineage.pepr.dev/root.name": "shop",
    });
    create("Pod", "lone");
    expect(await cli("explain pod/lone -o json")).toMatchObject({
      json: { root: { name: "lone" }, labels: expect.toSatisfy(labels => Object.keys(labels).length === 0) },
      stderr: expect.stringContaining("only if LINEAGE_ROOTS has self"),
    });
    expect((await cli("audit --roots owner")).stdout).not.toContain("--roots");
  });

  test("applications of one name in two namespaces are counted apart", async () => {
    const { create, audit } = dump();
    for (const team of ["a", "b"]) create("Service", team, tracked(`${team}_shop`, team));
    const { roots, rooted } = (await audit("--roots argocd")).json;
    expect([rooted, roots.map(({ rootNamespace }) => rootNamespace).sort()]).toEqual([2, ["a", "b"]]);
  });

  test("a root namespace that is left over is shown as wrong", async () => {
    const { create, audit, cli } = dump();
    const label = "lineage.pepr.dev/root.namespace";
    const labels = { ...build.rooted("apps", "Deployment", "web"), [label]: "argocd" };
    create("Pod", "p", { owner: create("Deployment", "web"), labels });
    expect((await audit("--roots owner")).json.drifted).toMatchObject([
      { labels: [{ label, is: "argocd", shouldBe: null, repair: "correct" }] },
    ]);
    expect((await cli("explain pod/p --roots owner")).stdout).toMatch(/root.namespace +- +argocd +wrong +will correct/);
  });

  test("a hop that is not resolved shows its group, and whether the object or its kind is absent", () => {
    const target = { group: "example.com", kind: "Widget", name: "w" };
    const steps = toSteps(
      [MISSING, KIND_ABSENT].map(arrival => ({ link: "owner", target, arrival })),
      "does not exist",
    );
    expect(steps.map(step => `${describeStep(step)}: ${step.reason}`)).toEqual([
      "Widget.example.com/w: does not exist",
      "Widget.example.com/w: the cluster has no such kind",
    ]);
  });
});

describe("what repair will do", () => {
  const NAME = `${APPLICATION}.name`;
  const HINT = "--show-managed-fields";
  /** An object with these labels, of which an operator wrote `held`. */
  const stored = (labels, ...held) => {
    const fieldsV1 = { "f:metadata": { "f:labels": Object.fromEntries(held.map(key => [`f:${key}`, {}])) } };
    return { labels, metadata: { managedFields: [{ manager: "operator", fieldsV1 }] } };
  };
  const wrong = labelled("Postgres", "other");
  const shown = labelled("Postgres", "db", true);

  test.each([
    ["lineage's own", stored(wrong), "correct", null, "will correct it"],
    ["an operator's", stored(wrong, NAME), "report", "operator", "only reports it, held by operator"],
    ["next to an operator's", stored(wrong, `${APPLICATION}.kind`), "report", "operator", "held by operator"],
    ["without managedFields", { labels: wrong }, "undecided", null, "undecided without managedFields"],
  ])("a wrong application label: %s", async (_, options, repair, manager, words) => {
    const world = dump();
    world.create("Pod", "web", { release: world.release("Postgres", "db"), ...options });
    const [explained, audited] = [await world.explain("pod/web"), await world.audit()];
    expect(explained.json.repairs).toEqual({ [NAME]: { repair, manager } });
    expect(audited).toMatchObject({ code: 1, json: { drifted: [{ labels: [{ label: NAME, repair, manager }] }] } });
    for (const line of ["explain pod/web", "audit"]) {
      const { stdout, stderr } = await world.cli(line);
      expect(stdout).toContain(words);
      expect(stderr.includes(HINT)).toBe(repair === "undecided");
    }
  });

  test.each([
    ["still included", "postgres-db-credentials", stored(shown), 0, undefined],
    ["still included, without managedFields", "postgres-db-credentials", { labels: shown }, 0, "leave"],
    ["no longer included", "other", stored(shown), 1, "correct"],
    ["shown by an operator", "other", stored(shown, TENANT), 0, "leave"],
    ["not included, without managedFields", "other", { labels: shown }, 0, "undecided"],
  ])("a visible Secret with no direct owner: %s", async (_, name, options, code, repair) => {
    for (const link of [{}, { [build.CLUSTER_NAME]: "c" }]) {
      const world = dump();
      world.create("Cluster", "c", { release: world.release("Postgres", "db") });
      world.create("Secret", name, { ...options, labels: { ...options.labels, ...link } });
      const [explained, audited] = [await world.explain(`secret/${name}`), await world.audit()];
      expect(explained.json.repairs[TENANT]?.repair).toBe(repair);
      expect([audited.code, audited.json.missing, audited.json.drifted.length]).toEqual([code, [], code]);
      expect(audited.json.exposed).toMatchObject(repair ? [{ name, repair }] : []);
      for (const { stderr } of [explained, audited]) expect(stderr.includes(HINT)).toBe(repair === "undecided");
      if (repair === "correct")
        expect(explained.json).toMatchObject({
          labels: { [TENANT]: "false" },
          visibility: { visible: false, reason: expect.stringContaining("secrets.include") },
        });
    }
  });

  test.each([
    ["none", []],
    ["only others", [definition("Redis")]],
  ])("a definition that the dump lacks is not taken to be gone: it has %s", async (_, definitions) => {
    const world = dump({ definitions });
    world.create("Secret", "a", stored(shown));
    const { code, json } = await world.audit();
    expect([code, json.drifted, json.exposed, names(json.unknown)]).toEqual([3, [], [], ["a"]]);
    const explained = (await world.explain("secret/a")).json;
    expect([explained.changes, explained.repairs, explained.visibility.visible]).toEqual([{}, {}, null]);
  });

  test.each([
    ["hidden", stored(shown), /nothing in secrets.include/],
    ["undecided", { labels: shown }, /unless another field manager/],
  ])("the preview lists an unowned Secret that an edit drops as %s", async (list, options, reason) => {
    const world = dump();
    world.create("Secret", "postgres-db-credentials", options);
    const edit = file("bare.json", JSON.stringify(definition("Postgres")));
    const { json, stderr } = await world.audit(`--definitions ${edit}`);
    const entries = [expect.objectContaining({ reason: expect.stringMatching(reason) })];
    expect(json.preview).toEqual({ visible: [], hidden: [], undecided: [], [list]: entries });
    expect(stderr.includes(HINT)).toBe(list === "undecided");
  });

  test("a wrong root is drift, and an absent one is missing", async () => {
    const world = dump();
    const owner = world.create("Widget", "new");
    world.create("Pod", "moved", { owner, labels: build.rooted("example.com", "Widget", "old") });
    world.create("Pod", "bare", { owner });
    const { code, json, stderr } = await world.audit("--roots owner");
    expect([code, stderr, names(json.missing), names(json.drifted)]).toEqual([1, "", ["bare"], ["moved"]]);
    expect(json.roots).toMatchObject([{ name: "new", objects: 2, missing: 1, drifted: 1 }]);
    expect((await world.cli("explain pod/moved --roots owner")).stdout).toMatch(/new +old +wrong +will correct it/);
    const reporting = await world.audit("--roots owner", { env: { LINEAGE_REPAIR: "report" } });
    expect(reporting.stderr).toContain("LINEAGE_REPAIR is report");
  });
});

test("in a shadow namespace both commands show what enforce would do, and say that nothing is written", async () => {
  const world = dump();
  world.create("Pod", "web", { release: world.release("Postgres", "db") });
  const enforced = (await world.explain("pod/web")).json;
  expect([enforced.shadow, (await world.audit()).json.shadowNamespaces]).toEqual([false, []]);

  const env = { LINEAGE_MODE: "shadow" };
  expect((await world.explain("pod/web", { env })).json).toMatchObject({ shadow: true, changes: enforced.changes });
  expect(await world.audit("", { env })).toMatchObject({
    code: 1,
    json: { shadowNamespaces: ["tenant"], missing: [{ name: "web" }] },
  });
  for (const line of ["explain pod/web", "audit"])
    expect((await world.cli(line, { env })).stdout).toMatch(/Shadow mode.*nothing is written/);
  expect((await world.cli("explain pod/web", { env })).stdout).toContain("would correct it in enforce mode");
});

describe("rbac", () => {
  const object = (apiVersion, kind, name, owner) => ({
    apiVersion,
    kind,
    metadata: {
      name,
      namespace: "tenant",
      ownerReferences: owner ? [{ apiVersion: owner.apiVersion, kind: owner.kind, name: owner.metadata.name }] : [],
    },
  });
  const crd = (group, kind, plural) => ({
    ...object("apiextensions.k8s.io/v1", "CustomResourceDefinition", kind),
    spec: { group, names: { kind, plural } },
  });
  const rbac = async (objects, env) => {
    const result = await cli("rbac -f -", { input: { objects }, env });
    return { ...result, role: load(result.stdout) };
  };

  test("the role has the kinds that walks reach, less the built-in ones", async () => {
    const top = object("a.example.com/v1", "Mouse", "top");
    const middle = object("b.example.com/v1", "Policy", "middle", top);
    const job = object("batch/v1", "Job", "job", middle);
    const others = [object("c.example.com/v1", "Unused", "a"), crd("a.example.com", "Mouse", "mice")];
    const { code, role, stderr } = await rbac([top, middle, job, object("v1", "Pod", "pod", job), ...others]);
    expect([code, role.kind, role.metadata.labels]).toEqual([0, "ClusterRole", { [AGGREGATE_LABEL]: "true" }]);
    expect(role.rules).toEqual([
      { apiGroups: ["a.example.com"], resources: ["mice"], verbs: ["get"] },
      { apiGroups: ["b.example.com"], resources: ["policies"], verbs: ["get"] },
    ]);
    expect(stderr).toMatch(/^note: guessed the plural policies[^\n]*\n$/);
  });

  test("an owner that is only named is not granted, and the status says that the role may be incomplete", async () => {
    const { code, role, stderr } = await rbac([object("v1", "Pod", "pod", object("example.com/v1", "Vault", "a"))]);
    expect([code, role.rules, stderr]).toEqual([3, [], expect.stringContaining("Vault.example.com/a")]);
  });

  test("the target of a declared link is granted before any object uses it", async () => {
    const env = { LINEAGE_LINKS: "Pod label:widget -> Widget.example.com" };
    expect((await rbac([object("v1", "Pod", "pod")], env)).role.rules).toMatchObject([{ resources: ["widgets"] }]);
  });

  test.each([
    ["*/v1", "Widget"],
    ["v1", "*"],
    ["v1", "Nodes/proxy"],
    ["example.com/v1", "a\n- '*'"],
    ["example.com/v1", "Widget", "*"],
    ["example.com/v1", "Widget", "widgets/console"],
  ])("no name becomes a wildcard or a subresource: %j %j %j", async (apiVersion, kind, plural) => {
    const owner = object(apiVersion, kind, "a");
    const definitions = plural ? [crd("example.com", kind, plural)] : [];
    const { role, stderr } = await rbac([owner, object("v1", "Pod", "pod", owner), ...definitions]);
    expect([role.rules, stderr]).toEqual([[], expect.stringContaining("left out")]);
  });
});

describe("doctor", () => {
  const helm = { "meta.helm.sh/release-name": "mine", "meta.helm.sh/release-namespace": "ops" };
  const deployment = (origin, annotations = {}) => ({ origin, annotations });
  const webhook = (fields, annotations = {}) => ({
    metadata: { annotations },
    webhooks: [{ failurePolicy: "Ignore", matchConditions: [], clientConfig: {}, ...fields }],
  });
  const open = webhook({ matchConditions: [{ expression: "true" }] });
  const closed = webhook({ matchConditions: [{}], failurePolicy: "Fail" });
  const dev = webhook({ clientConfig: { url: "https://localhost:3000/mutate/hunter2" } });
  const [gitops, stock] = [deployment("gitops"), deployment("deploy")];

  test.each([
    ["the base", open, gitops, {}, "ok", /-k dist\/gitops$/],
    ["trial", open, gitops, { env: { LINEAGE_MODE: "shadow" } }, "ok", /profiles\/trial/],
    ["cozystack", closed, gitops, { wildcard: false }, "ok", /profiles\/cozystack/],
    ["any-cluster", open, gitops, { env: { LINEAGE_ROOTS: "flux,helm" } }, "ok", /any-cluster/],
    ["another overlay", closed, gitops, {}, "ok", /overlay that you installed/],
    ["pepr deploy", webhook(), stock, {}, "ok", /npx pepr deploy/],
    ["Helm", webhook({}, helm), deployment("helm", helm), {}, "ok", /helm upgrade -n ops mine /],
    ["pepr dev", dev, undefined, {}, "ok", /npx pepr dev/],
    ["an apply that met conflicts", webhook(), stock, { hasWatcherAccount: true }, "warning", /npx pepr deploy/],
    ["half a takeover", closed, stock, {}, "fault", /Finish the move.*pepr deploy to GitOps/],
    ["pepr dev over pepr deploy", dev, stock, {}, "fault", /Remove both/],
  ])("the advice fits the install: %s", (_, mutating, admission, { env = {}, ...rest }, status, advice) => {
    const both = admission && { ...admission, environment: env };
    const install = identifyInstall({
      mutating,
      admission: both,
      watcher: both,
      wildcard: true,
      settings: readSettings(env),
      ...rest,
    });
    expect(install).toMatchObject({ results: [{ status }], reinstall: expect.stringMatching(advice) });
    expect(JSON.stringify(install)).not.toContain("hunter2");
    if (admission !== gitops) expect(JSON.stringify(install)).not.toContain("kubectl apply");
  });

  test("the dry run prefers an enforcing namespace", async () => {
    const requests = [];
    const warnings = ['299 - "lineage: the probe arrived, and the mode here is enforce"'];
    const client = { request: async request => (requests.push(request), { status: "answered", code: 201, warnings }) };
    const namespaces = [
      { name: "a", labels: {} },
      { name: "b", labels: { [MODE]: "enforce" } },
    ];
    const dryRun = { mutating: open, namespaces, rules: createRules({ mode: "shadow" }), install: {} };
    expect(await checkDryRun({ client }, dryRun)).toMatchObject([
      { status: "ok", message: "the module answered a dry run in b, in enforce mode" },
    ]);
    expect(requests[0].path).toContain("/namespaces/b/");
  });
});

test.each([
  [{ resourceNames: ["{{ slice .namespace 7 }}-{{ .kind }}"] }, []],
  [{ resourceNames: ["{{ .name"] }, ["fault"]],
  [{ resourceNames: ['{{ if eq .name "a" }}{{ .Name }}{{ end }}'] }, ["fault"]],
  [{ matchExpressions: [{ key: "a", operator: "Is" }] }, ["fault"]],
  [{ matchExpressions: [{ key: "a", operator: "NotIn", values: ["b c"] }] }, ["fault"]],
  [{ matchLabels: { a: "{{ .name }}", b: "{{ .kind }}" } }, ["warning"]],
  [{ matchLabels: { a: "{{ .name }}", "b c": "d" } }, ["fault"]],
])("a selector is flagged once, and only if it cannot work: %j", (selector, statuses) => {
  const faults = checkDefinition(definition("Postgres", { services: { include: [selector] } }));
  expect(faults.map(({ status }) => status)).toEqual(statuses);
});

test.each(["{{ .name }}", "b c"])("an exclude with the invalid value %j is a fault that hides everything", value => {
  const faults = checkDefinition(definition("Postgres", { secrets: { exclude: [{ matchLabels: { a: value } }] } }));
  expect(faults).toMatchObject([{ status: "fault", message: expect.stringContaining("hides all secrets") }]);
});
