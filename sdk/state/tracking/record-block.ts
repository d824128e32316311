import type { RecordLayout } from "./record-layout.ts";
import type { Tracker } from "./tracker.ts";

/** The number of records in a block. With 31, a mask with one bit for each row fits in one of V8's small integers. */
export const BLOCK_ROWS = 31;

/**
 * Stores the public numbers of up to 31 records with the same layout, in one typed array. Changing a number and sending
 * the change then touch no other object, which is the main reason that records are fast.
 *
 * Each record has one row. A row holds the record's id in the room's shared encoder, then its current numbers, then the
 * same numbers as that encoder last sent them. `BlockWriter` compares the last two parts to make a patch.
 */
export class RecordBlock {
  // A field with `declare` does not start as undefined, so V8 knows its type. The other classes on hot paths use
  // `declare` for the same reason.
  declare readonly tracker: Tracker;
  declare readonly undo: Tracker["undo"];
  declare readonly layout: RecordLayout;
  declare readonly cells: Float64Array;
  /** How many rows have been given out. A row is never reused: the block is garbage collected with its last record. */
  usedRows = 0;
  /** One bit for each row that the shared encoder watches. */
  sharedRows = 0;
  /** One bit for each of the shared rows that has changed since the last patch. */
  changedRows = 0;
  /** The `columnBit` of each column that may have changed in one of the `changedRows`. */
  changedColumns = 0;
  /**
   * One bit for each row whose writes must take the slow path, because the row has a watcher other than the shared
   * encoder, or because its record is not intercepted.
   */
  slowRows = 0;

  constructor(tracker: Tracker, layout: RecordLayout) {
    this.tracker = tracker;
    this.undo = tracker.undo;
    this.layout = layout;
    this.cells = new Float64Array(layout.width === 0 ? 0 : BLOCK_ROWS * rowLength(layout));
  }

  markChanged(row: number, column: number): void {
    const bit = (1 << row) & this.sharedRows;
    if (this.changedRows === 0 && bit !== 0) this.tracker.changedBlocks.push(this);
    this.changedRows |= bit;
    this.changedColumns |= columnBit(column);
  }
}

/** Returns a column's bit in `changedColumns`. Columns 16 apart share a bit, which costs only an extra comparison. */
export const columnBit = (column: number): number => 1 << (column & 15);

export const rowLength = ({ width }: RecordLayout): number => 1 + 2 * width;
