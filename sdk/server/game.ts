// The definition of a game, as its author writes it. compile-game.ts checks it, and converts it for the server.

import type { Message } from "../../protocol/message.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { AnyTypes, ControlName, GameTypes, PartOf, TaskName } from "../core/api/game-types.ts";
import type { Player, Room } from "../core/api/room.ts";
import type { CallInput, CallResult, OwnCallName } from "../core/call-types.ts";
import type { NoMessages, OwnNameFrom, ValuesOf } from "../core/messages.ts";
import type { StandardSchema } from "../core/standard-schema.ts";
import type { FieldShape, Shape } from "../state/shape.ts";
import type { Candidate, LoginRequest, LoginResult } from "./admission/login-types.ts";
import type { Queue } from "./matchmaking/queue.ts";

/** An input that every player has. Clients bind it to a key. */
export interface ControlDeclaration {
  /** What the control does, in words for the player. */
  readonly description: string;
  /** The control's lowest value, a whole number. 0 by default. */
  readonly min?: number;
  /** The control's highest value, a whole number. 1 by default. */
  readonly max?: number;
  /**
   * True if the control keeps its value, like a throttle. By default it acts once each time it is sent, like a trigger.
   */
  readonly continuous?: boolean;
}

/** Says which code has failed, for {@link Game.onError}. */
export interface Failure {
  /** `"timer"` is a function of `room.after` or `room.every`, and `"task"` is one of the game's `tasks`. */
  readonly what: "onTick" | "timer" | "task" | "sweep";
  /** The task's name, if `what` is `"task"`. */
  readonly task?: string;
  /**
   * How often this code has failed, this time included. Runs that succeed in between do not reset the count. It starts
   * again when the code has not failed for three seconds, nor in its last two runs.
   */
  readonly count: number;
}

/** For each message that clients send, a function of the room, the sender and the message's values. */
export type Handlers<State, Messages extends Declarations, Data, Types extends GameTypes = AnyTypes> = {
  readonly [Name in OwnNameFrom<Messages, "client"> | "chatMSG" | "walkStep"]?: (
    room: Room<State, Messages, Data, Types>,
    player: Player<Messages, Data, Types>,
    ...values: ValuesOf<Messages, Name>
  ) => unknown;
};

/** Something that a client can ask a game to do, with `client.call`. */
export interface CallDeclaration<
  State = unknown,
  Messages extends Declarations = NoMessages,
  Data = unknown,
  Types extends GameTypes = AnyTypes,
  Input = unknown,
> {
  /** What the call does, in words for people. `describe` returns it. */
  readonly description?: string;
  /** Checks the input. Without a schema, `run` gets whatever JSON the client has sent. */
  readonly input?: StandardSchema<unknown, Input>;
  /**
   * Does the work, and returns the result, which must be plain JSON. It is a transaction unless it is async. Throw a
   * `Refusal` to undo it and to tell the caller why.
   */
  run(room: Room<State, Messages, Data, Types>, player: Player<Messages, Data, Types>, input: Input): unknown;
}

/** Keeps a call's inferred types in its game, so that `defineGame({ ...game })` infers them again. */
type TypedCall<Input, Result> = { readonly "~types"?: { readonly input: Input; readonly result: Result } };

/** Any class, whatever its constructor takes. */
type Class = abstract new (...values: never) => object;

/**
 * The rules of a game. Each call of a hook or handler that is not async is a transaction: if it throws, its changes are
 * undone, its messages are dropped, and the game goes on. `login` and `onUnload` are the exceptions, and are never
 * transactions. While a promise from `onJoin` or from a message's handler is pending, that player's later messages
 * wait.
 */
export interface Game<
  State = unknown,
  Messages extends Declarations = NoMessages,
  Data = unknown,
  Types extends GameTypes = AnyTypes,
