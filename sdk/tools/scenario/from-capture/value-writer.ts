// Writes recorded values as a scenario's words. It decides which stay as they are, which become a wildcard because they
// differ between runs, and which become a variable because they are secret or are used again.

import { requireLayout } from "../../../../protocol/layout.ts";
import type { Message } from "../../../../protocol/message.ts";
import { COUNTED, SINGLE } from "../../../../protocol/signature.ts";
import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import type { ValuePath } from "../run/failure.ts";
import { parseJson } from "../run/match.ts";
import { isBareWord, itemsOf, membersOf, readableValues, textOf } from "../values.ts";
import { LEVELS, type LevelAt } from "./loosening.ts";
import { escapeFor, isVolatile, TextWriter } from "./text-writer.ts";

export const SECRET_KEY = /passw|passphrase|secret|token|api.?key|credential|cookie|^auth(orization)?$|^pin$/i;
const ID_KEY = /^(id|player|target|to|from|owner)$|[a-z]Id$|_id$/;

const MAX_ITEMS = 8;
const MAX_DEPTH = 8;

export class ValueWriter {
  readonly texts = new TextWriter();
  /** The variable that stands for each player's recorded id. */
  readonly ids = new Map<number, string>();
  /** The numbers that the current line has given up, for a comment. */
  givenUp: unknown[] = [];
  private readonly isChecked: boolean;
  /** The values that some client sends. One that a server has made up is captured when it first comes. */
  private readonly sent = new Set<unknown>();
  private readonly captured = new Map<unknown, string>();
  /** The last value that a client has sent under each key. */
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
    if (levelAt && entries.some(([key]) => /^-?\d+$/.test(key) || isVolatile(key))) return "{...}";
    const written = entries.map(
      ([key, member]) => `"${escapeFor(true, false)(key)}": ${this.json(member, levelAt, [...path, key])}`,
    );
    return `{${written.join(", ")}}`;
  }

  /** Writes a string as one word, or as a JSON string. */
  string(text: string, path: ValuePath, levelAt: LevelAt | undefined, isJson: boolean): string {
    const key = String(path.at(-1));
    const isSecret = SECRET_KEY.test(key) && text !== "";
    const escapeRest = escapeFor(isJson, levelAt !== undefined);
    let content: string;
    if (levelAt === undefined) {
      const captured = this.captured.get(text);
      content = captured ? `\${${captured}}` : this.texts.sent(text, isSecret ? key : undefined, escapeRest);
    } else {
      const isMadeUp = isSecret || isVolatile(text) || levelAt(path) > LEVELS.exact;
      const capture = isMadeUp && !this.texts.wasTyped(text) ? this.capture(text, key) : undefined;
      if (capture !== undefined) return capture;
      content = isSecret ? "*" : this.texts.expected(text, this.isChecked ? levelAt(path) : LEVELS.loose, escapeRest);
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
      if (isSecret) return `$${this.texts.secret(String(key), String(value))}`;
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
    if (typeof value === "string") this.texts.name(value, name);
    return `$${name}=*`;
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
