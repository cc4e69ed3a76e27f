import { onTestFinished } from "vitest";
import { setMaxListeners } from "node:events";
import { createMutateHandler } from "../../lib/admission/handler";
import { decodeRequest } from "../../lib/admission/request";
import { createWatcher } from "../../lib/repair/watcher";
import { createContext } from "../../lib/runtime/context";
import { manualClock } from "./clock.mjs";
import { fakeApi } from "./fake-api.mjs";
import { chains, DEFINITIONS, manifest } from "./objects.mjs";
import { sample } from "./metrics.mjs";
import { reviewOf } from "./tenant.mjs";

const LABELLED_KINDS = ["Pod", "Secret", "Service", "PersistentVolumeClaim", "Ingress", "WorkloadMonitor"];

/** Admission and repair as they are wired in the module, each with its own cache, on a clock that the test moves. */
export function simulate(environment = {}, { stopWithTest = true } = {}) {
  const clock = manualClock();
  const api = fakeApi(clock);
  const logs = [];
  const log = (...line) => logs.push(JSON.stringify(line));
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  // The hook keeps the whole simulation in memory until the test ends.
  if (stopWithTest) onTestFinished(() => stop.abort());
  const newContext = options =>
    createContext({
      ...options,
      environment,
      clock,
      loggerFor: () => ({ debug() {}, info: log, warn: log, error: log }),
      createClient: api.createClient,
    });
  const context = newContext();
  const handle = createMutateHandler(context);
  DEFINITIONS.forEach(api.put);

  /** The object as admission would store it, with the warnings as a hidden `warnings`. */
  async function admit(object, oldObject) {
    if (!LABELLED_KINDS.includes(object.kind)) return object;
    const { patch, warnings } = await handle(decodeRequest(reviewOf(object, oldObject).request));
    const result = structuredClone(object);
    for (const { path, value } of patch) {
      const keys = path
        .split("/")
        .slice(1)
        .map(key => key.replaceAll("~1", "/"));
      const parent = keys.slice(0, -1).reduce((inner, key) => inner[key], result);
      if (value === undefined) delete parent[keys.at(-1)];
      else parent[keys.at(-1)] = value;
    }
    return Object.defineProperty(result, "warnings", { value: warnings });
  }

  /** `create` stores an object without admission. */
  function namespace(name, labels) {
    const draft = (alias, objectName, options) => manifest(alias, name, objectName, options);
    const create = (...args) => api.put(draft(...args));
    return {
      name,
      namespace: create("Namespace", name, { labels }),
      draft,
      create,
      ...chains(create, name),
      admit: (...args) => admit(draft(...args)),
    };
  }

  return {
    clock,
    api,
    logs,
    admit,
    namespace,
    context,
    stop: () => stop.abort(),
    startAdmission: () => context.cluster.start(stop.signal),
    startRepair(options) {
      const own = newContext(options);
      const ownStop = new AbortController();
      setMaxListeners(0, ownStop.signal);
      stop.signal.addEventListener("abort", () => ownStop.abort());
      const stopped = Promise.all([own.cluster.start(ownStop.signal), createWatcher(own).start(ownStop.signal)]);
      const metric = async (name, labels) => sample(await own.metrics.page(), `pepr_lineage_${name}`, labels);
      return { cluster: own.cluster, metric, stopped, stop: () => ownStop.abort() };
    },
  };
}
