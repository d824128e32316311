// Compares what a server has sent with what a line expects.

import { requireLayout } from "../../../../protocol/layout.ts";
import type { Message } from "../../../../protocol/message.ts";
import { FLOAT32 } from "../../../../protocol/signature.ts";
import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import type { MessagePattern, Pattern, RefusalPattern, Text, Wildcard } from "../steps.ts";
import {
  childrenOf,
  exactNumber,
  isNumeric,
  itemsOf,
  membersOf,
  parseJson,
  readableValues,
  textOf,
} from "../values.ts";
import type { ValuePath } from "./failure.ts";
import type { Captures, Variables } from "./variables.ts";

/** One place at which a value is not as expected. */
export interface Difference {
  readonly path: ValuePath;
  /** `missing` and `extra` are about a member of an object, and `length` is about an array. */
  readonly kind: "value" | "missing" | "extra" | "length";
  readonly actual: unknown;
}

/** The type in which a number has travelled. A state and JSON do not say, and a message's signature does. */
type Precision = "float32" | "exact" | "unknown";

/** Returns an expected number as it would have arrived, if it had travelled in the same way as `actual`. */
export function asReceived(expected: number, actual: number, precision: Precision = "unknown"): number {
  if (precision === "float32") return Math.fround(expected) === Math.fround(actual) ? actual : expected;
  if (precision === "exact" || Number.isInteger(actual)) return expected;
  // A state rounds a number to its `precision` by multiplying, which leaves an error in the last digit.
  const isSame = Math.fround(expected) === actual || expected.toPrecision(15) === actual.toPrecision(15);
  return isSame ? actual : expected;
}

/** One attempt to match. The captured values count only if it has found no difference. */
export class Match {
  readonly differences: Difference[] = [];
  readonly captures: Captures;
  private readonly variables: Variables;

  /** `earlier` has what the same line has captured before. */
  constructor(variables: Variables, earlier?: Captures) {
    this.captures = new Map(earlier);
    this.variables = variables;
  }

  get isMatch(): boolean {
    return this.differences.length === 0;
  }

  /** The path of each value that differs. For a missing or an extra member, that value is its object. */
  get differingPaths(): ValuePath[] {
    return this.differences.map(({ path, kind }) =>
      kind === "missing" || kind === "extra" ? path.slice(0, -1) : path,
    );
  }

  /** Compares the values of a message that has the pattern's name and signature. */
  message(pattern: MessagePattern, message: Message): this {
    const { items } = requireLayout(message.name, message.signature);
    const values = readableValues(message);
    for (const [index, value] of pattern.values.entries())
      this.value(value, values[index], [index], items[index]?.scalar === FLOAT32 ? "float32" : "exact");
    return this;
  }

  refusal({ code, text }: RefusalPattern, actualCode: unknown, actualText: unknown): this {
    if (code !== undefined) this.value(code, actualCode, ["code"]);
    return text === undefined ? this : this.value(text, actualText, ["text"]);
  }

  /** Compares a key of a state. Keys are text here, so one that spells a number is captured as that number. */
  key(pattern: Text, key: string): this {
    this.value(pattern, key);
    const [first] = pattern.parts;
    if (pattern.parts.length === 1 && typeof first === "object" && first.kind === "any")
      this.capture(first, numberOrText(key));
    return this;
  }

  value(pattern: Pattern, actual: unknown, path: ValuePath = [], precision: Precision = "unknown"): this {
    if (!this.fits(pattern, actual, path, precision)) this.differences.push({ path, kind: "value", actual });
    return this;
  }

  /** Returns false if the value as a whole is wrong. The differences inside a container are recorded by themselves. */
  private fits(pattern: Pattern, actual: unknown, path: ValuePath, precision: Precision): boolean {
    switch (pattern.kind) {
      case "any":
        this.capture(pattern, actual);
        return true;
      case "literal":
        return isEqual(pattern.value, actual, precision);
      case "variable":
        return isEqual(this.variables.get(pattern, this.captures), actual, precision);
      case "range":
        return isNumeric(actual) && isInRange(pattern, actual, precision);
      case "text":
        return typeof actual === "string" && this.fitsText(pattern, actual);
      case "array":
        return this.fitsArray(pattern, itemsOf(actual), path, precision);
      case "object":
        return this.fitsObject(pattern, membersOf(actual), path);
      case "json": {
        const content = typeof actual === "string" ? parseJson(actual) : undefined;
        return content !== undefined && this.fits(pattern.content, content, path, "unknown");
      }
    }
  }

