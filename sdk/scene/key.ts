// Finds the key of a scene message (spec/scene.md). A newer message replaces an older one that has the same key, so
// scenes and send queues keep only the newest message for each key.
import type { Message } from "../../protocol/message.ts";
import { conform, copyValue, type Vocabulary } from "../../protocol/vocabulary.ts";

/** Says what a message describes, such as the colour (aspect) of object (family) number 7 (id). */
export interface Key {
  readonly family: string;
  readonly id: number | string;
  /** The property that the message sets. It is null for a removal, which erases every aspect of the id. */
  readonly aspect: string | null;
}

/** A message with its key. The message is a copy with the full signature, so its sender cannot change it later. */
export interface Keyed {
  readonly key: Key;
  readonly message: Message;
}

/** Copies a message and finds its key. Returns undefined if the message has no key or has a wrong signature. */
export function toKeyed(given: Message, vocabulary: Vocabulary): Keyed | undefined {
  const entry = vocabulary.get(given.name);
  if (!entry?.key) return undefined;
  const full = conform(given, entry);
  if (full === undefined) return undefined;
  const { family, idItem, id, aspect } = entry.key;
  const values = full.values.map(copyValue);
  return {
    key: { family, id: (idItem === undefined ? id : values[idItem]) as number | string, aspect },
    message: { address: 0, port: 0, name: full.name, signature: full.signature, values },
  };
}
