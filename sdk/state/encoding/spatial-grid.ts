import { isContainer } from "../path.ts";

export type Point = readonly [x: number, y: number, z: number];

/** Undefined for a value that has no place, and is therefore near nobody. */
export function pointOf(value: unknown): Point | undefined {
  const place = isContainer(value) && "position" in value ? value.position : value;
  if (!isContainer(place)) return undefined;
  const given = Array.isArray(place) ? place : [place["x" as never], place["y" as never], place["z" as never]];
  if (given.every((coordinate) => coordinate === undefined)) return undefined;
  const [x = 0, y = 0, z = 0] = given;
  return typeof x === "number" && typeof y === "number" && typeof z === "number" ? [x, y, z] : undefined;
}

export function isWithin(distance: number, one: Point | undefined, other: Point | undefined): boolean {
  if (one === undefined || other === undefined) return false;
  return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2 <= distance ** 2;
}

/** Things by their places, so that each player's search costs only what is around it. */
export class Grid<Thing> {
  private readonly cells = new Map<number, [Point, Thing, number][]>();
  private readonly distance: number;

  constructor(distance: number) {
    this.distance = distance;
  }

  /** `reach` is at most the grid's distance. */
  add(point: Point | undefined, thing: Thing, reach = this.distance): void {
    if (point === undefined) return;
    const key = this.keyAt(point, 0, 0, 0);
    const cell = this.cells.get(key);
    if (cell === undefined) this.cells.set(key, [[point, thing, reach]]);
    else cell.push([point, thing, reach]);
  }

  near(centre: Point | undefined): Thing[] {
    if (centre === undefined) return [];
    const keys = new Set<number>();
    for (let at = 0; at < 27; at++)
      keys.add(this.keyAt(centre, (at % 3) - 1, (Math.floor(at / 3) % 3) - 1, Math.floor(at / 9) - 1));
    const found = [...keys].flatMap((key) => this.cells.get(key) ?? []);
    return found.filter(([point, , reach]) => isWithin(reach, centre, point)).map(([, thing]) => thing);
  }

  /** Far cells can share a key, which only costs a comparison. */
  private keyAt([x, y, z]: Point, dx: number, dy: number, dz: number): number {
    const cell = (coordinate: number, offset: number): number =>
      (Math.floor(coordinate / this.distance) + offset) & 1023;
    return (cell(x, dx) << 20) | (cell(y, dy) << 10) | cell(z, dz);
  }
}
