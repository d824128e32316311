import type { Message } from "../../../protocol/message.ts";
import type { Declarations } from "../../../protocol/vocabulary.ts";
import type { Cancel } from "../clock.ts";
import type { InputsOf, NoMessages, SendableName } from "../messages.ts";
import type { Scene } from "./scene.ts";
import type { Thing, ThingOptions } from "./thing.ts";

/** Sends to some players. */
export interface Sender<Messages extends Declarations = NoMessages> {
  /**
   * Sends a message of the catalogue or of the game: `send("object", 7, 2, [1.5, 0, -30])`. A keyed message is also
   * stored, and whoever joins this audience later gets the newest of each key.
   *
   * Throws a `TypeError` if the values do not fit, and a `RangeError` if the message is past the size limit.
   */
  send<Name extends SendableName<Messages, "server">>(name: Name, ...values: InputsOf<Messages, Name>): void;
  /** Like `send`, for a message that need not be declared. */
  sendMessage(message: Message): void;
  /** Sends a line of chat from the game itself. Text that some clients could not take goes as several lines. */
  chat(text: string): void;
}

/** A room, a channel or a player. */
export interface Audience<Messages extends Declarations = NoMessages> extends Sender<Messages> {
  /** The keyed messages that were sent to this audience, and not to a wider one. */
  readonly scene: Scene;
  /**
   * Like `send` for a keyed message, but sends nothing if an earlier `sendIfChanged` has given this audience the same
   * message and every member still has it. A game can therefore describe a whole display in each tick.
   *
   * The members always end up with the scene that `send` would give them. The message is sent again after its transaction
   * was undone, after the room was loaded from a store, and after another message or a removal has replaced it for any
   * member. A removal itself is always sent, and so is a message to a channel that was made with `everywhere`.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the message has no key, and whatever `send` throws.
   * @example
   * ```ts
   * onTick(room) {
   *   room.sendIfChanged("hudText", 1, `${room.players.size} players`, [0.5, 0.05], 0.05);
   * }
   * ```
   */
  sendIfChanged<Name extends SendableName<Messages, "server">>(name: Name, ...values: InputsOf<Messages, Name>): void;
  /** Puts an object into this audience's scene, which then follows its fields. */
  spawn(options?: ThingOptions): Thing;
}

/** A client that has joined a room. After it has left, sending to it does nothing. */
export interface Player<Messages extends Declarations = NoMessages, Data = unknown> extends Audience<Messages> {
  /** A number from 1 that no other player of this server has had. It fits an `i`, so it can be an object's id. */
  readonly id: number;
  /** Not empty, with no control characters, and at most 64 characters. Two players can have the same one. */
  readonly name: string;
  /** The game's own data about this player. A transaction that fails takes back its changes to the plain parts. */
  data: Data;
  /** In a match, its index in `room.match.seats`. */
  readonly seat: number | undefined;
  /** True once the player has left or been kicked. */
  readonly hasLeft: boolean;
  /** True from a break of its connection until it is back or has left. What it is sent meanwhile waits for it. */
  readonly away: boolean;
  /** The bytes that it may be sent in a second. It starts as the limit `playerBudget`. */
  budget: number;
  /** Where it is, for `near` and `range`. It is read each tick, so it can be its avatar. Without one, nothing is near. */
  viewpoint: Place | undefined;
  /** The channels that the player is in. */
  readonly channels: ReadonlySet<Channel<Messages, Data>>;
  /** The value that a continuous control holds now. 0 for a control that this player does not have. */
  control(name: string): number;
  /**
   * Passes a chat line on under this player's name, as happens when a game has no `chatMSG` handler. For a channel
   * that the player is not in, or a line past 65,536 characters, it gets `error not-allowed` instead.
   */
  say(text: string, channel?: number): void;
  /** Says `bye` with a reason, and closes the connection. */
  kick(reason?: string): void;
}

/** A group of players in a room, such as a team. */
export interface Channel<Messages extends Declarations = NoMessages, Data = unknown> extends Audience<Messages> {
  /** Its number in `chatMSG`, from 1 to 65535. */
  readonly id: number;
  /** The name that `room.channel` was given. */
  readonly name: string;
  /** Its members. */
  readonly players: ReadonlySet<Player<Messages, Data>>;
  /**
   * Everyone here but these players: `except(player).send(...)`. A keyed message is still stored for all, so this
   * keeps no secret from a player who joins again.
   */
  except(...players: Player<Messages, Data>[]): Sender<Messages>;
  /** Adds a player, who gets the channel's scene. */
  add(player: Player<Messages, Data>): void;
  /** Removes a player, from whose scene the channel's things disappear. */
  remove(player: Player<Messages, Data>): void;
  /** Removes every member and frees the name. */
  close(): void;
}

