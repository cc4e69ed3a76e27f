import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatAge } from "../../lib/cli/print/format";
import { dump } from "../harness/command-line.mjs";
import {
  bound,
  BY_CONTROLLER,
  CLAIM,
  claimOfSet,
  cluster,
  deploying,
  gone,
  hookOf,
  kustomized,
  mounting,
  namesIn,
  ofHelm,
  pruning,
  setOf,
  stored,
  tracked,
  withInventory,
} from "../harness/leftovers.mjs";
import { histories, play } from "../harness/model/random-cluster.mjs";
import { runs } from "../harness/runs.mjs";
import { argocdAnnotations, CERTIFICATE_NAME, fluxLabels, labelled, referenceTo, rooted } from "../harness/objects.mjs";

test.each([
  ["an owner that is gone", "owner-gone", create => create("Pod", "x", { owner: gone("Deployment", "d") })],
  [
    "an owner that was replaced",
    "owner-gone",
    create => create("Pod", "x", { owners: [referenceTo(gone("Deployment", "alive"), { uid: "0" })] }),
  ],
  ["a release that is gone", "release-gone", create => create("Pod", "x", { release: gone("HelmRelease", "r") })],
  [
    "labels of a deleted application",
    "application-gone",
    create => create("Secret", "x", { labels: labelled("Redis", "a") }),
  ],
  [
    "labels of a deleted root",
    "application-gone",
    create => create(CLAIM, "x", { labels: rooted("apps", "StatefulSet", "s") }),
  ],
  [
    "labels of an uninstalled Helm release",
    "application-gone",
    create => create(CLAIM, "x", { labels: rooted("helm.sh", "Release", "r") }),
  ],
  [
    "a claim that a StatefulSet created",
    "stateful-set-gone",
    create => create(CLAIM, "www-web-0", { labels: { app: "nginx" }, metadata: BY_CONTROLLER }),
  ],
  [
    "a claim that looks like a StatefulSet's",
    "stateful-set-gone",
    create => create(CLAIM, "data-web-0", { labels: { app: "web" } }),
  ],
  ["an Application that is gone", "application-gone", create => create(CLAIM, "x", tracked("old"))],
  ["a Kustomization that is gone", "application-gone", create => create(CLAIM, "x", kustomized("old"))],
  ["what helm uninstall kept", "application-gone", create => create(CLAIM, "x", ofHelm)],
  [
    "the same, with the history kept",
    "application-gone",
    create => (
      stored(create, "Secret", 9, "superseded"),
      stored(create, "Secret", 10, "uninstalled"),
      create(CLAIM, "x", ofHelm)
    ),
  ],
  [
    "a release of another namespace that is gone",
    "release-gone",
    create => (
      create("HelmRelease", "other", { metadata: { namespace: "flux" } }),
      create(CLAIM, "x", { labels: fluxLabels("r", "flux") })
    ),
  ],
  [
    "what Argo CD would prune",
    "not-deployed",
    create => (create("Application", "a", pruning()), create(CLAIM, "x", tracked("a"))),
  ],
  [
    "what has left an inventory",
    "not-deployed",
    create => (
      create("Kustomization", "k", withInventory()),
      create(CLAIM, "x", kustomized("k", "kustomize-controller"))
    ),
  ],
  [
    "a claim beyond the replicas",
    "scaled-down",
    create => (create("StatefulSet", "db", setOf(2)), claimOfSet(create, 1), claimOfSet(create, 2)),
  ],
  [
    "a claim below the first ordinal",
    "scaled-down",
    create => (
      create("StatefulSet", "db", setOf(1, { ordinals: { start: 3 } })),
      claimOfSet(create, 3),
      claimOfSet(create, 0)
    ),
  ],
  [
    "the Secret that a Certificate no longer writes",
    "link-gone",
    create => (
      create("Certificate", "c", { spec: { secretName: "new" } }),
      create("Secret", "x", { annotations: { [CERTIFICATE_NAME]: "c" } })
    ),
  ],
  [
    "a test under the older label",
    "application-gone",
    create => create("Secret", "x", { labels: { release: "r" }, annotations: { "helm.sh/hook": "test" } }),
  ],
  ["the hook of an uninstalled release", "application-gone", create => create("Secret", "x", hookOf("r"))],
  [
    "what Argo CD tracks by label and would prune",
    "not-deployed",
    create => (create("Application", "a", pruning()), create(CLAIM, "x", { labels: { instance: "a" } })),
  ],
  [
    "a deleted Certificate's Secret",
    "link-gone",
    create => create("Secret", "x", { annotations: { [CERTIFICATE_NAME]: "c" } }),
  ],
])("an orphan: %s", async (_, cause, build) => {
  const { create, cli } = cluster();
  const { kind, metadata } = build(create);
  expect(await cli("orphans -o json")).toMatchObject({
    code: 1,
    json: {
      orphans: [
        { kind, name: metadata.name, cause, reason: expect.any(String), storage: kind === CLAIM ? 2 ** 30 : 0 },
      ],
    },
  });
});

