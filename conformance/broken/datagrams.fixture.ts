// Servers and clients with one flaw each in their packets: [requirement, case, the flaw, its hooks].
import { readPacket, writePacket } from "../../protocol/index.ts";
import { FALSE_COOKIE } from "../cases/udp-handshake.ts";
import { endOf, NO_COOKIE } from "../wire/packet.ts";

const empty = (id) => ({ kind: "data", id, number: 1, ack: 0, mask: 0, received: 0, limit: 16_384, chunks: [] });
export const unreliable = (offset, text) => ({ kind: "unreliable", offset, bytes: Buffer.from(text) });
const isPoll = ({ kind, bytes }) => kind === "stream" && bytes.length === 0;

const taking = (kind, change) => ({ takes: (packet, io) => (packet?.kind === kind ? change(packet, io) : undefined) });
const sending = (kind, change) => ({ sends: (packet, io) => (packet.kind === kind ? change(packet, io) : undefined) });
const answering = (kind, fits, answer) =>
  taking(kind, (packet, io) => {
    if (fits(packet, io)) io.send(answer(packet));
  });
const sendingChunks = (change) => sending("data", (packet, io) => ({ ...packet, chunks: change(packet.chunks, io) }));
export const addsToPongs = (chunk) =>
  sendingChunks((chunks) =>
    chunks.some(({ bytes }) => /pong/.test(Buffer.from(bytes))) ? [...chunks, chunk] : chunks,
  );
const neverPolls = sendingChunks((chunks) => chunks.filter((chunk) => !isPoll(chunk)));
const hasFalseCookie = ({ cookie }) => cookie === FALSE_COOKIE;

const neverResends = sendingChunks((chunks, io) =>
  chunks.flatMap((chunk) => {
    const seen = Math.max(0, (io.sent ?? 0) - chunk.offset);
    io.sent = Math.max(io.sent ?? 0, endOf(chunk));
    return seen < chunk.bytes.length
      ? [{ ...chunk, offset: chunk.offset + seen, bytes: chunk.bytes.subarray(seen) }]
      : [];
  }),
);

const keepsEarlyData = {
  takes(packet, io) {
    io.isProved ||= packet.kind === "open" && packet.cookie !== NO_COOKIE;
    if (!io.isProved && packet.kind === "data") io.early = packet;
    return io.isProved && packet.kind === "open" && io.early ? [packet, io.early] : undefined;
  },
};

const forgetsClosedIds = {
  takes(packet, io) {
    io.isClosed ||= packet.kind === "stop";
    if (io.isClosed && packet.kind === "open" && packet.cookie !== NO_COOKIE) io.send(empty(packet.id));
  },
};

const hasNoWindow = {
  ...sending("data", (packet, io) => {
    io.all = {
      ack: packet.number,
      mask: 2 ** 32 - 1,
      received: Math.max(io.all?.received ?? 0, ...packet.chunks.map(endOf)),
    };
  }),
  ...taking("data", (packet, io) => ({ ...packet, ...io.all })),
};

const reportsUnreliableFaults = {
  ...taking("data", ({ chunks }, io) => {
    io.owesError ||= chunks.some(({ kind }) => kind === "unreliable");
  }),
  ...sendingChunks((chunks, io) =>
    io.owesError ? [unreliable(2 ** 40, "0 0 error ss\nbad-value\nno\n\n"), ...chunks] : chunks,
  ),
};

const dropsOvertaken = taking("data", (packet, io) => {
  io.highest = Math.max(io.highest ?? 0, packet.number);
  return packet.number < io.highest ? [] : undefined;
});

const answersLate = sending("data", (packet, io) => {
  if (packet.chunks.length > 0) return undefined;
  setTimeout(() => io.send(packet), 1000);
  return [];
});

