// The firewall guide's policies, with real traffic.
import assert from "node:assert/strict";
import { installKinds } from "../kinds.mjs";
import { BUSYBOX_IMAGE } from "../node/images.mjs";
import { NODE_NAME } from "../node/settings.mjs";
import { argocdAnnotations, helmAnnotations } from "../objects.mjs";
import { until } from "../processes.mjs";
import { createTenant } from "../tenant.mjs";
import { isReady, ROLLOUT_MS } from "./cluster.mjs";
import { blocksOf } from "./guides.mjs";
import { untilEnforced } from "./steps.mjs";

const PORT = 9200;
const SERVER = { name: "main", image: BUSYBOX_IMAGE, command: ["httpd", "-f", "-p", String(PORT), "-h", "/bin"] };

/** Gives the running Pod of a new StatefulSet. */
async function deploy(tenant, name, options) {
  const owner = await tenant.create("StatefulSet", name, options);
  const pod = await until(() => tenant.create("Pod", name, { owner, spec: { containers: [SERVER] } }));
  return until(async () => {
    const current = await tenant.get(pod);
    assert.ok(isReady(current), `${name} does not run`);
    return current;
  }, ROLLOUT_MS);
}

const tracked = (tenant, name, id) => ({ annotations: argocdAnnotations(id, "apps/StatefulSet", tenant.name, name) });

export const firewall = policyController => async cluster => {
  const { plane, node } = cluster;
  await installKinds(plane, ["Application"]);
  node.start(policyController, {
    kubeconfig: node.kubeconfig,
    "hostname-override": NODE_NAME,
    "run-firewall": true,
    "run-router": false,
    "run-service-proxy": false,
    "enable-cni": false,
  });
  await cluster.follow("2. Install the labels", { page: "docs/cost.md" });
  await cluster.shell(`echo 'components: [../dist/gitops/components/network-policy]' >> my-cluster/kustomization.yaml
    kubectl apply --server-side -k my-cluster`);
  await cluster.settle();
  await untilEnforced(cluster);

  const names = ["argocd", "shop", "checkout", "other"];
  const [argocd, shop, checkout, other] = await Promise.all(names.map(name => createTenant(plane, { name })));
  const application = await argocd.create("Application", "storefront", { labels: { team: "web" } });
  const [search, ...clients] = await Promise.all([
    deploy(shop, "search", { labels: { team: "data" }, annotations: helmAnnotations("search", "shop") }),
    deploy(shop, "web", tracked(shop, "web", "storefront")),
    deploy(shop, "namesake", tracked(shop, "namesake", "partner_storefront")),
    deploy(checkout, "pay", tracked(checkout, "pay", "storefront")),
    deploy(other, "stranger", { labels: { team: "web" } }),
  ]);

  async function reaches({ metadata }) {
    const request = ["wget", "-q", "-O", "/dev/null", `http://${search.status.podIP}:${PORT}/busybox`];
    const exec = ["exec", "-n", metadata.namespace, metadata.name, "--", "timeout", "3", ...request];
    return (await plane.kubectl(exec, { check: false })).code === 0 ? [metadata.name] : [];
  }
  const untilReachedBy = (...expected) =>
    until(async () => assert.deepEqual((await Promise.all(clients.map(reaches))).flat(), expected), ROLLOUT_MS);
  const kubectl = (verb, heading) =>
    plane.kubectl([verb, "-f", "-"], { input: blocksOf("docs/firewall.md", heading, "yaml")[0] });

  return cluster.underWrites(async () => {
    await untilReachedBy("web", "namesake", "pay", "stranger");
    await kubectl("apply", "Deny by default");
    await untilReachedBy();
    await kubectl("apply", "By application");
    await untilReachedBy("web");
    await kubectl("delete", "By application");
    await kubectl("apply", "By team");
    await untilReachedBy("web", "pay");
    await argocd.patch(application, { metadata: { labels: { team: "sales" } } });
    await untilReachedBy();
  });
};
