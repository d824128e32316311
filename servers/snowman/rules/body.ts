// How a snowman's health sets its size, speed and range. Snow that hits a snowman sticks to it, so one that is losing a
// fight is too slow to run away, but can throw further.
import { clearance, distance, TREE_MARGIN } from "./field.ts";
import { FULL_HEALTH, type Snowman } from "./world.ts";

/** A snowman's size, from 1 at full health to 1.6 at none. */
export function sizeOf({ health }: Snowman): number {
  return 1 + 0.6 * (1 - health / FULL_HEALTH);
}

/** The walking speed, in metres a second. */
export function speedOf(snowman: Snowman): number {
  return 6.5 / sizeOf(snowman);
}

/** How far a snowman can throw, in metres. */
export function rangeOf(snowman: Snowman): number {
  return 6.5 * sizeOf(snowman);
}

export function canHit(thrower: Snowman, target: Snowman): boolean {
  return distance(thrower, target) <= rangeOf(thrower) && clearance(thrower, target, TREE_MARGIN.throw) === Infinity;
}
