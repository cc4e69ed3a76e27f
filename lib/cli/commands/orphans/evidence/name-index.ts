// Finds which of some objects another object names. It knows no kind and no field, so it holds for every kind.
import { isRecord } from "../../../../object/json";
import { getOrAdd } from "../../../../object/maps";
import type { LineageObject } from "../../../../object/object";
import type { Content } from "../../../source/content";

/** A hyphen joins two parts into one word, so `web-tls` does not name `web`. `web.shop.svc` does. */
const WORD = /[A-Za-z0-9]+(?:-+[A-Za-z0-9]+)*/g;
const WORD_GOES_ON = /^-*[A-Za-z0-9]/;

const wordsOf = (text: string): readonly string[] => text.match(WORD) ?? [];

/** The objects of one name, by namespace. */
type SameName<T> = Map<string | undefined, T[]>;

/** A map or a list, with those around it. */
interface Container {
  readonly json: Content | readonly unknown[];
  readonly outer: Container | undefined;
  /** The wanted namespaces that it names in its own keys and strings. Worked out when first needed. */
  namespaces?: readonly string[];
}

/** A list of strings counts as written in the map that has it. */
const ownStrings = (json: Container["json"]): string[] =>
  (isRecord(json) ? Object.entries(json).flat(2) : json).filter(value => typeof value === "string");

export class NameIndex<T extends Pick<LineageObject, "name" | "namespace">> {
  readonly #byName = new Map<string, SameName<T>>();
  /** The names that are more than one word, such as `example.com-tls`, by their first. */
  readonly #longNames = new Map<string, Set<string>>();
  readonly #namespaces = new Set<string>();

  constructor(wanted: Iterable<T>) {
    for (const object of wanted) {
      const { name, namespace } = object;
      const sameName = getOrAdd(this.#byName, name, (): SameName<T> => new Map());
      getOrAdd(sameName, namespace, () => []).push(object);
      const [first = ""] = wordsOf(name);
      if (first !== name) getOrAdd(this.#longNames, first, () => new Set()).add(name);
      if (namespace) this.#namespaces.add(namespace);
    }
  }

  /** `namespace` is that of the object with this content. */
  namedBy(content: Content, namespace: string | undefined): Set<T> {
    const found = new Set<T>();
    const read = (text: string, container: Container, isKey: boolean): void => {
      for (const name of this.#namesIn(text)) {
        const sameName = this.#byName.get(name);
        if (!sameName) continue;
        const anywhere = namespace === undefined && text === name && !isKey;
        const places = anywhere ? sameName.keys() : [undefined, namespace, ...this.#namespacesAround(container)];
        for (const place of places) for (const object of sameName.get(place) ?? []) found.add(object);
      }
    };

    const pending: Container[] = [{ json: content, outer: undefined }];
    for (let container = pending.pop(); container; container = pending.pop()) {
      const { json, outer } = container;
      // At the top, the keys are only `spec`, `data` and the like.
      if (outer && isRecord(json)) for (const key in json) read(key, container, true);
      for (const value of Object.values(json)) {
        if (typeof value === "string") read(value, container, false);
        else if (isRecord(value) || Array.isArray(value)) pending.push({ json: value, outer: container });
      }
    }
    return found;
  }

  /** The words of a text, and the wanted names of several words that it holds. */
  #namesIn(text: string): readonly string[] {
    const words = wordsOf(text);
    if (this.#longNames.size === 0) return words;
    const possible = [...new Set(["", ...words])].flatMap(word => [...(this.#longNames.get(word) ?? [])]);
    const holds = (name: string): boolean =>
      text
        .split(name)
        .slice(1)
        .some(rest => !WORD_GOES_ON.test(rest));
    return [...words, ...possible.filter(holds)];
  }

  #namespacesAround(container: Container): readonly string[] {
    container.namespaces ??= [
      ...new Set([
        ...ownStrings(container.json)
          .flatMap(wordsOf)
          .filter(word => this.#namespaces.has(word)),
        ...(container.outer ? this.#namespacesAround(container.outer) : []),
      ]),
    ];
    return container.namespaces;
  }
}
