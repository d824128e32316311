import { expect, test } from "vitest";
import { createTestServer } from "../../testing/index.ts";

async function stage(game = {}) {
  const server = createTestServer({ name: "g", ...game });
  const client = await server.join();
  /** What the client gets for the changes so far. */
  const sent = async () => {
    await server.settle();
    return client.received.splice(0).map(({ name, values }) => [name, ...values]);
  };
  return { server, room: server.room(), client, sent };
}

test("a change to a field is all that a game writes, and only that aspect is sent, once a tick", async () => {
  const { room, sent } = await stage();
  const tank = room.spawn({ mesh: 3, position: [1, 0, 0], color: { r: 0 } });
  expect(await sent()).toEqual([
    ["objectColor", -2, [0, 1, 1, 1], 0, 1],
    ["object", -2, 3, [1, 0, 0]],
  ]);
  tank.position.x += 1;
  tank.position.z -= 1;
  tank.rotation.y = 0;
  expect(await sent()).toEqual([["object", -2, 3, [2, 0, -1]]]);
  Object.assign(tank, { smooth: 0.5, rotation: { x: 0, y: 90, z: 0 } });
  tank.rotation.y += 1;
  expect(await sent()).toEqual([["objectTurn", -2, [0, 91, 0], 0.5, 1]]);
  tank.rotation.y += 1;
  expect(await sent()).toEqual([["objectTurn", -2, [0, 92, 0], 0.5, 1]]);
  room.despawn(tank);
  tank.position.x = 9;
  expect(await sent()).toEqual([["objectRemove", -2]]);
});

test("a late joiner gets each thing as it is now", async () => {
  const { server, room, client } = await stage();
  const [kept, gone] = [room.spawn({ mesh: 1 }), room.spawn({ mesh: 2 })];
  await server.settle();
  kept.position.y = 4;
  room.despawn(gone);
  const late = await server.join();
  expect([late.scene.objects().map(({ position }) => position), late.scene.objects()]).toEqual([
    [[0, 4, 0]],
    client.scene.objects(),
  ]);
});

test("a bad value throws from spawn, or fails the transaction that assigns it", async () => {
  const { room } = await stage();
  expect(() => room.spawn({ position: [0, Number.NaN, 0] })).toThrow("the new thing.position.y cannot be NaN");
  expect(() => room.spawn({ colour: [1, 0, 0] })).toThrow("the new thing has the field colour");
  const assign = (fields) => () => room.atomically(() => Object.assign(room.spawn(), fields));
  expect(assign({ mesh: 0.5 })).toThrow("things[-2].mesh must be a whole number");
  expect(assign({ position: [1, 2, 3] })).toThrow("position must be an object");
});

test("a thing can share its position with the state", async () => {
  const { server, room, client } = await stage({ state: () => ({ at: null }) });
  const tank = room.spawn({ mesh: 0 });
  room.state.at = tank.position;
  await server.settle();
  room.state.at.x = 2;
  await server.settle();
  expect([client.state.at.x, client.scene.object(tank.id).position]).toEqual([2, [2, 0, 0]]);
});

test("an undo takes back a change, a spawn and a removal, and nothing is sent", async () => {
  const { room, sent } = await stage();
  const [moved, removed] = [room.spawn({ mesh: 0 }), room.spawn({ mesh: 0 })];
  await sent();
  const failing = () => {
    moved.position.x = 1;
    room.despawn(removed);
    room.spawn({ mesh: 1 });
    throw new Error("no");
  };
  expect(() => room.atomically(failing)).toThrow("no");
  expect([await sent(), moved.position.x]).toEqual([[], 0]);
});

test("a player's or a channel's thing is for them alone, and goes with them", async () => {
  const { server, room, client } = await stage();
  const other = await server.join();
  const [player] = room.players;
  const red = room.channel("red");
  red.add(player);
  player.spawn({ mesh: 1 });
  red.spawn({ mesh: 2 });
  await server.settle();
  expect([client.scene.objects().length, other.scene.objects()]).toEqual([2, []]);
  red.close();
  player.kick();
  await server.settle();
  expect([client.scene.objects().length, room.things.living.size]).toEqual([1, 0]);
});

test("a thing with a range appears whole, is updated, and is removed as the viewpoint moves; far away nothing is sent", async () => {
  const { room, sent } = await stage();
  const [player] = room.players;
  const tank = room.spawn({ mesh: 1, position: [50, 0, 0], scale: [2, 2, 2], range: 10 });
  const turret = room.spawn({ mesh: 2, parent: tank.id, range: 10 });
  player.viewpoint = [0, 0, 0];
  expect(await sent()).toEqual([]);
  player.viewpoint = [45, 0, 0];
  expect((await sent()).map(([name, id]) => `${name} ${id}`)).toEqual([
    "objectScale -2",
    "object -2",
    "objectParent -3",
    "object -3",
  ]);
  tank.position.x = 51;
  expect(await sent()).toEqual([["object", -2, 1, [51, 0, 0]]]);
  tank.position.x = 99;
  expect(await sent()).toEqual([
    ["objectRemove", tank.id],
    ["objectRemove", turret.id],
  ]);
});

test("a player who joins a channel is not sent a thing that has just been hidden", async () => {
  const { room, sent } = await stage();
  const channel = room.channel("red");
  const mine = channel.spawn({ position: [77, 0, 0] });
  await sent();
  mine.range = 1;
  channel.add([...room.players][0]);
  expect((await sent()).map(([name]) => name)).toEqual(["objectRemove", "channelJoin"]);
});

test("a thing ends even if its id was overwritten, or its audience had gone", async () => {
  const { room } = await stage();
  const channel = room.channel("red");
  channel.close();
  channel.spawn();
  room.despawn(Object.assign(room.spawn(), { id: 7 }));
  expect(room.things.living.size).toBe(0);
  expect(() => room.spawn({ parent: room.spawn() })).toThrow("write parent: other.id");
});

test("a thing that does not move comes and goes with its channel, its range and its parent", async () => {
  const { server, room, client } = await stage();
  const [player] = room.players;
  const red = room.channel("red");
  const ship = room.spawn({ position: [100, 0, 0] });
  const flag = red.spawn({ mesh: 1, position: [5, 0, 0], range: 10 });
  const isShownAfter = async (change) => {
    await room.transaction(change);
    await server.advance(50);
    return client.scene.objects().some(({ id }) => id === flag.id);
  };
  expect(await isShownAfter(() => (player.viewpoint = [0, 0, 0]))).toBe(false);
  expect(await isShownAfter(() => red.add(player))).toBe(true);
  expect(await isShownAfter(() => (flag.range = 2))).toBe(false);
  expect(await isShownAfter(() => (flag.range = 0))).toBe(true);
  expect(await isShownAfter(() => (flag.range = 50))).toBe(true);
  expect(await isShownAfter(() => (flag.parent = ship.id))).toBe(false);
  expect(await isShownAfter(() => (ship.position.x = 40))).toBe(true);
  expect(await isShownAfter(() => (ship.position.x = 60))).toBe(false);
  expect(await isShownAfter(() => room.despawn(ship))).toBe(true);
  expect(await isShownAfter(() => red.remove(player))).toBe(false);
});
