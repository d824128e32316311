import { describe, expect, test } from "vitest";
import { field } from "../../../index.ts";
import { createTestServer } from "../../../testing/index.ts";
import { overhear, replicated } from "../../state.fixture.ts";

const face = field.visibleTo((player, card) => card.isUp || player.name === "dealer");
const always = field.visibleTo(() => true);

/** Each kind of card has a shape, a function that makes one, and a public change that touches all its parts. */
const CARDS = {
  "an object": [{ face }, (name) => ({ face: name, isUp: true, wear: 0 }), (card) => card.wear++],
  "a record": [
    field.record({ face, isUp: "any", wear: "i", tilt: field.precision(0.5) }),
    (name) => ({ face: name, isUp: true, wear: 0, tilt: 0 }),
    (card) => Object.assign(card, { wear: card.wear + 1, tilt: card.tilt + 1 }),
  ],
  "nested containers": [
    { face },
    (name) => ({ face: { name }, isUp: true, at: { x: 0 }, marks: [{ n: 0 }], tags: new Set([{ n: 0 }]) }),
    (card) => [card.at.x++, card.marks[0].n++, card.marks.push(1), [...card.tags][0].n++],
  ],
  "a nested secret": [
    { front: { face: field.hidden() } },
    (name) => ({ front: { face: name, wear: 0 }, isUp: true }),
    (card) => card.front.wear++,
  ],
  "a private part that the player sees": [
    { face, notes: always },
    (name) => ({ face: name, isUp: true, notes: { list: [] } }),
    (card) => card.notes.list.push(1),
  ],
  "keys in different orders": [
    { face },
    (name) => (name < "C" ? { face: name, isUp: true, wear: 0 } : { wear: 0, isUp: true, face: name }),
    (card) => card.wear++,
  ],
};

const inArray = (cards) => cards;
const inMap = (cards) => new Map(cards.map((card, at) => [`slot${at}`, card]));
const inObject = (cards) => Object.fromEntries(inMap(cards));
const inSet = (cards) => new Set(cards);
const listOf = (cards) => (cards.values ? [...cards.values()] : Object.values(cards));

/** Each way to shuffle has a function that makes the collection, and one that puts the cards into a given order. */
const SHUFFLES = {
  "assigning items": [inArray, (state, cards) => cards.map((card, at) => (state.cards[at] = card))],
  sort: [inArray, (state, cards) => state.cards.sort((one, other) => cards.indexOf(one) - cards.indexOf(other))],
  "a new array": [inArray, (state, cards) => (state.cards = cards)],
  "new copies": [inArray, (state, cards) => (state.cards = cards.map((card) => ({ ...card })))],
  "a Set": [inSet, (state, cards) => [state.cards.clear(), cards.map((card) => state.cards.add(card))]],
  "a new Set": [inSet, (state, cards) => (state.cards = inSet(cards))],
  "a Map's values": [inMap, (state, cards) => cards.map((card, at) => state.cards.set(`slot${at}`, card))],
  "a refilled Map": [
    inMap,
    (state, cards) => [state.cards.clear(), cards.map((card, at) => state.cards.set(`slot${at}`, card))],
  ],
  "an object's values": [inObject, (state, cards) => Object.assign(state.cards, inObject(cards))],
  "dealing to other collections": [
    inArray,
    (state, cards) => [
      state.cards.splice(0, 5, cards[0]),
      state.pile.push(cards[1], cards[2]),
      Object.assign(state, { loose: { two: cards.slice(3) } }),
    ],
  ],
  "a hidden deck": [
    inArray,
    (state, cards) => [state.deck.push(...cards.slice(3)), state.cards.splice(0, 5, ...cards.slice(0, 3))],
  ],
};

const ORDERS = [
  [0, 1, 2, 3, 4],
  [3, 0, 4, 1, 2],
  [0, 2, 1, 3, 4],
  [1, 2, 3, 4, 0],
];

/** How the cards reach the player: each case has the filter of their collections, and the player's budget. */
const ENCODERS = {
  shared: [undefined, Number.POSITIVE_INFINITY],
  cloned: [undefined, 300],
  private: [{ visibleTo: () => true }, Number.POSITIVE_INFINITY],
};

const facesIn = (cards) => listOf(cards).map((card) => card.face);

