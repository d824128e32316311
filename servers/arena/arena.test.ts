import { expect, test } from "vitest";
import { createTestServer } from "zstar/testing";
import { encode } from "../../protocol/index.ts";
import { aim, confront, LANE, personOf } from "./arena.fixture.ts";
import { createArena } from "./arena.ts";
import { SPAWNS, SUPPLIES, WAYPOINTS } from "./level.ts";
import { waysFrom } from "./rules/routes.ts";
import { meshFor } from "./view/meshes.ts";

const hudOf = ({ scene }) =>
  scene
    .ids("hud")
    .map((id) => scene.get("hud", id, "content").values[1])
    .filter((text) => typeof text === "string")
    .join("|");
const lightOf = ({ scene }) => scene.get("light", 0, "source").values[2];
const launchesOf = (client, mesh) => client.valuesOf("objectLaunch").filter((values) => values[1] === meshFor(mesh));

async function duel(names = ["ada", "bob"], options = {}) {
  const server = createTestServer(createArena({ seed: 1, bots: 0 }), options);
  const people = [];
  for (const name of names) {
    const client = await server.join({ name });
    people.push(Object.assign(personOf(server.room(), name), { client }));
  }
  confront(people[0], people[1]);
  await server.advance(300);
  const use = async ({ client }, name, waitMs = 50, value = 1) => {
    for (const one of name === "generic.fire" ? [value, 0] : [value]) client.control(name, one);
    await server.advance(waitMs);
  };
  const fetch = async (person, wanted) => {
    const { position, heading } = person.avatar;
    person.avatar.place(SUPPLIES.find(({ supply }) => supply === wanted).place);
    await server.advance(50);
    person.avatar.place(position, heading);
    await server.advance(400);
  };
  return { server, match: server.room().state.controller.match, ada: people[0], bob: people[1], people, use, fetch };
}

test("five shots of the pistol kill, the score counts, and the fallen comes back whole", async () => {
  const { server, ada, bob, use } = await duel();
  for (let shot = 1; shot <= 5; shot++) {
    await use(ada, "generic.fire", 200);
    expect(hudOf(bob.client)).toMatch(new RegExp(`^${100 - 20 * shot}\\|12 / ∞`));
  }
  expect(hudOf(ada.client)).toMatch(/7 \/ ∞.*>ada +1.*ada shot bob/s);
  await use(bob, "generic.fire");
  expect([ada.kit.health, hudOf(bob.client)]).toEqual([100, expect.stringContaining("You are down")]);
  await server.advance(3000);
  expect(bob.kit.health).toEqual(100);
  expect(SPAWNS.map(String).includes(String(bob.avatar.position.map((part) => Number(part.toFixed(3)))))).toBe(true);
});

test("a pistol fires no faster for being clicked faster, and not through a wall", async () => {
  const { ada, bob, use } = await duel();
  for (let click = 0; click < 8; click++) await use(ada, "generic.fire", 50);
  expect(bob.kit.health).toBe(60);
  bob.avatar.place([-6, 0, 12]);
  await use(ada, "arena.glasses", 300);
  aim(ada, bob.avatar.position);
  await use(ada, "generic.fire");
  expect([bob.kit.health, ada.kit.rounds.clip]).toEqual([60, 9]);
});

test("the machine gun empties a clip of 40, each bullet sent once, and reloads from what is spare", async () => {
  const { server, ada, bob, use, fetch } = await duel();
  await fetch(ada, "machineGun");
  ada.avatar.face(0, 60);
  expect(hudOf(ada.client)).toMatch(/40 \/ 40\|1 pistol \[2 machine gun\]/);
  ada.client.control("generic.fire", 1);
  await server.advance(4500);
  expect([launchesOf(bob.client, "bullet").length, hudOf(ada.client)]).toEqual([
    40,
    expect.stringContaining("reloading"),
  ]);
  await server.advance(7000);
  expect([launchesOf(bob.client, "bullet").length, ada.kit.held]).toEqual([80, "pistol"]);
  expect(bob.client.scene.objects().filter(({ mesh }) => mesh === meshFor("bullet"))).toEqual([]);
  await use(ada, "generic.fire", 300);
  await use(ada, "arena.reload", 1000);
  expect(ada.kit.rounds.clip).toBe(12);
});

