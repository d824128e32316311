import type { Message } from "../../../protocol/message.ts";
import type { Layer } from "./layer.ts";

const MAX_ELEMENTS = 1000;
export const MAX_HUD_CHARACTERS = 10_000;

/**
 * Lists the layers' `hudText` and `hudBox` messages in drawing order. The messages of the first layer come last, so
 * that a contact cannot cover the main server's HUD.
 */
export function hudOf(layers: readonly Layer[]): Message[] {
  return layers.toReversed().flatMap(({ scene }) =>
    (scene.ids("hud") as number[])
      .slice(0, MAX_ELEMENTS)
      .sort((one, other) => one - other)
      .flatMap((id) => scene.get("hud", id, "content") ?? []),
  );
}
