// Each write is made twice: in a namespace with no webhook, and in one with the base's webhooks, both fail-closed.
// There a witness with no conditions sees every request, so that the module can be asked about those that it missed.
import { once } from "node:events";
import https from "node:https";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { assocPath, range } from "ramda";
import { beforeAll, expect, test } from "vitest";
import { ROOT_NAMES } from "../../lib/lineage/roots";
import { overlay } from "../harness/build.mjs";
import { send } from "../harness/http.mjs";
import { collectionPath, KINDS } from "../harness/kinds.mjs";
import { setWebhooks } from "../harness/module.mjs";
import * as objects from "../harness/objects.mjs";
import { runs } from "../harness/runs.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant, post } from "../harness/tenant.mjs";

const { labelled, manifest, MARKER, TENANT } = objects;
const EXTRA_KIND = "DataVolume";
const EXTRA_RULE = { apiGroups: ["cdi.kubevirt.io"], apiVersions: ["v1beta1"], resources: ["datavolumes"] };
const HELM_STORAGE = { type: "helm.sh/release.v1" };
const NAMESPACE = "match-conditions";
const UNWATCHED = "match-conditions-unwatched";

const suite = useCluster({
  shared: true,
  kinds: ["NodePool", EXTRA_KIND],
  gitops: overlay(["fail-closed", "deny"]),
  admission: false,
});

/** The reviews of the current write, by path. */
let reviews = {};
/** What the witness does to the current write, as an earlier mutating webhook may. */
let earlierPatch;
let admission, owner;

beforeAll(async () => {
  const { plane, module } = suite;
  admission = await module.start("admission", {
    LINEAGE_ROOTS: ROOT_NAMES.join(),
    LINEAGE_NETWORK_CHECK: "warn",
    LINEAGE_EXTRA_KINDS: "DataVolume=datavolumes.cdi.kubevirt.io",
  });
  const server = https.createServer({ ...plane.tls, keepAliveTimeout: 120_000 }, async (request, response) => {
    const [, role, verb] = request.url.split(/[/?]/);
    const review = (reviews[`${role}/${verb}`] = await json(request));
    response.setHeader("content-type", "application/json");
    if (role === "module")
      return void response.end((await send(admission.urlOf(verb), { body: JSON.stringify(review) })).text);
    const patch = role === "earlier" &&
      earlierPatch && { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(earlierPatch)).toString("base64") };
    const answer = { uid: review.request.uid, allowed: true, ...patch };
    response.end(JSON.stringify({ apiVersion: review.apiVersion, kind: review.kind, response: answer }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  for (const { kind, metadata, webhooks } of module.objects.filter(({ webhooks }) => webhooks)) {
    const [shipped] = webhooks;
    expect(shipped.failurePolicy).toBe("Fail");
    const verb = kind.startsWith("Mutating") ? "mutate" : "validate";
    const webhook = (role, changes) => ({
      ...shipped,
      name: `${role}.example.com`,
      rules: verb === "mutate" ? [...shipped.rules, { ...shipped.rules[0], ...EXTRA_RULE }] : shipped.rules,
      clientConfig: {
        url: `https://127.0.0.1:${server.address().port}/${role}/${verb}`,
        caBundle: btoa(plane.tls.cert),
      },
      timeoutSeconds: 30,
      ...changes,
    });
    const unconditional = { matchConditions: [], ...(verb === "mutate" && { reinvocationPolicy: "Never" }) };
    await setWebhooks(plane, kind, metadata.name, [
      ...(verb === "mutate"
        ? [webhook("earlier", { ...unconditional, objectSelector: { matchLabels: { patch: "me" } } })]
        : []),
      webhook("witness", unconditional),
      webhook("module"),
    ]);
  }
  await post(plane, manifest("Namespace", undefined, UNWATCHED));
  owner = await (await createTenant(plane, { name: NAMESPACE })).replicaSet();
});

const SENDERS = {
  create: (path, name, body) => ["POST", `${path}?`, body],
  replace: (path, name, body, stored) => [
    "PUT",
    `${path}/${name}?`,
    assocPath(["metadata", "resourceVersion"], stored.metadata.resourceVersion, body),
  ],
  merge: (path, name, body) => ["PATCH", `${path}/${name}?`, body, "application/merge-patch+json"],
  // Server-side apply does not tidy a custom resource's metadata before admission, as the others do.
  apply: (path, name, body) => [
    "PATCH",
    `${path}/${name}?fieldManager=test&force=true&`,
    body,
    "application/apply-patch+yaml",
  ],
};

let count = 0;

/** Checks one write, which is an UPDATE if there is an `old` object. Gives what became of it. */
async function check({ kind, fields, old, method = "create" }) {
  const name = `o${++count}`;
  async function write(namespace) {
    const path = collectionPath(KINDS[kind], namespace);
    const draft = options => manifest(kind, namespace, name, options);
    const stored = old && (await suite.plane.api("POST", path, draft(old)));
    const [verb, url, ...body] = SENDERS[method](path, name, draft(fields), stored);
    reviews = {};
    return suite.plane.api(verb, `${url}dryRun=All`, ...body).then(
      () => "accepted",
      error => error.message,
    );
  }
  const [without, result] = [await write(UNWATCHED), await write(NAMESPACE)];
  expect(result).not.toMatch(/expression|cost|webhook/);
  if (without === "accepted") expect(result).toBe("accepted");

  const verb = kind === "NodePool" || kind === "VirtualMachine" ? "validate" : "mutate";
  if (reviews[`module/${verb}`]) return "called";
  if (!reviews[`witness/${verb}`]) return "invalid";
  const { allowed, patch = [], warnings = [] } = await admission.review(reviews[`witness/${verb}`], verb);
  expect({ allowed, patch, warnings }).toEqual({ allowed: true, patch: [], warnings: [] });
  return "filtered";
}

async function checkAll(writes, numRuns) {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(writes, async write => void seen.add(`${write.old ? "UPDATE" : "CREATE"} ${await check(write)}`)),
    { seed: 1, numRuns },
  );
  // Without these the run would have proved nothing.
  expect([...seen]).toEqual(
    expect.arrayContaining(["CREATE called", "CREATE filtered", "UPDATE called", "UPDATE filtered"]),
  );
}

const WRONG = [null, true, 7, 1.5, "", "text", [], [null], [{}], {}, { other: null }];
const some = fields => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const mostly = (usual, rare, weight = 5) => fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });
const orWrong = usual => mostly(usual, fc.constantFrom(...WRONG), 8);
const merged = (...maps) => fc.tuple(...maps).map(parts => Object.assign({}, ...parts));
const rarely = (...maps) => mostly(fc.constant({}), fc.constantFrom(...maps), 2);

