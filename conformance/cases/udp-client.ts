import { type Case, datagram } from "../case.ts";
import { Acceptor, COOKIE } from "../link/acceptor.ts";
import { newId } from "../link/dial.ts";
import type { UdpPort } from "../link/udp-port.ts";
import type { ClientStage } from "../subjects/client.ts";
import { check } from "../talk/outcomes.ts";
import { describePackets } from "../wire/describe.ts";
import { ping } from "../wire/message.ts";
import { NO_COOKIE, type Packet } from "../wire/packet.ts";
import { acknowledged, hold, joinByPackets } from "./packets.ts";
import { FALSE_COOKIE } from "./udp-handshake.ts";

/** Starts the client against a port that answers nothing, and gives its first packet. */
async function listenSilently(stage: ClientStage): Promise<[UdpPort, Packet]> {
  const acceptor = await Acceptor.open(stage.trial, stage.variant);
  const port = acceptor.udp as UdpPort;
  port.onPacket = undefined;
  return [port, await stage.launch(acceptor.url).waitFor(stage.trial, "send a packet", () => port.arrivals[0])];
}

async function expectPacket(
  { trial }: ClientStage,
  port: UdpPort,
  what: string,
  fits: (packet: Packet) => boolean,
): Promise<void> {
  const since = port.watch();
  check((await trial.waitFor(() => since().some(fits))) === true, "UDP-6", what, describePackets(since()));
}

const shows =
  (kind: string, cookie: string) =>
  (packet: Packet): boolean =>
    packet.kind === kind && "cookie" in packet && packet.cookie === cookie;

export const datagramClientCases: Case<ClientStage>[] = [
  {
    id: "handshake/ids",
    title: "Two connections have ids that are nothing alike",
    requirements: ["UDP-3"],
    on: datagram,
    async run(stage) {
      const [[, one], [, other]] = [await listenSilently(stage), await listenSilently(stage)];
      // Random ids share 10 of their 16 digits once in 200 million runs.
      const shared = [...one.id].filter((digit, at) => other.id[at] === digit).length;
      check(shared < 10, "UDP-3", "two random ids", `${one.id} and ${other.id}`);
    },
  },
  {
    id: "handshake/opening",
    title: "It repeats its open, shows the cookie, and sends data without waiting",
    requirements: ["UDP-6"],
    on: datagram,
    async run(stage) {
      const [port, { id }] = await listenSilently(stage);
      // Until it has shown a cookie, only a test counts (UDP-9).
      port.send({ kind: "stop", id });
      await expectPacket(stage, port, "the open again, since it got no answer", shows("open", NO_COOKIE));
      const since = port.watch();
      port.send({ kind: "test", id, cookie: COOKIE });
      await expectPacket(stage, port, "a data packet, without waiting", ({ kind }) => kind === "data");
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
    async run(stage) {
      const { link } = await joinByPackets(stage);
      // It need answer only ten tests a second, and has just had one.
      await stage.trial.pause();
      link.port.send({ kind: "test", id: link.id, cookie: FALSE_COOKIE });
      await expectPacket(stage, link.port, "a move with the new cookie", shows("move", FALSE_COOKIE));
    },
  },
  {
    id: "handshake/last-stop",
    title: "When both streams have ended, it says stop",
    requirements: ["UDP-31"],
    on: datagram,
    async run(stage) {
      const { link } = await joinByPackets(stage);
      const since = link.port.watch();
      link.end();
      const hasStopped = await stage.trial.waitFor(() => since().some(({ kind }) => kind === "stop"));
      check(hasStopped === true, "UDP-31", "its final, and then a stop", describePackets(since()));
    },
  },
  {
    id: "handshake/other-ids",
    title: "It ignores an open, and any packet with another id",
    requirements: ["UDP-9"],
    on: datagram,
    async run(stage) {
      const peer = await joinByPackets(stage);
      const { link } = peer;
      link.transmit(hold(peer, ping()), { id: newId() });
      link.port.send({ kind: "stop", id: newId() });
      link.port.send({ kind: "open", id: link.id, cookie: COOKIE });
      const answer = await acknowledged(peer, "UDP-9");
      check(link.backlog > 0, "UDP-9", "the chunk of another connection to be ignored", describePackets([answer]));
    },
  },
];
