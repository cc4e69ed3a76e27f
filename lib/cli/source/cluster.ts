// A live cluster as a source.
import type { V1APIGroupList } from "@kubernetes/client-node";
import { once } from "ramda";
import { CachedObjects } from "../../cluster/cached-objects";
import { listDefinitions } from "../../cluster/definitions";
import { partsOf } from "../../cluster/secret-parts";
import { fetchObject, type Api } from "../../kube/client/fetch-object";
import { listAll, type Collection, type ListOptions, type Page } from "../../kube/client/list";
import { collectionPath } from "../../kube/client/paths";
import { toFailure } from "../../kube/client/reply";
import { NOT_HELM_STORAGE_SELECTOR } from "../../lineage/helm-storage";
import type { ClusterType } from "../../lineage/rules";
import { decoder, unchecked, type Decoder, type ShapeOf } from "../../object/decode";
import type { Failure } from "../../object/failure";
import { isKind, type GroupKind, type Identity } from "../../object/identity";
import { text } from "../../object/json";
import { CONFIG_MAP, DEFINITION, NAMESPACE, SECRET } from "../../object/kinds";
import { specOf, toObject } from "../../object/object";
import { MODULE, MODULE_NAMESPACE } from "../../settings/install";
import { indexDefinitions } from "../../visibility/definitions";
import type { ClusterApi } from "../connect/connect";
import { CliError, EXIT } from "../errors";
import type { Host } from "../host";
import { printMessage } from "../print/terminal";
import { isAllowed } from "./access-review";
import { contentOf } from "./content";
import { needsWholeObject, toDetails } from "./details";
import {
  deploymentNamed,
  readEnvironment,
  settingsFor,
  widestRules,
  type GetModuleObject,
  type SourceFlags,
  type SourceSettings,
} from "./settings";
import type { KnownKinds, ListedObject, ListQuery, Source } from "./source";

const CACHE_MS = 60_000;
/** Whole objects are large. */
const WHOLE_PAGE_SIZE = 100;

const decodeGroupList = decoder({ groups: [{ name: text }] } satisfies ShapeOf<V1APIGroupList>);

/** In the server's order of priority. */
export async function groupNames({ client }: Api): Promise<string[]> {
  const reply = await client.request({ path: "/apis" });
  if (reply.status === "failed" || reply.code !== 200)
    throw new CliError(`cannot list the cluster's kinds: ${toFailure(reply).detail}`, EXIT.unknown);
  return decodeGroupList(reply.json).groups.flatMap(({ name }) => name ?? []);
}

async function discoverKinds(api: Api, prefix = ""): Promise<KnownKinds> {
  const names = ["", ...(await groupNames(api))].filter(name => name.startsWith(prefix));
  const groups = await Promise.all(names.map(async name => ({ name, ...(await api.discovery.load(name)) })));
  return {
    kinds: groups.flatMap(({ kinds }) => [...kinds.values()]),
    unread: groups.flatMap(({ name, failure }) =>
      failure
        ? { group: name, message: `could not list the kinds of ${name || "the core group"} (${failure.detail})` }
        : [],
    ),
  };
}

/** Hands over the JSON of a kind's objects. A kind that the cluster lacks has none. */
export async function listKind(
  { client, discovery }: Api,
  kind: GroupKind,
  { namespace, pageSize, ...collection }: Omit<Collection, "path"> & Pick<ListQuery, "namespace"> & ListOptions,
  onPage: (page: Page) => void | Promise<void>,
): Promise<Failure | undefined> {
  const resolution = await discovery.resolve(kind);
  if (resolution.status !== "found") return resolution.status === "failed" ? resolution : undefined;
  const { resource } = resolution;
  const path = collectionPath(resource, resource.namespaced ? namespace : undefined);
  const listing = await listAll(client, { ...collection, path }, onPage, { pageSize });
  return listing.status === "failed" ? listing : undefined;
}

/** All of a small kind at once. */
export async function listDecoded<T>(
  api: Api,
  kind: GroupKind,
  decode: Decoder<T>,
  options: Parameters<typeof listKind>[2] = {},
): Promise<T[] | Failure> {
  const found: T[] = [];
  return (await listKind(api, kind, options, ({ items }) => void found.push(...items.map(decode)))) ?? found;
}

