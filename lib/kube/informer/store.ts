import { createHash } from "node:crypto";
import { decoder, textOrEmpty } from "../../object/decode";
import type { Resource } from "../../object/kinds";
import { getOrAdd } from "../../object/maps";
import type { LineageObject } from "../../object/object";
import type { Packing } from "../../object/packing";
import { nameOf } from "../client/list";
import type { Sink } from "./informer";
import type { MemoryBudget } from "./memory-budget";

/** An ordinary object packs into about 200 characters. */
const LONGEST_TEXT = 8192;
/** What V8 spends beside the texts, with what repair keeps about the object. */
const ENTRY_BYTES = 320;
const BUCKET_BYTES = 300;
const MOST_UNPACKED = 16;

/** What is kept of one object. */
export interface Stored {
  /** Of an object that is too large, or finds little room, only a fingerprint is kept. It is read when needed. */
  form: "packed" | "fingerprint";
  /** Without the UID, so that the Pods of one controller can share one string. */
  text: string;
  uid: string | undefined;
  resourceVersion: string;
  /** The list during or after which it was last seen. */
  list: number;
  /** When it was created or, if that was seen, last changed. In seconds since 1970. */
  changedAt: number;
}

/** One kind's objects in one namespace. */
interface Bucket {
  readonly objects: Map<string, Stored>;
  /** How often an object found no room at all. Above 0, only a list shows every object. */
  overflows: number;
}

/** The namespace is empty for a cluster-scoped object. */
export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

/**
 * `listed`: the first list has brought the object. `changed`: it is new, or differs in what is kept.
 * `overflow`: something has happened to an object for which there is no room. `synced`: a list has ended.
 */
export type Change =
  | ({ readonly type: "listed" | "changed" | "removed" | "overflow" } & ObjectName)
  | { readonly type: "synced" };

export interface StoreOptions {
  readonly kind: Resource;
  /** The type of all its Secrets. */
  readonly type?: string | undefined;
  /** Gives what to keep of an object. */
  readonly parse: (json: unknown) => LineageObject;
  readonly ignores: (namespace: string) => boolean;
  readonly packing: Packing;
  readonly budget: MemoryBudget;
  /** Milliseconds since 1970. */
  readonly date: () => number;
}

export const decodeVersion = decoder({ metadata: { resourceVersion: textOrEmpty, creationTimestamp: textOrEmpty } });

const fingerprintOf = (text: string): string => createHash("sha256").update(text).digest().toString("base64", 0, 12);

/** One character beyond Latin-1 makes V8 spend two bytes on each. */
const textBytes = (text: string): number => text.length * (/[\u0100-\uffff]/.test(text) ? 2 : 1);

/** A part of each object of one kind, within a budget of bytes. */
export class Store implements Sink {
  readonly #buckets = new Map<string, Bucket>();
  readonly #listeners: ((change: Change) => void)[] = [];
  /** The Pods of one controller come together, and each reads the same owners. */
  readonly #unpacked = new Map<Readonly<Stored>, { readonly text: string; readonly object: LineageObject }>();
  #list = 0;
  #synced = false;
  #size = 0;
  #lastText = "";

  constructor(readonly options: StoreOptions) {}

  get size(): number {
    return this.#size;
  }

  /** Whether a list has ever run to its end. */
  get synced(): boolean {
    return this.#synced;
  }

  /** Those that have an object. */
  namespaces(): Iterable<string> {
    return this.#buckets.keys();
  }

