import { createReader, decode, encode, readPacket, WireError, writePacket } from "../../protocol/index.ts";
import { parseSignature } from "../../protocol/signature.ts";
import { conform, coreVocabulary } from "../../protocol/vocabulary.ts";
import { StateReceiver } from "../../sdk/state/replica/state-receiver.ts";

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

function nodesOf(replica) {
  const spell = (value) => {
    if (typeof value === "bigint") return { l: String(value) };
    if (value === undefined) return { u: true };
    return typeof value === "object" && value !== null ? { r: replica.nodeOf(value).id } : value;
  };
  const contentsOf = (value) => {
    if (value instanceof Set || Array.isArray(value)) return [...value];
    return (value instanceof Map ? [...value] : Object.entries(value)).flat();
  };
  return Object.fromEntries(
    Array.from(replica.nodes, ({ id, kind, value }) => [id, [kind, ...contentsOf(value).map(spell)]]),
  );
}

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
  replicate({ messages }) {
    let resends = 0;
    const events = {
      wantsChanges: () => false,
      onChanges() {},
      onPatch() {},
      sendResend: () => resends++,
      onCompared() {},
    };
    const mirror = new StateReceiver(events, 1 << 20);
    for (const message of messages) mirror.receive(conform(message, coreVocabulary.get(message.name)));
    return { nodes: mirror.replica ? nodesOf(mirror.replica) : null, resends };
  },
  split: ({ signature }) => ({ items: parseSignature(signature)?.map(({ text }) => text) ?? null }),
  readPacket: ({ hex }) => ({ packet: withChunks(readPacket(fromHex(hex)), toHex) ?? null }),
  writePacket: ({ format, packet }) => ({ hex: toHex(writePacket(format, withChunks(packet, fromHex))) }),
};

/** An adapter for the SDK's codec, as spec/vectors/README.md defines adapters. */
export const sdkAdapter = (request) => OPERATIONS[request.do]?.(request) ?? { unsupported: true };
