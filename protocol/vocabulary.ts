// A vocabulary is the set of messages that a program knows: the catalogue's core messages, and those that its game
// declares. A session checks each received message against it.

import { callMessages, catalogue } from "./catalogue-data.ts";
import type { CatalogueEntry, KeyRule } from "./catalogue-entry.ts";
import { invalidArgument } from "./errors.ts";
import { findLayout, requireLayout } from "./layout.ts";
import type { Message, Value } from "./message.ts";
import { INT32, type Item, SINGLE, STRING } from "./signature.ts";

/** Declares a message that needs more than a signature. */
export interface MessageDeclaration {
  /**
   * The types of the message's values. Leave it out for a message that has a `schema`, and for a core message, which can
   * only be marked `unreliable`.
   */
  readonly signature?: string;
  /**
   * A Standard Schema, such as Zod makes. The message then has one value, which travels as JSON in a string. The sender
   * gives the schema's input, and the receiver gets its output.
   */
  readonly schema?: { readonly "~standard": object };
  /** Who may send the message. Both sides may by default. */
  readonly direction?: "client" | "server" | "both";
  /**
   * Over UDP, sends the message once and outside the stream. It can be lost, but it never waits for another message
   * that was lost. Use it for values that are soon sent again, such as a position. Other carriers ignore it.
   */
  readonly unreliable?: boolean;
  /**
   * Makes the message part of the scene. It is stored for players who join later, until a newer message with the same
   * key replaces it.
   */
  readonly key?: {
    /**
     * The kind of thing that the message describes. The default is the message's name. If it is `object`, then
     * `objectRemove` erases this message too.
     */
    readonly family?: string;
    /** Which item holds the thing's id, counting from 0: an `i` or an `s`. Without it there is only one thing. */
    readonly idItem?: number;
    /** True if the message removes the thing. */
    readonly removes?: boolean;
  };
}

/** A game's own messages: for each name a signature, or a declaration. */
export type Declarations = Readonly<Record<string, string | MessageDeclaration>>;

/** The messages that a program knows, by name: the catalogue's and its game's. */
export type Vocabulary = ReadonlyMap<string, CatalogueEntry>;

export const coreVocabulary: Vocabulary = new Map(catalogue.map((entry) => [entry.name, entry]));

/** The core messages that manage the connection itself, and so must always arrive. */
const ALWAYS_RELIABLE = ["hello", "olleh", "bye", "error", "ping", "pong", "resumeAck"];

const STATE_MESSAGES = new Set(catalogue.map(({ name }) => name).filter((name) => name.startsWith("state")));

/** Whether this is one of the core messages that replicate a room's state. @internal */
export function isStateMessage(name: string): boolean {
  return STATE_MESSAGES.has(name);
}

/**
 * Returns the catalogue's messages together with a game's own, for a `Session` to check messages against.
 *
 * @throws A `TypeError` with the code `invalid-argument` for a bad name, signature, schema, direction or key.
 *
 * @example
 * ```ts
 * const vocabulary = createVocabulary({
 *   "tank.hit": "ii",
 *   "tank.aim": { signature: "if", key: { idItem: 0 }, unreliable: true },
 * });
 * ```
 */
export function createVocabulary(declarations?: Declarations): Vocabulary {
  if (declarations === undefined) return coreVocabulary;
  const vocabulary = new Map(coreVocabulary);
  for (const [name, declaration] of Object.entries(declarations)) {
    vocabulary.set(name, entryFor(name, typeof declaration === "string" ? { signature: declaration } : declaration));
  }
  return vocabulary;
}

/** Adds `call`, `result` and `refusal`, for a server that says `calls=1` (CALL-1). @internal */
export function withCalls(vocabulary: Vocabulary): Map<string, CatalogueEntry> {
  return new Map([...vocabulary, ...callMessages.map((entry) => [entry.name, entry] as const)]);
}

/**
 * Whether a message may be sent unreliably. Removals, state messages and the messages that manage the connection must
 * always arrive (UDP-24). `entry` is undefined for an unknown message.
 */
export function canBeUnreliable(entry: CatalogueEntry | undefined): boolean {
  return (
    entry === undefined ||
    (entry.key?.aspect !== null && !ALWAYS_RELIABLE.includes(entry.name) && !isStateMessage(entry.name))
  );
}

