import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { conform, coreVocabulary } from "../../protocol/vocabulary.ts";
import { createMessage, field } from "../index.ts";
import { createTestServer } from "../testing/index.ts";
import { entriesOf } from "./path.ts";
import { StateReceiver } from "./replica/state-receiver.ts";
import { followChanges, overhear, replicated } from "./state.fixture.ts";

const playerOf = (room) => [...room.players].at(-1);
const patchesIn = (sent) => sent.filter(({ name }) => /^state(?!End|Sum)/.test(name));

describe("patches", () => {
  test("pop twice, push and unshift in one tick", async () => {
    const { server, state, client } = await replicated(() => [1, 2, 3, 4, 5]);
    state.pop();
    state.pop();
    state.push(9);
    state.unshift(8);
    await server.settle();
    expect([client.state, (await server.join()).state]).toEqual([
      [8, 1, 2, 3, 9],
      [8, 1, 2, 3, 9],
    ]);
  });

  test("a copy built only from change callbacks matches after a splice", async () => {
    const { server, state, client } = await replicated(() => ({ list: [{ n: "a" }, { n: "b" }, { n: "c" }] }));
    const copy = followChanges(client);
    state.list.splice(1, 1, { n: "x" });
    state.list[2].n += "!";
    await server.settle();
    expect(copy()).toEqual({ list: [{ n: "a" }, { n: "x" }, { n: "c!" }] });
  });

  test("an object that moves from a field into an array stays the same, for old and new clients", async () => {
    const { server, state, client } = await replicated(() => ({ held: { hp: 1 }, list: [] }));
    const before = client.state.held;
    state.list.push(state.held);
    state.held = null;
    state.list[0].hp = 2;
    await server.settle();
    const expected = { held: null, list: [{ hp: 2 }] };
    expect([client.state, (await server.join()).state]).toEqual([expected, expected]);
    expect(client.state.list[0]).toBe(before);
  });

  test("everyone leaves, the state changes, and someone joins", async () => {
    const shape = { at: field.record({ x: "f" }) };
    const { server, state, client } = await replicated(() => ({ round: 1, at: { x: 1 } }), { shape });
    const setAll = (value) => Object.assign(state, { round: value }) && Object.assign(state.at, { x: value });
    setAll(2);
    playerOf(server.room()).kick();
    await client.closed;
    const next = await server.join();
    expect(next.state).toEqual({ round: 2, at: { x: 2 } });
    setAll(1);
    await server.settle();
    expect(next.state).toEqual({ round: 1, at: { x: 1 } });
  });

  test.each([
    ["plain", undefined],
    ["declared", { tank: { x: "f", name: "s" } }],
    ["a record", { tank: field.record({ x: "f", y: field.precision(0.1), name: "s" }) }],
  ])("the same value sends nothing, and a change sends only its field: %s", async (_kind, shape) => {
    const tank = { x: 1.5, y: 2, name: "ada" };
    const { server, room, state } = await replicated(() => ({ tank, list: [1], map: new Map([[1, 2]]) }), { shape });
    const sent = overhear(playerOf(room));
    Object.assign(state.tank, { x: 1.5, name: "ada" });
    state.tank.y += 5;
    state.tank.y -= 5;
    state.list[0] = 1;
    state.map.set(1, 2);
    await server.advance(3000);
    expect(sent.filter(({ name }) => name !== "resumeAck")).toEqual([]);
    state.tank.x = 2.5;
    await server.settle();
    expect(patchesIn(sent).map(({ values }) => [values[1], values[2], values[4]])).toEqual([[["x"], "f", [2.5]]]);
  });

  test("a precision rounds for players, adds up no error, and leaves the server's number exact", async () => {
    const shape = field.record({ x: field.precision(0.01) });
    const { server, state, client } = await replicated(() => ({ x: 0 }), { shape });
    for (let tick = 0; tick < 500; tick++) {
      state.x += 0.0031;
      await server.settle();
    }
    expect(client.state.x).toBe(1.55);
    expect(Math.abs(state.x - 1.55)).toBeLessThan(1e-9);
    expect(state.x).not.toBe(1.55);
  });

  test("records of any width, and objects with any number of changed fields, follow every number", async () => {
    const names = Array.from({ length: 45 }, (_, at) => `n${at}`);
    const types = ["f", "i", "f", "d", field.precision(0.5), "f"];
    const zeros = () => Object.fromEntries(names.map((name) => [name, 0]));
    const shape = {
      fixed: field.each(field.record(Object.fromEntries(names.map((name, at) => [name, types[at % 6]])))),
    };
    const many = () => Array.from({ length: 70 }, zeros);
    const { server, state, client } = await replicated(() => ({ fixed: many(), plain: many() }), { shape });
    for (let tick = 1; tick < 60; tick++) {
      for (const [index, one] of [...state.fixed, ...state.plain].entries())
        for (const [at, name] of names.entries()) if ((at * 7 + index) % tick === 0) one[name] = tick + at;
      await server.settle();
      expect(client.state).toEqual(state);
    }
  });

  test.each(["text", "binary"])(
    "a large snapshot and a large patch come in pieces that any reader takes: %s",
    async (encoding) => {
      const entity = (id) => [id, { x: id / 7, name: `é${id}` }];
      const state = () => ({
        all: new Map(Array.from({ length: 8000 }, (_, id) => entity(id))),
        words: Array(40).fill("\n".repeat(25_000)),
      });
      const server = createTestServer({ name: "g", state });
      const client = await server.join({ encoding, limits: { messageBytes: 65_536 } });
      const sent = overhear(playerOf(server.room()));
      for (const one of server.room().state.all.values()) one.x += 1 / 3;
      await server.settle();
      expect(patchesIn(sent).length).toBeGreaterThan(3);
      expect(await client.checkState()).toBeUndefined();
      expect([client.state.all.size, client.state.all.get(7), client.state.words.length]).toEqual([
        8000,
        { x: 1 + 1 / 3, name: "é7" },
        40,
      ]);
    },
  );

  test("a ping is a barrier for the changes that earlier messages made", async () => {
    const game = { messages: { add: "i" }, onTick() {}, on: { add: (room, _player, n) => room.state.push(n) } };
    const { client } = await replicated(() => [], game);
    client.send("add", 7);
    await client.ping();
    expect(client.state).toEqual([7]);
  });

  test("a client that stops reading for 10,000 ticks costs a bounded queue, and catches up", async () => {
    const game = {
      tickRate: 1000,
      onTick: ({ state }) => Object.assign(state, { tick: state.tick + 1, text: `${state.tick}`.repeat(200) }),
    };
    const { server, room, state, client } = await replicated(() => ({ tick: 0, text: "" }), game, {
      limits: { queueBytes: 200_000 },
    });
    const sent = overhear(playerOf(room));
    client.stall();
    await server.advance(10_000);
    client.unstall();
    await server.advance(10);
    expect(client.state).toEqual(state);
    expect(sent.length).toBeLessThan(1000);
  });

  test("a state past a client's limit closes it, with the cause", async () => {
    const server = createTestServer({ name: "g", state: () => Array(5000).fill(1) });
    const client = await server.join({ limits: { stateBytes: 100_000 } });
    expect((await client.closed).reason).toBe("the state is larger than the limit of 100000 bytes");
  });
});

