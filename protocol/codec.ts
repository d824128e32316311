// The codecs' public functions. They choose the reader or writer class for a format.

import { BinaryReader } from "./binary-reader.ts";
import { BinaryWriter } from "./binary-writer.ts";
import { invalidArgument } from "./errors.ts";
import { JsonReader } from "./json-reader.ts";
import { JsonWriter } from "./json-writer.ts";
import { DEFAULT_MESSAGE_BYTES, type Message } from "./message.ts";
import { type Protection, type Reader, type Source, UNPROTECTED } from "./reader.ts";
import { TextReader } from "./text-reader.ts";
import { TextWriter } from "./text-writer.ts";
import { describeValue } from "./validate.ts";
import { WireError } from "./wire-error.ts";
import type { Writer } from "./writer.ts";

/** How messages travel on a connection. */
export type Encoding = "text" | "binary";

/** An encoding, or the JSON form for tools. */
export type Format = Encoding | "json";

/** Options of {@link createReader} and {@link decode}. */
export interface ReaderOptions {
  /** Where the bytes come from. The default is `file`. */
  source?: Source;
  /**
   * The size limit of a message. A larger one is skipped without being stored, and reported as `too-large`. The default
   * is 1 MiB.
   */
  maxMessageBytes?: number;
  /** A server's further limits on the cost of decoding. The JSON reader ignores them. @internal */
  protection?: Protection | undefined;
  /** Adds a `line` to each text message, which is the line number of its header. @internal */
  numbered?: boolean;
}

/** Options of {@link createWriter} and {@link encode}. */
export interface WriterOptions {
  /** Whether binary output starts with the preamble. The default is true. Turn it off for WebSocket, which has none. */
  preamble?: boolean;
  /**
   * Makes text and JSON safe to print, by also escaping the characters with which a string could control a terminal or
   * reorder its line. The values read back the same, but the text is not canonical.
   */
  forTerminal?: boolean;
  /**
   * Makes text safe for a shell script to read. Backslashes, control characters and line separators in a string are
   * written as `\uXXXX` inside quotes, so that `echo` and line readers cannot take them for line ends. `zstar host`
   * writes to its program in this way.
   */
  forProgram?: boolean;
}

/**
 * Matches the characters above U+0020 that are unsafe in a terminal: DEL, the C1 controls, line separators and
 * bidirectional overrides.
 */
export const TERMINAL_HAZARDS = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/**
 * Makes a reader, which takes a stream in chunks of any size. It returns faults among the messages and does not throw
 * them.
 *
 * @throws A `TypeError` with the code `invalid-argument` for an unknown format or a limit that is not above 0.
 *
 * @example
 * ```ts
 * const reader = createReader("text", { source: "connection" });
 * socket.on("data", (chunk) => {
 *   for (const found of reader.push(chunk)) {
 *     if (found instanceof WireError) console.error(found.code, found.message);
 *     else console.log(found.name, found.values);
 *   }
 * });
 * ```
 */
export function createReader(format: Format, options: ReaderOptions = {}): Reader {
  const { source = "file", maxMessageBytes = DEFAULT_MESSAGE_BYTES, protection = UNPROTECTED } = options;
  if (!(maxMessageBytes > 0)) throw invalidArgument(`maxMessageBytes must be above 0, but is ${maxMessageBytes}`);
  if (format === "text") return new TextReader(source, maxMessageBytes, options.numbered === true, protection);
  if (format === "binary") return new BinaryReader(source, maxMessageBytes, protection);
  if (format === "json") return new JsonReader(source, maxMessageBytes);
  throw unknownFormat(format);
}

/**
 * Makes a writer. Keep one writer for many messages, because it reuses its buffer.
 *
 * @throws A `TypeError` with the code `invalid-argument` for an unknown format.
 *
 * @example
 * ```ts
 * const writer = createWriter("binary");
 * writer.write(createMessage("chatMSG", "si", "hello", 0));
 * socket.write(writer.take());
 * ```
 */
export function createWriter(format: Format, options: WriterOptions = {}): Writer {
  const alsoEscape = options.forTerminal ? TERMINAL_HAZARDS : undefined;
  if (format === "text") return new TextWriter(alsoEscape, options.forProgram === true);
  if (format === "binary") return new BinaryWriter(options.preamble ?? true);
  if (format === "json") return new JsonWriter(alsoEscape);
  throw unknownFormat(format);
}

/**
 * Encodes a whole stream of messages at once.
 *
 * @throws A `TypeError` with the code `invalid-argument` if a message has a bad name or signature, or values that do
 * not fit its signature.
 *
 * @example
 * ```ts
 * const bytes = encode("text", [createMessage("ping", "i", 7)]);
 * new TextDecoder().decode(bytes); // "0 0 ping i\n7\n\n"
 * ```
 */
export function encode(format: Format, messages: Iterable<Message>, options?: WriterOptions): Uint8Array {
  if (typeof messages?.[Symbol.iterator] !== "function")
    throw invalidArgument(`encode takes a list of messages, but got ${describeValue(messages)}`);
  const writer = createWriter(format, options);
  for (const message of messages) writer.write(message);
  return writer.take().slice();
}

/**
 * Decodes a whole stream at once. To read on after a fault, use {@link createReader}.
 *
 * @throws The first {@link WireError} in the stream, whose `code` is one of the standard's, such as `bad-value`.
 *
 * @example
 * ```ts
 * const [message] = decode("text", new TextEncoder().encode("0 0 ping i\n7\n\n"));
 * console.log(message.name, message.values); // ping [ 7 ]
 * ```
 */
export function decode(format: Format, bytes: Uint8Array, options?: ReaderOptions): Message[] {
  if (!ArrayBuffer.isView(bytes))
    throw invalidArgument(`decode takes a Uint8Array, as from TextEncoder, but got ${describeValue(bytes)}`);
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
