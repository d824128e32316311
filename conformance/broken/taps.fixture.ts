// A tap is a small proxy that changes what a correct implementation reads or writes, and so gives it one flaw.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { readPacket, writePacket } from "../../protocol/index.ts";
import { PREAMBLE, writeFrame } from "../wire/binary.ts";
import { Splitter } from "../wire/splitter.ts";
import { writeText } from "../wire/text.ts";

const ignore = () => {};
const latin1 = (text) => Buffer.from(text, "latin1");

/**
 * Listens, and forwards each connection to `port`. `runnerDials` says whether the runner is the side that connects.
 * A flaw is a set of hooks. They get bytes as Latin-1 strings, and an `io` object on which they can also keep state.
 * State for all connections goes on `io.shared`. A hook that returns nothing changes nothing.
 *
 * - reads(chunk, io): what the implementation gets for a chunk from the runner
 * - writes(message, io, bytes): the messages or bytes that the runner gets for one of the implementation's
 * - writesRaw(chunk, io): the same for a WebSocket, whose messages the tap does not read
 * - opens(io), runnerEnds(io), runnerFails(io), innerEnds(io): in place of what a plain pipe would do
 */
export async function streamTap(port, variant, flaw = {}, runnerDials = true) {
  const sockets = new Set();
  const open = new Set();
  const shared = {};
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", allowHalfOpen: true, noDelay: true });
    for (const socket of [near, far]) sockets.add(socket.on("error", ignore).on("close", () => sockets.delete(socket)));
    const [runner, inner] = runnerDials ? [near, far] : [far, near];
    const others = () => [...open].filter((other) => other !== io && !other.runner.readableEnded);
    const io = { runner, inner, shared, others, crash: close };
    open.add(io);
    runner.on("close", () => open.delete(io));
    join(io, variant, flaw);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: server.address().port, close };
}

function join(io, variant, flaw) {
  const { runner, inner } = io;
  const encoding = variant.split("/")[0];
  const hasPreamble = variant === "binary/stream";
  const splitter = new Splitter(encoding);
  let skipped = hasPreamble ? 0 : PREAMBLE.length;
  io.needsPreamble = hasPreamble;
  io.send = (...outputs) => {
    const encode = encoding === "text" ? writeText : writeFrame;
    const parts = outputs.flat().map((output) => {
      if (typeof output === "string") return latin1(output);
      return output.name ? encode(output) : output;
    });
    if (io.needsPreamble) parts.unshift(PREAMBLE);
    io.needsPreamble = false;
    if (runner.writable) runner.write(Buffer.concat(parts));
  };
  runner.on("data", (bytes) =>
    inner.write(latin1(flaw.reads?.(bytes.toString("latin1"), io) ?? bytes.toString("latin1"))),
  );
  inner.on("data", (bytes) => {
    io.isUnread ??= variant.endsWith("websocket") || hasPreamble !== (bytes[0] === PREAMBLE[0]);
    if (io.isUnread) io.needsPreamble = false;
    if (io.isUnread) return io.send(flaw.writesRaw?.(bytes.toString("latin1"), io) ?? bytes);
    const body = bytes.subarray(PREAMBLE.length - skipped);
    skipped += bytes.length - body.length;
    for (const { result, bytes: raw } of splitter.push(body)) {
      const text = raw.toString("latin1");
      io.send(flaw.writes?.(result, io, text) ?? text);
    }
  });
  runner.on("end", () => (flaw.runnerEnds ?? (() => inner.end()))(io));
  runner.on("error", () => (flaw.runnerFails ?? (() => inner.destroy()))(io));
  inner.on("end", () => (flaw.innerEnds ?? (() => runner.end()))(io)).on("error", () => runner.destroy());
  flaw.opens?.(io);
}

/**
 * A tap for UDP. It opens one socket for each address that it receives from.
 *
 * - takes(packet, io, bytes): the packets that the implementation gets. `packet` is undefined for garbage
 * - sends(packet, io): the packets or bytes that the runner gets
 * - followsAnyAddress: a connection's packets count as from one address, and answers go to the latest
 */
export async function datagramTap(port, variant, flaw = {}, runnerDials = true) {
  const encoding = variant.split("/")[0];
  const paths = new Map();
  const open = () => createSocket({ type: "udp4", recvBufferSize: 1 << 20 }).on("error", ignore);
  const near = open();
  let isClosed = false;
  const sender = (send) => (outputs) => {
    for (const one of isClosed ? [] : [outputs].flat()) send(one.kind ? writePacket(encoding, one) : one);
  };
  near.on("message", (bytes, from) => {
    const key = flaw.followsAnyAddress ? readPacket(bytes)?.id : from.port;
    if (!paths.has(key)) {
      const io = { far: open() };
      const toNear = sender((datagram) => near.send(datagram, io.nearPort, "127.0.0.1"));
      const toFar = sender((datagram) => io.far.send(datagram, port, "127.0.0.1"));
      io.send = runnerDials ? toNear : toFar;
      io.deliver = runnerDials ? toFar : toNear;
      const fromRunner = (datagram) => io.deliver(flaw.takes?.(readPacket(datagram), io, datagram) ?? datagram);
      const fromInner = (datagram) => io.send(flaw.sends?.(readPacket(datagram), io) ?? datagram);
      io.fromNear = runnerDials ? fromRunner : fromInner;
      io.far.on("message", runnerDials ? fromInner : fromRunner);
      paths.set(key, io);
    }
    const path = paths.get(key);
    path.nearPort = from.port;
    path.fromNear(bytes);
  });
  await once(near.bind(0, "127.0.0.1"), "listening");
  const close = () => {
    isClosed = true;
    for (const socket of [near, ...Array.from(paths.values(), ({ far }) => far)]) socket.close();
  };
  return { port: near.address().port, close };
}

export const tapFor = (variant) => (variant.endsWith("datagram") ? datagramTap : streamTap);

export const misreads = (pattern, replacement) => ({ reads: (chunk) => chunk.replace(pattern, replacement) });
export const miswrites = (pattern, replacement) => ({
  writes: (_message, _io, text) => text.replace(pattern, replacement),
});
export const changes = (name, change) => ({
  writes: (message, io) => (message.name === name ? change(message, io) : undefined),
});
export const omits = (name, code) =>
  changes(name, ({ values }) => (code === undefined || values[0] === code ? [] : undefined));
export const onReading = (pattern, act) => ({
  reads(chunk, io) {
    if (pattern.test(chunk)) act(io, chunk);
  },
});
export const hangsUpOn = (pattern) => onReading(pattern, ({ runner }) => runner.destroy());
export const crashesOn = (pattern) => onReading(pattern, ({ crash }) => crash());

/** Changes each value of a pong that has this signature. */
export const garbles = (signature, change) =>
  changes("pong", (pong) => {
    if (!signature.test(pong.signature)) return undefined;
    return { ...pong, values: pong.values.map((value) => (Array.isArray(value) ? value.map(change) : change(value))) };
  });
