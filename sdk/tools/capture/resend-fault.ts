import { createReader } from "../../../protocol/codec.ts";
import { closes, isGreeting } from "../../../protocol/session.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import type { MessageStream } from "../../connection/message-stream.ts";
import type { Fault } from "./format.ts";

/** A valid first message in text, after which a reader no longer stops at a bad header (CONN-16). */
const OPENING = Buffer.from("0 0 hello\n\n");

/**
 * Sends a recorded faulty message as its bytes, so that the peer meets the same fault. Returns the reason if it cannot
 * be sent. Bytes that are not one whole message would take the messages behind them along.
 */
export function resendFault(stream: MessageStream, { encoding, bytes }: Fault): string | undefined {
  if (stream.encoding !== encoding) return `it is in ${encoding}, and this connection is not`;
  const reader = createReader(encoding, { source: "packets", maxMessageBytes: bytes.length + OPENING.length });
  if (encoding === "text") reader.push(OPENING);
  const found = reader.push(bytes);
  const [fault] = found;
  const isWhole = found.length === 1 && reader.end().length === 0;
  if (!isWhole || !(fault instanceof WireError) || closes(fault)) return "the capture does not hold all of it";
  if (isGreeting(fault.messageName)) return "it is a greeting, and the replay sends its own";
  stream.sendBytes(bytes);
  return undefined;
}

export function explainSkipped({ code }: Fault, reason: string): string {
  return `skipped a recorded message with the fault ${code}, since ${reason}`;
}
