import { describe, expect, test } from "vitest";
import { defineGame, field } from "../../index.ts";
import { dice } from "../../state/mutations.fixture.ts";
import { createTestServer } from "../../testing/index.ts";
import { durable } from "./durable.fixture.ts";

/** Each call makes new classes, as a new process would have. */
function load() {
  const built = [];
  class Vec {
    constructor(x) {
      built.push(this);
      this.x = x;
    }
    get doubled() {
      return 2 * this.x;
    }
  }
  class Ship {
    at = new Vec(1);
    sail() {
      this.at.x++;
    }
  }
  return { Vec, Ship, built };
}

const UNKNOWN = "because the server would not know that class after a restart: add it to the game's `classes`";
const firstPlayer = (room) => [...room.players][0];

describe("an instance comes back as an instance", () => {
  test("in a state, a named object and a task's values, with no call of its constructor", async () => {
    const ran = [];
    const game = ({ Ship, Vec }) => ({
      classes: [Ship, Vec],
      state: () => ({ ships: new Map() }),
      tasks: { note: (_room, ship) => ran.push(ship instanceof Ship && ship.at.doubled) },
    });
    const old = load();
    const { room, restart, server, client } = await durable(game(old));
    await room.transaction(() => {
      room.state.ships.set("a", new old.Ship());
      room.state.ships.get("a").sail();
      room.state.first = room.state.ships.get("a");
      room.named("origin", () => new old.Vec(4));
      room.schedule("note", { afterMs: 5000 }, new old.Ship());
    });
    const current = load();
    const next = await restart(game(current));
    expect(next.state.first).toBeInstanceOf(current.Ship);
    expect(next.state.first).toBe(next.state.ships.get("a"));
    await next.transaction(() => next.state.first.sail());
    expect(await next.transaction(() => next.named("origin").doubled)).toBe(8);
    await server.advance(5000);
    expect(ran).toEqual([2]);
    expect(client.state.first).toStrictEqual({ at: { x: 3 } });
    expect(current.built).toEqual([]);
  });

  test("with no list, if state() contains its class", async () => {
    const game = ({ Ship }) => ({ state: () => ({ flagship: new Ship(), others: [] }) });
    const old = load();
    const { room, restart } = await durable(game(old));
    await room.transaction(() => {
      room.state.others.push(new old.Ship());
      room.named("spare", () => new old.Ship());
    });
    const current = load();
    const next = await restart(game(current));
    expect(next.state.others[0]).toBeInstanceOf(current.Ship);
    expect(await next.transaction(() => next.named("spare").at)).toBeInstanceOf(current.Vec);
  });

  test("under a stored name, which outlasts a rename", async () => {
    const { Vec } = load();
    const { restart } = await durable({ state: () => ({ at: new Vec(1) }) });
    class Point {}
    const renamed = await restart({ classes: { Point, Vec: Point }, state: () => ({}) });
    expect(renamed.state.at).toBeInstanceOf(Point);
    class A {}
    expect((await restart({ classes: { Point: A }, state: () => ({}) })).state.at).toBeInstanceOf(A);
  });

  test("if it is large, and so is stored as deltas", async () => {
    class Table {}
    const cells = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`cell${n}`, n]));
    const { room, restart } = await durable({ state: () => Object.assign(new Table(), cells) });
    await room.transaction(() => room.state.cell7++);
    const { state } = await restart();
    expect(state).toBeInstanceOf(Table);
    expect(state.cell7).toBe(8);
  });

  test("in an inner game, and in the data that a player takes from a queue to a match", async () => {
    const game = ({ Ship, Vec }) => ({
      name: "outer",
      games: {
        sea: {
          name: "sea",
          classes: [Vec],
          queues: { solo: { teams: [1] } },
          state: () => ({ ship: new Ship() }),
          login: () => ({ data: { ship: new Ship() } }),
        },
      },
    });
    const server = createTestServer(game(load()), { durable: true });
    const queued = await server.join({ room: "sea/solo" });
    await server.advance(500);
    const [[link]] = queued.valuesOf("primary");
    const current = load();
    const next = game(current);
    await server.restart({ ...next, games: { sea: { ...next.games.sea, login: undefined } } });
    const client = await server.join({ room: new URLSearchParams(link).get("room") });
    await server.restart(next);
    await server.advance(1000);
    const match = server.room(client.player.room);
    expect(match.state.ship).toBeInstanceOf(current.Ship);
    expect(firstPlayer(match).data.ship).toBeInstanceOf(current.Ship);
    expect(firstPlayer(match).data.ship.at.doubled).toBe(2);
  });
});

