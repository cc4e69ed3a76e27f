// What keeps an orphan from being certain.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  bound,
  BY_CONTROLLER,
  CLAIM,
  claimOfSet,
  cluster,
  deploying,
  doubtsOf as allDoubtsOf,
  hookOf,
  mounting,
  ofHelm,
  pruning,
  setOf,
  stored,
  tracked,
} from "../harness/leftovers.mjs";
import { histories, play } from "../harness/model/random-cluster.mjs";
import { dump } from "../harness/command-line.mjs";
import { argocdAnnotations, CERTIFICATE_NAME, fluxLabels, labelled, referenceTo } from "../harness/objects.mjs";
import { runs } from "../harness/runs.mjs";

const ELSEWHERE = { metadata: { namespace: "other" } };
const FINISHED = { status: { phase: "Succeeded" } };
const annotated = more => ({ annotations: { ...ofHelm.annotations, ...more } });

/** What speaks for an object, apart from what its deletion would cost. */
const doubtsOf = (name, build, flags = "") => allDoubtsOf(name, build, `--accept data,side-effects ${flags}`);

describe("running", () => {
  test.each([
    ["it is the Pod", create => create("Pod", "p", ofHelm), "p"],
    ["it owns the Pod", create => create("Pod", "p", { owner: create("Deployment", "x", ofHelm) })],
    [
      "the Pod uses it",
      create => [create(CLAIM, "x", tracked("old")), create("Pod", "p", { ...ofHelm, ...mounting("x") })],
    ],
    [
      "a Service selects the Pod",
      create => [
        create("Service", "x", { ...ofHelm, spec: { selector: { app: "web" } } }),
        create("Pod", "p", { labels: { app: "web" } }),
      ],
    ],
    [
      "a policy's empty selector selects the Pod",
      create => [create("Widget", "x", { ...ofHelm, spec: { podSelector: {} } }), create("Pod", "p")],
      "x",
      "--all-kinds",
    ],
    ["the same release left the Pod", create => [create(CLAIM, "x", ofHelm), create("Pod", "p", ofHelm)]],
    [
      "the same, though the selector leaves the Pod out",
      create => [create(CLAIM, "x", { ...ofHelm, labels: { tier: "data" } }), create("Pod", "p", ofHelm)],
      "x",
      "-l tier=data",
    ],
    [
      "the same Application left the Pod in a namespace that -n leaves out",
      create => [
        create(CLAIM, "x", tracked("old")),
        create("Pod", "p", { annotations: argocdAnnotations("tenant_old", "/Pod", "other", "p"), ...ELSEWHERE }),
      ],
      "x",
      "-n tenant",
    ],
  ])("%s", async (_, build, name = "x", flags = "") =>
    expect(await doubtsOf(name, build, flags)).toContain("running Pod/p"),
  );

  const template = { metadata: { labels: { app: "web" } }, spec: { containers: [{}] } };
  const selecting = { ...tracked("old", "Service"), spec: { selector: { app: "web" } } };
  test.each([
    ["CronJob", { spec: { suspend: true, jobTemplate: { spec: { template } } } }],
    ["Deployment", { spec: { replicas: 0, template } }],
    ["Job", { spec: { suspend: true, template } }],
    ["Widget", { spec: { workers: [{ template }] } }],
  ])("a %s that can start a Pod counts, though it has none", async (kind, fields) => {
    const doubt = [`running ${kind}/w`];
    expect(await doubtsOf("w", create => create(kind, "w", { ...ofHelm, ...fields }), "--all-kinds")).toEqual(doubt);
    expect(
      await doubtsOf("x", create => [create(kind, "w", { ...ofHelm, ...fields }), create("Secret", "x", ofHelm)]),
    ).toEqual(doubt);
    expect(await doubtsOf("x", create => [create(kind, "w", fields), create("Service", "x", selecting)])).toEqual(
      doubt,
    );
  });

  test.each(["Complete", "Failed"])("a Job that is %s is certain", async type => {
    const status = { conditions: [{ type, status: "True" }] };
    expect(await allDoubtsOf("x", create => create("Job", "x", { ...ofHelm, status }), "--all-kinds")).toEqual([]);
  });

  test.each([
    [
      "Application",
      create => create("Application", "x", { ...ofHelm, ...deploying(create("Deployment", "w", ELSEWHERE)) }),
    ],
    [
      "HelmRelease",
      create =>
        create("Deployment", "w", {
          release: create("HelmRelease", "x", tracked("old", "HelmRelease", "x", "helm.toolkit.fluxcd.io")),
        }),
    ],
  ])("a %s that deploys a workload", async (_, build) =>
    expect(await doubtsOf("x", build, "--all-kinds")).toContain("running Deployment/w"),
  );

  test.each([
    ["Ingress", { defaultBackend: { service: { name: "web" } } }],
    ["Widget", { rules: [{ backendRefs: [{ name: "web" }] }] }],
    ["Widget", { route: [{ destination: { host: "web.tenant.svc" } }] }],
  ])("a %s that routes to a Service, unless that goes too: %j", async (kind, spec) => {
    const withService = fields => create => [
      create(kind, "x", { ...ofHelm, spec }),
      fields && create("Service", "web", fields),
    ];
    const kept = annotated({ "helm.sh/resource-policy": "keep" });
    for (const fields of [{}, kept])
      expect(await doubtsOf("x", withService(fields), "--all-kinds")).toEqual(["running Service/web"]);
    for (const fields of [undefined, ofHelm])
      expect(await doubtsOf("x", withService(fields), "--all-kinds")).toEqual([]);
  });

  test("a Pod that has finished, or that a Service without a selector stands beside, raises no doubt", async () => {
    const build = create => [
      create("Service", "x", { ...ofHelm, spec: { selector: {} } }),
      create("Pod", "done", { ...ofHelm, ...FINISHED }),
      create("Pod", "p"),
    ];
    expect(await doubtsOf("x", build)).toEqual([]);
  });
});