test("a rocket is one message, takes its time, and hurts and throws those near where it lands", async () => {
  const { server, ada, bob, people, use, fetch } = await duel(["ada", "bob", "cy", "di"]);
  const [, , cy, di] = people;
  await fetch(ada, "launcher");
  cy.avatar.place([5.5, 0, LANE + 1]);
  di.avatar.place([6, 0, 13.5]);
  await server.advance(200);
  await use(ada, "generic.fire", 300);
  expect(bob.kit.health).toBe(100);
  const late = await server.join();
  expect(launchesOf(late, "rocket").at(-1)[2][0]).toBeCloseTo(0.2, 1);
  await server.advance(300);
  expect(launchesOf(bob.client, "rocket")).toEqual([
    [
      expect.any(Number),
      expect.any(Number),
      [-4, 1.625, LANE],
      [14, expect.closeTo(0), expect.closeTo(0)],
      [0, 0, 0],
      expect.any(Number),
    ],
  ]);
  expect([ada, bob, di].map(({ kit }) => kit.health)).toEqual([100, 0, 100]);
  expect(cy.kit.health).toBeGreaterThan(30);
  expect(cy.kit.health).toBeLessThan(70);
  expect(cy.avatar.velocity[0]).toBeGreaterThan(0.5);
});

test("the server awards a supply to one player who can use it, and restocks it later", async () => {
  const { server, ada, bob, fetch } = await duel();
  await fetch(ada, "health");
  ada.kit.health = bob.kit.health = 30;
  for (const { avatar } of [ada, bob]) avatar.place(SUPPLIES.find(({ supply }) => supply === "health").place);
  await server.advance(14_000);
  expect([ada.kit.health, bob.kit.health]).toEqual([80, 30]);
  await server.advance(1100);
  expect([ada.kit.health, bob.kit.health]).toEqual([100, 30]);
});

test("fog and blackouts come by themselves, and glasses see in the dark", async () => {
  const { server, match, ada, bob, use, fetch } = await duel();
  const waitFor = async (weather) => {
    while (match.forecast.weather !== weather && match.now < 600_000) await server.advance(1000);
  };
  await waitFor("fog");
  expect(bob.client.scene.get("world", 0, "fog").values[2]).toBe(15);
  await waitFor("blackout");
  await fetch(ada, "glasses");
  for (const person of [ada, bob]) await use(person, "arena.glasses");
  const glowOf = ({ client }) => client.scene.objects().find(({ mesh, scale }) => mesh === 2 && scale[0] > 0).glow;
  expect(lightOf(ada.client)[1]).toBeGreaterThan(0.5);
  expect(glowOf(ada)).toEqual(1);
  expect(Math.max(...lightOf(bob.client))).toBeLessThan(0.15);
  expect(glowOf(bob)).toEqual(0);
});

test("a Pulse slows everyone but its user, and their rockets, and changes the light", async () => {
  const { server, ada, bob, use, fetch } = await duel();
  await fetch(ada, "pulse");
  await fetch(bob, "launcher");
  const usual = lightOf(bob.client);
  bob.avatar.face(90, 45);
  await use(bob, "generic.fire");
  await use(ada, "arena.pulse");
  expect(launchesOf(ada.client, "rocket").map(([, , , velocity]) => Math.hypot(...velocity))).toEqual([
    expect.closeTo(14),
    expect.closeTo(4.2),
  ]);
  expect(new Set([usual, lightOf(ada.client), lightOf(bob.client)].map(String)).size).toBe(3);
  for (const { client } of [ada, bob]) client.control("generic.thrust", -100);
  await server.advance(1500);
  const [fast, slow] = [-4 - ada.avatar.position[0], bob.avatar.position[0] - 4];
  expect([fast, slow]).toEqual([expect.closeTo(9.3, 0), expect.closeTo(2.4, 0)]);
  await server.advance(4500);
  expect(lightOf(bob.client)).toEqual(usual);
  expect(bob.client.scene.get("walk", 0, "body").values[8]).toEqual(1);
  expect(ada.kit.hasPulse).toBe(false);
});