test("a ticket whose data has a class that the game no longer has is refused, and the log says why", async () => {
  const { Vec } = load();
  const errors = [];
  const game = { name: "g", queues: { solo: { teams: [1] } } };
  const log = ({ error }) => error && errors.push(error.message);
  const server = createTestServer(
    { ...game, classes: [Vec], login: () => ({ data: new Vec(1) }) },
    { durable: true, log },
  );
  const queued = await server.join({ room: "solo" });
  await server.advance(500);
  const [[link]] = queued.valuesOf("primary");
  await server.restart(game);
  await expect(server.join({ room: new URLSearchParams(link).get("room") })).rejects.toThrow("a match takes only");
  expect(errors[0]).toContain("player.data was stored as an instance of Vec");
});

test("a state refuses a player, a room and a channel by name, and does not look inside them", async () => {
  const { room } = await durable({ state: () => ({}) }, { durable: false });
  for (const owner of [firstPlayer(room), room, room.channel("red")]) {
    const failing = room.transaction(() => Object.assign(room.state, { owner }));
    await expect(failing).rejects.toThrow("state.owner cannot be a player, a room or a channel");
  }
});

test("an object with no prototype comes back with none", async () => {
  const { room, restart } = await durable({ state: () => ({}) });
  await room.transaction(() => {
    room.state.words = Object.assign(Object.create(null), { a: 1 });
    firstPlayer(room).data = { words: Object.create(null) };
  });
  const next = await restart();
  expect(Object.getPrototypeOf(next.state.words)).toBeNull();
  expect(next.state.words.a).toBe(1);
  expect(Object.getPrototypeOf(firstPlayer(next).data.words)).toBeNull();
});

describe("a class that a new process would not know", () => {
  const { Vec, Ship } = load();
  const game = { state: () => ({ n: 0, list: [] }), tasks: { note() {} } };

  test.each([
    ["state.list[0].at", (room) => room.state.list.push({ at: new Vec(1) })],
    ['named("a").at', (room) => room.named("a", () => ({ at: new Vec(1) }))],
    ["values[0]", (room) => room.schedule("note", { afterMs: 1 }, new Vec(1))],
  ])("is refused at %s", async (path, put) => {
    const { room } = await durable(game);
    const failing = room.transaction(() => {
      room.state.n++;
      put(room);
    });
    await expect(failing).rejects.toThrow(`${path} cannot be an instance of Vec, ${UNKNOWN}`);
    expect(room.state.n).toBe(0);
  });

  test("is allowed without a store", async () => {
    const { room } = await durable(game, { durable: false });
    await room.transaction(() => room.state.list.push(new Vec(1)));
    expect(room.state.list[0].doubled).toBe(2);
  });

  test("is refused if state() makes it only at times", async () => {
    const below = dice(1);
    const state = () => ({ boss: below(2) === 0 ? new Vec(1) : new (class Troll {})() });
    await expect(durable({ state }, { log() {} })).rejects.toThrow(UNKNOWN);
    let calls = 0;
    await expect(durable({ state: () => [calls++ === 0 && new Vec(1)] }, { log() {} })).rejects.toThrow(UNKNOWN);
  });

  test("is refused if only another room's state has it", async () => {
    const { server, room, restart } = await durable({ state: (name) => (name === "sea" ? [new Ship()] : []) });
    await server.join({ room: "sea" });
    const sea = server.room("sea");
    await expect(room.transaction(() => room.state.push(new Ship()))).rejects.toThrow(UNKNOWN);
    await expect(sea.transaction(() => sea.named("a", () => new Ship()))).rejects.toThrow(UNKNOWN);
    await restart();
    expect(server.room("sea").state[0]).toBeInstanceOf(Ship);
  });

  test("is refused though a room has put it into the constant that state() returns", async () => {
    const constant = { list: [] };
    const { room } = await durable({ state: () => constant });
    const failing = room.transaction(() => {
      room.state.list.push(new Vec(1));
      room.named("a", () => new Vec(1));
    });
    await expect(failing).rejects.toThrow(`named("a") cannot be an instance of Vec, ${UNKNOWN}`);
  });

  test("does not stop the store if an object of the state is given it as a prototype", async () => {
    const { room, restart } = await durable({ state: () => ({ at: { x: 1 }, n: 0 }) }, { log() {} });
    await room.transaction(() => Object.setPrototypeOf(room.state.at, Vec.prototype).x++).catch(() => {});
    await room.transaction(() => room.state.n++);
    expect((await restart()).state.n).toBe(1);
  });

  test("is refused if it is only in a local field", async () => {
    const { room } = await durable({ state: () => ({ own: new Vec(1) }), shape: { own: field.local() } });
    await expect(room.transaction(() => Object.assign(room.state, { at: new Vec(1) }))).rejects.toThrow(UNKNOWN);
  });

  test("is refused if another class has its name", async () => {
    const state = () => [new Vec(1), new Other(1)];
    const Other = load().Vec;
    await expect(durable({ state }, { log() {} })).rejects.toThrow(UNKNOWN);
    await expect(durable({ state, classes: [Vec] }, { log() {} })).rejects.toThrow(UNKNOWN);
    const { restart } = await durable({ state, classes: { Other } });
    expect((await restart()).state.map((item) => item.constructor)).toEqual([Vec, Other]);
  });
});