describe("named", () => {
  const isNamed = async (kind, fields, name = "token") =>
    (await doubtsOf(name, create => [create("Secret", name, ofHelm), create(kind, "w", fields)])).includes(
      `named ${kind}/w`,
    );

  test.each([
    ["a field", "Widget", { spec: { from: "token" } }],
    ["a field outside the spec", "ConfigMap", { data: { file: "user: a\npassword: ${X:-token}\n" } }],
    ["a key", "Widget", { spec: { secrets: { token: {} } } }],
    ["an annotation", "Secret", { annotations: { source: "token" } }],
    ["a host name", "Pod", { spec: { containers: [{ args: ["https://token.tenant.svc:443"] }] } }],
    ["one string with the namespace", "Widget", { spec: { from: "tenant/token" }, ...ELSEWHERE }],
    ["a field beside the namespace", "Widget", { spec: { ref: { name: "token", in: "tenant" } }, ...ELSEWHERE }],
    ["a field below the namespace", "Widget", { spec: { in: ["tenant"], refs: [{ name: "token" }] }, ...ELSEWHERE }],
    ["a whole field of a cluster-scoped object", "PersistentVolume", { spec: { csi: { key: "token" } } }],
    ["a name with dots", "Widget", { spec: { from: "a,example.com-tls" } }, "example.com-tls"],
  ])("counts: %s", async (_, kind, fields, name = undefined) => expect(await isNamed(kind, fields, name)).toBe(true));

  test.each([
    ["a longer word", "Widget", { spec: { from: ["token-2", "my-token", "tokens"] } }],
    ["a longer name with dots", "Widget", { spec: { from: "example.com-tls-2" } }, "example.com-tls"],
    ["a label or the status", "Widget", { labels: { role: "token" }, status: { from: "token" } }],
    ["another namespace's field", "Widget", { spec: { a: { name: "token" }, b: { in: "tenant" } }, ...ELSEWHERE }],
    ["a part of a field of a cluster-scoped object", "PersistentVolume", { spec: { path: "/var/token" } }],
    ["a volume's claimRef", "PersistentVolume", { spec: { claimRef: { namespace: "tenant", name: "token" } } }],
    ["a CRD's schema", "CustomResourceDefinition", { spec: { versions: [{ schema: { default: "token" } }] } }],
    ["a Secret's data", "Secret", { stringData: { name: "token" } }],
    ["kubectl's record", "Widget", { annotations: { "kubectl.kubernetes.io/last-applied-configuration": "token" } }],
    ["Helm's record", "ConfigMap", { labels: { owner: "helm" }, data: { release: "token" } }],
  ])("does not count: %s", async (_, kind, fields, name = undefined) =>
    expect(await isNamed(kind, fields, name)).toBe(false),
  );

  test("Events and what the orphan owns do not count", async () => {
    const build = (create, objects) => {
      create("Widget", "w", { owner: create("Secret", "token", ofHelm), spec: { from: "token" } });
      objects.push({ apiVersion: "v1", kind: "Event", metadata: { name: "e", namespace: "tenant" }, message: "token" });
    };
    expect(await doubtsOf("token", build)).toEqual([]);
  });

  test("Kubernetes' record of a Service's address does not count", async () => {
    const address = {
      apiVersion: "networking.k8s.io/v1",
      kind: "IPAddress",
      metadata: { name: "10.0.0.1", uid: "1" },
      spec: { parentRef: { namespace: "tenant", name: "x" } },
    };
    expect(await doubtsOf("x", (create, objects) => [create("Service", "x", ofHelm), objects.push(address)])).toEqual(
      [],
    );
  });

  test("a volume that repeats its claim's name does not name the claim, but may name a Secret", async () => {
    const spec = { hostPath: { path: "/data/pv_tenant_x" }, csi: { volumeAttributes: { claim: "x" } } };
    expect(await doubtsOf("x", create => bound(create, "x", "Retain", ofHelm, { spec }))).toEqual([]);
    const withKey = create => [bound(create, "x", "Retain", {}, { spec }), create("Secret", "x", ofHelm)];
    expect(await doubtsOf("x", withKey)).toEqual(["named PersistentVolume/pv-x"]);
  });

  test("leftovers that name each other are certain together, and in doubt together", async () => {
    const ring = last => create =>
      ["a", "b", "c"].map((name, index) =>
        create("Secret", `ring-${name}`, annotated({ next: `ring-${"bca"[index]}`, ...(name === "b" && last) })),
      );
    expect(await doubtsOf("ring-a", ring({}))).toEqual([]);
    const kept = ring({ "helm.sh/resource-policy": "keep" });
    expect(await doubtsOf("ring-a", kept)).toEqual(["named Secret/ring-c"]);
    expect(await doubtsOf("ring-a", kept, "--accept kept")).toEqual([]);
  });

  test("what is deleted with a certain owner raises no doubt", async () => {
    const build = create => [
      create(CLAIM, "x", ofHelm),
      create("Widget", "revision", { owner: create("Secret", "owner", ofHelm), ...mounting("x") }),
    ];
    expect(await doubtsOf("x", build)).toEqual([]);
  });

  test("an owner has the doubts of what would be deleted with it, of whatever kind", async () => {
    const build = create => [
      create("ConfigMap", "settings", { owner: create("Secret", "x", ofHelm) }),
      create("Widget", "w", { spec: { from: "settings" } }),
    ];
    expect(await doubtsOf("x", build)).toEqual(["named Widget/w"]);
  });

  test("an owner that stays speaks for its object", async () => {
    const owners = create => [create("Widget", "old", ofHelm), create("Widget", "w")].map(one => referenceTo(one));
    expect(await doubtsOf("x", create => create("Secret", "x", { owners: owners(create) }))).toEqual([
      "named Widget/w",
    ]);
  });

  const word = fc.stringMatching(/^[a-z]{1,8}$/);
  const places = fc.record({
    group: fc.constantFrom("", "apps/", "example.com/", "never.heard.of.io/"),
    kind: word.map(name => `K${name}`),
    scope: fc.constantFrom("here", "elsewhere", "cluster"),
    /** A number stands for a list. */
    path: fc.array(fc.oneof(word, fc.nat(2)), { maxLength: 6 }),
    inAnnotation: fc.boolean(),
    before: fc.constantFrom("", "--secret=", "https://", "a b\n", '{"name":"'),
    after: fc.constantFrom("", ".svc:80", "/key", ",b", '"}'),
    pick: fc.nat(),
  });

  function holderOf({ name }, { group, kind, scope, path, inAnnotation, before, after }) {
    const text = scope === "here" ? before + name + after : `${before}tenant/${name}${after}`;
    const nest = (value, step) => (typeof step === "number" ? [...Array(step).fill(0), value] : { [step]: value });
    const namespace = { here: "tenant", elsewhere: "other" }[scope];
    const metadata = { name: "holder", uid: "holder", namespace, annotations: inAnnotation ? { a: text } : {} };
    return { apiVersion: `${group}v1`, kind, metadata, field: inAnnotation ? {} : path.reduce(nest, text) };
  }

  test("after any history, an orphan whose name is anywhere in an object of any kind is not certain", async () => {
    let tried = 0;
    await fc.assert(
      fc.asyncProperty(histories, places, async (history, place) => {
        const world = dump({ definitions: [] });
        await play(history, world);
        const certain = async () => (await world.cli("orphans -o json")).json.orphans.filter(one => one.certain);
        const before = await certain();
        if (before.length === 0) return;
        tried++;
        const chosen = before[place.pick % before.length];
        world.objects.push(holderOf(chosen, place));
        expect((await certain()).map(({ name }) => name)).not.toContain(chosen.name);
      }),
      { seed: 1, numRuns: runs(150, 3000) },
    );
    expect(tried, "the histories reach the case").toBeGreaterThan(20);
  });
});

