import type { kind } from "kubernetes-fluent-client";
import { isNil } from "ramda";
import { decoder, optional, unchecked, type ShapeOf } from "../../object/decode";
import { isRecord, text } from "../../object/json";

/** The Kubernetes client's parser throws on a fraction with a large suffix, such as 1.5Gi, and is slow to load. */
const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:[eE]([+-]?\d+)|([KMGTPE])i|([numkMGTPE]))?$/;

const POWERS_OF_TEN: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** A quantity times 10 to the power of `scale`, rounded up as the scheduler does. NaN if it is none. */
export function parseQuantity(json: unknown, scale = 0): number {
  const match = typeof json === "string" || typeof json === "number" ? QUANTITY.exec(String(json).trim()) : null;
  if (!match) return NaN;
  const [, digits = "", exponent, binary, decimal = ""] = match;
  // Shifting the exponent in the text is exact, where 1.1 * 1000 is not.
  const value = Number(`${digits}e${Number(exponent ?? POWERS_OF_TEN[decimal] ?? 0) + scale}`);
  const scaled = binary ? value * 1024 ** ("KMGTPE".indexOf(binary) + 1) : value;
  return Number.isFinite(scaled) && scaled >= 0 ? Math.ceil(scaled) : NaN;
}

/**
 * By resource: millicores for `cpu`, and whole units for the rest, so that sums are exact. `storage` is a claim's.
 * NaN stands for a quantity that could not be read.
 */
export type Requests = readonly (readonly [resource: string, amount: number])[];

const NO_QUANTITIES: ReadonlyMap<string, unknown> = new Map();
const quantities = (json: unknown): ReadonlyMap<string, unknown> =>
  isRecord(json) ? new Map(Object.entries(json)) : NO_QUANTITIES;
const RESOURCES = { requests: quantities, limits: quantities };
const CONTAINERS = [{ name: text, resources: RESOURCES, restartPolicy: text }] as const;
const IN_USE = { allocatedResources: quantities, resources: optional({ requests: quantities }) };
const STATUSES = [{ name: text, ...IN_USE }] as const;

const decodePod = decoder({
  spec: { containers: CONTAINERS, initContainers: CONTAINERS, overhead: quantities, resources: RESOURCES },
  status: {
    ...IN_USE,
    containerStatuses: STATUSES,
    initContainerStatuses: STATUSES,
    conditions: [{ type: text, reason: text }],
  },
} satisfies ShapeOf<kind.Pod>);

const decodeStorage = decoder({
  spec: { resources: { requests: { storage: unchecked } }, capacity: { storage: unchecked } },
});

type PodResources = ReturnType<typeof decodePod>;
type Container = PodResources["spec"]["containers"][number];
type ContainerStatus = PodResources["status"]["containerStatuses"][number];

function scheduledAmount({ spec, status }: PodResources, resource: string): number {
  const amount = (quantity: unknown): number =>
    isNil(quantity) ? 0 : parseQuantity(quantity, resource === "cpu" ? 3 : 0);
  // The API server copies a limit to a request that is absent; a manifest has not been through it.
  const requested = ({ resources }: Container): unknown =>
    resources.requests.get(resource) ?? resources.limits.get(resource);

  // While a container or a Pod is resized in place, it holds the larger of its old and new size, unless the new cannot be had.
  const infeasible = status.conditions.some(
    ({ type, reason }) => type === "PodResizePending" && reason === "Infeasible",
  );
  function resized(wanted: unknown, actual: Omit<ContainerStatus, "name"> | undefined): number {
    if (!actual?.resources) return amount(wanted);
    const inUse = [actual.resources.requests, actual.allocatedResources].map(map => amount(map.get(resource)));
    return Math.max(infeasible ? 0 : amount(wanted), ...inUse);
  }
  function held(container: Container): number {
    const isOwn = ({ name }: Pick<Container, "name">): boolean => name === container.name;
    return resized(
      requested(container),
      status.containerStatuses.find(isOwn) ?? status.initContainerStatuses.find(isOwn),
    );
  }

  // Each init container runs alone, but for the sidecars that started before it.
  let [sidecars, starting] = [0, 0];
  for (const container of spec.initContainers) {
    if (container.restartPolicy === "Always") sidecars += held(container);
    else starting = Math.max(starting, sidecars + amount(requested(container)));
  }
  const running = spec.containers.reduce((sum, container) => sum + held(container), sidecars);

  const asks = (container: Container): boolean => requested(container) !== undefined;
  const containersAsk = spec.containers.some(asks) || spec.initContainers.some(asks);
  const podLevel =
    spec.resources.requests.get(resource) ?? (containersAsk ? undefined : spec.resources.limits.get(resource));
  return (
    (podLevel === undefined ? Math.max(starting, running) : resized(podLevel, status)) +
    amount(spec.overhead.get(resource))
  );
}

/** What the scheduler reserves for a Pod. */
export function podRequests(json: unknown): Requests {
  const pod = decodePod(json);
  const { containers, initContainers, overhead } = pod.spec;
  const names = new Set(overhead.keys());
  for (const { resources } of [pod.spec, ...containers, ...initContainers]) {
    for (const name of resources.requests.keys()) names.add(name);
    for (const name of resources.limits.keys()) names.add(name);
  }
  return [...names].map(name => [name, scheduledAmount(pod, name)]);
}

/** What a claim requests, or a volume holds. */
export function storageRequests(json: unknown): Requests {
  const { resources, capacity } = decodeStorage(json).spec;
  return [["storage", parseQuantity(resources.requests.storage ?? capacity.storage ?? 0)]];
}
