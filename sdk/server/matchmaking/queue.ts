// The definition of a matchmaking queue, as a game's author writes it, and its check.

import { invalidArgument } from "../../../protocol/errors.ts";
import { isInt32 } from "../../../protocol/validate.ts";
import type { Room } from "../../core/api/room.ts";
import type { OptionNames } from "../../core/options.ts";
import { isPartySize, MAX_SEATS } from "../../core/queue-messages.ts";
import { type MatchRules, sum } from "./planning/types.ts";

/** A player who enters a queue, as the queue's functions see it. */
export interface QueueRequest<Data = unknown> {
  /** The player's name. */
  readonly name: string;
  /** The account that the game's `login` has named, or undefined if it has named none. */
  readonly account: string | undefined;
  /** The game's `playerData`, with the `data` from its `login` copied over it. */
  readonly data: Data;
  /** The options of the client's greeting, such as a mode. They come from the client, which can lie. */
  readonly options: ReadonlyMap<string, string>;
  /** Returns one of the game's named objects, as {@link Room.named} does. */
  readonly named: Room["named"];
}

/** The largest difference in skill that a player accepts. It widens while the player waits. */
export interface SkillWindow {
  /** The difference that a player accepts at once. 100 by default. */
  readonly start?: number;
  /** How much the window widens in each second of waiting. 10 by default. */
  readonly perSecond?: number;
  /** The window never gets wider than this. Infinity by default. */
  readonly max?: number;
}

/**
 * How a matchmaking queue makes its matches. Its functions run when a player enters the queue, in one transaction. They
 * cannot be async, and can throw a `Refusal` to keep the player out.
 *
 * @example
 * ```ts
 * defineGame({
 *   name: "arena",
 *   playerData: () => ({ rating: 1000 }),
 *   queues: {
 *     ranked: {
 *       teams: [2, 2],
 *       group: ({ options }) => (options.get("mode") === "flag" ? "flag" : "brawl"),
 *       skill: ({ data }) => data.rating,
 *     },
 *   },
 * });
 * ```
 */
export interface Queue<Data = unknown> {
  /** The size of each team, such as `[2, 2]`. */
  readonly teams: readonly number[];
  /** When a player has waited this long, the match starts, with bots in its free seats. Never by default. */
  readonly botsAfterMs?: number;
  /** A match that nobody has entered after this many milliseconds is forgotten. Ten minutes by default. */
  readonly expireAfterMs?: number;
  /**
   * Returns a player's group, such as a mode or a region, in up to 200 characters. Only players of one group are
   * matched, and `room.match.group` names it. The players for whom this returns undefined are a group too.
   */
  readonly group?: (request: QueueRequest<Data>) => string | undefined;
  /**
   * Returns a player's skill, such as an Elo rating. Players are then matched only within each other's `skillWindow`,
   * and the teams are balanced.
   */
  readonly skill?: (request: QueueRequest<Data>) => number;
  /** How far apart in `skill` the players of a match can be. The defaults suit Elo ratings. */
  readonly skillWindow?: SkillWindow;
  /**
   * For a game that keeps its own parties: returns a player's party, or undefined for a single player. The `id` has up
   * to 200 characters. A queue with this function refuses the codes of `createPartyCode`.
   */
  readonly party?: (request: QueueRequest<Data>) => { readonly id: string; readonly size: number } | undefined;
  /** The most players that a party can have. By default, as many as the largest team. 1 allows no parties. */
  readonly maxPartySize?: number;
  /**
   * Whether an account that is still in one of this queue's matches is sent back there when it enters the queue. True by
   * default, unless the game has more than one of `playersPerAccount`.
   */
  readonly rejoin?: boolean;
}

/** A checked queue, with its defaults filled in. */
export interface QueueRules extends MatchRules, Pick<Queue, "group" | "skill" | "party"> {
  /** The queue's key in the game's `queues`. */
  readonly key: string;
  /** How many seats a match has. */
  readonly seats: number;
  readonly expireAfterMs: number;
  readonly maxPartySize: number;
  readonly rejoin: boolean;
}

