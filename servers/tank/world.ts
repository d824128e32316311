// The data on which the rules work, and the inputs and events that go in and out of them.
import type { Dice } from "../common/random.ts";
import type { Point } from "./geometry.ts";

export const TICK_RATE = 25;
/** The length of a tick, in seconds. */
export const TICK = 1 / TICK_RATE;
export const TANK_RADIUS = 1.5;
/**
 * The range of the mortar's incline, in degrees. A mortar flies furthest at 45, so in this range steeper always means
 * nearer.
 */
export const INCLINE = { min: 45, middle: 65, max: 85 } as const;

/** The whole state of a game. It is plain data, so a round goes on after it is stored and loaded. */
export interface World {
  /** The tanks by their ids. A player's tank has the player's id, and a bot's has a negative id. */
  readonly tanks: Map<number, Tank>;
  /** The id of the tank that has won, during the pause after a round. */
  winner: number | null;
  shots: Shot[];
  shotsFired: number;
  tick: number;
  /** When the next round starts. Every field whose name ends in `At` holds the number of a tick. */
  nextRoundAt: number;
  readonly dice: Dice;
}

export interface Tank {
  readonly id: number;
  /** The tank's seat, from 0, which decides its colour. */
  readonly seat: number;
  readonly name: string;
  x: number;
  z: number;
  /** In degrees, from 0 up to 360. */
  heading: number;
  /** A destroyed tank, which is called a wreck, has a health of 0. */
  health: number;
  shielded: boolean;
  away: boolean;
  kills: number;
  deaths: number;
  money: number;
  upgrades: Record<Upgrade, number>;
  inner: Inner;
}

export type Upgrade = "armour" | "gun" | "engine";

/** The part of a tank that clients do not get. */
export interface Inner {
  /** The speed along the heading, in metres a second. It is negative in reverse. */
  speed: number;
  /** The number of ticks for which the tank has been turning. */
  turning: number;
  shellAt: number;
  mortarAt: number;
  respawnAt: number;
  unshieldAt: number;
  /** A bot's current plan. Null for a player's tank, and for a bot that has no plan at the moment. */
  plan: Plan | null;
}

/** What a bot has decided to do until the tick `rethinkAt`. */
export interface Plan {
  readonly action: "drive" | "shoot" | "lob";
  readonly goal: Point;
  readonly thrust: number;
  readonly rethinkAt: number;
}

/** What a driver asks of its tank in one tick. */
export interface Input {
  /** From -1 to 1. Positive is to the right. */
  readonly turn: number;
  /** From -1 to 1. Positive is forwards. */
  readonly thrust: number;
  readonly fire: boolean;
  readonly mortar: boolean;
  readonly incline: number;
  /** The number of the ware to buy, from 1, or 0 for none. */
  readonly buy: number;
}

export const IDLE: Input = { turn: 0, thrust: 0, fire: false, mortar: false, incline: INCLINE.middle, buy: 0 };

/** A whole trajectory, up to the wall or the ground that ends it. */
export interface Flight {
  readonly from: Point;
  readonly heading: number;
  /** The speed over the ground, in metres a second. */
  readonly speed: number;
  /** The upward speed at the start, in metres a second. */
  readonly climb: number;
  readonly gravity: number;
  readonly seconds: number;
}

export interface Shot extends Flight {
  /** Shots are numbered from 1. */
  readonly id: number;
  readonly kind: "shell" | "mortar";
  readonly owner: number;
  readonly firedAt: number;
}

/** Something that happened in a tick. Events are not kept in the world. The views turn them into effects and sounds. */
export type GameEvent =
  | { readonly kind: "fired"; readonly shot: Shot }
  | { readonly kind: "burst"; readonly shot: Shot; readonly place: Point }
  | { readonly kind: "hit" | "destroyed"; readonly tank: Tank; readonly by: Tank }
  | { readonly kind: "bought" | "won"; readonly tank: Tank }
  | { readonly kind: "refused"; readonly tank: Tank; readonly reason: string };

export function createWorld(seed: number): World {
  return { tanks: new Map(), winner: null, shots: [], shotsFired: 0, tick: 0, nextRoundAt: 0, dice: { seed } };
}

export function ticksIn(seconds: number): number {
  return Math.round(seconds * TICK_RATE);
}

/**
 * Whether a tank takes part in the fight. A wreck, or the tank of a player who is away, does not drive or fire, cannot
 * be hit, and is in no other tank's way.
 */
export function isInPlay({ health, away }: Tank): boolean {
  return health > 0 && !away;
}

export function rivalsOf(world: World, id: number): Tank[] {
  return [...world.tanks.values()].filter((tank) => tank.id !== id && isInPlay(tank));
}
