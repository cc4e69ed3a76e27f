// Finds which of some names an object holds. It knows no kind and no field, so it holds for every kind.
import { isRecord } from "../../../../object/json";
import { getOrAdd } from "../../../../object/maps";
import type { LineageObject } from "../../../../object/object";
import type { Content } from "../../../source/content";

/** A hyphen joins two parts into one word, so `web-tls` does not name `web`. `web.shop.svc` does. */
const WORD = /[A-Za-z0-9]+(?:-+[A-Za-z0-9]+)*/g;

const wordsOf = (text: string): readonly string[] => text.match(WORD) ?? [];

/** A name without the signs before its first word and after its last. */
const trimmed = (name: string): string => /[A-Za-z0-9](.*[A-Za-z0-9])?/s.exec(name)?.[0] ?? name;

const ANY_NAMESPACE = "*";
const CLUSTER_SCOPE = "";

/** A name, and the namespace in which it is meant. */
export interface Mention {
  readonly key: string;
  readonly name: string;
}

const keyFor = (place: string, name: string): string => `${place}/${name}`;

type Named = Pick<LineageObject, "name" | "namespace">;

/** The keys of the mentions that can mean this object. */
export const mentionKeysOf = ({ name, namespace = CLUSTER_SCOPE }: Named): string[] =>
  [namespace, ANY_NAMESPACE].map(place => keyFor(place, trimmed(name)));

/** A map or a list, with those around it. */
interface Container {
  readonly json: Content | readonly unknown[];
  readonly outer: Container | undefined;
  /** The wanted namespaces that it names in its own keys and strings. Worked out when first needed. */
  namespaces?: ReadonlySet<string>;
}

/** A list of strings counts as written in the map that has it. */
const ownStrings = (json: Container["json"]): string[] =>
  (isRecord(json) ? Object.entries(json).flat(2) : json).filter(value => typeof value === "string");

function common(a: ReadonlySet<string>, b: ReadonlySet<string>): string[] {
  const [smaller, larger] = a.size < b.size ? [a, b] : [b, a];
  return [...smaller].filter(value => larger.has(value));
}

export class NameIndex {
  /** The namespaces in which each name is wanted. */
  readonly #places = new Map<string, Set<string>>();
  /** What a name of several words begins with: `www` and `www.example` for `www.example.com-tls`. */
  readonly #beginnings = new Set<string>();
  readonly #namespaces = new Set<string>();

  constructor(wanted: Iterable<Named>) {
    for (const object of wanted) {
      const name = trimmed(object.name);
      getOrAdd(this.#places, name, () => new Set()).add(object.namespace ?? CLUSTER_SCOPE);
      for (const word of [...name.matchAll(WORD)].slice(0, -1))
        this.#beginnings.add(name.slice(0, word.index + word[0].length));
      if (object.namespace) this.#namespaces.add(object.namespace);
    }
  }

  /** `namespace` is that of the object with this content. */
  mentionsIn(content: Content, namespace: string | undefined): Iterable<Mention> {
    const found = new Map<string, Mention>();
    const read = (text: string, container: Container, isKey: boolean): void => {
      for (const name of this.#namesIn(text)) {
        const isWholeField = namespace === undefined && !isKey && trimmed(text) === name;
        for (const place of isWholeField ? [ANY_NAMESPACE] : this.#placesOf(name, container, namespace)) {
          const key = keyFor(place, name);
          found.set(key, { key, name });
        }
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
    return found.values();
  }

  /** The wanted names that a text holds. */
  #namesIn(text: string): Set<string> {
    const names = new Set(this.#places.has(text) ? [text] : []);
    let starts: number[] = [];
    let end = 0;
    for (const word of wordsOf(text)) {
      const start = text.indexOf(word, end);
      end = start + word.length;
      if (starts.length === 0 && !this.#places.has(word) && !this.#beginnings.has(word)) continue;
      const spans = [...starts, start].map(from => ({ from, span: text.slice(from, end) }));
      for (const { span } of spans) if (this.#places.has(span)) names.add(span);
      starts = spans.filter(({ span }) => this.#beginnings.has(span)).map(({ from }) => from);
    }
    return names;
  }

  /** The cluster's scope, the object's own namespace, and each that stands beside the name or around it. */
  #placesOf(name: string, innermost: Container, namespace: string | undefined): string[] {
    const wanted = this.#places.get(name) ?? new Set<string>();
    const places = [CLUSTER_SCOPE, namespace ?? CLUSTER_SCOPE].filter(place => wanted.has(place));
    for (let container: Container | undefined = innermost; container; container = container.outer) {
      container.namespaces ??= new Set(
        ownStrings(container.json)
          .flatMap(wordsOf)
          .filter(word => this.#namespaces.has(word)),
      );
      for (const place of common(wanted, container.namespaces)) places.push(place);
    }
    return places;
  }
}
