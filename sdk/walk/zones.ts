import type { Vector } from "../core/api/scene.ts";

/** A box along the axes, such as a room of a house. Give it what else your game needs, such as a name. */
export interface Zone {
  /** Its lowest corner. */
  readonly min: Vector;
  /** Its highest corner. */
  readonly max: Vector;
}

const volumeOf = ({ min, max }: Zone): number => (max[0] - min[0]) * (max[1] - min[1]) * (max[2] - min[2]);

const contains = ({ min, max }: Zone, place: Vector): boolean =>
  place.every((part, axis) => part >= (min[axis] as number) && part <= (max[axis] as number));

const encloses = (outer: Zone, inner: Zone): boolean => contains(outer, inner.min) && contains(outer, inner.max);

/** All the zones that hold a place, the smallest first. */
export function zonesAt<Own extends Zone>(zones: Iterable<Own>, place: Vector): Own[] {
  return [...zones].filter((zone) => contains(zone, place)).sort((one, other) => volumeOf(one) - volumeOf(other));
}

/**
 * The zone that a walker is in, given the one that it was in. It stays there until it leaves that box or enters one inside
 * it. So rooms that overlap in a doorway are each entered once, however the walker dithers.
 */
export function zoneAt<Own extends Zone>(zones: Iterable<Own>, place: Vector, before?: Own): Own | undefined {
  const around = zonesAt(zones, place);
  return before !== undefined && around.includes(before) ? around.find((zone) => encloses(before, zone)) : around[0];
}
