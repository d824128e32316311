// Takes credentials and typed passwords out of traffic that is about to be stored or shown.

import { readGreeting } from "../../../protocol/greeting.ts";
import type { Message, Value } from "../../../protocol/message.ts";
import { isGreeting, type Role } from "../../../protocol/session.ts";
import { asGreeting } from "../../core/messages.ts";
import { findPassword, isPasswordPrompt, readEcho } from "../../proxy/mud/passwords.ts";

/** The text that takes a password's place. */
export const PASSWORD_MARK = "[password]";

/** The keys of the greeting's options with which a reader could pose as the player, or enter a private room. */
const CREDENTIAL_KEYS = "token|resume|takeover|invitation|password|secret";
const CREDENTIAL = new RegExp(`^(?:${CREDENTIAL_KEYS})=`);
/** Matches a credential among bytes that cannot be decoded, up to the next control character. */
const RAW_CREDENTIAL = new RegExp(`((?:${CREDENTIAL_KEYS})=)([^\\x00-\\x1f]+)`, "g");
/** Matches a JSON member with a name such as `password` or `newPassword`, as a login form sends it in a call. */
const JSON_PASSWORD = /("\w{0,20}pass(?:word|phrase)\w{0,20}"\s*:\s*")(?:[^"\\]|\\.)+"/gi;
/** Matches a match's room as this SDK's queues name it, and then the ticket that stands for a player's login. */
const TICKET = /(room=[^\n]{0,128}\.[\w-]{12})\.[\w-]{16}$/;
/** A shorter password is not looked for in replies, because it would be found inside ordinary words. */
const MIN_ECHOED_LENGTH = 4;

/** Removes the credentials from a greeting, even one with a wrong signature, and the ticket from a `primary`. */
export function withoutCredentials(message: Message): Message {
  if (message.name === "primary") return mapStrings(message, withoutTicket);
  if (!isGreeting(message.name)) return message;
  if (asGreeting(message) === undefined || message.values.length < 2) {
    return mapStrings(message, (text) => text.replace(RAW_CREDENTIAL, "$1"));
  }
  const options = (message.values[1] as string[]).filter((option) => !CREDENTIAL.test(option));
  return { ...message, values: message.values.with(1, options.map(withoutTicket)) };
}

function withoutTicket(text: string): string {
  return text.replace(TICKET, "$1");
}

/** Replaces all the text of a message that may be a password. */
export function asPassword(message: Message): Message {
  return mapStrings(message, () => PASSWORD_MARK);
}

/** Puts a password where one was taken out of a client's message. Outside chat, that place is a JSON string. */
export function withPassword(message: Message, password: string): Message {
  const spelled = message.name === "chatMSG" ? password : JSON.stringify(password).slice(1, -1);
  return mapStrings(message, (text) => text.replaceAll(PASSWORD_MARK, () => spelled.toWellFormed()));
}

/** Finds the passwords of one connection. It must see the messages of both sides, in order. */
export class Redactor {
  /** Whether chat may be a command line. A client can send lines before `olleh` has said whether it is. */
  takesCommands = true;
  private isEchoOff = false;
  /** Whether the server has asked for a password in words, and the client has sent no line since. */
  private isPrompted = false;
  /** The password in the client's last line, which the server may repeat in its reply. */
  private lastPassword = "";

  /** Whether the client's next line is a password. */
  get awaitsPassword(): boolean {
    return this.isEchoOff || this.isPrompted;
  }

  /** Returns a copy with {@link PASSWORD_MARK} for each password, or the message itself if it has none. */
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
    if (from === "client") {
      masked = masked.replace(JSON_PASSWORD, (all, key: string) => `${key}${asterisks(all.slice(key.length + 1))}"`);
      if (this.awaitsPassword) masked = masked.replace(/[^\r\n]/g, "*");
      else if (this.takesCommands) masked = masked.replace(/[ -\xff]+/g, maskCommand);
    }
    return masked === text ? bytes : Buffer.from(masked, "latin1");
  }

  private fromClient(message: Message): Message {
    if (message.name !== "chatMSG") {
      return mapStrings(message, (text) => text.replace(JSON_PASSWORD, `$1${PASSWORD_MARK}"`));
    }
    const { awaitsPassword, takesCommands } = this;
    this.isPrompted = false;
    this.lastPassword = "";
    return mapStrings(message, (line) => {
      const inCommand = takesCommands ? findPassword(line) : undefined;
      const start = awaitsPassword ? 0 : inCommand;
      if (start === undefined || line === "") return line;
      this.lastPassword = line.slice(start);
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
    if (name !== "chatMSG") return message;
    this.isPrompted ||= this.takesCommands && isPasswordPrompt(String(values[0]));
    if (this.lastPassword.length < MIN_ECHOED_LENGTH) return message;
    return mapStrings(message, (line) => line.replaceAll(this.lastPassword, PASSWORD_MARK));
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