/** Shows five cards, turns them down, shuffles them, and goes on playing. Returns all that a player has been sent. */
async function trafficOf([card, make, touch], [collect, shuffle], [filter, budget], order, isAtOnce) {
  let heard: unknown[];
  const server = createTestServer({
    name: "g",
    state: () => ({ cards: collect([..."ABCDE"].map(make)), pile: [], deck: [], loose: null, filler: "" }),
    shape: { cards: field.each(card, filter), pile: field.each(card, filter), deck: field.hidden() },
    onJoin(_room, player) {
      if (player.name !== "ada") return;
      heard = overhear(player);
      player.budget = budget;
    },
  });
  const ada = await server.join({ name: "ada" });
  const dealer = await server.join({ name: "dealer" });
  const room = server.room();
  const { state } = room;
  const step = async (change) => {
    await room.transaction(change);
    await server.advance(Number.isFinite(budget) ? 8000 : 1100);
  };
  // A patch that is too large for the budget gives the player an encoder of its own.
  await step(() => (state.filler = "x".repeat(400)));
  const shown = listOf(state.cards);
  const cards = order.map((at) => shown[at]);
  const turnDown = () => shown.map((one) => (one.isUp = false));
  if (!isAtOnce) await step(turnDown);
  await step(() => [turnDown(), shuffle(state, cards)]);
  await step(() => (shown.some((one) => listOf(state.cards).includes(one)) ? shown : listOf(state.cards)).map(touch));
  const difference = ada.checkState();
  await server.advance(Number.isFinite(budget) ? 10_000 : 50);
  expect(await difference).toBeUndefined();
  // A filtered Map or Set has no order.
  if (card.face === face && (filter === undefined || collect === inArray))
    expect(facesIn(dealer.state.cards)).toEqual(facesIn(state.cards));
  await server.close();
  return heard
    .filter(({ name }) => name.startsWith("state"))
    .map(describeMessage)
    .join("\n");
}

const describeMessage = ({ name, signature, values }) =>
  name === "stateEnd" ? name : `${name} ${signature} ${JSON.stringify(values)}`;

async function expectSameTraffic(card, shuffle, encoder, isAtOnce = false) {
  const traffic = [];
  for (const order of ORDERS)
    traffic.push(await trafficOf(CARDS[card], SHUFFLES[shuffle], ENCODERS[encoder], order, isAtOnce));
  expect(traffic[0]).toContain("stateSum");
  for (const other of traffic.slice(1)) expect(other, `${card}, ${shuffle}, ${encoder}, ${isAtOnce}`).toBe(traffic[0]);
}

describe("a player who sees no face gets the same messages for every order of the cards", () => {
  test.each(Object.keys(SHUFFLES))("after %s", (shuffle) => expectSameTraffic("an object", shuffle, "shared"));

  test.each(Object.keys(CARDS))("for cards with %s", (card) => expectSameTraffic(card, "sort", "shared"));

  test.each(Object.keys(ENCODERS))("in every combination, with the %s encoder", { tags: ["slow"] }, async (encoder) => {
    for (const [at, shuffle] of Object.keys(SHUFFLES).entries()) {
      for (const [index, card] of Object.keys(CARDS).entries()) {
        // A cloned encoder differs little from the shared one, and needs much longer on the test's clock.
        if (encoder === "cloned" && (at + index) % 3 > 0) continue;
        await expectSameTraffic(card, shuffle, encoder, (at + index) % 2 === 0);
      }
    }
  });
});

/** A room with face-down cards, and a function that returns the messages that a change causes. */
async function table(state, shape) {
  const { server, room, client } = await replicated(() => state, { shape });
  const heard = overhear([...room.players][0]);
  const sentFor = async (change) => {
    heard.length = 0;
    await room.transaction(() => change(room.state));
    await server.advance(50);
    return heard.filter(({ name }) => /^state(?!End|Sum)/.test(name));
  };
  return { client, sentFor, state: room.state };
}

const hiddenCard = { face: field.hidden() };
const row = field.each(hiddenCard);
const cardsOf = (faces, more = (_at) => ({})) => [...faces].map((name, at) => ({ face: name, ...more(at) }));
const swap = (list, one, other) => list.splice(one, 1, list.splice(other, 1, list[one])[0]);

