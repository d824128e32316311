import { createReader, decode, encode, readPacket, WireError, writePacket } from "../../protocol/index.ts";
import { parseSignature } from "../../protocol/signature.ts";

const toHex = (bytes) => Buffer.from(bytes).toString("hex");
const fromHex = (hex) => Buffer.from(hex, "hex");
const withChunks = (packet, convert) =>
  packet?.chunks
    ? { ...packet, chunks: packet.chunks.map((chunk) => ({ ...chunk, bytes: convert(chunk.bytes) })) }
    : packet;
const toResult = (found) =>
  found instanceof WireError
    ? { error: found.code, line: found.line, offset: found.offset }
    : JSON.parse(Buffer.from(encode("json", [found])).toString());

const OPERATIONS = {
  read({ format, source, pieces, end }) {
    const reader = createReader(format, { source });
    return {
      results: [...pieces.flatMap((piece) => reader.push(fromHex(piece))), ...(end ? reader.end() : [])].map(toResult),
    };
  },
  write({ format, message }) {
    const line = JSON.stringify(message, (_key, value) => (Object.is(value, -0) ? "\0" : value)).replaceAll(
      '"\\u0000"',
      "-0",
    );
    try {
      return { hex: toHex(encode(format, decode("json", Buffer.from(line)))) };
    } catch {
      return { refused: true };
    }
  },
  split: ({ signature }) => ({ items: parseSignature(signature)?.map(({ text }) => text) ?? null }),
  readPacket: ({ hex }) => ({ packet: withChunks(readPacket(fromHex(hex)), toHex) ?? null }),
  writePacket: ({ format, packet }) => ({ hex: toHex(writePacket(format, withChunks(packet, fromHex))) }),
};

/** The SDK's codec, as spec/vectors/README.md defines an adapter. */
export const sdkAdapter = (request) => OPERATIONS[request.do]?.(request) ?? { unsupported: true };