test.each([
  ["it never had an owner", create => [create("Secret", "x"), create(CLAIM, "data-web-0")]],
  [
    "one of two owners lives",
    create => create("Pod", "x", { owners: ["d", "alive"].map(name => referenceTo(gone("Deployment", name))) }),
  ],
  ["its release is in another namespace", create => create("Secret", "x", { labels: fluxLabels("r", "other") })],
  [
    "its labels name a living application",
    create => create(CLAIM, "data-alive-x-0", { labels: labelled("Postgres", "alive") }),
  ],
  ["its labels name a living root", create => create(CLAIM, "x", { labels: rooted("apps", "Deployment", "alive") })],
  [
    "Helm still records its release",
    create => [
      create(CLAIM, "x", { labels: rooted("helm.sh", "Release", "r") }),
      create("Secret", "sh.helm.release.v1.r.v2"),
    ],
  ],
  [
    "Helm stores its release in a ConfigMap",
    create => [stored(create, "ConfigMap", 1, "deployed"), create(CLAIM, "x", ofHelm)],
  ],
  ["Flux deploys it from another cluster", create => create(CLAIM, "x", { ...ofHelm, labels: fluxLabels("r", "hub") })],
  [
    "it has moved from Argo CD to Helm",
    create => [
      stored(create, "Secret", 1, "deployed"),
      create(CLAIM, "x", { annotations: { ...ofHelm.annotations, ...tracked("old").annotations } }),
    ],
  ],
  [
    "it has moved from Flux to Argo CD",
    create => create(CLAIM, "x", { ...tracked("alive"), labels: fluxLabels("r", "tenant") }),
  ],
  [
    "it is a hook that has finished",
    create => [create("Application", "a", pruning({ hook: true })), create(CLAIM, "x", tracked("a"))],
  ],
  [
    "Argo CD cannot read its source, and marks everything to be pruned",
    create => [create("Application", "a", pruning({ status: "Unknown" })), create(CLAIM, "x", tracked("a"))],
  ],
  [
    "an Application of a new name has adopted it",
    create => [create("Application", "new", deploying(create(CLAIM, "x", tracked("old"))))],
  ],
  [
    "an Application that tracks by label has adopted its topmost owner from Helm",
    create => {
      const owner = create("Deployment", "web", ofHelm);
      create("Pod", "p", { owner: create("ReplicaSet", "web-1", { owner }) });
      create("Application", "new", deploying(owner));
    },
  ],
  [
    "a Kustomization has adopted it, though that is failing now",
    create => [create("Kustomization", "k", withInventory("False")), create("Secret", "kept", ofHelm)],
  ],
  [
    "an Application will create its StatefulSet again",
    create => [
      create("Application", "a", deploying(gone("StatefulSet", "web"))),
      create(CLAIM, "www-web-0", { labels: { app: "nginx" }, metadata: BY_CONTROLLER }),
    ],
  ],
  [
    "an Application would prune another cluster's object of that name",
    create => [create("Application", "a", pruning()), create(CLAIM, "x")],
  ],
  ...[{ server: "https://other.example" }, { name: "staging" }].map(destination => [
    `its Application deploys to ${Object.values(destination)}`,
    create => [create("Application", "a", { ...pruning(), spec: { destination } }), create(CLAIM, "x", tracked("a"))],
  ]),
  [
    "its Kustomization deploys to another cluster",
    create => [
      create("Kustomization", "k", { ...withInventory(), spec: { kubeConfig: {} } }),
      create(CLAIM, "x", kustomized("k")),
    ],
  ],
  [
    "it is a hook of a release that exists",
    create => [stored(create, "Secret", 1, "deployed"), create("Secret", "x", hookOf("r"))],
  ],
  [
    "it is in the inventory",
    create => [create("Kustomization", "k", withInventory()), create("Secret", "kept", kustomized("k"))],
  ],
  [
    "the inventory may be out of date",
    create => [create("Kustomization", "k", withInventory("Unknown")), create(CLAIM, "x", kustomized("k"))],
  ],
  [
    "an operator copied Flux's labels to it",
    create => [create("Kustomization", "k", withInventory()), create(CLAIM, "x", kustomized("k", "operator"))],
  ],
  ["its number is no ordinal", create => [create("StatefulSet", "db", setOf(1)), claimOfSet(create, "01")]],
  ["its StatefulSet is scaled to zero", create => [create("StatefulSet", "db", setOf(0)), claimOfSet(create, 0)]],
  [
    "it is the claim of a Kafka broker that is restarting",
    create => [create("Kafka", "bus"), create(CLAIM, "data-bus-kafka-0", { labels: { "strimzi.io/cluster": "bus" } })],
  ],
  ["a claim's name only ends in a number", create => create(CLAIM, "backup-2024-1", { labels: { team: "data" } })],
  [
    "a Pod mounts a claim that only looks like a StatefulSet's",
    create => [create(CLAIM, "data-web-0", { labels: { app: "web" } }), create("Pod", "p", mounting("data-web-0"))],
  ],
  [
    "a chart holds a claim that looks like a StatefulSet's",
    create =>
      create(CLAIM, "data-web-0", { labels: { app: "web" }, ...ofHelm }) && stored(create, "Secret", 1, "deployed"),
  ],
])("no orphan: %s", async (_, build) => {
  const { create, cli } = cluster();
  build(create);
  expect(await cli("orphans -o json")).toMatchObject({ code: 0, json: { orphans: [] } });
});

