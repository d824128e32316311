import { expect, test } from "vitest";
import { copyState } from "zstar";
import { createTestServer } from "zstar/testing";
import { messages } from "./messages.ts";
import { BASES } from "./rules/field.ts";
import { FLAG_IDS } from "./rules/world.ts";
import { createSnowman } from "./snowman.ts";
import { MESH } from "./view/meshes.ts";

const TICK_MS = 50;

const hudOf = ({ scene }) => scene.ids("hud").map((id) => scene.get("hud", id, "content").values[1]);
const newsOf = ({ received }) => received.map(({ name }) => name).filter((name) => name in messages);
const bodiesOf = ({ scene }) => scene.objects().filter(({ mesh }) => mesh === MESH.body);

/** Four people, so that no bot interferes. Ada and Cy are red. */
async function started(options) {
  const server = createTestServer(createSnowman({ seed: 1 }), options);
  const clients = [];
  for (const name of ["ada", "bob", "cy", "di"]) clients.push(await server.join({ name }));
  for (const client of clients) client.send("READY");
  await server.advance(3000 + TICK_MS);
  for (const client of clients) client.received.length = 0;
  const place = (name, point) =>
    Object.assign(
      server.room().state.snowmen.find((snowman) => snowman.name === name),
      point,
    );
  const [ada, bob, cy] = clients;
  return { server, place, ada, bob, cy };
}

test("a client is briefed, says that it is ready, and walks", async () => {
  const server = createTestServer(createSnowman({ seed: 1 }));
  const ada = await server.join({ name: "ada" });
  expect(newsOf(ada)).toEqual(["NEWGAME", ...new Array(8).fill("ADDMOB"), "READY"]);
  const [[id]] = ada.valuesOf("NEWGAME");
  expect(ada.valuesOf("ADDMOB")).toContainEqual([id, -13, 7, "snowman", "red", "ada"]);
  ada.send("READY");
  await server.advance(3000 + TICK_MS);
  expect(newsOf(ada).at(-1)).toBe("STARTGAME");
  ada.send("MOVEME", -13, 7, -10, 7);
  await server.advance(500);
  expect(ada.valuesOf("MOVEMOB")).toContainEqual([id, -13, 7, -10, 7]);
  expect(ada.state.snowmen[0]).toMatchObject({ x: -10, y: 7 });
});

test.each([
  ["MOVEME", 13, 0, 0, 5],
  ["ATTACK", 9, 13, 0],
  ["GETFLAG", FLAG_IDS.blue, 13, 0],
  ["SCORE", 13, 0],
])("%s from a false position gets STOPMOB with the true one", async (...message) => {
  const { server, ada } = await started();
  ada.send(...message);
  await server.settle();
  expect([newsOf(ada), ada.valuesOf("STOPMOB")]).toEqual([["STOPMOB"], [[ada.state.snowmen[0].id, -13, 7]]]);
});

test("when two players grab one flag at the same instant, exactly one holds it", async () => {
  const { server, place, ada, bob, cy } = await started();
  const ids = ["ada", "cy"].map((name) => place(name, BASES.blue).id);
  for (const client of [ada, cy]) client.send("GETFLAG", FLAG_IDS.blue, 13, 0);
  await server.settle();
  const { holder } = server.room().state.flags.blue;
  expect(ids).toContain(holder);
  for (const client of [ada, bob, cy]) {
    expect([client.valuesOf("ATTACHOBJ"), client.state.flags.blue.holder]).toEqual([[[FLAG_IDS.blue, holder]], holder]);
  }
});

test("keys alone take the flag and bring it home, round the trees", async () => {
  const { server, place, ada, bob } = await started();
  const me = place("ada", { x: 5, y: 0 });
  ada.control("generic.turn.x", 1);
  await server.advance(1500);
  expect(hudOf(ada)).toContain("Run home to the red circle!");
  expect(hudOf(bob)).toContain("Pelt the thief of your flag!");
  ada.control("generic.turn.x", -1);
  await server.advance(5000);
  expect(hudOf(bob)).toEqual(expect.arrayContaining(["RED 1", "ada scores!"]));
  ada.control("generic.turn.x", 0);
  await server.advance(TICK_MS);
  expect(me.target).toBeNull();
});

test("a held key throws until the rival falls, and the snow is cleared away", async () => {
  const { server, place, ada, bob } = await started();
  const objects = ada.scene.objects().length;
  place("bob", { x: -9, y: 7 });
  ada.control("generic.fire", 1);
  await server.advance(3500);
  expect(hudOf(bob)).toContain("Flattened! Back in 5");
  ada.control("generic.fire", 0);
  await server.advance(5000);
  expect([bob.valuesOf("RESPAWN").length, ada.scene.objects().length]).toEqual([1, objects]);
});

