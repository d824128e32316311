// How z* messages travel in a MUD's lines of text. The MUD sends a message as one line: a prefix, and then the message
// in the text encoding, without its pair and with `%0a` for each line end.

import { createReader } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import { conform, coreVocabulary } from "../../../protocol/vocabulary.ts";
import { WireError } from "../../../protocol/wire-error.ts";

/** The prefix of a MUD that has no secret. Anyone who can get text to the start of a line can forge it. */
export const OPEN_PREFIX = "%%";

/**
 * These messages are passed on only if the MUD uses a secret prefix, because one player could harm another by forging
 * them.
 */
export const NEEDS_SECRET: readonly string[] = [
  "primary",
  "contact",
  "loadScript",
  "bye",
  "error",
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
 * Makes a player's text one safe line. Nothing in the result is a command to a terminal, to telnet or to this proxy.
 */
export function defuse(text: string): string {
  return text
    .replace(/[\t\r\n\u2028\u2029]/g, " ")
    .replace(/\p{Cc}/gu, "")
    .replace(/%(?=%)/g, "% ");
}

/**
 * Makes the line that reports a control to the MUD. No player can type it, because `defuse` puts a space inside `%%`.
 */
export function controlLine(name: string, value: number): string {
  return `${OPEN_PREFIX}control ${encodeURIComponent(name)} ${value}`;
}
