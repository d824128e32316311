import { direct, type Message } from "../../../protocol/message.ts";
import type { Key } from "../../scene/key.ts";
import type { CompiledGame } from "../compile-game.ts";

/** The camera and the world have no removal, so they are set back to what a new scene has. By family and aspect. */
const RESETS = new Map([
  ["camera view", direct("camera", "[3f", [[0, 0, 0]])],
  ["camera parent", direct("cameraParent", "i", [-1])],
  ["world sky", direct("sky", "[3f", [[0, 0, 0]])],
  ["world fog", direct("fog", "[3fff", [[0, 0, 0], 0, 0])],
]);

/** The message that takes a thing out of a scene, if its family has one. */
export function removalOf({ removals }: CompiledGame, { family, id }: Key): Message | undefined {
  const removal = removals.get(family);
  return removal && direct(removal.name, removal.signature, removal.signature === "" ? [] : [id]);
}

/** The message that sets an aspect back, in a family that has no removal. */
export function resetOf({ family, aspect }: Key): Message | undefined {
  return RESETS.get(`${family} ${aspect}`);
}
