import type { Dice } from "../common/random.ts";
import type { Point } from "./geometry.ts";

export const TICK_RATE = 25;
/** In seconds. */
export const TICK = 1 / TICK_RATE;
export const TANK_RADIUS = 1.5;
/** The mortar's degrees. It goes furthest at 45, so within these steeper always means nearer. */
export const INCLINE = { min: 45, middle: 65, max: 85 } as const;

/** All that the rules know. */
export interface World {
  /** By id: a player's own, or a negative one for a bot. */
  readonly tanks: Map<number, Tank>;
  /** The id of the tank that has won, during the pause after a round. */
  winner: number | null;
  shots: Shot[];
  shotsFired: number;
  tick: number;
  /** Like every field whose name ends in `At`, a tick. */
  nextRoundAt: number;
  readonly dice: Dice;
}

export interface Tank {
  readonly id: number;
  /** From 0. It decides the colour. */
  readonly seat: number;
  readonly name: string;
  x: number;
  z: number;
  /** From 0 up to 360. */
  heading: number;
  /** 0 for a wreck. */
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

/** What only the server knows of a tank. */
export interface Inner {
  /** Metres a second. */
  speed: number;
  /** For how many ticks it has been turning. */
  turning: number;
  shellAt: number;
  mortarAt: number;
  respawnAt: number;
  unshieldAt: number;
  /** Only a bot has one. */
  plan: Plan | null;
}

/** What a bot has decided to do, until it next looks up. */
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
  /** From -1 to 1. */
  readonly thrust: number;
  readonly fire: boolean;
  readonly mortar: boolean;
  readonly incline: number;
  /** A number in the shop, or 0. */
  readonly buy: number;
}

export const IDLE: Input = { turn: 0, thrust: 0, fire: false, mortar: false, incline: INCLINE.middle, buy: 0 };

/** A whole trajectory, up to the wall or the ground that ends it. */
export interface Flight {
  readonly from: Point;
  readonly heading: number;
  /** Metres a second, over the ground and upwards. */
  readonly speed: number;
  readonly climb: number;
  readonly gravity: number;
  readonly seconds: number;
}

export interface Shot extends Flight {
  /** From 1. */
  readonly id: number;
  readonly kind: "shell" | "mortar";
  readonly owner: number;
  readonly firedAt: number;
}

/** What a tick did that the world does not show afterwards, for effects and sounds. */
export type Happening =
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

/** A wreck, or the tank of a player who is away, neither acts nor is in anyone's way. */
export function isInPlay({ health, away }: Tank): boolean {
  return health > 0 && !away;
}

export function rivalsOf(world: World, id: number): Tank[] {
  return [...world.tanks.values()].filter((tank) => tank.id !== id && isInPlay(tank));
}
