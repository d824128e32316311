// The types that a game's code sees: rooms, players and channels. The classes in server/ implement them (LiveRoom,
// LivePlayer and LiveChannel). They are in core/ so that lower layers can name them too.

import type { Message } from "../../../protocol/message.ts";
import type { Declarations } from "../../../protocol/vocabulary.ts";
import type { Cancel } from "../clock.ts";
import type { InputsOf, NoMessages, SendableName } from "../messages.ts";
import type { AnyTypes, ControlName, GameTypes, NameArgument, PartOf, TaskName, TaskValues } from "./game-types.ts";
import type { Listing } from "./lobby.ts";
import type { ListNamedOptions, NamedPage } from "./named.ts";
import type { Scene } from "./scene.ts";
import type { Thing, ThingOptions } from "./thing.ts";

/** Sends messages to a group of players. */
export interface Sender<Messages extends Declarations = NoMessages> {
  /**
   * Sends a core message, or one that the game has declared. A keyed message, which describes one part of the scene
   * such as an object's position, is also stored. A player who joins this audience later gets the newest message for
   * each part.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the name is unknown or the values do not fit, and a
   * `RangeError` with the code `too-large` if the message is past the size limit.
   *
   * @example
   * ```ts
   * room.send("object", 7, 2, [1.5, 0, -30]); // puts object 7, with mesh 2, at that position
   * ```
   */
  send<Name extends SendableName<Messages, "server">>(name: Name, ...values: InputsOf<Messages, Name>): void;
  /** Like `send`, for a message that need not be declared. */
  sendMessage(message: Message): void;
  /** Sends a line of chat from the game itself. Text that is too long for some clients is split into several lines. */
  chat(text: string): void;
}

/** Something that messages can be sent to, and that has its own part of the scene: a room, a channel or a player. */
export interface Audience<Messages extends Declarations = NoMessages> extends Sender<Messages> {
  /** The keyed messages that were sent to this audience, and not to a wider one. */
  readonly scene: Scene;
  /**
   * Like `send` for a keyed message, but sends nothing if an earlier `sendIfChanged` has given this audience the same
   * message and every member still has it. A game can therefore describe a whole display in each tick.
   *
   * The members always end up with the scene that `send` would give them. So an unchanged message is still sent if the
   * transaction that last sent it was undone, if the room has since been loaded from a store, or if another message or
   * a removal has replaced it for any member. A removal itself is always sent, and so is a message to a channel that
   * was made with `everywhere`.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the message has no key, and whatever `send` throws.
   * @example
   * ```ts
   * // In each tick:
   * room.sendIfChanged("hudText", 1, `${room.players.size} players`, [0.5, 0.05], 0.05);
   * ```
   */
  sendIfChanged<Name extends SendableName<Messages, "server">>(name: Name, ...values: InputsOf<Messages, Name>): void;
  /**
   * Adds an object to this audience's scene. When the game changes the returned thing's fields, the players get the
   * changes.
   *
   * @example
   * ```ts
   * const ball = room.spawn({ mesh: 1, position: [0, 2, -10] });
   * ball.position.y += 1;
   * ```
   */
  spawn(options?: ThingOptions): Thing;
}

/** A client that has joined a room. After the player has left, sending to it does nothing. */
export interface Player<Messages extends Declarations = NoMessages, Data = unknown, Types extends GameTypes = AnyTypes>
  extends Audience<Messages> {
  /**
   * A number from 1 that no other player of this server has had. It fits in an int32, so it can also be an object's id.
   */
  readonly id: number;
  /** The player's name. It has 1 to 64 characters and no control characters. Two players can have the same name. */
  readonly name: string;
  /** The account that the game's `login` has named, or undefined if it has named none. */
  readonly account: string | undefined;
  /**
   * The game's own data about this player. If a transaction fails, its changes to the plain data in here are undone.
   */
  data: Data;
  /** The player's index in `room.match.seats`, or undefined if the room is not a match. */
  readonly seat: number | undefined;
  /** True once the player has left or been kicked. */
  readonly hasLeft: boolean;
  /**
   * True from the moment the player's connection breaks until the player is back or has left. Messages sent meanwhile
   * are kept.
   */
  readonly away: boolean;
  /** How many bytes a second the player may be sent. It starts as the limit `playerBudget`. */
  budget: number;
  /**
   * Where the player is, for a shape's `near` and a thing's `range`. It is read each tick, so it can be a moving object
   * such as the player's avatar. Without a viewpoint, nothing is near the player.
   */
  viewpoint: Place | undefined;
  /** The channels that the player is in. */
  readonly channels: ReadonlySet<Channel<Messages, Data, Types>>;
  /**
   * Returns the current value of a continuous control, or 0 for a control that this player does not have. If the game
   * has `controls`, a literal name must be one of them. Name a control from `controlDef` by a value of type `string`.
   */
  control<Name extends string>(name: NameArgument<ControlName<Types>, Name>): number;
  /**
   * Sends a line of chat in this player's name, as the server does by itself when a game has no `chatMSG` handler. If
   * the player is not in the channel, or the line has over 65,536 characters, the player gets `error not-allowed`
   * instead.
   */
  say(text: string, channel?: number): void;
  /** Sends the player the last changes, says `bye` with a reason, and closes. It is final even for an away player. */
  kick(reason?: string): void;
}

