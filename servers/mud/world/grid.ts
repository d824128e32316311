// The geometry of the map. A world's tiles are numbered row by row, from 0 in the north-west.

export const SIDE = 10;
/** The tile with the merchant, and with the bind spot, where the world's owner wakes after a defeat. */
export const CENTRE = 55;

export interface Place {
  /** A world's id is the id of its owner. */
  readonly world: string;
  readonly tile: number;
}

export const DIRECTIONS = ["north", "east", "south", "west"] as const;
export type Direction = (typeof DIRECTIONS)[number];

const STEPS: Readonly<Record<Direction, readonly [number, number]>> = {
  north: [0, -1],
  east: [1, 0],
  south: [0, 1],
  west: [-1, 0],
};

export const xOf = (tile: number): number => tile % SIDE;
export const yOf = (tile: number): number => Math.floor(tile / SIDE);
export const isTile = (tile: number): boolean => Number.isInteger(tile) && tile >= 0 && tile < SIDE * SIDE;
export const isBorder = (tile: number): boolean => DIRECTIONS.some((direction) => leavesWorld(tile, direction));
export const isSamePlace = (one: Place, other: Place): boolean => one.world === other.world && one.tile === other.tile;
export const coordinatesOf = (tile: number): string => `${xOf(tile)},${yOf(tile)}`;

export function leavesWorld(tile: number, direction: Direction): boolean {
  const x = xOf(tile) + STEPS[direction][0];
  const y = yOf(tile) + STEPS[direction][1];
  return Math.min(x, y) < 0 || Math.max(x, y) >= SIDE;
}

/** The next tile in a direction. Past a border, that is the tile on the facing edge of the next world. */
export function tileBeside(tile: number, direction: Direction): number {
  const [east, south] = STEPS[direction];
  return ((yOf(tile) + south + SIDE) % SIDE) * SIDE + ((xOf(tile) + east + SIDE) % SIDE);
}

/**
 * The next world in a direction. The worlds lie in rows and the map wraps round, so every border leads somewhere, and
 * the opposite direction leads back.
 */
export function worldBeside(worlds: readonly string[], world: string, direction: Direction): string {
  const row = Math.ceil(Math.sqrt(worlds.length)) % worlds.length || 1;
  const [east, south] = STEPS[direction];
  return worlds[(worlds.indexOf(world) + east + row * south + worlds.length) % worlds.length] as string;
}
