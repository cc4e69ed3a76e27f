// An API server for a cluster of Kubernetes' full size, which etcd cannot hold on a small machine. Each object is
// computed from its number when it is asked for. It imitates only the requests that the module makes.
import { createHash } from "node:crypto";
import { once } from "node:events";
import http2 from "node:http2";
import { text } from "node:stream/consumers";
import { KINDS } from "../../harness/kinds.mjs";
import {
  applicationLabels,
  definition,
  DEFINITIONS,
  fluxLabels,
  helmAnnotations,
  labelled,
} from "../../harness/objects.mjs";
import { CHART_LABELS } from "./setup.mjs";

export const PODS_PER_NAMESPACE = 15;
const PATH = /^\/(?:api|apis\/([^/]+))(?:\/([^/]+))?(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?$/;
const CONTAINER_FIELDS = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`f:field${index}`, {}]));
const MANAGED_FIELDS = ["kube-controller-manager", "kubelet"].map(manager => ({
  manager,
  operation: "Update",
  fieldsV1: { "f:metadata": { "f:labels": { "f:app.kubernetes.io/name": {} } }, "f:spec": CONTAINER_FIELDS },
}));

const uidOf = (...parts) =>
  createHash("md5")
    .update(parts.join())
    .digest("hex")
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
const ownedBy = (kind, namespace, name) => [
  { apiVersion: "apps/v1", kind, name, uid: uidOf(KINDS[kind].plural, namespace, name), controller: true },
];

/** A namespace's objects by plural: two applications, each with a Deployment, and 15 Pods between them. */
function objectsOf(namespace) {
  const each = make => ["a", "b"].flatMap(application => make(`postgres-${application}`, application));
  const ofChart = (release, labels) => ({
    labels: { ...CHART_LABELS, ...fluxLabels(release, namespace), ...labels },
    annotations: helmAnnotations(release, namespace),
  });
  const pod = (release, application) => (_, index) => ({
    name: `${release}-5f7c8d9b46-x${index}k2q`,
    labels: { ...CHART_LABELS, ...labelled("Postgres", application) },
    ownerReferences: ownedBy("ReplicaSet", namespace, `${release}-5f7c8d9b46`),
  });
  return {
    namespaces: () => [{ name: namespace, namespace: undefined }],
    helmreleases: () => each((name, application) => ({ name, labels: applicationLabels("Postgres", application) })),
    applications: () => each(name => ({ name })),
    kustomizations: () => [{ name: "apps" }],
    deployments: () => each(name => ({ name, ...ofChart(name) })),
    replicasets: () =>
      each(release => ({
        name: `${release}-5f7c8d9b46`,
        labels: CHART_LABELS,
        annotations: helmAnnotations(release, namespace),
        ownerReferences: ownedBy("Deployment", namespace, release),
      })),
    pods: () =>
      each((release, application) => Array.from({ length: application === "a" ? 8 : 7 }, pod(release, application))),
    secrets: () =>
      each((release, application) => ({
        name: `${release}-credentials`,
        ...ofChart(release, labelled("Postgres", application, true)),
      })),
    helmStorage: () => each(name => ({ name: `sh.helm.release.v1.${name}.v1`, labels: { owner: "helm", name } })),
    services: () => each((name, application) => ({ name, ...ofChart(name, labelled("Postgres", application)) })),
    persistentvolumeclaims: () => [{ name: "data", ...ofChart("postgres-a", labelled("Postgres", "a")) }],
  };
}

const namespaceAt = index => `tenant-${String(index).padStart(5, "0")}`;

const itemsOf = (plural, namespace) =>
  (objectsOf(namespace)[plural]?.() ?? []).map(metadata => ({
    metadata: {
      namespace,
      uid: uidOf(plural, namespace, metadata.name),
      resourceVersion: "123456789",
      creationTimestamp: "2025-01-01T00:00:00Z",
      managedFields: MANAGED_FIELDS,
      ...metadata,
    },
  }));

