import { expect, test } from "vitest";
import { seededRandom } from "../../core/random.ts";
import { createTestServer } from "../../testing/index.ts";
import { Avatar, Terrain, Track, WALK_CONTROLS } from "../../walk/index.ts";
import { PoseHistory } from "../../walk/pose-history.ts";
import { box, floor, ramp } from "../../walk/walk.fixture.ts";
import { InterpolationClock } from "./interpolation-clock.ts";
import { screenOf } from "./screen.fixture.ts";

const VERTICES = [...floor(), ...ramp(30), ...box([2, 3], [0, 0.3], [-1, 5]), ...box([-4, -3], [0, 3], [-1, 5])];
const RUNNER = 7;
const near = (numbers, digits = 2) => numbers.map((number) => expect.closeTo(number, digits));

/** One player, and a tracked object that runs in a circle with pauses. */
async function world(conditions, { scale = 1, encoding } = {}) {
  const terrain = new Terrain(VERTICES.map((part) => Math.fround(part) * scale));
  const own = { track: new Track(1, RUNNER), moment: 0, angle: 0 };
  const server = createTestServer({
    name: "park",
    controls: { ...WALK_CONTROLS, "generic.fire": { description: "fire" } },
    onCreate: (room) => room.send("meshInline", 1, VERTICES),
    onJoin(_room, player) {
      own.avatar = new Avatar(player, terrain, { mesh: 1, scale, position: [0, 0, 0] });
    },
    onTick(room, seconds) {
      own.moment += 50;
      own.angle += own.moment % 700 < 450 ? 0.1 : 0;
      own.track.update(
        room,
        { position: [5 * Math.sin(own.angle), 0, 5 * Math.cos(own.angle)], heading: 0 },
        own.moment,
      );
      own.avatar?.tick(seconds);
    },
    onControl(_room, _player, name) {
      if (name === "generic.fire") own.judged = own.track.at(own.avatar.momentSeen(own.moment)).position;
    },
    on: { walkStep: (_room, _player, ...step) => own.avatar.step(...step) },
  });
  const client = await server.join({ network: conditions && server.createNetwork(conditions), encoding });
  await server.advance(500);
  const watch = () => {
    const screen = screenOf(client, () => server.room().now());
    const frames = async (count, milliseconds = 16) => {
      const eyes = [];
      while (eyes.length < count) {
        await server.advance(milliseconds);
        eyes.push(screen.frame());
      }
      return eyes;
    };
    return { ...screen, frames };
  };
  return Object.assign(own, { server, client, watch });
}

test("at a round trip of 150 ms, a player moves in the next frame, before the server knows", async () => {
  const park = await world({ delayMs: 75 });
  const screen = park.watch();
  screen.control("thrust", 100);
  const [[, , z]] = await screen.frames(1);
  expect(z).toBeLessThan(-0.005);
  expect(park.avatar.position).toEqual([0, 0, 0]);
});

test.each([
  ["text", 1],
  ["binary", 2],
])(
  "in %s at scale %i, with jitter and loss, the server ends where a client with no server does",
  async (encoding, scale) => {
    const paths = [];
    for (const conditions of [{ delayMs: 75, jitterMs: 30, loss: 0.03 }, undefined]) {
      const park = await world(conditions, { encoding, scale });
      const screen = park.watch();
      if (conditions === undefined) park.client.stall();
      const [random, path] = [seededRandom(5), []];
      for (let turn = 0; turn < 40; turn++) {
        for (const name of ["thrust", "strafe", "jump"])
          screen.control(name, turn < 39 ? Math.round(220 * random() - 100) : 0);
        screen.walkInput.look(60 * random(), 0);
        path.push(...(await screen.frames(turn < 39 ? 10 : 100, 7 + Math.floor(20 * random()))));
      }
      expect(near(park.avatar.eyes, 6)).toEqual(path.at(-1));
      paths.push(path);
    }
    // So no frame has shown a correction.
    expect(paths[0]).toEqual(paths[1]);
    expect(Math.max(...paths[0].map(([, y]) => y))).toBeGreaterThan(2.4);
  },
);

test("the server rewinds to the very place that the screen had", async () => {
  const park = await world({ delayMs: 75, jitterMs: 10 });
  const screen = park.watch();
  await screen.frames(60);
  for (let shot = 0; shot < 30; shot++) {
    const [seen] = screen.placesOf(RUNNER);
    screen.control("fire", 1);
    await screen.frames(11);
    expect(park.judged).toEqual(near(seen, 1));
  }
});

test("a small correction is smoothed, and a move is not", async () => {
  const park = await world({ delayMs: 75 });
  const screen = park.watch();
  park.avatar.position = [0, 0, 1];
  const depths = (await screen.frames(80)).map(([, , z]) => z);
  expect(Math.max(...depths.map((z, at) => z - (depths[at - 1] ?? 0)))).toBeLessThan(0.25);
  expect(depths.at(-1)).toEqual(1);
  park.avatar.place([0, 0, 9], 90);
  expect([...new Set((await screen.frames(30)).map(([, , z]) => z))]).toEqual([1, 9]);
  expect(screen.walkInput.heading).toBe(90);
});

