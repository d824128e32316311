// Decides which players and bots have a tank, and where a new tank starts.
import { pick } from "../common/random.ts";
import { STARTS } from "./arena.ts";
import { cheapest, distance, type Point } from "./geometry.ts";
import { FULL_HEALTH } from "./shop.ts";
import { rivalsOf, type Tank, ticksIn, type World } from "./world.ts";

/** A player or a bot that wants a tank. */
export interface Driver {
  readonly id: number;
  readonly name: string;
  readonly away: boolean;
  /** The money that its tank starts with. 0 by default. */
  readonly money?: number;
}

const BOT_NAMES = ["Rusty", "Bolt", "Gizmo", "Tread", "Rivet"];
export const SEATS = 6;
const SHIELD_SECONDS = 3;
const SAFE_DISTANCE = 14;

/**
 * Gives tanks to the first people, and takes them from those who have gone. The rest watch until a seat is free.
 * A lone person gets `bots` opponents, and each further person takes the place of one.
 */
export function seat(world: World, people: readonly Driver[], bots: number): void {
  const robots = BOT_NAMES.map((name, index) => ({ id: -1 - index, name, away: false }));
  const robotCount = people.length === 0 ? 0 : Math.min(bots, robots.length) + 1 - people.length;
  const drivers = [...people.slice(0, SEATS), ...robots.filter((_, index) => index < robotCount)];

  for (const id of [...world.tanks.keys()]) {
    if (drivers.some((driver) => driver.id === id)) continue;
    world.tanks.delete(id);
    world.shots = world.shots.filter(({ owner }) => owner !== id);
  }
  for (const driver of drivers) {
    const tank = world.tanks.get(driver.id);
    if (tank === undefined) enter(world, driver, freeSeat(world));
    else tank.away = driver.away;
  }
}

/** Gives a driver a new tank, with no score and no upgrades, in place of any that it had. */
export function enter(world: World, { id, name, away, money = 0 }: Driver, seat: number): void {
  const upgrades = { armour: 0, gun: 0, engine: 0 };
  world.tanks.set(id, { id, seat, name, away, kills: 0, deaths: 0, money, upgrades, ...newLife(world, id) });
}

export function respawn(world: World, tank: Tank): void {
  Object.assign(tank, newLife(world, tank.id));
}

function newLife(world: World, id: number): Pick<Tank, "x" | "z" | "heading" | "health" | "shielded" | "inner"> {
  const rivals = rivalsOf(world, id);
  const roomAt = (start: Point): number => Math.min(...rivals.map((rival) => distance(start, rival)));
  const safe = STARTS.filter((start) => roomAt(start) >= SAFE_DISTANCE);
  // The start is a random safe one and not the safest, so that nobody can wait for the new tank there.
  const start = pick(world.dice, safe) ?? cheapest(STARTS, (start) => -roomAt(start));
  if (start === undefined) throw new Error("the arena has no starts");
  const unshieldAt = world.tick + ticksIn(SHIELD_SECONDS);
  const inner = { speed: 0, turning: 0, shellAt: 0, mortarAt: 0, respawnAt: 0, unshieldAt, plan: null };
  return { ...start, health: FULL_HEALTH, shielded: true, inner };
}

function freeSeat(world: World): number {
  const taken = new Set(Array.from(world.tanks.values(), ({ seat }) => seat));
  let seat = 0;
  while (taken.has(seat)) seat += 1;
  return seat;
}
