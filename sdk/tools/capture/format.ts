// The format of a capture file (docs/tools/captures.md), which is ordinary z* text. Messages with address and port 0
// are the recorded traffic. The others are marks, which say who sent the messages that follow, and when.

import { direct, type Message } from "../../../protocol/message.ts";
import type { Role } from "../../../protocol/session.ts";

export const CAPTURE_VERSION = 1;

export const MARKS = { client: "fromClient", server: "fromServer", closed: "closed" } as const;

/** One event of a capture. */
export type Entry = {
  /** The connection's number, counting from 1. */
  readonly connection: number;
  /** The time since the capture's first event. */
  readonly seconds: number;
} & ({ readonly from: Role; readonly message: Message } | { readonly from: "closed"; readonly message?: undefined });

export function openingMark(server: string, date: number): Message {
  return { ...direct("capture", "iss", [CAPTURE_VERSION, server, new Date(date).toISOString()]), port: 1 };
}

export function markFor({ connection, from, seconds }: Entry): Message {
  return { ...direct(MARKS[from], "d", [seconds]), address: connection };
}
