import { describe, expect, test } from "vitest";
import { createMessage, field } from "../index.ts";
import { createTestServer } from "../testing/index.ts";
import { findDivergence } from "./compare.ts";
import { markDirtyRange } from "./encoding/dirty-ranges.ts";
import { dice } from "./mutations.fixture.ts";
import { StateReceiver } from "./replica/state-receiver.ts";
import { overhear, replicated } from "./state.fixture.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const undone = (room, task) =>
  expect(() =>
    room.atomically(() => {
      task();
      throw new Error("undo");
    }),
  ).toThrow("undo");

function heard(client, pattern = "**") {
  const changes = [];
  client.onChange(pattern, (change) => changes.push(change));
  changes.length = 0;
  return changes;
}

describe("refused", () => {
  test.each([
    ["a misspelt field with a filter", { cards: [] }, { card: field.each("any", { near: 1 }) }, "lacks the field card"],
    [
      "a misspelt field above a rule",
      { cards: [] },
      { card: field.each({ a: field.hidden() }) },
      "lacks the field card",
    ],
    ["a rule on the root", { a: 1 }, field.hidden(), "cannot hide the whole state"],
    ["a Set of rounded numbers", new Set(), field.each("f"), "members cannot be rounded"],
    ["a getter", Object.defineProperty({}, "sum", { get: () => 1, enumerable: true }), {}, "state.sum is a getter"],
  ])("%s", (_what, state, shape, cause) => {
    expect(() => createTestServer({ name: "g", state: () => state, shape }).room()).toThrow(cause);
  });

  test("another state, and other fields in an object that has become a record", async () => {
    const shape = { ships: field.each(field.record({ x: "i" })) };
    const { room, state } = await replicated(() => ({ spare: { x: 1 }, ships: [] }), { shape });
    expect(() => Object.assign(room, { state: {} })).toThrow("room.state cannot be replaced");
    state.ships.push(state.spare);
    expect(() => room.atomically(() => Object.assign(state.spare, { y: 1 }))).toThrow("state.spare has the field y");
    expect(() => room.atomically(() => delete state.spare.x)).toThrow("state.spare lacks the field x");
  });
});

test("an entry whose place is not a number is near nobody", async () => {
  const shape = field.each("any", { near: 5 });
  const onJoin = (_room, player) => Object.assign(player, { viewpoint: { x: 0 } });
  const { server, state, client } = await replicated(() => [], { shape, onJoin });
  state.push({ x: 0, y: { toString: 0 } }, { x: 1 });
  await server.settle();
  expect(client.state).toEqual([{ x: 1 }]);
});

test("a failure to send closes that room, and not the server", async () => {
  const logged = [];
  const shape = field.each("any", { near: 5 });
  const { server, room, client } = await replicated(
    () => [],
    { shape },
    { log: ({ message }) => logged.push(message) },
  );
  [...room.players][0].viewpoint = Object.defineProperty({}, "x", { get: () => JSON.parse("") });
  await server.advance(100);
  expect((await client.closed).reason).toBe("the room has failed");
  expect(logged).toContain("sending the changes failed in room main");
});

describe("an undo", () => {
  test("takes back a shape", async () => {
    const shape = { ships: field.each({ x: "f" }) };
    const { server, room, state, client } = await replicated(() => ({ lobby: [{ x: null }], ships: [] }), { shape });
    undone(room, () => state.ships.push(Object.assign(state.lobby.pop(), { x: 1 })));
    state.lobby[0].x = "free again";
    await server.settle();
    expect(client.state).toEqual({ lobby: [{ x: "free again" }], ships: [] });
  });

  test("of one deletion sends only the other", async () => {
    const { server, room, state, client } = await replicated(() => new Map(upTo(1000).map((n) => [n, { n }])));
    const changes = heard(client);
    state.delete(3);
    undone(room, () => state.delete(7));
    await server.settle();
    expect(changes).toEqual([{ kind: "delete", path: [3], previous: { n: 3 } }]);
  });
});

describe("a long array", () => {
  test("is sent only where it has changed", async () => {
    const { server, room, state, client } = await replicated(() => upTo(20_000));
    const sent = overhear([...room.players][0]);
    state[19_000] = -1;
    state.splice(5, 200);
    state.push(-2);
    await server.settle();
    expect(sent.filter(({ name }) => name === "stateSplice").map(({ values }) => values.slice(1, 3))).toEqual([
      [5, 200],
      [18_800, 1],
      [19_800, 0],
    ]);
    expect(client.state).toEqual([...state]);
  });

  test.each([10, 3000])("has dirty ranges that cover %i random splices", (count) => {
    const below = dice(count);
    const [before, ranges] = [upTo(50_000), []];
    const after = [...before];
    for (const n of upTo(count)) {
      const [index, removed, added] = [below(after.length - 3), below(3), Array(below(3)).fill(-n)];
      after.splice(index, removed, ...added);
      markDirtyRange(ranges, index, removed, added.length);
    }
    for (const { start, end, growth } of ranges) before.splice(start, end - start - growth, ...after.slice(start, end));
    expect(before.join()).toBe(after.join());
  });
});

