// Whether an application of a deploy tool exists, by its own record. The objects that it left behind prove nothing.
import { once } from "ramda";
import {
  HELM_STORAGE_SELECTOR,
  isHelmStorage,
  isUninstalled,
  newestRevision,
  revisionOf,
} from "../../lineage/helm-storage";
import { RecordReader } from "../../lineage/records";
import { createRules } from "../../lineage/rules";
import type { Failure } from "../../object/failure";
import type { GroupKind } from "../../object/identity";
import { CONFIG_MAP, SECRET } from "../../object/kinds";
import { getOrAdd } from "../../object/maps";
import { parseLabelSelector } from "../source/label-selector";
import type { ListedObject, ListQuery, Source } from "../source/source";
import type { Application } from "./application";

export type RecordState =
  | { readonly status: "exists"; readonly record: ListedObject }
  | { readonly status: "gone"; readonly lookedAt: string; readonly namespace: string }
  | { readonly status: "unchecked" };

const UNCHECKED = { status: "unchecked" } as const;

/** The objects of one kind, by name. */
type Index = ReadonlyMap<string, readonly ListedObject[]>;

function indexBy(objects: readonly ListedObject[], keyFor: (object: ListedObject) => string): Index {
  const index = new Map<string, ListedObject[]>();
  for (const object of objects) getOrAdd(index, keyFor(object), () => []).push(object);
  return index;
}

const recordKey = (namespace: string | null | undefined, name = ""): string => `${namespace ?? ""}/${name}`;

const releaseOf = (storage: ListedObject | undefined): string => revisionOf(storage?.name ?? "")?.release ?? "";

/** A tracking id leaves out the namespace in which Argo CD itself runs. */
const isBesideController = ({ namespace, details }: ListedObject): boolean =>
  (details?.controllerNamespace ?? namespace) === namespace;

export class Records {
  /** Why some applications could not be checked, each once. With a failure, they may be there and were not readable. */
  readonly limits = new Map<string, Failure | undefined>();
  /** Where Applications were found that inherited labels are not looked for. */
  readonly otherArgoCdNamespaces = new Set<string>();
  readonly #indexes = new Map<string, Promise<Index | Failure>>();
  readonly #byLocations = new Map<string, Index>();

  constructor(
    private readonly source: Source,
    /** Where to look for Helm's storage. Absent for every namespace. */
    private readonly namespace: string | undefined,
  ) {}

  /** The Applications, Kustomizations or HelmReleases of every namespace. Each kind is listed once. */
  byName(kind: GroupKind): Promise<Index | Failure> {
    return getOrAdd(this.#indexes, kind.kind, async () => {
      const records = await this.#list(kind, { details: true });
      return Array.isArray(records) ? indexBy(records, ({ name }) => name) : records;
    });
  }

  /** For an application of one of the `DEPLOYER_ROOTS`. */
  stateOf(application: Application): Promise<RecordState> {
    return application.root === "helm" ? this.#helmRelease(application) : this.#customResource(application);
  }

  async #customResource(application: Application): Promise<RecordState> {
    const { source } = this;
    const plural = `${application.kind}s`;
    const index = await this.byName(application);
    if ("status" in index) return this.#limit(`could not list ${plural} (${index.detail})`, index);
    if (index.size === 0) return this.#limit(`the ${source.type} has no ${plural} at all`);

    const argocdNamespace = await this.#argocdNamespace();
    const fitting = application.namespace
      ? (this.#byLocation(application, index).get(recordKey(application.namespace, application.name)) ?? [])
      : (index.get(application.name) ?? []).filter(isBesideController);
    const record = fitting.find(({ namespace }) => namespace === argocdNamespace) ?? fitting[0];
    if (
      record?.namespace &&
      !application.namespace &&
      record.namespace !== argocdNamespace &&
      application.root === "argocd"
    )
      this.otherArgoCdNamespaces.add(record.namespace);
    if (record) return { status: "exists", record };

    const [any] = index.values();
    const home = application.namespace ?? any?.[0]?.details?.controllerNamespace ?? argocdNamespace;
    // Where even the namespace is unknown, the objects were most likely deployed from another cluster.
    if (!source.covers(application, home) || !(await source.hasNamespace(home)))
      return this.#limit(`the ${source.type} has no ${plural} in namespace ${home}`);
    return { status: "gone", lookedAt: `the ${plural} in ${home}`, namespace: home };
  }

  /** Each tenant may have a Kustomization of the same name. */
  #byLocation(kind: GroupKind, byName: Index): Index {
    return getOrAdd(this.#byLocations, kind.kind, () =>
      indexBy([...byName.values()].flat(), one => recordKey(one.namespace, one.name)),
    );
  }

  /** The newest revision of each Helm release that is not uninstalled, by the release's name. */
  readonly installedReleases = once(async (): Promise<Index | Failure> => {
    const storage = await this.#helmStorage();
    if ("status" in storage) return storage;
    const newest = [...storage.values()].flatMap(revisions => newestRevision(releaseOf(revisions[0]), revisions) ?? []);
    return indexBy(
      newest.filter(one => !isUninstalled(one)),
      releaseOf,
    );
  });

  /** Where the module looks. Empty if that cannot be told. */
  readonly #argocdNamespace = once(async (): Promise<string> => {
    const found = await new RecordReader(this.source.reader, createRules(this.source.settings)).argocdNamespace();
    return typeof found === "string" ? found : "";
  });

  async #helmRelease({ namespace, name }: Application): Promise<RecordState> {
    const index = await this.#helmStorage();
    if ("status" in index) return this.#limit(`could not list Helm's storage (${index.detail})`, index);

    const record = newestRevision(name, index.get(recordKey(namespace, name)) ?? []);
    if (record && !isUninstalled(record)) return { status: "exists", record };
    if (!record && !this.source.covers(SECRET, namespace ?? ""))
      return this.#limit("the dump lacks the Secrets in which Helm stores some releases");
    return { status: "gone", lookedAt: `Helm's storage in ${namespace ?? ""}`, namespace: namespace ?? "" };
  }

  readonly #helmStorage = once(async (): Promise<Index | Failure> => {
    const { namespace } = this;
    const secrets = await this.#list(SECRET, { namespace }, isHelmStorage);
    if (!Array.isArray(secrets)) return secrets;
    const configMaps = await this.#list(
      CONFIG_MAP,
      { namespace, selector: parseLabelSelector(HELM_STORAGE_SELECTOR) },
      isHelmStorage,
    );
    if (!Array.isArray(configMaps)) return configMaps;
    return indexBy([...secrets, ...configMaps], one => recordKey(one.namespace, releaseOf(one)));
  });

  async #list(
    kind: GroupKind,
    query: ListQuery,
    keep: (object: ListedObject) => boolean = () => true,
  ): Promise<ListedObject[] | Failure> {
    const found: ListedObject[] = [];
    return (
      (await this.source.list(kind, query, objects => Promise.resolve(void found.push(...objects.filter(keep))))) ??
      found
    );
  }

  #limit(why: string, failure?: Failure): RecordState {
    this.limits.set(why, failure);
    return UNCHECKED;
  }
}
