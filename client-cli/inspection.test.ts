// Tests what the commands show of a server: traces, faults, filters, raw bytes, descriptions and calls.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { decode } from "../protocol/index.ts";
import { systemClock } from "../sdk/core/clock.ts";
import { field, proxy, Refusal } from "../sdk/index.ts";
import { lobby, outline, scratchFolder, selfSigned, start } from "../sdk/sdk.fixture.ts";
import { ServerWatch } from "../sdk/tools/trace/server-watch.ts";
import { Tracer } from "../sdk/tools/trace/tracer.ts";
import { runZstar } from "./in-process.fixture.ts";

const OLLEH = "0 0 olleh\n\n";
const OLLEH_WITH_CALLS = "0 0 olleh s[*s\nmock\n1\ncalls=1\n\n";
/** A time that only `expireWhen` lets pass, so that no test depends on the machine's speed. */
const LONG = "1000";
const names = ({ bytes }) => outline(decode("text", bytes));
const schemeAt = (scheme, { port }) => `${scheme}://127.0.0.1:${port}/`;

/** Starts a TCP server that calls `behave` for each socket. What it has read is in `received`. */
async function mockServer(behave) {
  const received = [];
  const server = createServer((socket) => {
    onTestFinished(() => void socket.destroy());
    behave(socket.on("error", () => {}).on("data", (bytes) => received.push(bytes)));
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: server.address().port, url: schemeAt("zstar", server.address()), received };
}

/** Starts a server that answers the greeting with `first`, each closing ping properly, and a call with `answer`. */
const scripted = (first, answer = "") =>
  mockServer((socket) => {
    socket.once("data", () => socket.write(first));
    socket.on("data", (bytes) => {
      for (const [, id] of String(bytes).matchAll(/call iss\n(.*)/g)) socket.write(answer.replace("ID", id));
      for (const [rest] of String(bytes).matchAll(/(?<=ping )si\nzstar.barrier\n\d+\n\n/g))
        socket.write(`0 0 pong ${rest}`);
    });
  });

async function udpServer(reply) {
  const socket = createSocket("udp4");
  onTestFinished(() => void socket.close());
  socket.on("message", (datagram, { port, address }) => socket.send(reply(datagram), port, address));
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return schemeAt("zstar+udp", socket.address());
}

/** Makes each timer for the time `LONG` run out soon after a condition holds. */
function expireWhen(condition) {
  const { after } = systemClock;
  const expire = (callback) => {
    let checks = 0;
    const timer = setInterval(() => {
      if (!condition() || ++checks < 2) return;
      clearInterval(timer);
      callback();
    }, 5);
    return () => clearInterval(timer);
  };
  vi.spyOn(systemClock, "after").mockImplementation((ms, callback) =>
    ms > 900_000 ? expire(callback) : after(ms, callback),
  );
  vi.spyOn(AbortSignal, "timeout").mockImplementation(() => {
    const controller = new AbortController();
    onTestFinished(expire(() => controller.abort()));
    return controller.signal;
  });
}

/** Runs a command whose timeout passes once it has read `last` from the server. */
async function runUntilTimeout(args, last) {
  const spies = ["bytes", "datagram"].map((method) => vi.spyOn(ServerWatch.prototype, method));
  expireWhen(() => {
    const calls = spies.flatMap((spy) => spy.mock.calls);
    const received = calls.filter(([direction]) => direction === "received").map(([, bytes]) => bytes);
    return calls.length > 0 && String(Buffer.concat(received)).endsWith(last);
  });
  return runZstar([...args, "--timeout", LONG]).finally(() => vi.restoreAllMocks());
}

describe("a faulty server", () => {
  const FAULTS = [
    ["a bad float", `${OLLEH}0 0 g.speed f\n1,5\n\n`, /faulty: bad-value: line 4: .*comma/],
    ["a wrong signature", `${OLLEH}0 0 chatMSG i\n3\n\n`, /faulty: wrong-signature: chatMSG needs/],
    ["a client's message", `${OLLEH}0 0 control ii\n1\n1\n\n`, /faulty: not-allowed: only a client sends control/],
    ["a wrongly signed result", `${OLLEH_WITH_CALLS}0 0 result s\n1\n\n`, /faulty: wrong-signature: result/],
    ["a bad snapshot", `${OLLEH}0 0 stateReset\n\n0 0 stateEnd d\n0\n\n`, /a snapshot is faulty: there is no node 0/],
    ["hello for olleh", "0 0 hello\n\n", /only a client sends hello\n.*11 bytes:\n {2}< 0 0 hello\\n\\n\n/],
    [
      "HTTP",
      "HTTP/1.1 400 No\r\n\r\n\x1b[2J",
      /bad-header.*\n.*\n {2}< HTTP\/1.1 400 No\\r\\n\\r\\n\n {2}< \\x1b\[2J\n/,
    ],
  ];

  test.each(FAULTS)("fails send and connect with %s", async (_what, first, report) => {
    const { url } = await scripted(first);
    const sent = await runZstar(["send", url, "ping", "--only", "pong"]);
    expect(sent).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(report) });
    const connected = await runZstar(["connect", url]);
    expect(connected.stdout + connected.stderr).toMatch(report);
    expect(connected.status).toBe(1);
  });

  test.each([
    ["", "zstar: the server sent nothing\n"],
    ["0 0 olleh s[*s\nm\n1\nresume=abc\n", "30 bytes:\n  < 0 0 olleh s[*s\\nm\\n1\\nresume=***\\n\n"],
    [`${OLLEH}0 0 chatMSG si\nh`, "  < 0 0 chatMSG si\\nh\n"],
  ])("that stops after %j has its bytes shown at the timeout", async (first, shown) => {
    const { url } = await mockServer((socket) => socket.write(first));
    for (const command of [
      ["send", url, "ping"],
      ["connect", url],
    ]) {
      const { status, stderr } = await runUntilTimeout(command, first);
      expect(stderr).toContain(shown);
      expect(status).toBe(1);
    }
  });

  test("that answers with bad datagrams, or refuses a WebSocket, has those bytes shown", async () => {
    const udp = await runUntilTimeout(["send", await udpServer(() => "z*1 tset\n"), "ping"], "tset\n");
    expect(udp.stderr).toMatch(/9 bytes is not a valid text packet.*no answer.*< z\*1 tset\\n\n$/s);
    const http = await scripted("HTTP/1.1 404 Not Found\r\n\r\nno such game");
    expect((await runZstar(["send", schemeAt("ws", http), "ping"])).stderr).toMatch(/404.*< no such game\n$/s);
  });

  test("that ends lines with CRLF gets only a warning", async () => {
    const result = await runZstar(["send", (await scripted("0 0 olleh\r\n\r\n")).url, "ping"]);
    expect(result).toMatchObject({ status: 0, stderr: expect.stringMatching(/^zstar: warning: .*CRLF.*\n$/) });
  });

  test.each([
    ["0 0 stateReset\n\n0 0 stateEnd d\n0\n\n", "because a snapshot is faulty: there is no node 0"],
    ["0 0 stateReset\n\n0 0 stateEnd i\n0\n\n", "because a snapshot is faulty: its stateEnd could not be read"],
    ["0 0 stateReset\n\n", "because a snapshot lacks its stateEnd"],
    ["", "this server sends no state"],
  ])("has !state explain %j", async (snapshot, cause) => {
    const { stdout } = await runZstar(["connect", (await scripted(OLLEH + snapshot)).url], "!state\n");
    expect(stdout.trimEnd().split("\n").at(-1)).toContain(cause);
  });
});