/** Who plays in a room that a queue has made. */
export interface Match {
  /** The queue's key. */
  readonly queue: string;
  /** One for each place in each team. */
  readonly seats: readonly Seat[];
}

/** A place in a {@link Match}. */
export interface Seat {
  /** Its team's index in the queue's `teams`. */
  readonly team: number;
  /** Its player's name, or an empty one for a bot. */
  readonly name: string;
  /** Whether the game has to play it. */
  readonly isBot: boolean;
}

/** When a task runs. */
export interface Schedule {
  /** Milliseconds until its first run. `everyMs` by default. */
  readonly afterMs?: number;
  /** Milliseconds from each run to the next. Without it, it runs once. */
  readonly everyMs?: number;
  /** It takes the place of any other task with this id. A new one by default. */
  readonly id?: string;
}

/** One instance of a game, with its own state, scene and players. */
export interface Room<State = unknown, Messages extends Declarations = NoMessages, Data = unknown>
  extends Audience<Messages> {
  /** The name from the URL. The default room is `main`. */
  readonly name: string;
  /** What the game's `state` function made. Players get each change. A value that they could not get throws a `TypeError`. */
  readonly state: State;
  /** True if it has come from a store. Its players are then already there in `onCreate`, and away. */
  readonly wasLoaded: boolean;
  /** Undefined unless a queue has made this room. */
  readonly match: Match | undefined;
  /** The players, in the order in which they joined. */
  readonly players: ReadonlySet<Player<Messages, Data>>;
  /**
   * Everyone here but these players: `except(player).send(...)`. A keyed message is still stored for all, so this
   * keeps no secret from a player who joins again.
   */
  except(...players: Player<Messages, Data>[]): Sender<Messages>;
  /**
   * The channel with this name, which is made on first use. With `everywhere`, what is sent to it also reaches the channels
   * that the game's other rooms have made so, on any node.
   */
  channel(name: string, options?: { readonly everywhere?: boolean }): Channel<Messages, Data>;
  /** Milliseconds since 1970. Use it in place of `Date.now`, so that tests control it. */
  now(): number;
  /** Runs a task once, unless it is cancelled or the room closes first. */
  after(milliseconds: number, task: () => unknown): Cancel;
  /** Runs a task again and again, until it is cancelled or the room closes. */
  every(milliseconds: number, task: () => unknown): Cancel;
  /** Takes a thing out of the scene, whichever audience spawned it. */
  despawn(thing: Thing): void;
  /**
   * Each tick, visits the next entries of a large collection for at most about `budgetMs`, round and round, until it is
   * cancelled. No entry is visited twice in a tick.
   */
  sweep<Value, Key = number>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel;
  /** Runs a part of a transaction that can fail alone: if it throws, all that it did is undone first. It cannot be async. */
  atomically<T>(task: () => T): T;
  /**
   * Runs a transaction, for async code and for code outside the game. It resolves when its changes are durable. The task
   * cannot be async, and can be run more than once. It rejects if the room leaves this process first.
   */
  transaction<T>(task: () => T): Promise<T>;
  /**
   * Plain data that all of the game's rooms share, and that a store keeps. `make` gives it if there is none. It can be used
   * only in the transaction that has asked for it, which is undone and run again if another node has it.
   */
  named<T extends object>(name: string, make: () => T): T;
  /** Undefined if there is none. */
  named<T extends object>(name: string): T | undefined;
  /** Deletes a named object. */
  deleteNamed(name: string): void;
  /** Runs one of the game's `tasks` later, with these plain values. Unlike a timer, it is stored. Returns its id. */
  schedule(task: string, when: Schedule, ...values: unknown[]): string;
  /** Cancels a task, and tells whether there was one. */
  unschedule(id: string): boolean;
  /** Says `bye` to every player and forgets the room, in a store too. A later player gets a new one of the same name. */
  close(reason?: string): void;
}

/** A place: `[x, y, z]`, `{ x, y, z }`, or something whose `position` is one of those. A missing number is 0. */
export type Place =
  readonly number[] | { readonly x?: number; readonly y?: number; readonly z?: number } | { readonly position: Place };

/** What a sweep can go through. It can change meanwhile. */
export type Sweepable<Value, Key> = ReadonlyMap<Key, Value> | ReadonlySet<Value> | readonly Value[];
