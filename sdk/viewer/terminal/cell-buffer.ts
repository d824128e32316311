import { printable } from "../../core/printable.ts";

/** Matches the characters that take two cells in a terminal. It is an approximation from Unicode's properties. */
const WIDE =
  /\p{Emoji_Presentation}|\ufe0f|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;
/**
 * A fill of at least this opacity erases the characters under it. If they were only dimmed, they would be read as part
 * of any text that is written beside them.
 */
const HIDING_OPACITY = 0.6;
const GRAPHEMES = new Intl.Segmenter();

/** Splits a line of untrusted text into one printable string for each cell. A wide character's second cell is empty. */
export function cellsOf(line: string): string[] {
  const safe = printable(line.replace(/[\t\n]/g, " "));
  if (/^[ -~]*$/.test(safe)) return [...safe];
  return Array.from(GRAPHEMES.segment(safe)).flatMap(({ segment }) => {
    if (/^[\p{M}\p{C}]+$/u.test(segment)) return [];
    return WIDE.test(segment) ? [segment, ""] : [segment];
  });
}

/** Blends two colours of the form 0xRRGGBB. */
export function mix(under: number, over: number, opacity: number): number {
  const channel = (shift: number): number =>
    Math.round(((under >> shift) & 255) * (1 - opacity) + ((over >> shift) & 255) * opacity) << shift;
  return channel(16) | channel(8) | channel(0);
}

export function brightnessOf(color: number): number {
  return (0.3 * (color >> 16) + 0.59 * ((color >> 8) & 255) + 0.11 * (color & 255)) / 255;
}

/**
 * One frame of a terminal's screen. Each cell shows either a character or two pixels, one above the other. The software
 * renderer and the overlay draw into the buffer, and `AnsiEncoder` turns it into output.
 */
export class CellBuffer {
  readonly columns: number;
  readonly rows: number;
  readonly pixels: Int32Array;
  /** Each cell's character, or undefined if the cell shows its pixels. */
  readonly characters: (string | undefined)[];
  readonly foregrounds: Int32Array;

  constructor(columns: number, rows: number) {
    this.columns = columns;
    this.rows = rows;
    this.pixels = new Int32Array(2 * columns * rows);
    this.characters = Array(columns * rows).fill(undefined);
    this.foregrounds = new Int32Array(columns * rows);
  }

  /** Returns a copy that has `rows` rows, with the new ones at the bottom. */
  extended(rows: number): CellBuffer {
    const copy = new CellBuffer(this.columns, rows);
    copy.pixels.set(this.pixels);
    copy.foregrounds.set(this.foregrounds);
    Object.assign(copy.characters, this.characters);
    return copy;
  }

  /** The colour behind a cell's character. */
  backgroundAt(column: number, row: number): number {
    const upper = 2 * row * this.columns + column;
    return mix(this.pixels[upper] as number, this.pixels[upper + this.columns] as number, 0.5);
  }

  /** Blends a colour over a rectangle, given in pixels. Characters in the rectangle are tinted too, or erased. */
  fill(left: number, top: number, right: number, bottom: number, color: number, opacity: number): void {
    const { columns, pixels, foregrounds } = this;
    for (let y = Math.max(0, top); y < Math.min(2 * this.rows, bottom); y++) {
      for (let x = Math.max(0, left); x < Math.min(columns, right); x++) {
        const cell = (y >> 1) * columns + x;
        pixels[y * columns + x] = mix(pixels[y * columns + x] as number, color, opacity);
        if (y % 2 === 0) foregrounds[cell] = mix(foregrounds[cell] as number, color, opacity);
        if (opacity >= HIDING_OPACITY) this.erase(cell);
      }
    }
  }

  /** Writes characters into a row, and cuts off those that do not fit. */
  write(start: number, row: number, cells: readonly string[], foreground: number, opacity = 1): void {
    if (row < 0 || row >= this.rows) return;
    for (let column = Math.max(0, start); column < Math.min(this.columns, start + cells.length); column++) {
      const character = cells[column - start] as string;
      const at = row * this.columns + column;
      const isCut = character === "" ? column === 0 : column === this.columns - 1 && cells[column - start + 1] === "";
      // The second half of a wide character must not erase the first half, which was just written.
      this.erase(at, character === "");
      this.characters[at] = isCut ? " " : character;
      this.foregrounds[at] = mix(this.backgroundAt(column, row), foreground, opacity);
    }
  }

  /** Erases a cell's character. If the cell is half of a wide character, the other half becomes a space. */
  private erase(at: number, keepsEarlier = false): void {
    const { characters } = this;
    if (characters[at] === "" && !keepsEarlier) characters[at - 1] = " ";
    if (characters[at + 1] === "") characters[at + 1] = " ";
    characters[at] = undefined;
  }
}
