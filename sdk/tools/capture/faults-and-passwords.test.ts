import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { encode } from "../../../protocol/index.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { createMessage, mudProxy, record, replay, serveReplay, watch } from "../../index.ts";
import { bareServer, launchWith, trickle, untilReceived } from "../../proxy/proxy.fixture.ts";
import { exchangeRaw, joinAt, lobby, outline, rawSocket, scratchFolder, start } from "../../sdk.fixture.ts";
import { bytesOfFault, createFaultKeeper } from "./fault-keeper.ts";
import { HeldEntries, HOLD_MS } from "./held-entries.ts";
import { readCapture } from "./read-capture.ts";
import { Redactor, withoutCredentials, withPassword } from "./redactor.ts";

const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");
const chat = (text) => createMessage("chatMSG", "si", text, 0);
const newFile = () => join(scratchFolder(), "game.zstar");

async function recording(url, options = {}) {
  const file = newFile();
  return { file, recorder: await launchWith(record, url, file, options) };
}

async function entriesOf(file) {
  const entries = [];
  for await (const entry of readCapture(file, 2 ** 20, (fault) => expect.fail(fault.message))) entries.push(entry);
  return entries;
}

async function faultsOf(file) {
  const entries = (await entriesOf(file)).filter(({ fault }) => fault !== undefined);
  return entries.map(({ from, fault }) => [from, fault.code, latin1(fault.bytes)]);
}

describe("faulty messages", () => {
  const PING = latin1(encode("binary", [createMessage("ping", "")], { preamble: false }));
  const LONG_FRAME = `\x82\x01\x7f${"x".repeat(129)}`;

  test.each([
    ["text", "0 0 ping\n\n\r\n", ["0 0 a f\r\n1,5\r\n\r\n", "oops\n\xff\n\n", "0 0 ping i\n"]],
    ["binary", `\xfaz*1\n${PING}`, ["\x00", LONG_FRAME, "\x02\x05\x09", "\x09\x05"]],
  ])("in %s keep their bytes, however they are cut", (encoding, opening, faulty) => {
    const bytes = Buffer.from(opening + faulty.join(""), "latin1");
    for (const size of [1, 5, 1000]) {
      const reader = createFaultKeeper(encoding, { source: "connection" });
      const found = [];
      for (let at = 0; at < bytes.length; at += size) found.push(...reader.push(bytes.subarray(at, at + size)));
      const [ping, ...faults] = [...found, ...reader.end()];
      expect(ping.name).toBe("ping");
      expect(faults.map((fault) => latin1(bytesOfFault(fault)))).toEqual(faulty);
    }
  });

  test("of a client are recorded in their place, and a replay meets the same errors", async () => {
    const { url } = await start();
    const { file, recorder } = await recording(url);
    const large = `0 0 a.b [*i\n6000\n${"1\n".repeat(5999)}x\n\n`;
    const socket = await rawSocket(recorder.port);
    await trickle(socket, Buffer.from("0 0 hello\n\n0 0 ping f\n1,5\n\n0 0 ping s\n\xff\n\n", "latin1"));
    await socket.end(`${large}0 0 chatMSG si\nhi\n0\n\n0 0 cut.short s\n`).replies;
    await recorder.close();
    expect(await faultsOf(file)).toEqual([
      ["client", "bad-value", "0 0 ping f\n1,5\n\n"],
      ["client", "bad-value", "0 0 ping s\n\xff\n\n"],
      ["client", "bad-value", large],
      ["client", "bad-count", "0 0 cut.short s\n"],
    ]);
    expect(readFileSync(file, "utf8")).toContain('"0 0 ping f\\n1,5\\n\\n"');

    const play = async (encoding) => {
      const [replies, errors] = [[], []];
      const onError = ({ message }) => errors.push(message);
      const to = encoding === "text" ? url : url.replace("zstar:", "zstar+bin:");
      await replay(file, to, { speed: Infinity, onMessage: (reply) => replies.push(reply), onError });
      return { replies: outline(replies), errors };
    };
    expect(await play("text")).toEqual({
      replies: ["olleh", "bad-value", "bad-value", "bad-value", "chatMSG"],
      errors: [expect.stringContaining("does not hold all of it")],
    });
    expect(await play("binary")).toEqual({
      replies: ["olleh", "chatMSG"],
      errors: Array(4).fill(expect.stringContaining("it is in text")),
    });
  });

  test("that close their connection are recorded too", async () => {
    const { file, recorder } = await recording((await start()).url, { limits: { messageBytes: 65_536 } });
    await exchangeRaw(recorder.port, "hello there\n");
    await exchangeRaw(recorder.port, `0 0 hello\n\n0 0 a.b s\n${"x".repeat(70_000)}\n\n`);
    await recorder.close();
    expect(await faultsOf(file)).toEqual([
      ["client", "bad-header", "hello there\n"],
      ["client", "too-large", "0 0 a.b s\n".padEnd(4096, "x")],
    ]);
  });

  test.each(["record", "watch"])("of a server are kept by %s, and served again", async (how) => {
    const server = await bareServer();
    const file = newFile();
    const ended =
      how === "watch"
        ? watch(server.url, file).then(({ closed }) => closed)
        : launchWith(record, server.url, file, {}).then(async (recorder) => {
            await exchangeRaw(recorder.port, "0 0 hello\n\n");
            await recorder.close();
          });
    const socket = Object.assign(await server.next(), { staysOpen: true });
    socket.end("0 0 olleh\n\n0 0 sky [3f\n1\n\n0 0 chatMSG i\n7\n\n0 0 bye\n\n");
    await ended;
    expect(await faultsOf(file)).toEqual([["server", "bad-count", "0 0 sky [3f\n1\n\n"]]);
    const served = await launchWith(serveReplay, file, { speed: Infinity });
    const seen = await exchangeRaw(served.port, "0 0 hello\n\n");
    expect(seen.map((one) => (one instanceof WireError ? one.code : one.name))).toEqual([
      "olleh",
      "bad-count",
      "chatMSG",
      "bye",
    ]);
  });
});

