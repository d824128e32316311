import type { Room, Thing, ThingOptions } from "zstar";
import { type Slot, VIEW_TOP } from "./layout.ts";
import { MESH } from "./meshes.ts";
import type { Rgb } from "./palette.ts";
import { type Cell, cellsOf, type Kind } from "./rules/pieces.ts";

/** The four cubes of a piece, a ghost or a preview. They are things, so setting what is already so sends nothing. */
export class PieceView {
  private readonly room: Room;
  private readonly options: ThingOptions;
  private readonly cubes: Thing[] = [];

  constructor(room: Room, options: ThingOptions) {
    this.room = room;
    this.options = { mesh: MESH.cube, ...options };
  }

  /** Takes the cells' bottom left corners. */
  show(cells: readonly Cell[], [r, g, b]: Rgb, scale = 1): void {
    for (const [index, [x, y]] of cells.entries()) {
      this.cubes[index] ??= this.room.spawn({ ...this.options, scale: [scale, scale, scale] });
      Object.assign(this.cubes[index].position, { x: x + scale / 2, y: y + scale / 2 });
      Object.assign(this.cubes[index].color, { r, g, b });
    }
  }

  showIn({ at: [x, line], scale }: Slot, kind: Kind, color: Rgb): void {
    const cells = cellsOf({ kind, x: 0, y: 0, turns: 0 }).map(([right, up]): Cell => [right * scale, up * scale]);
    const offset = (axis: 0 | 1, middle: number): number => {
      const values = cells.map((cell) => cell[axis]);
      // To the half metre, or a terminal's pixels would fall into the cracks between the cubes.
      return Math.round(2 * middle - Math.min(...values) - Math.max(...values) - scale) / 2;
    };
    const [left, low] = [offset(0, x), offset(1, VIEW_TOP - line)];
    const placed = cells.map(([right, up]): Cell => [left + right, low + up]);
    this.show(placed, color, scale);
  }

  /** The next `show` makes new cubes, which appear in place and do not glide there. */
  hide(): void {
    for (const cube of this.cubes.splice(0)) this.room.despawn(cube);
  }
}
