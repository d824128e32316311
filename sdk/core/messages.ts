// The types that let the compiler check `send` and `on` against a game's declarations, and small helpers for messages.

import type { CoreMessages } from "../../protocol/catalogue-data.ts";
import type { CatalogueEntry } from "../../protocol/catalogue-entry.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import { direct, type Message, type Value } from "../../protocol/message.ts";
import { isGreeting, type Role } from "../../protocol/session.ts";
import type { Inputs, Values } from "../../protocol/signature.ts";
import {
  conform,
  coreVocabulary,
  type Declarations,
  type Vocabulary,
  withDefaults,
} from "../../protocol/vocabulary.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import { writeJson } from "./call-json.ts";
import { isThenable } from "./guard.ts";
import {
  type SchemaInput,
  type SchemaOutput,
  type StandardSchema,
  type Validation,
  validateJson,
} from "./standard-schema.ts";

/** The declarations of a game that has no messages of its own. */
export type NoMessages = Record<never, never>;

type SignatureOf<D> = D extends { signature: infer S extends string }
  ? S
  : D extends string
    ? D
    : D extends { schema: object }
      ? "s"
      : never;

type CoreName<From extends Role> = {
  [N in keyof CoreMessages]: CoreMessages[N]["direction"] extends From | "both" ? N : never;
}[keyof CoreMessages];

/** The names of a game's own messages. A core message can be among the declarations too, only to mark it unreliable. */
export type OwnName<M> = Exclude<keyof M & string, keyof CoreMessages>;

/** The names of the game's own messages that one side may send. */
export type OwnNameFrom<M, From extends Role> = Exclude<
  OwnName<M>,
  { [N in keyof M]: M[N] extends { direction: Exclude<Role, From> } ? N : never }[keyof M]
>;

type List<T> = T extends readonly unknown[] ? T : never;

/** The names that one side can pass to `send`: the catalogue's for that side, and the game's. */
export type SendableName<M extends Declarations, From extends Role> =
  | Exclude<CoreName<From>, "hello" | "olleh" | "bye" | "resumeAck" | `state${string}` | `time${string}`>
  | OwnNameFrom<M, From>;

/** The names that a client can listen for. */
export type ClientEventName<M extends Declarations> = SendableName<M, "server"> | "bye";

/** The values that a sender gives for a message. */
export type InputsOf<M extends Declarations, N> = List<
  N extends keyof CoreMessages ? CoreMessages[N]["inputs"] : N extends keyof M ? OwnInputs<M[N]> : never
>;

type OwnInputs<D> = D extends { schema: infer Schema extends object }
  ? undefined extends SchemaInput<Schema>
    ? [value?: SchemaInput<Schema>]
    : [value: SchemaInput<Schema>]
  : Inputs<SignatureOf<D>>;

/** The values that a handler gets for a message. */
export type ValuesOf<M extends Declarations, N> = List<
  N extends keyof CoreMessages ? CoreMessages[N]["values"] : N extends keyof M ? OwnValues<M[N]> : never
>;

type OwnValues<D> = D extends { schema: infer Schema extends object }
  ? [value: SchemaOutput<Schema>]
  : Values<SignatureOf<D>>;

/** The `values` of a `Message`. They differ from {@link ValuesOf} for a message with a schema, which holds JSON. */
export type WireValuesOf<M extends Declarations, N> = List<
  N extends keyof CoreMessages ? CoreMessages[N]["values"] : N extends keyof M ? Values<SignatureOf<M[N]>> : never
>;

/**
 * Makes the message for a call of `send`, with defaults for missing optional values. The writer checks the values
 * later.
 */
export function compose(vocabulary: Vocabulary, name: string, values: readonly unknown[]): Message {
  const entry = vocabulary.get(name);
  if (entry === undefined || entry.signature === null) {
    throw invalidArgument(
      `${excerpt(String(name))} has no known signature: declare it in \`messages\`, or use sendMessage`,
    );
  }
  if (entry.schema === undefined) return direct(name, entry.signature, withDefaults(values as readonly Value[], entry));
  if (values.length > 1) throw invalidArgument(`${name} has a schema and takes one value, but got ${values.length}`);
  return direct(name, "s", [writeJson(values[0], name, invalidArgument)]);
}

/**
 * Returns what a schema makes of a message from the server. The schema cannot be async, because a client handles its
 * messages and its state's changes in one order.
 */
export function readSchemaMessage({ name, values }: Message, schema: StandardSchema): Validation {
  try {
    const validation = validateJson(schema, JSON.parse(values[0] as string));
    if (!isThenable(validation))
      return validation.problem === undefined ? validation : { problem: `${name} is not valid: ${validation.problem}` };
    validation.catch(() => {});
    return { problem: `the schema of ${name} cannot be async, since the server sends that message` };
  } catch (error) {
    return { problem: `${name} cannot be read: ${error}` };
  }
}

/**
 * Returns a `hello` or an `olleh` with defaults filled in for any optional values that it lacks. Returns undefined for
 * any other message, or a wrong signature.
 */
export function asGreeting(message: Message): Message | undefined {
  return isGreeting(message.name) ? conform(message, coreVocabulary.get("hello") as CatalogueEntry) : undefined;
}

/** Whether a message is a valid `bye`. A `bye` with a wrong signature does not close a connection. */
export function isBye({ name, signature }: Message): boolean {
  return name === "bye" && /^(s|$)/.test(signature);
}

/** Estimates the memory that a decoded message takes, in bytes. */
export function weigh({ values }: Message): number {
  return 128 + weighAll(values);
}

function weighAll(values: readonly Value[]): number {
  let weight = 32;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (typeof value === "string") weight += 24 + value.length;
    else if (typeof value === "bigint") weight += 32;
    else if (typeof value !== "object") weight += 8;
    else if (!Array.isArray(value)) weight += 200 + value.length;
    // All values of an array have one type, so the first tells whether they are numbers.
    else weight += typeof value[0] === "number" ? 32 + 8 * value.length : weighAll(value);
  }
  return weight;
}
