import { BinaryReader } from "./binary-reader.ts";
import { BinaryWriter } from "./binary-writer.ts";
import { invalidArgument } from "./errors.ts";
import { JsonReader } from "./json-reader.ts";
import { JsonWriter } from "./json-writer.ts";
import { DEFAULT_MESSAGE_BYTES, type Message } from "./message.ts";
import { type Protection, type Reader, type Source, UNPROTECTED } from "./reader.ts";
import { TextReader } from "./text-reader.ts";
import { TextWriter } from "./text-writer.ts";
import { WireError } from "./wire-error.ts";
import type { Writer } from "./writer.ts";

/** How messages travel on a connection. */
export type Encoding = "text" | "binary";

/** An encoding, or the JSON form for tools. */
export type Format = Encoding | "json";

/** Options of {@link createReader} and {@link decode}. */
export interface ReaderOptions {
  /** Where the bytes come from. `file` by default. */
  source?: Source;
  /** A larger message is the fault `too-large`, and is skipped without being stored. 1 MiB by default. */
  maxMessageBytes?: number;
  /** @internal For text and binary. */
  protection?: Protection | undefined;
  /** @internal Gives each text message a `line`, that of its header. */
  numbered?: boolean;
}

/** Options of {@link createWriter} and {@link encode}. */
export interface WriterOptions {
  /** Whether binary output opens with the preamble. True by default; WebSocket has none. */
  preamble?: boolean;
  /**
   * Also escapes, in text and JSON, the characters by which a string could steer a terminal or reorder its line.
   * The values read back the same, but the text is not canonical.
   */
  forTerminal?: boolean;
  /**
   * In text, quotes a string that holds a backslash, and writes backslashes, control characters and line separators
   * as `\uXXXX`, so that no `echo` or line reader takes them for line ends. It is how a host writes to its program.
   */
  forProgram?: boolean;
}

/** Beyond the characters below U+0020: DEL, the C1 controls, line separators and bidirectional overrides. */
export const TERMINAL_HAZARDS = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Makes an incremental reader. */
export function createReader(format: Format, options: ReaderOptions = {}): Reader {
  const { source = "file", maxMessageBytes = DEFAULT_MESSAGE_BYTES, protection = UNPROTECTED } = options;
  if (!(maxMessageBytes > 0)) throw invalidArgument(`maxMessageBytes must be above 0, but is ${maxMessageBytes}`);
  if (format === "text") return new TextReader(source, maxMessageBytes, options.numbered === true, protection);
  if (format === "binary") return new BinaryReader(source, maxMessageBytes, protection);
  if (format === "json") return new JsonReader(source, maxMessageBytes);
  throw unknownFormat(format);
}

/** Makes a writer. Keep one for many messages: it reuses its buffer. */
export function createWriter(format: Format, options: WriterOptions = {}): Writer {
  const alsoEscape = options.forTerminal ? TERMINAL_HAZARDS : undefined;
  if (format === "text") return new TextWriter(alsoEscape, options.forProgram === true);
  if (format === "binary") return new BinaryWriter(options.preamble ?? true);
  if (format === "json") return new JsonWriter(alsoEscape);
  throw unknownFormat(format);
}

/** Writes a whole stream at once. Throws a `TypeError` if a message's values do not fit its signature. */
export function encode(format: Format, messages: Iterable<Message>, options?: WriterOptions): Uint8Array {
  const writer = createWriter(format, options);
  for (const message of messages) writer.write(message);
  return writer.take().slice();
}

/** Reads a whole stream at once. Throws the first {@link WireError}; use {@link createReader} to read past faults. */
export function decode(format: Format, bytes: Uint8Array, options?: ReaderOptions): Message[] {
  const reader = createReader(format, options);
  return reader
    .push(bytes)
    .concat(reader.end())
    .map((decoded) => {
      if (decoded instanceof WireError) throw decoded;
      return decoded;
    });
}

function unknownFormat(format: unknown): TypeError {
  return invalidArgument(`the format must be "text", "binary" or "json", but is ${String(format)}`);
}
