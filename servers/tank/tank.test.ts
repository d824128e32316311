import { expect, test } from "vitest";
import { copyState } from "zstar";
import { createTestServer } from "zstar/testing";
import { CONTROLS } from "./controls.ts";
import { MESH } from "./meshes.ts";
import { SEATS } from "./seats.ts";
import { createTank } from "./tank.ts";
import { EAST, WEST } from "./world.fixture.ts";

const TICK_MS = 40;

const hudOf = ({ scene }) => scene.ids("hud").map((id) => scene.get("hud", id, "content").values[1]);
const shotsOf = ({ scene }) => scene.objects().filter(({ id }) => id > 0);
const thingsOf = ({ scene }, mesh) => scene.objects().filter((object) => object.mesh === mesh);

/** Ada and Bob, face to face along the top of the arena, once their shields are down. */
async function duel(options) {
  const server = createTestServer(createTank({ seed: 1, bots: 0 }), options);
  const [ada, bob] = [await server.join({ name: "ada" }), await server.join({ name: "bob" })];
  await server.advance(TICK_MS);
  const { tanks } = server.room().state;
  Object.assign(tanks.get(1), { x: -12, z: -9.5, heading: EAST });
  Object.assign(tanks.get(2), { x: 12, z: -9.5, heading: WEST });
  await server.advance(4000);
  ada.received.length = 0;
  return { server, ada, bob, tanks };
}

function tap(client, control, value = 1) {
  client.control(control, value);
  client.control(control, 0);
}

test("a kill shows in both players' state and HUD, and buys an upgrade", async () => {
  const { server, ada, bob } = await duel();
  ada.control("generic.fire", 1);
  await server.advance(2600);
  expect(bob.state.tanks.get(1)).toMatchObject({ name: "ada", kills: 1, money: 100 });
  expect(hudOf(ada)).toEqual(expect.arrayContaining(["ada 1", "bob 0", "You are GREEN", "You got bob! +$100"]));
  expect(hudOf(bob)).toEqual(expect.arrayContaining(["You are RED", "ada got you", "Back in 3"]));
  ada.control("combat.buy", 3);
  await server.advance(3000);
  expect(hudOf(ada)).toEqual(expect.arrayContaining(["$0", "3 gun $200"]));
  expect(hudOf(bob).join()).not.toContain("Back in");
});

test("clients get the tanks and the winner, and nothing that foretells the game", async () => {
  const { ada } = await duel();
  expect(Object.keys(ada.state)).toEqual(["tanks", "winner"]);
  expect(ada.state.tanks.get(1)).not.toHaveProperty("inner");
});

test("nothing is sent while nothing happens", async () => {
  const { server, ada } = await duel();
  await server.advance(5000);
  expect(ada.received).toEqual([]);
});

test("a press and release within one tick counts once, and the shell is sent once", async () => {
  const { server, ada, tanks } = await duel();
  tap(ada, "generic.fire");
  await server.advance(3000);
  expect([ada.valuesOf("objectLaunch").length, shotsOf(ada), tanks.get(2).health]).toEqual([1, [], 66]);
  tap(ada, "generic.turn.x", -1);
  await server.advance(1000);
  expect(tanks.get(1).heading).toBeCloseTo(EAST + 1.6);
});

test("a late joiner gets a shell from where it is now, and loses it when it bursts", async () => {
  const { server, ada } = await duel();
  tap(ada, "generic.fire");
  await server.advance(TICK_MS + 400);
  const late = await server.join();
  expect(shotsOf(late)[0].position[0] - shotsOf(ada)[0].position[0]).toBeCloseTo(24 * 0.4);
  await server.advance(1000);
  expect(shotsOf(late)).toEqual([]);
  expect([...server.room().players].at(-1).scene.object(1)).toBeUndefined();
});

test("a mortar lands on its owner's sight, which nobody else sees", async () => {
  const { server, ada, bob } = await duel();
  ada.control("combat.incline", 75);
  await server.advance(TICK_MS);
  const [sight, ...others] = thingsOf(ada, MESH.sight);
  expect([others, bob.scene.object(sight.id)]).toEqual([[], undefined]);
  ada.control("combat.mortar", 1);
  await server.advance(TICK_MS);
  const [, , [x], [speed], , seconds] = bob.valuesOf("objectLaunch")[0];
  expect(x + speed * seconds).toBeCloseTo(-12 - sight.position[2]);
});

