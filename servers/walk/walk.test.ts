import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readModel } from "zstar";
import { createTestServer } from "zstar/testing";
import { aimAt } from "zstar/walk";
import { chatOf, scratchFolder, start } from "../../sdk/sdk.fixture.ts";
import { assetFolder } from "../../sdk/viewer/render/models.fixture.ts";
import { openTerminal } from "../../sdk/viewer/terminal/terminal.fixture.ts";
import { box, floor } from "../../sdk/walk/walk.fixture.ts";
import inn, { createWalk, ownPlace } from "./walk.ts";

const avatarOf = (room, { server }) => room.state.guestList.guests.get(Number(server.options.get("id"))).avatar;
const roomsOf = (client) => client.valuesOf("hudText").map(([, name]) => name);
const bodiesOf = (client) =>
  client.scene.objects().filter(({ id, mesh, scale }) => mesh === 2 && scale[0] > 0 && id >= 1000);

async function stroll(server, client, ...stops) {
  const avatar = avatarOf(server.room(), client);
  for (const [x, z] of stops) {
    for (let steps = 0; Math.hypot(avatar.position[0] - x, avatar.position[2] - z) > 0.25; steps++) {
      expect(steps, `stuck at ${avatar.position}`).toBeLessThan(200);
      client.send("walkStep", 1, 50, 100, 0, 0, aimAt(avatar.position, [x, 0, z]).heading, 0, 0);
      await server.advance(50);
    }
  }
}

test("every room of the inn can be walked to, and is described once on entering", async () => {
  const server = createTestServer(inn);
  const ada = await server.join({ name: "ada" });
  await stroll(
    server,
    ada,
    [0, 2],
    [-1.2, -1.6],
    [-3.5, -1.7],
    [-3.5, -3.8],
    [-3.5, -1.7],
    [-1.2, -1.6],
    [0, 4],
    [7, 4.5],
    [7, -4],
  );
  await stroll(server, ada, [3, -4], [3, 0], [3, -4], [-4, -4], [-4, 0]);
  const rooms = ["yard", "taproom", "kitchen", "taproom", "stairs", "landing", "green room", "landing", "blue room"];
  expect(roomsOf(ada)).toEqual(rooms.map((name) => `The ${name}`));
  expect(chatOf(ada).slice(1)).toEqual(rooms.map((name) => expect.stringMatching(`^The ${name}\\. .{40}`)));
  expect(ada.valuesOf("loadScript")).toEqual([[expect.stringContaining("scripts/fire.js")]]);
});

test("players see each other and not themselves, chat, and leave nothing behind", async () => {
  const server = createTestServer(inn);
  const ada = await server.join({ name: "ada" });
  await server.advance(100);
  const before = ada.scene.messages().length;
  const bob = await server.join({ name: "bob" });
  await stroll(server, bob, [0, 3]);
  expect([bodiesOf(ada), bodiesOf(bob)].map((seen) => seen.map(({ position }) => Math.round(position[2])))).toEqual([
    [3],
    [16],
  ]);
  for (const line of ["hello", " WHO "]) bob.chat(line);
  ada.chat("look");
  await server.settle();
  expect(chatOf(ada).slice(-3)).toEqual(["bob has arrived.", "bob: hello", expect.stringMatching(/^The yard\./)]);
  expect(chatOf(bob).slice(-2)).toEqual(["ada: The yard", "bob: The taproom"]);
  void bob.close();
  await server.advance(100);
  expect(ada.scene.messages().length).toBe(before);
});

test("the barkeeper talks to whoever comes to the bar, serves an ale, and throws out the rude", async () => {
  const server = createTestServer(inn);
  const [ada, bob] = [await server.join(), await server.join()];
  const choices = () => ada.scene.get("hud", 3, "content")?.values[1];
  const answer = async (...numbers) => {
    for (const number of numbers) {
      ada.control("walk.answer", number);
      await server.advance(100);
    }
  };
  await stroll(server, ada, [0, 2], [1.1, -2.2]);
  expect([chatOf(ada).at(-1), choices()]).toEqual([
    expect.stringMatching(/^The barkeeper: Welcome/),
    expect.stringContaining("1. An ale"),
  ]);
  await answer(1, 1, 1);
  expect([chatOf(ada).at(-1), ada.scene.object(198).mesh]).toEqual([expect.stringContaining("have not touched"), 198]);
  for (const line of ["7", "2", "3", "talk"]) ada.chat(line);
  await server.settle();
  expect([chatOf(ada).at(-3), chatOf(bob).at(-1)]).toEqual([
    "Answer with a number from 1 to 2.",
    expect.stringMatching(/: 3$/),
  ]);
  await answer(4, 2);
  await server.advance(2000);
  expect([roomsOf(ada).at(-1), choices(), ada.scene.controls().length, ada.scene.object(198).mesh]).toEqual([
    "The yard",
    undefined,
    5,
    -1,
  ]);
});

test("a stored room goes on after a crash, without those who have not come back", async () => {
  const server = createTestServer(inn, { durable: true });
  const [ada, bob] = [await server.join(), await server.join()];
  await stroll(server, ada, [0, 10]);
  bob.drop(1e9);
  await server.restart();
  await server.advance(40_000);
  await stroll(server, ada, [0, 3]);
  expect([roomsOf(ada).at(-1), bodiesOf(ada)]).toEqual(["The taproom", []]);
});

