import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decode } from "../../../protocol/index.ts";
import { connect, createMessage, host, record, replay, serveReplay, watch } from "../../index.ts";
import { bareServer, launchWith, trickle } from "../../proxy/proxy.fixture.ts";
import { chatOf, exchangeRaw, joinAt, lobby, outline, rawSocket, scratchFolder, start } from "../../sdk.fixture.ts";

const ALL = createMessage("every.type", "ldb[*s", 2n ** 53n + 1n, -0, Uint8Array.of(0, 255), ["", "a\n\nb\x9b"]);
const newFile = () => join(scratchFolder(), "game.zstar");
const fileWith = (content) => {
  const file = newFile();
  writeFileSync(file, content);
  return file;
};

// Format 1, which every later version must read.
const CAPTURE = `0 1 capture iss
1
zstar://127.0.0.1:7777/
2026-01-01T00:00:00.000Z

1 0 fromClient d
0

0 0 hello s[*s
ada
1
room=inn

1 0 fromServer d
0.001

0 0 olleh s
old server

0 0 hudText is
1
welcome

0 0 pong

2 0 fromClient d
0.002

0 0 chatMSG si
no greeting
0

2 0 fromServer d
0.003

0 0 error ss
refused
full

1 0 fromClient d
3600

0 0 chatMSG si
an hour later
0

1 0 fromServer d
3600

0 0 chatMSG si
ada: an hour later
0

1 0 closed d
3600.001

`;

async function replies(file, url, options) {
  const found = [];
  const onMessage = ({ name, values }, connection) => name === "chatMSG" && found.push(`${connection} ${values[0]}`);
  await replay(file, url, { speed: Infinity, onMessage, ...options });
  return found.toSorted();
}

test("what is recorded through the proxy plays the same at another server, and to a client", async () => {
  const echo = {
    ...lobby,
    login: ({ token }) => token === "hush",
    onUnknown: (_room, player, message) => player.sendMessage(message),
  };
  const file = newFile();
  const recorder = await launchWith(record, (await start(echo)).url, file, {});
  const ada = await joinAt(recorder.as("zstar+bin+udp", "inn"), { name: "ada", token: "hush" });
  ada.sendMessage(ALL);
  ada.chat("hi");
  await ada.ping();
  await ada.close("off");
  const socket = await rawSocket(recorder.port);
  await trickle(socket, "0 0 hello s[*s\nbob\n1\ntoken=hush\n\n0 0 chatMSG si\né你🙂\n0\n\n");
  await socket.end().replies;
  await recorder.close();
  expect(await recorder.closed).toBeUndefined();

  const text = readFileSync(file, "utf8");
  expect(text).not.toContain("hush");
  expect(text).not.toContain("\x9b");
  expect(text).toContain("bob: é你🙂");
  const times = decode("text", Buffer.from(text)).flatMap(({ address, values }) => (address > 0 ? values : []));
  expect([times[0], times]).toEqual([0, times.toSorted((a, b) => a - b)]);

  const left = [];
  const second = await start({
    ...echo,
    onLeave: (room, player, reason) => left.push(`${room.name} ${player.name} ${reason}`),
  });
  expect(await replies(file, second.url, { token: "hush" })).toEqual(["1 ada: hi", "2 bob: é你🙂"]);
  expect(left.toSorted()).toEqual(["inn ada off", "main bob "]);
  await expect(replay(file, second.url)).rejects.toMatchObject({ code: "refused" });

  const served = await launchWith(serveReplay, file, { speed: Infinity });
  for (const scheme of ["zstar", "zstar+bin+udp"]) {
    const viewer = await connect(served.as(scheme));
    const seen = [];
    for await (const message of viewer) seen.push(message);
    // A capture has no tokens.
    ada.server.options.delete("resume");
    expect([viewer.server, seen]).toEqual([
      ada.server,
      [...ada.received, createMessage("bye", "s", "the capture has ended")],
    ]);
  }
});

test("watching records what one player gets, until the server says bye", async () => {
  const server = await start({ ...lobby, onJoin: (room) => room.chat("first") });
  const file = newFile();
  const recording = await watch(server.url, file, { name: "eye", token: "hush" });
  server.room().chat("second");
  await server.close("the end");
  expect(await recording.closed).toBeUndefined();
  expect(readFileSync(file, "utf8")).not.toContain("hush");
  const served = await launchWith(serveReplay, file, { speed: Infinity });
  const seen = await exchangeRaw(served.port, "0 0 hello\n\n");
  expect(seen.map(({ values }) => values[0])).toEqual(["lobby", "first", "second", "the end"]);
});

test.each([
  ["as it was written", CAPTURE],
  ["with CRLF, a byte-order mark and no last empty line", `\ufeff${CAPTURE.trimEnd().replaceAll("\n", "\r\n")}`],
])("a capture of format 1 plays %s", async (_how, content) => {
  const [file, { url }] = [fileWith(content), await start()];
  expect(await replies(file, url)).toEqual(["1 ada: an hour later", expect.stringMatching(/^2 guest\d: no greeting/)]);
  expect(await replies(file, url, { connection: 1, name: "eve" })).toEqual(["1 eve: an hour later"]);
  const [first, second] = await Promise.all(
    [1, 2].map((connection) => launchWith(serveReplay, file, { speed: Infinity, connection })),
  );
  expect(outline(await exchangeRaw(first.port, "0 0 hello\n\n"))).toEqual(["olleh", "hudText", "chatMSG", "bye"]);
  expect(outline(await exchangeRaw(second.port, "0 0 hello\n\n"))).toEqual(["refused"]);
});

