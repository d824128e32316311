// Declares the game's controls, and maps them to the actions of the rules.
import type { ControlDeclaration } from "zstar";
import type { Action, Axis, Keys } from "./rules/keys.ts";

/**
 * Each client chooses the key for a control by the control's name. In the order below, the usual keys are the arrows,
 * Space, C, H, P and R.
 */
export const CONTROLS = {
  "generic.turn.x": { description: "move", min: -1, max: 1, continuous: true },
  "generic.thrust": { description: "lower/turn", min: -1, max: 1, continuous: true },
  "generic.fire": { description: "drop" },
  "tetris.counterturn": { description: "turn left" },
  "tetris.hold": { description: "hold" },
  "tetris.pause": { description: "pause" },
  "tetris.restart": { description: "restart" },
} satisfies Record<string, ControlDeclaration>;

type Meaning = Action | readonly [Axis, negative: Action, positive: Action];

const MEANINGS: Record<keyof typeof CONTROLS, Meaning> = {
  "generic.turn.x": ["across", "left", "right"],
  "generic.thrust": ["upright", "down", "turn"],
  "generic.fire": "drop",
  "tetris.counterturn": "counterturn",
  "tetris.hold": "hold",
  "tetris.pause": "pause",
  "tetris.restart": "restart",
};

/**
 * Passes a control to the player's keys. The SDK has checked that `name` is a control and that `value` is in its range.
 */
export function press(keys: Keys, name: string, value: number): void {
  const meaning = MEANINGS[name as keyof typeof CONTROLS];
  if (typeof meaning === "string") keys.tap(meaning);
  else if (value === 0) keys.release(meaning[0]);
  else keys.hold(meaning[0], meaning[value < 0 ? 1 : 2]);
}
