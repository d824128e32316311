import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { connect, mudProxy } from "../../index.ts";
import { chatOf, joinAt, outline, REQUIRES_TOOLS, rawSocket, scratchFolder } from "../../sdk.fixture.ts";
import { bareServer, floodUntilStalled, launchWith, trickle, untilReceived } from "../proxy.fixture.ts";

async function fakeMud(options = {}) {
  const server = await bareServer();
  const via = await launchWith(mudProxy, `telnet://127.0.0.1:${server.port}`, options);
  const client = await joinAt(via.as("zstar+bin+udp"));
  return { server, via, client, mud: await server.next() };
}

const typed = (mud, end) => mud.until(() => mud.bytes.includes(end)).then(() => mud.bytes.toString("latin1"));

test("each player has a connection of its own, and é你🙂 passes both ways one byte at a time", async () => {
  const { server, via, client, mud } = await fakeMud();
  const socket = await rawSocket(via.port);
  await trickle(socket, "0 0 chatMSG si\né你🙂\n0\n\n");
  const second = await server.next();
  await typed(second, "\n");
  await trickle(
    second,
    Buffer.concat([
      Buffer.from("\x1b[31mé你"),
      Buffer.from("fffac978fffffff0", "hex"),
      Buffer.from("🙂\x1b[0m\r\nbye"),
    ]),
  );
  second.end();
  expect((await socket.replies).slice(1).map(({ values }) => values[0])).toEqual([
    "é你🙂",
    "bye",
    "the MUD has closed the connection",
  ]);
  await client.close();
  await once(mud, "close");
  expect([`${second.bytes}`, mud.bytes.length, chatOf(client)]).toEqual(["é你🙂\r\n", 0, []]);
});

test("a prompt with no line end is delivered", async () => {
  const { client, mud } = await fakeMud();
  mud.write("Name? ");
  expect((await untilReceived(client, "Name")).values).toEqual(["Name? ", 0]);
});

test.each([
  ["latin1", "éÿ你", "\xe9\xff\xff?", "éÿ?"],
  ["cp437", "╔é", "\xc9\x82", "╔é"],
  ["gbk", "你好", "\xc4\xe3\xba\xc3", "你好"],
])("the charset %s", async (charset, text, bytes, back) => {
  const { client, mud } = await fakeMud({ charset });
  client.chat(text);
  expect(await typed(mud, "\n")).toBe(`${bytes}\r\n`);
  await trickle(mud, mud.bytes);
  expect((await untilReceived(client, "")).values[0]).toBe(back);
});

test("by default a %% line is chat, with one hint for the operator, and % is typed as it is", async () => {
  const { via, client, mud } = await fakeMud();
  const lines = ["%%hudText is%0a1%0ax", "%%meshVRML si%0ahttp://example.org/car.wrl%0a0", "end"];
  mud.write(`${lines.join("\r\n")}\r\n`);
  await untilReceived(client, "end");
  expect(chatOf(client)).toEqual(lines);
  expect(via.logs.filter((line) => line.includes("--trust-players"))).toHaveLength(1);
  client.chat("say 100%%");
  expect(await typed(mud, "\n")).toBe("say 100%%\r\n");
});

test("a password reaches the MUD as it was typed, or not at all", async () => {
  const { client, mud } = await fakeMud({ trustPlayers: true, charset: "latin1" });
  const echo = (isOn) => untilReceived(client, ({ name, values }) => name === "chatEcho" && values[0] === isOn);
  client.chat("connect a%%a pl%%ver");
  await typed(mud, "\n");
  mud.write(Buffer.from("fffb01", "hex"));
  await echo(0);
  for (const line of ["你好", " %%\tÿ\x01 ", "a\nb"]) client.chat(line);
  await typed(mud, "a b");
  mud.write(Buffer.from("fffc01", "hex"));
  await echo(1);
  client.chat("%%end");
  expect(await typed(mud, "end")).toBe(
    "connect a% %a pl%%ver\r\n\xff\xfd\x01 %%\t\xff\xff\x01 \r\na b\r\n\xff\xfe\x01% %end\r\n",
  );
  expect(outline(client.received)).toEqual(["chatEcho", "not-allowed", "chatEcho"]);
});