/** Serves `namespaces` of them on loopback. `requests` and `patches` count what it is sent. */
export async function startLargeCluster(tls, namespaces) {
  const cluster = { requests: 0, patches: 0, pod: () => itemsOf("pods", namespaceAt(0))[0] };
  const hidden = new Set();
  const definitionWatches = new Set();
  const atVersion = (resourceVersion, all) =>
    all.map(one => ({ ...one, metadata: { ...one.metadata, resourceVersion } }));
  let definitions = atVersion("1", DEFINITIONS);

  /** The continue token is the number of the next namespace. */
  function list(plural, query, namespace) {
    const metadata = { resourceVersion: "123456789" };
    if (plural === "applicationdefinitions") return { metadata, items: definitions };
    const source = query.get("fieldSelector")?.startsWith("type=") ? "helmStorage" : plural;
    if (namespace) return { metadata, items: itemsOf(source, namespace) };
    // One selector asks for what is visible, and only the applications' Secrets are. The other takes all of Helm's storage.
    if (query.get("labelSelector")?.includes("tenantresource") && source !== "secrets") return { metadata, items: [] };
    const items = [];
    let next = Number(query.get("continue"));
    while (next < namespaces && items.length < Number(query.get("limit")))
      items.push(...itemsOf(source, namespaceAt(next++)));
    const isListed = ({ metadata }) =>
      !query.has("labelSelector") || !hidden.has(`${metadata.namespace}/${metadata.name}`);
    return {
      metadata: { ...metadata, continue: next < namespaces ? String(next) : undefined },
      items: items.filter(isListed),
    };
  }

  function watch(plural, query, response) {
    response.writeHead(200).write("");
    const timer = setTimeout(() => response.end(), query.get("timeoutSeconds") * 1000).unref();
    if (plural === "applicationdefinitions") definitionWatches.add(response);
    response.on("close", () => (clearTimeout(timer), definitionWatches.delete(response)));
  }

  function discover(group, version) {
    const rows = Object.values(KINDS).filter(({ apiVersion }) => apiVersion.replace(/\/?v\d\w*$/, "") === group);
    const resources = rows.map(({ kind, plural, global }) => ({
      kind,
      name: plural,
      namespaced: !global,
      verbs: ["get"],
    }));
    return version ? { resources } : { versions: [{ version: rows[0]?.apiVersion.split("/")[1] }] };
  }

  const announce = response => response.write(`${JSON.stringify({ type: "MODIFIED", object: definitions[0] })}\n`);
  /** Makes every application's Secret due to be hidden. */
  cluster.revoke = () => {
    definitions = [...atVersion("2", [definition("Postgres")]), ...definitions.slice(1)];
    for (const response of definitionWatches) if (!response.writableEnded) announce(response);
  };

  const server = http2.createSecureServer({ ...tls, maxSessionMemory: 1000 }, async (request, response) => {
    cluster.requests++;
    const { pathname, searchParams: query } = new URL(request.url, "https://127.0.0.1");
    const [, group = "", version, namespace, plural, name] = PATH.exec(pathname);
    const send = (code, json) => response.writeHead(code).end(JSON.stringify(json));
    const body = await text(request).catch(() => "{}");
    if (request.method === "POST") return send(201, {});
    if (request.method === "PATCH")
      return (hidden.add(`${namespace}/${name}`), cluster.patches++, send(200, JSON.parse(body)));
    if (!plural) return send(200, discover(group, version));
    if (query.has("watch")) return watch(plural, query, response);
    if (!name) return send(200, list(plural, query, namespace));
    const object = itemsOf(plural, namespace ?? name).find(({ metadata }) => metadata.name === name);
    return object ? send(200, object) : send(404, { details: { name } });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(cluster, { url: `https://127.0.0.1:${server.address().port}` });
}
