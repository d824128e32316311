// `defineGame`, and the types with which it infers a game's types from its definition.

import type { Declarations } from "../../protocol/vocabulary.ts";
import type { IsAny, Settled } from "../core/api/game-types.ts";
import type { Player, Room } from "../core/api/room.ts";
import type { NoMessages } from "../core/messages.ts";
import type { SchemaInput, SchemaOutput, StandardSchema } from "../core/standard-schema.ts";
import type { Shape } from "../state/shape.ts";
import type { CheckedShape } from "../state/shape-faults.ts";
import type { ShapeContext, WithoutPlaces } from "../state/shape-types.ts";
import type { CallsArgument, InferredCalls } from "./calls/call-inference.ts";
import { compileGame } from "./compile-game.ts";
import type { ControlDeclaration, Game } from "./game.ts";

/**
 * A {@link Game} as `defineGame` takes it. Each inferred part has a type parameter here, because the compiler infers
 * only whole parameters. Everywhere else they travel together, as `GameTypes`.
 */
export interface GameDefinition<
  State,
  Messages extends Declarations,
  Data,
  Given,
  Controls extends string,
  TaskNames extends string,
  Tasks,
  Members,
  Options,
  CallNames extends string,
  CallSchemas,
  Calls,
> extends Omit<
    Game<State, Messages, Data, HookTypes<Controls, InferredTasks<TaskNames, Tasks, Members>, Options>>,
    "~types" | "shape" | "controls" | "tasks" | "roomOptions" | "calls"
  > {
  /** See {@link Game.roomOptions}. */
  readonly roomOptions?: Options & StandardSchema;
  /** See {@link Game.calls}. */
  readonly calls?: CallsArgument<
    CallNames,
    CallSchemas,
    Calls,
    Settled<State>,
    Settled<Messages>,
    Settled<Data>,
    HookTypes<Controls, InferredTasks<TaskNames, Tasks, Members>, Options>
  >;
  /** See {@link Game.shape}. */
  readonly shape?: ShapeArgument<
    Given,
    Settled<State>,
    Settled<Messages>,
    "playerData" extends Members ? Settled<Data> : undefined
  >;
  /** See {@link Game.controls}. */
  readonly controls?: { readonly [Name in Controls]: ControlDeclaration };
  /**
   * See {@link Game.tasks}. The room in a task knows only the names of the tasks, because their values are still being
   * inferred.
   */
  readonly tasks?: { readonly [Name in keyof Tasks]: Tasks[Name] } & {
    readonly [Name in TaskNames]: (
      room: Room<
        Settled<State>,
        Settled<Messages>,
        Settled<Data>,
        HookTypes<Controls, InferredTasks<TaskNames, unknown, Members>, Options>
      >,
      ...values: never[]
    ) => unknown;
  };
}

/** The types that a room has inside the game's own definition. */
type HookTypes<Controls, Tasks, Options> = {
  controls: Settled<Controls>;
  tasks: Tasks;
  roomOptions: RoomOptionsOf<Settled<Options>>;
};

/** A game with no `roomOptions` has rooms with no options. */
type RoomOptionsOf<Options> = Options extends StandardSchema ? SchemaOutput<Options> : undefined;

/**
 * Requires nothing of a game. From this type the compiler infers which members the game has, and the whole type of a
 * shape that is a union.
 */
type InferenceSites<Members extends string, Given> = { readonly [Name in Members]?: unknown } & ([Given] extends [never]
  ? { readonly shape?: Given }
  : unknown);

type ShapeArgument<Given, State, Messages extends Declarations, Data> =
  | CheckedShape<Given, State, unknown, Player<Messages, Data>, "state">
  | ShapeContext<Given, State, unknown, Messages, Data>
  | ShapeOfGenericState<State>;

/**
 * Any shape while `State` is a type parameter of the caller, against which nothing can be checked, and otherwise
 * `never`. The compiler cannot decide the condition for a type parameter, and then allows its only possible key.
 */
type ShapeOfGenericState<State> = { any: Shape }[[State] extends [unknown] ? never : "any"];

/**
 * The values of each task. The compiler reads a definition from the top, and settles these at the first hook. A task
 * that comes later and has a parameter with no type is known only by its name, and takes any values.
 */
type InferredTasks<Names extends string, Tasks, Members> = "tasks" extends Members
  ? { [Name in Names]: Name extends keyof Tasks ? ValuesAfterRoom<Tasks[Name]> : unknown[] }
  : Record<never, never>;

/** A parameter with no type has the type `never` in its task, and takes any value. */
type ValuesAfterRoom<Task> =
  IsAny<Task> extends true
    ? unknown[]
    : Task extends (room: never, ...values: infer Values) => unknown
      ? { [Index in keyof Values]: [Values[Index]] extends [never] ? unknown : Values[Index] }
      : unknown[];

/**
 * Checks a game's definition and returns it unchanged, so that TypeScript infers the types of its state, messages,
 * shape, controls, tasks, calls and room options.
 *
 * @throws A `TypeError` with the code `invalid-argument`, whose message names what is wrong.
 * @example
 * ```ts
 * const game = defineGame({
 *   name: "counter",
 *   state: () => ({ visits: 0 }),
 *   onJoin(room) {
 *     room.state.visits++;
 *   },
 * });
 * ```
 */
export function defineGame<
  State = undefined,
  const Messages extends Declarations = NoMessages,
  Data = undefined,
  const Given = Game<State>["shape"],
  Controls extends string = string,
  TaskNames extends string = string,
  Tasks = unknown,
  Members extends keyof Game = keyof Game,
  Options = undefined,
  CallNames extends string = string,
  CallSchemas = unknown,
  Calls = unknown,
>(
  game: GameDefinition<
    State,
    Messages,
    Data,
    Given,
    Controls,
    TaskNames,
    Tasks,
    Members,
    Options,
    CallNames,
    CallSchemas,
    Calls
  > &
    InferenceSites<Members, Given>,
): Game<
  State,
  Messages,
  Data,
  Settled<{
    controls: Controls;
    tasks: InferredTasks<TaskNames, Tasks, Members>;
    shape: WithoutPlaces<Given>;
    calls: "calls" extends Members ? InferredCalls<CallNames, CallSchemas, Calls> : Record<never, never>;
    roomOptions: RoomOptionsOf<Options>;
    roomOptionsInput: Options extends StandardSchema ? SchemaInput<Options> : undefined;
  }>
>;
export function defineGame(game: unknown): unknown {
  compileGame(game);
  return game;
}
