import { expect, test, vi } from "vitest";
import { copyState, field, reveal } from "../../index.ts";
import { StateNode } from "./node.ts";
import { attempt, many, startGame } from "./rooms.fixture.ts";

function table(options = {}) {
  const state = () => ({
    deck: [{ rank: 1 }, { rank: 2 }],
    seats: [{ owner: 0, hand: [{ rank: 3 }] }],
    spies: new Map([[1, { notes: ["x"] }]]),
    pile: [{ rank: 4 }],
    shown: null,
  });
  const shape = {
    deck: field.hidden(),
    seats: field.each({ hand: field.visibleTo((player, seat) => seat.owner === player.id) }),
    spies: field.each("any", { visibleTo: () => false }),
  };
  return startGame({ state, shape }, options);
}

const LEAKS = [
  ["a spread seat", ({ seats }) => ({ ...seats[0] })],
  ["a spread seat that has left", ({ seats }) => ({ ...seats.pop() })],
  ["the values of a seat", ({ seats }) => Object.values(seats[0])],
  ["a hidden array", ({ deck }) => deck],
  ["a shallow copy of a hidden array", ({ deck }) => [...deck]],
  ["a card deep inside new data", ({ deck }) => new Map([[1, { best: new Set([deck[0]]) }]])],
  ["an entry of a filtered Map", ({ spies }) => spies.get(1)],
  ["a spread entry of a filtered Map", ({ spies }) => ({ ...spies.get(1) })],
];

test.each(LEAKS)("%s cannot be made public without reveal", async (_what, make) => {
  const { server, room, client } = await table();
  expect(attempt(room, (state) => Reflect.set(state, "shown", make(state)))).toThrow("would show every player");
  await server.settle();
  expect(client.state.shown).toBe(null);
  attempt(room, (state) => Reflect.set(state, "shown", reveal(make(state))))();
  await server.settle();
  expect(client.state.shown).toEqual(room.state.shown);
});

test.each(LEAKS)("%s is still hidden after a restart", async (_what, make) => {
  const { server } = await table({ durable: true });
  await server.restart();
  expect(attempt(server.room(), (state) => Reflect.set(state, "shown", make(state)))).toThrow("would show");
});

test.each([
  ["playing a card", ({ pile, seats }) => pile.push(seats[0].hand.pop())],
  ["dealing a card", ({ deck, seats }) => seats[0].hand.push(deck.pop())],
  ["turning the deck over", (state) => Object.assign(state, { pile: state.deck, deck: [] })],
  ["a deep copy", (state) => Object.assign(state, { shown: copyState(state.deck) })],
  ["replacing a seat with its spread", ({ seats }) => seats.fill({ ...seats[0], owner: 9 })],
  ["a hidden reference to a public card", ({ deck, pile }) => deck.push(pile[0])],
])("%s needs no reveal", async (_what, change) => {
  const { room } = await table();
  expect(attempt(room, change)).not.toThrow();
});

test("a seat keeps its hand hidden at a path with no shape", async () => {
  const { server, room, client } = await table();
  attempt(room, (state) => Object.assign(state, { shown: state.seats.pop() }))();
  await server.settle();
  expect(client.state.shown).toEqual({ owner: 0 });
});

test("reveal lasts for one transaction, and covers only its value", async () => {
  const { room } = await table();
  const { deck, pile } = room.state;
  room.atomically(() => reveal(deck));
  expect(attempt(room, () => pile.push(deck[0]))).toThrow("would show");
  expect(attempt(room, () => pile.push(reveal(deck[0]), deck[1]))).toThrow("state.pile[2] would show");
});

test("a leak outside any transaction is undone and logged before it is sent", async () => {
  const { server, room, client, logged } = await table();
  room.state.shown = { ...room.state.seats[0] };
  await server.advance(100);
  expect(client.state.shown).toBe(null);
  expect(logged).toEqual([expect.stringContaining("state.shown.hand would show every player")]);
});

