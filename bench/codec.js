// The `codec` benchmark: encodes a batch of messages to framed bytes and decodes it again, with zstar and with other
// libraries. Only zstar validates the values. The other libraries are not asked to.
import assert from "node:assert/strict";
import { FLOAT32_OPTIONS, isNativeAccelerationEnabled, Packr } from "msgpackr";
import protobuf from "protobufjs";
import { compareRates } from "./measure.js";
import { BATCH, CONTROL, makeRows, OBJECT } from "./mix.js";

/** @type {typeof import("zstar/protocol")} */
const { createMessage, createReader, createWriter } = await import(
  new URL("../dist/protocol/index.js", import.meta.url).href
);

/** @typedef {import("./mix.js").Row} Row */

/**
 * One library in the comparison.
 *
 * @typedef {object} Side
 * @property {unknown[]} input The batch, in the form that decoding must give back.
 * @property {() => Uint8Array | Uint8Array[]} encode
 * @property {(bytes: Uint8Array) => unknown[]} decode
 * @property {(decoded: any) => unknown} [plain] Converts a decoded message so that it can be compared with `input`.
 */

/** @param {Row[]} rows @param {"text" | "binary"} format @returns {Side} */
function zstar(rows, format) {
  const input = rows.map(([kind, first, second, x, y, z]) => {
    if (kind === OBJECT) return createMessage("object", "ii[3f", first, second, [x, y, z]);
    return kind === CONTROL
      ? createMessage("control", "ii", first, second)
      : createMessage("chatMSG", "si", first, second);
  });
  const writer = createWriter(format, { preamble: false });
  const reader = createReader(format, { source: "packets" });
  return {
    input,
    encode() {
      for (const message of input) writer.write(message);
      return writer.take();
    },
    decode: (bytes) => reader.push(bytes),
  };
}

/** @param {Row[]} rows @returns {Side} */
function protobufjs(rows) {
  const Envelope = protobuf
    .parse(`syntax = "proto3";
      message Placed { uint32 id = 1; uint32 mesh = 2; float x = 3; float y = 4; float z = 5; }
      message Control { uint32 id = 1; sint32 value = 2; }
      message Chat { string text = 1; uint32 channel = 2; }
      message Envelope { oneof kind { Placed placed = 1; Control control = 2; Chat chat = 3; } }`)
    .root.lookupType("Envelope");
  const objects = rows.map(([kind, first, second, x, y, z]) => {
    if (kind === OBJECT) return { placed: { id: first, mesh: second, x, y, z } };
    return kind === CONTROL ? { control: { id: first, value: second } } : { chat: { text: first, channel: second } };
  });
  const messages = objects.map((object) => Envelope.fromObject(object));
  return {
    input: objects,
    encode() {
      const writer = protobuf.Writer.create();
      for (const message of messages) Envelope.encode(message, writer.fork()).ldelim();
      return writer.finish();
    },
    decode(bytes) {
      const reader = protobuf.Reader.create(bytes);
      const decoded = [];
      while (reader.pos < reader.len) decoded.push(Envelope.decodeDelimited(reader));
      return decoded;
    },
    plain: (message) => Envelope.toObject(message, { defaults: true }),
  };
}

/**
 * Each row is packed as an array, which is msgpackr's smallest form. MessagePack values need no extra framing.
 *
 * @param {Row[]} rows
 * @returns {Side}
 */
function msgpackr(rows) {
  assert(isNativeAccelerationEnabled);
  const packr = new Packr({ useFloat32: FLOAT32_OPTIONS.ALWAYS });
  return {
    input: rows,
    // msgpackr returns one buffer for each value. The time to join those buffers is not counted against it.
    encode: () => rows.map((row) => packr.pack(row)),
    decode: (bytes) => packr.unpackMultiple(bytes),
  };
}

/**
 * Each row is one JSON array on a line of its own.
 *
 * @param {Row[]} rows
 * @returns {Side}
 */
function json(rows) {
  return {
    input: rows,
    encode: () => Buffer.from(rows.map((row) => JSON.stringify(row)).join("\n")),
    decode: (bytes) =>
      String(bytes)
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
}

/** @param {Side} side */
function bytesOf(side) {
  return Buffer.concat([side.encode()].flat());
}

/** @param {Side} side */
function checkRoundTrip(side) {
  assert.deepEqual(side.decode(bytesOf(side)).map(side.plain ?? ((decoded) => decoded)), side.input);
}

/**
 * Compares zstar's encoding rate, decoding rate and message size with those of the best peer for each.
 *
 * @param {string} format
 * @param {Side} ours
 * @param {Record<string, Side>} peers
 */
function compare(format, ours, peers) {
  const each = (/** @type {(side: Side) => () => unknown} */ work) =>
    Object.fromEntries(Object.entries(peers).map(([name, side]) => [name, work(side)]));
  const encoding = (/** @type {Side} */ side) => side.encode;
  const decoding = (/** @type {Side} */ side) => side.decode.bind(side, bytesOf(side));
  const size = bytesOf(ours).length / BATCH;
  const sizes = Object.entries(peers).map(([peerName, side]) => ({ peerName, peer: bytesOf(side).length / BATCH }));
  const smallest = sizes.reduce((best, other) => (other.peer < best.peer ? other : best));
  const results = [
    compareRates(`${format}-encode-rate`, BATCH, encoding(ours), each(encoding)),
    compareRates(`${format}-decode-rate`, BATCH, decoding(ours), each(decoding)),
    { id: `${format}-bytes`, ours: size, ...smallest, ratio: size / smallest.peer },
  ];
  // The round trips are checked after the timing. A check keeps the decoded messages alive, which makes V8 allocate all
  // later messages in its old generation.
  for (const side of [ours, ...Object.values(peers)]) checkRoundTrip(side);
  return results;
}

/** @returns {import("./measure.js").Result[]} */
export function run() {
  const rows = makeRows();
  return [
    ...compare("binary", zstar(rows, "binary"), { protobufjs: protobufjs(rows), msgpackr: msgpackr(rows) }),
    ...compare("text", zstar(rows, "text"), { JSON: json(rows) }),
  ];
}
