import path from "node:path";
import { pipeline, Readable } from "node:stream";
import { blamingFile, isDumpName, type ByteStream, type Input } from "./files";

/** Two blocks of zeros end an archive. */
const TRAILER_BYTES = 1024;

export const isTar = (start: Buffer): boolean => start.toString("latin1", 257, 262) === "ustar" && start.includes(0);

/** tar-stream takes an archive that is cut between two members for a whole one. */
async function* checkingTrailer(bytes: ByteStream): ByteStream {
  let tail = Buffer.alloc(0);
  for await (const chunk of bytes) {
    tail = Buffer.concat([tail, chunk.subarray(-TRAILER_BYTES)]).subarray(-TRAILER_BYTES);
    yield chunk;
  }
  if (tail.some(Boolean)) throw new Error("the archive is cut short");
}

/**
 * Hands over the members that are meant to be read. Nothing is written anywhere, so a path is only a name.
 * Gives the links that lead to none of those members.
 */
export async function readTar(
  name: string,
  bytes: ByteStream,
  onMember: (member: Input) => Promise<void>,
): Promise<string[]> {
  const { extract } = await import("tar-stream");
  const members = extract();
  pipeline(checkingTrailer(bytes), members, () => undefined);

  const files = new Set<string>();
  const links = new Map<string, string>();
  for await (const member of blamingFile(name, members)) {
    const { type, linkname } = member.header;
    const place = path.posix.join(".", member.header.name);
    // A reader who gives up must not destroy the member, or the rest of the archive would go with it.
    const chunks = blamingFile<Uint8Array>(name, Readable.from(member))[Symbol.asyncIterator]();
    const body = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
    if (isDumpName(place) && type === "symlink") links.set(place, path.posix.normalize(`${place}/../${linkname}`));
    else if (isDumpName(place) && type !== "directory") {
      files.add(place);
      // A hard link repeats an earlier member.
      if (type !== "link") await onMember({ name: `${name}/${place}`, found: true, bytes: body });
    }
    while (!(await chunks.next()).done);
  }
  return [...links].filter(([, target]) => !files.has(target)).map(([place]) => `${name}/${place}`);
}