test("a dump without the owner's kind proves nothing", async () => {
  const { create, cli } = dump();
  create("Pod", "p", { owner: gone("ReplicaSet", "r") });
  create(CLAIM, "data-web-0", { labels: { app: "web" } });
  const { code, json } = await cli("orphans -o json");
  expect([code, json.orphans, json.unknown.length]).toEqual([3, [], 2]);
  expect((await cli("orphans")).stdout).toContain("not everything could be checked");
});

test("in a cluster with no Application at all, they are taken to be kept elsewhere", async () => {
  const { create, cli } = dump();
  create(CLAIM, "x", tracked("central"));
  expect(await cli("orphans")).toMatchObject({ code: 0, stderr: expect.stringContaining("no Applications at all") });
});

describe("what is in use", () => {
  const env = valueFrom => ({ containers: [{ env: [{ name: "A", valueFrom }] }] });
  const inTemplate = spec => ({ template: { spec } });

  test.each([
    [CLAIM, "Pod", mounting("x")],
    [CLAIM, "CronJob", { spec: { jobTemplate: { spec: inTemplate(mounting("x").spec) } } }],
    [CLAIM, "VirtualMachine", { spec: inTemplate({ volumes: [{ dataVolume: { name: "x" } }] }) }],
    ["Secret", "Pod", { spec: { imagePullSecrets: [{ name: "x" }] } }],
    ["Secret", "Deployment", { spec: inTemplate(env({ secretKeyRef: { name: "x", key: "k" } })) }],
    ["Secret", "DaemonSet", { spec: inTemplate({ initContainers: [{ envFrom: [{ secretRef: { name: "x" } }] }] }) }],
    ["Secret", "Job", { spec: inTemplate({ volumes: [{ projected: { sources: [{ secret: { name: "x" } }] } }] }) }],
    ["Secret", "ServiceAccount", { imagePullSecrets: [{ name: "x" }] }],
    ["Secret", "Ingress", { spec: { tls: [{ secretName: "x" }] } }],
    ["Service", "Ingress", { spec: { defaultBackend: { service: { name: "x" } } } }],
  ])("a %s is not listed while a %s refers to it", async (kind, user, fields) => {
    const { create, cli } = cluster();
    create(kind, "x", tracked("old", kind));
    expect(namesIn(await cli("orphans -o json"))).toEqual([`${kind}/x`]);
    create(user, "user", fields);
    expect(namesIn(await cli("orphans -o json"))).toEqual([]);
  });

  test("a Pod that has finished uses nothing, and a user that is left behind is listed with what it uses", async () => {
    const { create, cli } = cluster();
    create(CLAIM, "x", { ...tracked("old"), labels: { tier: "data" } });
    create("Pod", "done", { ...mounting("x"), status: { phase: "Succeeded" } });
    const owner = create("Deployment", "web", {
      ...tracked("old", "Deployment", "web"),
      spec: inTemplate(mounting("x").spec),
    });
    create("Pod", "web", { owner, ...mounting("x") });
    const result = await cli("orphans -o json");
    expect(namesIn(result)).toEqual(["Deployment/web", `${CLAIM}/x`, "Pod/web"]);
    expect(result.json.orphans[1]).toMatchObject({
      mounted: true,
      checked: expect.arrayContaining([expect.stringContaining("Pod/web")]),
    });
    expect(namesIn(await cli("orphans -o json -l tier=data")), "its users would stay").toEqual([]);
  });

  test("the owner of something in use is not listed, as deleting it would delete that too", async () => {
    const { create, cli } = cluster();
    create("Secret", "tls", { owner: create("ConfigMap", "x", tracked("old", "ConfigMap")) });
    create("Ingress", "web", { spec: { tls: [{ secretName: "tls" }] } });
    expect(namesIn(await cli("orphans -o json --all-kinds"))).toEqual([]);
  });

  test("the same holds for an object of a kind that is not asked for", async () => {
    const { create, cli } = cluster();
    create("ConfigMap", "settings", { owner: create("Secret", "x", ofHelm) });
    expect(namesIn(await cli("orphans -o json"))).toEqual(["Secret/x"]);
    create("Pod", "p", { spec: { volumes: [{ configMap: { name: "settings" } }] } });
    expect(namesIn(await cli("orphans -o json"))).toEqual([]);
  });

  test("a Pod uses the claim of its ephemeral volume until it has finished", async () => {
    const { create, cli } = cluster();
    const owner = create("Pod", "worker", { spec: { volumes: [{ name: "scratch", ephemeral: {} }] } });
    create(CLAIM, "worker-scratch", { owner });
    expect(namesIn(await cli("orphans -o json --unused"))).toEqual([]);
    owner.status = { phase: "Succeeded" };
    expect(namesIn(await cli("orphans -o json --unused"))).toEqual([`${CLAIM}/worker-scratch`]);
  });

  test("the keep annotation takes an object off the list, with what it owns and uses, and a note counts it", async () => {
    const { create, cli } = cluster();
    create(CLAIM, "x", ofHelm);
    const annotations = { ...ofHelm.annotations, "lineage.pepr.dev/keep": "" };
    create("Pod", "p", { owner: create("Widget", "w", { annotations }), ...mounting("x") });
    expect(await cli("orphans -o json")).toMatchObject({
      code: 0,
      json: { orphans: [] },
      stderr: expect.stringContaining("left out 2 objects for the annotation lineage.pepr.dev/keep"),
    });
  });

  test("after any history, nothing that is listed is used by anything that is not", async () => {
    let listedInUse = 0;
    await fc.assert(
      fc.asyncProperty(
        histories,
        fc.constantFrom("", "--all-kinds", "--unused", "-l app=db", "--roots owner"),
        async (history, flags) => {
          const world = dump({ definitions: [] });
          const { uses } = await play(history, world);
          const listed = namesIn(await world.cli(`orphans -o json ${flags}`));
          const isListed = ({ kind, metadata }) => listed.includes(`${kind}/${metadata.name}`);
          const ofListed = uses.filter(([, used]) => isListed(used));
          listedInUse += ofListed.length;
          expect(ofListed.filter(([user]) => !isListed(user))).toEqual([]);
        },
      ),
      { seed: 1, numRuns: runs(400, 4000) },
    );
    expect(listedInUse, "the histories reach the case").toBeGreaterThan(0);
  });
});

