// Snow that hits a snowman sticks to it. So whoever is losing a fight cannot run from it, but can throw further.
import { BERTH, clearance, distance } from "./field.ts";
import { FULL_HEALTH, type Snowman } from "./world.ts";

/** 1 when fresh. */
export function sizeOf({ health }: Snowman): number {
  return 1 + 0.6 * (1 - health / FULL_HEALTH);
}

/** In metres a second. */
export function speedOf(snowman: Snowman): number {
  return 6.5 / sizeOf(snowman);
}

/** In metres. */
export function rangeOf(snowman: Snowman): number {
  return 6.5 * sizeOf(snowman);
}

export function canHit(thrower: Snowman, target: Snowman): boolean {
  return distance(thrower, target) <= rangeOf(thrower) && clearance(thrower, target, BERTH.throw) === Infinity;
}
