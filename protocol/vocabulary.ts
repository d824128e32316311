import { catalogue } from "./catalogue-data.ts";
import type { CatalogueEntry, KeyRule } from "./catalogue-entry.ts";
import { invalidArgument } from "./errors.ts";
import { findLayout, requireLayout } from "./layout.ts";
import type { Message, Value } from "./message.ts";
import { INT32, type Item, SINGLE, STRING } from "./signature.ts";

/** A message with more to say than its signature. */
export interface MessageDeclaration {
  /** The types of its values. A core message has its own, and can only be marked `unreliable`. */
  readonly signature?: string;
  /**
   * Over UDP it is sent once, never waits for a lost message, and can itself be lost: for what is soon sent anew, such
   * as a position. On any other carrier this changes nothing.
   */
  readonly unreliable?: boolean;
  /** Makes it part of the scene: stored for late joiners, and replaced by a newer one with the same key. */
  readonly key?: {
    /** The kind of thing. The message's name by default. In the family `object`, `objectRemove` erases it too. */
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

const ALWAYS_RELIABLE = ["hello", "olleh", "bye", "error", "ping", "pong", "resumeAck"];

const STATE_MESSAGES = new Set(catalogue.map(({ name }) => name).filter((name) => name.startsWith("state")));

/** Whether the catalogue has this name for replication. @internal */
export function isStateMessage(name: string): boolean {
  return STATE_MESSAGES.has(name);
}

/** Adds a game's messages to the catalogue. Throws a `TypeError` for a bad name, signature or key. */
export function createVocabulary(declarations?: Declarations): Vocabulary {
  if (declarations === undefined) return coreVocabulary;
  const vocabulary = new Map(coreVocabulary);
  for (const [name, declaration] of Object.entries(declarations)) {
    vocabulary.set(name, entryFor(name, typeof declaration === "string" ? { signature: declaration } : declaration));
  }
  return vocabulary;
}

/** UDP-24 */
export function canBeUnreliable(entry: CatalogueEntry | undefined): boolean {
  return (
    entry === undefined ||
    (entry.key?.aspect !== null && !ALWAYS_RELIABLE.includes(entry.name) && !isStateMessage(entry.name))
  );
}

function entryFor(name: string, declaration: MessageDeclaration): CatalogueEntry {
  const { signature, key, unreliable, ...rest } = declaration ?? {};
  const [stray] = Object.keys(rest);
  if (stray !== undefined)
    throw invalidArgument(`${name} has no member ${stray}; it can have signature, key and unreliable`);
  const core = coreVocabulary.get(name);
  if (core !== undefined && (signature !== undefined || key !== undefined)) {
    throw invalidArgument(`${name} is a core message and cannot be declared again, only marked { unreliable: true }`);
  }
  if (core === undefined && signature === undefined)
    throw invalidArgument(`${name} is no core message, and needs a signature`);
  const entry = { ...(core ?? ownEntry(name, signature as string, key)), unreliable: unreliable === true };
  if (entry.unreliable && !canBeUnreliable(entry))
    throw invalidArgument(`${name} must arrive, and cannot be unreliable`);
  return entry;
}

function ownEntry(name: string, signature: string, key: MessageDeclaration["key"]): CatalogueEntry {
  const { items } = requireLayout(name, signature);
  const rule = key === undefined ? null : keyRule(name, items, key);
  return { name, signature, code: null, direction: "both", defaults: [], key: rule };
}

function keyRule(name: string, items: readonly Item[], key: NonNullable<MessageDeclaration["key"]>): KeyRule {
  const { family = name, idItem, removes, ...rest } = key;
  const [stray] = Object.keys(rest);
  if (stray !== undefined)
    throw invalidArgument(`the key of ${name} has no member ${stray}; it can have family, idItem and removes`);
  const aspect = removes ? null : name;
  if (idItem === undefined) return { family, id: 0, aspect };
  const item = items[idItem];
  if (item?.length !== SINGLE || (item.scalar !== INT32 && item.scalar !== STRING)) {
    throw invalidArgument(`the key of ${name} needs idItem to be the index of an i or s item`);
  }
  return { family, idItem, aspect };
}

/** The message with exactly the expected signature (CONN-14), or undefined if it does not fit. */
export function conform(message: Message, expected: CatalogueEntry): Message | undefined {
  const { signature, defaults } = expected;
  if (signature === null || signature === message.signature) return message;
  // Items are a prefix code, so comparing the texts compares the items.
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

/** A value that later changes to the original do not reach. */
export function copyValue(value: Value): Value {
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (typeof value !== "object") return value;
  return value[0] instanceof Uint8Array ? (value.map(copyValue) as Uint8Array[]) : value.slice();
}
