// Takes credentials and typed passwords out of traffic that is about to be stored or shown.

import { readGreeting } from "../../../protocol/greeting.ts";
import type { Message, Value } from "../../../protocol/message.ts";
import { isGreeting, type Role } from "../../../protocol/session.ts";
import { asGreeting } from "../../core/messages.ts";
import { findPassword, isPasswordPrompt, readEcho } from "../../proxy/mud/passwords.ts";
import { isSecretKey, isSecretOption, replaceSecretMembers, SECRET_OPTION_KEY } from "../secret-keys.ts";
import { KnownSecrets, SecretNumbers } from "./known-secrets.ts";

/** The text that takes a password's place. */
export const PASSWORD_MARK = "[password]";

/** Matches a credential among bytes that cannot be decoded, up to the next control character. */
const RAW_CREDENTIAL = new RegExp(`(${SECRET_OPTION_KEY}=)([^\\x00-\\x1f]+)`, "gi");
/** Matches a match's room as this SDK's queues name it, and then the ticket that stands for a player's login. */
const TICKET = /(room=[^\n]{0,128}\.[\w-]{12})\.[\w-]{16}$/;
/** These options are dropped. A game's own secret option keeps its key, which shows what a replay must be given. */
const STANDARD_CREDENTIAL = /^(?:token|resume|takeover|invitation)=/;
/** A shorter option is not looked for in other messages, because tests often use a player's name as its token. */
const MIN_OPTION_LENGTH = 8;
/** Matches a party's size, and then the rest of its code. */
const PARTY_CODE = /^(partyCode=\d+-)(.+)$/s;
const JSON_START = /^\s*["[{]/;
/** Matches a JSON string, and the colon after it if it is a key. */
const JSON_STRING = /"(?:[^"\\]|\\.)*(?:"(\s*:)?)?/gs;
/** JSON is followed this deep into the strings of other JSON. */
const MAX_JSON_DEPTH = 3;
/** The messages in which a server is likely to quote what it was sent. */
const REPLIES = ["chatMSG", "result", "refusal", "error"];

/** Removes the credentials from a greeting, even one with a wrong signature, and the ticket from a `primary`. */
export function withoutCredentials(message: Message, numbers = new SecretNumbers()): Message {
  if (message.name === "primary") return mapStrings(message, withoutTicket);
  if (!isGreeting(message.name)) return message;
  if (asGreeting(message) === undefined || message.values.length < 2) {
    return mapStrings(message, (text) => text.replace(RAW_CREDENTIAL, "$1"));
  }
  const options = (message.values[1] as string[]).flatMap((option) => {
    const [, size, code] = PARTY_CODE.exec(option) ?? [];
    // Clients make up a party's code, so another one forms the same party in a replay.
    if (code !== undefined) return [`${size}${String(numbers.of(code)).padStart(code.length, "0")}`];
    if (STANDARD_CREDENTIAL.test(option)) return [];
    const [, key = "", value = ""] = /^([^=]*)=(.+)$/s.exec(option) ?? [];
    return [isSecretOption(key) ? `${key}=${markOf(value, numbers)}` : withoutTicket(option)];
  });
  return { ...message, values: message.values.with(1, options) };
}

function markOf(secret: string, numbers: SecretNumbers): string {
  return `[secret ${numbers.of(secret)}]`;
}

export function isSecretMark(text: string): boolean {
  return /^\[secret \d+\]$/.test(text);
}

function withoutTicket(text: string): string {
  return text.replace(TICKET, "$1");
}

/** Replaces all the text of a message that may be a password. */
export function asPassword(message: Message): Message {
  return mapStrings(message, () => PASSWORD_MARK);
}

/** Whether a password was taken out of a redacted message. It can lack only other secrets. */
export function lacksPassword({ values }: Message): boolean {
  return values.flat().some((value) => typeof value === "string" && value.includes(PASSWORD_MARK));
}

/** Puts a password where one was taken out of a client's message. Outside chat, that place is a JSON string. */
export function withPassword(message: Message, password: string): Message {
  const spelled = message.name === "chatMSG" ? password : JSON.stringify(password).slice(1, -1);
  return mapStrings(message, (text) => text.replaceAll(PASSWORD_MARK, () => spelled.toWellFormed()));
}

export interface RedactorOptions {
  /** The connections of one capture share this. */
  readonly numbers?: SecretNumbers;
  /** Is told each secret that is found. */
  onSecret?(secret: string): void;
}

/** Finds the passwords and other secrets of one connection. It must see the messages of both sides, in order. */
export class Redactor {
  /** Whether chat may be a command line. A client can send lines before `olleh` has said whether it is. */
  takesCommands = true;
  private isEchoOff = false;
  /** Whether the server has asked for a password in words, and the client has sent no line since. */
  private isPrompted = false;
  private readonly known = new KnownSecrets();
  private readonly numbers: SecretNumbers;
  private readonly onSecret: RedactorOptions["onSecret"];

  constructor({ numbers = new SecretNumbers(), onSecret }: RedactorOptions = {}) {
    this.numbers = numbers;
    this.onSecret = onSecret;
  }

  /** Whether the client's next line is a password. */
  get awaitsPassword(): boolean {
    return this.isEchoOff || this.isPrompted;
  }

  /** Has a secret replaced wherever it is repeated from now on. */
  remember(secret: string, mark = PASSWORD_MARK): void {
    this.known.add(secret, mark);
    this.onSecret?.(secret);
  }

  /** Remembers the secret options of a client's greeting, which the server can quote when it refuses them. */
  noteGreeting(message: Message): void {
    const greeting = asGreeting(message);
    if (greeting === undefined) return;
    const { name, options } = readGreeting(greeting);
    for (const [key, value] of options) {
      if (isSecretKey(key) && value.length >= MIN_OPTION_LENGTH && value !== name)
        this.remember(value, markOf(value, this.numbers));
    }
  }

  /**
   * Returns a copy with {@link PASSWORD_MARK} for each password and `[secret N]` for each other secret, or the message
   * itself if it has none.
   */
  message(from: Role, message: Message): Message {
    return from === "client" ? this.fromClient(message) : this.fromServer(message);
  }

  /**
   * Returns the bytes of a faulty message with asterisks over each secret, or the bytes themselves if they have none.
   * The length stays the same, so that a binary frame keeps its shape.
   */
  bytes(from: Role, bytes: Uint8Array): Uint8Array {
    const text = Buffer.from(bytes).toString("latin1");
    let masked = text.replace(RAW_CREDENTIAL, (_, key: string, value: string) => key + asterisks(value));
    masked = replaceSecretMembers(masked, ({ literal }) => literal.replace(/(?!^"|"$)./gs, "*"));
    if (from === "client") {
      if (this.awaitsPassword) masked = masked.replace(/[^\r\n]/g, "*");
      else if (this.takesCommands) masked = masked.replace(/[ -\xff]+/g, maskCommand);
    }
    return masked === text ? bytes : Buffer.from(masked, "latin1");
  }

  private fromClient(message: Message): Message {
    if (message.name !== "chatMSG") return mapStrings(message, (text) => this.redactText(text, false));
    const { awaitsPassword, takesCommands } = this;
    this.isPrompted = false;
    return mapStrings(message, (line) => {
      const inCommand = takesCommands ? findPassword(line) : undefined;
      const start = awaitsPassword ? 0 : inCommand;
      if (start === undefined || line === "") return this.redactText(line, false);
      this.remember(line.slice(start));
      return line.slice(0, start) + PASSWORD_MARK;
    });
  }

  private fromServer(message: Message): Message {
    const { name, values } = message;
    const olleh = asGreeting(message);
    if (olleh !== undefined) this.takesCommands = readGreeting(olleh).options.get("chat") === "commands";
    const isShown = readEcho(message);
    if (isShown !== undefined) {
      this.isEchoOff = !isShown;
      this.isPrompted = false;
    }
    if (name === "chatMSG") this.isPrompted ||= this.takesCommands && isPasswordPrompt(String(values[0]));
    return mapStrings(message, (text) => this.redactText(text, REPLIES.includes(name)));
  }

  /** Replaces the secret members of JSON, and the known secrets. JSON stays valid, and keeps its keys. */
  private redactText(given: string, isReply: boolean, depth = 0): string {
    const text = replaceSecretMembers(given, ({ spelled, isPassword }) => {
      const secret = parseString(`"${spelled}"`) ?? spelled;
      const mark = isPassword ? PASSWORD_MARK : markOf(secret, this.numbers);
      this.remember(secret, mark);
      return `"${mark}"`;
    });
    if (this.known.isEmpty && !text.includes('\\"')) return text;
    if (depth === MAX_JSON_DEPTH || !isJson(text)) return this.replaceKnown(text, isReply);
    return text.replace(JSON_STRING, (literal, colon) => {
      const value = colon === undefined ? parseString(literal) : undefined;
      const redacted = value && this.redactText(value, isReply, depth + 1);
      return redacted === value ? literal : JSON.stringify(redacted);
    });
  }

  /** The marks are left as they are, though a secret can be one of their words. */
  private replaceKnown(text: string, isReply: boolean): string {
    const parts = text.split(/(\[(?:password|secret \d+)\])/);
    return parts.map((part, index) => (index % 2 === 1 ? part : this.known.replaceIn(part, isReply))).join("");
  }
}

function isJson(text: string): boolean {
  return JSON_START.test(text) && parseJson(text) !== undefined;
}

function parseString(literal: string): string | undefined {
  return parseJson(literal) as string | undefined;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Changes each string of a message. Returns the message itself if none has changed. */
function mapStrings(message: Message, change: (text: string) => string): Message {
  let hasChanged = false;
  const visit = (value: Value): Value => {
    if (Array.isArray(value) && typeof value[0] === "string") return value.map(visit) as string[];
    const changed = typeof value === "string" ? change(value) : value;
    hasChanged ||= changed !== value;
    return changed;
  };
  const values = message.values.map(visit);
  return hasChanged ? { ...message, values } : message;
}

function asterisks(text: string): string {
  return "*".repeat(text.length);
}

/** Masks the password in a run of printable bytes. A quote or a binary length can stand before the command. */
function maskCommand(run: string): string {
  for (const skipped of [0, 1, 2]) {
    const start = findPassword(run.slice(skipped));
    if (start !== undefined) return run.slice(0, skipped + start).padEnd(run.length, "*");
  }
  return run;
}
