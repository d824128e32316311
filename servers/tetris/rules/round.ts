// The course of a round: the countdown, play, pauses and the result.
import { type BoardEvent, stepBoard } from "./board.ts";
import type { Action } from "./keys.ts";
import { askForSeat, unseat } from "./seating.ts";
import { boardOf, deal, enter, isFullTable, isMatch, isUnderWay, noteResult, personOf, type Table } from "./table.ts";
import { TICK_RATE, ticks } from "./time.ts";

const BEAT_TICKS = ticks(0.6);
export const COUNTDOWN_TICKS = 3 * BEAT_TICKS;
export const PAUSE_TICKS = ticks(30);
/**
 * How long the table ignores keys after a round, so that a late drop does not start the next round before the result is
 * seen.
 */
export const RESULT_TICKS = ticks(1);

/** Each player's actions in one tick. */
export type Inputs = ReadonlyMap<number, readonly Action[]>;

/** One tick of the whole table. Returns what happened on each board, in the order of `table.boards`. */
export function stepTable(table: Table, inputs: Inputs): BoardEvent[][] {
  for (const [id, actions] of inputs) for (const action of actions) command(table, id, action);
  const events = table.phase === "playing" ? play(table, inputs) : [];
  if (isUnderWay(table) && table.boards.some(({ hasLost }) => hasLost)) finish(table);
  else passTime(table);
  return events;
}

/** The number that the countdown shows: 3, 2 or 1. */
export function beatsLeft({ secret }: Table): number {
  return Math.ceil((COUNTDOWN_TICKS - secret.phaseTicks) / BEAT_TICKS);
}

export function pauseSecondsLeft({ secret }: Table): number {
  return Math.ceil((PAUSE_TICKS - secret.phaseTicks) / TICK_RATE);
}

export function isShowingResult({ phase, secret }: Table): boolean {
  return phase === "over" && secret.phaseTicks < RESULT_TICKS;
}

/**
 * Handles the actions that concern the whole table: asking for a seat, starting and pausing. `stepBoard` handles the
 * others.
 */
function command(table: Table, id: number, action: Action): void {
  if (isShowingResult(table)) return;
  if (!table.seats.includes(id)) {
    if (action === "drop") askForSeat(table, id);
  } else if (!isUnderWay(table)) {
    if (action === "drop" || action === "restart") start(table);
  } else if (boardOf(table, id) !== undefined) {
    // Only a solo game can be restarted. Otherwise the player who is behind in a match could avoid losing it.
    if (action === "restart" && !isMatch(table)) start(table);
    else if (action === "pause" && table.phase === "playing") pause(table, id);
    else if (action === "pause" && table.pausedBy === id) enter(table, "countdown");
  }
}

function start(table: Table): void {
  if (table.phase !== "ready") deal(table);
  enter(table, "countdown");
}

function pause(table: Table, id: number): void {
  const person = personOf(table, id);
  if (isFullTable(table)) {
    if (person.pausesLeft === 0) return;
    person.pausesLeft--;
  }
  enter(table, "paused");
  table.pausedBy = id;
}

function play(table: Table, inputs: Inputs): BoardEvent[][] {
  const events = table.boards.map((board) => stepBoard(board, inputs.get(board.player) ?? []));
  // Garbage is exchanged after both boards have moved, so that neither seat has the advantage of going first.
  for (const [index, board] of table.boards.entries()) {
    for (const event of events[1 - index] ?? []) if (event.type === "clear") board.incoming += event.attack;
    if (!isMatch(table)) table.best = Math.max(table.best, board.score);
  }
  return events;
}

function passTime(table: Table): void {
  // A pause runs out only while it keeps somebody waiting.
  if (table.phase !== "paused" || isFullTable(table)) table.secret.phaseTicks++;
  if (table.phase === "countdown" && beatsLeft(table) === 0) enter(table, "playing");
  if (table.phase === "paused" && pauseSecondsLeft(table) === 0) enter(table, "countdown");
  for (const { player } of table.boards) {
    if (table.phase === "playing" && personOf(table, player).away) pause(table, player);
  }
}

function finish(table: Table): void {
  noteResult(table);
  enter(table, "over");
  if (!isMatch(table)) return;
  table.winner = table.boards.find(({ hasLost }) => !hasLost)?.player ?? null;
  if (table.winner !== null) personOf(table, table.winner).wins++;
  // If someone is waiting, the loser gives up its seat. This also frees the seat of a player who has stopped playing.
  for (const { player, hasLost } of table.boards) if (hasLost && table.queue.length > 0) unseat(table, player);
}