describe("the end of a connection", () => {
  /** Starts a server that behaves until the client's `bye`, and then sends `last` and closes. */
  const endingWith = (last) =>
    mockServer((socket) => {
      socket.write(OLLEH_WITH_CALLS);
      socket.on("data", (bytes) => {
        if (bytes.includes("call iss")) socket.write("0 0 result is\n1\n1\n\n");
        for (const [rest] of String(bytes).matchAll(/(?<=ping )si\nzstar.barrier\n\d+\n\n/g))
          socket.write(`0 0 pong ${rest}`);
        if (bytes.includes("bye")) socket.end(last);
      });
    });

  test.each([
    ["0 0 g.speed f\n1,5\n\n", /faulty: bad-value/],
    ["0 0 control ii\n1\n1\n\n", /faulty: not-allowed/],
    ["0 0 error ss\ninternal\nboom\n\n", /the server says: internal: boom/],
    ["0 0 chatMSG si\nhi\n0\n", /faulty: bad-count.*< 0 0 chatMSG si\\nhi\\n0\\n\n$/s],
    ["0 0 bye\n\n0 0 ping\n\n", /it sent ping after its bye/],
    ["0 0 ping\n\n0 0 chatMSG si\nhi\n0\n\n0 0 bye\n\n", undefined],
  ])("is checked when %j follows the client's bye", async (last, report) => {
    const { url } = await endingWith(last);
    for (const [command, ...rest] of [["send", "pong"], ["call", "a.b"], ["connect"]]) {
      const result = await runZstar([command, url, ...rest]);
      expect(result).toMatchObject({ status: report ? 1 : 0, stderr: expect.stringMatching(report ?? /^$/) });
    }
  });

  test("inside a message is marked in a trace", async () => {
    const { stderr } = await runZstar(["send", (await endingWith("0 0 a")).url, "pong", "--trace"]);
    expect(stderr).toMatch(/ ! bad-count: .*ended inside a message/);
  });

  test.each([true, false])("inside a message is the server's fault only if it has closed: %s", (isOrderly) => {
    const onCut = vi.fn();
    const watch = new ServerWatch({ carrier: "tcp", encoding: "text" }, { onCut });
    watch.bytes("received", Buffer.from(`${OLLEH}0 0 chat`));
    watch.bytes("sent", Buffer.from("0 0 bye\n\n"));
    watch.inputEnded(isOrderly);
    expect(onCut.mock.calls).toEqual([[expect.stringContaining("bad-count"), isOrderly]]);
  });

  test.each([
    [["ping"], 1, "zstar: the ping had no answer before the server said bye: go\n"],
    [["chatMSG", "si", "hi", "0", "--only", "chatMSG"], 1, "zstar: no chatMSG came before the server said bye: go\n"],
    [["g.quit"], 0, "zstar: warning: the server said bye: go\n"],
    [["bye"], 0, "zstar: warning: the server said bye: go\n"],
  ])("by the server's bye is reported for %j", async (words, status, stderr) => {
    const { url } = await mockServer((socket) => {
      socket.write(OLLEH);
      socket.on("data", (bytes) => bytes.includes("barrier") && socket.end("0 0 bye s\ngo\n\n"));
    });
    expect(await runZstar(["send", url, ...words])).toMatchObject({ status, stderr });
  });
});

