import { delimited, varint } from "../wire/binary.ts";
import type { Encoding } from "../wire/message.ts";

/** Returns a message with this name and an invalid `i` value, and the error code that it must cause. */
export function faulty(encoding: Encoding, name = "ping"): [bytes: Buffer, code: string] {
  if (encoding === "text") return [Buffer.from(`0 0 ${name} i\nx\n\n`), "bad-value"];
  return [literalFrame(name, "i", Buffer.of(0x80)), "bad-frame"];
}

/** Builds a frame in the literal form, with arbitrary bytes as its values. */
export function literalFrame(name: string, signature: string, values: Uint8Array): Buffer {
  return delimited(Buffer.concat([varint(0), delimited(Buffer.from(name)), delimited(Buffer.from(signature)), values]));
}
