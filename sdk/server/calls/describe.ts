// The standard's call `describe`, with which a client or a tool learns what a game takes and what it sends.

import { callMessages } from "../../../protocol/catalogue-data.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import type { GameDescription, StateDescription } from "../../core/game-description.ts";
import { jsonSchemaOf, type StandardSchema } from "../../core/standard-schema.ts";
import { entriesOf, isContainer } from "../../state/path.ts";
import type { FieldShape } from "../../state/shape.ts";
import { attachedNodeOf } from "../../state/tracking/node.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { CompiledCall } from "./compile-calls.ts";
import { Sight } from "./sight.ts";

// A state can be large, or contain itself. These limits keep its description within the size that every client takes.
const MAX_DEPTH = 8;
const MAX_FIELDS = 64;
const MAX_PARTS = 400;
const MAX_KEY_LENGTH = 64;
/** How many entries of a filtered collection are tried, to find one that the player sees. */
const MAX_TRIES = 1000;

/** The type of a value whose shape gives its type on the wire. */
const DECLARED_TYPES: Partial<Record<FieldShape["type"], StateDescription["type"]>> = {
  i: "number",
  f: "number",
  d: "number",
  steps: "number",
  l: "bigint",
  s: "string",
  object: "object",
  record: "object",
};

type Declared = Omit<GameDescription, "state">;
/** Converting schemas is slow, and any client can ask, so it is done once for each game. */
const DECLARED = new WeakMap<CompiledGame, Declared>();

export function describeCall(game: CompiledGame): CompiledCall {
  return {
    input: undefined,
    isAsync: false,
    run({ state }, player): GameDescription {
      const declared = DECLARED.get(game) ?? describeDeclarations(game);
      DECLARED.set(game, declared);
      const describer = new StateDescriber(new Sight(player));
      return { ...declared, state: state === undefined ? null : describer.describe(state, game.shape, []) };
    },
  };
}

function describeDeclarations({ hooks, vocabulary, calls = new Map(), controlDefinitions }: CompiledGame): Declared {
  const isOwn = (name: string): boolean => !coreVocabulary.has(name) && !callMessages.some((one) => one.name === name);
  // The empty JSON Schema allows every value, and so says nothing that is false.
  const convert = (schema: unknown) => (schema ? (jsonSchemaOf(schema as StandardSchema) ?? {}) : undefined);
  const messages = [...vocabulary.values()]
    .filter(({ name }) => isOwn(name))
    .map(({ name, signature, direction, schema }) => [name, { signature, direction, schema: convert(schema) }]);
  const ownCalls = Array.from(calls, ([name, call]) => [
    name,
    { description: call.description, input: convert(call.input) },
  ]);
  const controls = controlDefinitions.map(({ values: [name, description, id, min, max, continuous] }) => [
    name,
    { description, id, min, max, continuous: continuous === 1 },
  ]);
  return {
    name: hooks.name,
    messages: Object.fromEntries(messages),
    calls: Object.fromEntries(ownCalls),
    controls: Object.fromEntries(controls),
  };
}

/** Describes a state from its declared shape, and from those of its values that one player sees. */
class StateDescriber {
  private readonly sight: Sight;
  private parts = 0;

  constructor(sight: Sight) {
    this.sight = sight;
  }

  /** `value` is undefined if there is none, or if the player does not see it. `ancestors` are the containers around it. */
  describe(value: unknown, declared: FieldShape, ancestors: readonly unknown[]): StateDescription {
    // A container keeps the shape of its first place, whose rules then apply wherever it goes.
    const shape = (isContainer(value) && attachedNodeOf(value)?.shape) || declared;
    const part: StateDescription = { type: DECLARED_TYPES[shape.type] ?? typeOf(value) };
    if (shape.type.length === 1) part.wire = shape.type;
    if (shape.type === "steps") part.precision = 1 / shape.scale;
    if (declared.audience !== undefined) part.private = true;
    if (shape.filter !== undefined) part.filtered = true;
    this.parts++;
    if (ancestors.length === MAX_DEPTH || (isContainer(value) && ancestors.includes(value))) return part;
    const inside = [...ancestors, value];
    if (shape.element === undefined && part.type === "object") part.fields = this.describeFields(value, shape, inside);
    else if (shape.element !== undefined || isContainer(value))
      part.element = this.describe(this.firstVisible(value, shape), shape.of(undefined), inside);
    return part;
  }

  private describeFields(value: unknown, shape: FieldShape, inside: readonly unknown[]): StateDescription["fields"] {
    const object = (isContainer(value) ? value : {}) as Record<string, unknown>;
    const fields: [string, StateDescription][] = [];
    const undeclared = Object.keys(object).filter((key) => !shape.fields.has(key));
    // The declared fields come first and always, so that the list does not tell whether a private field is present.
    for (const key of [...shape.fields.keys(), ...undeclared.slice(0, MAX_FIELDS)]) {
      if (this.parts >= MAX_PARTS) break;
      if (shape.of(key).audience === null || key.length > MAX_KEY_LENGTH) continue;
      const isSeen = Object.hasOwn(object, key) && this.sight.sees(shape, object, key, object[key]);
      fields.push([key, this.describe(isSeen ? object[key] : undefined, shape.of(key), inside)]);
    }
    return Object.fromEntries(fields);
  }

  private firstVisible(collection: unknown, shape: FieldShape): unknown {
    if (!isContainer(collection)) return undefined;
    let tries = 0;
    for (const [key, entry] of entriesOf(collection)) {
      if (this.sight.sees(shape, collection, key, entry)) return entry;
      if (++tries === MAX_TRIES) break;
    }
    return undefined;
  }
}

function typeOf(value: unknown): StateDescription["type"] {
  if (value === undefined || value === null) return "any";
  if (Array.isArray(value)) return "array";
  if (value instanceof Map) return "map";
  if (value instanceof Set) return "set";
  return typeof value as "object" | "string" | "number" | "bigint" | "boolean";
}
