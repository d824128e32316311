// @module-tag slow
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bareServer, untilReceived } from "../sdk/proxy/proxy.fixture.ts";
import { chatOf, joinAt, outline, scratchFolder, start } from "../sdk/sdk.fixture.ts";
import { launchZstar, zstar, zstarListening } from "./cli.fixture.ts";

const GAME = /^```sh\n(# guess\.sh.*?)^```$/ms.exec(
  readFileSync(new URL("../docs/guides/hosting.md", import.meta.url), "utf8"),
)[1];

test("the manual's shell game is played by a text client, a binary UDP client and a late joiner", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "guess.sh"), GAME);
  expect(GAME.trimEnd().split("\n").length).toBeLessThanOrEqual(30);
  const hosted = await zstarListening(["host"], ["--", "sh", "guess.sh"], { cwd });
  const ada = await joinAt(hosted.url, { name: "ada" });
  const bob = await joinAt(`zstar+bin+udp://127.0.0.1:${hosted.port}/`, { name: '$(id) "b\\ob"' });
  const bobsName = "$(id) 'bob'";
  let turn = 0;
  const say = async (client, ...lines) => {
    for (const line of [...lines, `turn ${++turn}.`]) client.chat(line);
    for (const each of [ada, bob]) await untilReceived(each, `turn ${turn}.`);
  };
  const rangeOf = ({ scene }) => scene.get("hud", 1, "content").values[1].match(/\d+/g).map(Number);

  const hostile = [
    "x\n\n0 0 primary s",
    "$(id)",
    "%%bye",
    "x\\n\\n0 0 primary s",
    "`id`;*",
    "%s%n",
    '"',
    " -n ",
    "",
    "08",
    "1+1",
  ];
  await say(bob, ...hostile);
  expect(chatOf(ada).slice(2, -1)).toEqual(hostile.map((text) => `${bobsName}: ${text}`));

  const hasWinner = () => chatOf(ada).some((line) => line.includes(" wins with "));
  for (let guesses = 0; !hasWinner(); guesses++) {
    expect(guesses).toBeLessThan(7);
    const [low, high] = rangeOf(ada);
    await say(guesses % 2 ? ada : bob, `${(low + high) >> 1}`);
    const late = await joinAt(`ws://127.0.0.1:${hosted.port}/`, { name: "late" });
    expect([rangeOf(late), rangeOf(bob)]).toEqual([rangeOf(ada), rangeOf(ada)]);
    await late.close();
  }
  await say(ada);
  expect(rangeOf(ada)).toEqual([1, 100]);
  expect(chatOf(ada)).toContain("late has left");
  expect(chatOf(bob)).toEqual(chatOf(ada).slice(-chatOf(bob).length));
  expect(outline([...ada.received, ...bob.received]).filter((name) => !GAME.includes(` ${name} `))).toEqual([]);

  hosted.kill("SIGINT");
  expect([(await bob.closed).reason, (await hosted.done).status]).toEqual(["the host is stopping", 0]);
  expect((await hosted.done).stderr).not.toMatch(/warn|guess\.sh/);
});

test("the manual's shell game is the one in servers/", () => {
  expect(GAME).toBe(readFileSync(new URL("../servers/sh-guess/guess.sh", import.meta.url), "utf8"));
});

test("host passes on standard error and the program's flags, and fails when the program exits", async () => {
  const hosted = await zstarListening(["host"], ["sh", "-c", 'echo "oops $0" >&2; echo junk; read -r _', "--port"]);
  await zstar(["send", hosted.url, "ping"]);
  const { status, stderr } = await hosted.done;
  expect(status).toBe(1);
  for (const part of ["oops --port\n", 'line 1: "junk" is not a header', "zstar: the program exited with status 0\n"])
    expect(stderr).toContain(part);
});

test.each([["SIGHUP"], ["SIGTERM", "SIGINT"]])(
  "after %s %s no process of a stubborn program is left",
  async (first, second) => {
    const hosted = await zstarListening(["host"], ["sh", "-c", "trap '' TERM; sleep 600 & wait"]);
    const client = await joinAt(hosted.url);
    hosted.kill(first);
    await client.closed;
    if (second) hosted.kill(second);
    // The program and its child hold the host's standard error, which closes only when they are gone.
    expect((await hosted.done).status).toBeOneOf(second ? [0, 130] : [0]);
  },
);