> {
  /** Exists only for the compiler, which reads a game's inferred types from it. */
  readonly "~types"?: Types;
  /** The game's name. Clients get it in the server's greeting, and a store knows the game by it. */
  readonly name: string;
  /**
   * The game's own messages, such as `{ "dice.roll": "si" }`, and any core messages that the game marks as unreliable.
   * A declaration can also give a `schema` in place of the signature, and a `direction`.
   */
  readonly messages?: Messages;
  /**
   * Makes a new room's state, given the room's name. A state consists of plain objects, arrays, Maps and Sets, and
   * every player gets a copy that follows each change. This cannot be async. To load something, use an async
   * `onCreate`.
   */
  readonly state?: (room: string) => State;
  /** Declares, for parts of the state, their types on the wire, their precision, and who may see them. */
  readonly shape?: PartOf<Types, "shape", FieldShape | { readonly [Name in keyof NoInfer<State>]?: Shape }>;
  /**
   * The game's own classes whose instances a store keeps, and a failed transaction restores in `player.data`. A class
   * that every result of `state` contains need not be listed. An array stores each class under its own name. An object
   * stores it under its key, which stays the same when the class is renamed or minified.
   *
   * @example
   * ```ts
   * class Ship {
   *   fuel = 10;
   * }
   * defineGame({ name: "fleet", classes: [Ship], state: () => ({ ships: [] as Ship[] }) });
   * ```
   */
  readonly classes?: readonly Class[] | Readonly<Record<string, Class>>;
  /** Makes a new player's `data`. The fields of the `data` that `login` returns are then copied over it. */
  readonly playerData?: () => Data;
  /** The inputs, by name, such as `generic.fire`. */
  readonly controls?: Readonly<Record<ControlName<Types>, ControlDeclaration>>;
  /** How many players a room takes, unless the game sets `room.maxPlayers`. Any number by default. */
  readonly maxPlayers?: number;
  /**
   * How many players one account can have in a room: a whole number from 1, or Infinity. 1 by default. An account that
   * has this many takes one of them over when it comes again, and prefers one that is away.
   */
  readonly playersPerAccount?: number;
  /**
   * A Standard Schema for the options with which a client creates a room. Its result, which must be JSON, becomes
   * `room.options`. Without it, a client that gives options is refused.
   */
  readonly roomOptions?: StandardSchema<
    PartOf<Types, "roomOptionsInput", unknown>,
    PartOf<Types, "roomOptions", unknown>
  >;
  /** Ticks a second, up to 1,000. 20 by default. */
  readonly tickRate?: number;
  /**
   * Files to serve over HTTP, which a scene names by relative URLs. Give a folder, such as
   * `new URL("assets", import.meta.url)`, or an object that maps each relative URL to a file.
   */
  readonly assets?: string | URL | Readonly<Record<string, string | URL>>;
  /**
   * Further games on the same port. The rooms `chess` and `chess/anything` run the game under the key `chess`. The
   * outer game's `login` is asked first, and then the inner game's.
   */
  readonly games?: Readonly<Record<string, AnyGame>>;
  /**
   * Makes this game use the outer game's named objects when it runs in that game's `games`. The outer game's `version`,
   * `migrate` and `classes` then apply to them. By default, and when it is served alone, a game has its own.
   *
   * @example
   * ```ts
   * const chess = defineGame({ name: "chess", sharesNamed: true });
   * defineGame({ name: "hall", games: { chess } });
   * ```
   */
  readonly sharesNamed?: boolean;
  /**
   * The matchmaking queues. A room whose name is one of these keys is a queue. It groups its players, and sends each
   * group to a new room, the match.
   */
  readonly queues?: Readonly<Record<string, Queue<NoInfer<Data>>>>;
  /**
   * Closes a room that has had no player for this many milliseconds, even if it has scheduled tasks. Closing also
   * deletes the room from the store. The time keeps running while the room is unloaded or the server is down. The room
   * `main` and rooms that the server's own code has opened never expire, and a match stays for at least the limit
   * `emptyMs`. By default no room expires.
   *
   * @example
   * ```ts
   * // Anyone can make up a room's name, so this game keeps no room that has been empty for half a minute.
   * defineGame({ name: "duel", expireAfterMs: 30_000 });
   * ```
   */
  readonly expireAfterMs?: number;
  /** The version of what the game stores, a whole number. 0 by default. */
  readonly version?: number;
  /**
   * Upgrades stored data from the earlier version `from`. `data` is a room's state if `named` is undefined, and
   * otherwise the named object with that name. Either change it in place, or return a replacement.
   */
  // biome-ignore lint/suspicious/noExplicitAny: the data has the type of an earlier version of the game
  readonly migrate?: (data: any, from: number, named: string | undefined) => unknown;
  /**
   * Decides who may join. Without it, everyone may. If it throws, or returns anything but a {@link LoginResult}, the
   * client is refused.
   */
  readonly login?: (request: LoginRequest) => LoginResult<NoInfer<Data>> | Promise<LoginResult<NoInfer<Data>>>;
  /**
   * Decides whether a client that has logged in may enter a room as a new player, before it is sent anything. It is a
   * transaction, so it can read named objects, and cannot be async. `false`, `{ refuse }` and a thrown `Refusal` all refuse
   * the client and undo the transaction. A client that resumes or takes over a player is not asked about.
   *
   * @example
   * ```ts
   * defineGame({
   *   name: "club",
   *   admit: (room, { account }) => (room.named(`banned/${account}`) ? { refuse: "You are banned" } : true),
   * });
   * ```
   */
  readonly admit?: (
    room: Room<State, Messages, Data, Types>,
    candidate: Candidate<NoInfer<Data>>,
  ) => boolean | { readonly refuse: string };
  /**
   * Called when a room is made, or loaded from a store. If it returns a promise, the players wait for that. If it
   * throws or rejects, the room is dropped and the players are refused.
   */
  readonly onCreate?: (room: Room<State, Messages, Data, Types>) => unknown;
  /** Called when a player has joined the room and has been sent its scene. */
  readonly onJoin?: (room: Room<State, Messages, Data, Types>, player: Player<Messages, Data, Types>) => unknown;
  /** Called when a player has left the room, and its async hooks and handlers have finished. */
  readonly onLeave?: (
    room: Room<State, Messages, Data, Types>,
    player: Player<Messages, Data, Types>,
    reason: string,
  ) => unknown;
  /**
   * Called when a player's connection breaks. The player stays in the room, as `away`, until `onResume` or `onLeave`.
   */
  readonly onDrop?: (room: Room<State, Messages, Data, Types>, player: Player<Messages, Data, Types>) => unknown;
  /** Called when a player who was away is back, and has been sent the messages that it missed. */
  readonly onResume?: (room: Room<State, Messages, Data, Types>, player: Player<Messages, Data, Types>) => unknown;
  /**
   * Called when a new client has taken over a player, and has been sent its scene. That client has got none of the earlier
   * messages, so send again here whatever is neither in the state nor in the scene. `onResume` comes first if the player
   * was away.
   */
  readonly onTakeover?: (room: Room<State, Messages, Data, Types>, player: Player<Messages, Data, Types>) => unknown;
  /** Runs `tickRate` times a second while a player of the room is connected. `seconds` is always `1 / tickRate`. */
  readonly onTick?: (room: Room<State, Messages, Data, Types>, seconds: number) => unknown;
  /**
   * Called each time that `onTick`, a timer, a task or a sweep has thrown or rejected. The failed transaction has been
   * undone, so the next run may well fail too. This hook is a transaction of its own, and can repair the state or close
   * the room. It is not called for a message's handler, which a client could make fail at will.
   *
   * @example
   * ```ts
   * defineGame({
   *   name: "race",
   *   onError(room, _error, { count }) {
   *     if (count >= 100) room.close("the race has broken down");
   *   },
   * });
   * ```
   */
  readonly onError?: (room: Room<State, Messages, Data, Types>, error: unknown, failure: Failure) => unknown;
  /**
   * Called when a player uses one of its controls. The value is within the control's range. A game that has `controls`
   * and defines further ones with `controlDef` declares this parameter as `name: string`.
   */
  readonly onControl?: (
    room: Room<State, Messages, Data, Types>,
    player: Player<Messages, Data, Types>,
    name: ControlName<Types>,
    value: number,
  ) => unknown;
  /**
   * Called for a message that is neither a core message nor declared by the game. Without this hook, such a message is
   * ignored.
   */
  readonly onUnknown?: (
    room: Room<State, Messages, Data, Types>,
    player: Player<Messages, Data, Types>,
    message: Message,
  ) => unknown;
  /**
   * Called when the room has been unloaded from this process, and remains in the store. Changes made here are not
   * stored.
   */
  readonly onUnload?: (room: Room<State, Messages, Data, Types>) => unknown;
  /** Called for each room when the process is short of memory, at most every ten seconds. */
  readonly onLowMemory?: (room: Room<State, Messages, Data, Types>) => unknown;
  /** The functions that {@link Room.schedule} can run, by name. */
  readonly tasks?: Readonly<
    Record<
      TaskName<Types>,
      (room: Room<NoInfer<State>, NoInfer<Messages>, NoInfer<Data>, Types>, ...values: never[]) => unknown
    >
  >;
  /** Called once when the room has closed, after `onLeave` has finished for each of its players. */
  readonly onClose?: (room: Room<State, Messages, Data, Types>) => unknown;
  /**
   * The message handlers. Each is an own method of this object, and is named after its message. Chat is passed on to
   * the other players unless there is a `chatMSG` handler, which can do that itself with {@link Player.say}.
   */
  readonly on?: Handlers<NoInfer<State>, NoInfer<Messages>, NoInfer<Data>, Types>;
  /**
   * What clients can ask of the game with `client.call`, by name. Each name has a dot in it.
   *
   * @example
   * ```ts
   * defineGame({
   *   name: "shop",
   *   state: () => ({ stock: 3 }),
   *   calls: {
   *     "shop.buy": {
   *       run(room) {
   *         if (room.state.stock === 0) throw new Refusal("sold-out", "Come back tomorrow");
   *         return { left: --room.state.stock };
   *       },
   *     },
   *   },
   * });
   * ```
   */
  readonly calls?: {
    readonly [Name in OwnCallName<Types>]: CallDeclaration<NoInfer<State>, NoInfer<Messages>, NoInfer<Data>, Types> &
      TypedCall<CallInput<Types, Name>, CallResult<Types, Name>>;
  };
}

/** A game of whatever types, as in a list of several. */
// biome-ignore lint/suspicious/noExplicitAny: a game's hooks both take and give its types, so no other type covers all
export type AnyGame = Game<any, any, any>;
