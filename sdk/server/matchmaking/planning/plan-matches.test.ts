import { describe, expect, test } from "vitest";
import { seededRandom } from "../../../core/random.ts";
import { planMatches, RESERVE_AFTER_MS } from "./plan-matches.ts";

const NEVER = Number.POSITIVE_INFINITY;
const NOW = 1_000_000;
const SEED = Number(process.env.SEED ?? 1);
const RUNS = 150 * Number(process.env.SCALE ?? 1);
const WINDOW = { start: 100, perSecond: 10, max: NEVER };
const TEAMS = [[1], [1, 1], [2, 2], [1, 3], [3, 3], [2, 2, 2], [1, 1, 1], [4]];

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const total = (items, read = (item) => item) => items.reduce((sum, item) => sum + read(item), 0);
const playersOf = (candidates) => total(candidates, ({ size }) => size);
const rulesOf = (teams, more = {}) => ({ teams, botsAfterMs: NEVER, window: WINDOW, ...more });
const plan = (candidates, rules, now = NOW) => [...planMatches(candidates, rules, now)].filter(Boolean);
const idsOf = (matches) => matches.map((lineup) => lineup.map((team) => team.map(({ id }) => id)));

/** Makes candidates from their differences to a single player. Each has waited a millisecond less than the one before. */
const waiting = (list) =>
  list.map((own, id) => ({ id, since: NOW - list.length + id, skill: 0, size: 1, accounts: [], ...own }));

function randomQueue(random, { count, hasSkill = true, hasAccounts = true, maxWaitMs = 60_000 }) {
  const below = (limit) => Math.floor(random() * limit);
  const teams = TEAMS[below(TEAMS.length)];
  const candidates = upTo(1 + below(count)).map((id) => {
    const size = random() < 0.6 ? 1 : 1 + below(Math.max(...teams));
    return {
      id,
      since: NOW - below(maxWaitMs),
      group: random() < 0.8 ? undefined : "other",
      skill: hasSkill ? below(600) : 0,
      size,
      accounts: hasAccounts ? [...new Set(upTo(size).map(() => `account${below(2 * count)}`))] : [],
    };
  });
  return { teams, candidates };
}

function forEachSeed(check) {
  for (const seed of upTo(RUNS)) {
    try {
      check(seededRandom(SEED * RUNS + seed));
    } catch (error) {
      throw new Error(`run ${seed} has failed`, { cause: error });
    }
  }
}

/** Every way to fill all seats from these candidates, found by trying everything. */
function* allLineups(candidates, teams, lineup = teams.map(() => [])) {
  if (lineup.every((team, index) => playersOf(team) === teams[index])) yield lineup;
  else if (candidates.length > 0) {
    const [first, ...rest] = candidates;
    yield* allLineups(rest, teams, lineup);
    for (const [index, team] of lineup.entries())
      if (playersOf(team) + first.size <= teams[index])
        yield* allLineups(rest, teams, lineup.with(index, [...team, first]));
  }
}

/** Names a rule that these candidates would break by playing together. */
function faultOf(members, { window }, now = NOW) {
  const accounts = members.flatMap((one) => one.accounts);
  if (new Set(accounts).size < accounts.length) return "an account twice";
  if (members.some(({ group }) => group !== members[0].group)) return "two groups";
  const windowOf = ({ since }) => Math.min(window.max, window.start + (window.perSecond * (now - since)) / 1000);
  const isTooFar = members.some((one) => members.some((other) => Math.abs(one.skill - other.skill) > windowOf(one)));
  return isTooFar ? "a skill outside a window" : undefined;
}

describe("in random queues", () => {
  test("every match keeps every rule, and nobody is matched twice", () => {
    let matchCount = 0;
    forEachSeed((random) => {
      const { teams, candidates } = randomQueue(random, { count: 40 });
      const rules = rulesOf(teams, { botsAfterMs: random() < 0.5 ? NEVER : 40_000, window: { ...WINDOW, max: 400 } });
      const matches = plan(candidates, rules);
      const matched = matches.flat(2);
      matchCount += matches.length;
      expect(new Set(matched).size).toBe(matched.length);
      const isDueBots = ({ since }) => NOW - since >= rules.botsAfterMs;
      for (const lineup of matches) {
        expect(faultOf(lineup.flat(), rules)).toBeUndefined();
        const free = lineup.map((team, index) => teams[index] - playersOf(team));
        expect(Math.min(...free)).toBeGreaterThanOrEqual(0);
        if (!lineup.flat().some(isDueBots)) expect(total(free)).toBe(0);
      }
    });
    expect(matchCount).toBeGreaterThan(3 * RUNS);
  });

  test("nobody who is due bots is left waiting", () =>
    forEachSeed((random) => {
      const { teams, candidates } = randomQueue(random, { count: 30, hasAccounts: false });
      const matched = new Set(plan(candidates, rulesOf(teams, { botsAfterMs: 40_000 })).flat(2));
      expect(candidates.filter((one) => NOW - one.since >= 40_000 && !matched.has(one))).toEqual([]);
    }));

  test("no match is left over when all windows are alike", () =>
    forEachSeed((random) => {
      const { teams, candidates } = randomQueue(random, { count: 10, hasAccounts: false });
      const rules = rulesOf(teams, { window: { start: 250, perSecond: 0, max: NEVER } });
      const matched = new Set(plan(candidates, rules).flat(2));
      const left = candidates.filter((one) => !matched.has(one));
      expect([...allLineups(left, teams)].filter((lineup) => !faultOf(lineup.flat(), rules))).toEqual([]);
    }));

  test("the first match is for the longest waiting of all who can have one", () =>
    forEachSeed((random) => {
      const { teams, candidates } = randomQueue(random, { count: 7, hasSkill: false, hasAccounts: false });
      const rules = rulesOf(teams);
      const possible = [...allLineups(candidates, teams)].filter((lineup) => !faultOf(lineup.flat(), rules));
      const earliest = (members) => Math.min(...members.map(({ since }) => since));
      expect(earliest(plan(candidates, rules)[0]?.flat() ?? [])).toBe(earliest(possible.flat(2)));
    }));

  test("no other lineup of a match's players has teams that are closer in skill", () =>
    forEachSeed((random) => {
      const { teams, candidates } = randomQueue(random, { count: 12 });
      const meanOf = (members) => total(members, ({ skill, size }) => skill * size) / playersOf(members);
      const imbalanceOf = (lineup) => total(lineup, (team) => (meanOf(team) - meanOf(lineup.flat())) ** 2);
      for (const lineup of plan(candidates, rulesOf(teams))) {
        const best = Math.min(...[...allLineups(lineup.flat(), teams)].map(imbalanceOf));
        expect(imbalanceOf(lineup)).toBeCloseTo(best, 3);
      }
    }));
});