test("serve, a gathering proxy, record and replay work in a row, over UDP", async () => {
  const cwd = scratchFolder();
  const env = { ZSTAR_GATHER_TOKEN: "a-secret" };
  const udp = ({ port }) => `zstar+bin+udp://127.0.0.1:${port}/`;
  const server = await zstarListening(["serve", "clock"], [], { env });
  const proxy = await zstarListening(["proxy", udp(server), "--gather", "--delay", "1ms", "--loss", "0%"], [], { env });
  const recorder = await zstarListening(["record", udp(proxy), "game.zstar"], [], { cwd });
  expect((await zstar(["emit", udp(recorder), "0 0 chatMSG si\\nhi\\n0\\n\\n", "--name", "ada"])).stdout).toContain(
    "ada: hi",
  );
  recorder.kill("SIGTERM");
  expect((await recorder.done).status).toBe(0);

  const played = await zstar(["replay", "game.zstar", udp(server), "--speed", "max"], "", { cwd });
  expect(played).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("1 0 chatMSG si\nada: hi\n") });
  const served = await zstarListening(["replay", "game.zstar", "--speed", "10x"], [], { cwd });
  expect((await zstar(["send", udp(served), "ping", "--wait", "50"])).stdout).toMatch(
    /ada: hi.*the capture has ended/s,
  );

  const watching = launchZstar(["record", "--watch", udp(server), "watched.zstar"], { cwd });
  await watching.until("recording to watched.zstar");
  watching.kill("SIGINT");
  expect((await watching.done).status).toBe(0);
  expect(readFileSync(join(cwd, "watched.zstar"), "utf8")).toMatch(/olleh.*1 0 closed d/s);
  expect(await zstar(["connect", udp(server)], "hello\n")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(": hello"),
  });
});

test("mud-proxy takes its charset and its secret", async () => {
  const mud = await bareServer();
  const proxy = await zstarListening(["mud-proxy", `telnet://127.0.0.1:${mud.port}`, "--charset", "latin1"], [], {
    env: { ZSTAR_MUD_SECRET: "12345678" },
  });
  const client = await joinAt(proxy.url);
  (await mud.next()).write("12345678bye s%0a\xe9\n", "latin1");
  expect((await client.closed).reason).toBe("é");
});

test("connect sends a MUD empty lines, and can wait for its replies", async () => {
  const mud = await bareServer();
  const proxy = await zstarListening(["mud-proxy", `telnet://127.0.0.1:${mud.port}`], []);
  const playing = zstar(["connect", proxy.url, "--wait", "50"], "a\n\nb\n");
  const socket = await mud.next();
  await socket.until(() => socket.bytes.includes("b\r\n"));
  socket.end("goodbye\r\n");
  expect([`${socket.bytes}`, (await playing).stdout]).toEqual(["a\r\n\r\nb\r\n", expect.stringContaining("goodbye")]);
});

test.each([
  [["host"], 2, "missing required argument"],
  [["host", "--port", "0", "--", "no-such-program"], 1, "cannot start no-such-program: there is no such program"],
  [["host", "--port", "0", "--unreliable", "bye", "cat"], 2, "cannot be unreliable"],
  [["proxy", "localhost", "--port", "0"], 2, "is not a z* URL"],
  [["proxy", "URL", "--loss", "5"], 2, "as 5%"],
  [["proxy", "URL", "--delay", "1s"], 2, "milliseconds"],
  [["proxy", "URL", "--gather-token", "x"], 2, "--gather-token goes with --gather"],
  [["proxy", "URL", "--gather", "--port", "0"], 1, "takes no gathered link"],
  [["mud-proxy", "telnet://localhost", "--charset", "ebcdic"], 2, "is not a character set"],
  [["record", "URL", "/no/such/folder", "--port", "0"], 1, "cannot write /no/such/folder"],
  [["record", "URL", "x", "--name", "ada"], 2, "--name goes with --watch"],
  [["record", "URL", "x", "--watch", "--no-udp"], 2, "--no-udp is for listening"],
  [["replay", "x", "URL", "--origin", "*"], 2, "--origin is for listening"],
  [["mud", "--data", "/no/such/folder"], 2, "holds no character yet"],
  [["replay", "no-such-file", "URL"], 1, "cannot read no-such-file"],
  [["replay", "x", "URL", "--port", "1"], 2, "leave out the URL"],
  [["replay", "x", "--speed", "0"], 2, "above 0, or max"],
])("%j fails with status %i", async (args, status, cause) => {
  const { url } = await start();
  const result = await zstar(args.map((word) => word.replace("URL", url)));
  expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(cause) });
  expect(result.stderr).not.toMatch(/\n\s+at /);
});
