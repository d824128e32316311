import type { RecordLayout } from "./record-layout.ts";
import type { Tracker } from "./tracker.ts";

/** One for each bit of a small integer. */
export const BLOCK_ROWS = 31;

/**
 * The numbers of some records of one layout, side by side. Changing one and sending the change then touches no other
 * object, which is most of the speed of a declared shape.
 *
 * A row has the record's id in the room's shared feed, its numbers, and those numbers as that feed has sent them.
 */
export class RecordBlock {
  // With `declare`, a field never holds undefined, so V8 knows its type. The same goes for the other hot classes.
  declare readonly tracker: Tracker;
  declare readonly undo: Tracker["undo"];
  declare readonly layout: RecordLayout;
  declare readonly cells: Float64Array;
  /** Rows are never used again: the page goes when its last record does. */
  usedRows = 0;
  /** A bit for each row that the shared feed holds. */
  sharedRows = 0;
  /** Those of them that have changed since its last patch. */
  changedRows = 0;
  /** The `columnBit` of each column that has changed in any of those. */
  changedColumns = 0;
  /** The rows that anything else watches. */
  watchedRows = 0;

  constructor(tracker: Tracker, layout: RecordLayout) {
    this.tracker = tracker;
    this.undo = tracker.undo;
    this.layout = layout;
    this.cells = new Float64Array(layout.width === 0 ? 0 : BLOCK_ROWS * rowLength(layout));
  }

  markChanged(row: number, column: number): void {
    const bit = (1 << row) & this.sharedRows;
    if (this.changedRows === 0 && bit !== 0) this.tracker.changedPages.push(this);
    this.changedRows |= bit;
    this.changedColumns |= columnBit(column);
  }
}

/** Far columns share a bit, which only costs a comparison. */
export const columnBit = (column: number): number => 1 << (column & 15);

export const rowLength = ({ width }: RecordLayout): number => 1 + 2 * width;
