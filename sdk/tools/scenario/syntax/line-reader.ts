import { fromUtf8Lossy } from "../../../../protocol/bytes.ts";
import { excerpt } from "../../../../protocol/wire-error.ts";
import { MAX_DELAY } from "../../../core/clock.ts";
import { unescapeBytes } from "../../words.ts";
import type { Text, Variable, Wildcard } from "../steps.ts";
import { LineError, type Scope } from "./scope.ts";

/** Whether a value is sent or expected. Only in an expected one is `*` a wildcard. */
export type Use = "send" | "match";

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const CAPTURE = new RegExp(String.raw`\$(${NAME})=\*`, "uy");
const VARIABLE = new RegExp(String.raw`\$(${NAME})`, "uy");
const MEMBER = new RegExp(String.raw`\.(${NAME})`, "uy");
const CURLY_QUOTE = /[‘’‚“”„]/y;
const UNIT_MS = { ms: 1, s: 1000, m: 60_000 };

/** Reads the pieces of one line from left to right: keywords, durations, and strings with their variables. */
export class LineReader {
  /** The index of the next character. A parser can set it back, to read the same words in another way. */
  position = 0;
  readonly scope: Scope;
  private readonly line: string;

  constructor(line: string, scope: Scope) {
    this.line = line;
    this.scope = scope;
  }

  /** Takes what a sticky expression matches at the position. */
  take(expression: RegExp): RegExpExecArray | undefined {
    expression.lastIndex = this.position;
    const found = expression.exec(this.line) ?? undefined;
    if (found !== undefined) this.position = expression.lastIndex;
    return found;
  }

  /** Like `take`, after any blanks. */
  token(expression: RegExp): RegExpExecArray | undefined {
    this.take(/\s+/y);
    return this.take(expression);
  }

  /** Whether `token` would succeed. */
  isAt(expression: RegExp): boolean {
    const { position } = this;
    const found = this.token(expression);
    this.position = position;
    return found !== undefined;
  }

  /** Takes the next word if it is this one, without quotes. */
  keyword(word: string): boolean {
    const { position } = this;
    if (this.token(/\S+/y)?.[0] === word) return true;
    this.position = position;
    return false;
  }

  /** Whether only blanks or a comment are left. */
  get isAtEnd(): boolean {
    return this.isAt(/$|#(\s|$)/y);
  }

  /** Whether only a `within` or a `for` with its time is left, or nothing. */
  get isAtSuffix(): boolean {
    return this.isAtEnd || this.isAt(/(within|for)\s+[\d.]+\s*(ms|s|m)\s*($|#(\s|$))/y);
  }

  /** Makes the error for a line that does not go on with `wanted`. */
  unexpected(wanted: string): LineError {
    this.refuseCurlyQuote();
    const found = this.isAtEnd ? "the line ends" : `found ${excerpt(this.token(/\S+/y)?.[0] ?? "")}`;
    return new LineError(`expected ${wanted}, but ${found}`);
  }

  /** Reads a time such as `250ms`, and returns milliseconds. */
  duration(): number {
    const [, amount, unit] = this.token(/(\d+\.?\d*|\.\d+)\s*(ms|s|m)(?!\S)/y) ?? [];
    if (amount === undefined) throw this.unexpected("a time with its unit, such as 250ms, 1.5s or 2m");
    const milliseconds = Math.ceil(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
    if (milliseconds < 1 || milliseconds > MAX_DELAY) throw new LineError("a time must be from 1ms to 24 days");
    return milliseconds;
  }

  /** Reads one word, which can be in double or single quotes. */
  word(use: Use): Text {
    this.refuseCurlyQuote();
    const quote = this.token(/["']/y)?.[0];
    if (quote === undefined) return this.textUntil(/\s|$/y, use, unescapeText);
    const text = this.quoted(quote, use, quote === '"' ? unescapeText : (raw) => raw);
    if (this.take(/\S/y)) throw new LineError(`put a blank after the closing ${quote}, or write \\" inside a string`);
    return text;
  }

  /** Reads the rest of a string whose opening quote has been taken. `decode` interprets its escapes. */
  quoted(quote: string, use: Use, decode: (raw: string) => string): Text {
    const text = this.textUntil(quote === '"' ? /"|$/y : /'|$/y, use, decode, quote === '"');
    if (this.take(/./y) !== undefined) return text;
    const cause = /[‘’“”]/.test(this.line) ? "; a curly quote does not close it" : "";
    throw new LineError(`a ${quote} is not closed${cause}`);
  }

  /** Reads text, variables and wildcards up to `end`, which is left in the line. */
  textUntil(end: RegExp, use: Use, decode: (raw: string) => string, hasEscapes = true): Text {
    const parts: Text["parts"][number][] = [];
    let raw = "";
    const add = (part: string | Wildcard | Variable): void => {
      const last = parts.at(-1);
      if (typeof part === "string" && typeof last === "string") parts[parts.length - 1] = last + part;
      else if (part !== "") parts.push(part);
    };
    for (end.lastIndex = this.position; !end.test(this.line); end.lastIndex = this.position) {
      const special = this.take(/\\([*$])/y)?.[1] ?? this.hole(use);
      if (special === undefined) {
        raw += this.take(hasEscapes ? /\\\S|./sy : /./sy)?.[0];
        continue;
      }
      add(decode(raw));
      add(special);
      raw = "";
    }
    add(decode(raw));
    return { kind: "text", parts };
  }

  /** Reads a wildcard or a variable, if one starts at the position. */
  hole(use: Use): Wildcard | Variable | undefined {
    const capture = this.take(CAPTURE)?.[1];
    if (capture !== undefined) {
      if (use === "send") throw new LineError(`$${capture}=* captures a value, and cannot be sent; use $${capture}`);
      this.scope.addCapture(capture);
      return { kind: "any", capture };
    }
    if (use === "match" && this.take(/\*/y)) return { kind: "any" };
    const [braced, ...members] = this.take(/\$\{([^{}\s]+)\}/y)?.[1]?.split(".") ?? [];
    if (braced !== undefined) return this.scope.use(braced, members);
    const name = this.take(VARIABLE)?.[1];
    if (name === undefined) return undefined;
    const member = this.scope.hasMembers(name) ? this.take(MEMBER)?.[1] : undefined;
    return this.scope.use(name, member === undefined ? [] : [member]);
  }

  private refuseCurlyQuote(): void {
    const quote = this.token(CURLY_QUOTE)?.[0];
    if (quote !== undefined) throw new LineError(`${quote} is a curly quote; write a straight " in its place`);
  }
}

function unescapeText(raw: string): string {
  const bytes = unescapeBytes(raw);
  return fromUtf8Lossy(bytes, 0, bytes.length);
}

/** Returns the string that a text stands for, or undefined if it has a variable or a wildcard. */
export function plainText({ parts }: Text): string | undefined {
  return parts.every((part) => typeof part === "string") ? parts.join("") : undefined;
}
