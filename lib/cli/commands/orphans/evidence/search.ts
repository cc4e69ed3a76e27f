// One pass over every kind of the cluster or the dump, for what speaks for some objects.
import { times, uniqWith } from "ramda";
import { decoder, textOrEmpty } from "../../../../object/decode";
import { isKind, keyOf, type GroupKind, type Identity } from "../../../../object/identity";
import { getOrAdd } from "../../../../object/maps";
import type { LineageObject } from "../../../../object/object";
import type { Progress } from "../../../print/terminal";
import { canNameOthers, type Content } from "../../../source/content";
import { locate, locationKey, type Located } from "../../../source/located";
import type { KnownKind, ListedObject, Source } from "../../../source/source";
import { isView } from "../../../source/views";
import { NameIndex } from "./name-index";
import { podSelectorOf, type PodSelector } from "./pod-selector";
import type { Relations } from "./relations";

const KINDS_AT_ONCE = 6;

const decodeAutoscaler = decoder({ spec: { scaleTargetRef: { name: textOrEmpty } } });

export interface Findings {
  /** The objects that hold each wanted object's name. */
  readonly namers: Map<ListedObject, Located[]>;
  readonly podSelectors: Map<ListedObject, PodSelector | undefined>;
  /** By `NAMESPACE/NAME` of the workload that it scales. */
  readonly autoscalers: Map<string, Located>;
  /** By `keyOf`, the objects of any namespace that have the kind and name of a link's target. */
  readonly linkTargets: Map<string, Located[]>;
}

async function forEachKind(kinds: readonly KnownKind[], work: (kind: KnownKind) => Promise<void>): Promise<void> {
  const pending = kinds.values();
  const workOnPending = async (): Promise<void> => {
    for (const kind of pending) await work(kind);
  };
  await Promise.all(times(workOnPending, KINDS_AT_ONCE));
}

export class Search {
  readonly #unlisted: GroupKind[] = [];

  private constructor(
    private readonly source: Source,
    /** The namespace of the flags. */
    private readonly namespace: string | undefined,
    private readonly kinds: readonly KnownKind[],
    /** Why some API groups' kinds are not known. */
    readonly unreadGroups: readonly string[],
  ) {}

  static async of(source: Source, namespace: string | undefined): Promise<Search> {
    const { kinds, unread } = await source.kinds();
    const searched = kinds.filter(kind => kind.listable && canNameOthers(kind));
    const unreadGroups = unread.filter(group => !isView(group)).map(({ message }) => message);
    return new Search(source, namespace, searched, unreadGroups);
  }

  /** The kinds that could not be listed. */
  get unlisted(): GroupKind[] {
    return uniqWith(isKind, this.#unlisted);
  }

  /** An object of any kind can own a leftover, or be owned by one. */
  async addOtherKinds(known: readonly GroupKind[], relations: Relations): Promise<void> {
    const others = this.kinds.filter(kind => kind.namespaced && !known.some(one => isKind(one, kind)));
    await forEachKind(others, async kind => {
      const failure = await this.source.list(kind, { namespace: this.namespace, details: true }, objects => {
        for (const object of objects) relations.add(object);
        return Promise.resolve();
      });
      if (failure) this.#unlisted.push(kind);
    });
  }

  async find(
    wanted: ReadonlySet<ListedObject>,
    linkTargets: readonly Identity[],
    progress: Progress,
  ): Promise<Findings> {
    const names = new NameIndex(wanted);
    const byKey = new Map(Array.from(wanted, object => [locationKey(object), object]));
    const findings: Findings = {
      namers: new Map(),
      podSelectors: new Map(),
      autoscalers: new Map(),
      linkTargets: new Map(linkTargets.map(target => [keyOf(target), []])),
    };
    function onContent(object: LineageObject, content: Content): void {
      const located = locate(object);
      for (const named of names.namedBy(content, object.namespace))
        getOrAdd(findings.namers, named, () => []).push(located);
      findings.linkTargets.get(keyOf(object))?.push(located);
      const scaled = decodeAutoscaler(content).spec.scaleTargetRef.name;
      if (scaled) findings.autoscalers.set(`${object.namespace ?? ""}/${scaled}`, located);
      const same = byKey.get(locationKey(object));
      if (same) findings.podSelectors.set(same, podSelectorOf(object, content));
    }

    let done = 0;
    await forEachKind(this.kinds, async kind => {
      if (await this.source.search(kind, undefined, onContent)) {
        this.#unlisted.push(kind);
        // A user with rights in one namespace should still see what names an object there.
        if (this.namespace && kind.namespaced) await this.source.search(kind, this.namespace, onContent);
      }
      progress.show("Searching each kind for names", ++done, this.kinds.length);
    }).finally(() => progress.clear());
    return findings;
  }
}