test("with trustPlayers, %% lines are messages but for the dangerous ones, and controls come back as lines", async () => {
  const { via, client, mud } = await fakeMud({ trustPlayers: true });
  const dangerous = [
    "primary s%0ax",
    "contact s%0ax",
    "loadScript s%0ax",
    "bye",
    "chatEcho i%0a1",
    "error ss%0arefused%0ax",
  ];
  const lines = [
    "meshVRML si%0ahttp://example.org/car.wrl%0a0",
    "controlDef ssiiii%0ago on%0ad%0a7%0a0%0a3%0a0",
    ...dangerous,
    "ping%0a%0a0 0 bye",
  ];
  mud.write(`${lines.map((line) => `%%${line}\r\n`).join("")} %%ping\r\nend\r\n`);
  await untilReceived(client, "end");
  expect(outline(client.received)).toEqual(["meshVRML", "controlDef", "chatMSG", "chatMSG", "chatMSG"]);
  expect(chatOf(client)).toEqual(["%%ping%0a%0a0 0 bye", " %%ping", "end"]);
  expect(via.logs.filter((line) => line.includes("needs a secret"))).toHaveLength(dangerous.length);

  client.send("control", 8, 1);
  client.control("go on", 9);
  client.chat("%%control go 1\r\nQUIT");
  expect(await typed(mud, "QUIT")).toBe("%%control go%20on 3\r\n% %control go 1  QUIT\r\n");
});

test("with a secret, only its lines are messages, they can be any, and it is never shown", async () => {
  const { via, client, mud } = await fakeMud({ secret: "zs:s3cret:" });
  mud.write(
    "%%hudText is%0a1%0ax\nzs:s3cret:primary s%0azstar://there/\nzs:s3cret:oops i\nsee zs:s3cret:bye\nzs:s3cret:bye s%0adone\n",
  );
  expect(await client.closed).toEqual({ by: "peer", code: "bye", reason: "done" });
  expect(client.received.map(({ values }) => values[0])).toEqual(["%%hudText is%0a1%0ax", "zstar://there/", "done"]);
  expect(via.logs.join()).not.toContain("s3cret");
});

test("a subnegotiation that never ends closes the connection, with no garbage in chat", async () => {
  const { via, client, mud } = await fakeMud();
  mud.write(Buffer.from(`hello\r\n\xff\xfa\xc9${"x\n".repeat(100_000)}`, "latin1"));
  expect([(await client.closed).by, chatOf(client)]).toEqual(["peer", ["hello"]]);
  await via.logged("subnegotiation of more than 65536 bytes");
});

test("the MUD waits for a player that does not read", async () => {
  const { client, mud } = await fakeMud();
  client.connection.hold("application");
  expect(await floodUntilStalled(mud, `${"x".repeat(50_000)}\n`, 2000)).toBeLessThan(1000);
  expect(client.connection.isOpen).toBe(true);
  client.connection.destroy();
});

test("a MUD that is down refuses the player", async () => {
  const server = await bareServer();
  await once(server.close(), "close");
  const via = await launchWith(mudProxy, `telnet://127.0.0.1:${server.port}`, {});
  await expect(connect(via.url)).rejects.toThrow("the proxy cannot reach the MUD");
  await via.logged("ECONNREFUSED");
});

test.each([
  ["localhost:4000", {}, "telnet://host:port"],
  ["telnet://localhost", { charset: "klingon" }, "is not a character set"],
  ["telnet://localhost", { charset: "utf-16" }, "is not a character set"],
  ["telnet://localhost", { charset: "binary" }, "is not a character set"],
  ["telnet://localhost", { secret: "short" }, "at least 8"],
  ["telnet://localhost", { secret: "zs:s3cret:", trustPlayers: true }, "either a secret or"],
  ["telnet://localhost", { trustPlayers: "no" }, "true or false"],
])("%s with %j is refused", async (url, options, cause) => {
  await expect(mudProxy(url, { port: 0, ...options })).rejects.toThrow(cause);
});

const [SHARE, BIN] = ["/usr/share/tinymux/game", "/usr/lib/tinymux/game/bin"];

