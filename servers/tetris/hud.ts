import type { Sender } from "zstar";
import { type Spot, VIEW_HEIGHT } from "./layout.ts";
import type { Rgb } from "./palette.ts";

// Guesses, since only a client knows the shape of its view and of its letters.
const VIEW_WIDTH = 39;
const LETTER_WIDTH = 0.5;

export interface Label {
  readonly text: string;
  readonly at: Spot;
  /** In lines. */
  readonly size: number;
  readonly color: Rgb;
}

/** A dark stripe across the view. */
export interface Band {
  readonly top: number;
  readonly lines: number;
}

/** Keeps an audience's display equal to a list, and sends only the entries that differ from the last list. */
export class Hud {
  private readonly audience: Sender;
  private readonly firstId: number;
  private shown: string[] = [];

  constructor(audience: Sender, firstId: number) {
    this.audience = audience;
    this.firstId = firstId;
  }

  /** Later entries are drawn on top. */
  show(entries: readonly (Label | Band)[]): void {
    const wanted = entries.map((entry) => JSON.stringify(entry));
    for (const [index, entry] of entries.entries()) {
      if (wanted[index] !== this.shown[index]) this.draw(this.firstId + index, entry);
    }
    for (let index = wanted.length; index < this.shown.length; index++) {
      this.audience.send("hudRemove", this.firstId + index);
    }
    this.shown = wanted;
  }

  private draw(id: number, entry: Label | Band): void {
    if ("lines" in entry) {
      this.audience.send(
        "hudBox",
        id,
        [0, entry.top / VIEW_HEIGHT],
        [1, entry.lines / VIEW_HEIGHT],
        [0, 0, 0.04, 0.86],
      );
      return;
    }
    const { text, at, size, color } = entry;
    const x = anchor(VIEW_WIDTH / 2 + at[0], text.length * size * LETTER_WIDTH, VIEW_WIDTH);
    this.audience.send("hudText", id, text, [x, anchor(at[1], size, VIEW_HEIGHT)], size / VIEW_HEIGHT, [...color, 1]);
  }
}

/** A `hudText` at 0 touches one edge and at 1 the other. This is the position that puts its middle at `middle`. */
function anchor(middle: number, extent: number, whole: number): number {
  return (middle - extent / 2) / (whole - extent);
}