test("the speed decides when a message is due", async () => {
  const [file, server] = [fileWith(CAPTURE), await start()];
  const viewer = await joinAt((await launchWith(serveReplay, file, {})).url);
  await viewer.ping();
  expect(chatOf(viewer)).toEqual([]);
  const startedAt = performance.now();
  expect(await replies(file, server.url, { speed: 36_000, connection: 1 })).toEqual(["1 ada: an hour later"]);
  expect(performance.now() - startedAt).toBeGreaterThan(95);

  const stop = new AbortController();
  const onMessage = () => stop.abort(new Error("enough"));
  await expect(replay(file, server.url, { signal: stop.signal, onMessage })).rejects.toThrow("enough");
});

test("a server that stops reading, or a listener that throws, ends the replay with its cause", async () => {
  const big = `0 0 big.one s\n${"x".repeat(500_000)}\n\n`.repeat(40);
  const deaf = await bareServer();
  const limits = { greetingMs: 2000, closingMs: 10 };
  const playing = replay(fileWith(CAPTURE.slice(0, CAPTURE.indexOf("1 0 fromServer")) + big), deaf.url, { limits });
  (await deaf.next()).pause().write("0 0 olleh\n\n");
  await expect(playing).rejects.toThrow("the server did not answer in 2 s");
  const onMessage = () => expect.fail("thrown");
  await expect(replay(fileWith(CAPTURE), (await start()).url, { onMessage })).rejects.toThrow("thrown");
});

test("a server that says bye early ends the wait, and what was not sent is reported", async () => {
  const { url } = await start({ ...lobby, onJoin: (_room, player) => player.kick("closed today") });
  await expect(replay(fileWith(CAPTURE), url, { connection: 1 })).rejects.toThrow("1 of its messages unsent");
});

test("at a host, a control waits for its definition, and waitMs for the replies", async () => {
  const script = `while read -r _ _ name _; do case $name in
    hello) printf '0 0 controlDef ssiiii\\nfire\\nd\\n1\\n0\\n1\\n0\\n\\n';;
    control) printf '0 0 chatMSG si\\nbang\\n0\\n\\n0 0 bye\\n\\n';; esac; done`;
  const { url } = await launchWith(host, ["sh", "-c", script], {});
  const file = fileWith(`${CAPTURE.slice(0, CAPTURE.indexOf("1 0 fromServer"))}0 0 control ii\n1\n1\n`);
  expect(await replies(file, url, { waitMs: 50_000 })).toEqual(["1 bang"]);
});

test("faults are reported with their lines, and what follows a damaged mark goes to nobody", async () => {
  const damaged = `${CAPTURE.replace("3600\n\n0 0 chatMSG si\nada:", "36OO\n\n0 0 chatMSG si\nada:")}1 0 fromClient d\n`;
  const errors = [];
  const found = await replies(fileWith(damaged), (await start()).url, {
    connection: 1,
    onError: ({ line }) => errors.push(line),
  });
  expect([found, errors]).toEqual([["1 ada: an hour later"], [48, 50, 58]]);
});

test.each([
  ["", "is empty"],
  ["0 0 chatMSG si\nhi\n0\n\n", "is not a capture"],
  [Buffer.from(`\ufeff${CAPTURE}`, "utf16le"), "UTF-16"],
  [CAPTURE.replace("iss\n1", "iss\n2"), "has the format 2"],
  [CAPTURE.slice(0, CAPTURE.indexOf("1 0 from")), "holds nothing from"],
])("a file that cannot be played says why: %#", async (content, cause) => {
  await expect(replay(fileWith(content), (await start()).url)).rejects.toThrow(cause);
  await expect(serveReplay(fileWith(content), { port: 0 })).rejects.toThrow(cause);
});

test("an earlier capture is never lost by mistake", async () => {
  const [file, server] = [fileWith(CAPTURE), await start()];
  await expect(record(server.url, file, { port: 0 })).rejects.toThrow("it exists");
  await expect(watch(server.url, file)).rejects.toThrow("it exists");
  await expect(record(server.url, file, { port: server.port, overwrite: true })).rejects.toThrow("EADDRINUSE");
  expect(readFileSync(file, "utf8")).toBe(CAPTURE);
});

test.skipIf(!existsSync("/dev/full"))("a full disk ends the recording with its cause", async () => {
  const recorder = await launchWith(record, (await start()).url, "/dev/full", { overwrite: true });
  expect((await recorder.closed).message).toBe("cannot write /dev/full: the disk is full");
});

test("a capture is for its owner alone, also in place of a file that was not", async () => {
  const { url } = await start();
  const [fresh, old] = [newFile(), fileWith("")];
  chmodSync(old, 0o644);
  for (const file of [fresh, old]) await (await watch(url, file, { overwrite: true })).close();
  expect([fresh, old].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("a recording stops at its size limit, with a whole message", async () => {
  const file = newFile();
  const recorder = await record((await start()).url, file, { port: 0, maxBytes: 5000, log() {} });
  const client = await joinAt(recorder.url, { resume: false });
  for (let count = 0; count < 10; count++) client.chat("x".repeat(1000));
  expect((await recorder.closed).message).toContain("has reached its limit of 5000 bytes");
  expect(statSync(file).size).toBeLessThanOrEqual(5000);
  expect(decode("text", readFileSync(file)).filter(({ name }) => name === "chatMSG").length).toBeGreaterThan(2);
});
