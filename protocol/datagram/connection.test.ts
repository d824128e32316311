import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { DatagramConnection, DatagramListener, readPacket, writePacket } from "../index.ts";

const ID = "8badf00d5eed1e55";
const HOME = { address: "192.0.2.1", port: 1000 };
const bytesOf = (text) => new TextEncoder().encode(text);

function recorder() {
  const side = { text: "", loose: [], endings: [] };
  side.events = {
    stream: (bytes) => (side.text += Buffer.from(bytes)),
    unreliable: (bytes) => side.loose.push(`${Buffer.from(bytes)}`),
    ended: () => side.endings.push("end"),
    closed: (cause) => side.endings.push(cause ?? "closed"),
  };
  return side;
}

/** A client and a listener, 50 ms apart each way. `drop` decides each packet's fate, and `log` keeps them all. */
function world(encoding, clientOptions = {}) {
  const it = { now: 0, log: [], from: HOME, drop: () => false, near: recorder(), far: recorder(), accepted: 0 };
  let flying = [];
  const post = (toServer, bytes, peer) => {
    const entry = { toServer, bytes, peer, packet: readPacket(bytes), time: it.now };
    it.log.push(entry);
    if (!it.drop(entry)) flying.push(entry);
  };
  it.listener = new DatagramListener({
    transmit: (bytes, to) => post(false, bytes, to),
    sign: (text) => createHmac("sha256", "key").update(text).digest(),
    accept(connection) {
      it.server = connection;
      it.accepted++;
      return it.far.events;
    },
  });
  const events = { ...it.near.events, transmit: (bytes) => post(true, bytes, it.from) };
  it.client = new DatagramConnection({ role: "client", encoding, id: ID, ...clientOptions }, events, 0);
  /** What the listener sends in answer to one datagram. */
  it.inject = (bytes, from) => {
    const before = it.log.length;
    it.listener.receive(bytes, from, it.now)?.flush(it.now);
    return it.log.slice(before);
  };
  it.run = (milliseconds) => {
    const ends = () => [it.client, it.server].filter(Boolean);
    for (const end = it.now + milliseconds; ; ) {
      for (const connection of ends()) connection.flush(it.now);
      const next = Math.min(...ends().map(({ deadline }) => deadline), (flying[0]?.time ?? Infinity) + 50);
      expect(next).toBeGreaterThan(it.now);
      it.now = Math.min(next, end);
      if (next > end) return it;
      const arrived = flying.filter(({ time }) => time + 50 <= it.now);
      flying = flying.slice(arrived.length);
      for (const { toServer, bytes, peer } of arrived) {
        if (toServer) it.listener.receive(bytes, peer, it.now);
        else if (peer.port === it.from.port) it.client.receive(bytes, it.now);
      }
    }
  };
  return it;
}

