import type { LineKind } from "../console/game-console.ts";
import { type Cells, cellsOf } from "./cells.ts";

const INKS: Record<LineKind, number> = { chat: 0xffffff, message: 0x8fd8ff, notice: 0xaab4cc, error: 0xff9a9a };
/** So that no chat can pass for the program's own words. */
const MARKS: Record<LineKind, string> = { chat: "", message: "< ", notice: "* ", error: "! " };
const SHOWN_MS: Record<LineKind, number> = { chat: 10_000, message: 10_000, notice: 3000, error: 15_000 };
const ACCENT = 0xffc83d;
const MOST_LINES = 200;
const MOST_CHARACTERS = 2000;
const FEW_ROWS = 4;

export type Legend = readonly { readonly keys: readonly string[]; readonly text: string }[];

/** What a terminal shows over and under the picture: the console's lines, the keys, and what is being typed. */
export class Overlay {
  private lines: { readonly kind: LineKind; readonly cells: string[]; readonly until: number }[] = [];

  print(kind: LineKind, text: string, now: number): void {
    const lines = text.slice(0, MOST_CHARACTERS).split("\n");
    const marked = lines.map((line, at) => ({
      kind,
      cells: cellsOf((at === 0 ? MARKS[kind] : "  | ") + line),
      until: now + SHOWN_MS[kind],
    }));
    this.lines = [...this.lines, ...marked].slice(-MOST_LINES);
  }

  /** The newest few, or with `showsAll` as many as fit. */
  drawLines(cells: Cells, now: number, showsAll: boolean): void {
    const { columns } = cells;
    const most = showsAll ? cells.rows - 1 : FEW_ROWS;
    const rows = this.lines
      .filter(({ until }) => showsAll || now < until)
      .slice(-most)
      .flatMap(({ kind, cells: all }) =>
        Array.from({ length: Math.ceil(all.length / columns) }, (_, at) => ({
          kind,
          part: all.slice(at * columns, (at + 1) * columns),
        })),
      );
    for (const [up, { kind, part }] of rows.slice(-most).reverse().entries())
      label(cells, 0, cells.rows - 2 - up, part, INKS[kind]);
  }

  /** The end of it shows, if it is too long. */
  drawPrompt(cells: Cells, text: string): void {
    cells.write(0, cells.rows - 1, cellsOf(text).slice(-cells.columns), ACCENT);
  }

  /** In the last row, as many as fit beside the last. */
  drawKeys(cells: Cells, legend: Legend): void {
    const entries = legend.map(({ keys, text }) => [cellsOf(keys.join("")), cellsOf(` ${text}  `)] as const);
    const widthOf = (entry: (typeof entries)[number] | undefined): number => entry?.flat().length ?? 0;
    let column = 1;
    for (const [at, entry] of entries.entries()) {
      if (at < entries.length - 1 && column + widthOf(entry) + widthOf(entries.at(-1)) > cells.columns + 2) continue;
      cells.write(column, cells.rows - 1, entry[0], ACCENT);
      cells.write(column + entry[0].length, cells.rows - 1, entry[1], INKS.notice);
      column += widthOf(entry);
    }
  }

  drawMenu(cells: Cells, legend: Legend): void {
    const rows = legend.map(
      ({ keys, text }) => [cellsOf(`  ${keys.join(" ").padEnd(10)}`), cellsOf(`${text}  `)] as const,
    );
    const width = Math.max(...rows.map((row) => row.flat().length));
    const [left, top] = [(cells.columns - width) >> 1, Math.max(1, (cells.rows - rows.length) >> 1)];
    cells.fill(left, 2 * top - 2, left + width, 2 * (top + rows.length) + 2, 0x131a2b, 1);
    for (const [at, [keys, text]] of rows.entries()) {
      cells.write(left, top + at, keys, ACCENT);
      cells.write(left + keys.length, top + at, text, INKS.chat);
    }
  }
}

function label(cells: Cells, column: number, row: number, text: string[], ink: number): void {
  cells.fill(column, 2 * row, column + text.length, 2 * row + 2, 0, 0.75);
  cells.write(column, row, text, ink);
}
