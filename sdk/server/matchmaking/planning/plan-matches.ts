// Chooses the matches for the candidates who wait in a queue.
//
// The candidates take turns, the longest waiting first. The one whose turn it is, the anchor, looks for a match that
// includes it:
//
// 1. `SkillIndex` gives the anchor's neighbours in skill, from its own group.
// 2. `compatibleSet` keeps some who all accept each other's skill, and who share no account.
// 3. `TeamPacker` fills the teams from those, and prefers the longest waiting.
// 4. `balanceTeams` decides who plays on which team.

import { balanceTeams } from "./balance-teams.ts";
import { SkillIndex } from "./skill-index.ts";
import { TeamPacker } from "./team-packer.ts";
import { byRank, type Candidate, type Lineup, type MatchRules, type Ranked, sum } from "./types.ts";

/**
 * A candidate whose skill is far from all others could wait for ever, because new players match each other before their
 * windows reach it. So an anchor reserves the candidates who are within the window that it had this long ago. They
 * get no other match while their own windows widen.
 */
export const RESERVE_AFTER_MS = 30_000;
/**
 * One run considers only this many candidates of one account in one group. They cannot play each other, so more of them
 * would only hide other candidates from a search.
 */
const MAX_PER_ACCOUNT = 4;
/** How many candidates and packing steps a run deals with between two pauses. That takes a few milliseconds. */
const WORK_PER_SLICE = 20_000;

/** The largest difference in skill that a candidate accepts after waiting for so long. */
export function windowAfter({ start, perSecond, max }: MatchRules["window"], waitedMs: number): number {
  return Math.min(max, start + (perSecond * Math.max(0, waitedMs)) / 1000);
}

/**
 * Yields the matches that can start at the time `now`. No candidate is in two of them. During a long search it also
 * yields undefined now and then, so that the caller can let other work run.
 */
export function* planMatches<C extends Candidate>(
  candidates: readonly C[],
  rules: MatchRules,
  now: number,
): Generator<Lineup<C> | undefined, void> {
  const ranked = rank(candidates, rules, now);
  const indexes = indexByGroup(ranked);
  const search = new Search(rules, now);
  const taken = new Set<Ranked<C>>();
  let pauseAt = WORK_PER_SLICE;
  for (const anchor of ranked) {
    if (taken.has(anchor)) continue;
    const index = indexes.get(anchor.group) as SkillIndex<C>;
    const lineup = search.findMatch(anchor, index);
    for (const member of (lineup ?? search.findReservation(anchor, index))?.flat() ?? []) {
      taken.add(member);
      index.remove(member);
    }
    if (lineup === undefined && search.work < pauseAt) continue;
    pauseAt = search.work + WORK_PER_SLICE;
    yield lineup && balanceTeams(lineup, rules.teams).map((team) => team.map(({ candidate }) => candidate));
  }
}

/** Sorts the candidates by their time of waiting, and leaves out those past `MAX_PER_ACCOUNT`. */
function rank<C extends Candidate>(candidates: readonly C[], rules: MatchRules, now: number): Ranked<C>[] {
  const ranked: Ranked<C>[] = [];
  const countsByGroup = new Map<string | undefined, Map<string, number>>();
  for (const candidate of candidates.toSorted((one, other) => one.since - other.since)) {
    const { since, group, skill, size, accounts } = candidate;
    const counts = countsByGroup.get(group) ?? new Map<string, number>();
    countsByGroup.set(group, counts);
    if (accounts.some((account) => counts.get(account) === MAX_PER_ACCOUNT)) continue;
    for (const account of accounts) counts.set(account, 1 + (counts.get(account) ?? 0));
    const window = windowAfter(rules.window, now - since);
    ranked.push({ since, group, skill, size, accounts, candidate, rank: ranked.length, window });
  }
  return ranked;
}

function indexByGroup<C>(ranked: readonly Ranked<C>[]): Map<string | undefined, SkillIndex<C>> {
  const groups = new Map<string | undefined, Ranked<C>[]>();
  for (const candidate of ranked) {
    const members = groups.get(candidate.group) ?? [];
    members.push(candidate);
    groups.set(candidate.group, members);
  }
  return new Map(Array.from(groups, ([group, members]) => [group, new SkillIndex(members)]));
}

