// The table: the state of one room, with its people, seats and boards.
import { type Board, createBoard } from "./board.ts";
import type { Result } from "./high-scores.ts";
import { type Random, randomSeed } from "./random.ts";

export const SEATS = 2;
export const PAUSES = 2;

export type Phase = "ready" | "countdown" | "playing" | "paused" | "over";

export interface Person {
  readonly name: string;
  away: boolean;
  wins: number;
  /** The pauses that the person has left in this round. Pauses are counted only while both seats are taken. */
  pausesLeft: number;
}

/** A room's whole game, which is its `room.state`. People are identified by their player ids. */
export interface Table {
  phase: Phase;
  /** Goes up with each new set of boards. */
  round: number;
  readonly people: Map<number, Person>;
  /** Who plays the next round. Whoever sits down during a solo game has a seat but no board yet. */
  seats: number[];
  /** Watchers who have asked for a seat, longest waiting first. */
  queue: number[];
  boards: Board[];
  pausedBy: number | null;
  /** The winner of the match that has just ended. Null after a draw or a solo game. */
  winner: number | null;
  /** The room's highest solo score. */
  best: number;
  /** The high scores of all rooms, as they were when a player last joined this room or a solo game ended in it. */
  highScores: Result[];
  /** The part that clients do not get. `results` are the finished solo games that are not yet in the high scores. */
  readonly secret: { readonly random: Random; phaseTicks: number; readonly results: Result[] };
}

export function createTable(seed: number): Table {
  return {
    phase: "ready",
    round: 0,
    people: new Map(),
    seats: [],
    queue: [],
    boards: [],
    pausedBy: null,
    winner: null,
    best: 0,
    highScores: [],
    secret: { random: { seed }, phaseTicks: 0, results: [] },
  };
}

export function enter(table: Table, phase: Phase): void {
  table.phase = phase;
  table.pausedBy = null;
  table.secret.phaseTicks = 0;
}

/** Gives everyone seated a new board. They share a seed, so a match is not decided by the pieces. */
export function deal(table: Table): void {
  const seed = randomSeed(table.secret.random);
  noteResult(table);
  table.round++;
  table.winner = null;
  table.boards = table.seats.map((id) => createBoard(id, personOf(table, id).name, seed));
  for (const id of table.seats) personOf(table, id).pausesLeft = PAUSES;
  enter(table, "ready");
}

/**
 * Records a solo game's score for the high scores. Call it when a round ends. A game counts even if it is restarted or
 * left.
 */
export function noteResult(table: Table): void {
  if (!isUnderWay(table) || isMatch(table)) return;
  for (const { name, score } of table.boards) if (score > 0) table.secret.results.push({ name, score });
}

export function personOf(table: Table, id: number): Person {
  const person = table.people.get(id);
  if (person === undefined) throw new RangeError(`player ${id} is not at this table`);
  return person;
}

export function boardOf(table: Table, id: number): Board | undefined {
  return table.boards.find(({ player }) => player === id);
}

export function isMatch(table: Table): boolean {
  return table.boards.length > 1;
}

export function isFullTable(table: Table): boolean {
  return table.seats.length === SEATS;
}

export function isUnderWay({ phase }: Table): boolean {
  return phase !== "ready" && phase !== "over";
}
