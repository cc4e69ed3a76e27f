// The doubts `data` and `side-effects`: what a deletion would cost if the object were still wanted.
import { isKind, type GroupKind } from "../../../../object/identity";
import { CLAIM, CONFIG_MAP, POD, SECRET, VOLUME } from "../../../../object/kinds";
import { qualified, shellCommand } from "../../../print/format";
import { locate } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import type { DoubtGraph, RaisedDoubt } from "./doubt-graph";
import type { DoubtInputs } from "./inputs";

const SERVICE = { group: "", kind: "Service" };

/** Deleting one of these only removes it, and a saved copy brings it back. */
const PLAIN_KINDS: readonly GroupKind[] = [
  ...[SECRET, CONFIG_MAP, CLAIM, SERVICE, POD],
  { group: "", kind: "ServiceAccount" },
  { group: "networking.k8s.io", kind: "Ingress" },
  { group: "batch", kind: "Job" },
];

/** These only put deletions in order. */
const KUBERNETES_FINALIZERS = [
  "kubernetes.io/pvc-protection",
  "kubernetes.io/pv-protection",
  "batch.kubernetes.io/job-tracking",
  "foregroundDeletion",
  "orphan",
];

type Volumes = ReadonlyMap<string, ListedObject>;

/** Why the volume of a claim may not outlive it. Gives nothing if it is seen to. */
function riskToVolume({ name, namespace, details }: ListedObject, volumes: Volumes): string | undefined {
  if (!details?.volumeName) return "names no volume that could be retained";
  const volume = volumes.get(details.volumeName);
  if (!volume) return "has a volume whose reclaim policy could not be read";
  const { claim, reclaimPolicy = "(none)" } = volume.details?.volume ?? {};
  if (claim && (claim.name !== name || claim.namespace !== namespace)) return "names the volume of another claim";
  if (volume.terminating) return "has a volume that is being deleted";
  return reclaimPolicy === "Retain" ? undefined : `has a volume with the reclaim policy ${reclaimPolicy}`;
}

const RETAIN = JSON.stringify({ spec: { persistentVolumeReclaimPolicy: "Retain" } });

/** The command that makes a claim's volume outlive it, unless it has that policy already. */
export function retainCommand({ details }: ListedObject, volumes: Volumes): string | undefined {
  const name = details?.volumeName;
  if (!name || volumes.get(name)?.details?.volume?.reclaimPolicy === "Retain") return undefined;
  return shellCommand(["kubectl", "patch", `pv/${name}`, "-p", RETAIN]);
}

function* data(about: ListedObject, { volumes }: DoubtInputs["candidates"]): Iterable<RaisedDoubt> {
  if (isKind(about, VOLUME)) yield { type: "data", by: null, about, reason: it => `${it} is a volume` };
  const risk = isKind(about, CLAIM) && riskToVolume(about, volumes);
  const volume = volumes.get(about.details?.volumeName ?? "");
  if (risk) yield { type: "data", by: volume ? locate(volume) : null, about, reason: it => `${it} ${risk}` };
}

function* sideEffects(about: ListedObject, { content, listed }: DoubtInputs): Iterable<RaisedDoubt["reason"]> {
  if (!PLAIN_KINDS.some(kind => isKind(kind, about)))
    yield it => `${it} is of the kind ${qualified(about)}, whose deletion may do more than remove it`;
  // A finished Job's Pods hold nothing that could be saved.
  else if (!listed.has(about) && !isKind(about, POD)) yield it => `${it} would be deleted too, and is not listed`;

  const spec = content.specs.get(about);
  if (isKind(about, SERVICE) && (!spec || spec.type === "LoadBalancer"))
    yield it => `${it} ${spec ? "is" : "may be"} a LoadBalancer, whose address would be given up`;
  for (const finalizer of about.details?.finalizers ?? [])
    if (!KUBERNETES_FINALIZERS.includes(finalizer)) yield it => `${it} has the finalizer ${finalizer}`;
}

export function raiseCosts(graph: DoubtGraph, inputs: DoubtInputs): void {
  for (const about of inputs.members) {
    if (!graph.isDeleted(about)) continue;
    for (const doubt of data(about, inputs.candidates)) graph.raise(doubt);
    for (const reason of sideEffects(about, inputs)) graph.raise({ type: "side-effects", by: null, about, reason });
  }
}
