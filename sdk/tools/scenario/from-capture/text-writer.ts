// Writes recorded strings as a scenario's text, with variables for what is secret or made up by the server, and with
// wildcards for what differs between runs.

import { escapeUnits } from "../../../../protocol/wire-error.ts";
import { printable } from "../../../core/printable.ts";
import { PASSWORD_MARK } from "../../capture/redactor.ts";
import { escapeText } from "../values.ts";
import { LEVELS } from "./loosening.ts";

const UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const DATE = String.raw`\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?`;
const TIME = String.raw`\d\d?:\d\d(?::\d\d)?`;
const LETTERS_AND_DIGITS = String.raw`(?<![\w-])(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Za-z])[\w-]{10,}`;
const LONG_NUMBER = String.raw`\d{9,}`;
const ANY_NUMBER = String.raw`\d+(?:[.,]\d+)*`;

/** Matches what is hardly ever the same in two runs. */
const VOLATILE = [UUID, DATE, TIME, LETTERS_AND_DIGITS, LONG_NUMBER, literally(PASSWORD_MARK)].join("|");
const ONLY_VOLATILE = new RegExp(`^(?:${VOLATILE})$`);

const MAX_TEXT_LENGTH = 200;
const MAX_TYPED = 20;

/** A shorter value is not looked for inside other texts, where it would be found by chance. */
const MIN_NAME_LENGTH = 4;

/** Escapes text for the place where it stands. */
export type Escape = (text: string) => string;

/** Returns the escaping for a JSON string or for a word. A `*` needs a backslash only in an expectation. */
export function escapeFor(isJson: boolean, isExpected: boolean): Escape {
  return (text) => {
    const escaped = isJson ? printable(JSON.stringify(text).slice(1, -1)) : escapeText(text);
    return escaped.replace(isExpected ? /[$*]/g : /\$/g, "\\$&");
  };
}

export function isVolatile(text: string): boolean {
  return ONLY_VOLATILE.test(text);
}

export class TextWriter {
  /** The recorded value of each `$env.NAME` that has been written. It is undefined if the capture has left it out. */
  readonly environment = new Map<string, string | undefined>();
  /** The variable that stands for each recorded string, such as `ada.room`. */
  readonly variables = new Map<string, string>();
  /** The last strings that clients have sent, newest first. */
  private typed: string[] = [];
  private hiddenLines = 0;

  wasTyped(text: string): boolean {
    return this.typed.includes(text);
  }

  /** Makes later texts use a variable wherever they contain its value. */
  name(value: string | undefined, variable: string): void {
    if (value === undefined || value.length < MIN_NAME_LENGTH || this.variables.has(value)) return;
    this.variables.set(value, variable);
  }

  /** Returns the variable of the environment that stands for a secret. Each secret under one key gets its own. */
  secret(key: string, value: string | undefined): string {
    const stem = key.replace(/\W|^(?=\d)/g, "_").toUpperCase();
    const isTaken = (name: string): boolean => this.environment.has(name) && this.environment.get(name) !== value;
    let name = stem;
    for (let number = 2; isTaken(name); number++) name = `${stem}_${number}`;
    this.environment.set(name, value);
    this.name(value ?? PASSWORD_MARK, `env.${name}`);
    return `env.${name}`;
  }

  /** Returns a new variable of the environment, for a line that the capture has left out and that can be any command. */
  hiddenLine(): string {
    const name = `LINE_${++this.hiddenLines}`;
    this.environment.set(name, undefined);
    this.variables.set(PASSWORD_MARK, `env.${name}`);
    return `env.${name}`;
  }

  /** Writes what a client has sent. `secretKey` is the key under which it stood, if that marks it as a secret. */
  sent(text: string, secretKey: string | undefined, escapeRest: Escape): string {
    if (text.includes(PASSWORD_MARK)) this.variables.set(PASSWORD_MARK, this.secret("password", undefined));
    else if (secretKey !== undefined) return `\${${this.secret(secretKey, text)}}`;
    this.typed = [text, ...this.typed.slice(0, MAX_TYPED)];
    return this.rewrite(text, escapeRest);
  }

  /** Writes what a server has sent. What a player has typed comes back the same, so it gets no wildcard. */
  expected(text: string, level: number, escapeRest: Escape): string {
    const echo = this.typed.find((typed) => typed !== "" && text.includes(typed));
    if (level === LEVELS.any && echo !== undefined) return `*${this.rewrite(echo, escapeRest)}*`;
    if (level >= LEVELS.any) return "*";
    const volatile = level === LEVELS.loose ? `${VOLATILE}|${ANY_NUMBER}` : VOLATILE;
    const written = this.rewrite(text, escapeRest, volatile, echo);
    if (written.length <= MAX_TEXT_LENGTH) return written;
    // The cut is made at a blank, because a part of a secret would not be recognised.
    const start = text.slice(0, MAX_TEXT_LENGTH / 2).replace(/\S*$/, "");
    const hasName = [...this.variables.keys()].some((value) => text.includes(value));
    return hasName ? "*" : `${this.rewrite(start, escapeRest, volatile)}*`;
  }

  /** Replaces the known values in a text by their variables, and what `volatile` matches outside `echo` by `*`. */
  private rewrite(text: string, escapeRest: Escape, volatile?: string, echo?: string): string {
    const known = [...this.variables.keys(), echo ?? ""].filter((value) => value !== "" && text.includes(value));
    const alternatives = [...known.sort((a, b) => b.length - a.length).map(literally), ...(volatile ? [volatile] : [])];
    if (alternatives.length === 0) return escapeRest(text);
    const pieces = text.split(new RegExp(`(${alternatives.join("|")})`)).map((piece, index) => {
      if (index % 2 === 0) return escapeRest(piece);
      if (this.variables.has(piece)) return `\${${this.variables.get(piece)}}`;
      return piece === echo ? this.rewrite(piece, escapeRest) : "*";
    });
    return pieces.join("");
  }
}

/** Returns the regular expression that matches just this text. */
function literally(text: string): string {
  return text.replace(/\W/g, escapeUnits);
}
