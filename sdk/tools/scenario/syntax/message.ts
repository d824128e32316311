// Reads a message as `zstar send` takes it: a name, a signature, and one word for each scalar. The values can have
// variables, and in an expectation also wildcards and ranges.

import { toUtf8 } from "../../../../protocol/bytes.ts";
import { describeItem, explainLabel, findLayout, type Layout } from "../../../../protocol/layout.ts";
import { isName } from "../../../../protocol/message.ts";
import { BYTES, COUNTED, SINGLE, STRING } from "../../../../protocol/signature.ts";
import { explainScalar, readScalar } from "../../../../protocol/text-scalar.ts";
import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { excerpt } from "../../../../protocol/wire-error.ts";
import type { MessagePattern, Pattern } from "../steps.ts";
import { readRange, readString } from "./json.ts";
import { type LineReader, plainText, type Use } from "./line-reader.ts";
import { LineError } from "./scope.ts";

/** A word that is only a wildcard or only a variable. */
const LONE_HOLE = /(\*|\$[^\s*]+|\$\S+=\*)(?!\S)/y;

export function readMessage(reader: LineReader, use: Use): MessagePattern {
  if (reader.isAtEnd) throw reader.unexpected("a message, such as chatMSG si hello 0");
  const isQuoted = reader.isAt(/["']/y);
  const name = readLabel(reader);
  if (!isName(use === "match" ? name.replaceAll("*", "x") : name)) throw new LineError(explainLabel(name, ""));
  if (!isQuoted) refuseWrongCase(name);

  const signature = use === "match" && takesAnySignature(reader) ? undefined : readLabel(reader);
  const layout = findLayout(name.replaceAll("*", "x"), signature ?? "");
  if (layout === undefined) {
    const example = `${name} ${coreVocabulary.get(name)?.signature || "si"} ...`;
    throw new LineError(`${excerpt(signature ?? "")} is not a signature; one comes before the values: ${example}`);
  }
  if (use === "match") refuseImpossible(name, signature);
  return { name, isQuoted, signature, values: readValues(reader, use, layout) };
}

/** Whether an expectation has no signature, or only wildcards after its name. */
function takesAnySignature(reader: LineReader): boolean {
  const hasWildcards = reader.token(/((\*|\.\.\.)(\s+|$))+/y) !== undefined;
  return hasWildcards || reader.isAtEnd || reader.isAt(/(within|for)\s/y);
}

/** Reads a name or a signature. It is empty at the end of the line. */
function readLabel(reader: LineReader): string {
  if (reader.isAtEnd) return "";
  const label = plainText(reader.word("send"));
  if (label === undefined) throw new LineError("a message's name and signature cannot have a variable");
  return label;
}

/** A game can have a `PING` of its own, but hardly a `chatMsg`. So only the catalogue's names in camel case count. */
function refuseWrongCase(name: string): void {
  const meant = [...coreVocabulary.keys()].find((core) => core.toLowerCase() === name.toLowerCase());
  if (meant === undefined || meant === name || meant === meant.toLowerCase()) return;
  throw new LineError(`there is no message ${name}; did you mean ${meant}? If ${name} is right, put it in quotes`);
}

/** Refuses to expect what no correct server sends. A scenario may send such a message, to see the server's `error`. */
function refuseImpossible(name: string, signature: string | undefined): void {
  const core = coreVocabulary.get(name);
  if (core?.direction === "client") throw new LineError(`only a client sends ${name}; write > to send it`);
  if (typeof core?.signature !== "string" || signature === undefined) return;
  if (!core.signature.startsWith(signature) && !signature.startsWith(core.signature))
    throw new LineError(`${name} has the signature ${core.signature}, not ${signature}`);
}

/** Reads the values with one word for each scalar. If that fails, a lone `*` or variable can be a whole array. */
function readValues(reader: LineReader, use: Use, layout: Layout): Pattern[] {
  const { position } = reader;
  try {
    return new ValueReader(reader, use, layout, false).readAll();
  } catch (firstError) {
    reader.position = position;
    try {
      return new ValueReader(reader, use, layout, true).readAll();
    } catch {
      throw firstError;
    }
  }
}

class ValueReader {
  private readonly reader: LineReader;
  private readonly use: Use;
  private readonly layout: Layout;
  private readonly takesWholeArrays: boolean;
  /** Whether a `...` has ended the values. */
  private isOpen = false;

  constructor(reader: LineReader, use: Use, layout: Layout, takesWholeArrays: boolean) {
    this.reader = reader;
    this.use = use;
    this.layout = layout;
    this.takesWholeArrays = takesWholeArrays;
  }

  readAll(): Pattern[] {
    const { reader, layout } = this;
    const values: Pattern[] = [];
    for (const [index, { scalar, length }] of layout.items.entries()) {
      if (!this.hasNext(index)) break;
      values.push(length === SINGLE ? this.readScalar(scalar, index) : this.readArray(scalar, length, index));
    }
    if (this.use === "match") reader.keyword("...");
    if (this.use === "match" ? reader.isAtSuffix : reader.isAtEnd) return values;
    if (reader.isAt(/(within|for)\s+[\d.]/y) && this.use === "match") return values;
    const extra = excerpt(reader.token(/\S+/y)?.[0] ?? "");
    const label = `${layout.name} ${layout.signature}`.trim();
    throw new LineError(`${label} has no place for ${extra}; put a string with spaces in quotes`);
  }

  /** Whether another value follows. Throws if the line ends early with no `...`. */
  private hasNext(index: number): boolean {
    this.isOpen ||= this.use === "match" && this.reader.keyword("...");
    if (this.isOpen || !this.reader.isAtEnd) return !this.isOpen;
    const remedy = this.use === "match" ? "; write * for any value, or ... for all the rest" : "";
    throw new LineError(`a value is missing for ${describeItem(this.layout, index)}${remedy}`);
  }

  private readArray(scalar: number, length: number, index: number): Pattern {
    const { reader } = this;
    if ((this.takesWholeArrays || length === COUNTED) && reader.isAt(LONE_HOLE)) {
      const [hole, ...rest] = reader.word(this.use).parts;
      if (typeof hole === "object" && rest.length === 0) return hole;
      throw new LineError(`${describeItem(this.layout, index)} is an array, so write out its values`);
    }
    const count = length === COUNTED ? Number(reader.token(/\+?\d+(?!\S)/y)?.[0]) : length;
    if (Number.isNaN(count)) throw reader.unexpected(`the count of ${describeItem(this.layout, index)}`);
    const items: Pattern[] = [];
    while (items.length < count && this.hasNext(index)) items.push(this.readScalar(scalar, index));
    return { kind: "array", items, isOpen: this.isOpen };
  }

  private readScalar(scalar: number, index: number): Pattern {
    const { reader, use } = this;
    if (scalar === STRING) return readString(reader, use);
    const range = use === "match" && scalar !== BYTES ? readRange(reader) : undefined;
    if (range !== undefined) return range;
    const word = reader.word(use);
    const text = plainText(word);
    const item = describeItem(this.layout, index);
    if (text === undefined) {
      const [hole, ...rest] = word.parts;
      if (typeof hole === "object" && rest.length === 0) return hole;
      if (use === "send") return word;
      throw new LineError(`${item} is not a string, so a * or a variable must be the whole value`);
    }
    const bytes = toUtf8(text);
    if (text === "" && scalar !== BYTES) throw new LineError(`${item}: the value is empty`);
    const value = readScalar(scalar, bytes, 0, bytes.length);
    if (value !== undefined) return { kind: "literal", value };
    const remedy = this.layout.signature.includes("s") ? "; put a string with spaces in quotes" : "";
    throw new LineError(`${item}: ${explainScalar(scalar, bytes, 0, bytes.length)}${remedy}`);
  }
}