test("single players are matched in their order, and dealt to the teams in turn", () => {
  const matches = plan(waiting(upTo(9).map(() => ({}))).reverse(), rulesOf([2, 2]));
  expect(JSON.stringify(idsOf(matches))).toBe("[[[0,2],[1,3]],[[4,6],[5,7]]]");
});

test("a match waits for the window of the later player", () => {
  const candidates = waiting([
    { skill: 1000, since: NOW - 20_000 },
    { skill: 1250, since: NOW },
  ]);
  expect(plan(candidates, rulesOf([1, 1]), NOW + 14_999)).toHaveLength(0);
  expect(plan(candidates, rulesOf([1, 1]), NOW + 15_000)).toHaveLength(1);
  expect(plan(candidates, rulesOf([1, 1], { window: { ...WINDOW, max: 249 } }), NOW + 1e9)).toHaveLength(0);
});

test("bots are spread over the teams, around a party", () => {
  const rules = rulesOf([3, 3], { botsAfterMs: 0 });
  expect(idsOf(plan(waiting([{}, {}]), rules))).toEqual([[[0], [1]]]);
  expect(idsOf(plan(waiting([{}, { size: 2 }, {}]), rules))).toEqual([[[1], [0, 2]]]);
});

test.each([[[1, 1]], [[2, 2]], [[3, 3]]])("in teams of %j, rare skills and parties do not starve", (teams) => {
  const random = seededRandom(SEED);
  const rules = rulesOf(teams);
  let queue = [];
  let longestMs = 0;
  for (const second of upTo(900)) {
    const now = NOW + 1000 * second;
    // Most players are so alike that they match each other at once.
    const skill = second % 200 === 0 ? 2000 : 1000 + 50 * random();
    const size = random() < 0.2 ? 1 + Math.floor(random() * teams[0]) : 1;
    queue.push({ since: now, skill, size, accounts: [] });
    const matches = plan(queue, rules, now);
    for (const lineup of matches) expect(faultOf(lineup.flat(), rules, now)).toBeUndefined();
    queue = queue.filter((one) => !matches.flat(2).includes(one));
    longestMs = Math.max(longestMs, now - (queue[0]?.since ?? now));
  }
  // A window takes 90 s to cover the gap: first that of the rare player, and then those of the others.
  expect(longestMs).toBeGreaterThan(90_000);
  expect(longestMs).toBeLessThan(2 * 90_000 + RESERVE_AFTER_MS + 20_000);
});

test("a large match is filled from mixed parties, and is balanced", () => {
  const random = seededRandom(SEED);
  const parties = (count, maxSize) =>
    waiting(upTo(count).map(() => ({ size: 1 + Math.floor(random() * maxSize), skill: 100 * random() })));
  expect(plan(parties(50, 4), rulesOf(Array(25).fill(4)))[0].map(playersOf)).toEqual(Array(25).fill(4));
  const [lineup] = plan(parties(60, 3), rulesOf([50, 50]));
  const [red, blue] = lineup.map((team) => total(team, ({ skill, size }) => skill * size) / 50);
  expect(Math.abs(red - blue)).toBeLessThan(0.1);
});

describe("in a crowd", () => {
  const crowd = (make) => upTo(3000).map(make);

  test("of parties that fit no match, two single players are still found", () => {
    const matches = plan(waiting([...crowd(() => ({ size: 2 })), {}, {}]), rulesOf([3, 3]));
    expect(JSON.stringify(idsOf(matches))).toBe("[[[0,3000],[1,3001]]]");
  });

  test("of one account, the other accounts are still found", () => {
    const others = ["bob", "cy", "dan"].map((account) => ({ accounts: [account] }));
    const matches = plan(waiting([...crowd(() => ({ accounts: ["ada"] })), ...others]), rulesOf([2, 2]));
    expect(idsOf(matches).flat(2).sort()).toEqual([0, 3000, 3001, 3002]);
  });

  test("the search pauses, and its work grows no faster than the crowd", () => {
    // A pause follows a fixed amount of work, so the number of pauses measures the work with no clock.
    const pausesFor = (count) => {
      const pairs = waiting(upTo(count).map((n) => ({ size: 2, skill: n % 97 })));
      return [...planMatches(pairs, rulesOf([3, 3]), NOW)].length;
    };
    const few = pausesFor(1000);
    expect(few).toBeGreaterThan(1);
    expect(pausesFor(4000)).toBeLessThanOrEqual(4 * (few + 1));
  });
});
