import type { Message } from "../../../../protocol/message.ts";
import { MAX_HUD_CHARACTERS } from "../../console/hud.ts";
import { type Cells, cellsOf } from "../../terminal/cells.ts";
import { colorOf, unit } from "../model.ts";
import { hasGlyphs, LETTER_HEIGHT, LETTER_WIDTH, stamp } from "./font.ts";

const LINE_HEIGHT = LETTER_HEIGHT + 1;

/** So many screens' worth of text is drawn at most. */
const MAX_SCREENS = 2;

export function paintHud(cells: Cells, messages: readonly Message[]): void {
  let left = MAX_SCREENS * cells.characters.length;
  for (const message of messages) if (left > 0) left -= paintElement(cells, message);
}

/** Returns how many characters it has drawn. */
function paintElement(cells: Cells, { name, values }: Message): number {
  const [width, height] = [cells.columns, 2 * cells.rows];
  const color = values.at(-1) as number[];
  const [ink, opacity] = [colorOf(color).getHex(), unit(color[3])];
  if (name === "hudBox") {
    const [[x = 0, y = 0] = [], [across = 0, down = 0] = []] = values.slice(1) as number[][];
    const [left, top] = [Math.round(x * width), Math.round(y * height)];
    // A thin bar should not vanish.
    const end = (start: number, exact: number, size: number): number =>
      Math.max(Math.round(exact), start + Number(size > 0));
    cells.fill(left, top, end(left, (x + across) * width, across), end(top, (y + down) * height, down), ink, opacity);
    return 0;
  }
  const [, text, [x = 0, y = 0], size] = values as [number, string, number[], number];
  const lines = text
    .slice(0, MAX_HUD_CHARACTERS)
    .split("\n", cells.rows)
    .map((line) => line.slice(0, 2 * width));
  const count = lines.join("").length;
  const printed = lines.map(cellsOf);
  const longest = Math.max(...printed.map(({ length }) => length));
  const scale = Math.floor(Math.min((unit(size) * height) / LINE_HEIGHT, width / (LETTER_WIDTH * longest)));
  if (opacity === 0) return count;
  if (scale === 0 || !lines.every(hasGlyphs)) {
    const [left, top] = [Math.round(x * (width - longest)), Math.round(y * (cells.rows - lines.length))];
    for (const [row, line] of printed.entries()) cells.write(left, top + row, line, ink, Math.sqrt(opacity));
    return count;
  }
  const left = Math.round(x * (width - scale * (LETTER_WIDTH * longest - 1)));
  const top = Math.round(y * (height - scale * (LINE_HEIGHT * lines.length - 1)));
  for (const [row, line] of lines.entries())
    stamp(cells, line, [left, top + scale * LINE_HEIGHT * row], scale, ink, opacity);
  return count;
}