describe("onChange with a pattern", () => {
  const heard = (client, pattern) => {
    const changes = [];
    client.onChange(pattern, ({ kind, path, value }) => changes.push([kind, path.join("."), value]));
    return changes;
  };

  test("tells of what is there, and of changes further up, as what they mean for its paths", async () => {
    const { server, state, client } = await replicated(() => ({ tanks: new Map([[7, { hp: 3, x: 0 }]]) }));
    const changes = heard(client, "tanks.*.hp");
    for (const change of [
      () => Object.assign(state.tanks.get(7), { hp: 2, x: 1 }),
      () => state.tanks.set(8, { hp: 5 }),
      () => state.tanks.set(8, { hp: 5, x: 1 }),
      () => Object.assign(state, { tanks: new Map([[8, { hp: 1 }]]) }),
    ]) {
      change();
      await server.settle();
    }
    expect(changes).toEqual([
      ["add", "tanks.7.hp", 3],
      ["change", "tanks.7.hp", 2],
      ["add", "tanks.8.hp", 5],
      ["delete", "tanks.7.hp", undefined],
      ["change", "tanks.8.hp", 1],
    ]);
  });

  test("tells of an array's items as they come and go, and runs after the whole patch", async () => {
    const { server, state, client } = await replicated(() => ({ list: ["a", "b"], count: 2 }));
    const changes = heard(client, "list.*");
    const counts = [];
    client.onChange("list.2", () => counts.push(client.state.count));
    state.list.splice(1, 1, "x", "y");
    state.count = 3;
    await server.settle();
    expect([changes.slice(2), counts]).toEqual([
      [
        ["delete", "list.1", undefined],
        ["add", "list.1", "x"],
        ["add", "list.2", "y"],
      ],
      [3],
    ]);
  });
});

