// Plays the kubelet: runs a built bundle with its manifest's own account, environment and webhook rules.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { CORE_SCHEMA, loadAll } from "js-yaml";
import { moduleNode } from "./conda.mjs";
import { send } from "./http.mjs";
import { CRDS, installKinds, KINDS, untilServed } from "./kinds.mjs";
import { sample } from "./metrics.mjs";
import { PREBUNDLE_LOADER } from "./prebundle.mjs";
import { freePort, launch, ROOT, until, untilReady } from "./processes.mjs";
import { scopedAccess, scopedLabels, scopedName, scopedSelector } from "./scope.mjs";

const API_PATH = "test";
const SHARED_KINDS = ["Namespace", "CustomResourceDefinition"];
const ACCESS_KINDS = ["ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"];
const CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1";

/** The longest that the module and the API server allow, so that a busy machine cannot change an outcome. */
export const LONG_LOOKUP_TIMEOUT = { LINEAGE_LOOKUP_TIMEOUT_MS: "25000" };
const WEBHOOK_TIMEOUT_SECONDS = 30;
/** For tests of the timeout itself. A variable that is undefined is not passed on. */
export const DEFAULT_LOOKUP_TIMEOUT = { LINEAGE_LOOKUP_TIMEOUT_MS: undefined };

// The core schema leaves timestamps as strings, as Kubernetes does.
export const parseObjects = yaml => loadAll(yaml, undefined, { schema: CORE_SCHEMA });

export const apply = (plane, items, ...flags) =>
  plane.kubectl(["apply", ...flags, "-f", "-"], { input: JSON.stringify({ apiVersion: "v1", kind: "List", items }) });

export const kustomize = async (plane, folder) => parseObjects((await plane.kubectl(["kustomize", folder])).stdout);

let started = 0;

/** Starts any Pepr bundle, and waits until it serves. Unset TEST_PREBUNDLE in `env` to load node_modules itself. */
export async function startBundle(plane, bundle, env = {}, { ready = true } = {}) {
  const port = env.LINEAGE_PORT ?? String(await freePort());
  const defaults = {
    ...LONG_LOOKUP_TIMEOUT,
    TEST_PREBUNDLE: process.env.TEST_PREBUNDLE,
    LINEAGE_HOST: "127.0.0.1",
    PEPR_API_PATH: API_PATH,
    SSL_KEY_PATH: plane.keyFile,
    SSL_CERT_PATH: plane.certFile,
  };
  const variables = { ...plane.env, ...defaults, ...env, LINEAGE_PORT: port };
  const preload = variables.TEST_PREBUNDLE ? ["--require", PREBUNDLE_LOADER] : [];
  const child = launch(moduleNode(), [...preload, bundle], {
    log: plane.file(`module-${++started}.log`),
    env: variables,
  });
  const url = `https://${env.LINEAGE_HOST ?? defaults.LINEAGE_HOST}:${port}`;
  const urlOf = verb => `${url}/${verb}/${env.PEPR_API_PATH ?? API_PATH}`;
  if (ready) await untilReady(child, async () => assert.equal((await send(`${url}/healthz`)).status, 200));
  const metrics = async () => (await send(`${url}/metrics`)).text;
  return {
    ...child,
    port,
    url,
    urlOf,
    metrics,
    metric: async (name, labels) => sample(await metrics(), `pepr_lineage_${name}`, labels),
    /** Sends a review straight to the process. Gives the response, with its patch decoded. */
    async review(review, verb = "mutate") {
      const { status, text } = await send(urlOf(verb), { body: JSON.stringify(review) });
      assert.equal(status, 200, text);
      const { response } = JSON.parse(text);
      return { ...response, patch: response.patch && JSON.parse(Buffer.from(response.patch, "base64")) };
    },
  };
}

const PROBE = {
  name: "probe.example.com",
  admissionReviewVersions: ["v1"],
  sideEffects: "None",
  failurePolicy: "Fail",
  // The condition is an error, so the request fails inside the API server and this address is never dialled.
  matchConditions: [{ name: "probe", expression: "object.absent == 1" }],
  clientConfig: { url: "https://127.0.0.1/" },
  rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["podtemplates"] }],
};

/**
 * Replaces webhook configurations, and waits until the API server uses them. It loads them in the order written, so
 * a marker written after them, which fails a request that nothing else makes, shows when it has.
 * On the shared plane they select only the file's own namespaces.
 */