  private fitsArray(
    { items, isOpen }: Extract<Pattern, { kind: "array" }>,
    actual: readonly unknown[] | undefined,
    path: ValuePath,
    precision: Precision,
  ): boolean {
    if (actual === undefined) return false;
    if (actual.length < items.length || (actual.length > items.length && !isOpen))
      this.differences.push({ path, kind: "length", actual: actual.length });
    else for (const [index, item] of items.entries()) this.value(item, actual[index], [...path, index], precision);
    return true;
  }

  private fitsObject(
    { members, isOpen }: Extract<Pattern, { kind: "object" }>,
    actual: Map<string, unknown> | undefined,
    path: ValuePath,
  ): boolean {
    if (actual === undefined) return false;
    const unnamed = new Map(actual);
    for (const [keyText, member] of members) {
      const key = this.variables.text(keyText);
      if (actual.has(key)) this.value(member, actual.get(key), [...path, key]);
      else this.differences.push({ path: [...path, key], kind: "missing", actual: undefined });
      unnamed.delete(key);
    }
    if (isOpen) return true;
    for (const [key, value] of unnamed) this.differences.push({ path: [...path, key], kind: "extra", actual: value });
    return true;
  }

  /** Each wildcard takes as little as it can. That needs no backtracking, so no string from a server makes it slow. */
  private fitsText({ parts }: Text, actual: string): boolean {
    let at = 0;
    let wildcard: Wildcard | undefined;
    let literal = "";
    const advance = (isLast: boolean): boolean => {
      let start = at;
      if (wildcard !== undefined) start = isLast ? actual.length - literal.length : actual.indexOf(literal, at);
      if (start < at || !actual.startsWith(literal, start)) return false;
      const found = actual.slice(at, start);
      if (wildcard !== undefined) this.capture(wildcard, parts.length > 1 ? numberOrText(found) : found);
      at = start + literal.length;
      literal = "";
      return true;
    };
    for (const part of parts) {
      if (typeof part === "string") literal += part;
      else if (part.kind === "variable") literal += textOf(this.variables.get(part, this.captures));
      else if (advance(false)) wildcard = part;
      else return false;
    }
    return advance(true) && at === actual.length;
  }

  private capture({ capture }: Wildcard, value: unknown): void {
    if (capture !== undefined) this.captures.set(capture, value);
  }
}

/** Whether a message has a pattern's name, in which `*` stands for any text. */
export function hasName(pattern: MessagePattern, name: string): boolean {
  if (!pattern.name.includes("*")) return pattern.name === name;
  // Only its own name matches an `error`, so that no wildcard accepts one by accident.
  const expression = pattern.name.replaceAll(".", "\\.").replace(/\*+/g, ".*");
  return name !== "error" && new RegExp(`^${expression}$`).test(name);
}

/** Whether a message has a pattern's signature. For a core message, a pattern can leave out the last items. */
export function hasSignature({ signature }: MessagePattern, message: Message): boolean {
  if (signature === undefined || signature === message.signature) return true;
  return typeof coreVocabulary.get(message.name)?.signature === "string" && message.signature.startsWith(signature);
}

/** Returns the match if a message fits a pattern in every way. */
export function matchMessage(pattern: MessagePattern, message: Message, variables: Variables): Match | undefined {
  if (!hasName(pattern, message.name) || !hasSignature(pattern, message)) return undefined;
  const match = new Match(variables).message(pattern, message);
  return match.isMatch ? match : undefined;
}

/** Returns a number if the text is exactly how that number is written, and otherwise the text. */
export function numberOrText(text: string): number | bigint | string {
  return Number.isFinite(Number(text)) && String(exactNumber(text)) === text ? exactNumber(text) : text;
}

function isInRange(range: Extract<Pattern, { kind: "range" }>, actual: number | bigint, precision: Precision): boolean {
  const received = (end: number | bigint): number | bigint =>
    typeof end === "number" && typeof actual === "number" ? asReceived(end, actual, precision) : end;
  return actual >= received(range.min) && actual <= received(range.max);
}

/** `compared` has the containers that are being compared already, because a state can contain itself. */
function isEqual(expected: unknown, actual: unknown, precision: Precision, compared = new Map()): boolean {
  if (typeof expected === "number" && typeof actual === "number")
    return asReceived(expected, actual, precision) === actual;
  if (isNumeric(expected) && isNumeric(actual)) return expected <= actual && expected >= actual;
  if (expected instanceof Uint8Array && actual instanceof Uint8Array) return textOf(expected) === textOf(actual);
  const wanted = childrenOf(expected);
  const found = childrenOf(actual);
  if (wanted === undefined || found === undefined) return expected === actual;
  if (compared.get(expected) === actual) return true;
  compared.set(expected, actual);
  if (wanted.size !== found.size || !itemsOf(expected) !== !itemsOf(actual)) return false;
  return [...wanted].every(([key, value]) => found.has(key) && isEqual(value, found.get(key), precision, compared));
}
