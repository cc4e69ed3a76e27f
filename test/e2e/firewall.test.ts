// The firewall guide. The API server says which Pods each selector matches; node.test.ts sends the traffic.
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import { profile } from "../harness/build.mjs";
import { installKinds } from "../harness/kinds.mjs";
import { parseObjects } from "../harness/module.mjs";
import { argocdAnnotations, helmAnnotations, lineageOf, MARKER } from "../harness/objects.mjs";
import { run, until } from "../harness/processes.mjs";
import { blocksOf } from "../harness/rollout/guides.mjs";
import { useCluster } from "../harness/suite.mjs";
import { createTenant } from "../harness/tenant.mjs";

const PAGE = "docs/firewall.md";
const SETTINGS = { LINEAGE_INHERITED_LABELS: "team" };
const LONG_NAME = `storefront-${"long-".repeat(12)}name`;
const MISSED = "Pods that a policy would miss";

const suite = useCluster({ cozystack: false, gitops: profile("any-cluster"), admission: false });
const policies = {};
let shop, web, search, application;

/** A StatefulSet and its Pod, which is named `NAME-0`. */
async function deploy(tenant, name, options) {
  const owner = await tenant.create("StatefulSet", name, options);
  await tenant.create("Pod", `${name}-0`, { owner });
  return owner;
}

const deployWithArgo = (tenant, name, id) =>
  deploy(tenant, name, { annotations: argocdAnnotations(id, "apps/StatefulSet", tenant.name, name) });

beforeAll(async () => {
  const { plane, module } = suite;
  await installKinds(plane, ["Application"]);
  suite.admission = await module.start("admission", SETTINGS);
  await module.register(suite.admission);
  const [argocd, partner, checkout, other] = await Promise.all(
    ["argocd", "partner", "checkout", "other"].map(name => createTenant(plane, { name })),
  );
  shop = await createTenant(plane, { name: "shop" });
  application = await argocd.create("Application", "storefront", { labels: { team: "web" } });
  await partner.create("Application", "storefront", { labels: { team: "partner" } });

  web = await deployWithArgo(shop, "web", "storefront");
  search = await deploy(shop, "search", { labels: { team: "data" }, annotations: helmAnnotations("search", "shop") });
  await deployWithArgo(shop, "namesake", "partner_storefront");
  await deployWithArgo(shop, "long", LONG_NAME);
  await deploy(shop, "storefront");
  await deployWithArgo(checkout, "web", "storefront");
  await deploy(other, "stranger", { labels: { team: "web" } });
  await shop.create("Pod", "opted-out", { owner: web, labels: { [MARKER]: "" } });

  for (const heading of ["Deny by default", "By application", "By team"]) {
    const [input] = blocksOf(PAGE, heading, "yaml");
    const { stdout } = await plane.kubectl(["create", "--validate=strict", "-o", "yaml", "-f", "-"], { input });
    [policies[heading]] = parseObjects(stdout);
  }
});

async function list(collection, { matchLabels = {}, matchExpressions = [] }) {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(({ key, operator, values }) =>
      operator === "DoesNotExist" ? `!${key}` : `${key} ${operator.toLowerCase()} (${values})`,
    ),
  ];
  const { items } = await suite.plane.api("GET", `/api/v1/${collection}?labelSelector=${encodeURIComponent(terms)}`);
  return items.map(({ metadata }) => metadata);
}

async function podsOf({ metadata }, { namespaceSelector, podSelector }) {
  const ownNamespace = { matchLabels: { "kubernetes.io/metadata.name": metadata.namespace } };
  const namespaces = (await list("namespaces", namespaceSelector ?? ownNamespace)).map(({ name }) => name);
  return (await list("pods", podSelector ?? {}))
    .filter(({ namespace }) => namespaces.includes(namespace))
    .map(({ namespace, name }) => `${namespace}/${name}`);
}

/** The Pods that a policy protects, and those that it lets in. */
async function selectedBy(policy) {
  const peers = policy.spec.ingress?.flatMap(({ from }) => from) ?? [];
  const clients = await Promise.all(peers.map(peer => podsOf(policy, peer)));
  return { servers: await podsOf(policy, policy.spec), clients: clients.flat() };
}

