// Cases for a UDP connection whose client changes its address.
import { POLL } from "../carriers/datagram-carrier.ts";
import { newId } from "../carriers/dialer.ts";
import type { UdpPort } from "../carriers/udp-port.ts";
import { type Case, datagram } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import { exchange } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describePackets } from "../wire/describe.ts";
import { ping, pongOf } from "../wire/message.ts";
import { NO_COOKIE, type Packet } from "../wire/packet.ts";
import { acknowledged, dataAmong, hold, joinByPackets, type PacketPeer } from "./packets.ts";
import { FALSE_COOKIE } from "./udp-handshake.ts";

/** Sends a new packet from this port, requires a `test` in answer, and returns its cookie. */
async function cookieAt({ carrier, attempt }: PacketPeer, port: UdpPort): Promise<string> {
  const since = port.watch();
  // Stop acknowledging. Otherwise a later packet from the old address could overtake this one and make it stale.
  carrier.isAnswering = false;
  await attempt.pause(50);
  port.send(carrier.packet([POLL]));
  const answer = await attempt.waitFor(() => since().find(({ kind }) => kind === "test"));
  carrier.isAnswering = true;
  check(answer?.kind === "test", "UDP-10", "a test packet at the new address", describePackets(since()));
  return answer.cookie;
}

/** Proves a new address to the server, and moves the connection there. Returns the packet with the proof. */
async function moveTo(peer: PacketPeer, port: UdpPort, kind: "move" | "open" = "move"): Promise<Packet> {
  const proof: Packet = { kind, id: peer.carrier.id, cookie: await cookieAt(peer, port) };
  const since = port.watch();
  peer.carrier.moveTo(port);
  port.send(proof);
  const isAnswered = await peer.attempt.waitFor(() => dataAmong(since()).length > 0);
  check(
    isAnswered === true,
    "UDP-11",
    `a data packet at the new address, in answer to the ${kind}`,
    describePackets(since()),
  );
  return proof;
}

/** Requires that these packets from another port get no answer, and do not move the connection. */
async function expectIgnored(
  peer: PacketPeer,
  requirement: string,
  otherPort: UdpPort,
  packets: Packet[],
): Promise<void> {
  const since = otherPort.watch();
  for (const packet of packets) otherPort.send(packet);
  await peer.attempt.pause();
  await acknowledged(peer, requirement);
  check(since().length === 0, requirement, "nothing at that address", describePackets(since()));
}

export const movingCases: Case<ServerContext>[] = [
  {
    id: "moving/mid-transfer",
    title: "The connection continues when its source port changes in the middle of a message",
    requirements: ["UDP-11", "UDP-10"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const large = ping("s", "x".repeat(8000));
      const old = peer.carrier.port;
      for (const chunk of hold(peer, large).slice(0, 3)) peer.carrier.transmit([chunk]);
      await moveTo(peer, await context.dialer.udpPort("new address"));
      await context.attempt.pause();
      const atOld = old.watch();
      peer.carrier.isManual = false;
      old.send({ kind: "stop", id: peer.carrier.id });
      await exchange(peer, "UDP-11", [], [pongOf(large)]);
      check(atOld().length === 0, "UDP-11", "nothing more at the old address", describePackets(atOld()));
    },
  },
  {
    id: "moving/unproved",
    title: "A new address gets one test, and its chunks are not handled",
    requirements: ["UDP-5", "UDP-10"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const otherPort = await context.dialer.udpPort("new address");
      peer.carrier.isAnswering = false;
      await context.attempt.pause(50);
      const size = otherPort.send(peer.carrier.packet(hold(peer, ping())));
      await context.attempt.waitFor(() => otherPort.arrivals.length > 0);
      await context.attempt.pause();
      const [first, ...more] = otherPort.arrivals;
      check(first?.kind === "test", "UDP-10", "a test packet at the new address", describePackets(otherPort.arrivals));
      check(
        more.length === 0 && first.size <= size,
        "UDP-5",
        "one packet, no larger than the runner's",
        describePackets(otherPort.arrivals),
      );
      const answer = await acknowledged(peer, "UDP-11");
      check(peer.carrier.backlog > 0, "UDP-5", "the chunk from that address to be ignored", describePackets([answer]));
    },
  },
  {
    id: "moving/replayed",
    title: "A copy of an old packet from another address redirects nothing",
    requirements: ["UDP-10"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      // Stop acknowledging, so that `newest` remains the runner's newest packet.
      carrier.isAnswering = false;
      const older = carrier.transmit([POLL]);
      const since = carrier.port.watch();
      const newest = carrier.transmit([POLL]);
      await context.attempt.waitFor(() => dataAmong(since()).some(({ ack }) => ack === newest.number));
      const otherPort = await context.dialer.udpPort("another address");
      await expectIgnored(peer, "UDP-10", otherPort, [
        older,
        newest,
        carrier.packet([POLL], { ack: 2 ** 40 }),
        { kind: "stop", id: carrier.id },
      ]);
    },
  },
  {
    id: "moving/old-cookies",
    title: "Only an address's own new cookie moves a connection there, and a move packet opens no connection",
    requirements: ["UDP-11"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const second = await context.dialer.udpPort("second address");
      const third = await context.dialer.udpPort("third address");
      const { carrier } = peer;
      const [opening] = carrier.port.arrivals.filter((packet) => "cookie" in packet);
      const others = [NO_COOKIE, FALSE_COOKIE, opening?.cookie ?? NO_COOKIE, await cookieAt(peer, third)];
      await expectIgnored(
        peer,
        "UDP-11",
        second,
        others.flatMap((cookie) => (["move", "open"] as const).map((kind) => ({ kind, id: carrier.id, cookie }))),
      );
      const used = await moveTo(peer, second);
      await moveTo(peer, third, "open");
      await context.attempt.pause();
      await expectIgnored(peer, "UDP-11", second, [used]);
      const id = newId();
      const answer = await context.dialer.ask(second, {
        kind: "move",
        id,
        cookie: await context.dialer.cookie(second, id),
      });
      check(answer?.kind !== "data", "UDP-11", "no connection from a move", describePackets(answer ? [answer] : []));
    },
  },
];
