import { createSocket } from "node:dgram";
import { on, once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { readPacket } from "../../protocol/index.ts";
import { connect, createMessage, serve } from "../index.ts";
import { chatOf, joinAt, lobby, start } from "../sdk.fixture.ts";

const ID = "0123456789abcdef";

async function udpSocket(port = 0) {
  const socket = createSocket("udp4");
  await once(socket.bind(port, "127.0.0.1"), "listening");
  onTestFinished(() => void socket.close());
  const ask = async (text, to) => {
    socket.send(text, to, "127.0.0.1");
    const [reply] = await once(socket, "message");
    return `${reply}`;
  };
  /** Reads the server's stream up to some text. A busy server can spread its replies over several packets. */
  const askStream = async (text, to, awaited) => {
    let stream = "";
    socket.send(text, to, "127.0.0.1");
    for await (const [reply] of on(socket, "message")) {
      for (const { offset, bytes } of readPacket(reply).chunks ?? [])
        if (offset <= stream.length) stream += Buffer.from(bytes.subarray(stream.length - offset));
      if (stream.includes(awaited)) return stream;
    }
  };
  return Object.assign(socket, { ask, askStream, port: socket.address().port });
}

test("a person can open a connection with typed packets, and a false cookie opens none", async () => {
  const server = await start(lobby, { limits: { connections: 1 } });
  const socket = await udpSocket();
  for (const junk of ["", "0 0 ping\n\n", "z*1 open\n", Buffer.alloc(2000, 0x92)])
    socket.send(junk, server.port, "127.0.0.1");
  for (let count = 0; count < 20; count++) {
    const open = `z*1 open ${`${count}`.padStart(16, "0")} ${"f".repeat(16)}\n`;
    expect(await socket.ask(open, server.port)).toHaveLength(open.length);
  }

  const test = await socket.ask(`z*1 open ${ID} 0000000000000000\n`, server.port);
  expect(await socket.ask(test.replace("test", "open"), server.port)).toMatch(
    /^z\*1 data 0123456789abcdef 1 0 0{8} 0 \d+\n$/,
  );
  const reply = await socket.askStream(
    `z*1 data ${ID} 1 1 00000000 0 16384\nstream 0 21\n0 0 chatMSG si\nhi\n0\n\n`,
    server.port,
    "guest1: hi",
  );
  expect(reply).toMatch(/^0 0 olleh .*\n\n0 0 chatMSG si\nguest1: hi\n0\n\n$/s);

  await expect(connect(`zstar+udp://127.0.0.1:${server.port}/`)).rejects.toThrow("too many connections");
  socket.send(`z*1 stop ${ID}\n`, server.port, "127.0.0.1");
});

test("unreliable messages before the greeting, and faulty ones, are dropped with no error", async () => {
  const server = await start();
  const socket = await udpSocket();
  await socket.ask(
    (await socket.ask(`z*1 open ${ID} 0000000000000000\n`, server.port)).replace("test", "open"),
    server.port,
  );
  const chunk = (kind, offset, text) => `${kind} ${offset} ${text.length}\n${text}`;
  const chat = (text) => `0 0 chatMSG si\n${text}\n0\n\n`;
  const chunks = [
    chunk("unreliable", 0, chat("early")),
    chunk("stream", 0, "0 0 hello s\nada\n\n0 0 chatMSG si\nha"),
    ...["junk\n\n", "0 0 chatMSG si\ncut", chat("loose")].map((text) => chunk("unreliable", 34, text)),
    chunk("stream", 34, "lves\n0\n\n"),
  ];
  const reply = await socket.askStream(
    `z*1 data ${ID} 1 1 00000000 0 16384\n${chunks.join("")}`,
    server.port,
    "halves",
  );
  expect(reply.split("calls=1\n\n")[1]).toBe(chat("ada: loose") + chat("ada: halves"));
  socket.send(`z*1 stop ${ID}\n`, server.port, "127.0.0.1");
});

test.each(["zstar+udp", "zstar+bin+udp"])(
  "%s carries megabytes through a path that drops large packets, while its source port changes",
  async (scheme) => {
    const [front, ...backs] = await Promise.all([0, 0, 0].map(udpSocket));
    const server = await start();
    const stray = [];
    let [client, passed] = [undefined, 0];
    const back = () => backs[passed < 100 ? 0 : 1];
    front.on("message", (bytes, from) => {
      client = from;
      passed++;
      if (bytes.length <= 1200) back().send(bytes, server.port, "127.0.0.1");
      else stray.push(bytes);
    });
    for (const socket of backs) {
      socket.on(
        "message",
        (bytes) => socket === back() && readPacket(bytes) && front.send(bytes, client.port, client.address),
      );
    }
    const player = await joinAt(`${scheme}://127.0.0.1:${front.port}/`);
    const pings = Array.from({ length: 20 }, (_, n) => createMessage("ping", "is", n, "é".repeat(50_000)));
    for (const ping of pings) player.sendMessage(ping);
    await player.ping();
    expect(player.received).toEqual(pings.map((ping) => ({ ...ping, name: "pong" })));
    expect([stray.length, passed > 1000, server.room().players.size]).toEqual([0, true, 1]);
    await player.close();
  },
);

test("a burst of players all get in", async () => {
  const server = await start();
  const clients = await Promise.all(
    Array.from({ length: 200 }, () => joinAt(`zstar+bin+udp://127.0.0.1:${server.port}/`)),
  );
  server.room().chat("all here");
  await Promise.all(clients.map((client) => client.ping()));
  expect(clients.map(chatOf)).toEqual(clients.map(() => ["all here"]));
});

test("a closed port is reported at once, and udp: false leaves it closed", async () => {
  const { port } = await start(lobby, { udp: false });
  await expect(connect(`zstar+udp://localhost:${port}/`)).rejects.toThrow("nothing is listening there");
});

test("a UDP port that is taken fails the start, and frees the TCP port", async () => {
  const first = await start(lobby);
  await first.close();
  const { port } = await udpSocket(first.port);
  await expect(serve(lobby, { port })).rejects.toMatchObject({ code: "EADDRINUSE", syscall: "bind" });
  expect((await start(lobby, { port, udp: false })).port).toBe(port);
});

test("a silent port can be given up on", async () => {
  const { port } = await udpSocket();
  await expect(connect(`zstar+udp://127.0.0.1:${port}/`, { limits: { greetingMs: 20 } })).rejects.toThrow(
    "no answer in 20 ms",
  );
});
