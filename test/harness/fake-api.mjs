// An API server behind the real client, for tests that move the clock, which a real server would not follow.
import { PassThrough } from "node:stream";
import { mergeDeepRight, omit } from "ramda";
import { parseLabelSelector } from "../../lib/cli/source/label-selector";
import { KubeClient } from "../../lib/kube/client/client";
import { collectionPath, crdOf, KINDS, rowOf } from "./kinds.mjs";

const answer = (code, json) => ({ code, text: JSON.stringify(json) });
const LIMITS = { limits: { total: 48, perFlow: 16 } };
const PATH = /^\/(?:api|apis\/([^/]+))(?:\/([^/]+))?(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?$/;

function matcher(query) {
  const selector = parseLabelSelector(query.get("labelSelector") ?? undefined);
  const terms = [...(query.get("fieldSelector") ?? "").matchAll(/([^,!=]+)(!?=)([^,]+)/g)];
  return object => {
    const fields = { type: object.type ?? "Opaque", "metadata.namespace": object.metadata.namespace };
    return (
      (selector?.matches(object.metadata.labels ?? {}) ?? true) &&
      terms.every(([, field, operator, value]) => (fields[field] === value) === (operator === "="))
    );
  };
}

const merge = (object, patch) =>
  JSON.parse(JSON.stringify(mergeDeepRight(object, patch)), (_, value) => value ?? undefined);

/** The managedFields of labels: a writer takes those that it changes. An object stored without any never gets them. */
function withManagedFields(object, old, manager) {
  if (old && !old.metadata.managedFields) return object;
  const [before, after] = [old?.metadata.labels ?? {}, object.metadata.labels ?? {}];
  const changed = Object.keys({ ...before, ...after }).filter(key => before[key] !== after[key]);
  const fieldsOf = keys => keys.map(key => `f:${key}`);
  const managers = { [manager]: {} };
  for (const entry of old?.metadata.managedFields ?? [])
    managers[entry.manager] = omit(fieldsOf(changed), entry.fieldsV1["f:metadata"]["f:labels"]);
  for (const field of fieldsOf(changed.filter(key => key in after))) managers[manager][field] = {};
  const managedFields = Object.entries(managers).map(([name, labels]) => ({
    manager: name,
    fieldsV1: { "f:metadata": { "f:labels": labels } },
  }));
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

/**
 * `fault(request)` may give "hang" or a status code, for reads, writes and new watches alike. A request hangs for as
 * long as the fault would give that for it. With "lost" it is never answered.
 * `delay(request)` may give the ms for which its answer is on the way.
 * `lagMs` is how late the watches bring each event.
 * `put` and `patch` store an object as it is. `create` and `update` are a client's writes: they keep managedFields,
 * and then pass through `admit(object, oldObject)`, so that no manager lists a label that it adds.
 */
export function fakeApi(clock) {
  const objects = new Map();
  const history = [];
  const watches = new Set();
  const keyOf = object => `${collectionPath(rowOf(object), object.metadata.namespace)}/${object.metadata.name}`;
  const api = {
    requests: [],
    events: [],
    absentKinds: new Set(),
    pings: true,
    lagMs: 0,
    fault: () => undefined,
    admit: object => object,
  };

  function record(type, object) {
    object.metadata.resourceVersion = String(history.length + 1);
    const before = objects.get(keyOf(object));
    if (type === "DELETED") objects.delete(keyOf(object));
    else objects.set(keyOf(object), object);
    history.push({ type, object, before });
    const open = [...watches];
    const deliver = () => open.forEach(watch => watch.send({ type, object, before }));
    if (api.lagMs) clock.after(api.lagMs, deliver);
    else deliver();
    return object;
  }
  api.get = object => objects.get(keyOf(object));
  api.all = () => [...objects.values()];
  api.put = object => {
    const born = { uid: `uid-${history.length + 1}`, creationTimestamp: new Date(clock.date()).toISOString() };
    return record(api.get(object) ? "MODIFIED" : "ADDED", { ...object, metadata: { ...born, ...object.metadata } });
  };
  api.patch = (object, patch) => api.put(merge(api.get(object), patch));
  api.create = async (object, manager) => api.put(await api.admit(withManagedFields(object, undefined, manager)));
  api.update = async (object, patch, manager) => {
    const old = api.get(object);
    const merged = merge(old, patch);
    const admitted = await api.admit(withManagedFields(merged, old, manager), old);
    if (merged.metadata.resourceVersion !== api.get(object)?.metadata.resourceVersion)
      throw Object.assign(new Error("the object has been modified"), { status: 409 });
    return admitted === old ? old : api.put(admitted);
  };
  api.remove = object => record("DELETED", structuredClone(api.get(object)));
  /** Serves a kind that was absent, and stores its CRD. */
  api.install = alias => (api.absentKinds.delete(KINDS[alias].kind), api.put(crdOf(alias)));
  /** As after an etcd restore: versions start again, and a watch from a version of the future waits in silence. */
  api.restore = () => ((history.length = 0), api.dropWatches());
  /** The watches that are open now neither deliver nor end. */
  api.silence = () => watches.forEach(watch => watch.silence());
  api.dropWatches = () => watches.forEach(watch => watch.close(new Error("dropped")));

  function route(path) {
    const { pathname, searchParams: query } = new URL(path, "https://api.invalid");
    const [, group = "", version, namespace, plural, name] = PATH.exec(pathname);
    const rows = Object.values(KINDS).filter(
      ({ apiVersion, kind }) =>
        (group ? apiVersion.startsWith(`${group}/`) : apiVersion === "v1") && !api.absentKinds.has(kind),
    );
    const row = rows.find(candidate => candidate.plural === plural);
    const matches = matcher(query);
    const selects = object =>
      object.kind === row.kind &&
      object.apiVersion === row.apiVersion &&
      (!namespace || object.metadata.namespace === namespace) &&
      matches(object);
    return { pathname, query, version, plural, name, rows, row, selects };
  }

  function serve({ path, method, body: text }) {
    const body = text && JSON.parse(text);
    const { pathname, query, version, plural, name, rows, row, selects } = route(path);
    if (method === "POST") return (api.events.push(body), answer(201, {}));
    if (!version)
      return answer(200, { versions: rows.map(({ apiVersion }) => ({ version: apiVersion.split("/")[1] })) });
    if (!plural) {
      const served = rows.filter(({ apiVersion }) => apiVersion.endsWith(version));
      const resources = served.map(({ kind, plural, global }) => ({
        kind,
        name: plural,
        namespaced: !global,
        verbs: ["get"],
      }));
      return answer(200, { resources });
    }
    if (!row) return answer(404, {});
    if (!name) {
      const last = query.get("continue") ?? "";
      const keys = [...objects.keys()].filter(key => key > last && selects(objects.get(key))).sort();
      const page = keys.slice(0, Number(query.get("limit")));
      const metadata = {
        resourceVersion: String(history.length),
        continue: page.length < keys.length ? page.at(-1) : "",
      };
      return answer(200, { metadata, items: page.map(key => objects.get(key)) });
    }
    const object = objects.get(pathname);
    if (!object) return answer(404, { details: { name } });
    if (method === "GET") return answer(200, object);
    const { resourceVersion = object.metadata.resourceVersion, uid } = body.metadata;
    if (resourceVersion !== object.metadata.resourceVersion || uid !== object.metadata.uid) return answer(409, {});
    return api.update(object, body, query.get("fieldManager")).then(
      updated => answer(200, updated),
      error => (error.status ? answer(error.status, {}) : Promise.reject(error)),
    );
  }

  function watch({ path }, body) {
    const { query, row, selects } = route(path);
    if (!row) return answer(404, {});
    const from = Number(query.get("resourceVersion"));
    const stream = {
      send({ type, object, before }) {
        if (!watches.has(stream) || Number(object.metadata.resourceVersion) <= from) return;
        if (selects(object)) body.write(`${JSON.stringify({ type, object })}\n`);
        else if (before && selects(before)) body.write(`${JSON.stringify({ type: "DELETED", object })}\n`);
      },
      silence: () => (cancel(), (stream.send = () => {})),
      close: reason => (watches.delete(stream), cancel(), reason ? body.destroy(reason) : body.end()),
    };
    const cancel = clock.after(query.get("timeoutSeconds") * 1000, () => stream.close());
    body.on("close", () => (watches.delete(stream), cancel()));
    watches.add(stream);
    history.slice(from).forEach(stream.send);
    return { code: 200 };
  }

  /** Takes the place of a connection. `open` has a function that fails each request under way. */
  function send(open, request, listener) {
    const body = new PassThrough().on("error", () => {}).on("close", () => open.delete(fail));
    let cancelTimer = () => {};
    const abort = reason => (cancelTimer(), body.destroy(reason));
    const fail = error => (abort(error), listener.onError(error, false));
    const sleep = ms => new Promise(resolve => (cancelTimer = clock.after(ms, resolve)));
    async function respond() {
      let fault = api.fault(request);
      for (; fault === "hang"; fault = api.fault(request)) await sleep(500);
      if (fault === "lost") return;
      const { code, text } = fault ? answer(fault, {}) : await (request.watch ? watch(request, body) : serve(request));
      const delayMs = api.delay?.(request);
      if (delayMs && !body.destroyed) await sleep(delayMs);
      if (body.destroyed) return;
      listener.onResponse({ code, body, isWhole: () => true });
      if (text) body.end(text);
    }
    open.add(fail);
    api.requests.push(request);
    queueMicrotask(respond);
    return abort;
  }

  api.createClient = options => {
    const open = new Set();
    let closed = false;
    const transport = { ...LIMITS, usable: true, send: (request, listener) => send(open, request, listener) };
    const drop = () => open.forEach(fail => fail(new Error("the connection was closed")));
    const connection = {
      pings: api.pings,
      peek: () => (closed ? undefined : transport),
      get: () => Promise.reject(new Error("the client is closed")),
      drop,
      close: () => ((closed = true), drop()),
    };
    const access = { server: new URL("https://api.invalid"), load: async () => ({ headers: {}, tls: {} }) };
    return new KubeClient(access, { timeoutMs: 2500, ...options, clock, connection });
  };
  return api;
}