test.each([
  annotated({ "helm.sh/resource-policy": "keep" }),
  annotated({ "argocd.argoproj.io/sync-options": "Validate=false, Prune=false" }),
  annotated({ "argocd.argoproj.io/sync-options": "Delete=false" }),
  annotated({ "kustomize.toolkit.fluxcd.io/prune": "Disabled" }),
  { ...ofHelm, labels: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } },
])("kept: %j", async fields => expect(await doubtsOf("x", create => create(CLAIM, "x", fields))).toEqual(["kept"]));

test.each([
  ["a hook's label", "x", "guess", create => create("Secret", "x", hookOf("r"))],
  ["a name's pattern", "data-db-0", "guess", create => claimOfSet(create, 0)],
  ["an unused claim", "x", "guess", create => create(CLAIM, "x")],
  ["any scale-down", "data-db-2", "guess", create => [create("StatefulSet", "db", setOf(1)), claimOfSet(create, 2)]],
  ...["app.kubernetes.io/instance", "release"].map(key => [
    `a release whose upgrade failed, in the label ${key}`,
    "data-db-0",
    "guess Release/r",
    create => [
      stored(create, "Secret", 2, "failed"),
      create(CLAIM, "data-db-0", { labels: { [key]: "r" }, metadata: BY_CONTROLLER }),
    ],
  ]),
  [
    "a suspended database",
    "data-db-0",
    "guess Widget/db",
    create => [
      create("Widget", "db"),
      create(CLAIM, "data-db-0", { labels: { "app.kubernetes.io/instance": "db" }, metadata: BY_CONTROLLER }),
    ],
  ],
  [
    "Helm's record in another namespace",
    "x",
    "guess Release/r",
    create => [create("Secret", "sh.helm.release.v1.r.v1", ELSEWHERE), create("Secret", "x", ofHelm)],
  ],
  [
    "Helm's record of a HelmRelease that is gone",
    "x",
    "guess Release/r",
    create => [
      stored(create, "Secret", 1, "deployed"),
      create("Secret", "x", { ...ofHelm, labels: fluxLabels("other-name", "tenant") }),
    ],
  ],
  [
    "a copy of a Certificate's Secret",
    "x",
    "guess Certificate/c",
    create => [
      create("Certificate", "c", ELSEWHERE),
      create("Secret", "x", { annotations: { [CERTIFICATE_NAME]: "c" } }),
    ],
  ],
  [
    "a copy of an operator's Secret",
    "x",
    "guess Kafka/bus",
    create => [
      create("Kafka", "other"),
      create("Kafka", "bus", ELSEWHERE),
      create("Secret", "x", { labels: { "strimzi.io/cluster": "bus" } }),
    ],
  ],
  [
    "a copy with an application's labels",
    "x",
    "guess Redis/a",
    create => [create("Redis", "a", ELSEWHERE), create("Secret", "x", { labels: labelled("Redis", "a") })],
  ],
])("guess: %s", async (_, name, doubt, build) => expect(await doubtsOf(name, build, "--unused")).toEqual([doubt]));

