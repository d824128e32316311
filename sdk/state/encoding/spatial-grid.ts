// Finds the items that are near a point, for the `near` filter of a shape and for the things of a room. The owner of a
// `Grid` tells it of each move. A `Neighbourhood` searches again only if its centre or a cell around it has changed.
import { isContainer } from "../path.ts";

export type Point = readonly [x: number, y: number, z: number];

/** Each axis has this many cells. Distant places share a cell, which costs only an extra distance check. */
const CELLS = 1024;

/**
 * Reads a value's location from its `position`, or else from the value itself, as an array or as `x`, `y` and `z`.
 * Returns undefined if the value has no location. Such a value is near nobody.
 */
export function pointOf(value: unknown): Point | undefined {
  const location = isContainer(value) && "position" in value ? value.position : value;
  if (!isContainer(location)) return undefined;
  if (Array.isArray(location)) return toPoint(location[0], location[1], location[2]);
  const { x, y, z } = location as Record<string, unknown>;
  return toPoint(x, y, z);
}

/** Makes a point in which a missing coordinate is 0. Returns undefined if all are missing, or if one is no number. */
export function toPoint(x: unknown, y: unknown, z: unknown): Point | undefined {
  if (x === undefined && y === undefined && z === undefined) return undefined;
  return isCoordinate(x) && isCoordinate(y) && isCoordinate(z) ? [x ?? 0, y ?? 0, z ?? 0] : undefined;
}

const isCoordinate = (value: unknown): value is number | undefined => value === undefined || typeof value === "number";

export function isWithin(distance: number, one: Point | undefined, other: Point | undefined): boolean {
  if (one === undefined || other === undefined) return false;
  return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2 <= distance ** 2;
}

function isSamePoint(one: Point | undefined, other: Point | undefined): boolean {
  if (one === undefined || other === undefined) return one === other;
  return one[0] === other[0] && one[1] === other[1] && one[2] === other[2];
}

interface Cell {
  readonly key: number;
  readonly items: GridItem[];
  /** The grid's `version` at the last change in this cell. */
  version: number;
}

/** Something that can be in one `Grid` at a time. Only this module writes these fields, except for `order`. */
export class GridItem {
  /** A `Neighbourhood` lists its items in ascending order of this number. */
  order = 0;
  point: Point | undefined;
  /** The distance from which the item can be found. */
  reach = 0;
  cell: Cell | undefined;
  indexInCell = 0;
  /** The last search that has found the item. */
  foundBy = 0;
}

/**
 * A spatial hash with cubic cells. A search looks at only the 27 cells around a point, so its cost depends on what is
 * nearby and not on the size of the world.
 */
export class Grid<Item extends GridItem> {
  /** Grows with each change. */
  version = 0;
  size = 0;
  private readonly cells = new Map<number, Cell>();
  private readonly cellSize: number;

  constructor(cellSize: number) {
    this.cellSize = cellSize;
  }

  /** Adds or moves an item. An item with no point is removed. `reach` must not exceed the size of a cell. */
  place(item: Item, point: Point | undefined, reach = this.cellSize): void {
    if (reach === item.reach && isSamePoint(point, item.point)) return;
    if (point === undefined) {
      this.remove(item);
      return;
    }
    const key = keyOf(this.indexOf(point[0]), this.indexOf(point[1]), this.indexOf(point[2]));
    if (item.cell?.key !== key) {
      this.remove(item);
      this.insert(item, key);
    }
    item.point = point;
    item.reach = reach;
    this.touch(item);
  }

  remove(item: Item): void {
    const { cell } = item;
    if (cell === undefined) return;
    this.touch(item);
    const last = cell.items.pop() as GridItem;
    if (last !== item) {
      cell.items[item.indexInCell] = last;
      last.indexInCell = item.indexInCell;
    }
    if (cell.items.length === 0) this.cells.delete(cell.key);
    item.cell = undefined;
    item.point = undefined;
    this.size--;
  }

  /** Makes the neighbourhoods around an item search again. */
  touch({ cell }: Item): void {
    if (cell !== undefined) cell.version = ++this.version;
  }

  /** Returns the cells around a point that have items. */
  cellsAround(point: Point): Cell[] {
    const found: Cell[] = [];
    const x = this.indexOf(point[0]);
    const y = this.indexOf(point[1]);
    const z = this.indexOf(point[2]);
    for (let dx = -1; dx <= 1; dx++) {
      for (let dy = -1; dy <= 1; dy++) {
        for (let dz = -1; dz <= 1; dz++) {
          const cell = this.cells.get(keyOf(x + dx, y + dy, z + dz));
          if (cell !== undefined) found.push(cell);
        }
      }
    }
    return found;
  }

  private insert(item: Item, key: number): void {
    let cell = this.cells.get(key);
    if (cell === undefined) {
      cell = { key, items: [], version: 0 };
      this.cells.set(key, cell);
    }
    item.cell = cell;
    item.indexInCell = cell.items.push(item) - 1;
    this.size++;
  }

  private indexOf(coordinate: number): number {
    return wrap(Math.floor(coordinate / this.cellSize));
  }
}

const wrap = (index: number): number => index & (CELLS - 1);
const keyOf = (x: number, y: number, z: number): number => (wrap(x) * CELLS + wrap(y)) * CELLS + wrap(z);

/** Counts the searches of all neighbourhoods, so that each has a number of its own for `foundBy`. */
let searches = 0;

/** The items of a grid that one player is near. */
export class Neighbourhood<Item extends GridItem> {
  /** The result of the last `update`. The array is replaced when the result changes, and is never modified. */
  items: readonly Item[] = [];
  private readonly grid: Grid<Item>;
  private centre: Point | undefined;
  /** The grid's version at the last `update`. */
  private version = -1;
  /** How many cells had items at the last search. A cell that has become empty is noticed by this count. */
  private cellCount = 0;

  constructor(grid: Grid<Item>) {
    this.grid = grid;
  }

  /** Brings `items` up to date, and returns whether they have changed. */
  update(centre: Point | undefined): boolean {
    const { grid, version } = this;
    const hasMoved = !isSamePoint(centre, this.centre);
    if (!hasMoved && version === grid.version) return false;
    this.centre = centre;
    this.version = grid.version;
    const cells = centre === undefined ? [] : grid.cellsAround(centre);
    if (!hasMoved && cells.length === this.cellCount && cells.every((cell) => cell.version <= version)) return false;
    this.cellCount = cells.length;
    return this.search(cells);
  }

  private search(cells: readonly Cell[]): boolean {
    const search = ++searches;
    const found: GridItem[] = [];
    for (const cell of cells) {
      for (const item of cell.items) {
        if (!isWithin(item.reach, this.centre, item.point)) continue;
        item.foundBy = search;
        found.push(item);
      }
    }
    const isKept = (item: Item, at: number, items: readonly Item[]): boolean =>
      item.foundBy === search && (at === 0 || (items[at - 1] as Item).order < item.order);
    if (found.length === this.items.length && this.items.every(isKept)) return false;
    this.items = found.sort((one, other) => one.order - other.order) as Item[];
    return true;
  }
}