/** A group of players in a room, such as a team. */
export interface Channel<Messages extends Declarations = NoMessages, Data = unknown, Types extends GameTypes = AnyTypes>
  extends Audience<Messages> {
  /** The channel's number in `chatMSG`, from 1 to 65535. */
  readonly id: number;
  /** The name that `room.channel` was given. */
  readonly name: string;
  /** The channel's members. */
  readonly players: ReadonlySet<Player<Messages, Data, Types>>;
  /**
   * Returns a sender for all members but these. A keyed message is still stored for everyone, so this does not hide it
   * from a player who joins later or joins again.
   */
  except(...players: Player<Messages, Data, Types>[]): Sender<Messages>;
  /**
   * Adds a player, who is sent the channel's scene.
   *
   * @throws A `TypeError` if the player is of another room, or the channel is closed.
   */
  add(player: Player<Messages, Data, Types>): void;
  /** Removes a player. The channel's things disappear from that player's scene. */
  remove(player: Player<Messages, Data, Types>): void;
  /** Removes every member and frees the name. */
  close(): void;
}

/** Who plays in a room that a queue has made. */
export interface Match {
  /** The name of the matchmaking queue that made the match, as in the game's `queues`. */
  readonly queue: string;
  /** What the queue's `group` has returned for the match's players. */
  readonly group?: string | undefined;
  /** One seat for each place in each team. */
  readonly seats: readonly Seat[];
}

/** A place in a {@link Match}. */
export interface Seat {
  /** The index of the seat's team in the queue's `teams`. */
  readonly team: number;
  /** The name of the seat's player. It is empty for a bot. */
  readonly name: string;
  /** True if no player has this seat, so that the game has to play it. */
  readonly isBot: boolean;
}

/** When a task runs. */
export interface Schedule {
  /** Milliseconds until the first run. The default is `everyMs`. */
  readonly afterMs?: number;
  /** Milliseconds from each run to the next. Without this, the task runs once. */
  readonly everyMs?: number;
  /** The task's id. The task replaces any scheduled task that has the same id. By default it gets a new id. */
  readonly id?: string;
}

/** One instance of a game, with its own state, scene and players. */
export interface Room<
  State = unknown,
  Messages extends Declarations = NoMessages,
  Data = unknown,
  Types extends GameTypes = AnyTypes,
