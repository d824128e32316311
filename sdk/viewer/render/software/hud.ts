// Draws `hudText` and `hudBox` messages in a terminal. browser/draw/hud.ts does the same in a page.

import type { Message } from "../../../../protocol/message.ts";
import { MAX_HUD_CHARACTERS } from "../../console/hud.ts";
import { type CellBuffer, cellsOf } from "../../terminal/cell-buffer.ts";
import { clamp01, colorOf } from "../model.ts";
import { drawBlockText, hasGlyphs, LETTER_HEIGHT, LETTER_WIDTH } from "./font.ts";

const LINE_HEIGHT = LETTER_HEIGHT + 1;

/** Limits the HUD text of one frame to this many screens of characters, which bounds the work. */
const MAX_SCREENS = 2;

export function paintHud(cells: CellBuffer, messages: readonly Message[]): void {
  let left = MAX_SCREENS * cells.characters.length;
  for (const message of messages) if (left > 0) left -= paintElement(cells, message);
}

/** Draws one HUD element, and returns its number of characters. */
function paintElement(cells: CellBuffer, { name, values }: Message): number {
  const width = cells.columns;
  const height = 2 * cells.rows;
  const color = values.at(-1) as number[];
  const foreground = colorOf(color).getHex();
  const opacity = clamp01(color[3]);
  if (name === "hudBox") {
    const [[x = 0, y = 0] = [], [across = 0, down = 0] = []] = values.slice(1) as number[][];
    const left = Math.round(x * width);
    const top = Math.round(y * height);
    // A box gets at least one pixel in each direction, so that a thin bar does not vanish.
    const end = (start: number, exact: number, size: number): number =>
      Math.max(Math.round(exact), start + Number(size > 0));
    cells.fill(
      left,
      top,
      end(left, (x + across) * width, across),
      end(top, (y + down) * height, down),
      foreground,
      opacity,
    );
    return 0;
  }
  const [, text, [x = 0, y = 0], size] = values as [number, string, number[], number];
  const lines = text
    .slice(0, MAX_HUD_CHARACTERS)
    .split("\n", cells.rows)
    .map((line) => line.slice(0, 2 * width));
  const count = lines.join("").length;
  const cellLines = lines.map(cellsOf);
  const longest = Math.max(...cellLines.map(({ length }) => length));
  const scale = Math.floor(Math.min((clamp01(size) * height) / LINE_HEIGHT, width / (LETTER_WIDTH * longest)));
  if (opacity === 0) return count;
  if (scale === 0 || !lines.every(hasGlyphs)) {
    const left = Math.round(x * (width - longest));
    const top = Math.round(y * (cells.rows - lines.length));
    for (const [row, line] of cellLines.entries()) cells.write(left, top + row, line, foreground, Math.sqrt(opacity));
    return count;
  }
  const left = Math.round(x * (width - scale * (LETTER_WIDTH * longest - 1)));
  const top = Math.round(y * (height - scale * (LINE_HEIGHT * lines.length - 1)));
  for (const [row, line] of lines.entries())
    drawBlockText(cells, line, [left, top + scale * LINE_HEIGHT * row], scale, foreground, opacity);
  return count;
}
