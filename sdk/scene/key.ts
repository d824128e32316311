import type { Message } from "../../protocol/message.ts";
import { conform, copyValue, type Vocabulary } from "../../protocol/vocabulary.ts";

/** What a message describes (spec/scene.md). */
export interface Key {
  readonly family: string;
  readonly id: number | string;
  /** Null for a removal. */
  readonly aspect: string | null;
}

/** A message that is fit to keep: it has its full signature, and its sender cannot change it any more. */
export interface Keyed {
  readonly key: Key;
  readonly message: Message;
}

/** Undefined unless the message has a key or is a removal. */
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