test("a piped password can start with !, and is never printed", async () => {
  const { url, received } = await mockServer((socket) => {
    socket.write("0 0 olleh s[*s\nmud\n1\nchat=commands\n\n");
    socket.on("data", (bytes) => {
      for (const [rest] of String(bytes).matchAll(/(?<=ping )si\nzstar.barrier\n\d+\n\n/g))
        socket.write(`0 0 pong ${rest}`);
      if (bytes.includes("login")) setTimeout(() => socket.write("0 0 chatEcho i\n0\n\n"), 20);
    });
  });
  const asked = await runZstar(["connect", url, "--trace"], "login\n!Zq5\n");
  expect(received.join("")).toContain("\n!Zq5\n");
  expect(asked.status).toBe(0);
  expect(asked.stdout + asked.stderr).not.toContain("Zq");
  expireWhen(() => true);
  const unasked = await runZstar(["connect", url], "!Zq5\n").finally(() => vi.restoreAllMocks());
  expect(unasked).toMatchObject({ status: 1, stdout: expect.stringContaining("line 1 starts with !") });
  expect(unasked.stdout + unasked.stderr).not.toContain("Zq");
});

describe("--trace", () => {
  test.each([
    ["zstar", /> 0 0 hello .*token=\*{6}\\n\\n\n.*< 0 0 olleh/s],
    ["zstar+bin+tls", /> fa 7a 2a 31 0a +# preamble.*3d \*\* .*< 04 +# tag: olleh/s],
    ["zstar+udp", /> z\*1 open .*< z\*1 test .*> stream 0 .*token=\*{6}.*< 0 0 olleh/s],
    ["ws", /< HTTP\/1.1 101 .*\\r\\n\\r\\n\n.*> # WebSocket message, 44 bytes.*status is 1000/s],
  ])("shows %s on standard error, and leaves the output as it is", async (scheme, trace) => {
    const server = await start(lobby, scheme.endsWith("tls") ? { tls: selfSigned() } : {});
    const flags = ["--trace", "--token", "secret", "--only", "pong", "--insecure"];
    const result = await runZstar(["send", schemeAt(scheme, server), "ping", ...flags]);
    expect(result).toMatchObject({ status: 0, stdout: "0 0 pong\n\n", stderr: expect.stringMatching(trace) });
    expect(result.stderr).not.toContain("secret");
  });

  test("shows a token when asked to, and numbers a console's later connections", async () => {
    const { url } = await start();
    const flags = ["--trace", "--show-secrets", "--token", "secret"];
    const { stderr } = await runZstar(["connect", url, ...flags], "!primary /other\n");
    expect(stderr).toMatch(/\d > 0 0 hello .*token=secret.* #2 > 0 0 hello .*room=other/s);
  });

  test.each([false, true])("names a proxy's connections and sides, with gather %s", async (isGathered) => {
    let trace = "";
    const tracer = new Tracer({ write: (lines) => (trace += lines) });
    const gather = isGathered && { token: "gather-secret" };
    const server = await start(lobby, { gatherToken: "gather-secret" });
    const front = await proxy(server.url, { port: 0, tap: tracer.proxyTap, gather, delayMs: 1 });
    onTestFinished(() => front.close());
    for (const [index, scheme] of ["zstar", "zstar+udp", "ws"].entries()) {
      await runZstar(["send", schemeAt(scheme, front), "chatMSG", "si", scheme, "0"]);
      const about = trace.split("\n").filter((line) => line.includes(`${scheme}\\n0\\n`));
      const player = `#${index + 1}`;
      const upstream = isGathered ? "link" : player;
      expect(about.map((line) => line.trim().split(" ").slice(1, 3).join(" "))).toEqual([
        `${player} player>proxy`,
        `${upstream} proxy>server`,
        `${upstream} proxy<server`,
        `${player} player<proxy`,
      ]);
    }
    expect(trace).not.toContain("gather-secret");
  });
});

describe("filters", () => {
  const ticking = {
    name: "g",
    messages: { "g.tick": "", gxtick: "" },
    onJoin(room, player) {
      player.send("gxtick");
      room.every(5, () => player.send("g.tick"));
    },
  };

  test.each([
    [
      ["--only", "olleh,p*"],
      ["olleh", "pong"],
    ],
    [["--count", "1"], ["olleh"]],
    [
      ["--until", "gxtick"],
      ["olleh", "gxtick"],
    ],
    [
      ["--only", "g.tick", "--count", "3"],
      ["g.tick", "g.tick", "g.tick"],
    ],
    [["--only", "olleh", "--until", "g.*"], ["olleh"]],
  ])("%j prints %j", async (flags, expected) => {
    const result = await runZstar(["send", (await start(ticking)).url, "ping", ...flags]);
    expect(names(result)).toEqual(expected);
    expect(result).toMatchObject({ status: 0, stderr: "" });
  });

  test("that are satisfied early hide neither the message from the server, nor its error from the user", async () => {
    const result = await runZstar(["send", (await start()).url, "chatMSG", "i", "1", "--count", "1"]);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("the server says: wrong-signature") });
  });

  test("fail when what they wait for does not come", async () => {
    const { url } = await start();
    const wait = (...flags) => runZstar(["send", url, "ping", "--wait", "0.01", ...flags]);
    expect(await wait("--until", "bye")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^zstar: no bye came in 0.01 s\n.*< 0 0 pong/s),
    });
    expect((await wait("--only", "Pong")).stderr).toBe("zstar: warning: no message matches Pong; did you mean pong?\n");
    expect((await wait("--count", "5")).stderr).toContain("zstar: only 2 of 5 messages came in 0.01 s\n");
    expect((await wait("--only", "a b")).status).toBe(2);
  });
});

