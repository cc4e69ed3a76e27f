import { LineageCapability } from "../lib/pepr/capability";
import { requestPatchRights } from "../lib/pepr/finalizer-binding";
import type { Runtime } from "../lib/pepr/runtime";
import { createWatcher } from "../lib/repair/watcher";

/** Labels what admission missed, and keeps tenant visibility in line with the definitions. */
export class Repair extends LineageCapability {
  constructor(runtime: Runtime) {
    super(runtime, "repair", "Repairs missing and outdated lineage labels");
    if (runtime.building) for (const kind of runtime.settings.kinds) requestPatchRights(this, kind);
    if (runtime.watches && runtime.settings.repair !== "off") runtime.add(createWatcher(runtime.context));
  }
}