describe("callbacks", () => {
  test("come for an object that refers back to its parent", async () => {
    const { server, state, client } = await replicated(() => ({ team: { score: 0, members: [{ hp: 9 }] } }));
    state.team.members[0].team = state.team;
    await server.settle();
    const changes = heard(client);
    state.team.score++;
    state.team.members[0].hp--;
    await server.settle();
    expect(changes.map(({ path }) => path.join("."))).toEqual(["team.score", "team.members.0.hp"]);
  });

  test("come at any depth", async () => {
    const last = { value: 0 };
    const { server, client } = await replicated(() => upTo(5000).reduce((next) => ({ next }), last));
    const changes = heard(client);
    last.value++;
    await server.settle();
    expect(changes.map(({ path }) => path.length)).toEqual([5001]);
  });

  test("compare with what a replaced object held before the patch", async () => {
    const { server, state, client } = await replicated(() => ({ all: [{ hp: 10 }, { hp: 5 }] }));
    state.chosen = state.all[0];
    await server.settle();
    const changes = heard(client, "chosen.hp");
    state.all[0].hp = 5;
    state.chosen = state.all[1];
    await server.settle();
    expect(changes).toEqual([{ kind: "change", path: ["chosen", "hp"], value: 5, previous: 10 }]);
  });

  test("that another one adds hear of each thing once", async () => {
    const { server, state, client } = await replicated(() => ({ phase: 0, log: [] }));
    const lines = [];
    client.onChange("phase", ({ value }) => value && client.onChange("log.*", (change) => lines.push(change.value)));
    state.phase = 1;
    state.log.push("begun");
    await server.settle();
    expect(lines).toEqual(["begun"]);
  });
});

test("a patch between two ticks has the time of the first", async () => {
  const { server, client } = await replicated(() => ({ x: 0, said: 0 }), {
    messages: { say: "" },
    onTick: ({ state }) => state.x++,
    on: { say: ({ state }) => state.said++ },
  });
  const times = [];
  client.onPatch((time) => times.push(time));
  await server.advance(70);
  client.send("say");
  await client.ping();
  expect([client.state.said, times]).toEqual([1, [times[0], times[0]]]);
});

describe("checkState", () => {
  test("keeps the objects of a state that is right", async () => {
    const { server, client } = await replicated(() => ({ boat: { x: 1 } }));
    const { boat } = client.state;
    const checked = client.checkState();
    await server.advance(2000);
    expect(await checked).toBeUndefined();
    expect(client.state.boat).toBe(boat);
  });

  test("does not take skipped patches for a divergence", async () => {
    const onTick = ({ state }) => Object.assign(state, { text: String(state.count++).padEnd(50_000) });
    const { server, client } = await replicated(() => ({ text: "", count: 0 }), { onTick });
    const found = [];
    client.onDivergence(({ path }) => found.push(path));
    client.stall();
    await server.advance(5000);
    client.replica.receiver.requestSnapshot();
    client.unstall();
    await server.advance(2000);
    expect([found, client.state.count]).toEqual([[], 140]);
  });

  test("ends on circles of different lengths", () => {
    const [short, long] = [{}, { next: {} }];
    short.next = short;
    long.next.next = long;
    expect([findDivergence(long, short), findDivergence(short, long)]).toEqual([undefined, undefined]);
  });
});

describe("a state receiver", () => {
  const setHp = (hp) => ["stateFields", "[*i[*ss[*i[*f[*d[*s", [0], ["hp"], "i", [hp], [], [], []];
  function receiverWith(maxBytes) {
    const changes = [];
    const changed = (some) => changes.push(...some.map(({ value }) => value));
    const receiver = new StateReceiver(
      { wantsChanges: () => true, onChanges: changed, onPatch() {}, sendResend() {} },
      maxBytes,
    );
    const take = (...messages) => {
      for (const message of [...messages, ["stateEnd", "d", 0]]) receiver.receive(createMessage(...message));
    };
    take(["stateReset", ""], ["stateNew", "[*is", [0], "o"], setHp(1));
    changes.length = 0;
    return { changes, take };
  }

  test("tells what a faulty patch changed before its fault", () => {
    const { changes, take } = receiverWith(1e6);
    take(setHp(2), ["stateDrop", "[*i", [9]]);
    expect(changes).toEqual([2]);
  });

  test("counts the changes that wait to be told against its limit", () => {
    const flips = [
      "stateFields",
      "[*i[*ss[*i[*f[*d[*s",
      Array(100).fill(0),
      Array(100).fill("a"),
      "TF",
      [],
      [],
      [],
      [],
    ];
    expect(() => receiverWith(1e6).take(flips)).toThrow("larger than the limit");
  });
});
