// A bitmap font of three by five pixels. The terminal viewer uses it for text that must be larger than the terminal's
// own characters.
import { BoxGeometry, BufferGeometry } from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { CellBuffer } from "../../terminal/cell-buffer.ts";
import { type Model, plainModel } from "../model.ts";

export const LETTER_HEIGHT = 5;
/** The width of a letter in pixels, including the gap after it. */
export const LETTER_WIDTH = 4;

/**
 * The glyphs of ASCII from the space to the underscore. Each octal digit is one row, from the top down, and its highest
 * bit is the left pixel.
 */
const GLYPHS = `
  00000 22202 55000 57575 36236 51245 25253 22000 12221 42224 05250 02720 00024 00700 00002 11244
  75557 26227 71747 71717 55711 74717 74757 71122 75757 75717 02020 02024 12421 07070 42124 61202
  25743 25755 65656 34443 65556 74647 74644 34553 55755 72227 11152 55655 44447 57755 75555 25552
  65644 25573 65655 34216 72222 55557 55552 55775 55255 55222 71247 64446 44211 31113 25000 00007`
  .trim()
  .split(/\s+/);

export const hasGlyphs = (text: string): boolean => /^[ -_a-z]*$/.test(text);

/** Lists the lit pixels of a line of text, relative to its top left corner. */
function dotsOf(text: string): [x: number, y: number][] {
  return [...text.toUpperCase()].flatMap((letter, index) =>
    [...(GLYPHS[letter.charCodeAt(0) - 32] ?? "")].flatMap((row, y) =>
      [0, 1, 2].filter((x) => Number(row) & (4 >> x)).map((x): [number, number] => [LETTER_WIDTH * index + x, y]),
    ),
  );
}

export function drawBlockText(
  cells: CellBuffer,
  text: string,
  [left, top]: [number, number],
  scale: number,
  foreground: number,
  opacity: number,
): void {
  for (const [x, y] of dotsOf(text))
    cells.fill(left + scale * x, top + scale * y, left + scale * (x + 1), top + scale * (y + 1), foreground, opacity);
}

export function blockText(letters: string, height: number, depth: number): Model {
  const side = height / LETTER_HEIGHT;
  const middle = (LETTER_WIDTH * letters.length - 2) / 2;
  const blocks = (hasGlyphs(letters) ? dotsOf(letters) : []).map(([x, y]) =>
    new BoxGeometry(side, side, depth).translate((x - middle) * side, (2 - y) * side, 0),
  );
  const model = blocks.length === 0 ? { parts: [] } : plainModel(mergeGeometries(blocks) ?? new BufferGeometry());
  return { ...model, text: { letters, height } };
}