test("--unused adds the claims that nothing mounts and no StatefulSet waits for", async () => {
  const { create, cli } = cluster();
  for (const name of ["idle", "mounted"]) create(CLAIM, name);
  create("Pod", "p", mounting("mounted"));
  create("StatefulSet", "db", setOf(0));
  claimOfSet(create, 0);
  create(CLAIM, "data-db-1", { labels: { app: "renamed" } });
  create(CLAIM, "data-db-2", ofHelm);
  for (const phase of ["Bound", "Released"])
    create("PersistentVolume", phase, {
      spec: { capacity: { storage: 5 }, claimRef: { namespace: "other" } },
      status: { phase },
    });
  expect(namesIn(await cli("orphans -o json"))).toEqual(["PersistentVolume/Released"]);
  expect((await cli("orphans -o json --unused")).json.orphans).toMatchObject([
    { name: "Released", storage: 5 },
    { name: "idle", cause: "unused" },
  ]);
  expect(namesIn(await cli("orphans -o json --unused -n tenant"))).toEqual([`${CLAIM}/idle`]);
});

test("-o name has only the certain ones, of one namespace, and --older-than only the old ones", async () => {
  const { create, cli } = cluster();
  bound(create, "x", "Retain", { ...tracked("old"), metadata: { creationTimestamp: "2020-01-01T00:00:00Z" } });
  create(CLAIM, "data-web-0", { labels: { app: "web" } });
  create("Secret", "x --all", tracked("old", "Secret", "x --all"));
  expect(await cli("orphans -o name")).toMatchObject({
    code: 1,
    stdout: "persistentvolumeclaim/x\n",
    stderr: expect.stringContaining("left out 2"),
  });
  expect(namesIn(await cli("orphans -o json --older-than 30d"))).toEqual([`${CLAIM}/x`]);
  expect((await cli("orphans -o csv")).stdout).toMatch(/data-web-0,stateful-set-gone,false,,1073741824,/);

  create("Secret", "y", {
    annotations: argocdAnnotations("tenant_old", "/Secret", "other", "y"),
    metadata: { namespace: "other" },
  });
  for (const line of ["orphans -o name", "orphans -o name -A", "orphans --older-than 30"])
    expect(await cli(line)).toMatchObject({ code: 2, stdout: "" });
});

