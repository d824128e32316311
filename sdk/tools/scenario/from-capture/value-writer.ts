// Writes recorded values as a scenario's words. It decides which stay as they are, which become a wildcard because they
// differ between runs, and which become a variable because they are secret or are used again.

import { requireLayout } from "../../../../protocol/layout.ts";
import type { Message } from "../../../../protocol/message.ts";
import { COUNTED, SINGLE } from "../../../../protocol/signature.ts";
import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { printable } from "../../../core/printable.ts";
import type { ValuePath } from "../run/failure.ts";
import { parseJson } from "../run/match.ts";
import { escapeText, isBareWord, itemsOf, membersOf, readableValues, textOf } from "../values.ts";

/** What `record` writes in place of a password. */
const PASSWORD_MARK = "[password]";

export const SECRET_KEY = /passw|passphrase|secret|token|api.?key|credential|cookie|^auth(orization)?$|^pin$/i;
const ID_KEY = /^(id|player|target|to|from|owner)$|[a-z]Id$|_id$/;

/** Matches what is hardly ever the same twice: a UUID, a date, a time, or a long word that mixes letters and digits. */
const VOLATILE = String.raw`[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\d\d?:\d\d(?::\d\d)?|(?<![\w-])(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Za-z])[\w-]{10,}|\d{9,}|\[password\]`;
const IS_VOLATILE = new RegExp(`^(?:${VOLATILE})$`);

const MAX_ITEMS = 8;
const MAX_TEXT_LENGTH = 200;
const MAX_DEPTH = 8;

/**
 * How much of an expected value is given up. At `exact`, only what is plainly volatile is. At `loose`, so are the numbers
 * in a text, and a number that is a player's id becomes that player's variable. At `any`, the whole value is.
 */
export const LEVELS = { exact: 0, loose: 1, any: 2 };

/** Tells the level for the value at a path of the line that is being written. */
export type LevelAt = (path: ValuePath) => number;

export class ValueWriter {
  /** The recorded value of each `$env.NAME` that has been written. It is undefined if the capture has left it out. */
  readonly environment = new Map<string, string | undefined>();
  /** The variable that stands for each recorded string, such as `${ada.room}`. */
  readonly names = new Map<string, string>();
  /** The variable that stands for each player's recorded id. */
  readonly ids = new Map<number, string>();
  /** The numbers that the current line has given up, for a comment. */
  givenUp: unknown[] = [];
  private readonly isChecked: boolean;
  /** The values that some client sends. One that a server has made up is captured when it first comes. */
  private readonly sent = new Set<unknown>();
  private readonly captured = new Map<unknown, string>();
  /** The strings that clients have sent so far, newest first, and the last value that they have sent for each key. */
  private typed: string[] = [];
  private readonly lastMembers = new Map<unknown, unknown>();

  /** Unless runs against a server will check the result, no number of the game's is trusted to come again. */
  constructor(sentMessages: readonly Message[], isChecked: boolean) {
    this.isChecked = isChecked;
    const collect = (value: unknown, key: unknown, depth: number): void => {
      const content = jsonIn(value) ?? value;
      const children = membersOf(content) ?? itemsOf(content)?.entries();
      if (children === undefined && isHandle(content, key)) this.sent.add(content);
      if (depth < MAX_DEPTH) for (const [childKey, child] of children ?? []) collect(child, childKey, depth + 1);
    };
    for (const { values } of sentMessages) collect(values, undefined, 0);
  }

  /** Writes a message that is sent, or with `levelAt` one that is expected. */
  message(message: Message, levelAt?: LevelAt): string {
    const { name, signature } = message;
    const { items } = requireLayout(name, signature);
    const isCore = coreVocabulary.has(name);
    const word = (value: unknown, path: ValuePath): string => {
      const content = isCore ? undefined : jsonIn(value);
      if (content !== undefined) return this.json(content, levelAt, path);
      if (typeof value === "string") return this.string(value, path, levelAt, false);
      if (value instanceof Uint8Array) return levelAt ? "*" : textOf(value) || '""';
      return isCore && !levelAt?.(path) ? textOf(value) : this.scalar(value, path, levelAt);
    };
    const values = readableValues(message);
    const hasWholeArrays = items.some(
      ({ length }, index) => length !== SINGLE && isWild(values[index], [index], levelAt),
    );
    const words = items.flatMap(({ length }, index) => {
      if (length === SINGLE) return word(values[index], [index]);
      // A line has either a word for each scalar, or a `*` for each array that starts with one.
      if (hasWholeArrays) return "*";
      const scalars = (values[index] as unknown[]).map((value, at) => word(value, [index, at]));
      return length === COUNTED ? [String(scalars.length), ...scalars] : scalars;
    });
    // The quotes keep a name from being read as a keyword, or as a misspelling.
    const isOdd = ["no", "nothing"].includes(name) || (!isCore && !name.includes(".") && /[a-z][A-Z]/.test(name));
    return [isOdd ? `"${name}"` : name, signature, ...words].join(" ").trim();
  }

