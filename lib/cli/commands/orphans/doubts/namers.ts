// Which objects hold the name of each wanted object.
import { isKind } from "../../../../object/identity";
import { CLAIM, VOLUME } from "../../../../object/kinds";
import { getOrAdd } from "../../../../object/maps";
import type { LineageObject } from "../../../../object/object";
import type { Content } from "../../../source/content";
import { locate, locationKey, type Located } from "../../../source/located";
import type { ListedObject } from "../../../source/source";
import { addToFirstFew } from "./doubt";
import { mentionKeysOf, NameIndex } from "./name-index";

export class Namers {
  readonly #index: NameIndex;
  readonly #wanted: ReadonlySet<string>;
  /** By a mention's key. These stay whatever is deleted, so a few are enough. */
  readonly #staying = new Map<string, Located[]>();
  /** Provisioners repeat a claim's name in its volume. There it can still mean a Secret, but no claim. */
  readonly #volumesOfThatClaim = new Map<string, Located[]>();
  /** These may be deleted too, so each is needed. */
  readonly #amongWanted = new Map<string, Located[]>();

  constructor(
    wanted: ReadonlySet<ListedObject>,
    private readonly volumes: ReadonlyMap<string, ListedObject>,
  ) {
    this.#index = new NameIndex(wanted);
    this.#wanted = new Set([...wanted].filter(({ namespace }) => namespace).map(locationKey));
  }

  add(object: LineageObject, content: Content): void {
    const ownClaim = isKind(object, VOLUME) ? this.volumes.get(object.name)?.details?.volume?.claim : undefined;
    for (const { key, name } of this.#index.mentionsIn(content, object.namespace)) {
      if (this.#wanted.has(locationKey(object))) getOrAdd(this.#amongWanted, key, () => []).push(locate(object));
      else addToFirstFew(name === ownClaim?.name ? this.#volumesOfThatClaim : this.#staying, key, locate(object));
    }
  }

  of(object: ListedObject): Located[] {
    const lists = [this.#staying, this.#amongWanted, ...(isKind(object, CLAIM) ? [] : [this.#volumesOfThatClaim])];
    return mentionKeysOf(object).flatMap(key => lists.flatMap(list => list.get(key) ?? []));
  }
}