test("kept: by its Application's sync options", async () => {
  const application = { ...pruning(), spec: { syncPolicy: { syncOptions: ["Prune=false"] } } };
  const build = create => [create("Application", "a", application), create(CLAIM, "x", tracked("a"))];
  expect(await doubtsOf("x", build)).toEqual(["kept Application/a"]);
});

test("unchecked: an Application that cannot read its source may be the successor of the one that is gone", async () => {
  const failing = { spec: { destination: { namespace: "tenant" } }, status: { sync: { status: "Unknown" } } };
  const build = create => [create(CLAIM, "x", tracked("old")), create("Application", "new", failing)];
  expect(await doubtsOf("x", build)).toEqual(["unchecked Application/new"]);
});

describe("--accept", () => {
  test("sets aside only the types that it names", async () => {
    const { create, cli } = cluster();
    bound(create, "x", "Retain", annotated({ "helm.sh/resource-policy": "keep" }));
    create("Pod", "p", ofHelm);
    const names = async flags => (await cli(["orphans -o name", ...flags])).stdout;
    expect(await names(["--accept", "kept"])).toBe("");
    expect(await names(["--accept", "running"])).toBe("pod/p\n");
    for (const flags of [
      ["--accept", "Running, kept"],
      ["--accept", "running", "--accept", "kept"],
    ])
      expect(await names(flags)).toBe("persistentvolumeclaim/x\npod/p\n");
  });

  test.each(["all", "running,", "kep"])("refuses %j, and names the valid types", async value =>
    expect(await cluster().cli(["orphans --accept", value])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("running, named, kept, guess, unchecked"),
    }),
  );
});
