// Cases for the subject as the sender of UDP packets. `PacketMonitor` also checks each packet.
import { type Case, datagram } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import { exchange, expectReplies } from "../harness/replies.ts";
import { count, describePackets } from "../wire/describe.ts";
import { type Message, message, ping, pongOf } from "../wire/message.ts";
import { chunksOf, type DataPacket } from "../wire/packet.ts";
import { faulty } from "./faulty.ts";
import { dataAmong, joinByPackets, type PacketPeer } from "./packets.ts";
import type { ConnectionContext } from "./table.ts";

/** The subject must poll within this time when it is blocked by the limit (UDP-22) or hears nothing (UDP-29). */
const POLL_MS = 10_000;
/** No congestion control sends this much on a new path. The standard's algorithm starts at 12,000 bytes. */
const EXCESSIVE_BYTES = 65_536;

const large = (amount: number): Message[] =>
  Array.from({ length: amount }, (_, index) => ping("is", index, "x".repeat(30_000)));

/**
 * Loses the first matching packet and all in the next 20 ms, so that only a retransmission timer can repair the loss.
 */
function loseTail({ carrier }: PacketPeer, fits: (packet: DataPacket) => boolean): void {
  let lostAt: number | undefined;
  carrier.losesIncoming = (packet) => {
    if (fits(packet)) lostAt ??= performance.now();
    return lostAt !== undefined && performance.now() - lostAt < 20;
  };
}

/** Asks for more data than the flow control limit allows, and waits until the subject has reached the limit. */
async function blockAtLimit(peer: PacketPeer): Promise<Message[]> {
  const pings = large(3);
  peer.carrier.setReading(false);
  peer.send(...pings);
  for (let before = -1; peer.carrier.received > before; await peer.attempt.pause()) before = peer.carrier.received;
  return pings;
}

async function expectPoll({ carrier, attempt }: PacketPeer, requirement: string, meanwhile: () => void): Promise<void> {
  const since = carrier.port.watch();
  const hasPolled = (): boolean => since().some((packet) => chunksOf(packet).length > 0);
  for (let waited = 0; waited < POLL_MS + attempt.timeoutMs / 2 && !hasPolled(); waited += 1000) {
    meanwhile();
    await attempt.waitFor(hasPolled, 1000);
  }
  check(hasPolled(), requirement, "a poll within 10 seconds", describePackets(since()));
  if (
    !since()
      .flatMap(chunksOf)
      .some(({ bytes }) => bytes.length === 0)
  ) {
    throw new NotApplicable(
      "the game's own messages already need acknowledgements, so the runner cannot recognise a poll",
    );
  }
}

