import { isRecord, text } from "../../../../object/json";
import type { LineageObject } from "../../../../object/object";
import type { Content } from "../../../source/content";
import { locate, type Located } from "../../../source/located";

/** The fields of an Ingress, the Gateway API, OpenShift, Traefik, Contour and Istio that hold a Service. */
const BACKEND_FIELD = /^(services?|serviceName|backendRefs?|to|alternateBackends|destination)$/;

/** The Services to which an object of any kind may send traffic. Too many is the safe side. */
export function backendsOf({ namespace }: LineageObject, { spec }: Content): Located[] {
  const found: Located[] = [];
  const pending: (readonly [field: string, json: unknown])[] = [["spec", spec]];
  for (const [field, json] of pending) {
    if (Array.isArray(json)) for (const item of json) pending.push([field, item]);
    if (isRecord(json)) for (const entry of Object.entries(json)) pending.push(entry);
    const reference = isRecord(json) ? json : { name: json };
    const [name, inHost] = text(reference.name ?? reference.host)?.split(".") ?? [];
    if (name && BACKEND_FIELD.test(field))
      found.push(
        locate({ group: "", kind: "Service", name, namespace: text(reference.namespace) ?? inHost ?? namespace }),
      );
  }
  return found;
}
