import { WINDOW_COLUMNS } from "./telnet.ts";

const TAB_COLUMNS = 8;

/** Matches a control sequence with at most two numbers. Others, such as the private `[?25l`, move no cursor. */
const NUMBERED = /^\[(\d*)(?:;(\d*))?([@-~])$/;
/** CR, VT and FF, and the short escapes for index, next line, reverse index, restore cursor and reset. */
const LEAVE_THE_ROW = ["\r", "\v", "\f", "D", "E", "M", "8", "c"];

/**
 * Follows a MUD's cursor as far as chat needs it. Chat has no screen to draw on, so a move to the right becomes spaces,
 * and any other move starts a new row. So does erasing the text that has been written.
 */
export class Cursor {
  /** Whether the next text starts a new row. */
  private isOnNewRow = false;
  /** How many spaces come before the next text. */
  private gap = 0;
  /** The columns to the left of the cursor. Each character counts as one. */
  private column = 0;
  /** The row, if the MUD has named it and has not left it. */
  private row: number | undefined;

  /** Applies a control character or a sequence from `EscapeParser`. One that moves and erases nothing has no effect. */
  apply(sequence: string): void {
    if (LEAVE_THE_ROW.includes(sequence)) this.leaveRow();
    const [, first, second, command = ""] = NUMBERED.exec(sequence) ?? [];
    const count = Math.max(1, Number(first));
    switch (command) {
      // Cursor forward, and position forward.
      case "C":
      case "a":
        this.moveRight(count);
        break;
      // Forward by tab stops.
      case "I":
        this.moveRight(count * TAB_COLUMNS - (this.column % TAB_COLUMNS));
        break;
      // To a column.
      case "G":
      case "`":
        this.moveToColumn(count - 1);
        break;
      // To a row and a column.
      case "H":
      case "f":
        this.moveTo(count, Math.max(1, Number(second ?? 1)) - 1);
        break;
      // Erase in the display or the line. By default these erase only what lies after the cursor.
      case "J":
      case "K":
        if (Number(first) > 0) this.leaveRow();
        break;
      // Up, down, back, next and previous line, insert and delete lines, scroll, back by tab stops, to a row, down by
      // rows, position backward, up by rows, set the scrolling region, and restore cursor.
      default:
        if (/[ABDEFLMSTZdejkru]/.test(command)) this.leaveRow();
    }
  }

  /** Moves past text. Returns what the movements since the last text have put before it. */
  write(characterCount: number): { readonly startsRow: boolean; readonly gap: number } {
    const before = { startsRow: this.isOnNewRow, gap: this.gap };
    this.isOnNewRow = false;
    this.gap = 0;
    this.column += characterCount;
    return before;
  }

  /** Starts again at the beginning of a line. */
  reset(): void {
    this.leaveRow();
    this.isOnNewRow = false;
  }

  private moveTo(row: number, column: number): void {
    if (row === this.row) {
      this.moveToColumn(column);
      return;
    }
    this.leaveRow();
    this.row = row;
    this.column = column;
  }

  private moveToColumn(column: number): void {
    const { row } = this;
    if (column < this.column) this.leaveRow();
    this.row = row;
    if (column > 0) this.moveRight(column - this.column);
  }

  /** A move stops at the window's edge, but always leaves one space. */
  private moveRight(count: number): void {
    const columns = Math.max(this.gap > 0 ? 0 : 1, Math.min(count, WINDOW_COLUMNS - this.column));
    this.gap += columns;
    this.column += columns;
  }

  private leaveRow(): void {
    this.isOnNewRow = true;
    this.gap = 0;
    this.column = 0;
    this.row = undefined;
  }
}
