// @module-tag slow
import { once } from "node:events";
import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { decode } from "../protocol/index.ts";
import { exchangeRaw, findProgram, joinAt, outline, scratchFolder, selfSigned, start } from "../sdk/sdk.fixture.ts";
import { launch, zstar, zstarServe } from "./cli.fixture.ts";

const nc = findProgram("nc.openbsd");

function moduleWith(source, name = "game.mjs") {
  const file = join(scratchFolder(), name);
  writeFileSync(file, source);
  return file;
}

test.skipIf(nc === undefined)(
  "the original's chat message through nc, if that is installed, gets the clock",
  async () => {
    const child = launch(nc, ["-N", "127.0.0.1", `${(await zstarServe(["clock"])).port}`]);
    child.stdin.end("0 0 chatMSG si\nhi\n0\n\n");
    const messages = decode("text", (await child.done).bytes);
    expect(messages[0]).toMatchObject({ name: "olleh", values: ["clock", expect.arrayContaining(["version=1"])] });
    expect(messages.filter(({ name }) => name === "object")).toHaveLength(8);
    expect(messages.filter(({ name }) => name === "chatMSG").map(({ values }) => values)).toEqual([["guest1: hi", 0]]);
  },
);

test.each(["SIGINT", "SIGTERM"])("%s says bye and stops cleanly, whatever timers the game has", async (signal) => {
  const server = await zstarServe([moduleWith('setInterval(() => {}, 1000); export default { name: "mine" };')]);
  expect(server.firstLine).toMatch(/^listening on zstar:\/\/127\.0\.0\.1:\d+\/$/);
  const ada = await joinAt(server.url);
  server.kill(signal);
  expect([ada.server.name, await ada.closed]).toEqual([
    "mine",
    { by: "peer", code: "bye", reason: "the server is stopping" },
  ]);
  expect(await server.done).toMatchObject({ status: 0, stdout: `${server.firstLine}\n` });
});

test("a player's text stays text in the log", async () => {
  const server = await zstarServe([
    moduleWith("export default { name: 'g', on: { chatMSG(room, player, text) { throw new Error(text); } } };"),
  ]);
  const text = '"%c\\u001b[2J\\nforged"';
  await exchangeRaw(server.port, `0 0 chatMSG si\n${text}\n0\n\n0 0 bye s\n${text}\n\n`);
  server.kill();
  const { stderr } = await server.done;
  expect(stderr).toContain("Error: %c\\u001b[2J\n  | forged");
  expect(stderr).not.toMatch(/[^\n -~]|^forged/m);
});

