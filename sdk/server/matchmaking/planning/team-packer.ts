import { type Candidate, type Lineup, seatsOf, sum } from "./types.ts";

/**
 * Filling teams with parties is bin packing, which has no fast exact method. One search gives up after this many steps,
 * and `STEPS_PER_SEAT` more for each seat. It places large parties first, and so rarely needs to go back.
 */
const BASE_STEPS = 2000;
const STEPS_PER_SEAT = 20;

/** For each team, the sizes of its parties. A single player is a party of 1. */
type Packing = number[][];

/** Chooses candidates that fill a queue's teams, with no party split. It looks only at their sizes. */
export class TeamPacker {
  /** How many steps all searches have taken. */
  steps = 0;
  private readonly teams: readonly number[];
  private readonly seats: number;
  /** The results so far, by the sizes that were on offer. A crowd asks the same question many times. */
  private readonly known = new Map<string, Packing | undefined>();

  constructor(teams: readonly number[]) {
    this.teams = teams;
    this.seats = sum(teams);
  }

  /**
   * Fills every seat, or returns undefined. The result has the first candidate, and goes no further down the list than
   * it must.
   */
  fill<C extends Candidate>(candidates: readonly C[]): Lineup<C> | undefined {
    let packing = this.pack(candidates);
    if (packing === undefined) return undefined;
    let tooFew = 0;
    let enough = candidates.length;
    while (enough - tooFew > 1) {
      const middle = (tooFew + enough) >> 1;
      const shorter = this.pack(candidates.slice(0, middle));
      if (shorter === undefined) {
        tooFew = middle;
      } else {
        enough = middle;
        packing = shorter;
      }
    }
    const unused = [...candidates];
    const take = (size: number): C[] =>
      unused.splice(
        unused.findIndex((candidate) => candidate.size === size),
        1,
      );
    return packing.map((sizes) => sizes.flatMap(take));
  }

  /** Takes each candidate in turn for which a team still has room, for a match that bots complete. */
  fillPartly<C extends Candidate>(candidates: readonly C[]): Lineup<C> {
    const lineup: Lineup<C> = this.teams.map(() => []);
    const free = [...this.teams];
    for (const candidate of candidates) {
      // The tightest fit leaves the most room for a later party.
      const tightest = Math.min(...free.filter((seats) => seats >= candidate.size));
      const team = free.indexOf(tightest);
      if (team < 0) continue;
      lineup[team]?.push(candidate);
      free[team] = tightest - candidate.size;
    }
    return lineup;
  }

  private pack(candidates: readonly Candidate[]): Packing | undefined {
    if (seatsOf(candidates) < this.seats) return undefined;
    const [{ size: firstSize }, ...others] = candidates as [Candidate, ...Candidate[]];
    const counts = new Map<number, number>();
    for (const { size } of others)
      counts.set(size, Math.min(Math.floor(this.seats / size), 1 + (counts.get(size) ?? 0)));
    const stock = Array.from(counts, ([size, count]) => ({ size, count })).sort((one, other) => other.size - one.size);
    const key = `${firstSize} ${stock.map(({ size, count }) => `${count}x${size}`)}`;
    if (!this.known.has(key)) this.known.set(key, this.packAround(firstSize, stock));
    return this.known.get(key);
  }

  /** Tries the first candidate in one team of each size. */
  private packAround(firstSize: number, stock: Stock[]): Packing | undefined {
    const maxSteps = this.steps + BASE_STEPS + STEPS_PER_SEAT * this.seats;
    for (const teamSize of new Set(this.teams)) {
      if (teamSize < firstSize || this.steps > maxSteps) continue;
      const home = this.teams.indexOf(teamSize);
      const packing = this.search([teamSize - firstSize, ...this.teams.toSpliced(home, 1)], stock, maxSteps);
      if (packing === undefined) continue;
      const [homeSizes = [], ...otherTeams] = packing;
      return otherTeams.toSpliced(home, 0, [firstSize, ...homeSizes]);
    }
    return undefined;
  }

  /** A depth-first search that fills one team after the other. `stock` has the largest size first. */
  private search(capacities: readonly number[], stock: Stock[], maxSteps: number): Packing | undefined {
    const packing: Packing = capacities.map(() => []);
    const deadEnds = new Set<string>();
    const startTeam = (team: number): boolean => {
      if (team === capacities.length) return true;
      const key = `${team} ${stock.map(({ count }) => count)}`;
      if (deadEnds.has(key)) return false;
      deadEnds.add(key);
      return addToTeam(team, capacities[team] as number, 0);
    };
    const addToTeam = (team: number, free: number, from: number): boolean => {
      if (free === 0) return startTeam(team + 1);
      const sizes = packing[team] as number[];
      for (let index = from; index < stock.length; index++) {
        const item = stock[index] as Stock;
        if (item.count === 0 || item.size > free) continue;
        if (++this.steps > maxSteps) return false;
        item.count--;
        sizes.push(item.size);
        if (addToTeam(team, free - item.size, index)) return true;
        sizes.pop();
        item.count++;
      }
      return false;
    };
    return startTeam(0) ? packing : undefined;
  }
}

/** How many parties of one size a search can still place. */
interface Stock {
  readonly size: number;
  count: number;
}
