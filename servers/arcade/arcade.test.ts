import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createTestServer } from "zstar/testing";
import { joinAt, start } from "../../sdk/sdk.fixture.ts";
import { BUNDLED, createArcade, readConfig } from "./arcade.ts";

const PONG = { name: "pong", url: "zstar+unix:///pong" };

test("keys and words send a player on, round the row", async () => {
  const server = createTestServer(createArcade({ servers: [PONG] }));
  const client = await server.join();
  client.control("generic.fire", 1);
  client.control("generic.turn.x", -1);
  client.control("generic.fire", 1);
  for (const line of ["Play Tank ", "tank", "play chess"]) client.chat(line);
  await server.settle();
  expect(client.valuesOf("primary").flat()).toEqual(["?room=tetris", PONG.url, "?room=tank"]);
});

test("it counts the players of its own games in all their rooms", async () => {
  const server = createTestServer(createArcade());
  const [client, ...players] = await Promise.all(
    ["main", "tank", "tank/2", "clock"].map((room) => server.join({ room })),
  );
  await players[2].close();
  await server.advance(1100);
  expect(client.state.games.map(({ name, players }) => `${name} ${players}`)).toEqual([
    "tetris 0",
    "tank 2",
    "snowman 0",
    "arena 0",
    "walk 0",
    "clock 0",
  ]);
  expect(client.scene.messages().map(({ values }) => values[1])).toContain("2 playing");
});

test("after a crash it keeps a player's choice, counts those who come back, and lists the new configuration", async () => {
  const server = createTestServer(createArcade(), { durable: true });
  const [client, player] = [await server.join(), await server.join({ room: "clock" })];
  const counts = () => client.state.games.map(({ players }) => players);
  client.control("generic.turn.x", 1);
  await server.settle();
  await server.restart(createArcade({ servers: [PONG] }));
  await server.advance(3000);
  expect(counts()).toEqual([0, 0, 0, 0, 0, 1, "unknown"]);
  expect(client.scene.messages().map(({ values }) => values[1])).toContain(BUNDLED[1].description);
  await player.close();
  await server.advance(1000);
  expect(counts()).toEqual([0, 0, 0, 0, 0, 0, "unknown"]);
});

test("it asks other servers for their players, and tells one that is down from one that does not say", async () => {
  const [other, gone] = [await start(), await start()];
  await joinAt(other.url);
  const mute = createServer((socket) => socket.resume().end("0 0 olleh\n\n"));
  await once(mute.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void mute.close());
  const urls = [other.url, `zstar://127.0.0.1:${mute.address().port}/`, gone.url];
  const arcade = await start(createArcade({ servers: urls.map((url) => ({ name: "g", url })) }, []));
  await gone.close();
  const client = await joinAt(arcade.url);
  await expect
    .poll(() => client.state.games.map(({ players }) => players), { timeout: 30_000 })
    .toEqual([1, "unknown", "down"]);
});

test.each([
  ["[]", "must have the form"],
  ["{\0}\0", "save it as UTF-8"],
  ['{ "server": [] }', "must have the form"],
  ['{ "servers": [{ "url": "zstar://a/" }] }', "server 1 needs a name"],
  ['{ "servers": [{ "name": "a", "url": "a:7777" }] }', "server 1 needs a url such as"],
  ['{ "servers": [{ "name": "a", "URL": "zstar://a/" }] }', 'server 1 has "URL"'],
  ['{ "servers": [null] }', "server 1 needs a name"],
])("the configuration %s is refused", (text, cause) => {
  expect(() => readConfig(text)).toThrow(cause);
});
