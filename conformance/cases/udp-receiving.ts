// Cases for the subject as the receiver of UDP packets.

import { POLL } from "../carriers/datagram-carrier.ts";
import { type Case, datagram } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import { exchange, expectReplies } from "../harness/replies.ts";
import { describePacket, describePackets } from "../wire/describe.ts";
import { ping, pongOf } from "../wire/message.ts";
import { acknowledges, type Chunk, type DataPacket, endOf, writePacket } from "../wire/packet.ts";
import { faulty } from "./faulty.ts";
import { acknowledged, dataAmong, hold, joinByPackets, type PacketPeer, unreliable } from "./packets.ts";
import type { ConnectionContext } from "./table.ts";

/** The 25 ms that UDP-15 allows, plus a margin for a busy machine. The fastest of several tries must be within it. */
const ANSWER_MS = 125;

function slice({ offset, bytes }: Chunk, start: number, end?: number): Chunk {
  return { kind: "stream", offset: offset + start, bytes: bytes.subarray(start, end) };
}

/** Each row builds an invalid datagram from the chunk of a ping. The subject must ignore the whole datagram. */
async function expectIgnored(
  peer: PacketPeer,
  requirement: string,
  rows: [string, (chunk: Chunk) => DataPacket | Buffer][],
): Promise<void> {
  const [chunk] = hold(peer, ping("i", 1));
  for (const [name, make] of rows) {
    peer.carrier.port.send(make(chunk));
    const spoiled = peer.carrier.number;
    const answer = await acknowledged(peer, requirement);
    const isIgnored = answer.received <= chunk.offset && !acknowledges(answer, spoiled);
    check(isIgnored, requirement, `packet ${spoiled}, with ${name}, to count as not received`, describePacket(answer));
  }
  peer.carrier.isManual = false;
  await exchange(peer, requirement, [], [pongOf(ping("i", 1))]);
}

