import type { Query } from "../../../lineage/reader";
import { decoder, textOrEmpty } from "../../../object/decode";
import { inLowerCase, isKind, isSame, keyOf, type GroupKind, type Identity } from "../../../object/identity";
import { isRecord, strings } from "../../../object/json";
import { CONFIG_MAP, CRD, DEFINITION, LABELLED_KINDS, NAMESPACE, POD, SECRET } from "../../../object/kinds";
import { specOf, toObject, type LineageObject } from "../../../object/object";
import { MODULE, MODULE_NAMESPACE } from "../../../settings/install";
import { toDefinition, type Definition } from "../../../visibility/definitions";
import { contentOf } from "../content";
import { toDetails } from "../details";
import { deploymentNamed } from "../settings";
import type { KnownKind, ListedObject, OnContent } from "../source";
import { createCompactor, pack, unpack, type Packed } from "./compact";
import { decodeCrd, isClusterScoped, namesOf, type CustomKind } from "./kinds";

/** A declared link takes the value for a name. */
const LONGEST_NAME = 253;

interface Stored {
  object: ListedObject;
  /** No link reads a Pod's. */
  readonly spec: Packed;
  readonly content: Packed;
  /** Those that a link may need, once the dump's own settings are known. */
  otherAnnotations: Packed;
}

interface OfKind {
  readonly kind: GroupKind;
  /** That of its first object. */
  readonly version: string;
  /** By namespace and name. */
  objects: Map<string, Stored>;
  /** Those in which it has an object. A cluster-scoped kind has only `undefined`. */
  namespaces: Set<string | undefined>;
  /** How many named no namespace, and were put in the fallback. */
  defaulted: number;
}

const decodeMetadata = decoder({
  apiVersion: textOrEmpty,
  metadata: { generateName: textOrEmpty, annotations: strings },
});

const kindKey = ({ group, kind }: GroupKind): string => `${group}/${kind}`;
const objectKey = (namespace: string | undefined, name: string): string => [namespace ?? "", name].join("/");

const withSpec = ({ object, spec }: Stored, pick: Query["spec"]): ListedObject =>
  pick ? { ...object, spec: pick(unpack(spec)) } : object;

/** What lineage needs of a dump's objects. Of two copies of an object, the later counts. */
export class DumpStore {
  readonly definitions = new Map<string, Definition>();
  /** The whole Deployments and ConfigMaps that may hold the module's settings. */
  readonly moduleObjects = new Map<string, unknown>();
  /** How many objects came twice, with different metadata. */
  conflicts = 0;
  readonly #kinds = new Map<string, OfKind>();
  readonly #inLowerCase = new Map<string, OfKind>();
  readonly #customKinds = new Map<string, CustomKind>();
  readonly #faults = new Map<string, string>();
  readonly #compact = createCompactor();

  constructor(
    private readonly annotations: ReadonlySet<string>,
    private readonly fallbackNamespace: string,
    private readonly withContent: boolean,
  ) {}

