import { expect, test } from "vitest";
import { field } from "../index.ts";
import { createTestServer } from "../testing/index.ts";
import { pointOf } from "./encoding/spatial-grid.ts";
import { overhear } from "./state.fixture.ts";

const MARKER = "7e57-marker";

async function table(state, shape, options) {
  const heard = new Map();
  const onJoin = (_room, player) => heard.set(player.name, overhear(player));
  const server = createTestServer({ name: "g", state, shape, onJoin }, options);
  const [ada, bob] = [await server.join({ name: "ada" }), await server.join({ name: "bob" })];
  const player = (name) => [...server.room().players].find((one) => one.name === name);
  const bytesOf = (name) => JSON.stringify(heard.get(name));
  return { server, state: server.room().state, ada, bob, player, bytesOf };
}

const ownersOnly = field.visibleTo((player, seat) => seat.owner === player.name || seat.isShown);

test.each([
  ["an object", { hand: ownersOnly }],
  ["a record", field.record({ owner: "s", isShown: "any", hand: ownersOnly })],
])(
  "a field of %s that has not changed arrives on the tick that reveals it, and goes on the one that hides it",
  async (_kind, seat) => {
    const { server, state, ada, bob } = await table(() => ({ seat: { owner: "ada", isShown: false, hand: [1, 2] } }), {
      seat,
    });
    expect([ada.state.seat.hand, bob.state.seat]).toEqual([[1, 2], { owner: "ada", isShown: false }]);
    state.seat.isShown = true;
    await server.advance(50);
    expect(bob.state.seat.hand).toEqual([1, 2]);
    state.seat.isShown = false;
    await server.advance(50);
    expect(ada.state.seat.hand).toEqual([1, 2]);
    expect("hand" in bob.state.seat).toBe(false);
  },
);

test("a rule is asked again each tick, so it can depend on what is outside the state", async () => {
  const teams = new Map([["ada", "red"]]);
  const shape = { plan: field.visibleTo((player) => teams.get(player.name) === "red") };
  const { server, bob } = await table(() => ({ plan: "north" }), shape);
  expect(bob.state).toEqual({});
  teams.set("bob", "red");
  await server.advance(50);
  expect(bob.state).toEqual({ plan: "north" });
});

test.each([Number.POSITIVE_INFINITY, 400])(
  "a marker in a hidden sibling is never in that client's bytes, through changes, snapshots and a resume, at %d bytes a second",
  async (playerBudget) => {
    const state = () => ({
      seat: { owner: "ada", score: 0, hand: [MARKER] },
      deck: { [MARKER]: 1 },
      open: [{ text: "hi" }],
    });
    const { server, ada, bob, bytesOf, ...room } = await table(
      state,
      { seat: { hand: ownersOnly }, deck: field.hidden() },
      { limits: { playerBudget } },
    );
    for (let step = 0; step < 40; step++) {
      room.state.seat.score++;
      room.state.seat.hand.push(`${MARKER}${step}`);
      // In one tick, a public object goes into hiding and is written on.
      room.state.deck.top = room.state.open.pop();
      room.state.deck.top.text = MARKER;
      room.state.open.push({ text: "hi" });
      if (step === 10) bob.drop(500);
      if (step === 30) bob.sendMessage({ address: 0, port: 0, name: "stateResend", signature: "", values: [] });
      await server.advance(100);
    }
    await server.advance(20_000);
    expect([bob.state, ada.state.seat.hand.length]).toEqual([
      { seat: { owner: "ada", score: 40 }, open: [{ text: "hi" }] },
      41,
    ]);
    expect([bytesOf("bob").includes(MARKER), bytesOf("bob").includes("hand"), bytesOf("ada").includes(MARKER)]).toEqual(
      [false, false, true],
    );
    expect(bytesOf("bob").match(/stateReset/g)).toHaveLength(2);
  },
);

test("a change to what a player cannot see sends that player nothing at all", async () => {
  const { server, state, bytesOf } = await table(() => ({ owner: "ada", hand: [] }), { hand: ownersOnly });
  await server.advance(3000);
  const before = bytesOf("bob");
  state.hand.push(1);
  await server.advance(3000);
  expect(bytesOf("bob")).toBe(before);
});

test("an object keeps its private fields wherever it is put", async () => {
  const state = () => ({ seats: [{ owner: "ada", hand: MARKER }], winner: null });
  const { server, bob, bytesOf, ...room } = await table(state, { seats: field.each({ hand: ownersOnly }) });
  room.state.winner = room.state.seats.pop();
  await server.settle();
  expect(bob.state.winner).toEqual({ owner: "ada" });
  expect(bytesOf("bob").includes(MARKER)).toBe(false);
});

test("a public object that is put where fields are private loses them", async () => {
  const state = () => ({ seats: [], next: { owner: "ada", hand: 1, x: 0.25 } });
  const { server, ada, bob, ...room } = await table(state, {
    seats: field.each({ hand: ownersOnly, x: field.precision(1) }),
  });
  room.state.next.hand = 2;
  room.state.seats.push(room.state.next);
  await server.settle();
  expect([bob.state.next, ada.state.next.hand]).toEqual([{ owner: "ada", x: 0 }, 2]);
  expect(await bob.checkState()).toBeUndefined();
});

test("a rule that throws, or gives anything but true, hides, and is logged once", async () => {
  const logs = [];
  const shape = {
    a: field.visibleTo((player) => player.data.team),
    b: field.visibleTo(async () => true),
    c: field.visibleTo(() => 1),
  };
  const { server, ada } = await table(() => ({ a: 1, b: 2, c: 3 }), shape, { log: (entry) => logs.push(entry) });
  await server.advance(500);
  expect([ada.state, logs.filter(({ level }) => level === "error").length]).toEqual([{}, 1]);
});

test("entries come and go with the distance from a player's viewpoint, which can be its avatar", async () => {
  const state = () => ({ units: new Map([0, 9, 30].map((x) => [x, { position: { x, y: 0, z: 0 } }])) });
  const { server, ada, bob, player, ...room } = await table(state, { units: field.each("any", { near: 10 }) });
  const { units } = room.state;
  const seen = async () => {
    await server.advance(50);
    return [...ada.state.units.keys()].sort((one, other) => one - other);
  };
  player("ada").viewpoint = units.get(0);
  expect(await seen()).toEqual([0, 9]);
  units.get(9).position.z = -5;
  expect(await seen()).toEqual([0]);
  units.get(0).position.x = 20;
  expect([await seen(), bob.state.units.size]).toEqual([[0, 30], 0]);
});

test.each([
  [() => field.precision(0), "precision needs a number above 0"],
  [() => field.record({ x: "float" }), 'a shape is "i", "l", "f", "d", "s", "any"'],
  [() => field.each("f", { range: 1 }), "each has no option range"],
  [() => field.each(field.hidden()), "to hide some entries write each(shape, { visibleTo })"],
  [() => field.visibleTo("red"), "visibleTo needs a function"],
  [
    () => createTestServer({ name: "g", state: () => ({ hand: 1 }), shape: { hnad: field.hidden() } }),
    "state lacks the field hnad",
  ],
])("a mistake in a shape is named: %#", (make, cause) => {
  expect(make).toThrow(cause);
});

test.each([
  [{ z: 1 }, [0, 0, 1]],
  [{ position: { y: 2 } }, [0, 2, 0]],
  [{ name: "nowhere" }, undefined],
])("the place of %o is %o", (value, point) => expect(pointOf(value)).toEqual(point));
