// Helpers with which the tests set up a world and run it.
import { step } from "./rules.ts";
import { enter } from "./seats.ts";
import { createWorld, type GameEvent, IDLE, type Input, type Tank, ticksIn, type World } from "./world.ts";

export const NORTH = 0;
export const WEST = 90;
export const SOUTH = 180;
export const EAST = 270;

/** A world with these tanks, unshielded, whose ids count from 1. */
export function worldWith(...tanks: Partial<Tank>[]): [World, ...Tank[]] {
  const world = createWorld(1);
  for (const [seat, tank] of tanks.entries()) {
    enter(world, { id: seat + 1, name: `p${seat + 1}`, away: false }, seat);
    Object.assign(world.tanks.get(seat + 1), { shielded: false }, tank);
  }
  return [world, ...world.tanks.values()];
}

/** Runs for some seconds, in which tank 1 holds an input and the others do nothing. */
export function run(world: World, seconds: number, input: Partial<Input> = {}): GameEvent[] {
  const inputOf = ({ id }: Tank): Input => (id === 1 ? { ...IDLE, ...input } : IDLE);
  return Array.from({ length: ticksIn(seconds) }, () => step(world, inputOf)).flat();
}
