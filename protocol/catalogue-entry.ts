// The types of the catalogue, which is the standard's list of core messages. The list itself is catalogue-data.ts,
// which `npm run generate` makes from spec/catalogue.json.

import type { Value } from "./message.ts";

/**
 * Says how to find the key of a scene message. A key is a family, an id and an aspect, such as the colour of object 7.
 * A newer message replaces an older one with the same key (SCENE-1).
 */
export interface KeyRule {
  /** The kind of thing, such as `object`. */
  readonly family: string;
  /** Which item holds the thing's id, counting from 0. */
  readonly idItem?: number;
  /** The fixed id of a message that has no `idItem`. */
  readonly id?: number;
  /** Which of the thing's properties the message sets, or `null` when it removes the thing. */
  readonly aspect: string | null;
}

/** Describes one kind of message: a core message, or a message that a game has declared in its vocabulary. */
export interface CatalogueEntry {
  /** The message's name. */
  readonly name: string;
  /** The full signature, including optional items, or `null` if any signature is allowed. */
  readonly signature: string | null;
  /** The number that stands for the name and signature in a binary frame, or `null` if they are spelled out. */
  readonly code: number | null;
  /** Which side may send the message. */
  readonly direction: "client" | "server" | "both";
  /** The values of the trailing items that a sender may leave out. */
  readonly defaults: readonly Value[];
  /** How to find the message's key, or `null` if the message is not part of the scene. */
  readonly key: KeyRule | null;
  /** True if a game has asked to send the message unreliably over UDP. By default, all core messages are reliable. */
  readonly unreliable?: boolean;
  /** The Standard Schema of the JSON in the message's one string, if a game has declared one. */
  readonly schema?: object | undefined;
}
