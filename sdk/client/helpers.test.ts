import { describe, expect, test } from "vitest";
import { Interpolator, Predictor } from "../index.ts";
import { createTestServer } from "../testing/index.ts";
import { ServerClock } from "./server-clock.ts";

describe("an interpolator", () => {
  test("blends numbers at any depth, turns the short way, and holds its ends", () => {
    const track = new Interpolator({ angles: ["heading"] });
    const tank = { at: [0, 10], heading: 350, name: "a" };
    track.add(1000, tank);
    track.add(1050, Object.assign(tank, { at: [4, 10], heading: 30, name: "b" }));
    expect(track.at(1025)).toEqual({ at: [2, 10], heading: 370, name: "a" });
    expect([track.at(0).at, track.at(9999).at, new Interpolator().at(0)]).toEqual([[0, 10], [4, 10], undefined]);
  });

  test("does not creep through a pause", () => {
    const track = new Interpolator();
    track.add(0, 0);
    track.add(5000, 10);
    expect([track.at(4000), track.at(4975)]).toEqual([0, 5]);
  });

  test("gives an even speed over a network with jitter and loss", async () => {
    const server = createTestServer({ name: "g", state: () => ({ x: 0 }), onTick: (room) => room.state.x++ });
    const client = await server.join({ network: server.createNetwork({ delayMs: 40, jitterMs: 40, loss: 0.05 }) });
    const track = new Interpolator();
    client.onPatch((time) => track.add(time, client.state.x));
    await server.advance(2000);
    const places = [];
    for (let frame = 0; frame < 300; frame++) {
      await server.advance(10);
      places.push(track.at(client.serverNow() - 250));
    }
    const speeds = places.slice(1).map((x, at) => x - places[at]);
    expect(speeds.filter((speed) => Math.abs(speed - 0.2) > 0.05).length).toBeLessThan(3);
  });
});

describe("the server's clock", () => {
  test("is measured to within half a round trip, however wrong the client's is", async () => {
    const server = createTestServer({ name: "g" });
    const client = await server.join({ network: server.createNetwork({ delayMs: 60, jitterMs: 30 }) });
    client.serverClock = new ServerClock(Object.create(client.endpoint.clock, { date: { value: () => 0 } }));
    const syncing = client.syncClock();
    await server.advance(2000);
    const bound = await syncing;
    expect(bound).toBeGreaterThanOrEqual(60);
    expect(bound).toBeLessThanOrEqual(90);
    expect(Math.abs(client.serverNow() - server.room().now())).toBeLessThanOrEqual(15);
  });
});

test("a predictor shows an input at once, never jumps back while the server agrees, and follows it when it does not", async () => {
  const step = (avatar, dx) => Object.assign(avatar, { x: avatar.x + dx });
  const server = createTestServer({
    name: "g",
    messages: { move: "ii" },
    state: () => ({ avatar: { x: 0 }, confirmed: 0 }),
    on: { move: ({ state }, _player, confirmed, dx) => Object.assign(state, { confirmed }) && step(state.avatar, dx) },
  });
  const client = await server.join({ network: server.createNetwork({ delayMs: 75 }) });
  const predictor = new Predictor(client.state.avatar, step);
  client.onPatch(() => predictor.reconcile(client.state.avatar, client.state.confirmed));
  for (let count = 1; count <= 50; count++) {
    client.send("move", predictor.apply(1), 1);
    await server.advance(16);
    expect(predictor.state.x).toBe(count);
    expect(client.state.avatar.x).toBeLessThan(count);
  }
  server.room().state.avatar.x -= 30;
  await server.advance(500);
  expect([predictor.state.x, predictor.unconfirmed]).toEqual([20, 0]);
});
