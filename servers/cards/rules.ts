// The rules of Crazy Eights, as functions on plain data. They know no room, clock or coins, and the caller supplies the
// random numbers. A move that breaks a rule throws a `Refusal` before it changes anything.
import { Refusal } from "zstar";
import { type Card, DECK, isEight, matches, nameOf, type Random, type Suit, shuffled, suitOf } from "./deck.ts";

export interface Seat {
  hand: Card[];
  /** The size of the hand, for the players who cannot see it. */
  cardCount: number;
}

/** One game, from the deal until a player has won. */
export interface Round {
  /** The face-down cards that players draw from. */
  stock: Card[];
  /** The cards under the top card. They become the next stock. */
  discards: Card[];
  top: Card;
  /** The suit to follow. */
  suit: Suit;
  /** The index of the seat that is to move. */
  turn: number;
  /** Whether that seat has drawn in this turn. */
  hasDrawn: boolean;
}

/** Gives each seat its hand, turns up a card that is not an eight, and chooses who starts. */
export function deal(seats: Seat[], random: Random): Round {
  const stock = shuffled(DECK, random);
  for (const seat of seats) setHand(seat, stock.splice(0, seats.length === 2 ? 7 : 5));
  const top = stock.find((card) => !isEight(card)) as Card;
  return {
    // Without a second shuffle, any eights that were passed over would be the next cards to be drawn.
    stock: shuffled(without(stock, top), random),
    discards: [],
    top,
    suit: suitOf(top),
    turn: random(seats.length),
    hasDrawn: false,
  };
}

/** Plays a card, which ends the turn. `suit` counts only for an eight. */
export function play(round: Round, seats: Seat[], seat: Seat, card: Card, suit?: Suit): void {
  checkTurn(round, seats, seat);
  if (!seat.hand.includes(card)) throw new Refusal("not-your-card", `You do not have the ${nameOf(card)}.`);
  if (!matches(card, round))
    throw new Refusal("no-match", `The ${nameOf(card)} does not match. The suit is ${round.suit}.`);
  const nextSuit = isEight(card) ? suit : suitOf(card);
  if (nextSuit === undefined) throw new Refusal("no-suit", "Name a suit with your eight.");
  setHand(seat, without(seat.hand, card));
  round.discards.push(round.top);
  round.top = card;
  round.suit = nextSuit;
  startTurn(round, seats, round.turn + 1);
}

/** Draws the one card that a turn allows. If the players hold all the cards, the seat gets none and can still pass. */
export function draw(round: Round, seats: Seat[], seat: Seat, random: Random): void {
  checkTurn(round, seats, seat);
  if (round.hasDrawn) throw new Refusal("has-drawn", "You have drawn already. Play a card, or pass.");
  if (round.stock.length === 0) round.stock = shuffled(round.discards.splice(0), random);
  setHand(seat, [...seat.hand, ...round.stock.splice(0, 1)]);
  round.hasDrawn = true;
}

export function pass(round: Round, seats: Seat[], seat: Seat): void {
  checkTurn(round, seats, seat);
  if (!round.hasDrawn) throw new Refusal("must-draw", "Draw a card before you pass.");
  startTurn(round, seats, round.turn + 1);
}

/** Takes a seat out of the round, in or out of turn, and shuffles its cards into the stock. */
export function fold(round: Round, seats: Seat[], seat: Seat, random: Random): void {
  const index = seats.indexOf(seat);
  seats.splice(index, 1);
  round.stock = shuffled([...round.stock, ...seat.hand], random);
  if (index === round.turn) startTurn(round, seats, index);
  else if (index < round.turn) round.turn--;
}

/** Returns the seat that has played all its cards or is the last one left, if there is one. */
export function winnerOf<TheSeat extends Seat>(seats: TheSeat[]): TheSeat | undefined {
  return seats.length === 1 ? seats[0] : seats.find(({ hand }) => hand.length === 0);
}

function checkTurn(round: Round, seats: Seat[], seat: Seat): void {
  if (seats[round.turn] !== seat) throw new Refusal("not-your-turn", "It is not your turn.");
}

function startTurn(round: Round, seats: Seat[], index: number): void {
  round.turn = index % seats.length;
  round.hasDrawn = false;
}

function setHand(seat: Seat, hand: Card[]): void {
  seat.hand = hand;
  seat.cardCount = hand.length;
}

function without(cards: Card[], card: Card): Card[] {
  return cards.filter((other) => other !== card);
}