function entryFor(name: string, declaration: MessageDeclaration): CatalogueEntry {
  const { signature, schema, direction, key, unreliable, ...rest } = declaration ?? {};
  const [unknownMember] = Object.keys(rest);
  if (unknownMember !== undefined) {
    throw invalidArgument(
      `${name} has no member ${unknownMember}; it can have signature, schema, direction, key and unreliable`,
    );
  }
  const core = coreVocabulary.get(name);
  if (core !== undefined && (signature ?? schema ?? direction ?? key) !== undefined) {
    throw invalidArgument(`${name} is a core message and cannot be declared again, only marked { unreliable: true }`);
  }
  const entry = { ...(core ?? ownEntry(name, declaration ?? {})), unreliable: unreliable === true };
  if (entry.unreliable && !canBeUnreliable(entry))
    throw invalidArgument(`${name} must arrive, and cannot be unreliable`);
  return entry;
}

function ownEntry(name: string, declaration: MessageDeclaration): CatalogueEntry {
  const { schema, direction = "both", key } = declaration;
  const signature = signatureOf(name, declaration);
  if (!["client", "server", "both"].includes(direction))
    throw invalidArgument(`the direction of ${name} says who sends it: "client", "server" or "both"`);
  const { items } = requireLayout(name, signature);
  const rule = key === undefined ? null : keyRule(name, items, key);
  return { name, signature, code: null, direction, defaults: [], key: rule, schema };
}

function signatureOf(name: string, { signature, schema, key }: MessageDeclaration): string {
  if (schema === undefined) {
    if (signature === undefined)
      throw invalidArgument(`${name} is not a core message, and needs a signature or a schema`);
    return signature;
  }
  if (typeof (schema?.["~standard"] as { validate?: unknown } | undefined)?.validate !== "function")
    throw invalidArgument(`the schema of ${name} must be a Standard Schema, such as Zod makes`);
  if (signature !== undefined || key?.idItem !== undefined)
    throw invalidArgument(`${name} has a schema, and so cannot have a signature or an idItem`);
  return "s";
}

function keyRule(name: string, items: readonly Item[], key: NonNullable<MessageDeclaration["key"]>): KeyRule {
  const { family = name, idItem, removes, ...rest } = key;
  const [unknownMember] = Object.keys(rest);
  if (unknownMember !== undefined)
    throw invalidArgument(`the key of ${name} has no member ${unknownMember}; it can have family, idItem and removes`);
  const aspect = removes ? null : name;
  if (idItem === undefined) return { family, id: 0, aspect };
  const item = items[idItem];
  if (item?.length !== SINGLE || (item.scalar !== INT32 && item.scalar !== STRING)) {
    throw invalidArgument(`the key of ${name} needs idItem to be the index of an i or s item`);
  }
  return { family, idItem, aspect };
}

/**
 * Fits a received message to its expected signature, as CONN-14 asks: it drops extra items, and gives missing optional
 * items their defaults. Returns undefined if the message does not fit.
 */
export function conform(message: Message, expected: CatalogueEntry): Message | undefined {
  const { signature, defaults } = expected;
  if (signature === null || signature === message.signature) return message;
  // No item's text is the start of another's, so comparing the signatures as strings compares them item by item.
  const count = requireLayout(expected.name, signature).items.length;
  if (message.signature.startsWith(signature)) return { ...message, signature, values: message.values.slice(0, count) };
  if (!signature.startsWith(message.signature) || message.values.length < count - defaults.length) return undefined;
  return { ...message, signature, values: withDefaults(message.values, expected) };
}

/** Fills in the optional values that are missing or undefined. */
export function withDefaults(
  values: readonly Value[],
  { name, signature, defaults }: CatalogueEntry,
): readonly Value[] {
  if (defaults.length === 0) return values;
  const required = (findLayout(name, signature ?? "")?.items.length ?? 0) - defaults.length;
  if (values.length < required) return values;
  const filled = values.slice();
  for (const [index, value] of defaults.entries()) filled[required + index] ??= copyValue(value);
  return filled;
}

/** Copies a value, so that later changes to the original do not affect it. */
export function copyValue(value: Value): Value {
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (typeof value !== "object") return value;
  return value[0] instanceof Uint8Array ? (value.map(copyValue) as Uint8Array[]) : value.slice();
}