describe("a model of one's own", () => {
  const vrml = (vertices, texture = "") => {
    const faces = Array.from({ length: vertices.length / 9 }, (_, at) => `${3 * at} ${3 * at + 1} ${3 * at + 2} -1`);
    const look = `appearance Appearance { material Material { emissiveColor 1 0 0 diffuseColor 0 0 0 } ${texture} }`;
    return `#VRML V2.0 utf8\nShape { ${look} geometry IndexedFaceSet { solid FALSE coord Coordinate { point [${vertices.join(" ")}] } coordIndex [${faces}] } }`;
  };
  const HOUSE = [
    ...box([-6, 6], [0, 3], [-6, 6]),
    ...box([-1, 1], [0, 0.8], [-1, 1]),
    ...box([-6, 6], [-0.3, 0], [-6, 6]),
  ];

  test.each(["red.gltf", "halves.glb", "red.wrl", "yellow.wrz", "windows.wrl", "cyan.ac", "windows.ac", "yellow.3ds"])(
    "is read from %s",
    async (name) => {
      const { vertices, assets, url, missing } = await readModel(join(assetFolder(), name));
      const sides = [0, 1].map((axis) => Math.max(...vertices.filter((_, at) => at % 3 === axis)));
      expect(sides).toEqual([2, 2]);
      expect(missing).toEqual([]);
      expect(url in assets).toBe(true);
    },
  );

  test.each([1, 0.01])("is walked in a viewer as on the server, at scale %f", { tags: ["slow"] }, async (scale) => {
    const file = join(scratchFolder(), "my h\u00f4use #1.WRL");
    writeFileSync(file, vrml(HOUSE.map((part) => part / scale)));
    const server = await start(createWalk(ownPlace(await readModel(file), "house", scale)));
    const { game, clock, screen, text, colorAt } = await openTerminal(server.url);
    const avatar = avatarOf(server.room(), game.console.client);
    expect(avatar.position[1]).toEqual(expect.closeTo(0));
    expect(Math.hypot(...avatar.position)).toBeLessThan(2);
    const soon = (read) =>
      expect.poll(() => Object.assign(clock, { now: clock.now + 20 }) && screen() && read(), {
        timeout: 45_000,
        interval: 10,
      });
    await soon(text).toContain("It measures 12 by 3.3 by 12 metres");
    await soon(() => game.console.layers[0].walkInput.beforeControl).toBeDefined();
    await game.console.submit(`!control generic.thrust ${avatar.position[2] > 0 ? -100 : 100}`);
    await soon(() => Math.abs(avatar.position[2])).toBeCloseTo(5.625);
    expect(avatar.isPredicted).toBe(true);
    expect(colorAt(0.5, 0.3)).toEqual("red");
  });

  test("offers the files that it names, and nothing else", async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, "in/skins"), { recursive: true });
    const png = readFileSync(join(assetFolder(), "halves.png"));
    const names = ["skins/a b.png", "../outside.png", "notes.txt", ".hidden.png", "unnamed.png"];
    for (const name of names) writeFileSync(join(folder, "in", name), png);
    const shapes = names.slice(0, 4).map((name) => vrml(floor(), `texture ImageTexture { url "${name}" }`));
    writeFileSync(join(folder, "in/a.wrl"), shapes.join("\n"));
    const model = await readModel(join(folder, "in/a.wrl"));
    const { port } = await start(createWalk(ownPlace(model, "a")));
    const statuses = await Promise.all(
      ["a.wrl", ...names].map(async (name) => (await fetch(`http://127.0.0.1:${port}/model/${name}`)).status),
    );
    expect([statuses, model.missing]).toEqual([[200, 200, 404, 404, 404, 404], names.slice(1, 4)]);
  });

  test("that cannot be used is refused with the cause", async () => {
    const folder = assetFolder();
    writeFileSync(
      join(folder, "lost.gltf"),
      readFileSync(join(folder, "red.gltf"), "utf8").replace("square.bin", "gone.bin"),
    );
    const causes = {
      "none.glb": "no such file",
      ".": "it is not a file",
      "old.wrl": "VRML",
      "beep.wav": "ends in none of",
      "damaged.glb": "cut short",
      "lost.gltf": "it needs gone.bin",
    };
    for (const [name, cause] of Object.entries(causes))
      await expect(readModel(join(folder, name))).rejects.toThrow(cause);
    const upright = await readModel(join(folder, "red.gltf"));
    expect(() => ownPlace(upright, "a")).toThrow("it is 4 by 4 by 0 metres, with no level place to stand");
    expect(() => ownPlace(upright, "a", 1, [9, 9, 9])).toThrow("no ground below the start");
  });

  test("takes back a player who has walked off its edge", async () => {
    const server = createTestServer(
      createWalk(ownPlace({ vertices: Float32Array.from(floor(0, 2)), assets: {}, url: "a.glb" }, "raft")),
    );
    const ada = await server.join();
    for (const [value, time] of [
      [100, 1500],
      [0, 4000],
    ]) {
      ada.control("generic.thrust", value);
      await server.advance(time);
    }
    expect(Math.min(...ada.valuesOf("walkAt").map(([, [, y]]) => y))).toBeLessThan(-25);
    expect(avatarOf(server.room(), ada).position).toEqual([0, 0, 0]);
  });
});
