// Builds capture files for the dissector's tests, from given bytes or from real traffic. This needs no capture privilege.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";
import { writePacket } from "../../../protocol/index.ts";
import { selfSigned } from "../../sdk.fixture.ts";

export const CLIENT_PORT = 50_000;
const LINK_TYPE_RAW_IP = 101;
const FLAGS = { syn: 0x02, synAck: 0x12, ack: 0x10, push: 0x18 };
const other = (side) => (side === "client" ? "server" : "client");

function words(size, ...values) {
  const bytes = Buffer.alloc(size * values.length);
  for (const [index, value] of values.entries()) bytes.writeUIntBE(value, size * index, size);
  return bytes;
}

/** A pcap file under construction. Each connection has a client address of its own, by which results are found. */
export class Capture {
  #records = [];
  #connections = 0;

  #endpoints(port) {
    const index = ++this.#connections;
    return {
      client: { host: [10, 1, index >> 8, index & 255], port: CLIENT_PORT },
      server: { host: [10, 0, 0, 1], port },
    };
  }

  #add(protocol, source, destination, header, payload, snapLength = Infinity) {
    const size = 24 + header.length + payload.length;
    const packet = Buffer.concat([
      words(2, 0x4500, size, 0, 0, 0x4000 + protocol, 0),
      Buffer.from([...source.host, ...destination.host]),
      words(2, source.port, destination.port),
      header,
      payload,
    ]).subarray(0, size - Math.max(0, payload.length - snapLength));
    const microseconds = 100 * this.#records.length;
    const recordHeader = words(4, Math.floor(microseconds / 1e6), microseconds % 1e6, packet.length, size);
    this.#records.push(Buffer.concat([recordHeader, packet]));
  }

  /** Adds a TCP connection. The client's sequence numbers wrap around after its first 50 bytes. */
  tcp(port, { handshake = true } = {}) {
    const ends = this.#endpoints(port);
    const next = { client: 2 ** 32 - 50, server: 5000 };
    const segment = (from, flags, sequence, payload = Buffer.alloc(0), snapLength = Infinity) => {
      const numbers = words(4, sequence % 2 ** 32, flags === FLAGS.syn ? 0 : next[other(from)] % 2 ** 32);
      const header = Buffer.concat([numbers, words(2, 0x5000 + flags, 65_535, 0, 0)]);
      this.#add(6, ends[from], ends[other(from)], header, payload, snapLength);
    };
    if (handshake) {
      segment("client", FLAGS.syn, next.client - 1);
      segment("server", FLAGS.synAck, next.server - 1);
      segment("client", FLAGS.ack, next.client);
    }
    /** Gives bytes their place in the stream, and returns a function that captures their segment. */
    const prepare = (from, data) => {
      const payload = Buffer.from(data);
      const sequence = next[from];
      next[from] += payload.length;
      return (snapLength) => segment(from, FLAGS.push, sequence, payload, snapLength);
    };
    const send = (from, data, segmentSize = 1460) => {
      const bytes = Buffer.from(data);
      for (let at = 0; at < bytes.length; at += segmentSize) prepare(from, bytes.subarray(at, at + segmentSize))();
    };
    return { host: ends.client.host.join("."), prepare, send };
  }

  /** Adds a pair of UDP endpoints. `data` writes a packet of their connection, from chunks as `[kind, offset, bytes]`. */
  udp(port, encoding = "text", id = undefined) {
    const ends = this.#endpoints(port);
    id ??= String(this.#connections).padStart(16, "a");
    const data = (number, chunks, fields = {}) => {
      const list = chunks.map(([kind, offset, bytes]) => ({ kind, offset, bytes: Buffer.from(bytes) }));
      const header = { kind: "data", id, number, ack: 0, mask: 0, received: 0, limit: 16_384 };
      return writePacket(fields.encoding ?? encoding, { ...header, ...fields, chunks: list });
    };
    const send = (from, datagram, snapLength) => {
      const payload = Buffer.from(datagram);
      this.#add(17, ends[from], ends[other(from)], words(2, 8 + payload.length, 0), payload, snapLength);
    };
    return { host: ends.client.host.join("."), id, data, send };
  }

  toBytes() {
    const header = [words(4, 0xa1b2c3d4), words(2, 2, 4), words(4, 0, 0, 65_535, LINK_TYPE_RAW_IP)];
    return Buffer.concat([...header, ...this.#records]);
  }
}

async function listen(server) {
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

function forward(client, port, onData = () => {}) {
  const sockets = { client, server: connect({ port, host: "127.0.0.1", noDelay: true }) };
  for (const [side, socket] of Object.entries(sockets)) {
    socket.on("data", (bytes) => onData(side, bytes));
    socket.on("error", () => sockets[other(side)].destroy());
    socket.pipe(sockets[other(side)]);
    onTestFinished(() => void socket.destroy());
  }
}

/** Starts a relay to a port on loopback that adds its traffic to a connection of a capture. Resolves to its own port. */
export function recordTcp(connection, port) {
  return listen(createServer({ noDelay: true }, (client) => forward(client, port, connection.send)));
}

/** Starts a relay that takes TLS off, and adds its secrets to `keyLog`. The SDK has no option for a key log. */
export function terminateTls(port, keyLog) {
  const server = createTlsServer(selfSigned(), (client) => forward(client, port));
  server.on("keylog", (line) => keyLog.push(line));
  return listen(server);
}

/** Like {@link recordTcp}, for UDP. It loses, repeats and swaps some datagrams, and records them as they arrive. */
export async function recordLossyUdp(connection, port) {
  const socket = createSocket("udp4");
  onTestFinished(() => void socket.close());
  const ports = { server: port, client: 0 };
  const counts = { server: 0, client: 0 };
  const delayed = { server: [], client: [] };
  socket.on("message", (datagram, sender) => {
    const from = sender.port === port ? "server" : "client";
    ports[from] = sender.port;
    const phase = ++counts[from] % 12;
    if (phase === 6) return;
    if (phase === 8) return void delayed[from].push(datagram);
    for (const bytes of [datagram, ...(phase === 11 ? [datagram] : []), ...delayed[from].splice(0)]) {
      connection.send(from, bytes);
      socket.send(bytes, ports[other(from)], "127.0.0.1");
    }
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return socket.address().port;
}
