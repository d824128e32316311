// Writes recorded values as a scenario's words. It decides which stay as they are, which become a wildcard because they
// differ between runs, and which become a variable because they are secret or are used again.

import { requireLayout } from "../../../../protocol/layout.ts";
import type { Message } from "../../../../protocol/message.ts";
import { COUNTED, SINGLE } from "../../../../protocol/signature.ts";
import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { readJson } from "../../../core/call-json.ts";
import { isSecretKey } from "../../secret-keys.ts";
import type { ValuePath } from "../run/failure.ts";
import { isBareWord, itemsOf, membersOf, parseJson, readableValues, textOf } from "../values.ts";
import { LEVELS, type LevelAt } from "./loosening.ts";
import { escapeFor, isVolatile, TextWriter } from "./text-writer.ts";

const SECRET_KEY = /passw|passphrase|secret|token|api.?key|credential|cookie|^auth(orization)?$|^pin$/i;
const ID_KEY = /^(id|player|target|to|from|owner)$|[a-z]Id$|_id$/;

/** A larger array or object is not worth reading in a scenario. */
const MAX_SCALARS = 12;

export class ValueWriter {
  readonly texts = new TextWriter();
  /** The variable that stands for each player's recorded id. */
  readonly ids = new Map<number, string>();
  /** The numbers that the current line has given up, for a comment. */
  readonly givenUp: unknown[] = [];
  private readonly isChecked: boolean;
  /** The values that some client sends. One that a server has made up is captured when it first comes. */
  private readonly sent = new Set<unknown>();
  private readonly captured = new Map<unknown, string>();
  /** The last value that a client has sent under each key. */
  private readonly lastMembers = new Map<unknown, unknown>();

  /** Unless runs against a server will check the result, no number of the game's is trusted to come again. */
  constructor(sentMessages: readonly Message[], isChecked: boolean) {
    this.isChecked = isChecked;
    for (const { values } of sentMessages) {
      for (const [scalar, key] of scalarsIn(values)) if (isHandle(scalar, key)) this.sent.add(scalar);
    }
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
      ({ length }, index) => length !== SINGLE && this.isWild(values[index], [index], levelAt),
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
    if (this.isWild(value, path, levelAt)) return "*";
    if (items !== undefined) return `[${items.map((item, at) => this.json(item, levelAt, [...path, at])).join(", ")}]`;
    const entries = Array.from(members ?? []);
    // An object whose keys are ids or made up has other keys in the next run.
    if (levelAt && entries.some(([key]) => /^-?\d+$/.test(key) || isVolatile(key))) return "{...}";
    const written = entries.map(
      ([key, member]) => `"${escapeFor(true, false)(key)}": ${this.json(member, levelAt, [...path, key])}`,
    );
    return `{${written.join(", ")}}`;
  }

  /** Writes a string that is sent, or a name, as one word. `key` is what it stands under, if anything. */
  word(text: string, key = ""): string {
    return this.string(text, [key], undefined, false);
  }

  /** Writes a string as one word, or as a JSON string. */
  private string(text: string, path: ValuePath, levelAt: LevelAt | undefined, isJson: boolean): string {
    const key = path.findLast((one) => typeof one === "string") ?? "";
    const isSecret = (SECRET_KEY.test(key) || isSecretKey(key)) && text !== "";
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

  /** Whether a container is given up as a whole. A large one is, unless a later line needs a value from it. */
  private isWild(value: unknown, path: ValuePath, levelAt: LevelAt | undefined): boolean {
    if (levelAt === undefined) return false;
    if (levelAt(path) > LEVELS.exact) return true;
    const scalars = [...scalarsIn(value)];
    // The outermost object of a result keeps its own members, while the containers inside it become wildcards.
    const size = path.length === 0 && membersOf(value) ? (membersOf(value)?.size ?? 0) / 2 : scalars.length;
    const isNeeded = ([scalar]: [unknown, unknown]): boolean =>
      this.sent.has(scalar) && !this.captured.has(scalar) && !this.texts.wasTyped(String(scalar));
    return size > MAX_SCALARS && !scalars.some(isNeeded);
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

/** Yields each scalar inside a value with its key, and looks into strings that hold JSON. */
function* scalarsIn(value: unknown, key?: unknown): Generator<[scalar: unknown, key: unknown]> {
  const content = jsonIn(value) ?? value;
  const children = membersOf(content) ?? itemsOf(content)?.entries();
  if (children === undefined) yield [content, key];
  else for (const [childKey, child] of children) yield* scalarsIn(child, childKey);
}

/** Whether a value could name something that the server has made. A small number is that only under a key like `id`. */
function isHandle(value: unknown, key: unknown): boolean {
  return (
    typeof value === "string" ||
    typeof value === "bigint" ||
    (Number.isInteger(value) && ((value as number) >= 100 || ID_KEY.test(String(key))))
  );
}

/** Returns the object that a string holds as JSON, if it does. */
export function jsonIn(value: unknown): unknown {
  const read = typeof value === "string" && value.startsWith("{") ? readJson(value, "the value") : undefined;
  return read === undefined || read.problem !== undefined ? undefined : parseJson(value as string);
}
