import fc from "fast-check";
import { expect, test } from "vitest";
import { fromText, judgeDatagram, packetCase, vectors } from "../../spec/spec.fixture.ts";
import { DatagramConnection, readPacket, writePacket } from "../index.ts";
import { MAX_COUNTER } from "./packet.ts";
import { MAX_UNRELIABLE_BYTES } from "./packet-builder.ts";
import { OVERHEADS } from "./packet-codec.ts";
import { ReceiveStream } from "./receive-stream.ts";

const ID = "8badf00d5eed1e55";
const ENCODINGS = ["text", "binary"];

test.each(vectors("packets"))("vector: $name", (vector) => {
  const { datagrams, result } = packetCase(vector);
  for (const [encoding, bytes] of datagrams) {
    expect(readPacket(bytes) ?? null).toEqual(result);
    if (vector.packet) expect(writePacket(encoding, result)).toEqual(bytes);
  }
});

test.each(vectors("receiving"))("receiving: $name", ({ packets, delivered, ack, mask, received }) => {
  for (const encoding of ENCODINGS) {
    const [found, sent] = [[], []];
    const text = (bytes) => new TextDecoder().decode(bytes);
    const connection = new DatagramConnection(
      { role: "server", encoding, id: ID },
      {
        transmit: (bytes) => sent.push(readPacket(bytes)),
        stream: (bytes) => found.push({ stream: (found.at(-1)?.stream ? found.pop().stream : "") + text(bytes) }),
        unreliable: (bytes) => found.push({ unreliable: text(bytes) }),
        ended: () => found.push({ end: true }),
        closed: (cause) => found.push({ closed: cause }),
      },
      0,
    );
    for (const { chunks, ...given } of packets) {
      const fields = { kind: "data", id: ID, ack: 0, mask: 0, received: 0, limit: 16_384, ...given };
      const parts = chunks.map(([kind, offset, bytes]) => ({ kind, offset, bytes: fromText(bytes) }));
      connection.receive(writePacket(encoding, { ...fields, chunks: parts }), 0);
    }
    connection.flush(25);
    expect(found).toEqual(delivered);
    expect(sent.at(-1)).toMatchObject({ ack, mask, received });
  }
});

test("the readers agree with the grammar on good packets and on damaged ones", () => {
  const counter = fc.oneof(fc.nat(300), fc.integer({ min: 0, max: MAX_COUNTER }), fc.constant(MAX_COUNTER));
  const hex = fc.stringMatching(/^[0-9a-f]{16}$/);
  const plain = { noNullPrototype: true };
  const chunk = fc.record(
    { kind: fc.constantFrom("stream", "final", "unreliable"), offset: counter, bytes: fc.uint8Array() },
    plain,
  );
  const counters = { number: counter, ack: counter, received: counter, limit: counter };
  const mask = fc.integer({ min: 0, max: 2 ** 32 - 1 });
  const anyPacket = fc.oneof(
    fc.record({ kind: fc.constantFrom("open", "test", "move"), id: hex, cookie: hex }, plain),
    fc.record({ kind: fc.constant("stop"), id: hex }, plain),
    {
      weight: 5,
      arbitrary: fc.record({ kind: fc.constant("data"), id: hex, ...counters, mask, chunks: fc.array(chunk) }, plain),
    },
  );
  const anyByte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 2, 0x0a, 0x20, 0x30, 0x39, 0x80));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(anyByte, { maxLength: 2 })), {
    minLength: 1,
    maxLength: 2,
  });
  fc.assert(
    fc.property(anyPacket, fc.constantFrom(...ENCODINGS), edits, (packet, encoding, damage) => {
      const bytes = writePacket(encoding, packet);
      expect([readPacket(bytes), judgeDatagram(bytes)]).toEqual([packet, packet]);
      const damaged = [...bytes];
      for (const [at, removed, added] of damage) damaged.splice(at % (damaged.length + 1), removed, ...added);
      expect(readPacket(Uint8Array.from(damaged)) ?? null).toEqual(judgeDatagram(damaged));
    }),
    { seed: Number(process.env.SEED ?? 2002), numRuns: 3000 * Number(process.env.SCALE ?? 1) },
  );
});

test("chunks that overlap in any way, in any order, give the stream", () => {
  const whole = Uint8Array.from({ length: 3000 }, (_, at) => at % 251);
  const ranges = fc.array(fc.tuple(fc.nat(2999), fc.oneof(fc.nat(5), fc.nat(900))), { maxLength: 60, size: "max" });
  fc.assert(
    fc.property(ranges, (given) => {
      const stream = new ReceiveStream();
      const covered = new Uint8Array(3001);
      const found = [...given, [0, 3000]].flatMap(([offset, length]) => {
        const pieces = stream.add({ kind: "stream", offset, bytes: whole.subarray(offset, offset + length) });
        covered.fill(1, offset, Math.min(3000, offset + length));
        expect(stream.received).toBe(covered.indexOf(0));
        return pieces;
      });
      expect(Buffer.concat(found).equals(whole)).toBe(true);
    }),
    { seed: Number(process.env.SEED ?? 2002), numRuns: 300 },
  );
});

test.each(ENCODINGS)("in %s the largest header leaves room for the largest unreliable message", (encoding) => {
  const most = MAX_COUNTER;
  const packet = { kind: "data", id: ID, number: most, ack: most, mask: 1, received: most, limit: most, chunks: [] };
  expect(writePacket(encoding, packet).length).toBe(OVERHEADS[encoding].header);
  const chunks = [{ kind: "unreliable", offset: most, bytes: new Uint8Array(MAX_UNRELIABLE_BYTES) }];
  expect(writePacket(encoding, { ...packet, chunks }).length).toBeLessThanOrEqual(1200);
});
