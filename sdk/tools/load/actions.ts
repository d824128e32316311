import { direct, type Message } from "../../../protocol/message.ts";
import type { Scene } from "../../core/api/scene.ts";

/**
 * Returns a function that gives the message for a bot's next action. That is the next of `send`, or if `send` is empty,
 * a random value for a random control. It gives undefined while the server has defined no control.
 */
export function actionsOf(send: readonly Message[], scene: Scene, random: () => number): () => Message | undefined {
  let turn = 0;
  if (send.length > 0) return () => send[turn++ % send.length];
  const below = (count: number): number => Math.floor(random() * count);
  return () => {
    // The controls are read each time, because a game can change them as it runs.
    const controls = scene.controls();
    const control = controls[below(controls.length)];
    return control && direct("control", "ii", [control.id, control.min + below(control.max - control.min + 1)]);
  };
}
