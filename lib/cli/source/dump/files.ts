import { readdir, realpath, stat } from "node:fs/promises";
import path from "node:path";
import { getSystemErrorMap } from "node:util";
import { messageOf } from "../../../object/json";
import { CliError, decodeSystemError } from "../../errors";

const DUMP_NAME = /\.((ya?ml|json|jsonl|ndjson|tar)(\.gz)?|tgz|zip|tar\.(bz2|xz|zst))$/i;

export type ByteStream = AsyncIterable<Uint8Array>;

interface DumpFile {
  readonly name: string;
  /** Found in a folder or an archive, where a fault need not stop the others from being read. */
  readonly found: boolean;
}

export interface Input extends DumpFile {
  readonly bytes: ByteStream;
}

interface SizedFile extends DumpFile {
  readonly size: number;
}

/** The file's own fault, as opposed to one of the whole input. */
export class UnreadableFile extends CliError {
  constructor(
    readonly file: string,
    message: string,
  ) {
    super(message);
  }
}

export function cannotRead(name: string, error: unknown): CliError {
  if (error instanceof CliError) return error;
  // zlib has numbers of its own in `errno`.
  const { code, errno } = decodeSystemError(error);
  const [systemCode, reason] = getSystemErrorMap().get(errno ?? 0) ?? [];
  return new UnreadableFile(name, `cannot read ${name}: ${(systemCode === code && reason) || messageOf(error)}`);
}

export async function* blamingFile<T>(name: string, source: AsyncIterable<T>): AsyncIterable<T> {
  try {
    yield* source;
  } catch (error) {
    throw cannotRead(name, error);
  }
}

const isHidden = (name: string): boolean => /^\.(?!\.?$)/.test(name);

/** Whether a file below a folder, or in an archive, is meant to be read. Logs and the like are not. */
export const isDumpName = (name: string): boolean => DUMP_NAME.test(name) && !name.split("/").some(isHidden);

/** Finds the dump's files in a folder and all below it. A fault in one entry is reported, and does not stop the rest. */
class FolderSearch {
  readonly files: SizedFile[] = [];
  /** By real path, as links can lead in a circle. */
  readonly #visited = new Set<string>();

  constructor(private readonly onUnread: (message: string) => void) {}

  async search(folder: string): Promise<void> {
    const real = await realpath(folder);
    if (this.#visited.has(real)) return;
    this.#visited.add(real);

    const entries = await readdir(folder, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (isHidden(entry.name)) continue;
      const name = path.join(folder, entry.name);
      if (entry.isDirectory() || DUMP_NAME.test(entry.name)) {
        await this.#add(name).catch((error: unknown) => this.onUnread(cannotRead(name, error).message));
      } else if (entry.isSymbolicLink()) {
        // It may lead to a folder. If it leads nowhere, nothing says that it was a part of the dump.
        await this.#add(name).catch(() => undefined);
      }
    }
  }

  async #add(name: string): Promise<void> {
    const stats = await stat(name);
    if (stats.isDirectory()) return this.search(name);
    if (!DUMP_NAME.test(name)) return;
    if (!stats.isFile()) throw new Error("it is not a regular file");
    this.files.push({ name, found: true, size: stats.size });
  }
}

/** The files behind some paths: folders with all below them, and `-` for stdin. */
export async function listFiles(paths: readonly string[], onUnread: (message: string) => void): Promise<SizedFile[]> {
  const folders = new FolderSearch(onUnread);
  for (const name of paths) {
    try {
      const stats = name === "-" ? undefined : await stat(name);
      if (stats?.isDirectory()) await folders.search(name);
      else folders.files.push({ name, found: false, size: stats?.size ?? 0 });
    } catch (error) {
      throw cannotRead(name, error);
    }
  }
  return folders.files;
}
