import { toWarning } from "../lineage/messages";
import { readNamespace } from "../lineage/scope";
import { validateNetworks, type Validation } from "../networks/validate";
import { messageOf } from "../object/json";
import { specOf } from "../object/object";
import type { Context } from "../runtime/context";
import type { AdmissionRequest } from "./request";

export type ValidateHandler = (request: AdmissionRequest) => Promise<Validation>;

/** The handler that checks a write's networks. An error of its own allows the write. */
export function createNetworksHandler({ cluster, settings, loggerFor }: Context): ValidateHandler {
  const log = loggerFor("networks");
  return async ({ kind, namespace, name, object, oldObject, delay }) => {
    const reader = cluster.reader(delay?.receivedAt);
    const found = await readNamespace({ namespace }, reader, settings);
    if ((found.status === "found" ? found : settings).mode !== "enforce") return { allowed: true, messages: [] };
    try {
      const validation = await validateNetworks(
        { ...kind, namespace, name, spec: specOf(object) },
        specOf(oldObject),
        reader,
        settings,
      );
      // A controller, such as CAPK, makes most VMs, and only its own log would have the warning.
      for (const message of validation.messages) log.warn({ namespace }, message);
      // A namespace that cannot be read may be in shadow mode.
      return found.status === "found" ? validation : { ...validation, allowed: true };
    } catch (error) {
      return { allowed: true, messages: [toWarning(`networks not checked: ${messageOf(error)}`)] };
    }
  };
}
