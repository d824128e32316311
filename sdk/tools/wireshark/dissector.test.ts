// @module-tag slow
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { anyDamage, anyMessage } from "../../../protocol/codec.fixture.ts";
import { createMessage, encode } from "../../../protocol/index.ts";
import * as spec from "../../../spec/spec.fixture.ts";
import { seededRandom } from "../../core/random.ts";
import { joinAt, start } from "../../sdk.fixture.ts";
import { Capture, CLIENT_PORT, recordLossyUdp, recordTcp, terminateTls } from "./capture.fixture.ts";
import { column, dissect, infoOf, messagesOf, runTshark, scratchHome, TSHARK } from "./tshark.fixture.ts";

const DEFAULT_PORT = 7777;
/** No protocol has this port, so only a heuristic finds a connection on it. */
const OTHER_PORT = 41_000;
const ENCODINGS = ["text", "binary"];
const PREAMBLE = spec.fromHex(spec.PREAMBLE_HEX);
const SEED = Number(process.env.SEED ?? 21);
const SCALE = Number(process.env.SCALE ?? 1);

const chat = (text) => createMessage("chatMSG", "si", text, 0);
const bare = (encoding, ...messages) => encode(encoding, messages, { preamble: false });
const hello = (encoding) => encode(encoding, [createMessage("hello", "s[*s", "ada", [])]);
const chatsOf = (frames) => messagesOf(frames).flatMap(({ name, values }) => (name === "chatMSG" ? [values[0]] : []));

/** Sends a whole stream over UDP, in chunks of a size, from last to first. */
function sendBackwards(connection, bytes, size) {
  const chunks = [["final", bytes.length, ""]];
  for (let at = 0; at < bytes.length; at += size) chunks.splice(1, 0, ["stream", at, bytes.subarray(at, at + size)]);
  for (const [index, chunk] of chunks.entries()) connection.send("client", connection.data(index + 1, [chunk]));
}

/** Checks the good messages and the faults of the encoding against the results of a vector or of the grammar. */
function expectResults(frames, results, name) {
  const faults = column(frames, "zstar.fault").filter((code) => code.startsWith("bad-"));
  expect(faults, name).toEqual(results.flatMap(({ error }) => error ?? []));
  expect(messagesOf(frames), name).toEqual(results.filter(({ error }) => !error));
}

const judge = (encoding, bytes) =>
  encoding === "text" ? spec.judgeText(bytes, "connection") : spec.judgeBinary(bytes);

