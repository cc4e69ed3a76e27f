import { decoder, textOrEmpty, unchecked } from "../../../object/decode";
import { isRecord, list, parseJson } from "../../../object/json";
import { pack, unpack, type Packed } from "./compact";
import { checkLength, ParseError, type Fragment, type Splitter } from "./fragment";
import { JsonSplitter } from "./split-json";
import { YamlSplitter } from "./split-yaml";
import { YamlParser } from "./yaml";

const JSON_START = /^\s*(\[\s*)?\{\s*"/;

/** Well above what etcd stores, even when indented. With more in its `items`, a document can only be a List. */
const MAX_OBJECT_LENGTH = 8 * 2 ** 20;

const decodeEnvelope = decoder({
  apiVersion: textOrEmpty,
  kind: textOrEmpty,
  metadata: { name: textOrEmpty, continue: textOrEmpty },
  items: unchecked,
});

type Envelope = ReturnType<typeof decodeEnvelope>;

export interface TypeMeta {
  readonly apiVersion: string;
  readonly kind: string;
}

/** What should be a Kubernetes object, and the line on which it begins. */
export interface Entry {
  readonly json: unknown;
  readonly line: number;
}

export interface EntryHandlers {
  /** The type of what does not state its own, where the file's place gives that away. */
  readonly implied: TypeMeta | undefined;
  readonly onEntry: (entry: Entry) => void;
  readonly onUnread: (line: number, reason: string) => void;
}

/** A custom resource may have `items` too, and a kind such as `AllowList`. Unlike a List, it has a name. */
const namesList = ({ kind, metadata }: Envelope): boolean =>
  kind === "List" || (!metadata.name && (kind === "" || kind.endsWith("List")));

const isList = (json: unknown): boolean =>
  isRecord(json) && (json.items === null || Array.isArray(json.items)) && namesList(decodeEnvelope(json));

function withType({ json, line }: Entry, type: TypeMeta | undefined): Entry {
  if (!type || !isRecord(json)) return { json, line };
  const own = decodeEnvelope(json);
  if (own.apiVersion && own.kind) return { json, line };
  return { json: { ...json, apiVersion: own.apiVersion || type.apiVersion, kind: own.kind || type.kind }, line };
}

function itemTypeOf({ apiVersion, kind }: Envelope): TypeMeta | undefined {
  return /.List$/.test(kind) ? { apiVersion, kind: kind.slice(0, -"List".length) } : undefined;
}

/** A document whose `items` are arriving one by one. kubectl writes the kind after them. */
interface OpenDocument {
  readonly line: number;
  envelope: object;
  readonly held: Entry[];
  length: number;
  /** The items of a large PodList and its like, which have no kind until the List's own is known. */
  readonly waiting: { readonly packed: Packed; readonly line: number }[];
}

function* itemsOf({ waiting, held }: OpenDocument): Iterable<Entry> {
  for (const { packed, line } of waiting) yield { json: unpack(packed), line };
  yield* held;
}

/** Puts a file's fragments together as entries, and flattens Lists. */
class EntryAssembler {
  readonly #yaml = new YamlParser();
  #open: OpenDocument | undefined;

  constructor(
    private readonly isJson: boolean,
    private readonly handlers: EntryHandlers,
  ) {}

  take(fragment: Fragment): void {
    // JSON is YAML too, and only the YAML parser says on which line a fault is.
    const value = (this.isJson ? parseJson(fragment.text) : undefined) ?? this.#yaml.parse(fragment);
    const { line, role, text } = fragment;
    if (role === "head") this.#open ??= { line, envelope: {}, held: [], length: 0, waiting: [] };
    const open = this.#open;
    if (!open) return this.#flatten({ json: value, line });
    if (role === "item") return this.#addItem(open, { json: this.isJson ? value : list(value)[0], line }, text.length);

    open.envelope = { ...open.envelope, ...(isRecord(value) && value), items: [] };
    if (role === "head") return;
    this.#open = undefined;
    if (isList(open.envelope)) return this.#endList(open.envelope, itemsOf(open), line);
    checkLength(open.length, open.line);
    this.handlers.onEntry({
      json: { ...open.envelope, items: [...itemsOf(open)].map(({ json }) => json) },
      line: open.line,
    });
  }

  #addItem(open: OpenDocument, item: Entry, length: number): void {
    open.held.push(item);
    open.length += length;
    const envelope = decodeEnvelope(open.envelope);
    const mayBeObject = open.length <= MAX_OBJECT_LENGTH && envelope.kind !== "List";
    if (!namesList(envelope)) return checkLength(open.length, open.line);
    if (mayBeObject) return;
    const type = itemTypeOf(envelope) ?? this.handlers.implied;
    const isFinal = type !== undefined || envelope.kind !== "";
    for (const entry of open.held.splice(0)) {
      if (isFinal || decodeEnvelope(entry.json).kind) this.#flatten(withType(entry, type));
      else open.waiting.push({ packed: pack(entry.json), line: entry.line });
    }
  }

  #endList(json: unknown, items: Iterable<Entry>, line: number): void {
    const envelope = decodeEnvelope(json);
    const { kind, metadata } = envelope;
    if (!kind && !this.handlers.implied) throw new ParseError(line, "the List has no kind; is the file cut short?");
    if (metadata.continue) this.handlers.onUnread(line, "this List is only one page of a longer one");
    const type = itemTypeOf(envelope) ?? this.handlers.implied;
    for (const item of items) this.#flatten(withType(item, type));
  }

  /** Hands over the items of a List that was parsed whole, or else the entry itself. */
  #flatten({ json, line }: Entry): void {
    const entriesOf = (items: unknown): Entry[] => list(items).map(item => ({ json: item, line }));
    if (Array.isArray(json)) for (const entry of entriesOf(json)) this.#flatten(entry);
    else if (isList(json)) this.#endList(json, entriesOf(decodeEnvelope(json).items), line);
    else if (json !== undefined && json !== null)
      this.handlers.onEntry(withType({ json, line }, this.handlers.implied));
  }
}

/** Hands over each object of a YAML or JSON text, and never holds a large List whole. */
export async function readEntries(chunks: AsyncIterable<string>, handlers: EntryHandlers): Promise<void> {
  let start = "";
  let file: { splitter: Splitter; assembler: EntryAssembler } | undefined;
  const take = (fragments: Fragment[] = []): void => fragments.forEach(fragment => file?.assembler.take(fragment));
  function begin(): void {
    const isJson = JSON_START.test(start);
    const splitter = isJson ? new JsonSplitter() : new YamlSplitter();
    file = { splitter, assembler: new EntryAssembler(isJson, handlers) };
    take(splitter.push(start));
  }
  for await (const chunk of chunks) {
    if (file) take(file.splitter.push(chunk));
    else checkLength((start += chunk).length, 1);
    if (!file && /[^\s[{]/.test(chunk)) begin();
  }
  if (!file) begin();
  take(file?.splitter.end());
}