describe.each(["text", "binary"])("in %s", (encoding) => {
  const open = (options) => world(encoding, options).run(500);
  const write = (packet) => writePacket(encoding, packet);
  const data = (fields) =>
    write({ kind: "data", id: ID, number: 1, ack: 0, mask: 0, received: 0, limit: 0, chunks: [], ...fields });

  test("the first bytes arrive one and a half round trips after the start", () => {
    const it = world(encoding);
    it.client.write(bytesOf("hello"));
    expect(it.run(149).far.text).toBe("");
    expect(it.run(1).far.text).toBe("hello");
    expect(it.log.map(({ packet }) => packet.kind)).toEqual(["open", "test", "open", "data", "data"]);
  });

  test("a missing or false cookie keeps no state, and gets no more bytes than it sent", () => {
    const it = world(encoding);
    const [{ packet: test }] = it.inject(write({ kind: "open", id: ID, cookie: "0".repeat(16) }), HOME);
    const proof = { ...test, kind: "open" };
    const attempts = [
      [write({ ...proof, cookie: "f".repeat(16) }), HOME, ["test"]],
      [write(proof), { ...HOME, port: 1001 }, ["test"]],
      [write(proof), { ...HOME, address: "192.0.2.2" }, ["test"]],
      [write({ ...proof, id: "1".repeat(16) }), HOME, ["test"]],
      [data({ ack: 1 }), HOME, ["stop"]],
      [data(), HOME, []],
      [write({ ...proof, kind: "move" }), HOME, ["stop"]],
      [write(test), HOME, []],
      [write({ kind: "stop", id: ID }), HOME, []],
      [write(proof).subarray(0, -1), HOME, []],
    ];
    for (const [bytes, from, kinds] of attempts) {
      const replies = it.inject(bytes, from);
      expect(replies.map(({ packet }) => packet.kind)).toEqual(kinds);
      expect(replies[0]?.bytes.length ?? 0).toBeLessThanOrEqual(bytes.length);
    }
    expect([it.accepted, it.listener.size]).toEqual([0, 0]);
    expect(it.inject(write(proof), HOME)).toMatchObject([{ packet: { kind: "data" } }]);
    expect(it.listener.size).toBe(1);
  });

  test.each([
    [9000, 1],
    [19_000, 1],
    [21_000, 0],
    [3_600_000, 0],
  ])("a cookie of %i ms ago opens %i connections", (age, count) => {
    const it = world(encoding);
    const [{ packet }] = it.inject(write({ kind: "open", id: ID, cookie: "0".repeat(16) }), HOME);
    it.now += age;
    it.inject(write({ ...packet, kind: "open" }), HOME);
    expect(it.accepted).toBe(count);
  });

  test("a cookie does not outlive 30 seconds when other packets turn the periods late", () => {
    const it = world(encoding);
    const [{ packet }] = it.inject(write({ kind: "open", id: ID, cookie: "0".repeat(16) }), HOME);
    for (it.now of [19_999, 30_000]) it.inject(data(), HOME);
    it.inject(write({ ...packet, kind: "open" }), HOME);
    expect(it.accepted).toBe(0);
  });

  test("copies of a closed connection's packets never play it again", () => {
    const it = open();
    it.client.write(bytesOf("once"));
    it.client.end();
    it.server.end();
    it.run(500);
    expect([it.near.endings, it.far.endings]).toEqual([
      ["end", "closed"],
      ["end", "closed"],
    ]);
    const copies = it.log.filter(({ toServer }) => toServer);
    for (; it.now < 40_000; it.now += 1000) for (const { bytes } of copies) it.inject(bytes, HOME);
    expect([it.accepted, it.far.text]).toEqual([1, "once"]);
  });

  test("the source port changes mid-transfer, and replays from a third or the first redirect nothing", () => {
    const it = open();
    const long = "0123456789".repeat(20_000);
    it.client.write(bytesOf(long));
    it.server.write(bytesOf(long));
    it.run(200);
    expect(it.far.text.length).toBeLessThan(long.length / 2);
    it.from = { ...HOME, port: 2000 };
    it.run(600);
    expect(it.log.at(-1).peer.port).toBe(2000);

    const old = it.log.filter(({ toServer, time }) => toServer && time < it.now - 50);
    const before = it.log.length;
    for (const { bytes } of old) for (const port of [3000, HOME.port]) it.inject(bytes, { ...HOME, port });
    it.inject(write({ kind: "stop", id: ID }), { ...HOME, port: 3000 });
    it.run(3000);
    expect(it.far.text === long, "the far end has the whole text").toBe(true);
    expect(it.near.text === long, "the near end has the whole text").toBe(true);
    expect(new Set(it.log.slice(before).map(({ peer }) => peer.port))).toEqual(new Set([2000]));
  });

  test("a forged new packet from elsewhere gets one small test, and is not acted on", () => {
    const it = open();
    const forged = data({ number: 99, chunks: [{ kind: "stream", offset: 0, bytes: bytesOf("x") }] });
    expect(it.inject(forged, { ...HOME, port: 3000 })).toMatchObject([{ packet: { kind: "test" } }]);
    it.server.write(bytesOf("still yours"));
    expect([it.run(100).near.text, it.far.text]).toEqual(["still yours", ""]);
  });

  test("a late test does not make an open client open again, and a flood of tests gets few answers", () => {
    const it = open();
    const before = it.log.length;
    for (let count = 0; count < 1000; count++)
      it.client.receive(write({ kind: "test", id: ID, cookie: "1".repeat(16) }), it.now + count);
    expect(it.log.slice(before).map(({ packet }) => packet.kind)).toEqual(Array(10).fill("move"));
  });

  test("a port that changes while the connection opens does no harm", () => {
    const it = world(encoding);
    it.client.write(bytesOf("hello"));
    it.run(160).from = { ...HOME, port: 2000 };
    expect([it.run(3000).client.state, it.far.text, it.accepted]).toEqual(["open", "hello", 1]);
  });

  test("a silent client is found at its new port by its keepalive", () => {
    const it = open();
    it.from = { ...HOME, port: 2000 };
    it.server.write(bytesOf("news"));
    expect(it.run(2500).near.text).toBe("news");
  });

  test("one lost packet of a steady flow costs a tick, and so do two", () => {
    for (const lost of [["c"], ["c", "d"]]) {
      const it = open();
      for (const letter of "abcde") {
        it.drop = ({ toServer }) => toServer && lost.includes(letter);
        it.client.write(bytesOf(letter));
        it.run(20);
      }
      expect(it.run(30).far.text).toBe("abcde");
    }
  });

  test("a loss in a burst is sent again early, and only that part", () => {
    const it = open();
    let packets = 0;
    it.drop = ({ toServer }) => toServer && ++packets === 2;
    it.client.write(new Uint8Array(6000).fill(97));
    const start = it.log.length;
    expect(it.run(220).far.text).toHaveLength(6000);
    const chunks = it.log.slice(start).flatMap(({ packet }) => packet.chunks);
    expect(chunks.reduce((sum, { bytes }) => sum + bytes.length, 0)).toBeLessThan(7200);
  });

  test("an unreliable message passes a stream that is stalled by loss, by the window or by the limit", () => {
    const it = open();
    it.client.write(bytesOf("a"));
    it.run(100).server.pause();
    it.drop = ({ packet }) => packet.chunks.some(({ kind }) => kind === "stream") && it.now < 610;
    it.client.write(new Uint8Array(1_000_000).fill(97));
    for (const word of ["loss", "window"]) {
      it.run(word === "loss" ? 400 : 300).client.writeUnreliable(bytesOf(word), it.now);
    }
    it.run(20_000).client.writeUnreliable(bytesOf("limit"), it.now);
    expect(it.run(50).far.loose).toEqual(["loss", "window", "limit"]);
    expect(it.far.text.length).toBe(1 + 256 * 1024);
  });

  test("a paused receiver holds the sender for minutes, and it goes on even if the news is lost", () => {
    const it = open();
    it.server.pause();
    it.client.write(new Uint8Array(300_000).fill(97));
    expect(it.run(300_000).far.text).toHaveLength(256 * 1024);
    it.server.resume();
    it.drop = ({ toServer, time }) => !toServer && time === it.now && time === 300_500;
    expect(it.run(3000).far.text).toHaveLength(300_000);
  });

  test("an idle connection lasts an hour on two packets in two seconds, and a dead one 30 seconds", () => {
    const it = open().run(3_600_000);
    expect(it.log.length).toBeLessThan(3600);
    it.drop = () => true;
    it.client.write(bytesOf("anyone?"));
    const before = it.log.length;
    expect(it.run(27_000).near.endings).toEqual([]);
    it.run(3100);
    expect(it.near.endings).toEqual(["nothing has come from the server for 30 s"]);
    expect([it.far.endings, it.listener.size]).toEqual([["nothing has come from the client for 30 s"], 0]);
    expect(it.log.length - before).toBeLessThan(100);
  });

  test("a closed sending side still receives, and a lost last acknowledgement ends in good order", () => {
    const it = open();
    it.client.end();
    it.drop = ({ toServer, packet }) => !toServer && packet.kind === "data" && it.far.endings.length === 0;
    it.run(60).server.write(bytesOf("reply"));
    it.server.end();
    expect(it.run(2000).near).toMatchObject({ text: "reply", endings: ["end", "closed"] });

    const other = open();
    other.server.end();
    other.run(200).client.end();
    other.drop = ({ toServer, packet }) => !toServer && packet.kind === "data";
    expect(other.run(2000).near.endings).toEqual(["end", "closed"]);
    expect(other.log.at(-1).packet.kind).toBe("stop");

    const third = open();
    third.client.end();
    third.run(200).server.end();
    third.drop = ({ toServer, packet }) => toServer && packet.kind === "data";
    expect(third.run(100).far.endings).toEqual(["end", "closed"]);
  });

  test("a stop closes at once, with a cause", () => {
    const it = open();
    it.server.stop();
    expect(it.run(50).near.endings).toEqual(["the server has dropped the connection"]);
  });

  test("a counter that reaches its end stops the connection, and never wraps", () => {
    const it = open({ lastCounter: 300_000 });
    it.client.write(new Uint8Array(299_000));
    expect(it.run(5000).far.text).toHaveLength(299_000);
    it.client.write(new Uint8Array(1000));
    it.run(100);
    expect(it.near.endings).toEqual(["the connection has used up its counters"]);
    expect(it.far.endings).toEqual(["the client has dropped the connection"]);
  });

  test("acknowledging what was never sent is ignored, and tiny pieces behind a gap are bounded", () => {
    const it = open();
    const chunks = [{ kind: "stream", offset: 0, bytes: bytesOf("x") }];
    for (const lie of [{ ack: 1000 }, { received: 1 }]) it.inject(data({ number: 50, chunks, ...lie }), HOME);
    expect(it.far.text).toBe("");
    for (let piece = 1; piece < 5000; piece++) {
      it.inject(data({ number: 50 + piece, chunks: [{ ...chunks[0], offset: 2 * piece }] }), HOME);
    }
    it.now += 25;
    it.server.flush(it.now);
    expect(it.log.at(-1).packet.ack).toBe(50 + 1024);
    it.inject(
      data({
        number: 6000,
        chunks: [
          { ...chunks[0], bytes: bytesOf("ab") },
          { ...chunks[0], offset: 9999 },
        ],
      }),
      HOME,
    );
    expect([it.far.text, it.log.at(-1).packet.received]).toEqual(["abx", 3]);
  });

  test("a peer that acknowledges packets and never the stream is sent one window", () => {
    const it = open();
    it.drop = () => true;
    it.server.write(new Uint8Array(1_000_000));
    for (let number = 10; number < 500; number++) {
      it.inject(data({ number, ack: it.log.at(-1).packet.number, mask: 2 ** 32 - 1, limit: 2 ** 47 }), HOME);
    }
    expect(it.server.unsent).toBe(1_000_000 - 256 * 1024);
  });

  test("an unreliable message that the window has held back too long is dropped", () => {
    const it = open();
    it.drop = () => true;
    it.client.write(new Uint8Array(12_000));
    it.run(1).client.writeUnreliable(bytesOf("old"), it.now);
    it.run(150).drop = () => false;
    expect([it.run(3000).far.text.length, it.far.loose]).toEqual([12_000, []]);
  });
});
