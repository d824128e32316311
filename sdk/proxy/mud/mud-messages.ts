// How z* messages travel in a MUD's lines of text. The MUD sends a message as one line: a prefix, and then the message
// in the text encoding, without its pair and with `%0a` for each line end.

import { createReader } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import { conform, coreVocabulary } from "../../../protocol/vocabulary.ts";
import { WireError } from "../../../protocol/wire-error.ts";

/** The prefix of a MUD that trusts its players. Anyone who can get text to the start of a line can forge it. */
export const OPEN_PREFIX = "%%";

/** One player could harm another by forging these messages, so they pass only where no player can have written them. */
export const DANGEROUS_MESSAGES: readonly string[] = [
  "primary",
  "contact",
  "loadScript",
  "bye",
  "error",
  "chatEcho",
  "tclcmd",
  "loadJar",
];

/**
 * Parses the rest of a line after its prefix. Returns the message, or a text that says why the line is not a valid one.
 */
export function readMudMessage(afterPrefix: string, maxMessageBytes: number): Message | string {
  const bytes = Buffer.from(`0 0 ${afterPrefix}`)
    .toString("latin1")
    .replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  const reader = createReader("text", { maxMessageBytes });
  const [first, ...others] = [...reader.push(Buffer.from(bytes, "latin1")), ...reader.end()];
  if (first instanceof WireError) return `${first.code}: ${first.message}`;
  if (first === undefined || others.length > 0) return "it holds more than one message";
  const entry = coreVocabulary.get(first.name);
  if (entry === undefined) return first;
  if (entry.direction === "client" || first.name === "olleh") return `a MUD cannot send ${first.name}`;
  return conform(first, entry) ?? `${first.name} needs the signature "${entry.signature}"`;
}

/**
 * Makes the line that is typed into the MUD for a player's chat. Nothing in it is a command to a terminal or to this
 * proxy, except that a password stays as it was typed. `prefix` is what the MUD's messages start with, if it has any.
 */
export function typedLine(text: string, prefix: string | undefined, passwordStart = text.length): string {
  let line = text
    .slice(0, passwordStart)
    .replace(/[\t\r\n\u2028\u2029]/g, " ")
    .replace(/\p{Cc}/gu, "");
  // A MUD that only repeats what its players type can then not be made to write the prefix.
  if (prefix === OPEN_PREFIX) line = line.replace(/%(?=%)/g, "% ");
  else if (prefix !== undefined) line = line.replace(/^(\s*%)(?=%control\s)/i, "$1 ");
  // A line end or a NUL would make the rest of a password a command of its own.
  return line + text.slice(passwordStart).replace(/[\0\r\n]/g, " ");
}

/** Makes the line that reports a control to the MUD. `typedLine` puts a space into a player's line that starts so. */
export function controlLine(name: string, value: number): string {
  return `${OPEN_PREFIX}control ${encodeURIComponent(name)} ${value}`;
}
