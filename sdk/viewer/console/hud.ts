import type { Message } from "../../../protocol/message.ts";
import type { Layer } from "./layer.ts";

const MAX_ELEMENTS = 1000;
export const MAX_HUD_CHARACTERS = 10_000;

/** The layers' `hudText` and `hudBox` messages, from the bottom up. A contact's cannot cover the server's. */
export function hudOf(layers: readonly Layer[]): Message[] {
  return layers.toReversed().flatMap(({ scene }) =>
    (scene.ids("hud") as number[])
      .slice(0, MAX_ELEMENTS)
      .sort((one, other) => one - other)
      .flatMap((id) => scene.get("hud", id, "content") ?? []),
  );
}
