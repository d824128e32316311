// Checks a game's definition, and converts it to the form that the server runs. `defineGame` and `serve` both call
// this.

import { invalidArgument } from "../../protocol/errors.ts";
import { direct, type Message, type Value } from "../../protocol/message.ts";
import { describeValue, isInt32 } from "../../protocol/validate.ts";
import { coreVocabulary, createVocabulary, type Vocabulary } from "../../protocol/vocabulary.ts";
import type { Player, Room } from "../core/api/room.ts";
import { isSchema, type StandardSchema } from "../core/standard-schema.ts";
import { compileShape, type FieldShape } from "../state/shape.ts";
import { type CompiledCall, compileCalls, vocabularyWithCalls } from "./calls/compile-calls.ts";
import { withSchema } from "./calls/schema-messages.ts";
import type { ControlDeclaration, Game } from "./game.ts";
import { checkQueue } from "./matchmaking/queue.ts";
import { newState } from "./new-state.ts";
import { GameClasses } from "./persistence/game-classes.ts";

type Handler = (room: Room, player: Player, ...values: readonly Value[]) => unknown;

/** A game that has been checked, in the form that a server runs. */
export interface CompiledGame {
  /** The definition as the user wrote it, from which the server calls `onJoin` and the other hooks. */
  readonly hooks: Game;
  readonly vocabulary: Vocabulary;
  readonly handlers: ReadonlyMap<string, Handler>;
  /** The game's own calls. Undefined if the game answers no calls, not even `describe`. */
  readonly calls: ReadonlyMap<string, CompiledCall> | undefined;
  /** The `controlDef` messages that each new player gets. */
  readonly controlDefinitions: readonly Message[];
  /**
   * For each family of scene keys, such as `object`, the message that removes one id of that family. Only a message
   * that needs no value other than the id is listed.
   */
  readonly removals: ReadonlyMap<string, { name: string; signature: string }>;
  readonly games: ReadonlyMap<string, CompiledGame>;
  readonly tasks: ReadonlyMap<string, (room: Room, ...values: unknown[]) => unknown>;
  readonly version: number;
  readonly shape: FieldShape;
  readonly classes: GameClasses;
  readonly tickRate: number;
  readonly maxPlayers: number;
  readonly playersPerAccount: number;
  readonly roomOptions: StandardSchema | undefined;
  readonly expireAfterMs: number;
}

/** A "path" is a string, a URL, or an object of those. */
type MemberType = "string" | "number" | "boolean" | "object" | "function" | "path" | "Standard Schema";

/** Every member that a game can have, with its type. */
const MEMBERS: Record<Exclude<keyof Game, "~types">, MemberType> = {
  name: "string",
  messages: "object",
  state: "function",
  shape: "object",
  classes: "object",
  playerData: "function",
  controls: "object",
  maxPlayers: "number",
  playersPerAccount: "number",
  roomOptions: "Standard Schema",
  tickRate: "number",
  assets: "path",
  games: "object",
  sharesNamed: "boolean",
  queues: "object",
  expireAfterMs: "number",
  version: "number",
  migrate: "function",
  tasks: "object",
  onUnload: "function",
  onLowMemory: "function",
  login: "function",
  admit: "function",
  onCreate: "function",
  onJoin: "function",
  onLeave: "function",
  onDrop: "function",
  onResume: "function",
  onTakeover: "function",
  onTick: "function",
  onError: "function",
  onControl: "function",
  onUnknown: "function",
  onClose: "function",
  on: "object",
  calls: "object",
};

/**
 * Throws a `TypeError` for a bad game. The argument can be anything, because a game can come from plain JavaScript, or
 * from a module that the command line has loaded. `defaultRoom` is the room that a client gets if it names only the
 * game.
 */
