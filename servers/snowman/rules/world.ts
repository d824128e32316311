// The data on which the rules work, and the orders and reports that go in and out of them.
import type { Dice } from "../../common/random.ts";
import { BASES, type Point, type Team } from "./field.ts";

export const TICK_RATE = 20;
/** The length of a tick, in seconds. */
export const TICK = 1 / TICK_RATE;
export const FULL_HEALTH = 100;

/**
 * The flags' ids in the messages. Flags, goals and snowmen share one range of ids. The messages call each of them a
 * "mob", which is Project Snowman's word for an object on the field.
 */
export const FLAG_IDS: Readonly<Record<Team, number>> = { red: 1, blue: 2 };
/** The goals' ids in the messages. The snowmen's ids come after these. */
export const GOAL_IDS: Readonly<Record<Team, number>> = { red: 3, blue: 4 };

/** The whole state of a game. It is plain data, so a game goes on after it is stored and loaded. */
export interface World {
  phase: "waiting" | "playing" | "over";
  /**
   * When the phase ends, or null while nobody is ready. Every field whose name ends in `At` holds the number of a tick.
   */
  phaseEndsAt: number | null;
  /** The index is the seat. */
  snowmen: Snowman[];
  flags: Record<Team, Flag>;
  captures: Record<Team, number>;
  lastCapture: { readonly team: Team; readonly name: string; readonly madeAt: number } | null;
  lastId: number;
  tick: number;
  readonly dice: Dice;
}

export interface Snowman {
  /** The snowman's id in the messages, which is not its player's id. */
  readonly id: number;
  readonly seat: number;
  readonly team: Team;
  readonly name: string;
  /** The id of its player, or null for a bot. */
  readonly player: number | null;
  x: number;
  y: number;
  /** The point to which the snowman is walking in a straight line, or null while it stands. */
  target: Point | null;
  /** 0 while the snowman is flattened. */
  health: number;
  isReady: boolean;
  throwAt: number;
  walkAt: number;
  respawnAt: number;
  /**
   * A bot's plan: whether it raids or guards, the y of the lane in which it crosses the field, and when it plans again.
   */
  plan: { readonly isRaid: boolean; readonly lane: number; readonly rethinkAt: number } | null;
}

export interface Flag {
  x: number;
  y: number;
  /** The id of the snowman that carries the flag. */
  holder: number | null;
  /** When a dropped flag returns to its base. Null unless the flag has been dropped. */
  returnAt: number | null;
}

/** What a snowman is told to do, by a client's message, by keys or by a bot. `at` is where it is claimed to be. */
export type Order =
  | { readonly kind: "MOVEME"; readonly at: Point; readonly to: Point }
  | { readonly kind: "ATTACK" | "GETFLAG"; readonly at: Point; readonly id: number }
  | { readonly kind: "SCORE"; readonly at: Point };

/** A message that the rules want sent to clients, as its name and its values. */
export type Report =
  | readonly [name: "NEWGAME", you: number, map: string]
  | readonly [name: "READY" | "STARTGAME"]
  | readonly [name: "ENDGAME", outcome: Team | "draw"]
  | readonly [name: "ADDMOB", id: number, x: number, y: number, type: string, team: Team, mobName: string]
  | readonly [name: "REMOVEMOB", id: number]
  | readonly [name: "MOVEMOB", id: number, x: number, y: number, toX: number, toY: number]
  | readonly [name: "STOPMOB" | "RESPAWN", id: number, x: number, y: number]
  | readonly [name: "ATTACHOBJ", flag: number, holder: number]
  | readonly [name: "ATTACKED", attacker: number, target: number, damage: number];

export function createWorld(seed: number): World {
  return { ...newGame(), lastId: GOAL_IDS.blue, tick: 0, dice: { seed } };
}

/** The part of a world that starts afresh with each game. */
export function newGame(): Omit<World, "lastId" | "tick" | "dice"> {
  const flags = { red: flagAtHome("red"), blue: flagAtHome("blue") };
  return { phase: "waiting", phaseEndsAt: null, snowmen: [], flags, captures: { red: 0, blue: 0 }, lastCapture: null };
}

export function flagAtHome(team: Team): Flag {
  return { ...BASES[team], holder: null, returnAt: null };
}

export function ticksIn(seconds: number): number {
  return Math.round(seconds * TICK_RATE);
}

export function snowmanOf(world: World, player: number): Snowman | undefined {
  return world.snowmen.find((snowman) => snowman.player === player);
}

/** Who leads, and so who has won once the game is over. */
export function outcomeOf({ captures: { red, blue } }: World): Team | "draw" {
  if (red === blue) return "draw";
  return red > blue ? "red" : "blue";
}
