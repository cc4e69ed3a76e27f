import { Readable, Writable } from "node:stream";

/** What the command line uses of a process. What it writes gathers in `written`. */
export function fakeHost({ env, chunks = [], isTTY, columns }) {
  const written = { stdout: "", stderr: "" };
  const output = name =>
    Object.assign(
      new Writable({
        decodeStrings: false,
        write(text, _, done) {
          written[name] += text;
          done();
        },
      }),
      { isTTY, columns },
    );
  const stdin = Readable.from(chunks.map(chunk => (typeof chunk === "string" ? Buffer.from(chunk) : chunk)));
  return { env, stdin, stdout: output("stdout"), stderr: output("stderr"), written };
}