/** The rows that each command under a heading prints, as lists of cells. */
function runCommands(heading) {
  const { env, programs } = suite.plane;
  const options = { env: { ...env, PATH: `${path.dirname(programs.kubectl)}:${env.PATH}` } };
  const lines = blocksOf(PAGE, heading, "sh").flatMap(block => block.trim().split("\n"));
  return Promise.all(
    lines.map(async line => {
      const { stdout } = await run("sh", ["-c", `${line} --no-headers`], options);
      return stdout.match(/.+/g)?.map(row => row.trim().split(/ +/)) ?? [];
    }),
  );
}

/** The Pods that each command with `-A` lists. */
const listedBy = async heading =>
  (await runCommands(heading)).map(rows => rows.map(([namespace, name]) => `${namespace}/${name}`));

test("the policy by application tells two Applications of one name apart", async () => {
  const policy = policies["By application"];
  expect(await selectedBy(policy)).toEqual({ servers: ["shop/search-0"], clients: ["shop/web-0"] });
  const [rows] = await runCommands("By application");
  expect(rows.map(([name]) => name)).toEqual(["web-0"]);

  const { matchLabels } = policy.spec.ingress[0].from[0].podSelector;
  const withLabels = more => podsOf(policy, { podSelector: { matchLabels: { ...matchLabels, ...more } } });
  expect(await withLabels({})).toEqual(["shop/namesake-0", "shop/web-0"]);
  expect(await withLabels({ "lineage.pepr.dev/root.namespace": "partner" })).toEqual(["shop/namesake-0"]);
});

test("the command that shows the labels gives the values to select by, shortened ones too", async () => {
  const [rows] = await runCommands("Which labels name an application");
  expect(Object.fromEntries(rows.map(([name, ...cells]) => [name, cells.slice(4)]))).toEqual({
    "long-0": ["argoproj.io", "Application", expect.stringMatching(`^${LONG_NAME.slice(0, 52)}-[0-9a-f]{10}$`)],
    "namesake-0": ["argoproj.io", "Application", "storefront", "partner"],
    "opted-out": [],
    "search-0": ["helm.sh", "Release", "search"],
    "storefront-0": ["apps", "StatefulSet", "storefront"],
    "web-0": ["argoproj.io", "Application", "storefront"],
  });
});

test("the policy by team lets the team in only from the namespaces that it names", async () => {
  const clients = ["checkout/web-0", "shop/web-0"];
  expect(await selectedBy(policies["By team"])).toEqual({ servers: ["shop/search-0"], clients });
  expect(await listedBy("By team")).toEqual([["checkout/web-0", "other/stranger-0", "shop/web-0"]]);
});

test("the commands list the Pods with no application, and those with no team", async () => {
  expect(await listedBy(MISSED)).toEqual([["shop/opted-out"], ["shop/long-0", "shop/opted-out", "shop/storefront-0"]]);
});

// This one changes the cluster, so it comes last.
test("only default-deny selects a Pod that admission missed, until repair labels it", async () => {
  const selected = () => Promise.all(["By application", "By team"].map(heading => selectedBy(policies[heading])));
  const before = await selected();
  await suite.admission.stop();
  const client = await shop.create("Pod", "web-1", { owner: web });
  const server = await shop.create("Pod", "search-1", { owner: search });
  expect([client, server].map(lineageOf)).toEqual([{}, {}]);
  expect(await selected()).toEqual(before);
  const both = expect.arrayContaining(["shop/search-1", "shop/web-1"]);
  expect(await selectedBy(policies["Deny by default"])).toEqual({ servers: both, clients: [] });
  expect(await listedBy(MISSED)).toEqual([both, both]);

  await suite.module.start("watcher", SETTINGS);
  const repaired = before.map(({ servers, clients }) => ({
    servers: [...servers, "shop/search-1"],
    clients: [...clients, "shop/web-1"],
  }));
  await until(async () => expect(await selected()).toEqual(repaired));

  await shop.patch(application, { metadata: { labels: { team: "other" } } });
  await until(async () => expect((await selectedBy(policies["By team"])).clients).toEqual([]));
});
