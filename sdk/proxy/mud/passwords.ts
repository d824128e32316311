// How a password is recognised in chat. The MUD proxy, the viewers and the recorder all follow these rules.

import { direct, type Message } from "../../../protocol/message.ts";

/**
 * Matches the part before the password in the commands of TinyMUSH, TinyMUX, PennMUSH, MUCKs and MOOs, which never turn
 * echo off. Those servers accept the start of a command's name for the whole name.
 */
const BEFORE_PASSWORD = [
  /^\s*(?:co(?:n|nn|nne|nnec|nnect)?|cr(?:e|ea|eat|eate)?|cd|ch|cv|login)\s+(?:"[^"]*"\s*|\S+\s+)(?=\S)/i,
  /^\s*@(?:newpa|pcr)\w*(?:\/\w+)?\s+[^=\s][^=]*=\s*(?=\S)/i,
  /^\s*(?:@pass\w*|@newpa\w*|passw(?:or)?d|chpass)\s+(?=\S)/i,
];

/** Matches the end of a line that asks for a password, as in "Password for Ada: ". */
const PASSWORD_PROMPT = /\bpass(?:word|phrase|wd)\b[^.!"]{0,60}[:?>] *$/i;

/** Makes the message that tells a client whether to show what its player types. */
export function echoMessage(isShown: boolean): Message {
  return direct("chatEcho", "i", [isShown ? 1 : 0]);
}

/** Returns whether a server's `chatEcho` lets typed lines be shown. Returns undefined for any other message. */
export function readEcho({ name, signature, values }: Message): boolean | undefined {
  return name === "chatEcho" && signature.startsWith("i") ? values[0] !== 0 : undefined;
}

/**
 * Returns where the password starts in a command such as `connect NAME PASSWORD`. All the rest of the line counts as
 * the password. Returns undefined for any other line.
 */
export function findPassword(line: string): number | undefined {
  for (const pattern of BEFORE_PASSWORD) {
    const match = pattern.exec(line);
    if (match !== null) return match[0].length;
  }
  return undefined;
}

export function isPasswordPrompt(line: string): boolean {
  return PASSWORD_PROMPT.test(line);
}
