import type { Value } from "./message.ts";

/** How to find what a message describes. A newer message replaces an older one with the same key (SCENE-1). */
export interface KeyRule {
  /** The kind of thing, such as `object`. */
  readonly family: string;
  /** Which item holds the thing's id, counting from 0. */
  readonly idItem?: number;
  /** The id when no item holds it. */
  readonly id?: number;
  /** Which of the thing's properties the message sets, or `null` when it removes the thing. */
  readonly aspect: string | null;
}

/** One core message. */
export interface CatalogueEntry {
  /** The message's name. */
  readonly name: string;
  /** Its full signature, or `null` for any. */
  readonly signature: string | null;
  /** Its code in a binary frame. */
  readonly code: number | null;
  /** Who may send it. */
  readonly direction: "client" | "server" | "both";
  /** The values of the trailing items that a sender may leave out. */
  readonly defaults: readonly Value[];
  /** What it describes, if it is part of the scene. */
  readonly key: KeyRule | null;
  /** True if a game sends it outside the stream, on datagrams. The catalogue itself marks none. */
  readonly unreliable?: boolean;
}
