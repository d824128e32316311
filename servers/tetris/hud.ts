// Sends labels and bands as HUD messages. labels.ts decides what they say.
import type { Audience } from "zstar";
import { type Spot, VIEW_HEIGHT } from "./layout.ts";
import type { Rgb } from "./palette.ts";

/** The width of the view, in metres. It is an estimate, since only a client knows the shape of its view. */
const VIEW_WIDTH = 39;
/** The width of a letter, as a share of its height. It is an estimate, since only a client knows its font. */
const LETTER_WIDTH = 0.5;

export interface Label {
  readonly text: string;
  readonly at: Spot;
  /** The height of the letters, in lines. */
  readonly size: number;
  readonly color: Rgb;
}

/** A dark stripe across the view. */
export interface Band {
  readonly top: number;
  readonly lines: number;
}

/** Makes an audience's HUD equal to a list of entries, whose ids start at `firstId`. Later entries are drawn on top. */
export function showHud(audience: Audience, firstId: number, entries: readonly (Label | Band)[]): void {
  for (const [index, entry] of entries.entries()) {
    if ("lines" in entry) drawBand(audience, firstId + index, entry);
    else drawLabel(audience, firstId + index, entry);
  }
  for (const id of audience.scene.ids("hud") as number[]) {
    if (id >= firstId + entries.length) audience.send("hudRemove", id);
  }
}

function drawBand(audience: Audience, id: number, { top, lines }: Band): void {
  audience.sendIfChanged("hudBox", id, [0, top / VIEW_HEIGHT], [1, lines / VIEW_HEIGHT], [0, 0, 0.04, 0.86]);
}

function drawLabel(audience: Audience, id: number, { text, at, size, color }: Label): void {
  const x = anchor(VIEW_WIDTH / 2 + at[0], text.length * size * LETTER_WIDTH, VIEW_WIDTH);
  const y = anchor(at[1], size, VIEW_HEIGHT);
  audience.sendIfChanged("hudText", id, text, [x, y], size / VIEW_HEIGHT, [...color, 1]);
}

/**
 * Returns the `hudText` position that centres a text on `middle`. At position 0 a text touches one edge, and at 1 the
 * other.
 */
function anchor(middle: number, extent: number, whole: number): number {
  return (middle - extent / 2) / (whole - extent);
}
