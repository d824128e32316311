import { shortestFloat32 } from "../../../../protocol/float32.ts";
import { requireLayout } from "../../../../protocol/layout.ts";
import type { Message } from "../../../../protocol/message.ts";
import { COUNTED, FLOAT32 } from "../../../../protocol/signature.ts";
import type { Secrets } from "../secrets.ts";
import type { MessagePattern, Pattern, RefusalPattern, Text } from "../steps.ts";
import { escapeText, isBareWord, jsonOf, readableValues, textOf } from "../values.ts";
import type { ValuePath } from "./failure.ts";
import type { Difference } from "./match.ts";
import type { Variables } from "./variables.ts";

const MAX_TEXT_LENGTH = 200;
const MAX_WORDS = 24;
const MAX_LISTED = 12;

/** Writes a time as a scenario does. */
export function showTime(milliseconds: number): string {
  return milliseconds < 1000 ? `${milliseconds}ms` : `${milliseconds / 1000}s`;
}

/** Lists the first few of some names. */
export function showList(names: Iterable<string>): string {
  const all = [...names];
  const rest = all.length > MAX_LISTED ? [`and ${all.length - MAX_LISTED} more`] : [];
  return [...all.slice(0, MAX_LISTED), ...rest].join(", ");
}

export function showPath(path: ValuePath): string {
  return path.map((key) => (/^[\w*-]+$/.test(String(key)) ? key : JSON.stringify(key))).join(".");
}

/**
 * Writes messages, values and patterns for a failure's report, in the syntax of a scenario. It masks secrets before it
 * cuts a long value, because half of a token would no longer be recognised.
 */
export class Display {
  private readonly secrets: Secrets;
  private readonly variables: Variables;

  constructor(secrets: Secrets, variables: Variables) {
    this.secrets = secrets;
    this.variables = variables;
  }

  message(message: Message): string {
    const { items } = requireLayout(message.name, message.signature);
    const scalars = readableValues(message).flatMap((value, index) =>
      items[index]?.length === COUNTED ? [(value as unknown[]).length].concat(value as never) : value,
    );
    const words = scalars.slice(0, MAX_WORDS).map((scalar) => this.word(scalar));
    if (scalars.length > MAX_WORDS) words.push("...");
    return [message.name, message.signature, ...words].join(" ").trim();
  }

  word(value: unknown): string {
    const text = this.shorten(textOf(value));
    if (isBareWord(text) || (typeof value !== "string" && text !== "")) return text;
    // JSON is easier to read without a backslash before each of its quotes.
    return /^[{[][ -&(-~]*$/.test(text) ? `'${text}'` : `"${escapeText(text)}"`;
  }

  json(value: unknown): string {
    return jsonOf(value, { text: (text) => this.shorten(text), maxLength: 2 * MAX_TEXT_LENGTH });
  }

  /** Writes what a line expects, with the values of its variables filled in. */
  messagePattern({ name, signature = "", values }: MessagePattern): string {
    const { items } = requireLayout(name.replaceAll("*", "x"), signature);
    const words = values.flatMap((value, index) => {
      if (value.kind !== "array") return this.pattern(value, items[index]?.scalar);
      const count = items[index]?.length === COUNTED && !value.isOpen ? [value.items.length] : [];
      return [...count, ...value.items.map((item) => this.pattern(item, items[index]?.scalar))];
    });
    const last = values.at(-1);
    const isOpen = values.length < items.length || (last?.kind === "array" && last.isOpen);
    return [name, signature, ...words, isOpen ? "..." : ""].join(" ").trim();
  }

  /** `scalar` is the type of the message's item, if the pattern is for one. */
  pattern(pattern: Pattern, scalar?: number): string {
    const list = (entries: string[], isOpen: boolean): string => [...entries, ...(isOpen ? ["..."] : [])].join(",");
    switch (pattern.kind) {
      case "any":
        return "*";
      case "literal":
        return this.json(scalar === FLOAT32 ? shortestFloat32(pattern.value as number) : pattern.value);
      case "variable":
        return this.variables.has(pattern) ? this.json(this.variables.get(pattern)) : `$${pattern.name}`;
      case "range":
        return [pattern.min, pattern.max].map((end) => (Number.isFinite(Number(end)) ? end : "")).join("..");
      case "text": {
        const text = this.text(pattern);
        return text === "*" || (scalar !== undefined && isBareWord(text)) ? text : `"${text}"`;
      }
      case "array": {
        const items = pattern.items.map((item) => this.pattern(item));
        return `[${list(items, pattern.isOpen)}]`;
      }
      case "object": {
        const members = pattern.members.map(([key, value]) => `"${this.text(key)}":${this.pattern(value)}`);
        return `{${list(members, pattern.isOpen)}}`;
      }
      case "json":
        return this.pattern(pattern.content);
    }
  }

  /** Writes the code and the text that a refusal has to have, each after a blank. */
  refusal({ code, text }: RefusalPattern): string {
    return [code, text].map((part) => (part === undefined ? "" : ` ${this.pattern(part)}`)).join("");
  }

  /** Writes a text without its quotes. */
  text({ parts }: Text): string {
    const pieces = parts.map((part) => {
      if (typeof part === "string") return part;
      return part.kind === "variable" && this.variables.has(part) ? this.variables.text(part) : this.pattern(part);
    });
    return escapeText(this.shorten(pieces.join("")));
  }

  /** Says where a value differs. `place` names the path. */
  difference({ kind, actual }: Difference, place: string): string {
    if (kind === "missing") return `${place} is missing`;
    if (kind === "extra") return `${place} is not expected; end the object with ... to allow other members`;
    if (kind === "length") return `${place} has ${actual} ${actual === 1 ? "item" : "items"}`;
    return `${place} is ${this.json(actual)}`;
  }

  private shorten(text: string): string {
    const masked = this.secrets.mask(text);
    return masked.length > MAX_TEXT_LENGTH ? `${masked.slice(0, MAX_TEXT_LENGTH).toWellFormed()}...` : masked;
  }
}
