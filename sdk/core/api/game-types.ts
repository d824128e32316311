// What the compiler knows about a game besides its state, messages and player data. These types travel together in one
// type parameter of Game, Room, Player and Client, so that a further part needs only a further member here.

/**
 * The parts of a game's type that `defineGame` infers. A part that is left out is not checked. Name a part yourself to
 * have it checked in a helper function.
 *
 * @example
 * ```ts
 * type Types = { tasks: { harvest: [crop: string] }; controls: "generic.fire" };
 *
 * function sow(room: Room<State, Messages, unknown, Types>): void {
 *   room.schedule("harvest", { afterMs: 60_000 }, "wheat");
 * }
 * ```
 */
export interface GameTypes {
  /** The names of the game's `controls`, as a union. */
  readonly controls?: string;
  /** For each of the game's `tasks`, the values that follow the room, as a tuple. */
  readonly tasks?: object;
  /** The type of the game's `shape`. */
  readonly shape?: unknown;
  /** For each of the game's `calls`, the `input` that a client gives and the `result` that it gets. */
  readonly calls?: object;
  /** The options of a room, as the game's `roomOptions` schema makes them. */
  readonly roomOptions?: unknown;
  /** The options of a room, as a client gives them. */
  readonly roomOptionsInput?: unknown;
}

/** The default for {@link GameTypes}. It checks nothing, and fits every game in both directions. */
// biome-ignore lint/suspicious/noExplicitAny: hooks both take and give these types, so no other type fits all games
export type AnyTypes = any;

/** Whether a type is `any`, which would otherwise take both branches of a condition. */
export type IsAny<T> = 0 extends 1 & T ? true : false;

/** Keeps the compiler from inferring a type at this place. Unlike `NoInfer`, it leaves no trace in the result. */
export type Settled<T> = [T][[T] extends [unknown] ? 0 : never];

/** Whether a type of string has endless members, as `string` and `slot.${number}` have. */
export type IsOpenString<Text extends string> = Record<never, never> extends Record<Text, true> ? true : false;

/** One part of a game's types, or `Otherwise` if that part is not known. */
export type PartOf<Types, Name extends keyof GameTypes, Otherwise> =
  IsAny<Types> extends true ? Otherwise : Types extends { readonly [Key in Name]: infer Part } ? Part : Otherwise;

/** The names of a game's declared controls. */
export type ControlName<Types> = PartOf<Types, "controls", string> & string;

/**
 * What a caller may give as the name of a control or a task. A literal must be a declared name. A string that is only
 * known at run time is always allowed, because a game can define further controls with `controlDef`.
 */
export type NameArgument<Declared, Name extends string> = Declared | (IsOpenString<Name> extends true ? Name : never);

/** The values of each of a game's tasks, by the task's name. */
type TasksOf<Types> = PartOf<Types, "tasks", Record<string, unknown[]>>;

/** The names of a game's tasks. */
export type TaskName<Types> = keyof TasksOf<Types> & string;

/** The values that `room.schedule` takes for a task. */
export type TaskValues<Types, Name> = [Name] extends [TaskName<Types>]
  ? Extract<TasksOf<Types>[Name], readonly unknown[]>
  : unknown[];
