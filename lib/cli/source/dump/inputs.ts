// From paths to streams of bytes: unpacks gzip and tar on the way, and holds the size limit.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { TextDecoder } from "node:util";
import { createGunzip } from "node:zlib";
import { CliError } from "../../errors";
import type { Host } from "../../host";
import { blamingFile, cannotRead, listFiles, UnreadableFile, type ByteStream, type Input } from "./files";
import { ParseError } from "./fragment";
import { isTar, readTar } from "./tar";

const MAX_BYTES = 512 * 2 ** 20;
const TOO_LARGE = "the input is larger than 512 MiB: dump fewer namespaces or kinds, or read the cluster itself";
const TOO_LARGE_UNPACKED =
  "the input is larger than 512 MiB when unpacked: give it as a folder, in which logs do not count, or dump less";
const NO_BYTE_ORDER_MARK = "this is not text, or it is UTF-16 without a byte-order mark; save it as UTF-8";

/** A tar header, which also covers every other signature. */
const SIGNATURE_BYTES = 512;
const GZIP = "1f8b";
const OTHER_FORMATS = Object.entries({ zip: "504b0304", bzip2: "425a68", xz: "fd377a585a00", zstd: "28b52ffd" });

export interface InputHandlers {
  /** Throws an `UnreadableFile` for a fault of that input. */
  readonly onInput: (input: Input) => Promise<void>;
  readonly onUnread: (message: string) => void;
}

/** The first bytes of a stream, and the whole of it. */
async function peek(source: ByteStream): Promise<{ start: Buffer; bytes: ByteStream }> {
  const iterator = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < SIGNATURE_BYTES) {
    const next = await iterator.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* whole(): ByteStream {
    try {
      yield start;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { start, bytes: whole() };
}

const startsWith = (start: Buffer, hex: string): boolean => start.toString("hex", 0, hex.length / 2) === hex;

/** Hands over each file behind some paths, and each file in an archive. A fault in one that was named stops the command. */
export async function readInputs(
  paths: readonly string[],
  host: Host,
  { onInput, onUnread }: InputHandlers,
): Promise<void> {
  const files = await listFiles(paths, onUnread);
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) throw new CliError(TOO_LARGE);

  // Neither a pipe nor gzip has a size to ask for.
  let total = 0;
  async function* counted(bytes: ByteStream, message: string): ByteStream {
    for await (const chunk of bytes) {
      total += chunk.length;
      if (total > MAX_BYTES) throw new CliError(message);
      yield chunk;
    }
  }

  async function unpack({ name, found, bytes: raw }: Input, inArchive: boolean): Promise<void> {
    let { start, bytes } = await peek(blamingFile(name, raw));
    if (startsWith(start, GZIP)) {
      const unzipped = pipeline(bytes, createGunzip({ chunkSize: 2 ** 18 }), () => undefined);
      ({ start, bytes } = await peek(counted(blamingFile<Uint8Array>(name, unzipped), TOO_LARGE_UNPACKED)));
    } else if (!inArchive) {
      bytes = counted(bytes, TOO_LARGE);
    }

    const format = OTHER_FORMATS.find(([, signature]) => startsWith(start, signature))?.[0];
    if (format) throw cannotRead(name, `it is packed with ${format}; unpack it, and give the result`);
    if (!isTar(start)) return onInput({ name, found, bytes });
    if (inArchive) throw cannotRead(name, "it is an archive in an archive; unpack the outer one, and give the folder");

    const links = await readTar(name, bytes, member => read(member, true));
    for (const link of links) onUnread(`cannot read ${link}: it is a link to something that is not in the archive`);
  }

  async function read(input: Input, inArchive: boolean): Promise<void> {
    try {
      await unpack(input, inArchive);
    } catch (error) {
      if (!(input.found && error instanceof UnreadableFile && error.file === input.name)) throw error;
      onUnread(error.message);
    }
  }

  for (const { name, found } of files) {
    const input = name === "-" ? { name: "stdin", bytes: host.stdin } : { name, bytes: createReadStream(name) };
    await read({ ...input, found }, false);
  }
}

/** The text of a stream: in UTF-8, unless a byte-order mark says UTF-16. The mark is dropped. */
export async function* decodeText(source: ByteStream): AsyncIterable<string> {
  const { start, bytes } = await peek(source);
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  const encoding = getBOMEncoding(start);
  const decoder = new TextDecoder(encoding ?? "utf-8");
  for await (const chunk of bytes) {
    // Inside the loop, so that the error also closes the source.
    if (!encoding && start.subarray(0, 2).includes(0)) throw new ParseError(1, NO_BYTE_ORDER_MARK);
    yield decoder.decode(chunk, { stream: true });
  }
}