test("swapping two cards sends nothing, wherever they are", async () => {
  const [left, right] = cardsOf("LR");
  const state = { left, right, piles: [cardsOf("AB"), cardsOf("CD")], large: cardsOf("x".repeat(1000)) };
  const { sentFor } = await table(state, { left: hiddenCard, right: hiddenCard, piles: field.each(row), large: row });
  expect(await sentFor((now) => Object.assign(now, { left: now.right, right: now.left }))).toEqual([]);
  expect(await sentFor(({ piles }) => [piles.reverse(), piles[0].reverse()])).toEqual([]);
  expect(await sentFor(({ piles }) => piles[0].push(piles[1].splice(0, 1, piles[0].shift())[0]))).toEqual([]);
  expect(await sentFor(({ large }) => swap(large, 3, 900))).toEqual([]);
  expect(await sentFor(({ large }) => large.reverse())).toEqual([]);
});

test("cards that get their public places after the shuffle cannot be followed by them", async () => {
  const { sentFor } = await table({ cards: cardsOf("ABCD", (x) => ({ x })) }, { cards: row });
  expect(await sentFor(({ cards }) => cards.reverse().map((card, x) => (card.x = x)))).toEqual([]);
});

test("a player cannot tell whether the same card has come back from a hidden deck", async () => {
  const { sentFor } = await table(
    { top: { face: "A" }, deck: cardsOf("BC") },
    { top: hiddenCard, deck: field.hidden() },
  );
  expect(await sentFor((state) => (state.top = state.deck.splice(0, 1, state.top)[0]))).toEqual([]);
});

test("a public reference to a card does not show where a shuffle has put it", async () => {
  const traffic = [];
  for (const place of [1, 2, 3]) {
    const cards = cardsOf("ABCDE", () => ({ marks: [] }));
    const { sentFor, client } = await table({ cards, last: cards[1] }, { cards: row });
    traffic.push(await sentFor((state) => [swap(state.cards, 0, 4), place > 1 && swap(state.cards, 1, place)]));
    expect(client.state.cards.includes(client.state.last)).toBe(false);
    expect(client.state.cards.some(({ marks }) => marks === client.state.last.marks)).toBe(false);
  }
  expect(traffic.slice(1)).toEqual([traffic[0], traffic[0]]);
});

describe("objects that clients can tell apart keep their identity", () => {
  const seats = field.each({ hand: always });
  const seatOf = (name, score = 0) => ({ name, score, hand: [name] });

  test.each([
    ["push", (state) => state.seats.push(seatOf("eve")), ["stateNew", "stateNew"]],
    ["removal", (state) => state.seats.splice(1, 1), []],
    ["filter", (state) => (state.seats = state.seats.filter(({ name }) => name !== "bob")), []],
    ["sort", (state) => state.seats.sort((one, other) => other.score - one.score), []],
    ["sort with new scores", (state) => state.seats.reverse().map((seat, at) => (seat.score = 2 * at)), []],
    ["a move to another collection", (state) => state.out.push(state.seats.shift()), []],
    ["a seat that another replaces", (state) => state.seats.splice(3, 1, seatOf("eve", 3)), ["stateNew", "stateNew"]],
  ])("through %s", async (_name, change, created) => {
    const first = ["ada", "bob", "cy", "dan"].map(seatOf);
    const { client, sentFor, state } = await table({ seats: first, out: [], turn: first[2] }, { seats, out: seats });
    const before = new Map(client.state.seats.map((seat) => [seat, [seat.name, seat.hand]]));
    const sent = await sentFor(change);
    expect(sent.map(({ name }) => name).filter((name) => name === "stateNew")).toEqual(created);
    expect(JSON.stringify(sent)).not.toMatch(/ada|bob|cy|dan/);
    expect(client.state).toEqual(JSON.parse(JSON.stringify(state)));
    for (const [seat, [name, hand]] of before) {
      expect(seat.name).toBe(name);
      expect(seat.hand).toBe(hand);
    }
    expect(client.state.seats).toContain(client.state.turn);
  });

  test.each([
    ["one leaves and one comes", (units) => [units.shift(), units.push({ face: "E", x: 99 })]],
    ["they are sorted", (units) => units.reverse()],
  ])("while all of them move, and %s", async (_name, change) => {
    const { client, sentFor } = await table({ units: cardsOf("ABCD", (at) => ({ x: 10 * at })) }, { units: row });
    const second = client.state.units[1];
    await sentFor(({ units }) => [units.map((unit) => unit.x++), change(units)]);
    expect(second.x).toBe(11);
    expect(client.state.units).toContain(second);
  });
});
