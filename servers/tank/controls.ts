import type { ControlDeclaration } from "zstar";
import { WARES } from "./shop.ts";
import { INCLINE, type Input } from "./world.ts";

export const CONTROLS = {
  "generic.turn.x": { description: "turn", min: -1, max: 1, continuous: true },
  "generic.thrust": { description: "drive", min: -1, max: 1, continuous: true },
  "generic.fire": { description: "fire", continuous: true },
  "combat.mortar": { description: "mortar" },
  "combat.incline": { description: "incline", min: INCLINE.min, max: INCLINE.max, continuous: true },
  "combat.buy": { description: "buy", min: 1, max: WARES.length },
} satisfies Record<string, ControlDeclaration>;

type ControlName = keyof typeof CONTROLS;

/** Collects one player's controls, which arrive at any time, into one `Input` for each tick. */
export class ControlReader {
  /**
   * The mortar's incline. It is kept here because `player.control` gives the lowest value for a control that is
   * untouched, or whose player is away.
   */
  incline: number = INCLINE.middle;
  /** The presses since the last tick, so that a key that is already up again still counts. */
  private readonly presses = new Map<string, number>();

  use(name: string, value: number): void {
    if (name === "combat.incline") this.incline = value;
    // The mortar's control is not continuous, so it fires whatever its value is.
    else if (value !== 0 || name === "combat.mortar") this.presses.set(name, value);
  }

  /** The input for this tick, given the values that the continuous controls hold now. */
  take(held: (name: ControlName) => number): Input {
    const read = (name: ControlName): number => held(name) || (this.presses.get(name) ?? 0);
    const input: Input = {
      turn: read("generic.turn.x"),
      thrust: read("generic.thrust"),
      fire: read("generic.fire") !== 0,
      mortar: this.presses.has("combat.mortar"),
      incline: this.incline,
      buy: read("combat.buy"),
    };
    this.presses.clear();
    return input;
  }
}
