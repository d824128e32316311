// The files of this folder choose a queue's matches. They are pure: they know no room, no player and no clock.

/** A single player or a whole party that is ready to play. A match takes all of its players or none. */
export interface Candidate {
  /** When the candidate began to wait, in milliseconds. */
  readonly since: number;
  readonly group: string | undefined;
  /** The mean skill of the candidate's players. In a queue that does not use skill, it is the same for all. */
  readonly skill: number;
  /** How many players the candidate has. */
  readonly size: number;
  /** The accounts of those players that have one. */
  readonly accounts: readonly string[];
}

/** The parts of a queue's definition that decide its matches, with the defaults filled in. */
export interface MatchRules {
  readonly teams: readonly number[];
  readonly botsAfterMs: number;
  readonly window: { readonly start: number; readonly perSecond: number; readonly max: number };
}

/** The candidates of one match, by team. The seats that they leave free are for bots. */
export type Lineup<C> = C[][];

/** A candidate with the values that one run of `planMatches` has worked out for it. */
export interface Ranked<C = Candidate> extends Candidate {
  readonly candidate: C;
  /** The candidate's place in the order of waiting. The longest waiting has 0. */
  readonly rank: number;
  /** The largest difference in skill that the candidate accepts. */
  readonly window: number;
}

export const byRank = (one: Ranked<unknown>, other: Ranked<unknown>): number => one.rank - other.rank;

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

export const seatsOf = (candidates: readonly Candidate[]): number =>
  candidates.reduce((total, { size }) => total + size, 0);
