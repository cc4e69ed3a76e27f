import { setFlagsFromString } from "node:v8";

// Pepr's packages leave little garbage as they load, so a full collection then only slows the start.
setFlagsFromString("--heap-growing-percent=500");

/** Node accepts none of these in NODE_OPTIONS. */
const V8_FLAGS = {
  admission: [
    // V8 would take some of a review's objects for long-lived, and they would keep the rest until a full collection.
    "--no-allocation-site-pretenuring",
    // With less room, the buffers of a burst of new connections start a full collection in the middle of it.
    "--heap-growing-percent=60",
  ],
  // The stores are most of its heap, and V8 would let that double before it collects garbage.
  watcher: ["--heap-growing-percent=10"],
};

export function tuneGarbageCollector(role: keyof typeof V8_FLAGS): void {
  for (const flag of V8_FLAGS[role]) setFlagsFromString(flag);
}