test("a server writes a decimal point under a German locale", async () => {
  const game = moduleWith(
    "export default { name: (1.5).toLocaleString(), onCreate: (room) => room.send('sky', [1.5, 0, 0]) };",
  );
  const { url } = await zstarServe([game], { env: { LC_ALL: "de_DE.UTF-8" } });
  const { stdout, stderr } = await zstar(["emit", "--unchecked", url, "0 0 ping f\\n1,5\\n\\n"]);
  expect(stdout).toMatch(/^0 0 olleh s\[\*s\n1,5\n.*0 0 sky \[3f\n1\.5\n/s);
  expect(stderr).toContain('"1,5" has a comma');
});

test.each([
  ["no default export", "export const game = {};", "has no default export"],
  ["no game", "export default 5;", "a game is an object with a name"],
  ["a syntax error", "export default {", "node --check"],
  [
    "a failing onCreate",
    "export default { name: 'g', onCreate() { throw new Error('no map'); } };",
    "no map .*game.mjs:1:\\d+",
  ],
  [
    "a failing async onCreate",
    "export default { name: 'g', async onCreate() { await 0; throw new Error('no map'); } };",
    "no map",
  ],
  ["CommonJS's marks", "export default { __esModule: true, default: { name: 'g' } };", "compiled to CommonJS"],
  ["a fault at the top", "\nexport default undefined.game;", "game.mjs:2:"],
])("a module with %s fails with its cause", async (_what, source, cause) => {
  const { status, stderr } = await zstar(["serve", moduleWith(source), "--port", "0"]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^zstar: .*${cause}.*\n$`, "m"))]);
});

test("its flags reach the server", async () => {
  const folder = scratchFolder();
  const tls = selfSigned();
  for (const part of ["cert", "key"]) writeFileSync(join(folder, part), tls[part]);
  const carriers = [
    "--unix",
    join(folder, "socket"),
    "--tls-cert",
    join(folder, "cert"),
    "--tls-key",
    join(folder, "key"),
  ];
  const limits = ["--max-rooms", "1", "--max-message", "65536", "--origin", "https://game.example"];
  const { url, port } = await zstarServe(["clock", ...carriers, ...limits]);

  expect((await joinAt(`zstar+unix://${folder}/socket`)).server.name).toBe("clock");
  expect((await joinAt(`zstar+tls://127.0.0.1:${port}/`, { tls: { ca: tls.cert } })).server.name).toBe("clock");
  await expect(joinAt(`${url}second`)).rejects.toThrow("no place for another room");
  expect(outline(await exchangeRaw(port, `0 0 ping s\n${"x".repeat(65536)}\n\n`))).toEqual(["too-large"]);
  const page = new WebSocket(`ws://127.0.0.1:${port}/`, { origin: "https://game.example" });
  await once(page, "open");
  page.terminate();

  const full = await zstarServe(["clock", "--max-connections", "1"]);
  await joinAt(full.url);
  await expect(joinAt(full.url)).rejects.toThrow("too many connections");
});

test("a port in use names the remedy", async () => {
  const result = await zstar(["serve", "clock", "--port", `${(await start()).port}`]);
  expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("--port") });
});

test.each([
  [[], 2, "Usage: zstar"],
  [["dance"], 2, "unknown command"],
  [["serve", "chess"], 2, "nor a bundled game (arcade, arena, cards, clock, snowman, tank, tetris, walk)"],
  [["serve", "walk", "--scale", "2"], 2, "goes with --model"],
  [["serve", "walk", "--model", "package.json"], 1, "cannot read package.json: its name ends in none of"],
  [["serve", "clock", "--config", "x.json"], 2, "goes with the game arcade"],
  [["serve", "arcade", "--config", "package.json"], 1, "cannot use package.json: it must have the form"],
  [["serve", "clock", "--assets", "nowhere"], 1, "cannot offer the assets in nowhere"],
  [["serve", "clock", "--port", "70000"], 2, "from 0 to 65535"],
  [["serve", "clock", "--origin", "example.org"], 2, "is not an origin"],
  [["serve", "clock", "--tls-key", "key.pem"], 2, "go together"],
  [["send", "localhost", "ping"], 2, "is not a z* URL"],
  [["send", "zstar+unix:///none", "ping", "--wait", "-1"], 2, "number of seconds"],
  [["send", "zstar+unix:///none", "ping", "i", "-x"], 2, "unknown option"],
  [["send", "zstar+unix:///none", "ping", "i", "1e21"], 1, "bad-value"],
  [["send", "zstar+unix:///none", "ping", "s", "a", "b"], 1, "in quotes"],
  [["send", "zstar+unix:///none", "ping"], 1, "is the server running?"],
  [["connect", "zstar+unix:///none"], 1, "is the server running?"],
  [["convert", "--from", "xml", "--to", "text"], 2, "Allowed choices"],
  [["convert", "--from", "text", "--to", "json", "missing.txt"], 1, "cannot read missing.txt: there is no such file"],
])("zstar %j exits %i with a cause and no stack", async (args, status, cause) => {
  const result = await zstar(args);
  expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(cause) });
  expect(result.stderr).not.toMatch(/\bat .*:\d+:\d+/);
});

test("a game runs on the copy of the package that it imports, as under a global command", async () => {
  const game = moduleWith(`import { field } from "zstar";
    export default { name: "own", state: () => ({ secret: 1, open: 2 }), shape: { secret: field.hidden() } };`);
  const copy = join(game, "../node_modules/zstar");
  for (const part of ["package.json", "dist/protocol", "dist/sdk"])
    cpSync(join(import.meta.dirname, "..", part), join(copy, part), { recursive: true });
  symlinkSync(join(import.meta.dirname, "../node_modules"), join(copy, "node_modules"));
  const client = await joinAt((await zstarServe([game])).url);
  await client.ping();
  expect(client.state).toEqual({ open: 2 });
});
