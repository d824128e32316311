import { delimited, varint } from "../wire/binary.ts";
import type { Encoding } from "../wire/message.ts";

/** A message of that name whose one `i` is no value, and the code that it must get. */
export function faulty(encoding: Encoding, name = "ping"): [bytes: Buffer, code: string] {
  if (encoding === "text") return [Buffer.from(`0 0 ${name} i\nx\n\n`), "bad-value"];
  return [literalFrame(name, "i", Buffer.of(0x80)), "bad-frame"];
}

/** A frame in the literal form, with any bytes for its values. */
export function literalFrame(name: string, signature: string, values: Uint8Array): Buffer {
  return delimited(Buffer.concat([varint(0), delimited(Buffer.from(name)), delimited(Buffer.from(signature)), values]));
}