/** Looks for the matches of one run, and counts the work that this takes. */
class Search {
  private readonly rules: MatchRules;
  private readonly now: number;
  private readonly seats: number;
  private readonly packer: TeamPacker;
  private candidatesSeen = 0;

  constructor(rules: MatchRules, now: number) {
    this.rules = rules;
    this.now = now;
    this.seats = sum(rules.teams);
    this.packer = new TeamPacker(rules.teams);
  }

  get work(): number {
    return this.candidatesSeen + this.packer.steps;
  }

  /** Finds a full match for the anchor, or one with bots if the anchor has waited long enough for them. */
  findMatch<C>(anchor: Ranked<C>, index: SkillIndex<C>): Lineup<Ranked<C>> | undefined {
    const windowOf = ({ window }: Ranked<C>): number => window;
    const full = this.fillTeams(anchor, index, windowOf);
    if (full !== undefined || this.now - anchor.since < this.rules.botsAfterMs) return full;
    const neighbours = index.neighbours(anchor, anchor.window, this.seats).sort(byRank);
    return this.packer.fillPartly(compatibleSet(anchor, neighbours, windowOf));
  }

  /** Finds a match that the anchor will have when the windows of the others have widened. See `RESERVE_AFTER_MS`. */
  findReservation<C>(anchor: Ranked<C>, index: SkillIndex<C>): Lineup<Ranked<C>> | undefined {
    const { window } = this.rules;
    const reach = windowAfter(window, this.now - anchor.since - RESERVE_AFTER_MS);
    return reach > window.start ? this.fillTeams(anchor, index, () => reach) : undefined;
  }

  private fillTeams<C>(anchor: Ranked<C>, index: SkillIndex<C>, windowOf: WindowOf<C>): Lineup<Ranked<C>> | undefined {
    if (index.players < this.seats) return undefined;
    const neighbours = index.neighbours(anchor, windowOf(anchor), this.seats);
    for (const order of ordersOf(anchor, neighbours)) {
      this.candidatesSeen += 1 + neighbours.length;
      const lineup = this.packer.fill(compatibleSet(anchor, order, windowOf));
      if (lineup !== undefined) return lineup;
    }
    return undefined;
  }
}

type WindowOf<C> = (candidate: Ranked<C>) => number;

/**
 * The orders in which an anchor tries its neighbours. The longest waiting come first. One of those can rule out all who
 * are on the anchor's other side in skill, so each side is then tried alone, from the nearest outwards.
 */
function* ordersOf<C>(anchor: Ranked<C>, neighbours: Ranked<C>[]): Generator<Ranked<C>[]> {
  yield neighbours.sort(byRank);
  if (neighbours.every(({ skill }) => skill === anchor.skill)) return;
  yield neighbours.filter(({ skill }) => skill >= anchor.skill).sort((one, other) => one.skill - other.skill);
  yield neighbours.filter(({ skill }) => skill <= anchor.skill).sort((one, other) => other.skill - one.skill);
}

/**
 * Goes through the others in their order, and keeps each that can play with all who were kept before. The result has
 * the anchor first, and then the longest waiting.
 */
function compatibleSet<C>(anchor: Ranked<C>, others: readonly Ranked<C>[], windowOf: WindowOf<C>): Ranked<C>[] {
  const kept: Ranked<C>[] = [];
  const accounts = new Set(anchor.accounts);
  // The range of the skills that have been kept, and the range that all of their windows cover.
  const present = { low: anchor.skill, high: anchor.skill };
  const accepted = { low: anchor.skill - windowOf(anchor), high: anchor.skill + windowOf(anchor) };
  for (const other of others) {
    const { skill } = other;
    const window = windowOf(other);
    if (skill < accepted.low || skill > accepted.high) continue;
    if (present.low < skill - window || present.high > skill + window) continue;
    if (other.accounts.some((account) => accounts.has(account))) continue;
    kept.push(other);
    for (const account of other.accounts) accounts.add(account);
    present.low = Math.min(present.low, skill);
    present.high = Math.max(present.high, skill);
    accepted.low = Math.max(accepted.low, skill - window);
    accepted.high = Math.min(accepted.high, skill + window);
  }
  return [anchor, ...kept.sort(byRank)];
}