test("nothing is certain where a part of the dump could not be read", async () => {
  const { create, objects, cli } = cluster();
  create(CLAIM, "x", tracked("old"));
  const input = `${JSON.stringify(objects)}\nError from server (Forbidden): pods is forbidden\n`;
  expect((await cli("orphans -o json", { input })).json.orphans).toMatchObject([{ name: "x", certain: false }]);
});

test("an Application that cannot read its source gets a note", async () => {
  const { create, cli } = cluster();
  const { status } = pruning();
  create("Application", "shop", { status: { ...status, sync: { status: "Unknown" } } });
  create(CLAIM, "x", tracked("shop"));
  expect(await cli("orphans -o json")).toMatchObject({
    json: { orphans: [] },
    stderr: expect.stringContaining("the source of Application/shop could not be read"),
  });
});

test.each(["Deployment", "Widget"])(
  "a Pod is listed with its topmost owner, a %s, which would replace it",
  async kind => {
    const { create, cli } = cluster();
    create("Pod", "p", { owner: create("ReplicaSet", "web-1", { owner: create(kind, "web", ofHelm) }) });
    expect(namesIn(await cli("orphans -o json")).sort()).toEqual([`${kind}/web`, "Pod/p"].sort());
  },
);

describe("the table", () => {
  test("has a group for each application, with what it would free and whether it runs", async () => {
    const { create, cli } = cluster();
    const spec = { containers: [{ name: "main", resources: { requests: { cpu: "2", memory: "1Gi" } } }] };
    create("Pod", "p", { ...ofHelm, spec });
    const labels = { app: "nginx", ...rooted("argoproj.io", "Application", "alive") };
    for (const ordinal of [0, 1]) create(CLAIM, `www-web-${ordinal}`, { labels, metadata: BY_CONTROLLER });
    expect((await cli("orphans")).stdout.split("\n").filter(line => line.includes("would free"))).toEqual([
      "Application/alive (exists): 2 objects, nothing running; would free 2Gi of storage",
      "  Release/r in tenant (gone): 1 object, still running; would free 2 CPU, 1Gi of memory",
    ]);
  });

  test("shows a StatefulSet's claim under its release or operator, with the most storage first", async () => {
    const { create, cli } = cluster();
    stored(create, "Secret", 2, "failed");
    create("Widget", "paused");
    for (const [name, storage, manager] of [
      ["r", "2Gi", "kube-controller-manager"],
      ["old", "3Gi", "k3s"],
      ["paused", "1Gi", "k3s"],
    ]) {
      const metadata = { managedFields: [{ ...BY_CONTROLLER.managedFields[0], manager }] };
      create(CLAIM, `data-${name}-0`, {
        labels: { "app.kubernetes.io/instance": name },
        metadata,
        spec: { resources: { requests: { storage } } },
      });
    }
    expect((await cli("orphans")).stdout.match(/^\w+\/.*\)/gm)).toEqual([
      "Release/old in tenant (gone)",
      "Release/r in tenant (failed)",
      "Widget/paused in tenant (exists)",
    ]);
  });

  test("folds an application that still runs into a line", async () => {
    const { create, cli } = cluster();
    for (const kind of ["Pod", "Secret", "Service"]) create(kind, "hidden", ofHelm);
    const { stdout } = await cli("orphans");
    expect(stdout).toContain("Release/r in tenant (gone): 3 objects, still running");
    expect(stdout).not.toContain("hidden");
  });

  test.each([40, 80, undefined])("fits %s columns, and loses no letter of a name", async columns => {
    const { create, cli } = cluster();
    const name = "long-".repeat(50) + "x";
    create("Widget", name, ofHelm);
    create("Widget", "w", { spec: { name } });
    const { stdout } = await cli("orphans --all-kinds", { columns });
    expect(Math.max(...stdout.split("\n").map(line => line.length))).toBeLessThanOrEqual(columns ?? 120);
    expect(stdout.replace(/\s/g, "")).toContain(`Widget/${name}`);
  });
});

test("an age is in the largest unit of which there are two", () => {
  const created = "2026-01-01T00:00:00Z";
  const ages = [-5, 119, 120, 7200, 172_800].map(seconds => formatAge(created, Date.parse(created) + 1000 * seconds));
  expect([...ages, formatAge(null, 0)]).toEqual(["0s", "119s", "2m", "2h", "2d", "-"]);
});
