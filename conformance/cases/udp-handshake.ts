// Cases for a server's side of the UDP handshake.
import { DatagramCarrier } from "../carriers/datagram-carrier.ts";
import { newId } from "../carriers/dialer.ts";
import type { Arrival, UdpPort } from "../carriers/udp-port.ts";
import { type Case, datagram } from "../case.ts";
import { check } from "../harness/outcomes.ts";
import { Peer } from "../harness/peer.ts";
import { exchange } from "../harness/replies.ts";
import { inputOf, vectors } from "../standard/vectors.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { PREAMBLE } from "../wire/binary.ts";
import { count, describePackets } from "../wire/describe.ts";
import { ping } from "../wire/message.ts";
import { type DataPacket, FIRST_LIMIT, NO_COOKIE, type Packet } from "../wire/packet.ts";
import { acknowledged, dataAmong, unreliable } from "./packets.ts";

export const FALSE_COOKIE = "0123456789abcdef";

function firstData(id: string, fields: Partial<DataPacket> = {}): DataPacket {
  return { kind: "data", id, number: 1, ack: 0, mask: 0, received: 0, limit: FIRST_LIMIT, chunks: [], ...fields };
}

/** Sends the packets, and returns the answers. An extra `open` follows them, whose answer shows that they were read. */
async function answersTo(context: ServerContext, port: UdpPort, packets: (Packet | Buffer)[]): Promise<Arrival[]> {
  const since = port.watch();
  const id = newId();
  for (const packet of packets) port.send(packet);
  await context.dialer.cookie(port, id);
  await context.attempt.pause();
  return since().filter((packet) => packet.id !== id);
}

async function expectTest(context: ServerContext, port: UdpPort, packet: Packet, what: string): Promise<void> {
  const answer = await context.dialer.ask(port, packet);
  check(
    answer?.kind === "test",
    "UDP-4",
    `a test packet, in answer to ${what}`,
    describePackets(answer ? [answer] : []),
  );
}

/** Completes the handshake with this cookie, and returns the connection before any message is sent. */
async function connect(
  context: ServerContext,
  port: UdpPort,
  id: string,
  cookie: string,
): Promise<Peer<DatagramCarrier>> {
  await context.dialer.prove(port, id, cookie);
  return new Peer(context.attempt, new DatagramCarrier(context.attempt, port, id), context.variant.encoding, "server");
}

