import { truncate } from "../../../protocol/truncate.ts";
import type { LineKind } from "../console/console-host.ts";
import { type CellBuffer, cellsOf } from "./cell-buffer.ts";

const TEXT_COLORS: Record<LineKind, number> = { chat: 0xffffff, message: 0x8fd8ff, notice: 0xaab4cc, error: 0xff9a9a };
/** The prefix of each kind of line, so that chat is not mistaken for the viewer's own messages. */
const MARKS: Record<LineKind, string> = { chat: "", message: "< ", notice: "* ", error: "! " };
const SHOWN_MS: Record<LineKind, number> = { chat: 10_000, message: 10_000, notice: 3000, error: 15_000 };
const ACCENT = 0xffc83d;
const PANEL = 0x131a2b;
const MAX_LINES = 200;
const MAX_CHARACTERS = 2000;
const FEW_ROWS = 4;

interface OverlayLine {
  readonly kind: LineKind;
  readonly text: string;
  readonly until: number;
  /** The text split into cells, which is computed when the line is first shown. */
  cells?: string[];
}

export type Legend = readonly { readonly keys: readonly string[]; readonly text: string }[];

/**
 * Draws the terminal viewer's own text over the scene: console lines, the legend, the prompt, the menu and questions.
 */
export class Overlay {
  private lines: OverlayLine[] = [];

  print(kind: LineKind, text: string, now: number): void {
    const lines = truncate(text, MAX_CHARACTERS).split("\n", MAX_LINES);
    for (const [at, line] of lines.entries())
      this.lines.push({ kind, text: (at === 0 ? MARKS[kind] : "  | ") + line, until: now + SHOWN_MS[kind] });
    if (this.lines.length > 2 * MAX_LINES) this.lines = this.lines.slice(-MAX_LINES);
  }

  /** Draws the few newest lines that have not expired, or with `showsAll` as many lines as fit. */
  drawLines(cells: CellBuffer, now: number, showsAll: boolean): void {
    const top = showsAll ? 0 : cells.rows - 1 - FEW_ROWS;
    let row = cells.rows - 2;
    for (const line of this.lines.toReversed()) {
      if (row < top) return;
      if (!showsAll && now >= line.until) continue;
      line.cells ??= cellsOf(line.text);
      for (const part of wrap(line.cells, cells.columns).reverse())
        if (row >= top) label(cells, 0, row--, [...part, " "], TEXT_COLORS[line.kind]);
    }
  }

  /** Draws a question over the whole screen, so that a server's lines can neither push it away nor imitate it. */
  drawQuestion(cells: CellBuffer, question: string): void {
    const rows = wrap(cellsOf(question.slice(0, MAX_CHARACTERS)), Math.max(1, cells.columns - 4)).slice(
      0,
      Math.max(1, cells.rows - 4),
    );
    cells.fill(0, 0, cells.columns, 2 * cells.rows, PANEL, 1);
    const top = Math.max(0, (cells.rows - rows.length - 2) >> 1);
    for (const [at, row] of rows.entries()) cells.write(2, top + at, row, TEXT_COLORS.chat);
    cells.write(2, top + rows.length + 1, cellsOf("Type Y for yes, or N for no"), ACCENT);
  }

  /** Draws the prompt in the last row. If the text is too long, its end is shown. */
  drawPrompt(cells: CellBuffer, text: string): void {
    cells.write(0, cells.rows - 1, cellsOf(text).slice(-cells.columns), ACCENT);
  }

  /** Draws the legend in the last row. The last entry is always drawn, and the others as far as they fit. */
  drawKeys(cells: CellBuffer, legend: Legend): void {
    const entries = legend.map(({ keys, text }) => [cellsOf(keys.join("")), cellsOf(` ${text}  `)] as const);
    const widthOf = (entry: (typeof entries)[number] | undefined): number => entry?.flat().length ?? 0;
    let column = 1;
    for (const [at, entry] of entries.entries()) {
      if (at < entries.length - 1 && column + widthOf(entry) + widthOf(entries.at(-1)) > cells.columns + 2) continue;
      cells.write(column, cells.rows - 1, entry[0], ACCENT);
      cells.write(column + entry[0].length, cells.rows - 1, entry[1], TEXT_COLORS.notice);
      column += widthOf(entry);
    }
  }

  drawMenu(cells: CellBuffer, legend: Legend): void {
    const rows = legend.map(
      ({ keys, text }) => [cellsOf(`  ${keys.join(" ").padEnd(10)}`), cellsOf(`${text}  `)] as const,
    );
    const width = Math.max(...rows.map((row) => row.flat().length));
    const left = (cells.columns - width) >> 1;
    const top = Math.max(1, (cells.rows - rows.length) >> 1);
    cells.fill(left, 2 * top - 2, left + width, 2 * (top + rows.length) + 2, PANEL, 1);
    for (const [at, [keys, text]] of rows.entries()) {
      cells.write(left, top + at, keys, ACCENT);
      cells.write(left + keys.length, top + at, text, TEXT_COLORS.chat);
    }
  }
}

/** Wraps text to a width, and breaks it at a space where possible. */
function wrap(text: readonly string[], width: number): string[][] {
  const rows: string[][] = [];
  for (let start = 0; start < text.length; ) {
    const space = text.lastIndexOf(" ", start + width - 1);
    const end = text.length - start > width && space > start + width / 2 ? space + 1 : start + width;
    rows.push(text.slice(start, end));
    start = end;
  }
  return rows;
}

function label(cells: CellBuffer, column: number, row: number, text: string[], foreground: number): void {
  cells.fill(column, 2 * row, column + text.length, 2 * row + 2, 0, 0.75);
  cells.write(column, row, text, foreground);
}
