// The data of one table. The `shape` in table.ts says who sees which part of it.
import type { NoMessages, Player, Room } from "zstar";
import type * as rules from "./rules.ts";

/** A seat belongs to an account, so it outlasts a connection. Its stake is in the pot. */
export interface Seat extends rules.Seat {
  account: string;
  name: string;
  isAway: boolean;
  /** How many turns in a row have run out of time. */
  misses: number;
}

export interface Table {
  stakes: number;
  seatCount: number;
  seats: Seat[];
  pot: number;
  /** Undefined while the table waits for players. */
  round: rules.Round | undefined;
  /** When the current turn runs out, by the server's clock. */
  turnEndsAt: number;
  /** The latest event, as a sentence for the players. */
  news: string;
  /** Who has won the last round. Only that account gets `isYou`. */
  winner: { account: string; name: string; prize: number; isYou: true } | undefined;
}

/** What the lobby shows of a table. */
export type TableListing = { stakes: number; seatCount: number; names: string[]; isOpen: boolean };

export type TableRoom = Room<Table>;
export type Visitor = Player<NoMessages, { addressGroup: string }>;

/** A table that a client has opened by its name, with no options, keeps these stakes and seats. */
export function createTable(): Table {
  return { stakes: 0, seatCount: 4, seats: [], pot: 0, round: undefined, turnEndsAt: 0, news: "", winner: undefined };
}

export function seatOf({ seats }: Table, account: string | undefined): Seat | undefined {
  return seats.find((seat) => seat.account === account);
}
