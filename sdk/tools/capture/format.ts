// The format of a capture file (docs/tools/captures.md), which is ordinary z* text. Messages with address and port 0
// are the recorded traffic. The others are marks, which say who sent the messages that follow, and when, or which hold
// a faulty message.

import { fromUtf8, toUtf8 } from "../../../protocol/bytes.ts";
import type { Encoding } from "../../../protocol/codec.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import type { Role } from "../../../protocol/session.ts";

export const CAPTURE_VERSION = 1;

export const MARKS = { client: "fromClient", server: "fromServer", closed: "closed" } as const;
export const FAULTY_MARK = "faulty";
export const REDACTED_MARK = "redacted";

/** Longer text is stored as base64, because its escapes could make the mark too large to read back. */
const MAX_READABLE_BYTES = 65_536;

/** A message that could not be decoded. */
export interface Fault {
  readonly code: string;
  readonly explanation: string;
  readonly encoding: Encoding;
  /** The message as it came. It can be incomplete, if it was too large or its connection ended inside it. */
  readonly bytes: Uint8Array;
}

interface Event {
  /** The connection's number, counting from 1. */
  readonly connection: number;
  /** The time since the capture's first event. */
  readonly seconds: number;
}

export interface MessageEntry extends Event {
  readonly from: Role;
  readonly message: Message;
  /** True if a password or another secret in the message has been replaced by a mark. */
  readonly isRedacted?: boolean;
  readonly fault?: undefined;
}

interface FaultEntry extends Event {
  readonly from: Role;
  readonly message?: undefined;
  readonly fault: Fault;
}

interface ClosedEntry extends Event {
  readonly from: "closed";
  readonly message?: undefined;
  readonly fault?: undefined;
}

/** One event of a capture. */
export type Entry = MessageEntry | FaultEntry | ClosedEntry;

export function openingMark(server: string, date: number): Message {
  return { ...direct("capture", "iss", [CAPTURE_VERSION, server, new Date(date).toISOString()]), port: 1 };
}

export function markFor({ connection, from, seconds }: Entry): Message {
  return { ...direct(MARKS[from], "d", [seconds]), address: connection };
}

/** Returns what stands for an event in the file, after the mark of its sender and time. */
export function contentOf(entry: Entry): Message[] {
  const { connection: address } = entry;
  if (entry.fault !== undefined) return [{ ...faultyMark(entry.fault), address }];
  if (entry.message === undefined) return [];
  return entry.isRedacted ? [{ ...direct(REDACTED_MARK, "", []), address }, entry.message] : [entry.message];
}

/** The bytes of a text message are stored as a string where that is possible, so that people can read them. */
function faultyMark({ code, explanation, encoding, bytes }: Fault): Message {
  const isReadable = encoding === "text" && bytes.length <= MAX_READABLE_BYTES;
  const text = isReadable ? fromUtf8(bytes, 0, bytes.length) : undefined;
  return direct(FAULTY_MARK, text === undefined ? "sssb" : "ssss", [
    code,
    explanation.toWellFormed(),
    encoding,
    text ?? bytes,
  ]);
}

/** Reads the values of a `faulty` mark. Returns undefined if they are not those of one. */
export function readFault({ signature, values }: Message): Fault | undefined {
  const [code, explanation, encoding, content] = values as [string, string, string, string | Uint8Array];
  if (!/^sss[sb]$/.test(signature) || (encoding !== "text" && encoding !== "binary")) return undefined;
  return { code, explanation, encoding, bytes: typeof content === "string" ? toUtf8(content) : content };
}