> extends Audience<Messages> {
  /** The room's name, as in the URL. The default room is `main`. */
  readonly name: string;
  /**
   * The object that the game's `state` function made. Change it in place, and the players get each change. Storing a
   * value that cannot be sent, such as a function, throws a `TypeError` with the code `invalid-data`.
   */
  readonly state: State;
  /**
   * True if the room was loaded from a store. Its earlier players are then already present in `onCreate`, and are
   * `away`.
   */
  readonly wasLoaded: boolean;
  /** The room's seats if a matchmaking queue made it, and otherwise undefined. */
  readonly match: Match | undefined;
  /**
   * What the game's `roomOptions` schema has made of the options of the client that created the room. It is undefined in a
   * room that `connect` has created, and if the client gave no options and the schema has no defaults. It cannot be changed.
   */
  readonly options: PartOf<Types, "roomOptions", AnyTypes> | undefined;
  /**
   * What clients see of this room in the list of rooms, as JSON of up to 2,048 characters. While it is undefined, the room
   * is not in the list. It starts as `{}` in a room that the server has named for a client, and otherwise as undefined.
   * The object is frozen, so assign a new one to change it.
   *
   * @example
   * ```ts
   * room.listing = { ...room.listing, phase: "playing" };
   * ```
   */
  listing: Listing | undefined;
  /** While this is true, the room takes no new players. Those that it has can still resume, and be taken over. */
  locked: boolean;
  /** How many players the room takes. It starts as the game's `maxPlayers`. Lowering it removes nobody. */
  maxPlayers: number;
  /** The code that admits a player if the room is private, and otherwise undefined. A private room is never listed. */
  readonly invitation: string | undefined;
  /** The players, in the order in which they joined. */
  readonly players: ReadonlySet<Player<Messages, Data, Types>>;
  /**
   * Returns a sender for all players but these. A keyed message is still stored for everyone, so this does not hide it
   * from a player who joins later or joins again.
   *
   * @example
   * ```ts
   * room.except(player).chat(`${player.name} has joined`);
   * ```
   */
  except(...players: Player<Messages, Data, Types>[]): Sender<Messages>;
  /**
   * Returns the channel with this name, and makes it on first use. With `everywhere`, what is sent to it also reaches
   * the `everywhere` channels of that name in the game's other rooms, on any node.
   *
   * @example
   * ```ts
   * room.channel("red").add(player);
   * room.channel("red").chat("Welcome to the red team");
   * ```
   */
  channel(name: string, options?: { readonly everywhere?: boolean }): Channel<Messages, Data, Types>;
  /** Milliseconds since 1970. Use it in place of `Date.now`, so that tests control it. */
  now(): number;
  /** Runs a function once after a delay, unless the timer is cancelled or the room closes first. */
  after(milliseconds: number, task: () => unknown): Cancel;
  /** Runs a function at a fixed interval, until the timer is cancelled or the room closes. */
  every(milliseconds: number, task: () => unknown): Cancel;
  /** Removes a thing from the scene, whichever audience spawned it. */
  despawn(thing: Thing): void;
  /**
   * Spreads work on a large collection over many ticks. Each tick, it visits the next entries for up to about
   * `budgetMs`. At the end it starts again, until it is cancelled. No entry is visited twice in one tick.
   *
   * @example
   * ```ts
   * room.sweep(room.state.trees, 2, (tree) => {
   *   tree.height += 0.01;
   * });
   * ```
   */
  sweep<Value, Key = number>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel;
  /**
   * Runs a part of a transaction that can fail alone. If the task throws, its own changes are undone and the error is
   * thrown on, so that the caller can catch it and continue. The task cannot be async.
   */
  atomically<T>(task: () => T): T;
  /**
   * Runs a task as a transaction, for async code and for code outside the game's hooks. Resolves when the changes are
   * durable. The task cannot be async, and can be run more than once.
   *
   * @throws What the task throws, after undoing its changes. An error with the code `room-gone` if the room leaves this
   * process before the commit. A `TypeError` with the code `invalid-call` inside another transaction.
   *
   * @example
   * ```ts
   * const price = await fetchPrice();
   * await room.transaction(() => {
   *   room.state.price = price;
   * });
   * ```
   */
  transaction<T>(task: () => T): Promise<T>;
  /**
   * Returns a named object: plain data that all of the game's rooms share, and that a store keeps. `make` creates it if
   * it does not exist. Use the object only in the transaction that asked for it. If another node of a cluster has the
   * object, that transaction is undone and run again.
   *
   * @example
   * ```ts
   * room.named("totals", () => ({ games: 0 })).games++;
   * ```
   */
  named<T extends object>(name: string, make: () => T): T;
  /** Returns a named object, or undefined if it does not exist. */
  named<T extends object>(name: string): T | undefined;
  /** Deletes a named object. */
  deleteNamed(name: string): void;
  /**
   * Resolves to one page of named objects, in the order of their names. The values are copies, and no object is taken
   * from another node. The page shows every transaction that has finished in this process or is durable.
   *
   * @throws Rejects with the code `invalid-argument` for a bad option, `closed` or `store-unavailable` if the server
   * stops or loses its store, or with what the game's `migrate` throws.
   *
   * @example
   * ```ts
   * const { items } = await room.listNamed<{ coins: number }>({ prefix: "account/", limit: 10 });
   * room.chat(items.map(({ name, value }) => `${name} has ${value.coins}`).join(", "));
   * ```
   */
  listNamed<T extends object>(options?: ListNamedOptions): Promise<NamedPage<T>>;
  /**
   * Runs one of the game's `tasks` later, with these plain values, and returns the task's id. Unlike a timer, a
   * scheduled task is stored, and so survives a restart.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the game has no such task.
   *
   * @example
   * ```ts
   * room.schedule("payRent", { everyMs: 60_000, id: "rent" }, 5);
   * ```
   */
  schedule<Name extends string>(
    task: NameArgument<TaskName<Types>, Name>,
    when: Schedule,
    ...values: TaskValues<Types, Name>
  ): string;
  /** Cancels a scheduled task. Returns false if there was none with this id. */
  unschedule(id: string): boolean;
  /**
   * Says `bye` to every player and deletes the room, also from the store. A later player gets a new room of the same
   * name.
   */
  close(reason?: string): void;
}

/** A place: `[x, y, z]`, `{ x, y, z }`, or something whose `position` is one of those. A missing number is 0. */
export type Place =
  readonly number[] | { readonly x?: number; readonly y?: number; readonly z?: number } | { readonly position: Place };

/** A collection that {@link Room.sweep} can visit. It may change while the sweep runs. */
export type Sweepable<Value, Key> = ReadonlyMap<Key, Value> | ReadonlySet<Value> | readonly Value[];
