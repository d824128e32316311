// Decides who plays on which team, once the players of a match have been chosen.

import { byRank, type Lineup, type Ranked, seatsOf, sum } from "./types.ts";

/** The search through all lineups stops after this many steps, which is enough for two teams of seven. */
const MAX_STEPS = 30_000;
/** How often a larger match tries each exchange of two candidates. */
const SWAP_ROUNDS = 3;
/** A lineup counts as better only if its imbalance is below this share of the best, so that rounding decides nothing. */
const BETTER = 1 - 1e-9;

/**
 * Rearranges a lineup. It first spreads the players evenly, so that bots are spread too, and then brings the teams' mean
 * skills as close together as it can. Each team lists its longest waiting candidate first.
 */
export function balanceTeams<R extends Ranked<unknown>>(given: Lineup<R>, teams: readonly number[]): Lineup<R> {
  const candidates = given.flat().sort((one, other) => other.size - one.size || byRank(one, other));
  let lineup = deal(candidates, teams) ?? given;
  const hasChoice = Math.max(...teams) > 1 && candidates.some(({ skill }) => skill !== candidates[0]?.skill);
  if (hasChoice) {
    const scale = new Scale(candidates, teams);
    swapPairs(lineup, scale);
    lineup = searchAll(candidates, lineup, scale);
  }
  return lineup.map((team) => team.toSorted(byRank));
}

/** Gives each candidate to the team that has the fewest players and room for it. Undefined if one finds no room. */
function deal<R extends Ranked<unknown>>(candidates: readonly R[], teams: readonly number[]): Lineup<R> | undefined {
  const hands = teams.map((seats) => ({ seats, players: 0, candidates: [] as R[] }));
  for (const candidate of candidates) {
    let emptiest: (typeof hands)[number] | undefined;
    for (const hand of hands) {
      const hasRoom = hand.players + candidate.size <= hand.seats;
      if (hasRoom && (emptiest === undefined || hand.players < emptiest.players)) emptiest = hand;
    }
    if (emptiest === undefined) return undefined;
    emptiest.players += candidate.size;
    emptiest.candidates.push(candidate);
  }
  return hands.map((hand) => hand.candidates);
}

/** Measures how far teams are from the mean skill of their match. A bot counts as a player of that mean skill. */
class Scale {
  private readonly mean: number;
  private readonly teams: readonly number[];

  constructor(candidates: readonly Ranked<unknown>[], teams: readonly number[]) {
    this.mean = sum(candidates.map(({ skill, size }) => skill * size)) / seatsOf(candidates);
    this.teams = teams;
  }

  /** How much more skill a candidate brings than as many average players. */
  surplusOf({ skill, size }: Ranked<unknown>): number {
    return (skill - this.mean) * size;
  }

  surplusesOf(lineup: Lineup<Ranked<unknown>>): number[] {
    return lineup.map((team) => sum(team.map((candidate) => this.surplusOf(candidate))));
  }

  /** The squared distance of a team's mean skill from that of the match. */
  imbalanceOf(team: number, surplus: number): number {
    return (surplus / (this.teams[team] as number)) ** 2;
  }

  totalImbalanceOf(surpluses: readonly number[]): number {
    return surpluses.reduce((total, surplus, team) => total + this.imbalanceOf(team, surplus), 0);
  }
}

/** Exchanges candidates of one size between teams, in place, wherever that improves the balance. */
function swapPairs<R extends Ranked<unknown>>(lineup: Lineup<R>, scale: Scale): void {
  const surpluses = scale.surplusesOf(lineup);
  const swapBetween = (first: number, second: number): void => {
    const ones = lineup[first] as R[];
    const others = lineup[second] as R[];
    const imbalanceAfter = (gain: number): number =>
      scale.imbalanceOf(first, (surpluses[first] as number) + gain) +
      scale.imbalanceOf(second, (surpluses[second] as number) - gain);
    for (let at = 0; at < ones.length; at++) {
      for (let otherAt = 0; otherAt < others.length; otherAt++) {
        const one = ones[at] as R;
        const other = others[otherAt] as R;
        const gain = scale.surplusOf(other) - scale.surplusOf(one);
        if (one.size !== other.size || imbalanceAfter(gain) >= imbalanceAfter(0) * BETTER) continue;
        ones[at] = other;
        others[otherAt] = one;
        (surpluses[first] as number) += gain;
        (surpluses[second] as number) -= gain;
      }
    }
  };
  for (let round = 0; round < SWAP_ROUNDS; round++) {
    for (let first = 0; first < lineup.length; first++) {
      for (let second = first + 1; second < lineup.length; second++) swapBetween(first, second);
    }
  }
}

/** Returns the best lineup that it finds among those whose teams have as many players as in `start`. */
function searchAll<R extends Ranked<unknown>>(candidates: readonly R[], start: Lineup<R>, scale: Scale): Lineup<R> {
  const free = start.map(seatsOf);
  const surpluses = start.map(() => 0);
  const lineup: Lineup<R> = start.map(() => []);
  let best = start;
  let leastImbalance = scale.totalImbalanceOf(scale.surplusesOf(start));
  let steps = 0;
  const place = (index: number): void => {
    const candidate = candidates[index];
    if (candidate === undefined) {
      const imbalance = scale.totalImbalanceOf(surpluses);
      if (imbalance >= leastImbalance * BETTER) return;
      leastImbalance = imbalance;
      best = lineup.map((team) => [...team]);
      return;
    }
    for (let team = 0; team < lineup.length && ++steps <= MAX_STEPS; team++) {
      const seats = free[team] as number;
      const surplus = surpluses[team] as number;
      if (seats < candidate.size) continue;
      free[team] = seats - candidate.size;
      surpluses[team] = surplus + scale.surplusOf(candidate);
      lineup[team]?.push(candidate);
      place(index + 1);
      lineup[team]?.pop();
      surpluses[team] = surplus;
      free[team] = seats;
    }
  };
  place(0);
  return best;
}