const writesOf = (kind, fields, old) =>
  fc.oneof(
    fc.record({ kind: fc.constant(kind), fields, method: fc.constantFrom("create", "apply") }),
    fc.record({ kind: fc.constant(kind), fields, old, method: fc.constantFrom("replace", "merge", "apply") }),
  );

const ALL_FIVE = labelled("Redis", "other", true);
const LINK_LABELS = [
  objects.fluxLabels("postgres-db", NAMESPACE),
  { "helm.toolkit.fluxcd.io/name": "postgres-db" },
  { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system" },
  { [objects.CLUSTER_NAME]: "c" },
];
const linkAnnotations = (kind, name) => [
  objects.helmAnnotations("web", NAMESPACE),
  { "argocd.argoproj.io/tracking-id": `web:/${kind}:${NAMESPACE}/${name}` },
  { [objects.CERTIFICATE_NAME]: "c" },
];

test("labelled kinds: no condition refuses a write, or hides one that the module would change", async () => {
  const labels = merged(
    fc.constantFrom({}, {}, { [MARKER]: "true" }, { [MARKER]: "" }, { [TENANT]: "true" }, ALL_FIVE, ALL_FIVE),
    rarely(...LINK_LABELS),
    rarely({ other: null }, ...Object.keys(ALL_FIVE).map(key => ({ [key]: null })), { [MARKER]: 7 }),
  );
  const common = some({
    labels: orWrong(labels),
    annotations: orWrong(rarely(...linkAnnotations("Secret", "any"), { other: null })),
    owners: mostly(fc.constant([objects.referenceTo(owner)]), fc.constantFrom(null, [], [null])),
  });
  const oldLabels = some({ labels: fc.constantFrom({ [MARKER]: "" }, { [MARKER]: "true" }, ALL_FIVE) });
  const data = orWrong(some({ user: fc.constant("YQ=="), password: fc.constantFrom(null, "") }));
  const secret = type =>
    writesOf(
      "Secret",
      merged(common, some({ data, stringData: data }), fc.constant(type)),
      merged(oldLabels, some({ data: fc.constant({ password: null }) }), fc.constant(type)),
    );
  const anything = orWrong(fc.constantFrom(...WRONG, HELM_STORAGE.type));
  const custom = kind =>
    writesOf(kind, merged(common, some({ spec: anything, data: anything, type: anything })), oldLabels);
  await checkAll(
    fc.oneof(
      secret({}),
      secret(HELM_STORAGE),
      custom("WorkloadMonitor"),
      custom(EXTRA_KIND),
      fc
        .constantFrom("Pod", "Service", "PersistentVolumeClaim", "Ingress")
        .chain(kind => writesOf(kind, common, oldLabels)),
    ),
    runs(120, 400),
  );
});

test("networks: no condition refuses a write, or hides one that the module would warn of", async () => {
  const map = fields => orWrong(mostly(fc.record(fields, { noNullPrototype: true }), some(fields)));
  const list = item => orWrong(fc.array(item, { maxLength: 2 }));
  const name = orWrong(fc.constantFrom("elsewhere/net", "a/b/c"));
  const pool = map({
    clusterName: orWrong(fc.constant("hc")),
    platform: map({
      type: orWrong(mostly(fc.constant("KubeVirt"), fc.constant("AWS"))),
      kubevirt: map({ additionalNetworks: list(map({ name })) }),
    }),
  });
  const multus = map({ networkName: name, default: fc.oneof(fc.boolean(), fc.constantFrom("true", ...WRONG)) });
  const vm = map({ template: map({ spec: map({ networks: list(map({ multus })) }) }) });
  const writes = (kind, spec) => writesOf(kind, fc.record({ spec }), fc.record({ spec }));
  await checkAll(fc.oneof(writes("NodePool", pool), writes("VirtualMachine", vm)), runs(100, 300));
});

test("a Secret key with no value is accepted, and reaches the module", async () => {
  const fields = { owner, data: { password: null } };
  expect(await check({ kind: "Secret", fields })).toBe("called");
  expect(await check({ kind: "Secret", fields, old: { data: fields.data }, method: "replace" })).toBe("called");
});

test("Helm's storage Secret reaches the module only if something on it can lead to a label", async () => {
  const outcome = (fields, old) =>
    check({
      kind: "Secret",
      fields: { ...HELM_STORAGE, ...fields },
      ...(old && { old: { ...HELM_STORAGE, ...old }, method: "replace" }),
    });
  const plain = { labels: { owner: "helm", [objects.CLUSTER_NAME]: "c" }, annotations: { other: "x" } };
  expect([await outcome(plain), await outcome(plain, plain), await outcome(plain, { labels: ALL_FIVE })]).toEqual(
    Array(3).fill("filtered"),
  );
  for (const fields of [
    { owner },
    ...LINK_LABELS.slice(0, 3).map(labels => ({ labels })),
    ...linkAnnotations("Secret", "any")
      .slice(0, 2)
      .map(annotations => ({ annotations })),
  ])
    expect(await outcome(fields), JSON.stringify(fields)).toBe("called");
  expect(await outcome({ labels: { [TENANT]: "true" } }, { labels: ALL_FIVE })).toBe("called");
});

test("metadata that an earlier webhook left with a wrong type fails no condition", async ({ onTestFinished }) => {
  onTestFinished(() => void (earlierPatch = undefined));
  const marker = `/metadata/labels/${MARKER.replace("/", "~1")}`;
  for (const path of ["/metadata/labels", marker, "/metadata/annotations", "/metadata/ownerReferences"]) {
    for (const value of [null, 7, ["x"]]) {
      earlierPatch = [{ op: "add", path, value }];
      const error = await post(
        suite.plane,
        manifest("WorkloadMonitor", NAMESPACE, "patched", { labels: { patch: "me" } }),
        "?dryRun=All",
      ).then(
        () => "",
        ({ message }) => message,
      );
      expect(error, `${path}: ${JSON.stringify(value)}`).not.toContain("expression");
    }
  }
});

const manyKeys = (length, value) => Object.fromEntries(range(0, length).map(index => [`k${index}`, value]));
const networks = list => ({ spec: { template: { spec: { networks: list } } } });

test.each([
  ["a Secret with 20,000 keys", "Secret", () => ({ data: manyKeys(20_000, null) }), "called"],
  ["Helm's Secret with 20,000 labels", "Secret", () => ({ ...HELM_STORAGE, labels: manyKeys(20_000, "") }), "filtered"],
  ["a VM with 300,000 networks", "VirtualMachine", () => networks(Array(300_000).fill({})), "called"],
  [
    "a VM whose 100th network is extra",
    "VirtualMachine",
    () => networks([...Array(99).fill({ multus: { default: true } }), { multus: {} }]),
    "called",
  ],
])("%s stays within the CEL cost budget", async (_, kind, fields, expected) => {
  expect(await check({ kind, fields: fields() })).toBe(expected);
});
