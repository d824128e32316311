// Named regions of a terrain, so that a game can tell which part of a building a player is in.

import type { Vector } from "../core/api/scene.ts";

/** An axis-aligned box, such as a room of a house. Add any other members that your game needs, such as a name. */
export interface Zone {
  /** The box's lowest corner. */
  readonly min: Vector;
  /** The box's highest corner. */
  readonly max: Vector;
}

const volumeOf = ({ min, max }: Zone): number => (max[0] - min[0]) * (max[1] - min[1]) * (max[2] - min[2]);

const contains = ({ min, max }: Zone, place: Vector): boolean =>
  place.every((part, axis) => part >= (min[axis] as number) && part <= (max[axis] as number));

const encloses = (outer: Zone, inner: Zone): boolean => contains(outer, inner.min) && contains(outer, inner.max);

/** Returns all zones that contain a position, the smallest first. */
export function zonesAt<Own extends Zone>(zones: Iterable<Own>, place: Vector): Own[] {
  return [...zones].filter((zone) => contains(zone, place)).sort((one, other) => volumeOf(one) - volumeOf(other));
}

/**
 * Returns the zone that a walker is in, given the zone that it was in `before`. The walker stays in that zone until it
 * leaves the box or enters a zone inside it. So zones may overlap in a doorway, and a walker who moves about there does
 * not flip between them.
 *
 * @example
 * ```ts
 * const zones: (Zone & { name: string })[] = [{ name: "cellar", min: [0, -3, 0], max: [5, 0, 5] }];
 * let previous = zoneAt(zones, avatar.position);
 * // In each tick:
 * const zone = zoneAt(zones, avatar.position, previous);
 * if (zone !== undefined && zone !== previous) player.chat(`You enter the ${zone.name}.`);
 * previous = zone;
 * ```
 */
export function zoneAt<Own extends Zone>(zones: Iterable<Own>, place: Vector, before?: Own): Own | undefined {
  const around = zonesAt(zones, place);
  return before !== undefined && around.includes(before) ? around.find((zone) => encloses(before, zone)) : around[0];
}
