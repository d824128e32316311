import { expect, test } from "vitest";
import { copyState } from "zstar";
import { createTestServer } from "zstar/testing";
import { plan } from "./bot.fixture.ts";
import { CONTROLS } from "./controls.ts";
import { MESH } from "./meshes.ts";
import { randomBelow } from "./rules/random.ts";
import tetris, { createTetris } from "./tetris.ts";

const TICK_MS = 20;
const KEYS = { left: ["generic.turn.x", -1], right: ["generic.turn.x", 1], turn: ["generic.thrust", 1] };

const hud = ({ scene }) =>
  scene
    .ids("hud")
    .map((id) => scene.get("hud", id, "content"))
    .flatMap(({ name, values }) => (name === "hudText" ? [values[1]] : []));

async function start(...names) {
  const server = createTestServer(createTetris({ seed: 7 }));
  const clients = [];
  for (const name of names) clients.push(await server.join({ name }));
  clients[0].control("generic.fire", 1);
  await server.advance(1900);
  return [server, ...clients];
}

/** Plays as a bot would, from the state alone. */
async function playPieces(server, client, count) {
  for (let played = 0; played < count; played++) {
    const { well, piece } = client.state.boards[0];
    for (const action of plan(well, piece)) {
      client.control(...KEYS[action]);
      client.control(KEYS[action][0], 0);
    }
    client.control("generic.fire", 1);
    await server.advance(340);
  }
}

async function topOut(server, client) {
  for (let count = 0; count < 16; count++) client.control("generic.fire", 1);
  await server.advance(1100);
}

/** The cells of the cubes that hang on rows of the well whose left edge is at `left`. */
function drawnStack({ scene }, left) {
  return scene.objects().flatMap(({ mesh, parent, position }) => {
    const row = scene.object(parent);
    const isInWell = mesh === MESH.cube && row && scene.object(row.parent)?.position[0] === left;
    return isInWell ? [`${position[0] - 0.5},${row.position[1] - 0.5}`] : [];
  });
}
const stackOf = ({ well }) =>
  well.flatMap((row, y) => [...row].flatMap((mark, x) => (mark === "." ? [] : `${x},${y}`)));

test("a solo player is told what to do at each step", async () => {
  const server = createTestServer(tetris);
  const ada = await server.join({ name: "ada" });
  await server.advance(TICK_MS);
  expect(hud(ada)).toContain("Press Space to start");
  ada.control("generic.fire", 1);
  await server.advance(1900);
  ada.control("tetris.pause", 1);
  await server.advance(TICK_MS);
  expect(hud(ada)).toContain("Press P to go on");
  ada.control("tetris.pause", 1);
  await server.advance(1900);
  expect(hud(ada)).not.toContain("PAUSED");
  await topOut(server, ada);
  expect(hud(ada)).toEqual(expect.arrayContaining(["GAME OVER", "Press Space to play again"]));
});

test("so are a newcomer, a watcher, a winner and a loser", async () => {
  const [server, ada] = await start("ada");
  const [bob, cy] = [await server.join({ name: "bob" }), await server.join({ name: "cy" })];
  await server.advance(TICK_MS);
  expect(hud(ada)).toContain("bob is waiting: R starts a match");
  expect(hud(bob)).toContain("You play ada after this game");
  expect(hud(cy)).toContain("Press Space to join the line");
  ada.control("tetris.restart", 1);
  cy.control("generic.fire", 1);
  await server.advance(1900);
  expect(hud(cy)).toContain("You play next");
  await topOut(server, ada);
  expect(hud(ada)).toEqual(expect.arrayContaining(["YOU LOSE", "Press Space to join the line"]));
  expect(hud(bob)).toEqual(expect.arrayContaining(["YOU WIN", "Press Space to play cy"]));
  expect(hud(cy)).toEqual(expect.arrayContaining(["bob WINS", "Press Space to play bob"]));
});

test("a tap within one tick moves once, and a held key repeats after its delay", async () => {
  const [server, ada] = await start("ada");
  const { x } = ada.state.boards[0].piece;
  const moved = async (ms) => {
    await server.advance(ms);
    return ada.state.boards[0].piece.x - x;
  };
  ada.control("generic.turn.x", -1);
  ada.control("generic.turn.x", 0);
  expect(await moved(500)).toBe(-1);
  ada.control("generic.turn.x", 1);
  expect([await moved(180), await moved(20), await moved(40)]).toEqual([0, 1, 2]);
});

test("the scene follows the state through clears and garbage, also for a late watcher", async () => {
  const [server, ada, bob] = await start("ada", "bob");
  for (let count = 0; count < 100 && ada.state.boards[1].incoming === 0; count++) await playPieces(server, ada, 1);
  bob.control("generic.fire", 1);
  await server.advance(1000);
  const { boards } = ada.state;
  expect(boards[0].lines).toBeGreaterThan(0);
  expect(boards[1].well[0]).toEqual(expect.stringContaining("#"));
  for (const client of [ada, await server.join()]) {
    expect(drawnStack(client, -15).sort()).toEqual(stackOf(boards[0]).sort());
    expect(drawnStack(client, 5).sort()).toEqual(stackOf(boards[1]).sort());
  }
});

