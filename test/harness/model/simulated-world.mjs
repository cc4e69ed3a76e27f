import { simulate } from "../simulation.mjs";
import { MODEL_SETTINGS } from "./oracle.mjs";

const SWEEP_SECONDS = 120;
/** Repair's promise, after a change that it watches or the end of an outage. */
const PROMISE_MS = 10_000;

/** The module on a fake API server and a manual clock, where its time limits can be held to the millisecond. */
export function simulatedWorld() {
  // Copies outlive a sweep, so their expiry cannot cover for a change that was missed.
  const simulation = simulate(
    { ...MODEL_SETTINGS, LINEAGE_SWEEP_SECONDS: String(SWEEP_SECONDS), LINEAGE_CACHE_TTL_SECONDS: "3600" },
    { stopWithTest: false },
  );
  const { api, clock } = simulation;
  api.admit = simulation.admit;
  void simulation.startAdmission();
  let repair = simulation.startRepair();

  /** Admission may wait on the clock. */
  async function finish(write) {
    let done = false;
    void write.catch(() => {}).then(() => (done = true));
    for (await clock.advance(0); !done; ) await clock.advance(50);
    return write;
  }

  const { draft, namespace } = simulation.namespace("tenant");
  return {
    suffix: "",
    events: api.events,
    stop: simulation.stop,
    draft,
    namespace,
    argocd: simulation.namespace("argocd").name,
    create: object => finish(api.create(object, "operator")),
    patch: (object, patch) => finish(api.update(object, patch, "operator")),
    get: api.get,
    remove: api.remove,
    wait: clock.advance,
    dropWatches: api.dropWatches,
    failReads(test) {
      api.fault = ({ method, path }) => method === "GET" && test(path) && 503;
    },
    restartRepair() {
      repair.stop();
      repair = simulation.startRepair();
    },
    async settle(check, { sweep }) {
      await clock.advance(PROMISE_MS + (sweep ? SWEEP_SECONDS * 1000 : 0));
      await check();
    },
  };
}