describe("passwords", () => {
  async function recordedMud() {
    const server = await bareServer();
    const via = await launchWith(mudProxy, `telnet://127.0.0.1:${server.port}`, {});
    const { file, recorder } = await recording(via.url);
    const client = await joinAt(recorder.url);
    const mud = await server.next();
    const say = (text, awaited) => {
      mud.write(Buffer.from(text, "latin1"));
      return untilReceived(client, awaited);
    };
    const type = (...lines) => {
      for (const line of lines) client.chat(line);
      return mud.until(() => mud.bytes.includes(lines.at(-1)));
    };
    const finish = async () => {
      await recorder.close();
      const lines = (await entriesOf(file)).filter(({ message }) => message?.name === "chatMSG");
      return lines.map(({ from, message }) => `${from[0]} ${message.values[0]}`);
    };
    return { server, via, file, say, type, finish };
  }

  test("typed while echo is off, or in a login command, are left out, and a replay can be given one", async () => {
    const { server, via, file, say, type, finish } = await recordedMud();
    await type("ada");
    await say("\xff\xfb\x01Key?\xff\xf9", "Key");
    await type("plover77");
    await say("\xff\xfc\x01Hi, plover77\n", "Hi");
    await type("connect bob xyzzy 1", "look");
    expect(await finish()).toEqual([
      "c ada",
      "s Key?",
      "c [password]",
      "s Hi, [password]",
      "c connect bob [password]",
      "c look",
    ]);

    await replay(file, via.url, { speed: Infinity, password: "$&new" });
    const again = await server.next();
    await again.until(() => again.bytes.includes("look"));
    expect(`${again.bytes}`).toBe("ada\r\n$&new\r\nconnect bob $&new\r\nlook\r\n");
    await expect(replay(file, via.url, { speed: Infinity })).rejects.toThrow("--password");
  });

  test("typed before the MUD has asked are left out", async () => {
    const { say, type, finish } = await recordedMud();
    await type("ada", "plover77");
    await say("\xff\xfb\x01Key?\xff\xf9", "Key");
    expect(await finish()).toEqual(["c ada", "c [password]", "s Key?"]);

    const second = await recordedMud();
    await second.type("plover77");
    await second.say("\xff\xfb\x01\xff\xfc\x01Hi\n", "Hi");
    expect(await second.finish()).toEqual(["c [password]", "s Hi"]);
  });

  test("typed ahead of a second prompt take neither the lines before the first, nor the next line", async () => {
    const { say, type, finish } = await recordedMud();
    await type("login");
    await say("\xff\xfb\x01Key?\xff\xf9", "Key");
    await type("plover77");
    await say("\xff\xfc\x01No\n", "No");
    await type("xyzzy");
    await say("\xff\xfb\x01Password: \xff\xfc\x01\nNot xyzzy\n", "Not");
    await type("look");
    expect((await finish()).join("|")).toMatch(/^c login\|.*\|s No\|c \[password\]\|.*s Not \[password\]\|c look$/);
  });

  test("a held line is written when its time is up, or when too much waits behind it", () => {
    const timers = [];
    const clock = { time: 0, now: () => clock.time, after: (_delay, task) => void timers.push(task) };
    const written = [];
    const held = new HeldEntries(clock, ({ seconds }) => written.push(seconds));
    const entry = (seconds, text = "") => ({ connection: 1, seconds, from: "client", message: chat(text) });
    held.add(entry(1));
    held.addLine(entry(2), false);
    held.add(entry(3));
    expect(written).toEqual([1]);
    clock.time = HOLD_MS;
    timers.pop()();
    expect(written).toEqual([1, 2, 3]);
    held.addLine(entry(4), false);
    held.add(entry(5, "x".repeat(17 * 2 ** 20)));
    expect(written).toEqual([1, 2, 3, 4, 5]);
  });

  const redactorFor = (...options) => {
    const redactor = new Redactor();
    redactor.message("server", createMessage("olleh", "s[*s", "", options));
    return redactor;
  };

  test.each([
    ["connect ada pw", "connect ada [password]"],
    [' CO "Ada L" p w', ' CO "Ada L" [password]'],
    ["create ada pw", "create ada [password]"],
    ["@password old=new", "@password [password]"],
    ["@newpassword ada = pw", "@newpassword ada = [password]"],
    ["@pcreate ada=pw", "@pcreate ada=[password]"],
    ["password old new", "password [password]"],
    ["connect guest", "connect guest"],
    ["say connect the wires", "say connect the wires"],
    ["consider the troll", "consider the troll"],
  ])("%j is kept as %j on a MUD, and as it is in other chat", (typed, kept) => {
    expect(redactorFor("chat=commands").message("client", chat(typed))).toEqual(chat(kept));
    expect(redactorFor().message("client", chat(typed))).toEqual(chat(typed));
  });

  test("the answer to a MUD's question for one is left out, though echo is on", () => {
    const redactor = redactorFor("chat=commands");
    const answer = (question) => {
      redactor.message("server", chat(question));
      return redactor.message("client", chat("xyzzy")).values[0];
    };
    expect(["Password for Ada: ", "Welcome", 'Bob says, "password?"'].map(answer)).toEqual([
      "[password]",
      "xyzzy",
      "xyzzy",
    ]);
  });

  test("in a call's JSON are left out, and can be put back", () => {
    const call = (password) => createMessage("call", "iss", 1, "me.login", JSON.stringify({ name: "ada", password }));
    const redacted = redactorFor().message("client", call('a"b'));
    expect(redacted).toEqual(call("[password]"));
    expect(withPassword(redacted, 'c"d')).toEqual(call('c"d'));
  });

  test("and other secrets are left out of calls and of the answers that repeat them", () => {
    const redactor = redactorFor();
    const redact = (from, name, data) =>
      JSON.parse(redactor.message(from, createMessage(name, "is", 1, JSON.stringify(data))).values[1]);
    const login = { token: "Zq1", apiKey: 'Z"q2', password: "3", seat: { token: 3 }, inner: '{"secret":"Zq4"}' };
    const kept = { ...login, token: "[secret 1]", apiKey: "[secret 2]", password: "[password]" };
    expect(redact("client", "call", login)).toEqual({ ...kept, inner: '{"secret":"[secret 3]"}' });
    expect(redact("server", "result", { 3: 3, said: ['Z"q2', "not 3"], authToken: "Zq5" })).toEqual({
      3: 3,
      said: ["[secret 2]", "not [password]"],
      authToken: "[secret 4]",
    });
    const hello = createMessage("hello", "s[*s", "", ["apiKey=Zq", "partyCode=2-Zq6", "tokens=3"]);
    expect(withoutCredentials(hello).values[1]).toEqual(["apiKey=[secret 1]", "partyCode=2-002", "tokens=3"]);
  });

  test("and tokens are left out of every greeting, and masked in faulty messages", async () => {
    const options = ["token=hush", "room=inn", "resume=hush", "takeover=hush", "invitation=hush"];
    expect(withoutCredentials(createMessage("hello", "s[*s", "ada", options)).values).toEqual(["ada", ["room=inn"]]);
    const [match, ticket] = ["room=ranked.Zk3hW1xq8bTn", ".p9RcV2mLs0aYe7Jd"];
    expect(withoutCredentials(createMessage("primary", "s", `?${match}${ticket}`)).values).toEqual([`?${match}`]);
    expect(withoutCredentials(createMessage("hello", "s[*s", "", [match + ticket])).values).toEqual(["", [match]]);

    const { file, recorder } = await recording((await start(lobby)).url);
    for (const input of [
      "0 0 hello ss\nada\ntoken=hush\n\n",
      "0 0 hello s[*s\nada\ntoken=hush\n\n",
      "connect ada hush\n",
      '0 0 chatMSG si\n"connect ada hush\n\n',
    ]) {
      await exchangeRaw(recorder.port, input);
    }
    await recorder.close();
    expect(readFileSync(file, "utf8")).not.toContain("hush");
    expect((await faultsOf(file)).map(([, , bytes]) => bytes)).toEqual([
      "0 0 hello s[*s\nada\ntoken=****\n\n",
      "connect ada ****\n",
      '0 0 chatMSG si\n"connect ada ****\n\n',
    ]);

    const redactor = redactorFor();
    redactor.message("server", createMessage("chatEcho", "i", 0));
    expect(latin1(redactor.bytes("client", Buffer.from("hush\n\n")))).toBe("****\n\n");
  });
});
