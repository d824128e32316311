// Finds the entries that are near a point, for the `near` filter of a shape and for the things of a room.
import { isContainer } from "../path.ts";

export type Point = readonly [x: number, y: number, z: number];

/**
 * Reads a value's location from its `position`, or else from the value itself, as an array or as `x`, `y` and `z`.
 * Returns undefined if the value has no location. Such a value is near nobody.
 */
export function pointOf(value: unknown): Point | undefined {
  const location = isContainer(value) && "position" in value ? value.position : value;
  if (!isContainer(location)) return undefined;
  const given = Array.isArray(location)
    ? location
    : [location["x" as never], location["y" as never], location["z" as never]];
  if (given.every((coordinate) => coordinate === undefined)) return undefined;
  const [x = 0, y = 0, z = 0] = given;
  return typeof x === "number" && typeof y === "number" && typeof z === "number" ? [x, y, z] : undefined;
}

export function isWithin(distance: number, one: Point | undefined, other: Point | undefined): boolean {
  if (one === undefined || other === undefined) return false;
  return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2 <= distance ** 2;
}

/**
 * A spatial hash with cubic cells. A search looks at only the 27 cells around a point, so its cost depends on what is
 * nearby and not on the size of the world.
 */
export class Grid<Item> {
  private readonly cells = new Map<number, [Point, Item, number][]>();
  private readonly distance: number;

  constructor(distance: number) {
    this.distance = distance;
  }

  /** Adds an item that can be found from up to `reach` away. `reach` must not exceed the grid's distance. */
  add(point: Point | undefined, item: Item, reach = this.distance): void {
    if (point === undefined) return;
    const key = this.keyAt(point, 0, 0, 0);
    const cell = this.cells.get(key);
    if (cell === undefined) this.cells.set(key, [[point, item, reach]]);
    else cell.push([point, item, reach]);
  }

  near(centre: Point | undefined): Item[] {
    if (centre === undefined) return [];
    const keys = new Set<number>();
    for (let at = 0; at < 27; at++)
      keys.add(this.keyAt(centre, (at % 3) - 1, (Math.floor(at / 3) % 3) - 1, Math.floor(at / 9) - 1));
    const found = [...keys].flatMap((key) => this.cells.get(key) ?? []);
    return found.filter(([point, , reach]) => isWithin(reach, centre, point)).map(([, item]) => item);
  }

  /**
   * Returns the key of a point's cell, or of a neighbouring cell. Distant cells can share a key, which costs only an
   * extra distance check.
   */
  private keyAt([x, y, z]: Point, dx: number, dy: number, dz: number): number {
    const cell = (coordinate: number, offset: number): number =>
      (Math.floor(coordinate / this.distance) + offset) & 1023;
    return (cell(x, dx) << 20) | (cell(y, dy) << 10) | cell(z, dz);
  }
}
