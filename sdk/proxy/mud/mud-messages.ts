import { createReader } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import { conform, coreVocabulary } from "../../../protocol/vocabulary.ts";
import { WireError } from "../../../protocol/wire-error.ts";

export const OPEN_PREFIX = "%%";

/** What a player must not be able to do to another by getting text to the start of a line. */
export const NEEDS_SECRET: readonly string[] = [
  "primary",
  "contact",
  "loadScript",
  "bye",
  "error",
  "tclcmd",
  "loadJar",
];

/** The one message that a line holds behind its prefix, or why it holds none. */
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

/** A player's text as one line, in which nothing is a command to the terminal, to telnet or to this proxy. */
export function defuse(text: string): string {
  return text
    .replace(/[\t\r\n\u2028\u2029]/g, " ")
    .replace(/\p{Cc}/gu, "")
    .replace(/%(?=%)/g, "% ");
}

/** No player can type this, since `defuse` parts its first two characters. */
export function controlLine(name: string, value: number): string {
  return `${OPEN_PREFIX}control ${encodeURIComponent(name)} ${value}`;
}
