import { expect, test } from "vitest";
import { findProgram, lobby, start } from "../sdk/sdk.fixture.ts";
import { launch, MAIN, zstar } from "./cli.fixture.ts";

const script = findProgram("script");

test("piped lines run in order, and their replies are printed before it leaves", async () => {
  const server = await start();
  const result = await zstar(
    ["connect", server.url, "--name", "ada"],
    '\ufeffone\r\n!self two\r\n!zcmd "chatMSG si three 0"',
  );
  expect(result).toMatchObject({
    status: 0,
    stdout: `* joined lobby at ${server.url} as ada\nada: one\ntwo\nada: three\n`,
  });
});

test("a piped command that fails makes the status 1", async () => {
  expect(await zstar(["connect"], "hello\n")).toMatchObject({
    status: 1,
    stdout: "! not connected; !primary URL joins a server\n",
  });
});

test("the token goes to the first server only", async () => {
  const tokens = [];
  const game = { ...lobby, login: ({ token }) => tokens.push(token) > 0 };
  const [first, second] = [await start(game), await start(game)];
  await zstar(["connect", first.url, "--token", "secret"], `!primary ${second.url}\n`);
  expect(tokens).toEqual(["secret", undefined]);
});

test.skipIf(script === undefined || process.platform !== "linux")(
  "on a terminal, if script(1) is installed, bound keys work",
  async () => {
    const { url } = await start({
      name: "g",
      controls: { go: { description: "", max: 9 } },
      onControl: (room, _player, _name, value) => room.chat(`go is ${value}`),
    });
    const env = { NODE: process.execPath, MAIN, URL: url, NO_COLOR: "1", TERM: "xterm", SHELL: "/bin/sh" };
    const terminal = launch(script, ["-qec", 'stty cols 80; "$NODE" "$MAIN" connect "$URL"', "/dev/null"], { env });
    await terminal.until("Ctrl-D leaves");
    for (const [keys, answer] of [
      ["!keybind go set 1\r", "press the key"],
      ["\x1b[A", "up sets go to 1"],
      ["\x1b[A", "go is 1"],
      ["!keybind go set 2 w\r", "w sets go to 2"],
      ["wow\r", "guest1: wow"],
      ["\tw", "go is 2"],
    ]) {
      terminal.stdin.write(keys);
      await terminal.until(answer);
    }
    terminal.stdin.write("\x04");
    const { status, stdout } = await terminal.done;
    expect([status, stdout.match(/go is \d/g)]).toEqual([0, ["go is 1", "go is 2"]]);
    expect(stdout).not.toMatch(/\[\d+m/);
  },
);

test("a piped command runs on the server that the line before it has led to", async () => {
  const far = { name: "far", state: () => ({ place: "far" }) };
  const near = {
    name: "near",
    state: () => ({ place: "near" }),
    games: { far },
    on: { chatMSG: (_room, player) => player.send("primary", "?room=far") },
  };
  const { stdout } = await zstar(["connect", (await start(near)).url], "go\n!state\n");
  expect(stdout).toMatch(/joined far.*\n.*state.place = "far"/);
});

test.skipIf(script === undefined || process.platform !== "linux")(
  "on a terminal, a password is sent as typed, and neither the history nor a yank shows it",
  async () => {
    const heard = [];
    const chatMSG = (_room, player, text) => {
      player.send("chatEcho", heard.push(text) === 1 ? 0 : 1);
      player.chat(`line ${heard.length}`);
    };
    const { url } = await start({ name: "g", messages: { chatEcho: "i" }, on: { chatMSG } });
    const env = { NODE: process.execPath, MAIN, URL: url, TERM: "xterm", SHELL: "/bin/sh" };
    const terminal = launch(script, ["-qec", 'stty cols 80; "$NODE" "$MAIN" connect "$URL"', "/dev/null"], { env });
    await terminal.until("Ctrl-D leaves");
    for (const [index, keys] of ["ada\r", "plover\x15!plover\t7x\x7f \r", "\x1b[A\x19\r"].entries()) {
      terminal.stdin.write(keys);
      await terminal.until(`line ${index + 1}`);
    }
    terminal.stdin.write("\x04");
    expect((await terminal.done).stdout).not.toMatch(/plover|chatEcho/);
    expect(heard).toEqual(["ada", "!plover\t7 ", "ada"]);
  },
);