/** Debian's TinyMUX with its stock database, on loopback. */
async function startTinyMux() {
  const folder = scratchFolder();
  const spare = await bareServer();
  await once(spare.close(), "close");
  for (const name of ["alias.conf", "compat.conf", "data/netmux.db"]) cpSync(join(SHARE, name), join(folder, name));
  symlinkSync(join(SHARE, "text"), join(folder, "text"));
  symlinkSync(BIN, join(folder, "bin"));
  const settings = `port ${spare.port}\nip_address 127.0.0.1\nhostnames no\n`;
  writeFileSync(
    join(folder, "netmux.conf"),
    readFileSync(join(SHARE, "netmux.conf"), "utf8").replace(/^port .*\n/m, settings),
  );
  const child = spawn(join(BIN, "netmux"), ["-c", "netmux.conf", "-p", "pid", "-e", "-"], {
    cwd: folder,
    env: { LD_LIBRARY_PATH: BIN },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  onTestFinished(() => void process.kill(-child.pid, "SIGKILL"));
  // It logs this just after it has opened its port.
  for await (const line of createInterface({ input: child.stderr })) if (line.includes("DNS lookup slave")) break;
  child.stderr.resume();
  return `telnet://127.0.0.1:${spare.port}`;
}

test.skipIf(!REQUIRES_TOOLS && !existsSync(BIN))(
  "two players in TinyMUX talk, get a scene and fire a control",
  async () => {
    const url = await startTinyMux();
    const via = await launchWith(mudProxy, url, { trustPlayers: true });
    const [wizard, guest] = [await joinAt(via.url), await joinAt(via.as("zstar+bin+udp"))];
    let step = 0;
    const type = async (client, ...lines) => {
      for (const line of [...lines, `think done ${++step}`]) client.chat(line);
      await untilReceived(client, `done ${step}`);
    };
    for (const client of [wizard, guest]) await untilReceived(client, "Welcome to TinyMUX");
    await type(guest, "create ada sesame99");
    await type(
      wizard,
      "connect wizard potrzebie",
      "@teleport loc(*ada)",
      "@set *ada=ansi",
      "@create turret",
      "drop turret",
    );
    await type(wizard, "@set turret=!no_command", "&FIRE turret=$%control generic.fire *:@pemit %#=Bang %0!");
    await type(guest, "think [terminfo(me)]");
    await type(
      wizard,
      "@pemit *ada=[ansi(hr,red)] é你🙂",
      "@pemit *ada=\\%\\%controlDef ssiiii\\%0ageneric.fire\\%0afire\\%0a7\\%0a0\\%0a1\\%0a0",
    );
    await type(guest, "@emit %%bye", "@emit \\%\\%primary s\\%0azstar://evil/", "say x\n@emit forged");
    guest.control("generic.fire", 5);
    await untilReceived(guest, "Bang 1!");
    await type(wizard, "&ASK me=@pemit *ada=Hello %0", "@program *ada=me/ASK:Who goes there?");
    await untilReceived(guest, "> ");
    guest.chat("a friend");
    await untilReceived(guest, "Hello a friend");

    expect(chatOf(guest)).toEqual(expect.arrayContaining(["ZSTAR telnet unicode", "red é你🙂"]));
    expect(chatOf(wizard)).toContain("ada says, “x @emit forged”");
    expect(new Set(outline(wizard.received))).toEqual(new Set(["chatMSG"]));
    expect([...chatOf(guest), ...chatOf(wizard)].join("")).not.toMatch(/[\p{Cc}\ufffd]/u);
    await via.logged('dropped "primary"');

    const bob = await joinAt((await launchWith(mudProxy, url, {})).url);
    await untilReceived(bob, "Welcome to TinyMUX");
    await type(bob, "create bob ses%%ame99");
    await type(guest, "@emit \\%\\%hudText is\\%0a1\\%0ax", "@emit a%r[chr(37)][chr(37)]hudRemove i[chr(37)]0a1");
    await untilReceived(bob, "%%hudRemove i%0a1");
    expect(chatOf(bob)).toContain("%%hudText is%0a1%0ax");
    expect(new Set(outline(bob.received))).toEqual(new Set(["chatMSG"]));
    guest.chat("QUIT");
    expect((await guest.closed).reason).toBe("the MUD has closed the connection");
  },
);