test("shots and footsteps come from their places, to those in earshot", async () => {
  const { server, ada, bob, people, use } = await duel(["ada", "bob", "cy"]);
  people[2].avatar.place([0, 0, -12]);
  await server.advance(100);
  for (const { client } of people) client.received.length = 0;
  await use(ada, "generic.fire");
  await use(ada, "generic.thrust", 900, 100);
  const [near, far] = [bob, people[2]].map(({ client }) =>
    client.valuesOf("soundAt").map(([, [x, y]]) => [Math.round(x), y]),
  );
  expect([near, far]).toEqual([
    [
      [-4, 1.625],
      [-2, 0],
      [1, 0],
    ],
    [[-4, 1.625]],
  ]);
});

test("the twentieth kill wins, and a new round begins", async () => {
  const { server, ada, bob, use } = await duel();
  [ada.fighter.kills, bob.kit.health] = [19, 1];
  await use(ada, "generic.fire");
  expect(hudOf(bob.client)).toContain("ada wins the round");
  await server.advance(6100);
  expect([ada.fighter.kills, bob.kit.health]).toEqual([0, 100]);
});

test("sixteen players take the bots' places, and leave nothing behind", async () => {
  const server = createTestServer(createArena({ seed: 2 }));
  const { fighters } = server.room().state.controller.match;
  const [clients, counts] = [[], []];
  while (clients.length < 16) counts.push(clients.push(await server.join()) && fighters.size);
  await expect(server.join()).rejects.toThrow("full");
  await server.advance(500);
  const figures = () => clients[0].scene.objects().filter(({ mesh, scale }) => mesh === 2 && scale[0] > 0).length;
  expect([counts.slice(0, 8), figures()]).toEqual([[6, 6, 6, 6, 6, 6, 7, 8], 15]);
  for (const client of clients.slice(1)) void client.close();
  await server.advance(100);
  expect([fighters.size, figures()]).toEqual([6, 5]);
});

test("a stored room begins a new match after a crash", async () => {
  const { server, ada, bob, use } = await duel(undefined, { durable: true });
  await server.restart();
  await server.advance(3000);
  confront(...["ada", "bob"].map((name) => personOf(server.room(), name)));
  await server.advance(300);
  await use(ada, "generic.fire");
  expect(hudOf(bob.client)).toMatch(/^80\|/);
});

test("bots can get from every waypoint to every other", () => {
  for (const start of WAYPOINTS) {
    const reached = new Set([start]);
    for (const place of reached) for (const next of waysFrom(place)) reached.add(next);
    expect(WAYPOINTS.filter((place) => !reached.has(place))).toEqual([]);
  }
});

test("ten bots fight with every weapon, stay in the arena, and cost a client under 6 KB a second", {
  tags: ["slow"],
}, async () => {
  const server = createTestServer(createArena({ seed: 1, bots: 10 }));
  const client = await server.join({ encoding: "binary" });
  const { fighters } = server.room().state.controller.match;
  const held = new Set();
  for (let second = 0; second < 60; second++) {
    await server.advance(1000);
    for (const { kit, mover } of fighters) {
      held.add(kit.held);
      expect(Math.max(...mover.position.map(Math.abs))).toBeLessThan(20);
    }
  }
  expect(held.size).toEqual(3);
  expect([...fighters].filter(({ kills }) => kills > 0).length).toBeGreaterThan(7);
  expect(encode("binary", client.received).length / 60).toBeLessThan(6000);
});