/** The members of a game on which its queues depend. */
interface QueueOwner {
  readonly games?: object;
  readonly maxPlayers?: number;
  readonly playersPerAccount?: number;
}

const MEMBERS: OptionNames<Queue> = {
  teams: true,
  botsAfterMs: true,
  expireAfterMs: true,
  group: true,
  skill: true,
  skillWindow: true,
  party: true,
  maxPartySize: true,
  rejoin: true,
};

const UNCLAIMED_MS = 600_000;
const { POSITIVE_INFINITY: INFINITY } = Number;

const isAtLeast = (value: unknown, least: number): boolean => typeof value === "number" && value >= least;

/** Checks a queue, and fills in its defaults. Throws a `TypeError` for a bad one. */
export function checkQueue(key: string, queue: Queue, game: QueueOwner): QueueRules {
  const { games = {}, maxPlayers = INFINITY, playersPerAccount = 1 } = game;
  const refuse = (cause: string): TypeError => invalidArgument(`the queue ${key} ${cause}`);
  if (!/^[\w-]{1,16}$/.test(key) || Object.hasOwn(games, key))
    throw refuse("needs a key of up to 16 letters, digits and dashes that no further game has");
  const teams = queue?.teams;
  if (!Array.isArray(teams) || teams.length === 0 || !teams.every((size) => isInt32(size) && size >= 1))
    throw refuse("needs teams, a list of sizes such as [2, 2]");
  const seats = sum(teams);
  if (seats > Math.min(MAX_SEATS, maxPlayers)) throw refuse("has more seats than maxPlayers, or than 1,000");
  const unknownMember = Object.keys(queue).find((member) => !Object.hasOwn(MEMBERS, member));
  if (unknownMember !== undefined)
    throw refuse(`has no member ${unknownMember}; it can have only ${Object.keys(MEMBERS).join(", ")}`);

  const largestTeam = Math.max(...teams);
  const { botsAfterMs = INFINITY, expireAfterMs = UNCLAIMED_MS, maxPartySize = largestTeam } = queue;
  const { group, skill, party, rejoin = playersPerAccount === 1 } = queue;
  if (!isAtLeast(botsAfterMs, 0)) throw refuse("needs a botsAfterMs from 0");
  if (!Number.isFinite(expireAfterMs) || expireAfterMs < 1) throw refuse("needs a finite expireAfterMs from 1");
  if (!isPartySize(maxPartySize) || maxPartySize > largestTeam)
    throw refuse(`needs a maxPartySize from 1 to ${largestTeam}, the size of its largest team`);
  if (typeof rejoin !== "boolean") throw refuse("needs true or false as its rejoin");
  for (const [name, given] of Object.entries({ group, skill, party }))
    if (given !== undefined && typeof given !== "function") throw refuse(`needs a function as its ${name}`);
  if (queue.skillWindow !== undefined && skill === undefined) throw refuse("has a skillWindow, but no skill");
  const window = checkWindow(queue.skillWindow ?? {}, refuse);
  return { key, teams, seats, botsAfterMs, expireAfterMs, group, skill, window, party, maxPartySize, rejoin };
}

function checkWindow(given: SkillWindow, refuse: (cause: string) => TypeError): MatchRules["window"] {
  const { max = INFINITY, start = Math.min(100, max), perSecond = 10, ...rest } = given;
  if (typeof given !== "object" || Object.keys(rest).length > 0)
    throw refuse("needs a skillWindow such as { start: 100, perSecond: 10, max: 500 }");
  if (!isAtLeast(start, 0) || !isAtLeast(max, start) || !Number.isFinite(perSecond) || perSecond < 0)
    throw refuse("needs a skillWindow with a start from 0, a max from that start, and a finite perSecond from 0");
  return { start, perSecond, max };
}
