// @module-tag slow
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { matchmake } from "../sdk/index.ts";
import { joinAt, scratchFolder } from "../sdk/sdk.fixture.ts";
import { freePort, redisServer, startRedis } from "../sdk/server/persistence/bank.fixture.ts";
import { launchZstar, zstar, zstarServe } from "./cli.fixture.ts";

const eventually = (read) => expect.poll(read, { timeout: 30_000 });

test("--data keeps its folder to itself, --metrics counts, and --log-format json writes JSON", async () => {
  const data = ["--data", scratchFolder()];
  const server = await zstarServe(["clock", ...data, "--metrics", "--log-format", "json"]);
  await (await joinAt(server.url, { name: 'a"\u202eda' })).ping();
  expect(await (await fetch(`http://127.0.0.1:${server.port}/metrics`)).text()).toMatch(/^zstar_players\S* 1$/m);
  expect(await zstar(["serve", "clock", "--port", "0", ...data])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("another server is using it"),
  });
  server.kill("SIGTERM");
  const entries = (await server.done).stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries).toContainEqual(
    expect.objectContaining({ level: "info", room: "main", player: 1, msg: expect.stringContaining("joined") }),
  );
});

test("SIGTERM drains for the time of --drain, and the players that remain resume after the restart", async () => {
  const args = ["serve", "clock", "--data", scratchFolder(), "--port", `${await freePort()}`, "--drain", "1"];
  const first = launchZstar(args);
  await first.until("listening on");
  const url = `zstar://127.0.0.1:${args[5]}/`;
  const client = await joinAt(url);
  const back = new Promise((resolve) => client.onReconnect(resolve));
  first.kill("SIGTERM");
  expect(await first.done).toMatchObject({ status: 0, stderr: expect.stringContaining("draining; players: 1") });
  const second = launchZstar(args);
  expect(await back).toBe(true);
  second.kill("SIGINT");
  expect(await second.done).toMatchObject({ status: 0, stderr: expect.not.stringContaining("draining") });
});

test.skipIf(redisServer === undefined)(
  "a snowman match goes on after its node's death, with the same players",
  async () => {
    const redis = await startRedis();
    const keys = new Redis(redis.url).on("error", () => {});
    onTestFinished(() => keys.disconnect());
    const nodes = await Promise.all([0, 1].map(() => zstarServe(["snowman", "--redis", redis.url])));
    for (const { url } of nodes)
      await eventually(async () => (await joinAt(url)).server.options.get("nodes")?.split(",").length).toBe(2);
    const players = await Promise.all(
      [..."abcd"].map((name, at) => matchmake(`${nodes[at % 2].url}duel`, { name, messages: { READY: "" } })),
    );
    for (const player of players) onTestFinished(() => void player.close());
    for (const player of players) await player.ping(player.send("READY"));
    await eventually(() => players[0].state.phase).toBe("playing");
    const seats = () => players[0].state.snowmen.map(({ name, team }) => [name, team]);
    const before = seats();

    const owner = await keys.hget("zstar:{snowman}:owners", players[0].server.options.get("room"));
    const { address } = JSON.parse(await keys.hget("zstar:{snowman}:nodes", owner));
    const resumes = players.map((player) => new Promise((resolve) => player.onReconnect(resolve)));
    nodes.find(({ url }) => url.includes(address)).kill("SIGKILL");
    expect(await Promise.all(resumes)).toEqual([true, true, true, true]);
    await players[0].ping();
    expect([players[0].state.phase, seats(), before.map(([name]) => name).sort()]).toEqual([
      "playing",
      before,
      [..."abcd"],
    ]);
    await eventually(() => players[0].scene.objects().length).toBeGreaterThan(10);
  },
);