test.each(["shown", "deck"])(
  "the search for leaks looks at each link of a long chain in %s a few times",
  async (key) => {
    const { room } = await table();
    const links = many(() => ({}), 1000);
    for (const [at, link] of links.entries()) Object.assign(link, { previous: links[at - 1], next: links[at + 1] });
    const parents = vi.spyOn(StateNode.prototype, "parents");
    attempt(room, (state) => Reflect.set(state, key, links[0]))();
    const calls = parents.mock.calls.length;
    parents.mockRestore();
    expect(calls).toBeLessThan(10 * links.length);
  },
);

function battle(filter, unit = {}) {
  const state = () => ({ units: new Map([1, 2].map((id) => [id, { x: id, target: null, squad: [], gun: {} }])) });
  return startGame({ state, shape: { units: field.each(unit, filter) } });
}

const aim = ({ units }) => Object.assign(units.get(1), { target: units.get(2) });

test.each([{ near: 10 }, { visibleTo: () => true }])("a reference cannot bypass the filter %o", async (filter) => {
  const { room } = await battle(filter);
  expect(attempt(room, aim)).toThrow("state.units[1].target would show state.units[2] to players");
  expect(attempt(room, ({ units }) => units.get(1).squad.push(units.get(2)))).toThrow("squad[0] would show");
  const adoptTarget = ({ units }) => units.set(3, units.get(1).gun);
  expect(attempt(room, adoptTarget)).toThrow("state.units[1].gun would show state.units[3]");
});

test("a reference to a filtered entry is allowed from inside it, from a hidden field, and on purpose", async () => {
  const hidden = await battle({ near: 10 }, { target: field.hidden() });
  expect(attempt(hidden.room, aim)).not.toThrow();
  const { room } = await battle({ near: 10 });
  expect(attempt(room, ({ units }) => Object.assign(units.get(1).gun, { owner: units.get(1) }))).not.toThrow();
  expect(attempt(room, (state) => aim(state) && reveal(state.units.get(2)))).not.toThrow();
  expect(attempt(room, (state) => Object.assign(state, { units: new Map(state.units) }))).not.toThrow();
});

test("a spread cannot show one player's hand to another, nor publish a local field", async () => {
  const own = field.visibleTo((player, seat) => seat.owner === player.id);
  const { room } = await startGame({
    state: () => ({ seats: [1, 2].map((owner) => ({ owner, hand: [], rival: null })), bots: [{ brain: {} }] }),
    shape: { seats: field.each({ hand: own, rival: own }), bots: field.each({ brain: field.local() }) },
  });
  const spy = ({ seats }) => Object.assign(seats[1], { rival: { ...seats[0] } });
  expect(attempt(room, spy)).toThrow("state.seats[1].rival.hand would show players the hidden field hand");
  const crown = (state) => Object.assign(state, { winner: { ...state.bots[0] } });
  expect(attempt(room, crown)).toThrow("state.winner.brain would show every player the hidden field brain");
});

test("a hidden field cannot take data that stays public, except to refer to a public object", async () => {
  const { room } = await startGame({
    state: () => ({ lobby: [{ hand: [], role: {} }], seats: [], vote: null }),
    shape: { seats: field.each({ hand: field.hidden(), role: field.hidden() }), vote: field.hidden() },
  });
  const seat = (fresh) => (state) => state.seats.push({ ...state.lobby[0], ...fresh });
  expect(attempt(room, seat({ role: {} }))).toThrow(
    "state.lobby[0].hand would show every player the hidden state.seats[0].hand",
  );
  expect(attempt(room, seat({ hand: [] }))).toThrow("the hidden state.seats[0].role");
  expect(attempt(room, (state) => Object.assign(state, { vote: state.lobby[0] }))).not.toThrow();
  expect(attempt(room, (state) => seat({})(state) && Object.assign(state, { lobby: [], vote: null }))).not.toThrow();
});

test("the error names the public path, also when one object holds both", async () => {
  const { room } = await table();
  const meld = ({ seats }) => Object.assign(seats[0], { melds: seats[0].hand });
  expect(attempt(room, meld)).toThrow("state.seats[0].melds would show every player the hidden state.seats[0].hand");
});
