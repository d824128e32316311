// Reads JSON as a scenario writes it: with variables, keys that need no quotes, and in an expectation also wildcards,
// ranges and `...`.

import type { Pattern, Text } from "../steps.ts";
import { exactNumber } from "../values.ts";
import type { LineReader, Use } from "./line-reader.ts";
import { LineError } from "./scope.ts";

const NUMBER = String.raw`-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const RANGE = new RegExp(String.raw`(${NUMBER})?\.\.(${NUMBER})?(?![^\s,\]}])`, "y");
const WHOLE_NUMBER = new RegExp(String.raw`${NUMBER}(?![\w.])`, "y");
const MAX_DEPTH = 100;

/** Reads a range such as `1..6`, `0..` or `..-0.5`, if one comes next. */
export function readRange(reader: LineReader): Pattern | undefined {
  const [found, min = "-Infinity", max = "Infinity"] = reader.token(RANGE) ?? [];
  if (found === undefined) return undefined;
  if (found === ".." || exactNumber(min) > exactNumber(max))
    throw new LineError(`${found} is not a range; write it as 1..6, 1.. or ..6, with the lower end first`);
  return { kind: "range", min: exactNumber(min), max: exactNumber(max) };
}

/** Reads a value that is sent or expected as a string: JSON in braces, an array that ends with `...`, or else one word. */
export function readString(reader: LineReader, use: Use): Pattern {
  const isJson = reader.isAt(/\{/y) || (use === "match" && reader.isAt(/\[.*\.\.\.\s*\]/y));
  return isJson ? { kind: "json", content: readJson(reader, use) } : reader.word(use);
}

export function readJson(reader: LineReader, use: Use, depth = 0): Pattern {
  if (depth > MAX_DEPTH) throw new LineError(`JSON can nest at most ${MAX_DEPTH} arrays and objects`);
  const readValue = (): Pattern => readJson(reader, use, depth + 1);
  if (reader.token(/\[/y)) {
    const [items, isOpen] = readList(reader, use, "]", readValue);
    return { kind: "array", items, isOpen };
  }
  if (reader.token(/\{/y)) {
    const [members, isOpen] = readList(reader, use, "}", () => [readKey(reader), readValue()] as const);
    return { kind: "object", members, isOpen };
  }
  if (reader.token(/"/y)) return reader.quoted('"', use, unescapeJson);
  const special = reader.hole(use) ?? (use === "match" ? readRange(reader) : undefined);
  if (special !== undefined) return special;
  const literal = (reader.token(WHOLE_NUMBER) ?? reader.token(/(true|false|null)\b/y))?.[0];
  if (literal === undefined) throw reader.unexpected("a JSON value, with any string in double quotes");
  const value = JSON.parse(literal);
  if (Math.abs(value) === Number.POSITIVE_INFINITY) throw new LineError(`${literal} is too large for a number`);
  return { kind: "literal", value: typeof value === "number" ? exactNumber(literal) : value };
}

/** Reads the entries of an array or an object, and tells whether they end with `...`. */
function readList<Entry>(reader: LineReader, use: Use, closer: "]" | "}", readEntry: () => Entry): [Entry[], boolean] {
  const closing = closer === "]" ? /\]/y : /\}/y;
  const entries: Entry[] = [];
  if (reader.token(closing)) return [entries, false];
  let isOpen = false;
  do {
    isOpen = use === "match" && reader.token(/\.\.\./y) !== undefined;
    if (!isOpen) entries.push(readEntry());
  } while (!isOpen && reader.token(/,/y));
  if (!reader.token(closing)) throw reader.unexpected(isOpen ? `${closer} after ...` : `a comma or ${closer}`);
  return [entries, isOpen];
}

function readKey(reader: LineReader): Text {
  if (!reader.isAt(/["$\p{L}\p{N}_]/uy)) throw reader.unexpected('a key of a JSON object, such as "card"');
  const key = reader.token(/"/y)
    ? reader.quoted('"', "send", unescapeJson)
    : reader.textUntil(/[\s:,}]|$/y, "send", (raw) => raw);
  if (!reader.token(/:/y)) throw reader.unexpected("a colon after the key (a word that starts with { is JSON)");
  return key;
}

export function unescapeJson(raw: string): string {
  try {
    return JSON.parse(`"${raw.replaceAll("\t", "\\t")}"`);
  } catch {
    throw new LineError("a JSON string has a control character or a bad escape; write a backslash as \\\\");
  }
}
