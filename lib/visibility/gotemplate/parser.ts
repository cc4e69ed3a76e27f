import type { Bytes, Value } from "./bytes";
import type { Token } from "./lexer";

const FUNCTIONS = ["and", "eq", "index", "len", "ne", "not", "or", "print", "printf", "slice"] as const;
const MAX_DEPTH = 100;

export type FunctionName = (typeof FUNCTIONS)[number];
export type Call = { kind: "call"; name: FunctionName; args: Expression[] };
export type Expression =
  | Call
  | { kind: "literal"; value: Value }
  | { kind: "field"; name: string }
  | { kind: "pipeline"; first: Expression; stages: Call[] };
export type TemplateBranch = { condition: Expression; body: Node[] };
export type Node =
  | { kind: "text"; text: Bytes }
  | { kind: "output"; expression: Expression }
  | { kind: "if"; branches: TemplateBranch[]; otherwise: Node[] };

export function parse(tokens: readonly Token[]): Node[] {
  let at = 0;

  function isWord(text: string, offset = 0): boolean {
    const token = tokens[at + offset];
    return token?.kind === "word" && token.text === text;
  }

  function accept(kind: Token["kind"]): boolean {
    if (tokens[at]?.kind !== kind) return false;
    at++;
    return true;
  }

  function acceptWord(text: string): boolean {
    return isWord(text) && accept("word");
  }

  function expect(kind: Token["kind"]): void {
    if (!accept(kind)) throw new Error(`expected "${kind}"`);
  }

  /** Stops at the end of the template, or before an {{else}} or an {{end}}. */
  function block(depth: number): Node[] {
    const nodes: Node[] = [];
    for (let token = tokens[at]; token; token = tokens[at]) {
      if (token.kind === "{{" && (isWord("else", 1) || isWord("end", 1))) break;
      at++;
      if (token.kind === "text") nodes.push({ kind: "text", text: token.text });
      else if (acceptWord("if")) nodes.push(conditional(depth + 1));
      else nodes.push({ kind: "output", expression: pipeline("}}", depth) });
    }
    return nodes;
  }

  function conditional(depth: number): Node {
    const branches: TemplateBranch[] = [];
    let otherwise: Node[] = [];
    for (;;) {
      branches.push({ condition: pipeline("}}", depth), body: block(depth) });
      if (!accept("{{") || !acceptWord("else")) break;
      if (acceptWord("if")) continue;
      if (isWord("with")) throw new Error('"with" is not supported');
      expect("}}");
      otherwise = block(depth);
      accept("{{");
      break;
    }
    if (!acceptWord("end")) throw new Error("expected {{end}}");
    expect("}}");
    return { kind: "if", branches, otherwise };
  }

  function pipeline(closer: ")" | "}}", depth: number): Expression {
    if (depth > MAX_DEPTH) throw new Error(`nesting deeper than ${MAX_DEPTH} is not supported`);
    const first = command(depth);
    const stages: Call[] = [];
    while (accept("|")) {
      const stage = command(depth);
      if (stage.kind !== "call") throw new Error("only a function can follow a pipe");
      stages.push(stage);
    }
    expect(closer);
    return { kind: "pipeline", first, stages };
  }

  function command(depth: number): Expression {
    const head = operand(depth);
    if (head.kind === "literal" && head.value === null) throw new Error("nil is not a command");
    // The dot is read as part of the name, so the map of fields never has to be a value.
    if (head.kind === "call" && head.name === "index" && !accept(".")) {
      throw new Error('"index" is not supported, except in: index . "key"');
    }
    while (!["|", ")", "}}"].includes(tokens[at]?.kind ?? "}}")) {
      if (head.kind !== "call") throw new Error("only a function takes arguments");
      head.args.push(operand(depth));
    }
    return head;
  }

  function operand(depth: number): Expression {
    const token = tokens[at++];
    switch (token?.kind) {
      case "literal":
        return token;
      case "field":
        if (token.text.includes(".")) throw new Error(`cannot evaluate .${token.text}: a string has no fields`);
        return { kind: "field", name: token.text };
      case "(":
        return pipeline(")", depth + 1);
      case "word":
        return call(token.text);
      case ".":
        throw new Error('"." is not supported, except in: index . "key"');
      default:
        throw new Error("missing value");
    }
  }

  function call(word: string): Call {
    const name = FUNCTIONS.find(known => known === word);
    if (!name) throw new Error(`"${word}" is not supported`);
    return { kind: "call", name, args: [] };
  }

  const nodes = block(0);
  if (at < tokens.length) throw new Error("{{else}} or {{end}} without {{if}}");
  return nodes;
}
