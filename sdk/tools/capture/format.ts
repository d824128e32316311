// A capture is z* text. Messages with the header `0 0` are the traffic, and all others are marks (docs/tools/captures.md).
import { direct, type Message } from "../../../protocol/message.ts";
import type { Role } from "../../../protocol/session.ts";

export const CAPTURE_VERSION = 1;

export const MARKS = { client: "fromClient", server: "fromServer", closed: "closed" } as const;

/** One event of a capture. */
export type Entry = {
  /** Counts from 1. */
  readonly connection: number;
  /** Since the first event. */
  readonly seconds: number;
} & ({ readonly from: Role; readonly message: Message } | { readonly from: "closed"; readonly message?: undefined });

export function openingMark(server: string, date: number): Message {
  return { ...direct("capture", "iss", [CAPTURE_VERSION, server, new Date(date).toISOString()]), port: 1 };
}

export function markFor({ connection, from, seconds }: Entry): Message {
  return { ...direct(MARKS[from], "d", [seconds]), address: connection };
}
