import type { Dice } from "../../common/random.ts";
import { BASES, type Point, type Team } from "./field.ts";

export const TICK_RATE = 20;
/** In seconds. */
export const TICK = 1 / TICK_RATE;
export const FULL_HEALTH = 100;

/** The mobs that every game has. Snowmen's ids follow these. */
export const FLAG_IDS: Readonly<Record<Team, number>> = { red: 1, blue: 2 };
export const GOAL_IDS: Readonly<Record<Team, number>> = { red: 3, blue: 4 };

/** All that the rules know. It is plain data, so a game that is stored and loaded goes on. */
export interface World {
  phase: "waiting" | "playing" | "over";
  /** Like every field whose name ends in `At`, a tick. Null while nobody is ready. */
  phaseEndsAt: number | null;
  /** By seat. */
  snowmen: Snowman[];
  flags: Record<Team, Flag>;
  captures: Record<Team, number>;
  lastCapture: { readonly team: Team; readonly name: string; readonly madeAt: number } | null;
  lastId: number;
  tick: number;
  readonly dice: Dice;
}

export interface Snowman {
  /** Its id as a mob, which is not its player's. */
  readonly id: number;
  readonly seat: number;
  readonly team: Team;
  readonly name: string;
  /** Null for a bot. */
  readonly player: number | null;
  x: number;
  y: number;
  /** Where it is walking to, in a straight line. */
  target: Point | null;
  /** 0 while it is down. */
  health: number;
  isReady: boolean;
  throwAt: number;
  walkAt: number;
  respawnAt: number;
  /** A bot's errand, and the side of the field that it takes. */
  plan: { readonly isRaid: boolean; readonly lane: number; readonly rethinkAt: number } | null;
}

export interface Flag {
  x: number;
  y: number;
  /** A snowman's id. */
  holder: number | null;
  /** When it goes home, if it has been dropped. */
  returnAt: number | null;
}

/** What a snowman is told to do, by a client's message, by keys or by a bot. `at` is where it is claimed to be. */
export type Order =
  | { readonly kind: "MOVEME"; readonly at: Point; readonly to: Point }
  | { readonly kind: "ATTACK" | "GETFLAG"; readonly at: Point; readonly id: number }
  | { readonly kind: "SCORE"; readonly at: Point };

/** What the rules have to tell: a message's name and its values. */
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
  return red === blue ? "draw" : red > blue ? "red" : "blue";
}
