import { type Ranked, seatsOf } from "./types.ts";

/** A search gets this many times as many candidates of each size as would fill a match, and `SPARE` more. */
const SURPLUS = 4;
const SPARE = 32;

/**
 * The unmatched candidates of one group, sorted by skill. A search looks only at a candidate's neighbours, so its cost
 * does not grow with the queue. Each size of party has a list of its own, because a crowd of one size must not hide the
 * few candidates of another size that would complete a match.
 */
export class SkillIndex<C> {
  /** How many players the candidates have in all. */
  players: number;
  private readonly listsBySize = new Map<number, Ranked<C>[]>();

  constructor(candidates: readonly Ranked<C>[]) {
    this.players = seatsOf(candidates);
    for (const candidate of candidates.toSorted(compare)) {
      const list = this.listsBySize.get(candidate.size) ?? [];
      list.push(candidate);
      this.listsBySize.set(candidate.size, list);
    }
  }

  remove(candidate: Ranked<C>): void {
    const list = this.listsBySize.get(candidate.size) as Ranked<C>[];
    list.splice(lowerBound(list, candidate), 1);
    this.players -= candidate.size;
  }

  /**
   * Returns the other candidates that are nearest to `centre` in skill, and at most `reach` from it. Among those with
   * the centre's own skill, it prefers the longest waiting. `seats` is the size of a match.
   */
  neighbours(centre: Ranked<C>, reach: number, seats: number): Ranked<C>[] {
    const found: Ranked<C>[] = [];
    const distanceOf = (candidate: Ranked<C> | undefined): number =>
      candidate === undefined ? Number.POSITIVE_INFINITY : Math.abs(candidate.skill - centre.skill);
    for (const [size, list] of this.listsBySize) {
      let above = lowerBound(list, { skill: centre.skill, rank: -1 });
      let below = above - 1;
      for (let left = SURPLUS * Math.ceil(seats / size) + SPARE; left > 0; left--) {
        const lower = below < 0 ? undefined : list[below];
        const next = distanceOf(lower) < distanceOf(list[above]) ? list[below--] : list[above++];
        if (next === undefined || distanceOf(next) > reach) break;
        if (next !== centre) found.push(next);
      }
    }
    return found;
  }
}

type SortKey = Pick<Ranked, "skill" | "rank">;

const compare = (one: SortKey, other: SortKey): number => one.skill - other.skill || one.rank - other.rank;

/** The index of the first item that does not sort before `key`. */
function lowerBound(list: readonly SortKey[], key: SortKey): number {
  let low = 0;
  let high = list.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(list[middle] as SortKey, key) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