test.each([
  [[load().Vec, load().Vec], "two of the game's classes are named Vec"],
  [[class {}], "has no name"],
  [[Date], "is built in"],
  [[Map], "must be classes of its own"],
  [[() => {}], "must be classes of its own"],
  [{ Vec: undefined }, "must be classes of its own"],
  [new Set(), "must be an array or an object"],
])("defineGame refuses the classes %o", (classes, message) => {
  expect(() => defineGame({ name: "g", classes })).toThrow(message);
});

describe("a stored class that the game no longer has", () => {
  const { Vec } = load();
  const old = { classes: [Vec], state: () => ({ list: [] }), tasks: { note() {} } };
  const without = { ...old, name: "g", classes: [] };

  test.each([
    ["state.list[0]", (room) => room.state.list.push(new Vec(5))],
    ["tasks.one.values[0]", (room) => room.schedule("note", { afterMs: 1e6, id: "one" }, new Vec(5))],
    ["player.data.at", (room) => Object.assign(firstPlayer(room), { data: { at: new Vec(5) } })],
  ])("at %s keeps the room from loading, and loses nothing", async (path, put) => {
    const { server, room, restart } = await durable(old, { log() {} });
    await room.transaction(() => {
      room.state.n = 1;
      put(room);
    });
    for (const _ of [1, 2]) {
      await expect(server.restart(without)).rejects.toMatchObject({
        code: "store-incompatible",
        message: expect.stringContaining(`${path} was stored as an instance of Vec, and the game has no such class`),
      });
    }
    expect((await restart(old)).state.n).toBe(1);
  });

  test("can be replaced by migrate, in a state and in a named object", async () => {
    const { server, room, restart } = await durable(old, { log() {} });
    await room.transaction(() => {
      room.state.list.push(new Vec(5));
      room.named("a", () => ({ list: [new Vec(6)] }));
    });
    await expect(server.restart({ ...without, version: 1, migrate() {} })).rejects.toThrow("state.list[0] was stored");
    const replace = (data) => ({ list: data.list.map((item) => `${item.constructor.name} ${item.x}`) });
    const half = await restart({ ...without, version: 1, migrate: (data, _from, named) => named || replace(data) });
    expect(half.state.list).toEqual(["Vec 5"]);
    const idle = await restart({ ...without, version: 1, migrate() {} });
    await expect(idle.transaction(() => idle.named("a"))).rejects.toThrow('named("a").list[0] was stored');
    const next = await restart({ ...without, version: 1, migrate: replace });
    expect(await next.transaction(() => next.named("a").list[0])).toBe("Vec 6");
  });
});

describe("player.data", () => {
  test.each([true, false])("takes back a change to an instance of a known class (store: %s)", async (hasStore) => {
    const { Ship, Vec } = load();
    class Link {
      sent = 0;
    }
    const playerData = () => ({ ship: Object.assign(new Ship(), { link: new Link() }) });
    const game = { classes: [Ship], state: () => ({ origin: new Vec(0) }), playerData };
    const { room } = await durable(game, { durable: hasStore });
    const failing = room.transaction(() => {
      const { ship } = firstPlayer(room).data;
      ship.sail();
      ship.link.sent++;
      throw new Error("undone");
    });
    await expect(failing).rejects.toThrow("undone");
    expect(firstPlayer(room).data.ship.at.x).toBe(1);
    expect(firstPlayer(room).data.ship.link.sent).toBe(1);
  });

  test("keeps the instances of known classes, and makes the others anew", async () => {
    const game = ({ Ship, Vec }) => ({ classes: [Vec], playerData: () => ({ at: new Vec(1), ship: new Ship() }) });
    const { room, restart } = await durable(game(load()));
    await room.transaction(() => {
      firstPlayer(room).data.at.x = 5;
      firstPlayer(room).data.ship.sail();
    });
    const current = load();
    const { data } = firstPlayer(await restart(game(current)));
    expect(data.at).toBeInstanceOf(current.Vec);
    expect(data.at.x).toBe(5);
    expect(data.ship.at.x).toBe(1);
  });

  test("can itself be an instance, which gains new fields and can be replaced by one of another class", async () => {
    const { Ship, Vec } = load();
    const game = { classes: [Ship, Vec], playerData: () => new Ship() };
    const { room, restart } = await durable(game);
    await room.transaction(() => firstPlayer(room).data.sail());
    const next = await restart({ ...game, playerData: () => Object.assign(new Ship(), { flag: "red" }) });
    expect(firstPlayer(next).data).toBeInstanceOf(Ship);
    expect(firstPlayer(next).data).toEqual({ at: { x: 2 }, flag: "red" });
    await next.transaction(() => Object.assign(firstPlayer(next), { data: new Vec(9) }));
    expect(firstPlayer(await restart()).data).toStrictEqual(new Vec(9));
  });
});
