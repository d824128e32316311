import { direct, type Message } from "../../../protocol/message.ts";
import type { Scene } from "../../core/api/scene.ts";

/** Gives the message of each of a bot's actions, or undefined while the server has defined no control to use. */
export function actionsOf(send: readonly Message[], scene: Scene, random: () => number): () => Message | undefined {
  let turn = 0;
  if (send.length > 0) return () => send[turn++ % send.length];
  const below = (count: number): number => Math.floor(random() * count);
  return () => {
    // Read each time, since a game can change its controls as it goes.
    const controls = scene.controls();
    const control = controls[below(controls.length)];
    return control && direct("control", "ii", [control.id, control.min + below(control.max - control.min + 1)]);
  };
}
