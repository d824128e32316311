// Parses VRML 2 into a tree. The loader of three.js refuses or misplaces much of what real files contain, so vrml.ts
// uses this tree to write a simpler file for that loader.
import { excerpt } from "../../../../protocol/wire-error.ts";

export interface VrmlNode {
  readonly type: string;
  /**
   * The values of each field. A number, a quoted string or a boolean is kept as text, and any other value is a node. A
   * `USE` refers to the same node object as its `DEF`.
   */
  readonly fields: Map<string, (string | VrmlNode)[]>;
}

const TOKEN = /#[^\r\n]*|"(?:[^"\\]|\\.)*"|[[\]{}]|[^\s,[\]{}"#]+|"/gs;
const NUMBER = /^[-+]?(\.?\d)/;
const MAX_DEPTH = 200;

/** Returns the top-level nodes. A syntax error names its line. */
export function parseVrml(text: string): VrmlNode[] {
  const tokens = text.matchAll(TOKEN);
  const named = new Map<string, VrmlNode>();
  const read = (): RegExpExecArray | undefined => {
    let token = tokens.next().value;
    while (token?.[0].startsWith("#")) token = tokens.next().value;
    return token;
  };
  let current = read();
  let following = read();
  const peek = (): string => current?.[0] ?? "";
  const fault = (expected: string): Error => {
    const line = text.slice(0, current?.index).split("\n").length;
    return new Error(
      `line ${line} has ${current === undefined ? "the end" : excerpt(current[0])} in place of ${expected}`,
    );
  };
  const take = (): string => {
    if (current === undefined) throw fault("a closing } or ]");
    const [word] = current;
    current = following;
    following = read();
    return word;
  };
  const skipGroup = (): void => {
    for (let depth = Number("[{".includes(take())); depth > 0; ) {
      const word = take();
      depth += Number(word === "[" || word === "{") - Number(word === "]" || word === "}");
    }
  };
  /** Skips a ROUTE, PROTO or EXTERNPROTO statement, which draws nothing, and returns whether there was one. */
  const skipStatement = (): boolean => {
    if (!["ROUTE", "PROTO", "EXTERNPROTO"].includes(peek())) return false;
    // Each of these statements consists of four words or bracketed groups.
    for (let at = 0; at < 4; at++) skipGroup();
    return true;
  };
  const startsNode = (): boolean => peek() === "DEF" || peek() === "USE" || following?.[0] === "{";

  function readNode(depth: number): VrmlNode {
    if (!startsNode() || depth > MAX_DEPTH) throw fault(depth > MAX_DEPTH ? "an end to the nesting" : "a node");
    if (peek() === "USE") {
      take();
      if (!named.has(peek())) throw fault("a name that DEF has given");
      return named.get(take()) as VrmlNode;
    }
    let name: string | undefined;
    if (peek() === "DEF") {
      take();
      name = take();
    }
    const node: VrmlNode = { type: take(), fields: new Map() };
    if (peek() !== "{") throw fault("{");
    if (node.type === "Script") skipGroup();
    else {
      take();
      while (peek() !== "}") if (!skipStatement()) node.fields.set(take(), readValues(depth + 1));
      take();
    }
    // The name is registered after the body is read, so that a node cannot contain itself.
    if (name !== undefined) named.set(name, node);
    return node;
  }

  function readValues(depth: number): (string | VrmlNode)[] {
    const values: (string | VrmlNode)[] = [];
    const isList = peek() === "[";
    if (isList) take();
    while (!isList || peek() !== "]") {
      const word = peek();
      if (NUMBER.test(word) && !Number.isFinite(Number(word))) throw fault("a number");
      if (NUMBER.test(word)) values.push(/x/i.test(word) ? take() : `${Number(take())}`);
      else if (/^(".*"|TRUE|FALSE)$/s.test(word)) values.push(take());
      else if (isList) {
        if (!skipStatement()) values.push(readNode(depth));
      } else if (values.length > 0) return values;
      else if (word === "NULL") {
        take();
        return [];
      } else return [readNode(depth)];
    }
    take();
    return values;
  }

  const nodes: VrmlNode[] = [];
  while (current !== undefined) if (!skipStatement()) nodes.push(readNode(0));
  return nodes;
}
