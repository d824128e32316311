import type { Room, Thing, ThingOptions } from "zstar";
import { type Slot, VIEW_TOP } from "./layout.ts";
import { MESH } from "./meshes.ts";
import type { Rgb } from "./palette.ts";
import { type Cell, cellsOf, type Kind } from "./rules/pieces.ts";

/**
 * Shows the four cubes of a piece, a ghost or a preview. The cubes are things, so setting an unchanged value sends
 * nothing.
 */
export class PieceView {
  private readonly room: Room;
  private readonly options: ThingOptions;
  private readonly cubes: Thing[] = [];

  constructor(room: Room, options: ThingOptions) {
    this.room = room;
    this.options = { mesh: MESH.cube, ...options };
  }

  /** Places the cubes. Each cell is given by its bottom left corner. */
  show(cells: readonly Cell[], [r, g, b]: Rgb, scale = 1): void {
    for (const [index, [x, y]] of cells.entries()) {
      this.cubes[index] ??= this.room.spawn({ ...this.options, scale: [scale, scale, scale] });
      const { position, color } = this.cubes[index];
      position.x = x + scale / 2;
      position.y = y + scale / 2;
      color.r = r;
      color.g = g;
      color.b = b;
    }
  }

  showIn({ at: [x, line], scale }: Slot, kind: Kind, color: Rgb): void {
    const cells = cellsOf({ kind, x: 0, y: 0, turns: 0 }).map(([right, up]): Cell => [right * scale, up * scale]);
    const offset = (axis: 0 | 1, middle: number): number => {
      const values = cells.map((cell) => cell[axis]);
      // The offset is rounded to half a metre, or a terminal's pixels would fall into the gaps between the cubes.
      return Math.round(2 * middle - Math.min(...values) - Math.max(...values) - scale) / 2;
    };
    const left = offset(0, x);
    const low = offset(1, VIEW_TOP - line);
    const placed = cells.map(([right, up]): Cell => [left + right, low + up]);
    this.show(placed, color, scale);
  }

  /** Removes the cubes. The next `show` makes new ones, which appear in place and do not glide there. */
  hide(): void {
    for (const cube of this.cubes.splice(0)) this.room.despawn(cube);
  }
}
