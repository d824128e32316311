// Formats messages, scenes and controls as text for the console.

import { fromUtf8Lossy } from "../../../protocol/bytes.ts";
import { encode } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import { truncate } from "../../../protocol/truncate.ts";
import type { Control, Scene } from "../../core/api/scene.ts";

const MAX_LINE = 2000;

/** Formats a message on one line, such as `object ii[3f [7,2,[1.5,0,-30]]`. */
export function describeMessage(message: Message): string {
  const json = encode("json", [message]);
  const object = fromUtf8Lossy(json, 0, json.length - "}\n".length);
  const values = object.slice(object.indexOf('"values":') + '"values":'.length);
  const line = message.signature === "" ? message.name : `${message.name} ${message.signature} ${values}`;
  return line.length > MAX_LINE ? `${truncate(line, MAX_LINE).toWellFormed()}...` : line;
}

export function describeScene(scene: Scene): string[] {
  const messages = scene.messages();
  return messages.length === 0 ? ["the scene is empty"] : messages.map(describeMessage);
}

export function describeControl({ name, description, min, max, continuous }: Control, keys: readonly string[]): string {
  const kind = continuous ? "continuous" : "one-shot";
  return `${name}: ${description} (${min} to ${max}, ${kind}${keys.map((key) => `; ${key}`).join("")})`;
}
