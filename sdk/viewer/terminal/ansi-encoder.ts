import { brightnessOf, type CellBuffer } from "./cell-buffer.ts";

/** The colours that a terminal supports. With "none", the picture is drawn with shade characters. */
export type Palette = "none" | "256" | "true";

const SHADES = " ░▒▓█";
const CUBE = [0, 95, 135, 175, 215, 255];

/** Turns each {@link CellBuffer} into ANSI escape sequences that redraw only the cells which have changed. */
export class AnsiEncoder {
  private readonly palette: Palette;
  private shown: string[] = [];

  constructor(palette: Palette) {
    this.palette = palette;
  }

  /** Makes the next frame redraw every cell. Call it when the terminal has lost its contents, as after a resize. */
  forget(): void {
    this.shown = [];
  }

  show(cells: CellBuffer): string {
    let output = "";
    let cursor = -1;
    let currentColors = ["", ""];
    for (let row = 0, at = 0; row < cells.rows; row++, cursor = -1) {
      for (let column = 0; column < cells.columns; column++, at++) {
        const [character, foreground, background] = this.appearanceOf(cells, column, row);
        const appearance = character + foreground + background;
        if (this.shown[at] === appearance) continue;
        this.shown[at] = appearance;
        if (character === "") continue;
        if (cursor !== at) output += `\x1b[${row + 1};${column + 1}H`;
        const codes = [foreground, background].filter((code, which) => code !== "" && code !== currentColors[which]);
        output += `${codes.length === 0 ? "" : `\x1b[${codes.join(";")}m`}${character}`;
        currentColors = [foreground || (currentColors[0] as string), background];
        // Terminals disagree on the width of characters other than ASCII and block elements. After such a character,
        // the cursor is positioned again.
        cursor = /^[ -~▀-▓]$/.test(character) ? at + 1 : -1;
      }
    }
    // Mode 2026 is synchronised output, which keeps the terminal from showing half a frame.
    return output === "" ? "" : `\x1b[?2026h${output}\x1b[?2026l`;
  }

  private appearanceOf(
    cells: CellBuffer,
    column: number,
    row: number,
  ): [character: string, foreground: string, background: string] {
    const { columns, pixels, characters, foregrounds } = cells;
    const character = characters[row * columns + column];
    if (this.palette === "none")
      return [
        character ?? (SHADES[Math.min(4, Math.floor(5 * brightnessOf(cells.backgroundAt(column, row))))] as string),
        "",
        "",
      ];
    if (character !== undefined)
      return [
        character,
        `38;${this.codeOf(foregrounds[row * columns + column] as number)}`,
        `48;${this.codeOf(cells.backgroundAt(column, row))}`,
      ];
    const [upper, lower] = [0, 1].map((half) => this.codeOf(pixels[(2 * row + half) * columns + column] as number));
    return upper === lower ? [" ", "", `48;${lower}`] : ["▀", `38;${upper}`, `48;${lower}`];
  }

  private codeOf(color: number): string {
    const channels = [color >> 16, (color >> 8) & 255, color & 255];
    if (this.palette === "true") return `2;${channels.join(";")}`;
    const steps = channels.map(cubeStepOf);
    const grey = Math.max(0, Math.min(23, Math.round((255 * brightnessOf(color) - 8) / 10)));
    const error = (levelOf: (channel: number) => number): number =>
      channels.reduce((sum, level, channel) => sum + (level - levelOf(channel)) ** 2, 0);
    const isGrey = error(() => 8 + 10 * grey) < error((channel) => CUBE[steps[channel] as number] as number);
    return `5;${isGrey ? 232 + grey : 16 + steps.reduce((sum, step) => 6 * sum + step)}`;
  }
}

/** Returns the index of the level in `CUBE` that is nearest to a channel's value. */
function cubeStepOf(level: number): number {
  if (level < 48) return 0;
  return level < 115 ? 1 : Math.floor((level - 35) / 40);
}
