import { decoder, isTrue, textOrEmpty } from "../../object/decode";
import { KIND_ABSENT, type Failure } from "../../object/failure";
import { inLowerCase, type GroupKind } from "../../object/identity";
import { text } from "../../object/json";
import type { KubeClient } from "./client";
import { groupVersionPath, type Served } from "./paths";
import { toFailure } from "./reply";
import { SingleFlight } from "../single-flight";

export interface Discovered extends Served {
  readonly namespaced: boolean;
  readonly listable: boolean;
  /** The singular and the short names. */
  readonly aliases: readonly string[];
}

export type Resolution = { readonly status: "found"; readonly resource: Discovered } | typeof KIND_ABSENT | Failure;

/** A group's kinds, each at the first version that serves it, and what kept the list from being whole. */
export interface Group {
  readonly kinds: ReadonlyMap<string, Discovered>;
  readonly failure?: Failure | undefined;
}

const GROUP_NAME = /^(?=.{1,253}$)[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;

const decodeResourceList = decoder({
  resources: [
    {
      kind: textOrEmpty,
      name: textOrEmpty,
      singularName: textOrEmpty,
      shortNames: [textOrEmpty],
      namespaced: isTrue,
      verbs: [text],
    },
  ],
});
const decodeGroup = decoder({ preferredVersion: { version: text }, versions: [{ version: text }] });

function toResources(json: unknown, group: string, version: string): Discovered[] {
  return decodeResourceList(json)
    .resources.filter(({ name, verbs }) => verbs.includes("get") && !name.includes("/"))
    .map(({ kind, name, namespaced, singularName, shortNames, verbs }) => ({
      group,
      version,
      kind,
      plural: name,
      namespaced,
      listable: verbs.includes("list"),
      aliases: [singularName, ...shortNames].filter(Boolean),
    }));
}

const findKind = (group: Group | undefined, kind: string): Discovered | undefined =>
  group && (group.kinds.get(kind) ?? [...group.kinds.values()].find(served => inLowerCase(served).kind === kind));

/**
 * Finds a kind's plural, scope and a served version, one group at a time and only when asked. Metadata is the same at
 * every version, so the version that a reference names plays no part.
 */
export class Discovery {
  readonly #groups = new Map<string, Group>();
  readonly #flights = new SingleFlight<Group>();

  constructor(private readonly client: KubeClient) {}

  async resolve({ group, kind }: GroupKind): Promise<Resolution> {
    let resource = findKind(this.#groups.get(group), kind);
    if (resource) return { status: "found", resource };
    if (group !== "" && !GROUP_NAME.test(group)) return KIND_ABSENT;

    const loaded = await this.#flights.share(
      group,
      () => this.load(group),
      earlier => (findKind(earlier, kind) ? earlier : undefined),
    );
    resource = findKind(loaded, kind);
    return resource ? { status: "found", resource } : (loaded.failure ?? KIND_ABSENT);
  }

  /** Call when the server no longer knows a path that discovery gave. */
  forget(group: string): void {
    this.#groups.delete(group);
  }

  /** Reads a group afresh. */
  async load(group: string): Promise<Group> {
    const versions = group === "" ? ["v1"] : await this.#versions(group);
    if (!Array.isArray(versions)) return { kinds: new Map(), failure: versions };

    const kinds = new Map<string, Discovered>();
    let failure: Failure | undefined;
    const replies = versions.map(version => ({
      version,
      pending: this.client.request({ path: groupVersionPath(group, version) }),
    }));
    for (const { version, pending } of replies) {
      const reply = await pending;
      if (reply.status === "answered" && reply.code === 200) {
        for (const resource of toResources(reply.json, group, version))
          if (!kinds.has(resource.kind)) kinds.set(resource.kind, resource);
      } else if (reply.status === "failed" || reply.code !== 404) {
        failure ??= toFailure(reply);
      }
    }
    if (kinds.size > 0) this.#groups.set(group, { kinds });
    return { kinds, failure };
  }

  /** The preferred version first. */
  async #versions(group: string): Promise<string[] | Failure> {
    const reply = await this.client.request({ path: `/apis/${group}` });
    if (reply.status === "answered" && reply.code === 404) return [];
    if (reply.status === "failed" || reply.code !== 200) return toFailure(reply);
    const { preferredVersion, versions } = decodeGroup(reply.json);
    return [...new Set([preferredVersion, ...versions].flatMap(({ version }) => version ?? []))];
  }
}
