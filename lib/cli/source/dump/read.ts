// Hands over the objects of a dump's files, and says which parts could not be read.
import path from "node:path";
import { isEmpty } from "ramda";
import { groupKindOf } from "../../../object/object";
import { CliError } from "../../errors";
import type { Host } from "../../host";
import { count } from "../../print/format";
import { printMessage } from "../../print/terminal";
import { faultOf, mayHoldObjects } from "./check-object";
import { readEntries, type Entry, type TypeMeta } from "./documents";
import { UnreadableFile, type Input } from "./files";
import { ParseError } from "./fragment";
import { decodeText, readInputs } from "./inputs";
import { ToolText } from "./tool-text";

/** In a troubleshoot.sh bundle, some lists state no kind, and only a file's place tells what it holds. */
const TYPES = new Map(
  Object.entries<Record<string, string>>({
    v1: {
      configmaps: "ConfigMap",
      endpoints: "Endpoints",
      events: "Event",
      limitranges: "LimitRange",
      namespaces: "Namespace",
      nodes: "Node",
      pods: "Pod",
      pvcs: "PersistentVolumeClaim",
      pvs: "PersistentVolume",
      "resource-quota": "ResourceQuota",
      serviceaccounts: "ServiceAccount",
      services: "Service",
    },
    "apiextensions.k8s.io/v1": { "custom-resource-definitions": "CustomResourceDefinition" },
    "apps/v1": {
      daemonsets: "DaemonSet",
      deployments: "Deployment",
      replicasets: "ReplicaSet",
      statefulsets: "StatefulSet",
    },
    "batch/v1": { cronjobs: "CronJob", jobs: "Job" },
    "networking.k8s.io/v1": { ingress: "Ingress", "network-policy": "NetworkPolicy" },
    "policy/v1": { "pod-disruption-budgets": "PodDisruptionBudget" },
    "storage.k8s.io/v1": { "storage-classes": "StorageClass" },
  }).flatMap(([apiVersion, kinds]) =>
    Object.entries(kinds).map(([name, kind]) => [name, { apiVersion, kind }] as const),
  ),
);

const NO_OBJECTS =
  /^(auth-cani-list|image-pull-secrets|groups|resources\.json|pods\/logs\/|pod-disruption-budgets-info)/;

type BundleFile =
  | { readonly holds: "objects"; readonly type: TypeMeta | undefined }
  /** What the collector could not read. */
  | { readonly holds: "errors" }
  /** Its documents have no kind. Any folder may have that name, so one that does have a kind is still read. */
  | { readonly holds: "other things" };

function inSupportBundle(file: string): BundleFile {
  const place = /^.*\/cluster-resources\/(.+)$/.exec(path.resolve(file).replaceAll(path.sep, "/"))?.[1] ?? "";
  if (NO_OBJECTS.test(place)) return { holds: "other things" };
  if (/^([^/]+|custom-resources\/custom-resources)-errors\.json$/.test(place)) return { holds: "errors" };
  return { holds: "objects", type: TYPES.get(/^([^/]+)(\/[^/]+)?\.json$/.exec(place)?.[1] ?? "") };
}

export interface DumpHandlers {
  /** `namespace` is where the tool that wrote the object would put it, if it names none. */
  readonly onObject: (json: unknown, namespace: string | undefined, fault?: string) => void;
  /** A part of the input that may have held objects, and was not read. */
  readonly onUnread: (message: string) => void;
}

async function readFile(input: Input, handlers: DumpHandlers, onOther: (place: string) => void): Promise<void> {
  const content = inSupportBundle(input.name);
  let [firstFault, faults] = ["", 0];
  function onUnread(line: number, reason: string): void {
    if (faults++ === 0) firstFault = `${input.name}:${line}: ${reason}`;
  }
  const toolText = new ToolText(onUnread);

  function onEntry({ json, line }: Entry): void {
    const { message: fault, isMinor = true } = faultOf(json) ?? {};
    if (isMinor || !fault)
      return handlers.onObject(json, toolText.namespaceAt(line), fault && `${input.name}:${line}: ${fault}`);
    if (!input.found) throw new ParseError(line, fault);
    if (content.holds === "other things" && !groupKindOf(json).kind) return;
    if (content.holds === "errors") {
      if (!isEmpty(json)) onUnread(line, "the bundle's collector reported an error, so objects may be missing");
    } else if (mayHoldObjects(json)) onUnread(line, fault);
    else onOther(`${input.name}:${line}`);
  }

  try {
    const implied = content.holds === "objects" ? content.type : undefined;
    await readEntries(toolText.strip(decodeText(input.bytes)), { implied, onEntry, onUnread });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new UnreadableFile(input.name, `${input.name}:${error.line}: ${error.message}`);
  }
  if (faults > 0) handlers.onUnread(firstFault + (faults > 1 ? ` (and ${faults - 1} more in this file)` : ""));
}

/** Hands over each Kubernetes object in some files, folders and archives. A fault in a named file stops the command. */
export async function readDump(paths: readonly string[], host: Host, handlers: DumpHandlers): Promise<void> {
  let [firstOther, others] = ["", 0];
  function onOther(place: string): void {
    if (others++ === 0) firstOther = place;
  }
  await readInputs(paths, host, { onInput: input => readFile(input, handlers, onOther), onUnread: handlers.onUnread });
  if (others > 0)
    printMessage(host, "note", `skipped ${count(others, "document")} with no objects, first at ${firstOther}`);
}

/** The same for input of which every part matters: any fault stops the command. */
export const readObjects = (paths: readonly string[], host: Host, onObject: (json: unknown) => void): Promise<void> =>
  readDump(paths, host, {
    onObject,
    onUnread(message) {
      throw new CliError(message);
    },
  });