describe.skipIf(!TSHARK)("the Wireshark dissector", () => {
  test("shows what the SDK's client and server send, on every carrier", async () => {
    const signature = "ilfdsb[2i[*s";
    const echo = {
      name: "echo",
      messages: { "echo.all": signature, "echo.aim": { signature: "f", unreliable: true } },
      on: { "echo.all": (_room, player, ...values) => player.send("echo.all", ...values) },
    };
    const texts = ["", '"\n\n\0é🙂', "long ".repeat(4000), "last"];
    const sent = texts.map((text, index) =>
      createMessage(
        "echo.all",
        signature,
        index - 9,
        -(2n ** 63n),
        0.5,
        1e-7,
        text,
        Uint8Array.of(0, 255),
        [1, 2],
        ["a"],
      ),
    );
    const server = await start(echo);
    const capture = new Capture();
    const keyLog = [];
    const tlsPort = await terminateTls(server.port, keyLog);
    const schemes = ["zstar", "zstar+bin", "zstar+udp", "zstar+bin+udp", "zstar+tls", "zstar+bin+tls"];
    const variants = [
      ...schemes.map((scheme) => ({ scheme })),
      ...["ws", "wss"].flatMap((scheme) => ENCODINGS.map((encoding) => ({ scheme, encoding }))),
    ].flatMap((variant) => [DEFAULT_PORT, OTHER_PORT].map((port) => ({ ...variant, port })));

    const play = async ({ scheme, encoding, port }, index) => {
      const isUdp = scheme.endsWith("udp");
      const connection = isUdp ? capture.udp(port) : capture.tcp(port);
      const record = isUdp ? recordLossyUdp : recordTcp;
      const relayPort = await record(connection, /tls|wss/.test(scheme) ? tlsPort : server.port);
      const options = { name: "ada", encoding, messages: echo.messages, tls: { rejectUnauthorized: false } };
      const client = await joinAt(`${scheme}://127.0.0.1:${relayPort}/room${index}`, options);
      for (const { values } of sent) client.send("echo.all", ...values);
      client.chat("hi");
      await client.ping();
      return connection;
    };
    const connections = await Promise.all(variants.map(play));
    // No heuristic finds this connection, so it needs Decode As.
    const bad = capture.tcp(OTHER_PORT + 1);
    const socket = connectTls({ host: "127.0.0.1", port: await recordTcp(bad, tlsPort), rejectUnauthorized: false });
    socket.write("hello there\n");
    await once(socket.resume(), "close");

    const fields = [
      "zstar.error.code",
      "zstar.encoding",
      "zstar.hello.name",
      "zstar.chatMSG.text",
      "zstar.held",
      "zstar.expert.missing",
    ];
    const framesOf = await dissect(capture, { fields, keyLog, args: ["-d", `tls.port==${OTHER_PORT + 1},zstar_tls`] });
    expect(column(framesOf(bad, "client"), "zstar.fault")).toEqual(["bad-header"]);
    expect(column(framesOf(bad, "server"), "zstar.error.code")).toEqual(["bad-header"]);
    for (const [index, { scheme, encoding, port }] of variants.entries()) {
      const name = `${scheme} ${encoding} ${port}`;
      const all = framesOf(connections[index]);
      for (const side of ["client", "server"]) {
        const frames = framesOf(connections[index], side);
        const messages = messagesOf(frames);
        const echoes = messages.filter((message) => message.name === "echo.all");
        expect(messages[0]?.name, name).toBe(side === "client" ? "hello" : "olleh");
        expect(echoes, name).toEqual(sent);
        expect(new Set(column(frames, "zstar.sender")), name).toEqual(new Set([side]));
      }
      const expectedEncoding = encoding ?? (scheme.includes("bin") ? "binary" : "text");
      expect(new Set(column(all, "zstar.encoding")), name).toEqual(new Set([expectedEncoding]));
      expect(column(all, "zstar.hello.name"), name).toEqual(["ada"]);
      expect(column(all, "zstar.chatMSG.text"), name).toEqual(["hi", "ada: hi"]);
      expect(column(all, "zstar.fault"), name).toEqual([]);
      expect(column(all, "zstar.expert.missing"), name).toEqual([]);
      expect(column(all, "zstar.held").length > 0, name).toBe(scheme.endsWith("udp"));
    }
  });

  test("agrees with the standard's vectors", async () => {
    const capture = new Capture();
    const cases = [];
    const add = (name, encoding, bytes, results) => {
      const overUdp = capture.udp(DEFAULT_PORT, encoding);
      sendBackwards(overUdp, bytes, 7);
      cases.push({ name, connection: overUdp, results });
    };
    for (const vector of spec.vectors("text")) {
      // A connection differs from a file only at its two ends. The grammar says what a connection makes of a file.
      const bytes = spec.inputOf(vector);
      if (vector.source === "connection") add(vector.name, "text", bytes, vector.results.map(spec.expected));
      const inside = Buffer.concat([Buffer.from("0 0 ping\n\n"), bytes, Buffer.from("\n\n")]);
      add(vector.name, "text", inside, judge("text", inside));
    }
    for (const vector of spec.vectors("binary")) {
      add(vector.name, "binary", spec.inputOf(vector), vector.results.map(spec.expected));
    }
    for (const { name, signature, items } of spec.vectors("signatures")) {
      if (!items && /^\S+$/.test(signature))
        add(name, "text", Buffer.from(`0 0 t ${signature}\n\n`), [{ error: "bad-signature" }]);
    }
    for (const encoding of ENCODINGS) {
      const vectors = spec.vectors("messages");
      const parts = vectors.map(({ text, frame }) => (encoding === "text" ? Buffer.from(text) : spec.fromHex(frame)));
      const bytes = Buffer.concat([encoding === "text" ? Buffer.from("\ufeff") : PREAMBLE, ...parts]);
      const results = vectors.map(({ message }) => spec.expected(message));
      for (const size of [1, 60_000]) {
        const connection = capture.tcp(DEFAULT_PORT);
        connection.send("client", bytes, size);
        cases.push({ name: `${encoding} in segments of ${size}`, connection, results });
      }
    }
    const packets = spec.vectors("packets").flatMap((vector) => {
      const { datagrams, result } = spec.packetCase(vector);
      return datagrams
        .filter(([, bytes]) => bytes.length > 0)
        .map(([, bytes]) => {
          const connection = capture.udp(DEFAULT_PORT);
          connection.send("client", bytes);
          return { name: vector.name, connection, result };
        });
    });

    const header = ["kind", "id", "cookie", "number", "ack", "mask", "received", "limit"];
    const chunk = ["zstar.chunk.kind", "zstar.chunk.offset", "zstar.chunk.length"];
    const fields = [...header.map((name) => `zstar.packet.${name}`), ...chunk];
    const framesOf = await dissect(capture, { fields });
    for (const { name, connection, results } of cases) expectResults(framesOf(connection), results, name);
    for (const { name, connection, result } of packets) {
      const frames = framesOf(connection);
      if (result === null) {
        expect(infoOf(frames)[0], name).toContain("[ignored: ");
        continue;
      }
      for (const key of header.filter((key) => key in result)) {
        const [value] = column(frames, `zstar.packet.${key}`);
        expect(typeof result[key] === "number" ? Number(value) : value.replaceAll(":", ""), name).toBe(result[key]);
      }
      const chunks = result.chunks ?? [];
      expect(column(frames, "zstar.chunk.kind"), name).toEqual(chunks.map(({ kind }) => kind));
      expect(column(frames, "zstar.chunk.offset").map(Number), name).toEqual(chunks.map(({ offset }) => offset));
      expect(column(frames, "zstar.chunk.length").map(Number), name).toEqual(chunks.map(({ bytes }) => bytes.length));
    }
  });

  test("agrees with the grammar on random and damaged streams, and survives garbage", async () => {
    const capture = new Capture();
    const random = seededRandom(SEED);
    const below = (limit) => Math.floor(random() * limit);
    const noise = (length) => Uint8Array.from({ length }, () => below(random() < 0.5 ? 256 : 12));
    const anyStream = fc.tuple(fc.array(anyMessage, { minLength: 1, maxLength: 4 }), anyDamage);
    const cases = fc.sample(anyStream, { seed: SEED, numRuns: 40 * SCALE }).flatMap(([messages, damage]) =>
      ENCODINGS.flatMap((encoding) => {
        const good = encode(encoding, messages);
        const damaged = capture.udp(DEFAULT_PORT, encoding);
        damaged.send("client", damage(damaged.data(1, [["unreliable", 0, good.subarray(0, 999)]])));
        const wild = capture.udp(DEFAULT_PORT, encoding);
        const lossy = capture.tcp(DEFAULT_PORT, { handshake: random() < 0.5 });
        for (let count = 0; count < 5; count++) {
          const bytes = random() < 0.3 ? noise(below(200)) : damage(good).subarray(below(9), 999);
          const side = random() < 0.7 ? "client" : "server";
          const kind = ["stream", "stream", "final", "unreliable"][below(4)];
          wild.send(side, wild.data(below(9), [[kind, below(200), bytes]], { ack: below(2), received: below(300) }));
          const send = lossy.prepare(side, bytes);
          if (random() < 0.8) send(random() < 0.2 ? below(20) : Infinity);
        }
        return [good, damage(good)].map((bytes) => {
          const connection = capture.udp(DEFAULT_PORT, encoding);
          sendBackwards(connection, bytes, 20 + below(200));
          return { connection, results: judge(encoding, bytes), name: Buffer.from(bytes).toString("hex") };
        });
      }),
    );
    const framesOf = await dissect(capture);
    for (const { connection, results, name } of cases) expectResults(framesOf(connection), results, name);
  });

  test("follows imperfect captures, and leaves other protocols alone", async () => {
    const capture = new Capture();
    const checks = [];
    const expectInfo = (connection, lines) =>
      checks.push((framesOf) => expect(infoOf(framesOf(connection))).toEqual(lines));
    const expectChats = (connection, texts) =>
      checks.push((framesOf) => {
        expect(chatsOf(framesOf(connection))).toEqual(texts);
        expect(column(framesOf(connection), "zstar.fault")).toEqual([]);
      });

    for (const encoding of ENCODINGS) {
      const one = (text) => bare(encoding, chat(text));
      const four = bare(encoding, ...["a", "b", "c", "d"].map(chat));
      const tail = one("the start of this is lost").subarray(18);

      // The capture starts inside a message.
      const late = capture.tcp(DEFAULT_PORT, { handshake: false });
      late.send("server", Buffer.concat([tail, four]));
      expectChats(late, ["a", "b", "c", "d"]);
      const lateElsewhere = capture.tcp(OTHER_PORT, { handshake: false });
      for (const bytes of [tail, four, one("e")]) lateElsewhere.send("server", bytes);
      expectChats(lateElsewhere, ["a", "b", "c", "d", "e"]);
      const sparse = capture.tcp(DEFAULT_PORT, { handshake: false });
      for (const bytes of [tail, one("a"), one("b")]) sparse.send("client", bytes);
      expectChats(sparse, ["a", "b"]);
      const lateWebSocket = capture.tcp(DEFAULT_PORT, { handshake: false });
      for (const bytes of [four, four]) lateWebSocket.send("server", [0x82, bytes.length, ...bytes]);
      expectChats(lateWebSocket, []);
      const lateUdp = capture.udp(OTHER_PORT, encoding);
      lateUdp.send("server", lateUdp.data(90, [["stream", 5000, Buffer.concat([tail, four])]], { ack: 70 }));
      expectChats(lateUdp, ["a", "b", "c", "d"]);

      // The halves of two messages must not be joined across a gap, and a repeated segment counts once.
      const gap = capture.tcp(CLIENT_PORT);
      gap.send("client", hello(encoding));
      const [first, second] = [one("1".repeat(40)), one("2".repeat(40))];
      gap.send("client", first.subarray(0, 30));
      gap.prepare("client", Buffer.concat([first.subarray(30), second.subarray(0, 30)]));
      gap.send("client", second.subarray(30));
      const twice = gap.prepare("client", one("once"));
      twice();
      twice();
      gap.prepare("client", one("cut short by the capture"))(10);
      gap.send("client", one("after"));
      expectChats(gap, ["once", "after"]);

      // The capture lacks a packet that its receiver has acknowledged, and then the client's address changes.
      const missed = capture.udp(OTHER_PORT, encoding);
      const size = one("a").length;
      const at = (index) => hello(encoding).length + index * size;
      missed.send("client", missed.data(1, [["stream", 0, hello(encoding)]]));
      missed.send("client", missed.data(3, [["stream", at(1), one("b")]]));
      missed.send("client", missed.data(3, [["stream", at(1), one("b")]]));
      missed.send("server", missed.data(1, [], { ack: 3, received: at(2) }));
      missed.send("client", missed.data(4, [["stream", 0, ""]]));
      missed.send("client", missed.data(6, [["unreliable", at(2), one("new")]]));
      missed.send("client", missed.data(5, [["unreliable", at(2), one("old")]]));
      missed.send("client", missed.data(0, []));
      missed.send("client", missed.data(7, [["final", 3, ""]]));
      missed.send("client", missed.data(7, [], { encoding: encoding === "text" ? "binary" : "text" }));
      missed.send("client", missed.data(7, [["stream", at(2), "c".repeat(99)]]), 70);
      missed.send("client", missed.data(8, [["stream", at(2), one("c").subarray(0, 3)]]));
      expectInfo(missed, [
        `data 1 ack 0 ${encoding === "text" ? "" : "[preamble] "}hello "ada" []`,
        "data 3 ack 0 [behind a gap]",
        "data 3 ack 0 [duplicate]",
        "data 1 ack 3",
        `data 4 ack 0 poll [${size} bytes missing] chatMSG "b" 0`,
        'data 6 ack 0 chatMSG "new" 0',
        'data 5 ack 0 [stale] chatMSG "old" 0',
        "data 0 ack 0 [ignored: its number is 0]",
        "data 7 ack 0 final [ignored: the stream has bytes past its end]",
        "data 7 ack 0 [ignored: its encoding is not the connection's]",
        "data [truncated by the capture]",
        "data 8 ack 0 [part of a message]",
      ]);
      const moved = capture.udp(OTHER_PORT, encoding, missed.id);
      moved.send("client", moved.data(9, [["final", at(2) + 3, one("c").subarray(3)]]));
      expectInfo(moved, ['data 9 ack 0 final chatMSG "c" 0']);
    }

    const refused = capture.tcp(OTHER_PORT);
    for (const line of ["0 0 hello\n", "\n", "0 0 sky [3f\n0\n0.1\n1\n\n", "0 0 chatMSG s\nhi\n\n", "0 0 call\n\n"]) {
      refused.send("client", line);
    }
    refused.send("server", "0 0 olleh s[*s\ngame\n1\ncalls=1\n\n");
    refused.send("client", "0 0 call\n\n");
    refused.send("client", "7 9 a.b bs\nAQI=\n\x1b[2J\u009b\n\n0 0 control ii\n1\n1,5\n\n");
    refused.send("client", `${"0 0 ping\n\n".repeat(4)}0 0 bye\n\n`);
    expectInfo(refused, [
      "[part of a message]",
      "hello",
      "[not-allowed] sky [0 0.1 1]",
      '[wrong-signature] chatMSG "hi"',
      "call",
      'olleh "game" ["calls=1"]',
      "[wrong-signature] call",
      '[bad-value in control] 7 9 a.b <0102> "\\u001b[2J\\u009b"',
      "ping (4), bye",
    ]);

    // A WebSocket with no subprotocol has text, and each of its messages starts anew (CAR-11).
    const webSocket = capture.tcp(OTHER_PORT);
    const upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
    const frame = (first, text) => [first, text.length, ...Buffer.from(text)];
    webSocket.send("client", `GET / HTTP/1.1\r\n${upgrade}`);
    webSocket.send("server", `HTTP/1.1 101 Switching Protocols\r\n${upgrade}`);
    webSocket.send("server", [...frame(0x81, "0 0 olleh\n\n0 0 bye s\n"), ...frame(0x81, "0 0 ping\n\n")]);
    webSocket.send("server", [...frame(0x01, "0 0 po"), ...frame(0x80, "ng\n\n")]);
    expectInfo(webSocket, ["[bad-count] olleh, ping", "pong"]);

    // Only Decode As makes z* of a stream that starts badly.
    for (const port of [OTHER_PORT, OTHER_PORT + 1]) {
      const bad = capture.tcp(port);
      bad.send("client", "hello there\nmore");
      expectInfo(bad, port === OTHER_PORT ? [] : ["[bad-header] [unread bytes]"]);
    }
    const random = seededRandom(SEED);
    const noise = (length) => Uint8Array.from({ length }, () => random() * 256);
    const foreign = [capture.tcp(OTHER_PORT), capture.udp(OTHER_PORT), capture.tcp(DEFAULT_PORT)];
    for (let count = 0; count < 60; count++) {
      foreign[0].send("client", count % 2 ? noise(1 + count) : "12 34 apples\n\n0 0 total\n\n");
      foreign[1].send("client", [0x90 + (count % 5), ...noise(8 + (count % 16))]);
    }
    foreign[2].send("client", "POST / HTTP/1.1\r\nContent-Length: 10\r\n\r\n");
    foreign[2].send("client", "0 0 ping\n\n");
    for (const connection of foreign) expectInfo(connection, []);

    const framesOf = await dissect(capture, { args: ["-d", `tcp.port==${OTHER_PORT + 1},zstar`] });
    for (const check of checks) check(framesOf);
  });

  test("shows late TCP segments when Wireshark reorders them, and keeps to its limits", async () => {
    const capture = new Capture();
    const swapped = ENCODINGS.map((encoding) => {
      const connection = capture.tcp(OTHER_PORT);
      connection.send("client", hello(encoding));
      const bytes = bare(encoding, ...["one", "two", "three", "four"].map(chat));
      const cuts = [0, 5, 11, 20, bytes.length];
      const segments = cuts
        .slice(1)
        .map((end, index) => connection.prepare("client", bytes.subarray(cuts[index], end)));
      for (const index of [0, 2, 1, 3]) segments[index]();
      return connection;
    });
    const huge = ENCODINGS.map((encoding) => {
      const connection = capture.tcp(OTHER_PORT);
      connection.send("client", encode(encoding, [chat("a"), chat("x".repeat(2_300_000)), chat("b")]), 60_000);
      return connection;
    });
    const crowded = capture.tcp(OTHER_PORT);
    crowded.send("server", Buffer.concat([PREAMBLE, Buffer.alloc(11_000)]), 60_000);

    const fields = ["zstar.expert.too_large", "zstar.expert.too_many"];
    const framesOf = await dissect(capture, { fields, args: ["-o", "tcp.reassemble_out_of_order:TRUE"] });
    for (const connection of swapped) expect(chatsOf(framesOf(connection))).toEqual(["one", "two", "three", "four"]);
    for (const connection of huge) {
      expect(chatsOf(framesOf(connection))).toEqual(["a", "b"]);
      expect(column(framesOf(connection), "zstar.expert.too_large")).toHaveLength(1);
    }
    expect(column(framesOf(crowded), "zstar.expert.too_many")).toHaveLength(1);
  });

  test("is installed by `zstar wireshark`, and its filters find each type of value", async () => {
    const home = scratchHome();
    const main = fileURLToPath(new URL("../../../dist/client-cli/main.js", import.meta.url));
    const output = execFileSync(process.execPath, [main, "wireshark", "--install"], { env: { HOME: home } });
    expect(String(output)).toBe(`installed ${join(home, ".local/lib/wireshark/plugins/zstar.lua")}\n`);

    const capture = new Capture();
    const values = [-5, 2n ** 63n - 1n, 1.5, 0.1, "a\0é", Uint8Array.of(1, 2, 3, 4), [7, 8]];
    const messages = [
      createMessage("object", "ii[3f", 7, 2, [1.5, 0, -30]),
      { ...createMessage("demo.all", "ilfdsb[*i", ...values), address: 2 ** 32 - 1, port: 9 },
    ];
    for (const encoding of ENCODINGS) capture.tcp(OTHER_PORT).send("server", encode(encoding, messages));
    writeFileSync(join(home, "capture.pcap"), capture.toBytes());
    const filter = [
      'zstar.name == "demo.all" && zstar.signature == "ii[3f" && zstar.address == 4294967295 && zstar.port == 9',
      "zstar.int == -5 && zstar.long == 9223372036854775807 && zstar.double == 0.1 && zstar.count == 2",
      'zstar.string contains "é" && zstar.bytes == 01:02:03:04',
      "zstar.object.id == 7 && zstar.object.position == -30 && zstar.float == -30",
    ].join(" && ");
    const read = (...args) => runTshark(home, ["-r", "capture.pcap", ...args]);
    const [list, details] = await Promise.all([read("-Y", filter), read("-O", "zstar")]);
    expect(list.match(/ZSTAR.*object 7 2 \[1.5 0 -30\], 4294967295 9 demo.all -5 /g)).toHaveLength(2);
    expect(details).toContain("position: [1.5 0 -30]\n");
    expect(details).toContain("Item 2 (l): 9223372036854775807\n");
  });
});
