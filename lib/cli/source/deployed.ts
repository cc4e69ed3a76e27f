// What an Argo CD Application or a Flux Kustomization says that it deploys.
import { partition } from "ramda";
import { decoder, isTrue, optional, textOrEmpty } from "../../object/decode";
import { text } from "../../object/json";
import { locationKey } from "./located";

/** The objects are given by `locationKey`. */
export interface Deployed {
  readonly objects: readonly string[];
  /** What it still tracks, though its source no longer has it. */
  readonly toPrune: readonly string[];
  /** Whether it has compared its source with the cluster. If not, it may want more than `objects`. */
  readonly complete: boolean;
  /** Where it puts an object that names no namespace. */
  readonly targetNamespace: string | undefined;
  /** It could not read or apply its source. */
  readonly failing: boolean;
}

const decodeApplication = decoder({
  spec: { destination: { namespace: text, server: text, name: text } },
  status: {
    sync: { status: text },
    resources: [
      {
        group: textOrEmpty,
        kind: textOrEmpty,
        namespace: text,
        name: textOrEmpty,
        status: text,
        hook: isTrue,
        requiresPruning: isTrue,
      },
    ],
  },
});

const THIS_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default(\.svc(\.cluster\.local)?)?(:443)?\/?)$/;

/** What it has in another cluster proves nothing here. It may be this one under another address, so `objects` stays. */
const inOtherCluster = (objects: readonly string[]): Deployed => ({
  objects,
  toPrune: [],
  complete: false,
  targetNamespace: undefined,
  failing: false,
});

export function deployedByApplication(json: unknown): Deployed {
  const { spec, status } = decodeApplication(json);
  const failing = status.sync.status === "Unknown";
  // Argo CD also sets requiresPruning on a hook that has finished, and on everything when it cannot read its source.
  const [toPrune, objects] = partition(
    one => one.requiresPruning && one.status === "OutOfSync" && !one.hook && !failing,
    status.resources,
  );
  const destination = spec.destination.server || spec.destination.name;
  if (destination && !THIS_CLUSTER.test(destination)) return inOtherCluster(objects.map(locationKey));
  return {
    objects: objects.map(locationKey),
    toPrune: toPrune.map(locationKey),
    complete: !failing && (status.sync.status !== undefined || status.resources.length > 0),
    targetNamespace: spec.destination.namespace,
    failing,
  };
}

const decodeKustomization = decoder({
  spec: { targetNamespace: text, kubeConfig: Boolean },
  status: { conditions: [{ type: text, status: text }], inventory: optional({ entries: [{ id: textOrEmpty }] }) },
});

/** `NAMESPACE_NAME_GROUP_KIND`, with `__` for a colon in a name. */
function inventoryKey(id: string): string {
  const [namespace, ...rest] = id.split("_");
  const [group = "", kind = ""] = rest.slice(-2);
  return locationKey({ namespace, group, kind, name: rest.slice(0, -2).join("_").replaceAll("__", ":") });
}

export function deployedByKustomization(json: unknown): Deployed {
  const { spec, status } = decodeKustomization(json);
  const ready = status.conditions.find(({ type }) => type === "Ready")?.status ?? "True";
  const objects = status.inventory?.entries.map(({ id }) => inventoryKey(id)) ?? [];
  if (spec.kubeConfig) return inOtherCluster(objects);
  return {
    objects,
    toPrune: [],
    // Flux writes the inventory after it has applied everything.
    complete: ready === "True" && status.inventory !== undefined,
    targetNamespace: spec.targetNamespace,
    failing: ready === "False",
  };
}