describe("emit", () => {
  test("--raw sends and prints exactly the bytes, and stops at a close, at silence or at the timeout", async () => {
    const reply = Buffer.from([0x1b, 0xff, 0x0d, 0x0a, 0x30]);
    const closing = await mockServer((socket) => socket.once("data", () => socket.end(reply)));
    const result = await runZstar(["emit", "--raw", closing.url, "0 0 x\\r\\xfe"]);
    expect(result).toMatchObject({ status: 0, bytes: reply, stderr: "" });
    expect(Buffer.concat(closing.received)).toEqual(Buffer.from("0 0 x\r\xfe", "latin1"));

    const silent = await mockServer(() => {});
    expect((await runZstar(["emit", "--raw", silent.url, "--wait", "0.01"], "x")).stderr).toContain(
      "nothing came back",
    );
    expireWhen(() => silent.received.join("").endsWith("y"));
    const untilEnd = await runZstar(["emit", "--raw", silent.url, "--until", "pong", "--timeout", LONG], "y");
    expect(untilEnd).toMatchObject({ status: 1, stderr: expect.stringContaining("no pong came, and 1000 s have") });
  });

  test.each([
    ["zstar", ["--half-close"]],
    ["zstar+udp", ["--half-close"]],
    ["ws", ["--until", "pong"]],
  ])("--raw talks to a server over %s", async (scheme, flags) => {
    const url = schemeAt(scheme, await start());
    const result = await runZstar(["emit", "--raw", url, ...flags], "0 0 ping i\nx\n\n0 0 ping\n\n");
    expect(names(result)).toEqual(["olleh", "bad-value", "pong"]);
    expect(result.status).toBe(0);
  });

  test("--raw --datagram sends one bare datagram", async () => {
    expireWhen(() => process.stdout.write.mock?.calls.length > 0);
    const url = await udpServer((datagram) => Buffer.from(datagram).reverse());
    const { bytes } = await runZstar(["emit", "--raw", "--datagram", "--from", "hex", url, "01 02 ff", "--wait", LONG]);
    expect(bytes.toString("hex")).toBe("ff0201");
  });

  test.each([
    [["--raw", "--name", "ada"], "sends no greeting"],
    [["--raw", "--json"], "--json does not go with --raw"],
    [["--raw", "--datagram"], "needs a zstar+udp"],
    [["--raw", "--from", "json"], "does not go with --raw"],
    [["--half-close"], "goes with --raw"],
  ])("refuses %j", async (flags, cause) => {
    const result = await runZstar(["emit", (await mockServer(() => {})).url, "x", ...flags]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  });

  test("reads JSON and hex", async () => {
    const { url } = await start();
    const json = String.raw`{"name":"ping","signature":"s","values":["a\n\"b\\"]}`;
    const pongOf = async (args, input) => decode("text", (await runZstar(["emit", url, ...args], input)).bytes)[1];
    expect((await pongOf([json])).values).toEqual(['a\n"b\\']);
    expect((await pongOf([], `\ufeff\n${json}\n`)).values).toEqual(['a\n"b\\']);
    const pretty = JSON.stringify(JSON.parse(json), null, 2);
    expect((await pongOf([], `{"name":\n${pretty}\n`)).values).toEqual(['a\n"b\\']);
    const { stderr } = await runZstar(["emit", url], `${pretty}\n{"name":"chatMSG","values":["hi",0]}`);
    expect(stderr).toMatch(/^zstar: not sent: bad-count: line 8: .*"signature" is missing\n$/);
    expect((await pongOf(["--from", "hex", "09 00 04 70696e67 01 69 0e"])).values).toEqual([7]);
  });
});

test("convert writes annotated hex, and reads it with or without the preamble", async () => {
  const text = "0 0 objectRemove i\n7\n\n";
  const convert = (from, to, input) => runZstar(["convert", "--from", from, "--to", to], input);
  const { stdout } = await convert("text", "hex", text);
  expect(stdout.replace(/ +#/g, " #")).toBe(
    "fa 7a 2a 31 0a # preamble: version 1\n02 # length: 2\n30 # tag: objectRemove i\n0e # i: 7\n",
  );
  expect((await convert("hex", "text", stdout)).stdout).toBe(text);
  expect(await convert("hex", "text", "02300e\n02300e\nxy")).toMatchObject({
    status: 1,
    stdout: text + text,
    stderr: expect.stringContaining('zstar: line 3: "xy" is not hex; give pairs'),
  });
  expect(await convert("hex", "text", "02300e\nxy")).toMatchObject({ status: 1, stdout: text });
});

const cards = {
  name: "cards",
  messages: { "cards.wave": "si", "cards.note": { schema: z.array(z.string().max(9)), direction: "client" } },
  controls: { sort: { description: "sort\nthe \x1b hand" } },
  state: () => ({ pile: [1], seats: new Map([[1, { x: 0 }]]) }),
  shape: { seats: field.each({ x: field.precision(0.5) }) },
  calls: {
    "cards.play": {
      description: "Plays a card.",
      input: z.object({ card: z.number().int().min(0), suit: z.enum(["red", "black"]).optional() }),
      run(_room, _player, { card }) {
        if (card > 51) throw new Refusal("no-such-card", "A deck has 52 cards");
        return { pile: [card], rest: {}, note: "\x9b" };
      },
    },
  },
};

describe("a name that the server does not know", () => {
  test.each([
    ["chatMsg", "the server does not know the message chatMsg; did you mean chatMSG?"],
    ["cards.wvae", "the server does not know the message cards.wvae; did you mean cards.wave?"],
    ["wave", "the server does not know the message wave; did you mean cards.wave?"],
    ["dance", "the server does not know the message dance; zstar describe lists its messages"],
    ["cards.wave", undefined],
  ])("is warned of, given %s", async (name, warning) => {
    const result = await runZstar(["send", (await start(cards)).url, name, "si", "hi", "0"]);
    expect(result).toMatchObject({ status: 0, stderr: warning ? `zstar: warning: ${warning}\n` : "" });
    expect(names(result)).not.toContain("result");
  });

  test("is only guessed at if the server answers no calls, and it is sent none", async () => {
    const { url, received } = await scripted(OLLEH);
    const { stderr } = await runZstar(["emit", url], "0 0 chatMsg\n\n0 0 own.thing\n\n0 0 chatMsg\n\n");
    expect(stderr).toBe("zstar: warning: the standard has no message chatMsg; did you mean chatMSG?\n");
    expect(received.join("")).not.toContain("call");
  });
});

describe("describe", () => {
  test("lists a game, or one entry, or prints JSON", async () => {
    const { url } = await start(cards);
    expect((await runZstar(["describe", url])).stdout).toMatchInlineSnapshot(`
      "game cards

      messages:
        cards.wave si  (both ways)
        cards.note s  (from clients)
          JSON: (string (length at most 9))[]

      calls:
        cards.play  // Plays a card.
          input: { card: integer (at least 0), suit?: "red" | "black" }

      controls:
        sort  (id 1, 0 to 1, one-shot)  // sort the \\u001b hand

      state: object
        seats: map of object
          x: number (in steps of 0.5)
        pile: array of number
      "
    `);
    expect((await runZstar(["describe", url, "cards.wave"])).stdout).toBe("messages:\n  cards.wave si  (both ways)\n");
    const { calls } = JSON.parse((await runZstar(["describe", url, "--json"])).stdout);
    expect(calls["cards.play"].input.required).toEqual(["card"]);
    expect((await runZstar(["describe", url, "play"])).stderr).toContain("did you mean cards.play?");
  });

  test("takes members of any type and depth", async () => {
    const deep = `${'{"type":"array","items":'.repeat(5000)}{}${"}".repeat(5000)}`;
    const tree = '{"$ref":"#/$defs/T","$defs":{"T":{"anyOf":[{"const":1},{"$ref":"#/$defs/T"}]}}}';
    const calls = `{"a":{"input":${deep}},"b":{"input":${tree}},"c":7}`;
    const json = `{"name":"m","messages":[],"calls":${calls},"state":{"fields":{"x":null}}}`;
    const { url } = await scripted(OLLEH_WITH_CALLS, `0 0 result is\nID\n${json}\n\n`);
    const { status, stdout } = await runZstar(["describe", url]);
    expect(stdout).toMatch(/\.\.\.\)\[\].*input: T\n {4}where T = 1 \| T\n {2}c\n\nstate: any\n {2}x: any\n$/s);
    expect(status).toBe(0);
  });
});

describe("call", () => {
  test("takes its input from an argument, a file or standard input", async () => {
    const { url } = await start(cards);
    const file = join(scratchFolder(), "input.json");
    writeFileSync(file, '\ufeff{\r\n"card": 2}\r\n');
    const call = async (args, input) => (await runZstar(["call", url, "cards.play", ...args], input)).stdout;
    expect(await call(['{"card":1}'])).toBe('{\n  "pile": [\n    1\n  ],\n  "rest": {},\n  "note": "\\u009b"\n}\n');
    expect(await call([`@${file}`, "--json"])).toBe('{"pile":[2],"rest":{},"note":"\\u009b"}\n');
    expect(JSON.parse(await call(["-"], '{"card":3}')).pile).toEqual([3]);
  });

  test.each([
    [["cards.play", '{"card":99}'], 1, "zstar: the call is refused: no-such-card: A deck has 52 cards\n"],
    [["cards.play"], 1, "refused: invalid-input"],
    [["cards.plya"], 1, "did you mean cards.play?"],
    [["cards.play", "{card:1}"], 2, "the input is not JSON"],
    [["cards.play", "-"], 1, "standard input is not JSON"],
  ])("fails for %j", async (args, status, cause) => {
    const result = await runZstar(["call", (await start(cards)).url, ...args]);
    expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(cause) });
  });

  test("fails if it gets two answers", async () => {
    const { url } = await scripted(OLLEH_WITH_CALLS, "0 0 result is\nID\n1\n\n0 0 refusal iss\n1\nno\nno\n\n");
    expect(await runZstar(["call", url, "a.b"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("CALL-3"),
    });
  });

  test("changes no number on the way there or back", async () => {
    const { url, received } = await scripted(OLLEH_WITH_CALLS, "0 0 result is\nID\n[9007199254740993, 1.0]\n\n");
    expect((await runZstar(["call", url, "a.b", "9007199254740995", "--json"])).stdout).toBe(
      "[9007199254740993,1.0]\n",
    );
    expect(received.join("")).toContain("\n9007199254740995\n");
  });

  test.each([
    [OLLEH, "", "the server answers no calls"],
    [OLLEH_WITH_CALLS, "0 0 result is\nID\nok\n\n", 'the result "ok" is not JSON'],
    [OLLEH_WITH_CALLS, "0 0 result ii\nID\n1\n\n", "wrong-signature"],
    [OLLEH_WITH_CALLS, "0 0 result is\nID\n1\n", "< 0 0 result is\\n1\\n1\\n\n"],
  ])("explains a server that greets with %j and answers %j", async (olleh, answer, cause) => {
    const result = await runUntilTimeout(["call", (await scripted(olleh, answer)).url, "a.b"], "\n1\n1\n");
    expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(cause) });
  });
});
