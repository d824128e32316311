// The runner's own writer of frames. Unlike the SDK's, it can also write the forms that are valid but not canonical.
import { entries } from "../standard/catalogue.ts";
import { itemsOf } from "./grammar.ts";
import type { Message, Scalar } from "./message.ts";

export const PREAMBLE = Buffer.from([0xfa, 0x7a, 0x2a, 0x31, 0x0a]);

export interface FrameForm {
  readonly isLiteral?: boolean;
  readonly isRouted?: boolean;
  /** Whether every varint is padded to its maximum length (BIN-4). */
  readonly isPadded?: boolean;
}

export function varint(value: number | bigint, width = 1): Buffer {
  const bytes: number[] = [];
  for (let rest = BigInt(value); rest > 0n || bytes.length < width; rest >>= 7n) bytes.push(Number(rest & 0x7fn));
  return Buffer.from(bytes.map((byte, at) => (at < bytes.length - 1 ? byte | 0x80 : byte)));
}

/**
 * Reads a varint of at most 5 bytes. Returns undefined if it is incomplete, and the value NaN if it is too long or
 * large.
 */
export function readVarint(bytes: Buffer, start = 0): { value: number; end: number } | undefined {
  let value = 0;
  for (const [at, byte] of bytes.subarray(start, start + 5).entries()) {
    value += (byte & 0x7f) * 128 ** at;
    if (byte < 0x80) return { value: value < 2 ** 32 ? value : Number.NaN, end: start + at + 1 };
  }
  return bytes.length < start + 5 ? undefined : { value: Number.NaN, end: start + 5 };
}

export function frameCodeOf({ name, signature }: Message): number {
  const entry = entries.get(name);
  return (entry?.signature === signature && entry.code) || 0;
}

export function writeFrame(message: Message, { isLiteral, isRouted, isPadded }: FrameForm = {}): Buffer {
  const { address, port, name, signature, values } = message;
  const width = isPadded ? 5 : 1;
  const code = isLiteral ? 0 : frameCodeOf(message);
  const hasRoute = isRouted || address !== 0 || port !== 0;
  const parts = [varint(code * 2 + Number(hasRoute), width)];
  if (hasRoute) parts.push(Buffer.from((address * 65_536 + port).toString(16).padStart(12, "0"), "hex"));
  if (code === 0) parts.push(writeScalar(name, "s", width), writeScalar(signature, "s", width));
  for (const [index, { scalar, shape }] of itemsOf(signature).entries()) {
    const scalars = (shape === "single" ? [values[index]] : values[index]) as Scalar[];
    if (shape === "counted") parts.push(varint(scalars.length, width));
    for (const value of scalars) parts.push(writeScalar(value, scalar, width));
  }
  return delimited(Buffer.concat(parts), width);
}

export function delimited(bytes: Uint8Array, width = 1): Buffer {
  return Buffer.concat([varint(bytes.length, width), bytes]);
}

function writeScalar(value: Scalar, scalar: string, width: number): Buffer {
  if (typeof value === "string") return delimited(Buffer.from(value), width);
  if (value instanceof Uint8Array) return delimited(value, width);
  if (scalar === "f" || scalar === "d") {
    const bytes = Buffer.alloc(scalar === "f" ? 4 : 8);
    if (scalar === "f") bytes.writeFloatBE(value as number);
    else bytes.writeDoubleBE(value as number);
    return bytes;
  }
  const whole = BigInt(value);
  return varint(whole < 0n ? -2n * whole - 1n : 2n * whole, scalar === "l" && width > 1 ? 10 : width);
}