export const sendingCases: Case<ConnectionContext>[] = [
  {
    id: "datagrams/large",
    title: "A large message is split over packets of at most 1,200 bytes",
    requirements: ["UDP-1", "UDP-25"],
    on: datagram,
    async run(context) {
      const pings = large(2);
      await exchange(await context.join(), "UDP-1", pings, pings.map(pongOf));
    },
  },
  {
    id: "datagrams/classes",
    title: "Greetings, pongs and errors are reliable, and unreliable messages keep their order with the stream",
    requirements: ["UDP-24", "UDP-25", "UDP-26"],
    on: datagram,
    async run(context) {
      const peer = await context.join();
      const [input, code] = faulty(peer.encoding);
      await exchange(peer, "UDP-24", [ping(), input], [pongOf(ping()), code]);
      // Give the game time to send its own unreliable messages, which `PacketMonitor` checks.
      await context.attempt.pause();
    },
  },
  {
    id: "datagrams/lost-reply",
    title: "A reply that is lost is sent again, in a new packet",
    requirements: ["UDP-18", "UDP-12"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      loseTail(peer, ({ chunks }) => chunks.some(({ bytes }) => Buffer.from(bytes).includes("pong")));
      peer.send(ping("i", 1));
      await expectReplies(peer, "UDP-18", [pongOf(ping("i", 1))]);
      const { arrivals } = peer.carrier.port;
      const highest = Math.max(...dataAmong(arrivals).map(({ number }) => number));
      await context.attempt.pause();
      const numbers = dataAmong(arrivals)
        .map(({ number }) => number)
        .filter((number) => number <= highest)
        .sort((a, b) => a - b);
      const odd = numbers.findIndex((number, index) => number !== index + 1);
      check(
        odd < 0,
        "UDP-12",
        `packets numbered from 1 to ${highest}, each once`,
        `${numbers[odd]} in place of ${odd + 1}`,
      );
    },
  },
  {
    id: "datagrams/lossy-path",
    title: "Large messages get through a path that loses packets both ways",
    requirements: ["UDP-18", "UDP-13"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      // Only a few packets are lost, so that the subject's retransmission delays fit within the runner's timeout.
      const losing = (): (() => boolean) => {
        const lost = Array.from({ length: 3 }, () => Math.floor(context.attempt.random() * 24));
        let index = 0;
        return () => lost.includes(index++);
      };
      const losesChunk = losing();
      const losesAnswer = losing();
      peer.carrier.losesIncoming = ({ chunks }) => (chunks.length > 0 ? losesChunk() : losesAnswer());
      peer.carrier.losesOutgoing = losing();
      const pings = large(1);
      await exchange(peer, "UDP-18", pings, pings.map(pongOf));
    },
  },
  {
    id: "datagrams/limit",
    title: "It sends nothing past the limit, and continues when the limit rises",
    requirements: ["UDP-17"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const pings = await blockAtLimit(peer);
      peer.carrier.setReading(true);
      await exchange(peer, "UDP-17", [], pings.map(pongOf));
    },
  },
  {
    id: "datagrams/congestion",
    title: "It does not flood a path from which nothing is acknowledged",
    requirements: ["UDP-20"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { ack, mask, received } = peer.carrier.transmit([]);
      peer.carrier.pinned = { ack, mask, received, limit: 2 ** 32 };
      peer.send(...large(10));
      for (let before = -1; peer.carrier.received + peer.carrier.arrived > before; await context.attempt.pause()) {
        before = peer.carrier.received + peer.carrier.arrived;
      }
      const since = peer.carrier.port.watch();
      await context.attempt.pause();
      const repeated = since().reduce((sum, { size }) => sum + size, 0);
      check(
        repeated < EXCESSIVE_BYTES / 2,
        "UDP-20",
        "growing delays between retransmissions",
        `${count(repeated, "byte")} more in a fraction of a second`,
      );
      // Bytes that were acknowledged earlier may have enlarged the congestion window.
      const sent = peer.carrier.received - received;
      check(
        sent < EXCESSIVE_BYTES + received,
        "UDP-20",
        "a congestion window, such as the standard's 12,000 bytes",
        `${count(sent, "byte")} unacknowledged`,
      );
    },
  },
  {
    id: "datagrams/final",
    title: "It closes by a final chunk, which it sends again if that is lost",
    requirements: ["UDP-31", "UDP-18"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const since = peer.carrier.port.watch();
      const hasFinal = (packet: DataPacket): boolean => packet.chunks.some(({ kind }) => kind === "final");
      loseTail(peer, hasFinal);
      peer.send(message("bye"));
      await peer.closes();
      check(dataAmong(since()).some(hasFinal), "UDP-31", "a final chunk", describePackets(since().slice(-3)));
      if (!peer.carrier.hasWholeStream && peer.ending !== undefined) {
        throw new NotApplicable("it sends stop before it would resend the final chunk");
      }
      check(
        peer.carrier.hasWholeStream,
        "UDP-18",
        "the final chunk again, since it was lost",
        describePackets(since().slice(-3)),
      );
      const isAnswered = await context.attempt.waitFor(
        () => peer.carrier.backlog < 0 || since().some(({ kind }) => kind === "stop"),
      );
      check(isAnswered === true, "UDP-31", "an answer to the runner's final chunk", describePackets(since().slice(-3)));
    },
  },
  {
    id: "datagrams/poll-at-limit",
    title: "While it waits for a higher limit, it polls",
    requirements: ["UDP-22"],
    on: datagram,
    isSlow: true,
    async run(context) {
      const peer = await joinByPackets(context);
      await blockAtLimit(peer);
      await context.attempt.pause(1000);
      // The runner keeps sending packets, so that a poll cannot be just a keepalive after silence.
      await expectPoll(peer, "UDP-22", () => peer.carrier.transmit([]));
    },
  },
  {
    id: "datagrams/keepalive",
    title: "It polls a peer that has fallen silent",
    requirements: ["UDP-29"],
    on: datagram,
    isSlow: true,
    async run(context) {
      const peer = await joinByPackets(context);
      await context.attempt.pause();
      peer.carrier.isAnswering = false;
      await expectPoll(peer, "UDP-29", () => {});
    },
  },
];
