// Cases for a client's side of the UDP handshake.
import { Acceptor, COOKIE } from "../carriers/acceptor.ts";
import { newId } from "../carriers/dialer.ts";
import type { UdpPort } from "../carriers/udp-port.ts";
import { type Case, datagram } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import type { ClientContext } from "../subjects/client.ts";
import { describePackets } from "../wire/describe.ts";
import { ping } from "../wire/message.ts";
import { NO_COOKIE, type Packet } from "../wire/packet.ts";
import { acknowledged, hold, joinByPackets } from "./packets.ts";
import { FALSE_COOKIE } from "./udp-handshake.ts";

/** Starts the client against a port that never answers, and returns the port and the client's first packet. */
async function listenSilently(context: ClientContext): Promise<[UdpPort, Packet]> {
  const acceptor = await Acceptor.open(context.attempt, context.variant);
  const port = acceptor.udp as UdpPort;
  port.onPacket = undefined;
  return [port, await context.launch(acceptor.url).waitFor(context.attempt, "send a packet", () => port.arrivals[0])];
}

async function expectPacket(
  { attempt }: ClientContext,
  port: UdpPort,
  what: string,
  fits: (packet: Packet) => boolean,
): Promise<void> {
  const since = port.watch();
  check((await attempt.waitFor(() => since().some(fits))) === true, "UDP-6", what, describePackets(since()));
}

const shows =
  (kind: string, cookie: string) =>
  (packet: Packet): boolean =>
    packet.kind === kind && "cookie" in packet && packet.cookie === cookie;

export const datagramClientCases: Case<ClientContext>[] = [
  {
    id: "handshake/ids",
    title: "Two connections have ids that are unrelated",
    requirements: ["UDP-3"],
    on: datagram,
    async run(context) {
      const [, one] = await listenSilently(context);
      const [, other] = await listenSilently(context);
      // Random ids share 10 of their 16 digits once in 200 million runs.
      const shared = [...one.id].filter((digit, at) => other.id[at] === digit).length;
      check(shared < 10, "UDP-3", "two random ids", `${one.id} and ${other.id}`);
    },
  },
  {
    id: "handshake/opening",
    title: "It repeats its open, returns the cookie, and sends data without waiting",
    requirements: ["UDP-6"],
    on: datagram,
    async run(context) {
      const [port, { id }] = await listenSilently(context);
      // The client must ignore this `stop`: until it has sent a cookie, only a `test` counts (UDP-9).
      port.send({ kind: "stop", id });
      await expectPacket(context, port, "the open again, since it got no answer", shows("open", NO_COOKIE));
      const since = port.watch();
      port.send({ kind: "test", id, cookie: COOKIE });
      await expectPacket(context, port, "a data packet, without waiting", ({ kind }) => kind === "data");
      check(
        since().some(shows("open", COOKIE)),
        "UDP-6",
        "an open with the cookie before it",
        describePackets(since()),
      );
    },
  },
  {
    id: "handshake/move",
    title: "On an open connection it answers a test with a move",
    requirements: ["UDP-6"],
    on: datagram,
    async run(context) {
      const { carrier } = await joinByPackets(context);
      // A client need answer only ten `test` packets a second, and it has just answered one.
      await context.attempt.pause();
      carrier.port.send({ kind: "test", id: carrier.id, cookie: FALSE_COOKIE });
      await expectPacket(context, carrier.port, "a move with the new cookie", shows("move", FALSE_COOKIE));
    },
  },
  {
    id: "handshake/last-stop",
    title: "When both streams have ended, it says stop",
    requirements: ["UDP-31"],
    on: datagram,
    async run(context) {
      const { carrier } = await joinByPackets(context);
      const since = carrier.port.watch();
      carrier.end();
      const hasStopped = await context.attempt.waitFor(() => since().some(({ kind }) => kind === "stop"));
      check(hasStopped === true, "UDP-31", "its final chunk, and then a stop packet", describePackets(since()));
    },
  },
  {
    id: "handshake/other-ids",
    title: "It ignores an open, and any packet with another id",
    requirements: ["UDP-9"],
    on: datagram,
    async run(context) {
      const peer = await joinByPackets(context);
      const { carrier } = peer;
      carrier.transmit(hold(peer, ping()), { id: newId() });
      carrier.port.send({ kind: "stop", id: newId() });
      carrier.port.send({ kind: "open", id: carrier.id, cookie: COOKIE });
      const answer = await acknowledged(peer, "UDP-9");
      check(carrier.backlog > 0, "UDP-9", "the chunk of another connection to be ignored", describePackets([answer]));
    },
  },
];