export async function setWebhooks(plane, kind, name, webhooks) {
  const collection = `${CONFIGURATIONS}/${kind.toLowerCase()}s`;
  // A merge patch replaces the whole list. An apply would keep the `service` that a manifest gave, beside our `url`.
  const put = (itemName, items) =>
    plane
      .api("PATCH", `${collection}/${itemName}`, { webhooks: items }, "application/merge-patch+json")
      .catch(error => {
        if (error.status !== 404) throw error;
        return plane.api("POST", collection, { metadata: { name: itemName }, webhooks: items });
      });
  const [ownName, probeName] = [scopedName(plane, name), scopedName(plane, "probe")];
  const narrowed = webhook => ({ ...webhook, namespaceSelector: scopedSelector(plane, webhook.namespaceSelector) });
  const template = { metadata: { name: "probe", labels: scopedLabels(plane) }, template: { spec: KINDS.Pod.spec } };
  const probe = () => plane.api("POST", "/api/v1/namespaces/kube-system/podtemplates?dryRun=All", template);

  if (webhooks) await put(ownName, webhooks.map(narrowed));
  else await plane.api("DELETE", `${collection}/${ownName}`).catch(error => assert.equal(error.status, 404));
  await put(probeName, [{ ...PROBE, objectSelector: scopedSelector(plane) }]);
  await until(() => assert.rejects(probe, /absent/));
  await plane.api("DELETE", `${collection}/${probeName}`);
  await until(probe);
}

/** Applies a build's accounts and rights. `gitops` is true for the base, or the folder of an overlay. */
export async function installModule(plane, { gitops = false, project = ROOT, uuid = "lineage", proxy } = {}) {
  const dist = path.join(project, "dist");
  const objects = gitops
    ? await kustomize(plane, gitops === true ? path.join(dist, "gitops") : gitops)
    : parseObjects(fs.readFileSync(path.join(dist, `pepr-module-${uuid}.yaml`), "utf8"));
  const ofKinds = kinds => objects.filter(({ kind }) => kinds.includes(kind));
  const access = ofKinds(ACCESS_KINDS).map(object => scopedAccess(plane, object));
  // To validate, kubectl would have the API server build its OpenAPI documents, which takes seconds.
  await apply(plane, [...(plane.scope ? [] : ofKinds(SHARED_KINDS)), ...access], "--validate=false");
  // In a cluster, Pepr's launcher does this.
  await plane.api("GET", `${CRDS}/peprstores.pepr.dev`).then(
    () => untilServed(plane, KINDS.PeprStore),
    () => installKinds(plane, ["PeprStore"]),
  );

  const configurations = objects.filter(({ kind }) => kind.endsWith("WebhookConfiguration"));
  const podOf = role =>
    objects.find(({ kind, metadata }) => kind === "Deployment" && metadata.labels["pepr.dev/controller"] === role).spec
      .template.spec;

  const environmentOf = role =>
    Object.fromEntries(podOf(role).containers[0].env.map(({ name, value }) => [name, value]));

  async function tokenOf(role, spec = {}) {
    const account = `/api/v1/namespaces/pepr-system/serviceaccounts/${scopedName(plane, podOf(role).serviceAccountName)}`;
    return (await plane.api("POST", `${account}/token`, { spec })).status.token;
  }

  return {
    objects,
    tokenOf,
    environmentOf,
    /** Starts the process of the "admission" or the "watcher" Deployment. */
    async start(role, env = {}, options = {}) {
      if (role === "watcher" && plane.scope)
        throw new Error("A watcher would repair the other files' objects: leave out `shared` in useCluster.");
      const KUBECONFIG = plane.writeKubeconfig(
        `${role}-${++started}.kubeconfig`,
        options.user ?? { token: await tokenOf(role) },
        (options.proxy ?? proxy)?.url,
      );
      const bundle = path.join(dist, gitops ? "gitops/pepr-lineage.cjs" : `pepr-${uuid}.js`);
      return startBundle(plane, bundle, { ...environmentOf(role), KUBECONFIG, ...env }, options);
    },
    /** Registers the manifest's webhooks, with only their address and their timeout changed. */
    async register({ urlOf }, ca = plane.tls.cert) {
      for (const { kind, metadata, webhooks } of configurations) {
        const clientConfig = { url: urlOf(kind.startsWith("Mutating") ? "mutate" : "validate"), caBundle: btoa(ca) };
        await setWebhooks(
          plane,
          kind,
          metadata.name,
          webhooks.map(webhook => ({ ...webhook, clientConfig, timeoutSeconds: WEBHOOK_TIMEOUT_SECONDS })),
        );
      }
    },
    async unregister() {
      for (const { kind, metadata } of configurations) await setWebhooks(plane, kind, metadata.name);
    },
  };
}
