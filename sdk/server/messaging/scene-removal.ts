// Builds the messages that take stored things out of a client's scene, as when a player leaves a channel.
import { direct, type Message } from "../../../protocol/message.ts";
import type { Key } from "../../scene/key.ts";
import type { CompiledGame } from "../compile-game.ts";

/**
 * The camera and the world cannot be removed, so these messages restore their defaults. Each key of this Map is a scene
 * key's family and aspect.
 */
const RESETS = new Map([
  ["camera view", direct("camera", "[3f", [[0, 0, 0]])],
  ["camera parent", direct("cameraParent", "i", [-1])],
  ["world sky", direct("sky", "[3f", [[0, 0, 0]])],
  ["world fog", direct("fog", "[3fff", [[0, 0, 0], 0, 0])],
]);

/** The message that removes the thing that a key names. Undefined if the key's family has no removal. */
export function removalOf({ removals }: CompiledGame, { family, id }: Key): Message | undefined {
  const removal = removals.get(family);
  return removal && direct(removal.name, removal.signature, removal.signature === "" ? [] : [id]);
}

/** The message that restores the default of an aspect of the camera or the world. Undefined for any other key. */
export function resetOf({ family, aspect }: Key): Message | undefined {
  return RESETS.get(`${family} ${aspect}`);
}
