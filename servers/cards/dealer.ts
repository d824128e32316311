// Runs a round at a table. It applies the rules to the players' moves, times their turns, and pays the winner.
import { randomInt } from "node:crypto";
import { Refusal } from "zstar";
import { addCoins } from "./accounts.ts";
import { type Card, isEight, nameOf, type Suit } from "./deck.ts";
import * as rules from "./rules.ts";
import type { Seat, Table, TableRoom } from "./table-state.ts";

export const TURN_MS = 30_000;
/** After a restart, the turn is longer by this much, because the players first have to connect again. */
export const RESTART_GRACE_MS = 30_000;
/** A player who lets this many turns in a row run out is out of the round. */
const MAX_MISSES = 2;

/** A player who is away may never come back, so its stake is not put at risk. */
export function canDeal({ round, seats }: Table): boolean {
  return round === undefined && seats.length >= 2 && !seats.some(({ isAway }) => isAway);
}

export function deal(room: TableRoom): void {
  const table = room.state;
  if (!canDeal(table)) throw new Refusal("cannot-deal", "A new round needs two or more players, and none can be away.");
  // A seeded generator would let a player work out the other hands from its own.
  table.round = rules.deal(table.seats, randomInt);
  table.winner = undefined;
  table.news = "The cards are dealt.";
  startTimer(room);
}

export function play(room: TableRoom, seat: Seat, card: Card, suit: Suit | undefined): void {
  rules.play(roundOf(room), room.state.seats, seat, card, suit);
  seat.misses = 0;
  room.state.news = `${seat.name} plays the ${nameOf(card)}${isEight(card) ? `, and names ${suit}` : ""}.`;
  if (!payWinner(room)) startTimer(room);
}

export function draw(room: TableRoom, seat: Seat): void {
  rules.draw(roundOf(room), room.state.seats, seat, randomInt);
  room.state.news = `${seat.name} draws.`;
}

export function pass(room: TableRoom, seat: Seat): void {
  rules.pass(roundOf(room), room.state.seats, seat);
  seat.misses = 0;
  room.state.news = `${seat.name} draws and passes.`;
  startTimer(room);
}

/** Takes a seat out of the round. Its stake stays in the pot. */
export function fold(room: TableRoom, seat: Seat, news = `${seat.name} gives up.`): void {
  const { seats } = room.state;
  const round = roundOf(room);
  const wasToMove = seats[round.turn] === seat;
  rules.fold(round, seats, seat, randomInt);
  room.state.news = news;
  if (!payWinner(room) && wasToMove) startTimer(room);
}

/** Draws and passes for the seat whose time has run out, or folds it. */
export function timeOut(room: TableRoom): void {
  const { round, seats } = room.state;
  const seat = round && seats[round.turn];
  if (round === undefined || seat === undefined) return;
  if (seats.every(({ isAway }) => isAway)) {
    // Nobody is kept waiting, and the fault may lie with the server's network.
    startTimer(room);
  } else if (++seat.misses < MAX_MISSES) {
    if (!round.hasDrawn) rules.draw(round, seats, seat, randomInt);
    rules.pass(round, seats, seat);
    room.state.news = `${seat.name} runs out of time, and draws.`;
    startTimer(room);
  } else {
    fold(room, seat, `${seat.name} runs out of time again, and is out.`);
  }
}

/** The timer is a task, so a store keeps it. Its id makes it replace the timer of the last turn. */
export function startTimer(room: TableRoom, afterMs = TURN_MS): void {
  room.state.turnEndsAt = room.now() + afterMs;
  room.schedule("timeOut", { id: "turn", afterMs });
}

/** If the round has a winner, gives it the pot and frees all seats. Returns whether that has happened. */
function payWinner(room: TableRoom): boolean {
  const table = room.state;
  const winner = rules.winnerOf(table.seats);
  if (winner === undefined) return false;
  addCoins(room, winner, table.pot);
  table.winner = { account: winner.account, name: winner.name, prize: table.pot, isYou: true };
  table.pot = 0;
  table.seats = [];
  table.round = undefined;
  return true;
}

function roundOf({ state }: TableRoom): rules.Round {
  if (state.round === undefined) throw new Refusal("no-round", "The cards have not been dealt.");
  return state.round;
}
