// One pass over every kind of the cluster or the dump, for what speaks for some objects.
import { uniqWith } from "ramda";
import { isKind, type GroupKind } from "../../../../object/identity";
import type { Progress } from "../../../print/terminal";
import { canNameOthers } from "../../../source/content";
import type { KnownKind, OnContent, Source } from "../../../source/source";
import { isView } from "../../../source/views";
import type { Relations } from "../relations";

const KINDS_AT_ONCE = 6;

async function forEachKind(kinds: readonly KnownKind[], work: (kind: KnownKind) => Promise<void>): Promise<void> {
  const { default: pMap } = await import("p-map");
  await pMap(kinds, work, { concurrency: KINDS_AT_ONCE });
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

  /** An object of any kind can own a candidate, or be owned by one. */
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

  /** Hands over the content of every object, in every namespace. */
  async readContent(onContent: OnContent, progress: Progress): Promise<void> {
    let done = 0;
    await forEachKind(this.kinds, async kind => {
      if (await this.source.search(kind, undefined, onContent)) {
        this.#unlisted.push(kind);
        // A user with rights in one namespace should still see what names an object there.
        if (this.namespace && kind.namespaced) await this.source.search(kind, this.namespace, onContent);
      }
      progress.show("Searching each kind for names", ++done, this.kinds.length);
    }).finally(() => progress.clear());
  }
}
