// The result of the call `describe`. spec/calls.md defines it for every language.

/**
 * What a game says about itself. It is the result of the call `describe`. Each JSON Schema in it follows the draft
 * 2020-12, and is `{}` if the game's schema cannot be converted.
 *
 * @example
 * ```ts
 * const { calls } = await client.call("describe");
 * for (const [name, { input }] of Object.entries(calls)) console.log(name, input);
 * ```
 */
export interface GameDescription {
  /** The game's name. */
  name: string;
  /** The game's own one-way messages. `direction` says who sends one, and `schema` is the JSON Schema of its value. */
  messages: Record<
    string,
    { signature: string; direction: "client" | "server" | "both"; schema?: Record<string, unknown> }
  >;
  /** The game's own calls. `input` is a JSON Schema, and is left out if the call has no schema. */
  calls: Record<string, { description?: string; input?: Record<string, unknown> }>;
  /** The controls that every player has, with the values of their `controlDef` messages. */
  controls: Record<string, { description: string; id: number; min: number; max: number; continuous: boolean }>;
  /** The structure of the room's state, as far as the caller may see it. It is null if the game has no state. */
  state: StateDescription | null;
}

/** The structure of one part of a state. It has none of the state's values, and no hidden field. */
export interface StateDescription {
  /** It is `any` if neither the game's shape nor a value that the caller sees gives the type. */
  type: "object" | "array" | "map" | "set" | "string" | "number" | "bigint" | "boolean" | "any";
  /** The signature letter that the shape declares for the value. */
  wire?: string;
  /** The step to which a number is rounded. */
  precision?: number;
  /** True for a field that only some players see. */
  private?: true;
  /** True for a collection of which each player sees only some entries. */
  filtered?: true;
  /** The fields of an object. */
  fields?: Record<string, StateDescription>;
  /** The entries of a collection, judging by its shape and by the first entry that the caller sees. */
  element?: StateDescription;
}