test("a seed and the inputs decide a game, and without a seed rooms differ", { tags: ["slow"] }, async () => {
  const run = async () => {
    const [server, ada] = await start("ada");
    await playPieces(server, ada, 30);
    return [copyState(ada.state), ada.received];
  };
  expect(await run()).toEqual(await run());
  const server = createTestServer(tetris);
  expect(server.room("a").state.secret.random).not.toEqual(server.room("b").state.secret.random);
});

test("the state has the boards and no secrets", async () => {
  const [, ada] = await start("ada");
  expect(ada.state.boards[0]).toMatchObject({ name: "ada", well: [], score: 0, piece: { turns: 0 } });
  expect(JSON.stringify(ada.state)).not.toMatch(/secret|seed|bag/);
});

test("only changes are sent, and a restart leaves nothing behind", async () => {
  const [server, ada] = await start("ada");
  const objects = ada.scene.objects().length;
  ada.received.length = 0;
  await server.advance(500);
  expect(ada.received).toEqual([]);
  await server.advance(500);
  expect(ada.valuesOf("objectMove")).toHaveLength(4);
  await playPieces(server, ada, 12);
  ada.control("tetris.hold", 1);
  await server.advance(TICK_MS);
  ada.control("tetris.restart", 1);
  await server.advance(1900);
  expect(ada.scene.objects()).toHaveLength(objects);
});

test("a broken connection pauses a match and lets go of the keys, and staying away loses it", async () => {
  const [server, ada, bob] = await start("ada", "bob");
  ada.control("generic.turn.x", 1);
  await server.advance(TICK_MS);
  const { x } = bob.state.boards[0].piece;
  ada.drop(2000);
  await server.advance(1000);
  expect(hud(bob)).toContain("ada lost the connection (30)");
  await server.advance(9000);
  ada.control("tetris.pause", 1);
  await server.advance(2500);
  expect([bob.state.phase, bob.state.boards[0].piece.x]).toEqual(["playing", x]);
  ada.drop(100_000);
  await server.advance(31_000);
  expect(hud(bob)).toEqual(expect.arrayContaining(["YOU WIN", "ada has left"]));
});

test("chat works, whatever people press and however they come and go", { tags: ["slow"] }, async () => {
  const [server, ...clients] = await start("ada", "bob", "😀".repeat(64));
  const random = { seed: 1 };
  const names = [...Object.keys(CONTROLS), ...new Array(10).fill("generic.fire")];
  const phases = new Set();
  for (let step = 0; step < 1500; step++) {
    const index = randomBelow(random, clients.length);
    clients[index].control(names[randomBelow(random, names.length)], randomBelow(random, 7) - 3);
    if (randomBelow(random, 150) === 0) {
      await clients[index].close();
      clients[index] = await server.join();
    }
    await server.advance(TICK_MS * randomBelow(random, 5));
    phases.add(server.room().state.phase);
  }
  expect([...phases]).toEqual(expect.arrayContaining(["countdown", "playing", "paused", "over"]));
  const eve = await server.join({ name: "eve" });
  eve.chat("gg");
  await server.settle();
  expect(clients[0].valuesOf("chatMSG")).toEqual([["eve: gg", 0]]);
  expect(clients[0].state).toEqual(eve.state);
});

test("a game goes on after a crash, with the same stack and the same pieces to come", async () => {
  const outcome = async (crashes) => {
    const server = createTestServer(createTetris({ seed: 7 }), { durable: true });
    const ada = await server.join({ name: "ada" });
    ada.control("generic.fire", 1);
    await server.advance(1900);
    await playPieces(server, ada, 3);
    ada.control("tetris.pause", 1);
    await server.advance(TICK_MS);
    if (crashes) await server.restart();
    await server.advance(1000);
    ada.control("tetris.pause", 1);
    await server.advance(1900);
    await playPieces(server, ada, 8);
    return [copyState(ada.state), drawnStack(ada, -5).sort(), hud(ada).sort()];
  };
  expect(await outcome(true)).toEqual(await outcome(false));
});

test("the five best solo scores, finished or left, are shown in every room after a restart", async () => {
  const server = createTestServer(createTetris({ seed: 7 }), { durable: true });
  for (const [name, score] of ["a1", "b6", "c2", "d3", "e4", "f5", "b3"]) {
    const client = await server.join({ name });
    client.control("generic.fire", 1);
    await server.advance(TICK_MS);
    Object.assign(server.room().state.boards[0], { score: 100 * score, hasLost: score > 3 });
    await server.advance(TICK_MS);
    await client.close();
  }
  await server.restart();
  const ada = await server.join({ room: "other" });
  await server.advance(TICK_MS);
  const rows = hud(ada).filter((text) => /^\d \w/.test(text));
  expect(rows.map((row) => row.replace(/ +/g, " "))).toEqual(["1 b 600", "2 f 500", "3 e 400", "4 d 300", "5 c 200"]);
});
