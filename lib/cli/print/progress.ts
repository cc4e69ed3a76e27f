import type { Host } from "../host";
import { isTerminal } from "./terminal";

const WIDTH = 24;
const ERASE_LINE = "\r\x1b[K";

export interface Progress {
  /** The API server gives no total for a list with a selector. */
  show(title: string, done: number, total: number | undefined): void;
  clear(): void;
}

function bar(done: number, total: number): string {
  const filled = Math.round((WIDTH * done) / total);
  return `[${"#".repeat(filled).padEnd(WIDTH, "-")}] ${done}/${total}`;
}

/** A bar on stderr, if that is a terminal. */
export function createProgress(host: Host): Progress {
  const draw = (line: string): void => {
    // A line that wraps could not be erased.
    const columns = host.stderr.columns || 80;
    if (isTerminal(host, host.stderr)) host.stderr.write(ERASE_LINE + line.slice(0, columns - 1));
  };
  return {
    show: (title, done, total) => draw(`${title} ${total ? bar(done, total) : done}`),
    clear: () => draw(""),
  };
}