export const handshakeCases: Case<ServerContext>[] = [
  {
    id: "handshake/cookies",
    title: "A cookie is valid only for its own id and address",
    requirements: ["UDP-4"],
    on: datagram,
    async run(context) {
      const port = await context.dialer.udpPort();
      const other = await context.dialer.udpPort("another address");
      const id = newId();
      const cookie = await context.dialer.cookie(port, id);
      await expectTest(context, port, { kind: "open", id: newId(), cookie: FALSE_COOKIE }, "a false cookie");
      await expectTest(context, port, { kind: "open", id: newId(), cookie }, "the cookie of another id");
      await expectTest(context, other, { kind: "open", id, cookie }, "the cookie of another address");
    },
  },
  {
    id: "handshake/cookie-lasts",
    title: "A cookie is still valid after four seconds",
    requirements: ["UDP-4"],
    on: datagram,
    isSlow: true,
    async run(context) {
      const port = await context.dialer.udpPort();
      const id = newId();
      const cookie = await context.dialer.cookie(port, id);
      await context.attempt.pause(4000);
      const answer = await context.dialer.ask(port, { kind: "open", id, cookie });
      port.send({ kind: "stop", id });
      check(answer?.kind === "data", "UDP-4", "a data packet", describePackets(answer ? [answer] : []));
    },
  },
  {
    id: "handshake/open-again",
    title: "A further open from the proved address gets a data packet",
    requirements: ["UDP-7"],
    on: datagram,
    async run(context) {
      const port = await context.dialer.udpPort();
      const id = newId();
      const cookie = await context.dialer.cookie(port, id);
      const peer = await connect(context, port, id, cookie);
      for (const shown of [cookie, NO_COOKIE]) {
        const answers = await answersTo(context, port, [{ kind: "open", id, cookie: shown }]);
        check(dataAmong(answers).length > 0, "UDP-7", "a data packet", describePackets(answers));
      }
      peer.send(context.hello());
      await peer.next();
      expectOlleh(peer, "UDP-7");
      // A late copy of the `open` must not restart the connection.
      port.send({ kind: "open", id, cookie });
      await exchange(peer, "UDP-7", [], []);
    },
  },
  {
    id: "handshake/amplification",
    title: "An address that is not proved gets no more packets or bytes than it sends",
    requirements: ["UDP-5"],
    on: datagram,
    async run(context) {
      const kinds: ((id: string) => Packet)[] = [
        (id) => ({ kind: "open", id, cookie: NO_COOKIE }),
        (id) => ({ kind: "open", id, cookie: FALSE_COOKIE }),
        (id) => ({ kind: "move", id, cookie: FALSE_COOKIE }),
        (id) => firstData(id, { ack: 1, limit: 0 }),
        (id) => ({ kind: "stop", id }),
      ];
      const probes = [];
      for (const [index, make] of kinds.entries()) {
        const port = await context.dialer.udpPort(`address ${index + 1}`);
        const packet = make(newId());
        probes.push({ port, kind: packet.kind, size: port.send(packet) });
      }
      // Wait long enough to catch a server that retransmits its answer.
      await context.attempt.pause(700);
      for (const { port, kind, size } of probes) {
        const total = port.arrivals.reduce((sum, arrival) => sum + arrival.size, 0);
        const actual = `${count(port.arrivals.length, "packet")} of ${count(total, "byte")}`;
        check(
          port.arrivals.length <= 1 && total <= size,
          "UDP-5",
          `for one ${kind} packet of ${size} bytes, at most one packet that is no larger`,
          actual,
        );
      }
    },
  },
  {
    id: "handshake/early-data",
    title: "Chunks that come before the proof, and unreliable ones before the greeting, are dropped",
    requirements: ["UDP-5", "UDP-28"],
    on: datagram,
    async run(context) {
      const port = await context.dialer.udpPort();
      const id = newId();
      const cookie = await context.dialer.cookie(port, id);
      const isText = context.variant.encoding === "text";
      const bytes = isText ? Buffer.from("0 0 ping\n\n") : Buffer.concat([PREAMBLE, Buffer.from("\x07\0\x04ping\0")]);
      const answers = await answersTo(context, port, [
        firstData(id, { chunks: [{ kind: "stream", offset: 0, bytes }] }),
      ]);
      check(dataAmong(answers).length === 0, "UDP-5", "no data packet", describePackets(answers));
      const peer = await connect(context, port, id, cookie);
      peer.carrier.number = 1;
      const kept = dataAmong(port.arrivals).filter(({ received }) => received > 0);
      check(kept.length === 0, "UDP-5", "a connection that has received nothing", describePackets(kept));
      await acknowledged(peer, "UDP-28", [unreliable(peer, 0, ping("s", "before the greeting"))]);
      peer.send(context.hello());
      await peer.next();
      expectOlleh(peer, "UDP-5");
      await exchange(peer, "UDP-28", [], []);
    },
  },
  {
    id: "handshake/replay",
    title: "A copy of a closed connection's open does not reopen it",
    requirements: ["UDP-8"],
    on: datagram,
    async run(context) {
      const port = await context.dialer.udpPort();
      const id = newId();
      const cookie = await context.dialer.cookie(port, id);
      const peer = await connect(context, port, id, cookie);
      peer.send(context.hello(), ping());
      await peer.next();
      expectOlleh(peer);
      port.onPacket = undefined;
      peer.carrier.drop();
      await answersTo(context, port, []);
      const anew = dataAmong(await answersTo(context, port, [{ kind: "open", id, cookie }])).filter(
        ({ ack }) => ack === 0,
      );
      if (anew.length > 0) port.send({ kind: "stop", id });
      check(anew.length === 0, "UDP-8", "no new connection", describePackets(anew));
    },
  },
  {
    id: "handshake/no-connection",
    title: "A packet for an unknown connection gets a stop, unless its ack is 0",
    requirements: ["UDP-33"],
    on: datagram,
    async run(context) {
      const port = await context.dialer.udpPort();
      for (const packet of [
        firstData(newId(), { number: 9, ack: 9 }),
        { kind: "move", id: newId(), cookie: FALSE_COOKIE } as const,
      ]) {
        const answer = await context.dialer.ask(port, packet);
        check(
          answer?.kind === "stop",
          "UDP-33",
          `a stop for the ${packet.kind} packet`,
          describePackets(answer ? [answer] : []),
        );
      }
      const answers = await answersTo(context, await context.dialer.udpPort("another address"), [firstData(newId())]);
      check(answers.length === 0, "UDP-33", "no answer to a data packet whose ack is 0", describePackets(answers));
    },
  },
  {
    id: "handshake/test-packet",
    title: "A server ignores a test packet",
    requirements: ["UDP-9"],
    on: datagram,
    async run(context) {
      const answers = await answersTo(context, await context.dialer.udpPort(), [
        { kind: "test", id: newId(), cookie: FALSE_COOKIE },
      ]);
      check(answers.length === 0, "UDP-9", "no answer", describePackets(answers));
    },
  },
  {
    id: "handshake/garbage",
    title: "A datagram that is not a packet gets no answer",
    requirements: ["UDP-2"],
    on: datagram,
    async run(context) {
      const garbage = vectors("packets")
        .filter(({ result }) => result === null)
        .map(({ text, hex }) => inputOf({ input: text, hex }));
      const noise = Array.from({ length: 5 }, () =>
        Buffer.from(Array.from({ length: 300 }, () => context.attempt.random() * 128)),
      );
      const answers = await answersTo(context, await context.dialer.udpPort(), [...noise, ...garbage]);
      check(answers.length === 0, "UDP-2", "no answer", describePackets(answers));
    },
  },
];
