import { printable, textOf, type Line, type Span } from "./terminal";

/** Breaks a line at spaces, and indents what follows. A word is broken only if no line could hold it. */
export function wrap(line: Line, columns: number, indent: number): Line[] {
  const room = Math.max(1, columns - indent);
  const pieces = new RegExp(` +|[^ ]{1,${room}}`, "gu");
  const lines: Span[][] = [[]];
  let width = 0;
  for (const span of line) {
    for (const text of printable(textOf(span)).match(pieces) ?? []) {
      if (width + text.length > columns && !text.startsWith(" ")) {
        lines.push([" ".repeat(indent)]);
        width = indent;
      }
      // Spaces have no style, so that those at the end of a line can be trimmed.
      lines.at(-1)?.push(typeof span === "string" || text.startsWith(" ") ? text : { ...span, text });
      width += text.length;
    }
  }
  return lines;
}