test("a player who is away cannot be hurt, and comes back as it was, to no backlog of sounds", async () => {
  const { server, ada, bob, tanks } = await duel();
  bob.control("generic.thrust", 1);
  bob.drop(5000);
  ada.control("generic.fire", 1);
  await server.advance(3000);
  expect(ada.state.tanks.get(2)).toMatchObject({ away: true, health: 100, x: 12 });
  ada.control("generic.fire", 0);
  await server.advance(10_000);
  expect(tanks.get(2).away).toBe(false);
  expect(tanks.get(2).health).toEqual(100);
  expect(bob.valuesOf("soundAt")).toEqual([]);
});

test("a player past the last seat watches, and then takes over from one who leaves", async () => {
  const server = createTestServer(createTank({ seed: 1 }));
  const clients = [];
  for (let count = 0; count <= SEATS; count++) clients.push(await server.join());
  const watcher = clients.at(-1);
  watcher.control("combat.mortar", 1);
  await server.advance(200);
  expect(hudOf(watcher).join()).toContain("watching");
  await clients[0].close();
  await server.advance(200);
  expect(hudOf(watcher)).toContain("You are GREEN");
  expect([thingsOf(watcher, MESH.hull).length, thingsOf(watcher, MESH.sight).length]).toEqual([SEATS, 1]);
  expect(shotsOf(watcher)).toEqual([]);
});

test("after everyone has left a fight, the next player finds a new round and no litter", async () => {
  const server = createTestServer(createTank({ seed: 1 }));
  const ada = await server.join();
  await server.advance(1000);
  const atStart = ada.scene.objects().length;
  await server.advance(30_000);
  await ada.close();
  const bob = await server.join();
  await server.advance(2000);
  expect(Array.from(bob.state.tanks.values(), ({ kills }) => kills)).toEqual([0, 0, 0, 0]);
  expect(bob.scene.objects().filter(({ mesh }) => mesh !== MESH.disc)).toHaveLength(atStart);
});

test("the same seed and inputs give the same game", { tags: ["slow"] }, async () => {
  const outcome = async (seed) => {
    const server = createTestServer(createTank({ seed }));
    const ada = await server.join();
    ada.control("generic.thrust", 1);
    ada.control("generic.fire", 1);
    await server.advance(20_000);
    return [copyState(ada.state), ada.received];
  };
  const first = await outcome(7);
  expect(await outcome(7)).toEqual(first);
  expect((await outcome(8))[0]).not.toEqual(first[0]);
});

test("a long name is cut, wild values are harmless, and chat goes on", async () => {
  const server = createTestServer(createTank({ seed: 1 }));
  const eve = await server.join({ name: `e\n${"💣".repeat(60)}` });
  for (const value of [2 ** 31 - 1, 0, -(2 ** 31)]) {
    for (const control of Object.keys(CONTROLS)) eve.control(control, value);
    await server.advance(500);
  }
  eve.chat("hi");
  await server.settle();
  expect(hudOf(eve)).toContain("e💣💣💣💣💣💣 0");
  expect(eve.valuesOf("chatMSG")).toEqual([[expect.stringMatching(/: hi$/), 0]]);
});

test("a round goes on after a crash, with its shell in the air, and money is kept by name", async () => {
  const { server, ada, bob, tanks } = await duel({ durable: true });
  const [hud, objects] = [hudOf(ada), ada.scene.objects().length];
  tanks.get(2).health = 1;
  await server.advance(TICK_MS);
  await server.restart();
  await server.advance(1000);
  expect([hudOf(ada).sort(), ada.scene.objects().length]).toEqual([hud.sort(), objects]);

  tap(ada, "generic.fire");
  await server.advance(TICK_MS);
  await server.restart();
  expect(server.room().state.shots).toHaveLength(1);
  await server.advance(2000);
  expect(bob.state.tanks.get(1)).toMatchObject({ kills: 1, money: 100 });

  await server.restart();
  const again = await server.join({ name: "ada", room: "other" });
  await server.advance(TICK_MS);
  expect(hudOf(again)).toContain("$100");
});
