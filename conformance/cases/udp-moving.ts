import { type Case, datagram } from "../case.ts";
import { POLL } from "../link/datagram-link.ts";
import { newId } from "../link/dial.ts";
import type { UdpPort } from "../link/udp-port.ts";
import type { ServerStage } from "../subjects/server.ts";
import { check } from "../talk/outcomes.ts";
import { exchange } from "../talk/replies.ts";
import { describePackets } from "../wire/describe.ts";
import { ping, pongOf } from "../wire/message.ts";
import { NO_COOKIE, type Packet } from "../wire/packet.ts";
import { acknowledged, dataAmong, hold, joinByPackets, type PacketPeer } from "./packets.ts";
import { FALSE_COOKIE } from "./udp-handshake.ts";

/** Sends a new packet from that address, and requires the test that it brings. */
async function cookieAt({ link, trial }: PacketPeer, port: UdpPort): Promise<string> {
  const since = port.watch();
  // Else the acknowledgements of a busy scene, from the old address, could overtake it and make it old.
  link.isAnswering = false;
  await trial.pause(50);
  port.send(link.packet([POLL]));
  const answer = await trial.waitFor(() => since().find(({ kind }) => kind === "test"));
  link.isAnswering = true;
  check(answer?.kind === "test", "UDP-10", "a test at the new address", describePackets(since()));
  return answer.cookie;
}

/** Proves an address and goes on from there. Returns the packet that did it. */
async function moveTo(peer: PacketPeer, port: UdpPort, kind: "move" | "open" = "move"): Promise<Packet> {
  const proof: Packet = { kind, id: peer.link.id, cookie: await cookieAt(peer, port) };
  const since = port.watch();
  peer.link.moveTo(port);
  port.send(proof);
  const isAnswered = await peer.trial.waitFor(() => dataAmong(since()).length > 0);
  check(
    isAnswered === true,
    "UDP-11",
    `a data packet at the new address, in answer to the ${kind}`,
    describePackets(since()),
  );
  return proof;
}

/** Requires that these packets from a stranger bring it nothing, and leave the connection where it is. */
async function expectIgnored(
  peer: PacketPeer,
  requirement: string,
  stranger: UdpPort,
  packets: Packet[],
): Promise<void> {
  const since = stranger.watch();
  for (const packet of packets) stranger.send(packet);
  await peer.trial.pause();
  await acknowledged(peer, requirement);
  check(since().length === 0, requirement, "nothing at that address", describePackets(since()));
}

export const movingCases: Case<ServerStage>[] = [
  {
    id: "moving/mid-transfer",
    title: "The connection goes on when its source port changes in the middle of a message",
    requirements: ["UDP-11", "UDP-10"],
    on: datagram,
    async run(stage) {
      const peer = await joinByPackets(stage);
      const large = ping("s", "x".repeat(8000));
      const old = peer.link.port;
      for (const chunk of hold(peer, large).slice(0, 3)) peer.link.transmit([chunk]);
      await moveTo(peer, await stage.dialer.udpPort("new address"));
      await stage.trial.pause();
      const atOld = old.watch();
      peer.link.isManual = false;
      old.send({ kind: "stop", id: peer.link.id });
      await exchange(peer, "UDP-11", [], [pongOf(large)]);
      check(atOld().length === 0, "UDP-11", "nothing more at the old address", describePackets(atOld()));
    },
  },
  {
    id: "moving/unproved",
    title: "A new address gets one test, and its chunks are not handled",
    requirements: ["UDP-5", "UDP-10"],
    on: datagram,
    async run(stage) {
      const peer = await joinByPackets(stage);
      const stranger = await stage.dialer.udpPort("new address");
      peer.link.isAnswering = false;
      await stage.trial.pause(50);
      const size = stranger.send(peer.link.packet(hold(peer, ping())));
      await stage.trial.waitFor(() => stranger.arrivals.length > 0);
      await stage.trial.pause();
      const [first, ...more] = stranger.arrivals;
      check(first?.kind === "test", "UDP-10", "a test at the new address", describePackets(stranger.arrivals));
      check(
        more.length === 0 && first.size <= size,
        "UDP-5",
        "one packet, no larger than the runner's",
        describePackets(stranger.arrivals),
      );
      const answer = await acknowledged(peer, "UDP-11");
      check(peer.link.backlog > 0, "UDP-5", "the chunk from that address to be ignored", describePackets([answer]));
    },
  },
  {
    id: "moving/replayed",
    title: "A copy of an old packet from another address redirects nothing",
    requirements: ["UDP-10"],
    on: datagram,
    async run(stage) {
      const peer = await joinByPackets(stage);
      const { link } = peer;
      // So that the last packet stays the newest.
      link.isAnswering = false;
      const older = link.transmit([POLL]);
      const since = link.port.watch();
      const newest = link.transmit([POLL]);
      await stage.trial.waitFor(() => dataAmong(since()).some(({ ack }) => ack === newest.number));
      const stranger = await stage.dialer.udpPort("another address");
      await expectIgnored(peer, "UDP-10", stranger, [
        older,
        newest,
        link.packet([POLL], { ack: 2 ** 40 }),
        { kind: "stop", id: link.id },
      ]);
    },
  },
  {
    id: "moving/old-cookies",
    title: "Only an address's own new cookie moves a connection there, and a move makes none",
    requirements: ["UDP-11"],
    on: datagram,
    async run(stage) {
      const peer = await joinByPackets(stage);
      const [second, third] = [
        await stage.dialer.udpPort("second address"),
        await stage.dialer.udpPort("third address"),
      ];
      const { link } = peer;
      const [opening] = link.port.arrivals.filter((packet) => "cookie" in packet);
      const others = [NO_COOKIE, FALSE_COOKIE, opening?.cookie ?? NO_COOKIE, await cookieAt(peer, third)];
      await expectIgnored(
        peer,
        "UDP-11",
        second,
        others.flatMap((cookie) => (["move", "open"] as const).map((kind) => ({ kind, id: link.id, cookie }))),
      );
      const used = await moveTo(peer, second);
      await moveTo(peer, third, "open");
      await stage.trial.pause();
      await expectIgnored(peer, "UDP-11", second, [used]);
      const id = newId();
      const answer = await stage.dialer.ask(second, {
        kind: "move",
        id,
        cookie: await stage.dialer.cookie(second, id),
      });
      check(answer?.kind !== "data", "UDP-11", "no connection from a move", describePackets(answer ? [answer] : []));
    },
  },
];