export const datagramServerFlaws = [
  ["UDP-4", "handshake/cookies", "takes any cookie", answering("open", hasFalseCookie, ({ id }) => empty(id))],
  [
    "UDP-4",
    "handshake/cookie-lasts",
    "keeps cookies for three seconds",
    {
      ...sending("test", (_test, io) => {
        io.at = Date.now();
      }),
      ...taking("open", (open, io) => (Date.now() - io.at > 3000 ? { ...open, cookie: NO_COOKIE } : undefined)),
    },
  ],
  [
    "UDP-7",
    "handshake/open-again",
    "ignores a further open",
    {
      ...sending("data", ({ id }, io) => {
        io.id = id;
      }),
      ...taking("open", ({ id }, io) => (id === io.id ? [] : undefined)),
    },
  ],
  ["UDP-5", "handshake/amplification", "sends each test twice", sending("test", (test) => [test, test])],
  ["UDP-5", "handshake/early-data", "keeps chunks until the proof", keepsEarlyData],
  ["UDP-8", "handshake/replay", "forgets the ids of closed connections", forgetsClosedIds],
  ["UDP-33", "handshake/no-connection", "never says stop", sending("stop", () => [])],
  [
    "UDP-9",
    "handshake/test-packet",
    "answers a test",
    answering(
      "test",
      () => true,
      ({ id }) => ({ kind: "stop", id }),
    ),
  ],
  [
    "UDP-2",
    "handshake/garbage",
    "answers garbage",
    {
      takes(packet, io) {
        if (!packet) io.send({ kind: "stop", id: NO_COOKIE });
      },
    },
  ],
  ["UDP-11", "moving/mid-transfer", "ignores a move", taking("move", () => [])],
  ["UDP-10", "moving/unproved", "believes any source address", { followsAnyAddress: true }],
  ["UDP-10", "moving/replayed", "follows a copied packet", { followsAnyAddress: true }],
  ["UDP-11", "moving/old-cookies", "moves for any cookie", answering("move", hasFalseCookie, ({ id }) => empty(id))],
  ["UDP-13", "datagrams/reordered", "drops a packet that was overtaken", dropsOvertaken],
  [
    "UDP-13",
    "datagrams/reordered",
    "reads only a packet's first chunk",
    taking("data", (packet) => ({ ...packet, chunks: packet.chunks.slice(0, 1) })),
  ],
  [
    "UDP-13",
    "datagrams/final-with-bytes",
    "drops the bytes of a final",
    taking("data", (packet) => ({
      ...packet,
      chunks: packet.chunks.map((chunk) =>
        chunk.kind === "final" ? { ...chunk, offset: endOf(chunk), bytes: Buffer.of() } : chunk,
      ),
    })),
  ],
  ["UDP-11", "moving/old-cookies", "moves for any open", answering("open", hasFalseCookie, ({ id }) => empty(id))],
  ["UDP-15", "datagrams/acknowledgements", "sends no mask", sending("data", (packet) => ({ ...packet, mask: 0 }))],
  ["UDP-15", "datagrams/acknowledgements", "acknowledges after a second", answersLate],
  [
    "UDP-2",
    "datagrams/malformed",
    "ignores a byte left over",
    { takes: (packet, _io, bytes) => packet ?? readPacket(bytes.subarray(0, -1)) },
  ],
  [
    "UDP-14",
    "datagrams/impossible",
    "checks no ack",
    taking("data", (packet) => (packet.ack > 2 ** 32 ? { ...packet, ack: 1 } : undefined)),
  ],
  [
    "UDP-27",
    "datagrams/unreliable",
    "passes stale messages on",
    taking("data", (packet) => ({
      ...packet,
      chunks: packet.chunks.map((chunk) => (chunk.kind === "unreliable" ? { ...chunk, offset: 2 ** 20 } : chunk)),
    })),
  ],
  ["UDP-28", "datagrams/unreliable-faults", "reports a faulty unreliable message", reportsUnreliableFaults],
  ["UDP-32", "datagrams/stop", "ignores a stop", taking("stop", () => [])],
  [
    "UDP-1",
    "datagrams/large",
    "fills packets past 1,200 bytes",
    sending("data", (packet) =>
      writePacket("text", packet).length > 1000
        ? { ...packet, chunks: [...packet.chunks, ...packet.chunks] }
        : undefined,
    ),
  ],
  [
    "UDP-24",
    "datagrams/classes",
    "sends a removal as unreliable",
    addsToPongs(unreliable(2 ** 20, "0 0 objectRemove i\n1\n\n")),
  ],
  ["UDP-25", "datagrams/classes", "splits an unreliable message", addsToPongs(unreliable(2 ** 20, "0 0 sky [3f\n1\n"))],
  ["UDP-26", "datagrams/classes", "sends an unreliable message late", addsToPongs(unreliable(0, "0 0 some.thing\n\n"))],
  ["UDP-18", "datagrams/lost-reply", "sends nothing twice", neverResends],
  ["UDP-18", "datagrams/lossy-path", "sends nothing twice", neverResends],
  ["UDP-12", "datagrams/lost-reply", "sends each packet twice", sending("data", (packet) => [packet, packet])],
  ["UDP-17", "datagrams/limit", "ignores the limit", taking("data", (packet) => ({ ...packet, limit: 2 ** 32 }))],
  ["UDP-20", "datagrams/congestion", "has no window", hasNoWindow],
  [
    "UDP-31",
    "datagrams/final",
    "closes by stop",
    sending("data", ({ id, chunks }) =>
      chunks.some(({ kind }) => kind === "final") ? { kind: "stop", id } : undefined,
    ),
  ],
  ["UDP-22", "datagrams/poll-at-limit", "never polls", neverPolls],
  ["UDP-29", "datagrams/keepalive", "never polls", neverPolls],
];

const remembersId = (change) => ({
  sends(packet, io) {
    io.id = packet.id;
    return change(packet);
  },
  takes: (packet, { id }) => ({ ...packet, id }),
});

const opensOnce = sending("open", ({ cookie }, io) => {
  const isRepeat = cookie === NO_COOKIE && io.hasOpened;
  io.hasOpened = true;
  return isRepeat ? [] : undefined;
});

export const datagramClientFlaws = [
  ["UDP-3", "handshake/ids", "has a fixed id", remembersId((packet) => ({ ...packet, id: "0000000000000001" }))],
  ["UDP-6", "handshake/opening", "sends its open once", opensOnce],
  ["UDP-6", "handshake/move", "never moves", sending("move", () => [])],
  ["UDP-31", "handshake/last-stop", "never says stop", sending("stop", () => [])],
  ["UDP-9", "handshake/other-ids", "reads no ids", remembersId(() => undefined)],
];