/** Metadata lacks a Secret's type, but a list can select by it. Without the right to list, it stays unknown. */
async function typeOf(api: ClusterApi, target: Identity): Promise<string | undefined> {
  for (const { type, fieldSelector } of partsOf(target)) {
    if (!fieldSelector) continue;
    const selected = { namespace: api.namespace, fieldSelector: `metadata.name=${target.name},${fieldSelector}` };
    const found = await listDecoded(api, target, unchecked, selected);
    if (Array.isArray(found) && found.length > 0) return type;
  }
  return undefined;
}

export function clusterSource(api: ClusterApi, chosen: SourceSettings): Source {
  const rules = widestRules(chosen);
  const objects = new CachedObjects(api, { ttlMs: CACHE_MS, rules });
  return {
    ...chosen,
    type: "cluster",
    unread: [],
    namespace: api.namespace,
    absent: "does not exist",
    reader: {
      get: query => objects.get(query),
      definitions: once(async () => {
        const listed = await listDefinitions(api.client);
        return Array.isArray(listed) ? indexDefinitions(listed) : listed;
      }),
    },
    uncached: () => clusterSource(api, chosen),
    lacksDefinition: () => false,
    lacksKind: () => false,
    async moduleMayRead(kind, verbs) {
      const resolved = chosen.installed && (await api.discovery.resolve(kind));
      if (resolved?.status !== "found") return undefined;
      const { group, plural: resource } = resolved.resource;
      const answers = await Promise.all(verbs.map(verb => isAllowed(api, MODULE, { verb, group, resource })));
      if (answers.includes(true)) return true;
      return answers.every(answer => answer === false) ? false : undefined;
    },
    covers: () => true,
    hasNamespace: async name =>
      (await objects.get({ namespace: "", target: { ...NAMESPACE, name }, freshness: "any" })).status !== "missing",
    kinds: prefix => discoverKinds(api, prefix),
    resolve: kind => api.discovery.resolve(kind),
    async named({ group, kind }, name) {
      const target = { group, kind, name };
      const fetched = await fetchObject(api, api.namespace, target);
      if (fetched.status !== "found") return fetched.status === "failed" ? fetched : [];
      return [toObject(fetched.json, rules.annotations, { ...target, type: await typeOf(api, target) })];
    },
    async list(kind, { namespace, spec, selector, details }, onObjects) {
      const whole = spec !== undefined || (details === true && needsWholeObject(kind));
      for (const { fieldSelector, type } of partsOf(kind)) {
        const read = (json: unknown): ListedObject => ({
          ...toObject(json, rules.annotations, { group: kind.group, kind: kind.kind, type }),
          spec: spec?.(specOf(json)),
          details: details ? toDetails(json, kind) : undefined,
        });
        const options = {
          namespace,
          whole,
          fieldSelector,
          labelSelector: selector?.text,
          pageSize: spec && WHOLE_PAGE_SIZE,
        };
        const failure = await listKind(api, kind, options, page =>
          onObjects(page.items.map(read), page.next ? page.remaining : 0),
        );
        if (failure) return failure;
      }
      return undefined;
    },
    search(kind, namespace, onContent) {
      const origin = { group: kind.group, kind: kind.kind };
      const options = {
        namespace,
        whole: !isKind(kind, SECRET),
        labelSelector: isKind(kind, CONFIG_MAP) ? NOT_HELM_STORAGE_SELECTOR : undefined,
      };
      return listKind(api, kind, options, ({ items }) => {
        for (const json of items) {
          const object = toObject(json, rules.annotations, origin);
          onContent(object, contentOf(json, object));
        }
      });
    },
  };
}

export const moduleObjects =
  (api: Api): GetModuleObject =>
  target =>
    fetchObject(api, MODULE_NAMESPACE, target, { whole: true });

/** Discovery is open to every user. In doubt it is Cozystack, whose definitions then give the cause. */
export const clusterTypeOf = async ({ discovery }: Api): Promise<ClusterType> =>
  (await discovery.resolve(DEFINITION)).status === "missing" ? "other" : "cozystack";

export async function openCluster(api: ClusterApi, flags: SourceFlags, host: Host): Promise<Source> {
  const get = moduleObjects(api);
  const deployment = await get(deploymentNamed(MODULE));
  if (deployment.status === "failed")
    printMessage(
      host,
      "note",
      `the installed module's settings could not be read (${deployment.cause}), so the defaults apply`,
    );
  const installed = deployment.status === "found" ? await readEnvironment(deployment.json, get) : undefined;
  return clusterSource(api, settingsFor(flags, host, await clusterTypeOf(api), installed));
}