export function compileGame(given: unknown, defaultRoom = "main"): CompiledGame {
  const game = given as Game;
  if (typeof given !== "object" || given === null || typeof game.name !== "string" || game.name === "") {
    throw invalidArgument("a game is an object with a name, as defineGame returns");
  }
  for (const [member, value] of Object.entries(game)) {
    // Unknown members are refused, because a misspelt `login` would otherwise let everyone in.
    if (!Object.hasOwn(MEMBERS, member)) {
      throw invalidArgument(`a game has no member ${member}; it can have ${Object.keys(MEMBERS).join(", ")}`);
    }
    const type = MEMBERS[member as keyof typeof MEMBERS];
    if (value !== undefined && !hasType(value, type)) {
      throw invalidArgument(`the game's ${member} must be of type ${type}, but is ${describeValue(value)}`);
    }
  }
  const { version = 0, tickRate = 20, maxPlayers = Number.POSITIVE_INFINITY } = game;
  const { expireAfterMs = Number.POSITIVE_INFINITY, playersPerAccount = 1 } = game;
  if (!(expireAfterMs >= 1)) throw invalidArgument(`expireAfterMs must be at least 1, but is ${expireAfterMs}`);
  if (!(tickRate >= 0.001 && tickRate <= 1000))
    throw invalidArgument(`tickRate must be from 0.001 to 1000, but is ${tickRate}`);
  if (!(maxPlayers >= 1)) throw invalidArgument(`maxPlayers must be at least 1, but is ${maxPlayers}`);
  if (!(playersPerAccount >= 1 && Math.floor(playersPerAccount) === playersPerAccount))
    throw invalidArgument(`playersPerAccount must be a whole number from 1, or Infinity, but is ${playersPerAccount}`);
  if (!isInt32(version) || version < 0)
    throw invalidArgument(`version must be a whole number from 0, but is ${version}`);
  for (const [key, queue] of Object.entries(game.queues ?? {})) checkQueue(key, queue, game);
  const tasks = new Map(Object.entries(game.tasks ?? {}));
  for (const [name, task] of tasks)
    if (typeof task !== "function") throw invalidArgument(`the task ${name} must be a function`);
  const vocabulary = createVocabulary(game.messages);
  const ownNames = [...vocabulary.keys()].filter((name) => !coreVocabulary.has(name));
  const calls = compileCalls(game);
  const shape = compileShape(game.shape ?? "any");
  return {
    hooks: game,
    tasks: tasks as unknown as CompiledGame["tasks"],
    version,
    games: new Map(Object.entries(game.games ?? {}).map(compileSubGame)),
    shape,
    classes: new GameClasses(game.classes ?? [], shape, (room) => newState({ hooks: game, shape }, room), defaultRoom),
    vocabulary: calls === undefined ? vocabulary : vocabularyWithCalls(game, vocabulary),
    calls,
    removals: findRemovals(vocabulary),
    handlers: findHandlers(game.on ?? {}, ["chatMSG", "walkStep", ...ownNames], vocabulary),
    controlDefinitions: Object.entries(game.controls ?? {}).map(defineControl),
    tickRate,
    maxPlayers,
    playersPerAccount,
    roomOptions: game.roomOptions,
    expireAfterMs,
  };
}

function hasType(value: unknown, type: MemberType): boolean {
  if (value === null) return false;
  if (type === "Standard Schema") return isSchema(value);
  if (type === "path") return /^(string|object)$/.test(typeof value) && !Array.isArray(value);
  return typeof value === type;
}

function compileSubGame([key, given]: [string, unknown]): [string, CompiledGame] {
  if (!/^[\w.-]{1,32}$/.test(key) || key === "main")
    throw invalidArgument(
      `a key in games has up to 32 letters, digits, dots and dashes, and is not main, but one is ${describeValue(key)}`,
    );
  const game = compileGame(given, key);
  if (game.games.size > 0) throw invalidArgument(`the game under ${key} cannot have games of its own`);
  return [key, game];
}

/**
 * Collects the message handlers. It takes only declared names and only the object's own properties, so that a client
 * cannot call `constructor` or a helper method by naming it in a message.
 */
function findHandlers(
  on: Record<string, unknown>,
  names: readonly string[],
  vocabulary: Vocabulary,
): Map<string, Handler> {
  for (const [name, value] of Object.entries(on)) {
    if (typeof value === "function" && !names.includes(name)) {
      throw invalidArgument(`the handler ${name} has no message: declare its signature in \`messages\``);
    }
  }
  const handlers = new Map<string, Handler>();
  for (const name of names) {
    const handler = on[name];
    if (handler === undefined || (name in Object.prototype && !Object.hasOwn(on, name))) continue;
    if (!Object.hasOwn(on, name)) {
      throw invalidArgument(`the handler ${name} is inherited; only a plain object's own methods are handlers`);
    }
    if (typeof handler !== "function") throw invalidArgument(`the handler ${name} must be a function`);
    const { direction, schema } = vocabulary.get(name) ?? {};
    if (direction === "server")
      throw invalidArgument(`the handler ${name} would never run: only the server sends that`);
    handlers.set(name, isSchema(schema) ? withSchema(handler.bind(on), schema) : handler.bind(on));
  }
  return handlers;
}

function findRemovals(vocabulary: Vocabulary): CompiledGame["removals"] {
  const removals = new Map<string, { name: string; signature: string }>();
  for (const { name, signature, key } of vocabulary.values()) {
    if (key?.aspect !== null || signature?.length !== (key.idItem === undefined ? 0 : 1)) continue;
    if (!removals.has(key.family)) removals.set(key.family, { name, signature });
  }
  return removals;
}

function defineControl([name, control]: [string, ControlDeclaration], index: number): Message {
  const { description, min = 0, max = 1, continuous, ...rest } = control ?? {};
  const refuse = (cause: string): TypeError => invalidArgument(`the control ${name} ${cause}`);
  const [unknownMember] = Object.keys(rest);
  if (unknownMember !== undefined)
    throw refuse(`has no member ${unknownMember}; it can have description, min, max and continuous`);
  if (typeof description !== "string") throw refuse("needs a description");
  if (!isInt32(min) || !isInt32(max))
    throw refuse("needs whole numbers for min and max; scale a fraction up, as to 100");
  if (min > max) throw refuse(`has a min of ${min}, above its max of ${max}`);
  return direct("controlDef", "ssiiii", [
    name.toWellFormed(),
    description.toWellFormed(),
    index + 1,
    min,
    max,
    continuous ? 1 : 0,
  ]);
}