test("a fifth player watches, and takes over from one who leaves", async () => {
  const { server, place, ada, bob } = await started();
  const { id } = place("ada", BASES.blue);
  ada.send("GETFLAG", FLAG_IDS.blue, 13, 0);
  await server.settle();
  const eve = await server.join({ name: "eve" });
  eve.send("SCORE", 0, 0);
  expect(eve.valuesOf("NEWGAME")).toEqual([[0, "clearing"]]);
  expect([eve.valuesOf("ATTACHOBJ"), newsOf(eve).at(-1)]).toEqual([[[FLAG_IDS.blue, id]], "STARTGAME"]);
  await ada.close();
  await server.advance(TICK_MS);
  expect([bob.valuesOf("REMOVEMOB"), bob.valuesOf("ADDMOB")[0].at(-1)]).toEqual([[[id]], "eve"]);
  expect([eve.valuesOf("NEWGAME")[1][0], bodiesOf(eve).length]).toEqual([bob.valuesOf("ADDMOB")[0][0], 4]);
});

test("a bot stands in for a player who is away, who is briefed anew on its return", async () => {
  const { server, ada, bob } = await started();
  ada.drop(2000);
  await server.advance(1500);
  expect(bob.state.snowmen[0].x).toBeGreaterThan(-13);
  await server.advance(6000);
  expect(newsOf(ada)[0]).toBe("NEWGAME");
});

test("clients get nothing that foretells the game, and nothing while nothing happens", async () => {
  const server = createTestServer(createSnowman({ seed: 1 }));
  const ada = await server.join();
  await server.advance(TICK_MS);
  expect(JSON.stringify(ada.state)).not.toMatch(/seed|plan/);
  ada.received.length = 0;
  await server.advance(5000);
  expect(ada.received).toEqual([]);
});

test("the same seed and inputs give the same game", { tags: ["slow"] }, async () => {
  const outcome = async (seed) => {
    const server = createTestServer(createSnowman({ seed }));
    const ada = await server.join();
    ada.control("generic.fire", 1);
    await server.advance(12_000);
    return [copyState(ada.state), ada.received];
  };
  const first = await outcome(7);
  expect(await outcome(7)).toEqual(first);
  expect((await outcome(8))[0]).not.toEqual(first[0]);
});

test("a game goes on after a crash, with its flag still held, and the win is kept by name", async () => {
  const { server, place, ada } = await started({ durable: true });
  const { id } = place("ada", BASES.blue);
  server.room().state.captures.red = 2;
  ada.send("GETFLAG", FLAG_IDS.blue, 13, 0);
  await server.advance(TICK_MS);
  const objects = ada.scene.objects().length;
  ada.received.length = 0;
  await server.restart();
  await server.advance(1000);
  expect([ada.valuesOf("NEWGAME"), ada.valuesOf("ATTACHOBJ")]).toEqual([[[id, "clearing"]], [[FLAG_IDS.blue, id]]]);
  expect([ada.scene.objects().length, hudOf(ada)]).toEqual([objects, expect.arrayContaining(["RED 2"])]);

  place("ada", BASES.red);
  ada.send("SCORE", -13, 0);
  await server.advance(TICK_MS);
  expect([ada.valuesOf("ENDGAME"), hudOf(ada)]).toEqual([[["red"]], expect.arrayContaining(["YOU WIN"])]);
  await server.restart();
  const others = [await server.join({ name: "ada", room: "b" }), await server.join({ name: "bob", room: "b" })];
  await server.advance(7500);
  expect([ada, ...others].map((client) => hudOf(client).find((text) => /wins/.test(text)))).toEqual(
    [1, 1, 0].map((wins) => `Your wins: ${wins}`),
  );
  expect([newsOf(ada).at(-1), ada.state.phase, ada.state.captures.red]).toEqual(["READY", "waiting", 0]);
});

test("the queue's players get their seats' teams, in whatever order they come, and bots get the rest", async () => {
  const server = createTestServer(createSnowman({ seed: 1 }));
  const waiting = [];
  for (const name of ["ada", "bob", "cy"]) waiting.push(await server.join({ name, room: "duel" }));
  await server.advance(10_500);
  const rooms = waiting.map((client) => new URLSearchParams(client.valuesOf("primary")[0][0]).get("room"));
  const players = [];
  for (const room of rooms.toReversed()) players.push(await server.join({ room }));
  await server.advance(TICK_MS);
  const { seats } = [...server.rooms.values()].find(({ match }) => match !== undefined).match;
  expect(players[0].state.snowmen.map(({ name, team }) => [name, team])).toEqual(
    seats.map(({ name, team }) => [name || "Slush", ["red", "blue"][team]]),
  );
});
