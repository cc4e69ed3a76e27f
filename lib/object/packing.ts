import type { GroupKind, StringMap } from "./identity";
import type { LineageObject } from "./object";

/** A common word is its number. */
type Word = string | number;
/** Keys and values in turn. */
type PackedMap = readonly Word[];
type PackedOwner = readonly [group: Word, kind: Word, name: string, uid: string | null, controller: 0 | 1];
type Packed = readonly [
  labels: PackedMap,
  annotations: PackedMap,
  owners: readonly PackedOwner[],
  labelManagers: PackedMap | null,
  terminating: 0 | 1,
  generatedName: 0 | 1,
  spec: unknown,
];

const parse: (text: string) => Packed = JSON.parse;

/** What is kept beside the string. */
export type Place = GroupKind & Pick<LineageObject, "namespace" | "name" | "uid" | "type">;

/**
 * Turns an object into one short string and back. It then takes far less memory, gives the garbage collector
 * nothing to trace, and is compared in one step.
 */
export class Packing {
  readonly #numbers: ReadonlyMap<string, number>;

  /** `words` are keys, values, groups and kinds that many objects have. */
  constructor(private readonly words: readonly string[]) {
    this.#numbers = new Map(words.map((word, index) => [word, index]));
  }

  pack({ labels, annotations, owners, labelManagers, terminating, generatedName, spec }: LineageObject): string {
    return JSON.stringify([
      this.#packMap(labels),
      this.#packMap(annotations),
      owners.map(owner => [
        this.#packWord(owner.group),
        this.#packWord(owner.kind),
        owner.name,
        owner.uid ?? null,
        owner.controller ? 1 : 0,
      ]),
      labelManagers ? this.#packMap(labelManagers) : null,
      terminating ? 1 : 0,
      generatedName ? 1 : 0,
      spec,
    ] satisfies Packed);
  }

  unpack(text: string, { group, kind, namespace, name, uid, type }: Place): LineageObject {
    const [labels, annotations, owners, labelManagers, terminating, generatedName, spec] = parse(text);
    return {
      group,
      kind,
      name,
      namespace,
      uid,
      labels: this.#unpackMap(labels),
      annotations: this.#unpackMap(annotations),
      owners: owners.map(([group, kind, name, uid, controller]) => ({
        group: this.#unpackWord(group),
        kind: this.#unpackWord(kind),
        name,
        uid: uid ?? undefined,
        controller: controller === 1,
      })),
      labelManagers: labelManagers ? this.#unpackMap(labelManagers) : undefined,
      terminating: terminating === 1 || undefined,
      generatedName: generatedName === 1 || undefined,
      type,
      spec: spec ?? undefined,
    };
  }

  #packMap(map: StringMap): PackedMap {
    const packed = [];
    for (const [key, value] of Object.entries(map)) packed.push(this.#packWord(key), this.#packWord(value));
    return packed;
  }

  #unpackMap(packed: PackedMap): StringMap {
    const map: Record<string, string> = {};
    for (let index = 0; index < packed.length; index += 2)
      map[this.#unpackWord(packed[index])] = this.#unpackWord(packed[index + 1]);
    return map;
  }

  #packWord(text: string): Word {
    return this.#numbers.get(text) ?? text;
  }

  #unpackWord(word: Word = ""): string {
    return typeof word === "string" ? word : (this.words[word] ?? "");
  }
}