export const receivingCases: Case<ConnectionContext>[] = [
  {
    id: "datagrams/reordered",
    title: "Chunks that come out of order, overlap and repeat give the stream once",
    requirements: ["UDP-13"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      const pings = [ping("s", "é你🙂 first"), ping("s", "second"), ping("s", "third")];
      const pieces = pings
        .map((one) => hold(peer, one)[0])
        .flatMap((chunk) => [slice(chunk, 0, 14), slice(chunk, 9, 12), slice(chunk, 11)]);
      const packets = pieces.map((piece) => carrier.packet([piece]));
      for (const packet of [...packets.toReversed(), ...packets]) carrier.port.send(packet);
      await expectReplies(peer, "UDP-13", pings.map(pongOf));
      const more = [ping("i", 4), ping("i", 5)];
      carrier.transmit([...pieces, ...more.map((one) => hold(peer, one)[0])]);
      await expectReplies(peer, "UDP-13", more.map(pongOf));
      carrier.isManual = false;
      await exchange(peer, "UDP-13", [], []);
    },
  },
  {
    id: "datagrams/acknowledgements",
    title: "Each packet with a chunk is answered promptly, with a correct ack and mask",
    requirements: ["UDP-15"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      // The runner must send nothing else, because the answer to that could hide a late acknowledgement.
      carrier.isAnswering = false;
      const allowed = ANSWER_MS + carrier.port.roundTripMs;
      let best = Number.POSITIVE_INFINITY;
      for (let tries = 0; tries < 8 && best > allowed; tries++) {
        const sentAt = performance.now();
        await acknowledged(peer, "UDP-15");
        best = Math.min(best, performance.now() - sentAt);
      }
      check(
        best <= allowed,
        "UDP-15",
        "an answer to a poll within 25 ms",
        `none sooner than ${Math.round(best)} ms in 8 tries`,
      );
      const empty = carrier.transmit([]);
      const lost = carrier.packet([]);
      await context.attempt.pause(50);
      const answer = await acknowledged(peer, "UDP-15");
      const isTrue = acknowledges(answer, empty.number) && !acknowledges(answer, lost.number);
      check(
        isTrue,
        "UDP-15",
        `a mask that names packet ${empty.number}, and not ${lost.number}`,
        describePacket(answer),
      );
      // Skip some packet numbers, and then send a packet from before the gap.
      for (const jump of [2, 31, 33, 64]) {
        const late = carrier.packet([POLL]);
        const before = carrier.number;
        carrier.number += jump - 1;
        const { ack, mask } = await acknowledged(peer, "UDP-15");
        const since = carrier.port.watch();
        carrier.port.send(late);
        const lateBit = jump < 32 ? 2 ** (jump - 1) : 0;
        const hasLate = (packet: DataPacket): boolean => packet.ack === ack && packet.mask === mask + lateBit;
        const isRight =
          ack === before + jump &&
          mask % 2 ** Math.min(jump, 32) === 0 &&
          (await context.attempt.waitFor(() => dataAmong(since()).some(hasLate)));
        check(
          isRight === true,
          "UDP-15",
          `the ack ${before + jump}, with none of the ${jump - 1} skipped packets in the mask, and then the late packet ${before} in the mask if it is in range`,
          `ack ${ack} and mask ${mask.toString(16)}, then ${describePackets(since())}`,
        );
      }
    },
  },
  {
    id: "datagrams/final-with-bytes",
    title: "A final chunk's bytes count, and its end waits for the bytes before it",
    requirements: ["UDP-13", "UDP-14"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      const pings = [ping("i", 1), ping("i", 2)];
      const [first, last] = pings.map((one) => hold(peer, one)[0]) as [Chunk, Chunk];
      carrier.end();
      await acknowledged(peer, "UDP-13", [{ ...last, kind: "final" }]);
      for (const chunk of [{ ...first, kind: "final" } as const, { ...last, offset: endOf(last) }]) {
        const { number } = carrier.transmit([chunk]);
        const answer = await acknowledged(peer, "UDP-14");
        check(
          !acknowledges(answer, number),
          "UDP-14",
          `packet ${number}, which contradicts the final, to count as not received`,
          describePacket(answer),
        );
      }
      carrier.transmit([first]);
      await expectReplies(peer, "UDP-13", pings.map(pongOf));
    },
  },
  {
    id: "datagrams/malformed",
    title: "A damaged packet, or one in the other encoding, is ignored as a whole",
    requirements: ["UDP-2"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const written = (chunks: Chunk[], encoding = peer.encoding): Buffer =>
        writePacket(encoding, peer.carrier.packet(chunks));
      await expectIgnored(peer, "UDP-2", [
        ["a byte after its last chunk", (chunk) => Buffer.concat([written([chunk]), Buffer.of(0x7f)])],
        ["a second chunk that is cut short", (chunk) => written([chunk, chunk]).subarray(0, -1)],
        [
          "more than 1,200 bytes",
          (chunk) =>
            written(
              Array(Math.ceil(1200 / chunk.bytes.length))
                .fill(chunk)
                .slice(0, 110),
            ),
        ],
        ["the other encoding", (chunk) => written([chunk], peer.encoding === "text" ? "binary" : "text")],
      ]);
    },
  },
  {
    id: "datagrams/impossible",
    title: "A packet that says something impossible is ignored as a whole",
    requirements: ["UDP-14"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      const final = (offset: number): Chunk => ({ ...POLL, kind: "final", offset });
      await expectIgnored(peer, "UDP-14", [
        ["the number 0", (chunk) => carrier.packet([chunk], { number: 0 })],
        ["an ack of a packet that was never sent", (chunk) => carrier.packet([chunk], { ack: 2 ** 40 })],
        ["a received count above what was sent", (chunk) => carrier.packet([chunk], { received: 2 ** 40 })],
        [
          "a chunk past the limit",
          (chunk) => carrier.packet([chunk, { ...chunk, offset: Math.min(carrier.otherLimit + 4096, 2 ** 48 - 2) }]),
        ],
        ["an end before bytes that have arrived", (chunk) => carrier.packet([chunk, final(1)])],
        ["bytes past its own end", (chunk) => carrier.packet([final(endOf(chunk) - 1), chunk])],
      ]);
    },
  },
  {
    id: "datagrams/unreliable",
    title: "An unreliable message does not wait for missing bytes, and is dropped when it is stale",
    requirements: ["UDP-27"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      const named = (name: string) => ping("s", name);
      const [missing] = hold(peer, named("reliable"));
      const carrying = (name: string, offset = endOf(missing)) =>
        carrier.packet([unreliable(peer, offset, named(name))]);
      const overtaken = carrying("overtaken");
      const fresh = carrying("fresh");
      carrier.port.send(fresh);
      await expectReplies(peer, "UDP-27", [pongOf(named("fresh"))]);
      carrier.port.send(fresh);
      carrier.port.send(overtaken);
      carrier.transmit([missing]);
      await expectReplies(peer, "UDP-27", [pongOf(named("reliable"))]);
      carrier.port.send(carrying("behind the stream", missing.offset));
      // Send several unreliable messages at once, while the stream is in the middle of a message.
      const [halved] = hold(peer, named("halved"));
      const [one, two, three] = ["one", "two", "three"].map((name) => peer.encode(named(name))) as [
        Buffer,
        Buffer,
        Buffer,
      ];
      const beside = [Buffer.concat([one, two]), three].map((bytes) => unreliable(peer, endOf(halved), bytes));
      carrier.transmit([slice(halved, 0, 9), ...beside]);
      await expectReplies(
        peer,
        "UDP-27",
        ["one", "two", "three"].map((name) => pongOf(named(name))),
      );
      carrier.transmit([halved]);
      await expectReplies(peer, "UDP-27", [pongOf(named("halved"))]);
      carrier.isManual = false;
      await exchange(peer, "UDP-27", [], []);
    },
  },
  {
    id: "datagrams/unreliable-faults",
    title: "A faulty or unfinished unreliable message is dropped with no error",
    requirements: ["UDP-28"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      for (const bytes of [faulty(peer.encoding)[0], peer.encode(ping("s", "cut short")).subarray(0, -1)]) {
        await acknowledged(peer, "UDP-28", [unreliable(peer, peer.carrier.arrived, bytes)]);
      }
      await exchange(peer, "UDP-28", [], []);
    },
  },
  {
    id: "datagrams/stop",
    title: "A stop closes the connection at once, and is not answered",
    requirements: ["UDP-32"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      // Stop acknowledging, because the subject would correctly answer a late acknowledgement with `stop` (UDP-33).
      carrier.isAnswering = false;
      await context.attempt.pause(50);
      const since = carrier.port.watch();
      carrier.drop();
      await context.attempt.pause();
      check(!since().some(({ kind }) => kind === "stop"), "UDP-32", "no answer", "a stop");
      carrier.transmit(hold(peer, ping()));
      await context.attempt.pause();
      check(carrier.backlog > 0, "UDP-32", "a closed connection", "an acknowledgement of a later packet's bytes");
    },
  },
];