  json(value: unknown, levelAt?: LevelAt, path: ValuePath = []): string {
    const members = membersOf(value);
    const items = itemsOf(value);
    if (members === undefined && items === undefined)
      return typeof value === "string" ? this.string(value, path, levelAt, true) : this.scalar(value, path, levelAt);
    if (isWild(value, path, levelAt)) return "*";
    if (items !== undefined) return `[${items.map((item, at) => this.json(item, levelAt, [...path, at])).join(", ")}]`;
    const entries = Array.from(members ?? []);
    // An object whose keys are ids or made up has other keys in the next run.
    if (levelAt && entries.some(([key]) => /^-?\d+$/.test(key) || IS_VOLATILE.test(key))) return "{...}";
    const written = entries.map(
      ([key, member]) => `"${escapeJson(key, false)}": ${this.json(member, levelAt, [...path, key])}`,
    );
    return `{${written.join(", ")}}`;
  }

  /** Writes a string as one word, or as a JSON string. */
  string(text: string, path: ValuePath, levelAt: LevelAt | undefined, isJson: boolean): string {
    const key = String(path.at(-1));
    const isSecret = SECRET_KEY.test(key) && text !== "";
    let content: string;
    if (levelAt === undefined) content = this.sentText(text, isSecret ? key : undefined, isJson);
    else {
      const isMadeUp = isSecret || IS_VOLATILE.test(text) || levelAt(path) > LEVELS.exact;
      const capture = isMadeUp && !this.typed.includes(text) ? this.capture(text, key) : undefined;
      if (capture !== undefined) return capture;
      content = isSecret ? "*" : this.expectedText(text, levelAt(path), isJson);
    }
    const [, variable] = /^\$\{([^{}]+)\}$/.exec(content) ?? [];
    if (variable !== undefined) return isJson ? `"$${variable}"` : `$${variable}`;
    return content === "*" || (!isJson && isBareWord(content)) ? content : `"${content}"`;
  }

  private scalar(value: unknown, path: ValuePath, levelAt: LevelAt | undefined): string {
    const key = path.at(-1);
    const id = typeof value === "number" ? this.ids.get(value) : undefined;
    const isSecret = SECRET_KEY.test(String(key)) && typeof value === "number" && value > 99 && !/s$/.test(String(key));
    if (levelAt === undefined) {
      this.lastMembers.set(key, value);
      const variable = isHandle(value, key) ? this.captured.get(value) : undefined;
      if (variable !== undefined) return `$${variable}`;
      if (isSecret) return `$env.${this.secret(String(key), String(value))}`;
      return id !== undefined && ID_KEY.test(String(key)) ? id : textOf(value);
    }
    const level = levelAt(path);
    const isNumber = typeof value === "number" || typeof value === "bigint";
    const isEcho = typeof key === "string" && this.lastMembers.get(key) === value && !ID_KEY.test(key);
    const isTrusted = !isNumber || isEcho || (this.isChecked && Math.abs(Number(value)) < 1e9);
    if (level === LEVELS.exact && isTrusted && !isSecret) return textOf(value);
    if (level === LEVELS.loose && id !== undefined) return id;
    const capture = isHandle(value, key) && id === undefined ? this.capture(value, String(key)) : undefined;
    if (capture === undefined && isNumber && !isSecret && !this.isChecked) this.givenUp.push(value);
    return capture ?? "*";
  }

  /** Returns `$name=*` for a value that a client sends later, and `$name` from then on. */
  private capture(value: unknown, key: string): string | undefined {
    if (!this.sent.has(value)) return undefined;
    const earlier = this.captured.get(value);
    if (earlier !== undefined) return typeof value === "string" ? `$${earlier}` : undefined;
    const name = `${/^[A-Za-z]\w*$/.test(key) ? key : "value"}_${this.captured.size + 1}`;
    this.captured.set(value, name);
    if (typeof value === "string" && value.length >= 4) this.names.set(value, `\${${name}}`);
    return `$${name}=*`;
  }