test("what a game does to a player at rest reaches both sides", async () => {
  const park = await world({ delayMs: 75 });
  const screen = park.watch();
  screen.walkInput.look(50, 0);
  await screen.frames(1);
  park.avatar.face(-120);
  await screen.frames(60);
  park.avatar.position = [0, 5, 8];
  expect([(await screen.frames(120)).at(-1), park.avatar.eyes, park.avatar.heading]).toEqual([
    [0, 1.625, 8],
    [0, 1.625, 8],
    -120,
  ]);
  for (const height of [0.8, 1.75]) park.avatar.setGait({ height });
  expect(park.avatar.gait).toMatchObject({ eyes: 1.625, knee: 0.5 });
  park.avatar.remove();
  expect((await screen.frames(20)).at(-1)).toEqual([0, 0, 0]);
});

test("a new avatar does not take over the steps that an old one has left unanswered", async () => {
  const park = await world({ delayMs: 75 });
  const screen = park.watch();
  screen.control("thrust", -100);
  await screen.frames(30);
  park.avatar.step = () => {};
  await screen.frames(60);
  screen.control("thrust", 0);
  await screen.frames(60);
  park.avatar = new Avatar([...park.server.room().players][0], new Terrain(VERTICES), {
    mesh: 1,
    position: [20, 0, 20],
  });
  expect((await screen.frames(60)).at(-1)).toEqual([20, 1.625, 20]);
});

test("a key that is up again before the frame still counts, and a client at rest is silent", async () => {
  const park = await world();
  const screen = park.watch();
  for (const value of [1, 0]) screen.control("jump", value);
  expect((await screen.frames(100))[20][1]).toBeGreaterThan(2.4);
  park.client.received.length = 0;
  await screen.frames(50);
  expect(park.client.valuesOf("walkAt")).toEqual([]);
});

test("a client cannot walk faster than time, nor look further back than the limit", async () => {
  const park = await world();
  for (let number = 1; number <= 400; number++) {
    park.client.send("walkStep", number, 2 ** 31 - 1, 9999, 0, 0, 180, 1e30, -9999);
    await park.server.advance(5);
  }
  expect(park.avatar.position[2]).toBeLessThan(4 * 2.6);
  expect([park.avatar.pitch, park.avatar.momentSeen(park.moment)]).toEqual([89, park.moment - 500]);
  park.client.send("walkStep", 401, -5, 0, 0, 0, 0, 0, 2 ** 30);
  await park.server.settle();
  expect(park.avatar.momentSeen(park.moment)).toBe(park.moment);
});

test("a client that falls silent in the air comes down", async () => {
  const park = await world();
  park.client.send("walkStep", 1, 250, 0, 0, 1, 0, 0, 0);
  await park.server.advance(400);
  expect(park.avatar.position[1]).toBeGreaterThan(0.7);
  await park.server.advance(1000);
  expect(park.client.valuesOf("walkAt").at(-1)).toEqual([1, [0, 0, 0], [0, 0, 0], 1]);
});

test("a client that sends no steps is moved by its controls, and is sent its eye", async () => {
  const { client, server, avatar } = await world();
  client.control("generic.turn.x", -100);
  await server.advance(1200);
  for (const [name, value] of [
    ["turn.x", 0],
    ["thrust", 100],
  ])
    client.control(`generic.${name}`, value);
  await server.advance(1000);
  expect(client.scene.object(0)).toMatchObject({ position: near([0, 1.625, 3.7], 0), rotation: near([0, 180, 0]) });
  expect(avatar.isPredicted).toBe(false);
  expect(client.scene.get("camera", 0, "parent").values).toEqual([0]);
});

test("a pose history rests until 100 ms before a sample, turns the short way, and starts afresh when time goes back", () => {
  const trail = new PoseHistory();
  trail.add([1, 1, [0, 0, 0], 170, 0]);
  trail.add([1, 1, [100, 0, 0], -170, 1000]);
  expect(
    [-5, 900, 950, 2000].map((moment) => trail.at(moment)).map(({ position, heading }) => [position[0], heading]),
  ).toEqual([
    [0, 170],
    [0, 170],
    [0.5, 180],
    [1, -170],
  ]);
  trail.add([1, 1, [500, 0, 0], 0, 10]);
  expect(trail.at(950).position).toEqual([5, 0, 0]);
});

test("the shown moment runs evenly through jitter, waits in a gap, and follows a restart", () => {
  const [clock, random] = [new InterpolationClock(), seededRandom(1)];
  const arrivals = Array.from({ length: 200 }, (_, tick) => [50_000 + 50 * tick, 50 * tick + 40 * random()]);
  const shown = Array.from({ length: 1100 }, (_, frame) => {
    while (arrivals[0]?.[1] <= 10 * frame) clock.observe(...arrivals.shift());
    clock.advance(10 * frame);
    return clock.moment;
  });
  const steps = shown.slice(10, 990).map((moment, at) => moment - shown[9 + at]);
  expect(Math.min(...steps)).toBeGreaterThanOrEqual(8);
  expect(Math.max(...steps)).toBeLessThanOrEqual(12);
  expect(shown.at(-1)).toEqual(59_950);
  clock.observe(500, 11_000);
  clock.advance(11_010);
  expect(clock.moment).toBe(410);
  clock.observe(200, 11_010, true);
  expect(clock.moment).toBe(100);
});
