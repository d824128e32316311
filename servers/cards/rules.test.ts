import { expect, test } from "vitest";
import { roll } from "../common/random.ts";
import { DECK, matches, SUITS, shuffled } from "./deck.ts";
import { deal, draw, fold, pass, play, winnerOf } from "./rules.ts";

function seeded(seed) {
  const dice = { seed };
  return (limit) => Math.floor(roll(dice, 0, limit));
}

const seatsWith = (...hands) => hands.map((hand) => ({ hand, cardCount: hand.length }));
const roundWith = (fields) => ({
  stock: ["2-clubs", "3-clubs"],
  discards: [],
  top: "5-hearts",
  suit: "hearts",
  turn: 0,
  hasDrawn: false,
  ...fields,
});
const refusal = (code) => expect.objectContaining({ name: "Refusal", code });

test("each sequence of random numbers gives another order, so all orders are equally likely", () => {
  const orders = new Set();
  for (let sequence = 0; sequence < 120; sequence++) {
    let rest = sequence;
    const nextDigit = (limit) => {
      const digit = rest % limit;
      rest = Math.floor(rest / limit);
      return digit;
    };
    orders.add(shuffled(DECK.slice(0, 5), nextDigit).join());
  }
  expect(orders.size).toBe(120);
});

test.each([
  [2, 7],
  [3, 5],
  [4, 5],
])("%i players get %i cards each, any of them can start, and the first card is no eight", (count, size) => {
  const starters = new Set();
  for (let seed = 0; seed < 50; seed++) {
    const seats = seatsWith(...Array(count).fill([]));
    const round = deal(seats, seeded(seed));
    expect(seats.map(({ hand }) => hand.length)).toEqual(Array(count).fill(size));
    expect(round.top).toMatch(new RegExp(`^[^8]+-${round.suit}$`));
    starters.add(round.turn);
  }
  expect(starters.size).toBe(count);
});

test.each([
  ["K-hearts", "clubs", "hearts"],
  ["5-spades", undefined, "spades"],
  ["8-clubs", "diamonds", "diamonds"],
])("%s, naming %s, goes on the 5 of hearts and asks for %s", (card, named, suit) => {
  const round = roundWith();
  const seats = seatsWith([card, "A-clubs"], ["2-spades"]);
  play(round, seats, seats[0], card, named);
  expect(round).toMatchObject({ top: card, suit, discards: ["5-hearts"], turn: 1 });
  expect(seats[0]).toEqual({ hand: ["A-clubs"], cardCount: 1 });
});

test("after an eight, only the named suit and other eights match", () => {
  const playable = DECK.filter((card) => matches(card, { top: "8-clubs", suit: "hearts" }));
  expect(playable.filter((card) => !card.endsWith("hearts"))).toEqual(["8-clubs", "8-diamonds", "8-spades"]);
  expect(playable).toHaveLength(16);
});

test.each([
  ["no-match", {}, (round, seats) => play(round, seats, seats[0], "9-spades", "hearts")],
  ["no-suit", {}, (round, seats) => play(round, seats, seats[0], "8-clubs")],
  ["not-your-card", {}, (round, seats) => play(round, seats, seats[0], "K-hearts")],
  ["not-your-turn", {}, (round, seats) => play(round, seats, seats[1], "K-hearts")],
  ["not-your-turn", {}, (round, seats) => draw(round, seats, seats[1], seeded(1))],
  ["not-your-turn", { hasDrawn: true }, (round, seats) => pass(round, seats, seats[1])],
  ["has-drawn", { hasDrawn: true }, (round, seats) => draw(round, seats, seats[0], seeded(1))],
  ["must-draw", {}, (round, seats) => pass(round, seats, seats[0])],
])("a move that is refused with %s changes nothing", (code, fields, move) => {
  const game = [roundWith(fields), seatsWith(["9-spades", "8-clubs"], ["K-hearts"])];
  const before = structuredClone(game);
  expect(() => move(...game)).toThrow(refusal(code));
  expect(game).toEqual(before);
});

test("an empty stock is made from the discards, and with none of those a player can still pass", () => {
  const round = roundWith({ stock: [], discards: ["J-clubs"] });
  const seats = seatsWith(["9-spades"], ["2-spades"]);
  for (const seat of seats) {
    draw(round, seats, seat, seeded(1));
    pass(round, seats, seat);
  }
  expect(seats).toEqual(seatsWith(["9-spades", "J-clubs"], ["2-spades"]));
  expect(round).toMatchObject({ stock: [], discards: [], top: "5-hearts", turn: 0 });
});

test.each([
  { turn: 1, folder: 0, next: 1, hasDrawn: true },
  { turn: 1, folder: 1, next: 2, hasDrawn: false },
  { turn: 1, folder: 2, next: 1, hasDrawn: true },
  { turn: 2, folder: 2, next: 0, hasDrawn: false },
])("when seat $folder folds in the turn of seat $turn, seat $next is to move", ({ turn, folder, next, hasDrawn }) => {
  const round = roundWith({ turn, hasDrawn: true });
  const before = seatsWith(["A-clubs"], ["A-spades"], ["A-hearts"]);
  const seats = [...before];
  fold(round, seats, before[folder], seeded(1));
  expect(seats[round.turn]).toBe(before[next]);
  expect(round.hasDrawn).toBe(hasDrawn);
  expect(winnerOf(seats)).toBeUndefined();
});

test("random games keep all 52 cards, and end with a winner", () => {
  const wholeDeck = [...DECK].sort().join();
  for (let seed = 0; seed < 30; seed++) {
    const random = seeded(seed);
    const seats = seatsWith(...Array(2 + (seed % 3)).fill([]));
    const round = deal(seats, random);
    for (let moves = 0; moves < 2000 && winnerOf(seats) === undefined; moves++) {
      const seat = seats[round.turn];
      const card = seat.hand.find((one) => matches(one, round));
      if (random(150) === 0) fold(round, seats, seats[random(seats.length)], random);
      else if (card !== undefined) play(round, seats, seat, card, SUITS[random(4)]);
      else if (round.hasDrawn) pass(round, seats, seat);
      else draw(round, seats, seat, random);
      const cards = [round.top, ...round.stock, ...round.discards, ...seats.flatMap(({ hand }) => hand)];
      expect(cards.sort().join()).toBe(wholeDeck);
    }
    expect(winnerOf(seats), `seed ${seed}`).toBeDefined();
  }
});