  private secret(key: string, value: string | undefined): string {
    const stem = key
      .replace(/\W/g, "_")
      .replace(/^(?=\d)/, "_")
      .toUpperCase();
    let name = stem;
    for (let number = 2; this.environment.has(name) && this.environment.get(name) !== value; number++)
      name = `${stem}_${number}`;
    this.environment.set(name, value);
    return name;
  }

  private sentText(text: string, secretKey: string | undefined, isJson: boolean): string {
    const variable = this.captured.get(text);
    if (variable !== undefined) return `\${${variable}}`;
    if (text.includes(PASSWORD_MARK)) this.names.set(PASSWORD_MARK, `\${env.${this.secret("password", undefined)}}`);
    else if (secretKey !== undefined) {
      const reference = `\${env.${this.secret(secretKey, text)}}`;
      if (text.length >= 4) this.names.set(text, reference);
      return reference;
    }
    this.typed = [text, ...this.typed.slice(0, 20)];
    return this.rewrite(text, [], undefined, (piece) => (isJson ? escapeJson(piece, false) : escapeWord(piece, false)));
  }

  private expectedText(text: string, level: number, isJson: boolean): string {
    const escapePiece = (piece: string): string => (isJson ? escapeJson(piece, true) : escapeWord(piece, true));
    const echo = this.typed.find((typed) => typed !== "" && text.includes(typed));
    // What a player has typed comes back the same, whatever the server puts around it.
    if (level >= LEVELS.any)
      return echo && level === LEVELS.any ? `*${this.rewrite(echo, [], undefined, escapePiece)}*` : "*";
    const volatile = level === LEVELS.loose || !this.isChecked ? String.raw`${VOLATILE}|\d+(?:[.,]\d+)*` : VOLATILE;
    const written = this.rewrite(text, echo === undefined ? [] : [echo], volatile, escapePiece);
    if (written.length <= MAX_TEXT_LENGTH) return written;
    const start = text.slice(0, MAX_TEXT_LENGTH / 2).replace(/\S*$/, "");
    return `${this.rewrite(start, [], volatile, escapePiece)}*`;
  }

  /** Replaces the known names in a text by their variables, and what `volatile` matches by `*`, but not inside `kept`. */
  private rewrite(
    text: string,
    kept: string[],
    volatile: string | undefined,
    escapePiece: (piece: string) => string,
  ): string {
    const known = [...this.names.keys(), ...kept]
      .filter((one) => text.includes(one))
      .sort((a, b) => b.length - a.length);
    const alternatives = [
      ...known.map((one) =>
        one.replace(/[^\w\s]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`),
      ),
      volatile ?? "(?!)",
    ];
    const pieces = text.split(new RegExp(`(${alternatives.join("|")})`)).map((piece, index) => {
      if (index % 2 === 0) return escapePiece(piece);
      return this.names.get(piece) ?? (kept.includes(piece) ? this.rewrite(piece, [], undefined, escapePiece) : "*");
    });
    return pieces.join("");
  }
}

/** Whether a container is given up as a whole. */
function isWild(value: unknown, path: ValuePath, levelAt: LevelAt | undefined): boolean {
  if (levelAt === undefined) return false;
  const size = itemsOf(value)?.length ?? (membersOf(value)?.size ?? 0) / 2;
  return levelAt(path) > LEVELS.exact || size > MAX_ITEMS || path.length > MAX_DEPTH;
}

/** Whether a value could name something that the server has made. A small number is that only under a key like `id`. */
function isHandle(value: unknown, key: unknown): boolean {
  return (
    typeof value === "string" || (Number.isInteger(value) && ((value as number) >= 100 || ID_KEY.test(String(key))))
  );
}

/** Returns the object that a string holds as JSON, if it does. */
function jsonIn(value: unknown): unknown {
  return typeof value === "string" && value.startsWith("{") ? parseJson(value) : undefined;
}

function escapeHoles(escaped: string, isExpected: boolean): string {
  return escaped.replace(isExpected ? /[$*]/g : /\$/g, "\\$&");
}

function escapeWord(text: string, isExpected: boolean): string {
  return escapeHoles(escapeText(text), isExpected);
}

function escapeJson(text: string, isExpected: boolean): string {
  return escapeHoles(printable(JSON.stringify(text).slice(1, -1)), isExpected);
}
