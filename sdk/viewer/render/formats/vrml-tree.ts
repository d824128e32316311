// VRML 2 as a tree. three.js's loader makes the shapes, but refuses or misplaces much that real files have, so it gets a tidied text.
import { excerpt } from "../../../../protocol/wire-error.ts";

export interface VrmlNode {
  readonly type: string;
  /** A number, a string in its quotes, a flag or a node. One that is used twice is the same object. */
  readonly fields: Map<string, (string | VrmlNode)[]>;
}

const TOKEN = /#[^\r\n]*|"(?:[^"\\]|\\.)*"|[[\]{}]|[^\s,[\]{}"#]+|"/gs;
const NUMBER = /^[-+]?(\.?\d)/;
const MAX_DEPTH = 200;

/** Throws an error that names the line. */
export function parseVrml(text: string): VrmlNode[] {
  const tokens = text.matchAll(TOKEN);
  const named = new Map<string, VrmlNode>();
  const read = (): RegExpExecArray | undefined => {
    for (let { value } = tokens.next(); ; { value } = tokens.next()) if (!value?.[0].startsWith("#")) return value;
  };
  let [current, following] = [read(), read()];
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
    [current, following] = [following, read()];
    return word;
  };
  const skipGroup = (): void => {
    for (let depth = Number("[{".includes(take())); depth > 0; ) {
      const word = take();
      depth += Number(word === "[" || word === "{") - Number(word === "]" || word === "}");
    }
  };
  /** Passes what only animates or declares. */
  const skipStatement = (): boolean => {
    const count = { ROUTE: 4, PROTO: 4, EXTERNPROTO: 4 }[peek()];
    for (let at = 0; typeof count === "number" && at < count; at++) skipGroup();
    return typeof count === "number";
  };
  const startsNode = (): boolean => peek() === "DEF" || peek() === "USE" || following?.[0] === "{";

  function readNode(depth: number): VrmlNode {
    if (!startsNode() || depth > MAX_DEPTH) throw fault(depth > MAX_DEPTH ? "an end to the nesting" : "a node");
    if (peek() === "USE") {
      take();
      if (!named.has(peek())) throw fault("a name that DEF has given");
      return named.get(take()) as VrmlNode;
    }
    const name = peek() === "DEF" ? take() && take() : undefined;
    const node: VrmlNode = { type: take(), fields: new Map() };
    if (peek() !== "{") throw fault("{");
    if (node.type === "Script") skipGroup();
    else {
      take();
      while (peek() !== "}") if (!skipStatement()) node.fields.set(take(), readValues(depth + 1));
      take();
    }
    // Only now, so that no node can hold itself.
    if (name !== undefined) named.set(name, node);
    return node;
  }

  function readValues(depth: number): (string | VrmlNode)[] {
    const values: (string | VrmlNode)[] = [];
    const isList = peek() === "[" && take();
    while (!isList || peek() !== "]") {
      const word = peek();
      if (NUMBER.test(word) && !Number.isFinite(Number(word))) throw fault("a number");
      if (NUMBER.test(word)) values.push(/x/i.test(word) ? take() : `${Number(take())}`);
      else if (/^(".*"|TRUE|FALSE)$/s.test(word)) values.push(take());
      else if (isList) {
        if (!skipStatement()) values.push(readNode(depth));
      } else if (values.length > 0) return values;
      else return word === "NULL" && take() ? [] : [readNode(depth)];
    }
    take();
    return values;
  }

  const nodes: VrmlNode[] = [];
  while (current !== undefined) if (!skipStatement()) nodes.push(readNode(0));
  return nodes;
}
