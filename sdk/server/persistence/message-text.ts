// A store holds only text, so a message is stored, or broadcast to other nodes, as its binary frame in base64.
import { createReader, createWriter } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";

const writer = createWriter("binary", { preamble: false });
const reader = createReader("binary", { source: "packets", maxMessageBytes: 2 ** 31 - 1 });

export function encodeMessage(message: Message): string {
  writer.write(message);
  return Buffer.from(writer.take()).toString("base64");
}

export function decodeMessage(text: string): Message {
  return reader.push(Buffer.from(text, "base64"))[0] as Message;
}