  add(json: unknown, impliedNamespace: string | undefined, fault?: string): void {
    const read = toObject(json, this.annotations);
    const { apiVersion, metadata } = decodeMetadata(json);
    const { generateName, annotations } = metadata;
    const ofKind = this.#ofKind(read, apiVersion);
    const object = this.#compact({
      ...read,
      name: read.name || generateName,
      namespace: this.#namespaceOf(read, impliedNamespace, ofKind),
      details: toDetails(json, read),
    });
    if (isKind(object, DEFINITION)) this.definitions.set(object.name, toDefinition(structuredClone(json)));
    if (
      object.namespace === MODULE_NAMESPACE &&
      (isKind(object, CONFIG_MAP) || isSame(object, deploymentNamed(MODULE)))
    )
      this.moduleObjects.set(keyOf(object), structuredClone(json));
    if (isKind(object, CRD)) {
      const custom = structuredClone(decodeCrd(json).spec);
      this.#customKinds.set(kindKey({ group: custom.group, kind: custom.names.kind }), custom);
    }

    const key = objectKey(object.namespace, object.name);
    if (fault) this.#faults.set(`${kindKey(object)}/${key}`, fault);
    const earlier = ofKind.objects.get(key);
    if (earlier && JSON.stringify(earlier.object) !== JSON.stringify(object)) this.conflicts++;
    const others = Object.entries(annotations).filter(
      ([name, value]) => !this.annotations.has(name) && value.length <= LONGEST_NAME,
    );
    ofKind.objects.set(key, {
      object,
      spec: [POD, SECRET, CRD].some(kind => isKind(object, kind)) ? undefined : pack(specOf(json)),
      content: this.withContent ? pack(contentOf(json, object)) : undefined,
      otherAnnotations: others.length === 0 ? undefined : pack(Object.fromEntries(others)),
    });
    ofKind.namespaces.add(object.namespace);
  }

  /** Applies what may stand anywhere in a dump: the scope of custom kinds, and the annotations that its settings read. */
  finish(annotations: ReadonlySet<string>): void {
    const readsMore = [...annotations].some(name => !this.annotations.has(name));
    for (const ofKind of this.#kinds.values()) {
      for (const stored of ofKind.objects.values()) {
        const { object, otherAnnotations } = stored;
        if (readsMore && otherAnnotations)
          stored.object = {
            ...object,
            annotations: { ...object.annotations, ...strings(unpack(otherAnnotations), annotations) },
          };
        stored.otherAnnotations = undefined;
      }
      if (this.#customKinds.get(kindKey(ofKind.kind))?.scope !== "Cluster") continue;
      const moved = [...ofKind.objects.values()].map(one => ({
        ...one,
        object: { ...one.object, namespace: undefined },
      }));
      ofKind.objects = new Map(moved.map(one => [objectKey(undefined, one.object.name), one]));
      ofKind.namespaces = new Set([undefined]);
      ofKind.defaulted = 0;
    }
  }

  get(namespace: string, target: Identity, spec?: Query["spec"]): LineageObject | undefined {
    const objects = this.#find(target)?.objects;
    const stored = objects?.get(objectKey(namespace, target.name)) ?? objects?.get(objectKey(undefined, target.name));
    return stored && withSpec(stored, spec);
  }

  /** What is wrong with the metadata of an object that was taken all the same. */
  faultOf(namespace: string, target: Identity): string | undefined {
    return this.#faults.get(`${kindKey(target)}/${objectKey(namespace, target.name)}`);
  }

  list(kind: GroupKind, test: (object: LineageObject) => boolean = () => true, spec?: Query["spec"]): ListedObject[] {
    const stored = [...(this.#find(kind)?.objects.values() ?? [])];
    return stored.filter(({ object }) => test(object)).map(one => withSpec(one, spec));
  }

  search(kind: GroupKind, onContent: OnContent): void {
    for (const { object, content } of this.#find(kind)?.objects.values() ?? []) {
      const json = unpack(content);
      if (!isRecord(json)) throw new Error("the dump was opened without the content of its objects");
      onContent(object, json);
    }
  }

  hasKind(kind: GroupKind): boolean {
    return this.#find(kind) !== undefined;
  }

  /** Each namespace may come from another command, so a kind in one proves nothing of the next. */
  covers(kind: GroupKind, namespace: string): boolean {
    const namespaces = this.#find(kind)?.namespaces;
    return namespaces !== undefined && (namespaces.has(namespace) || namespaces.has(undefined));
  }

  kinds(): KnownKind[] {
    return [...this.#kinds.values()].map(({ kind }) => this.describeKind(kind));
  }

  describeKind(kind: GroupKind): KnownKind {
    const held = this.#find(kind);
    const served = held?.kind ?? kind;
    const namespaced = [...(held?.namespaces ?? [])].some(Boolean);
    return {
      ...namesOf(served, this.#customKinds.get(kindKey(served))),
      ...(held && { version: held.version }),
      namespaced,
      listable: true,
    };
  }

  hasNamespace(name: string): boolean {
    const holdsObjects = [...this.#kinds.values()].some(({ namespaces }) => namespaces.has(name));
    return holdsObjects || this.get("", { ...NAMESPACE, name }) !== undefined;
  }

  get defaulted(): number {
    return [...this.#kinds.values()].reduce((sum, { defaulted }) => sum + defaulted, 0);
  }

  #find(kind: GroupKind): OfKind | undefined {
    return this.#kinds.get(kindKey(kind)) ?? this.#inLowerCase.get(kindKey(kind));
  }

  #ofKind({ group, kind }: GroupKind, apiVersion: string): OfKind {
    const known = this.#kinds.get(kindKey({ group, kind }));
    if (known) return known;
    const ofKind: OfKind = {
      kind: structuredClone({ group, kind }),
      version: structuredClone(apiVersion.slice(apiVersion.lastIndexOf("/") + 1)),
      objects: new Map(),
      namespaces: new Set(),
      defaulted: 0,
    };
    this.#kinds.set(kindKey(ofKind.kind), ofKind);
    this.#inLowerCase.set(kindKey(inLowerCase(ofKind.kind)), ofKind);
    return ofKind;
  }

  /** An object from a server has a UID, and its namespace if it has one. A manifest may leave both out. */
  #namespaceOf(object: LineageObject, implied: string | undefined, ofKind: OfKind): string | undefined {
    if (isClusterScoped(object)) return undefined;
    if (object.namespace) return object.namespace;
    if (object.uid && !LABELLED_KINDS.some(kind => isKind(kind, object))) return undefined;
    if (!implied) ofKind.defaulted++;
    return implied ?? this.fallbackNamespace;
  }
}
