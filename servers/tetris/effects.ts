import type { Room, Thing, ThingOptions } from "zstar";
import { MESH } from "./meshes.ts";
import { colorOf, WHITE } from "./palette.ts";
import { cellsOf, type Piece } from "./rules/pieces.ts";
import { WIDTH } from "./rules/well.ts";

/** A client does not animate a thing that it has not drawn yet, so an effect waits this long before it moves. */
const FIRST_FRAME_MS = 40;

/** Plays short animations in one well. Each spawns things as children of the well, and removes them when it ends. */
export class Effects {
  private readonly room: Room;
  private readonly well: Thing;

  constructor(room: Room, well: Thing) {
    this.room = room;
    this.well = well;
  }

  /** A full row flashes white, while its cubes tumble outwards. */
  burst(y: number, marks: string): void {
    const bar = { mesh: MESH.box, position: [WIDTH / 2, y + 0.5, 0.5], scale: [WIDTH, 1, 0.1], color: WHITE };
    this.play(bar, 0.22, ({ scale }) => Object.assign(scale, { x: WIDTH + 2, y: 0 }));
    for (const [x, mark] of [...marks].entries()) {
      const outwards = x + 0.5 - WIDTH / 2;
      // The scatter is computed from the cell's position, because the view must not advance the rules' random
      // generator.
      const scatter = Math.sin(12.9 * x + 7.3 * y);
      this.play({ mesh: MESH.cube, position: [x + 0.5, y + 0.5, 0.3], color: colorOf(mark) }, 0.55, (cube) => {
        cube.position = { x: x + 0.5 + 0.8 * outwards, y: y + 2.5 + 2.5 * scatter, z: 6 };
        cube.rotation = { x: 50 * scatter, y: 10 * outwards, z: -50 * outwards };
        cube.scale = { x: 0.1, y: 0.1, z: 0.1 };
      });
    }
  }

  /** Shows a streak above each column of a piece that has dropped by `rows` rows. */
  trail(piece: Piece, rows: number): void {
    const cells = cellsOf(piece);
    const tops = cells.filter(([x, y]) => !cells.some(([otherX, otherY]) => otherX === x && otherY > y));
    for (const [x, y] of tops) {
      const place = { position: [x + 0.5, y + 1 + rows / 2, -0.6], scale: [1, rows, 0.1] };
      this.play({ ...place, mesh: MESH.box, color: [...colorOf(piece.kind), 0.22] }, 0.2, (streak) => {
        streak.color.a = 0;
      });
    }
  }

  flash(piece: Piece): void {
    for (const [x, y] of cellsOf(piece)) {
      this.play({ mesh: MESH.cube, position: [x + 0.5, y + 0.5, 0.1], color: [...WHITE, 0.6] }, 0.15, (cube) => {
        cube.color.a = 0;
      });
    }
  }

  /** The whole well dips, and springs back. */
  jolt(metres: number): void {
    const { position } = this.well;
    position.y = -metres;
    this.room.after(2 * FIRST_FRAME_MS, () => {
      position.y = 0;
    });
  }

  private play(start: ThingOptions, seconds: number, change: (thing: Thing) => void): void {
    const thing = this.room.spawn({ ...start, parent: this.well.id, glow: 1, smooth: seconds });
    this.room.after(FIRST_FRAME_MS, () => change(thing));
    this.room.after(FIRST_FRAME_MS + 1000 * seconds, () => this.room.despawn(thing));
  }
}