describe("divergence", () => {
  const world = () => ({
    tick: 0,
    tanks: new Map(Array.from({ length: 200 }, (_, id) => [id, { hp: 3, cargo: ["ore"] }])),
  });

  test.each([
    [({ tanks }) => Object.assign(tanks.get(150), { hp: 9 }), { path: "state.tanks[150].hp", local: 9, remote: 3 }],
    [
      ({ tanks }) => tanks.get(7).cargo.push("gold"),
      { path: "state.tanks[7].cargo[1]", local: "gold", remote: undefined },
    ],
    [({ tanks }) => tanks.delete(3), { path: "state.tanks[3]", local: undefined, remote: { hp: 3, cargo: ["ore"] } }],
  ])("is noticed by a checksum, reported by its path, and mended: %#", async (spoil, expected) => {
    const { server, state, client } = await replicated(world, { onTick: (room) => room.state.tick++ });
    const [root, found] = [client.state, []];
    client.onDivergence((divergence) => found.push(divergence));
    spoil(client.state);
    await server.advance(15_000);
    expect(found).toEqual([expected]);
    expect(client.state).toEqual(state);
    expect(client.state).toBe(root);
  });

  test("is found at once by checkState, also in a state that stands still", async () => {
    const { client } = await replicated(world);
    client.state.tick = 5;
    expect(await client.checkState()).toEqual({ path: "state.tick", local: 5, remote: 0 });
    expect(client.state.tick).toBe(0);
  });

  test("a faulty message in a patch gets a new snapshot", async () => {
    const { server, room, state, client } = await replicated(() => ({ a: 1 }));
    const sent = overhear(playerOf(room));
    playerOf(room).link.write(room.context.encoder.wrap(createMessage("stateDrop", "s", "x")));
    state.a = 2;
    await server.advance(100);
    expect(client.state).toEqual({ a: 2 });
    expect(sent.map(({ name }) => name)).toContain("stateReset");
  });

  test("a client that keeps asking gets one snapshot a second", async () => {
    const { server, room, client } = await replicated(world);
    const sent = overhear(playerOf(room));
    for (let count = 0; count < 300; count++) {
      client.sendMessage(createMessage("stateResend", ""));
      await server.advance(10);
    }
    expect(sent.filter(({ name }) => name === "stateReset")).toHaveLength(4);
  });
});

test.each(JSON.parse(readFileSync(new URL("../../spec/vectors/state.json", import.meta.url), "utf8")))(
  "the vector $name",
  ({ messages, nodes, resends }) => {
    let asked = 0;
    const receiver = new StateReceiver(
      { wantsChanges: () => true, onChanges() {}, onPatch() {}, sendResend: () => asked++, onCompared() {} },
      2 ** 24,
    );
    for (const message of messages) receiver.receive(conform(message, coreVocabulary.get(message.name)));
    const { replica } = receiver;
    const spell = (value) => {
      if (value === undefined) return { u: true };
      return typeof value === "bigint"
        ? { l: String(value) }
        : replica.nodeOf(value)
          ? { r: replica.nodeOf(value).id }
          : value;
    };
    const contents = ({ kind, value }) =>
      [...entriesOf(value)].flatMap((entry) => entry.slice(Number("as".includes(kind))));
    const held = () => Array.from(replica.nodes, (node) => [node.id, [node.kind, ...contents(node).map(spell)]]);
    expect([nodes && Object.fromEntries(held()), asked]).toEqual([nodes, resends]);
  },
);