  *names(): Iterable<ObjectName> {
    for (const [namespace, { objects }] of this.#buckets) for (const name of objects.keys()) yield { namespace, name };
  }

  /** How often an object of this namespace has found no room. */
  overflowsIn(namespace: string): number {
    return this.#buckets.get(namespace)?.overflows ?? 0;
  }

  /** Call when a list of the namespace has shown that the store holds all its objects. */
  clearOverflows(namespace: string): void {
    const bucket = this.#buckets.get(namespace);
    if (bucket) bucket.overflows = 0;
  }

  get({ namespace, name }: ObjectName): Readonly<Stored> | undefined {
    return this.#buckets.get(namespace)?.objects.get(name);
  }

  onChange(listener: (change: Change) => void): void {
    this.#listeners.push(listener);
  }

  /** Whether the object has been seen since the last list began. */
  isConfirmed({ list }: Readonly<Stored>): boolean {
    return list === this.#list;
  }

  /** Gives nothing if the object is not there, or only its fingerprint is. */
  read({ namespace, name }: ObjectName): LineageObject | undefined {
    const { kind, type, packing } = this.options;
    const stored = this.get({ namespace, name });
    if (stored?.form !== "packed") return undefined;
    const known = this.#unpacked.get(stored);
    if (known?.text === stored.text && known.object.uid === stored.uid) return known.object;
    const place = {
      group: kind.group,
      kind: kind.kind,
      type,
      namespace: namespace || undefined,
      name,
      uid: stored.uid,
    };
    const object = packing.unpack(stored.text, place);
    if (this.#unpacked.size >= MOST_UNPACKED) this.#unpacked.clear();
    this.#unpacked.set(stored, { text: stored.text, object });
    return object;
  }

  /** Call when this version of the object has been replaced. Until a newer one arrives, the object must be read. */
  invalidate({ namespace, name }: ObjectName, resourceVersion: string): void {
    const stored = this.#buckets.get(namespace)?.objects.get(name);
    if (stored?.resourceVersion === resourceVersion) this.#write(namespace, stored, "fingerprint", "");
  }

  beginList(): void {
    this.#list++;
    for (const bucket of this.#buckets.values()) bucket.overflows = 0;
  }

  put(json: unknown): void {
    const { parse, ignores, packing, budget, date } = this.options;
    const object = parse(json);
    const { namespace = "", name } = object;
    if (ignores(namespace)) return;
    const bucket = this.#bucket(namespace);
    const known = bucket.objects.get(name);
    if (!known && !budget.hasRoom(namespace, "fingerprint")) return this.#overflow(bucket, { namespace, name });

    const { resourceVersion, creationTimestamp } = decodeVersion(json).metadata;
    const stored = known ?? this.#add(bucket, { namespace, name });
    stored.resourceVersion = resourceVersion;
    stored.list = this.#list;
    const packed = packing.pack(object);
    const text = packed === this.#lastText ? this.#lastText : packed;
    this.#lastText = text;
    if (known && known.uid === object.uid && known.text === (known.form === "packed" ? text : fingerprintOf(text)))
      return;

    stored.uid = object.uid;
    const fits = text.length <= LONGEST_TEXT && budget.hasRoom(namespace, "object");
    this.#write(namespace, stored, fits ? "packed" : "fingerprint", fits ? text : fingerprintOf(text));
    const type = known || this.#synced ? "changed" : "listed";
    stored.changedAt = Math.floor((type === "changed" ? date() : Date.parse(creationTimestamp)) / 1000) || 0;
    this.#emit({ type, namespace, name });
  }

  remove(json: unknown): void {
    const { namespace, name } = nameOf(json);
    const bucket = this.#buckets.get(namespace);
    if (!bucket) return;
    const stored = bucket.objects.get(name);
    if (stored) this.#delete(bucket, { namespace, name }, stored);
    else if (bucket.overflows > 0) this.#overflow(bucket, { namespace, name });
    this.#dropIfEmpty(namespace, bucket);
  }

  endList(): void {
    for (const [namespace, bucket] of this.#buckets) {
      for (const [name, stored] of bucket.objects)
        if (!this.isConfirmed(stored)) this.#delete(bucket, { namespace, name }, stored);
      this.#dropIfEmpty(namespace, bucket);
    }
    this.#synced = true;
    this.#emit({ type: "synced" });
  }

  #bucket(namespace: string): Bucket {
    return getOrAdd(this.#buckets, namespace, () => {
      this.options.budget.add(namespace, BUCKET_BYTES);
      return { objects: new Map(), overflows: 0 };
    });
  }

  #dropIfEmpty(namespace: string, { objects, overflows }: Bucket): void {
    if (objects.size > 0 || overflows > 0) return;
    this.#buckets.delete(namespace);
    this.options.budget.add(namespace, -BUCKET_BYTES);
  }

  #add(bucket: Bucket, { namespace, name }: ObjectName): Stored {
    const stored: Stored = { form: "packed", text: "", uid: undefined, resourceVersion: "", list: 0, changedAt: 0 };
    bucket.objects.set(name, stored);
    this.#size++;
    this.options.budget.add(namespace, ENTRY_BYTES + 2 * name.length);
    return stored;
  }

  #write(namespace: string, stored: Stored, form: Stored["form"], text: string): void {
    this.options.budget.add(namespace, textBytes(text) - textBytes(stored.text));
    stored.form = form;
    stored.text = text;
  }

  #delete(bucket: Bucket, { namespace, name }: ObjectName, stored: Stored): void {
    bucket.objects.delete(name);
    this.#size--;
    this.options.budget.add(namespace, -(ENTRY_BYTES + 2 * name.length + textBytes(stored.text)));
    this.#emit({ type: "removed", namespace, name });
  }

  #overflow(bucket: Bucket, { namespace, name }: ObjectName): void {
    bucket.overflows++;
    this.#emit({ type: "overflow", namespace, name });
  }

  #emit(change: Change): void {
    for (const listener of this.#listeners) listener(change);
  }
}
