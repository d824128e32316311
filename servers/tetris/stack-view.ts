import type { Room, Thing } from "zstar";
import { MESH } from "./meshes.ts";
import { colorOf } from "./palette.ts";
import { EMPTY, isFull, type Well } from "./rules/well.ts";

const SLIDE_SECONDS = 0.1;

/** One row of the stack. Its cubes are children of one anchor, so a row that slides costs one message. */
interface Row {
  readonly anchor: Thing;
  readonly cubes: Map<number, Thing>;
  marks: string;
}

/** Shows the cubes that have landed in a well. */
export class StackView {
  private readonly room: Room;
  private readonly parent: number;
  private readonly rows: Row[] = [];

  constructor(room: Room, parent: number) {
    this.room = room;
    this.parent = parent;
  }

  /** Removes cleared rows. Call this and `raise` before `show`, so that the other rows slide to their new places. */
  collapse(indexes: readonly number[]): void {
    for (const index of indexes.toReversed()) for (const row of this.rows.splice(index, 1)) this.removeRow(row);
  }

  /** Makes room for rows of garbage at the bottom. */
  raise(count: number): void {
    this.rows.unshift(...Array.from({ length: count }, () => this.createRow()));
  }

  show(well: Well): void {
    for (const [y, marks] of well.entries()) {
      this.rows[y] ??= this.createRow();
      this.rows[y].anchor.position.y = y + 0.5;
      if (this.rows[y].marks !== marks) this.fill(this.rows[y], marks);
    }
  }

  turnToStone(): void {
    for (const [y, { cubes }] of this.rows.entries()) {
      // Higher rows take longer, so the grey seems to rise.
      for (const cube of cubes.values()) {
        cube.smooth = 0.2 + 0.05 * y;
        cube.color = { r: 0.3, g: 0.32, b: 0.42, a: 1 };
      }
    }
  }

  remove(): void {
    for (const row of this.rows.splice(0)) this.removeRow(row);
  }

  private createRow(): Row {
    return { anchor: this.room.spawn({ parent: this.parent, smooth: SLIDE_SECONDS }), cubes: new Map(), marks: "" };
  }

  private fill(row: Row, marks: string): void {
    row.marks = marks;
    // `Effects.burst` shows a full row flying apart, so the row stays empty until it collapses.
    if (isFull(marks)) {
      this.empty(row);
      return;
    }
    for (const [x, mark] of [...marks].entries()) {
      if (mark === EMPTY || row.cubes.has(x)) continue;
      const look = { mesh: MESH.cube, color: colorOf(mark), glow: 0.15 };
      row.cubes.set(x, this.room.spawn({ ...look, parent: row.anchor.id, position: { x: x + 0.5 } }));
    }
  }

  private empty({ cubes }: Row): void {
    for (const cube of cubes.values()) this.room.despawn(cube);
    cubes.clear();
  }

  private removeRow(row: Row): void {
    this.empty(row);
    this.room.despawn(row.anchor);
  }
}
