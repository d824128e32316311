// Reads and writes the values that a scenario meets: those of messages, of JSON and of a replicated state.

import { randomUUID } from "node:crypto";
import { toBase64, toUtf8 } from "../../../protocol/bytes.ts";
import { shortestFloat32, spellFloat } from "../../../protocol/float32.ts";
import { requireLayout } from "../../../protocol/layout.ts";
import type { Message } from "../../../protocol/message.ts";
import { FLOAT32 } from "../../../protocol/signature.ts";
import { printable } from "../../core/printable.ts";

/** Returns the items of an array or a set, and undefined for anything else. */
export function itemsOf(value: unknown): readonly unknown[] | undefined {
  if (value instanceof Set) return [...value];
  return Array.isArray(value) ? value : undefined;
}

/** Returns the members of an object or the entries of a map, with each key as text. */
export function membersOf(value: unknown): Map<string, unknown> | undefined {
  if (value instanceof Map) return new Map(Array.from(value, ([key, entry]) => [String(key), entry]));
  const isObject = typeof value === "object" && value !== null && !(Symbol.iterator in value);
  return isObject ? new Map(Object.entries(value).filter(([, member]) => member !== undefined)) : undefined;
}

/** Returns what a path can lead to from a value: its members, or its items by their indexes. */
export function childrenOf(value: unknown): Map<string, unknown> | undefined {
  const items = itemsOf(value);
  return items === undefined ? membersOf(value) : new Map(items.map((item, index) => [String(index), item]));
}

export function isNumeric(value: unknown): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

/** Reads a decimal number. A whole number that a float64 could round becomes a bigint. */
export function exactNumber(text: string): number | bigint {
  return /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}

/** Reads JSON without rounding its large whole numbers. Returns undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    const value = JSON.parse(text);
    if (!/\d{16}/.test(text)) return value;
    // Before Node.js 21, a reviver does not get a number's text. So each large number passes as a marked string.
    const mark = randomUUID();
    const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
      /^-?\d{16,}$/.test(token) ? `"${mark}${token}"` : token,
    );
    return JSON.parse(marked, (_key, part) =>
      typeof part === "string" && part.startsWith(mark) ? exactNumber(part.slice(mark.length)) : part,
    );
  } catch {
    return undefined;
  }
}

/** Returns a message's values as people write them, so that a float32 is 0.1 and not 0.10000000149011612. */
export function readableValues({ name, signature, values }: Message): unknown[] {
  return requireLayout(name, signature).items.map(({ scalar }, index) => {
    const value = values[index];
    if (scalar !== FLOAT32) return value;
    return Array.isArray(value) ? value.map(shortestFloat32) : shortestFloat32(value as number);
  });
}

/** Returns a value as it reads inside a string, or as a word for `messageFromWords`. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (value instanceof Uint8Array) return toBase64(value);
  return typeof value === "number" ? spellFloat(value) : jsonOf(value);
}

export interface JsonStyle {
  /** Changes each string before it is written. */
  readonly text?: (text: string) => string;
  /** Containers write `...` for the rest once this many characters have been written. */
  readonly maxLength?: number;
}

/** Writes JSON, with a map as an object and a set as an array. A container inside itself becomes `...`. */
export function jsonOf(root: unknown, { text = String, maxLength = Number.POSITIVE_INFINITY }: JsonStyle = {}): string {
  const ancestors = new Set<unknown>();
  let written = "";
  const write = (value: unknown): void => {
    const children = childrenOf(value);
    if (children === undefined) {
      const isText = typeof value === "string" || value instanceof Uint8Array;
      written += isText ? JSON.stringify(text(textOf(value))) : String(value ?? null);
      return;
    }
    const isList = itemsOf(value) !== undefined;
    const isCycle = ancestors.has(value);
    ancestors.add(value);
    written += isList ? "[" : "{";
    let separator = "";
    for (const [key, child] of children) {
      written += separator;
      separator = ",";
      if (isCycle || written.length > maxLength) {
        written += "...";
        break;
      }
      if (!isList) written += `${JSON.stringify(text(key))}:`;
      write(child);
    }
    written += isList ? "]" : "}";
    if (!isCycle) ancestors.delete(value);
  };
  write(root);
  return written;
}

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" };

/** Escapes text for the inside of a scenario's double quotes. It leaves `*` and `$` as they are. */
export function escapeText(text: string): string {
  const inHex = (character: string): string =>
    Array.from(toUtf8(character), (byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
  return text.replace(
    /[^ !#-[\]-~]/gu,
    (character) => ESCAPES[character] ?? (printable(character) === character ? character : inHex(character)),
  );
}

/** Whether a string can be written without quotes, and then reads as that string in any place. */
export function isBareWord(text: string): boolean {
  return /^[\p{L}\p{N}_][\p{L}\p{N}_./:+=@-]*$/u.test(text) && text !== "within" && text !== "for";
}
