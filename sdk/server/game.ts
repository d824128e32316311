import type { Message } from "../../protocol/message.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { Player, Room } from "../core/api/room.ts";
import type { NoMessages, OwnName, ValuesOf } from "../core/messages.ts";
import type { FieldShape, Shape } from "../state/shape.ts";

/** An input that every player has. Clients bind it to a key. */
export interface ControlDeclaration {
  /** What it does, for a person. */
  readonly description: string;
  /** Its lowest value, a whole number. 0 by default. */
  readonly min?: number;
  /** Its highest value, a whole number. 1 by default. */
  readonly max?: number;
  /** True if it holds its value, like a throttle. By default it acts once each time, like a trigger. */
  readonly continuous?: boolean;
}

/** How a matchmaking queue makes its matches. */
export interface Queue {
  /** The size of each team, such as `[2, 2]`. */
  readonly teams: readonly number[];
  /** When a player has waited this long, the match starts, with bots in its free seats. Never by default. */
  readonly botsAfterMs?: number;
  /** A match that nobody has entered after this many milliseconds is forgotten. Ten minutes by default. */
  readonly expireAfterMs?: number;
}

/** What a client asks for when it connects. All of it but `address` is the client's own word. */
export interface LoginRequest {
  /** The name that it gave, cleaned as for {@link Player.name}. Empty if it gave none. */
  readonly name: string;
  /** The room that it asks for. */
  readonly room: string;
  /** Its `token` option. */
  readonly token: string | undefined;
  /** All the options of its greeting. */
  readonly options: ReadonlyMap<string, string>;
  /** Its IP address. Undefined on a local socket. */
  readonly address: string | undefined;
}

/** `true` admits and `false` refuses. An object admits with changes, or refuses with a reason that the client sees. */
export type LoginResult<Data = unknown> =
  | boolean
  | { readonly name?: string; readonly room?: string; readonly data?: Partial<Data> }
  | { readonly refuse: string };

/** For each message that clients send, a function of the room, the sender and the message's values. */
export type Handlers<State, Messages extends Declarations, Data> = {
  readonly [Name in OwnName<Messages> | "chatMSG" | "walkStep"]?: (
    room: Room<State, Messages, Data>,
    player: Player<Messages, Data>,
    ...values: ValuesOf<Messages, Name>
  ) => unknown;
};

/**
 * The rules of a game. Each call of a function that is not async is a transaction: if it throws, what it
 * has changed is undone, what it has sent is dropped, and the game goes on. While a promise from
 * `onJoin` or from a message's handler is pending, that player's later messages wait.
 */
export interface Game<State = unknown, Messages extends Declarations = NoMessages, Data = unknown> {
  /** The server's name in `olleh`. */
  readonly name: string;
  /** The game's own messages, such as `{ "dice.roll": "si" }`, and the core ones that it marks unreliable. */
  readonly messages?: Messages;
  /**
   * Makes a new room's state, given its name: plain objects, arrays, Maps and Sets, of which every player gets a copy that
   * follows each change. To load something, use an async `onCreate`.
   */
  readonly state?: (room: string) => State;
  /** For parts of the state: their types on the wire, their precision, and who may see them. */
  readonly shape?: FieldShape | { readonly [Name in keyof NoInfer<State>]?: Shape };
  /** Makes a new player's `data`, over which the `data` from `login` is then laid. */
  readonly playerData?: () => Data;
  /** The inputs, by name, such as `generic.fire`. */
  readonly controls?: Readonly<Record<string, ControlDeclaration>>;
  /** How many players a room takes. Any number by default. */
  readonly maxPlayers?: number;
  /** Ticks a second, up to 1,000. 20 by default. */
  readonly tickRate?: number;
  /**
   * A folder whose files are offered over HTTP, such as `new URL("assets", import.meta.url)`. A scene names them by relative
   * URLs. Or single files, each under its relative URL.
   */
  readonly assets?: string | URL | Readonly<Record<string, string | URL>>;
  /**
   * Further games on the same port. The rooms `chess` and `chess/anything` run the game under the key `chess`. This game's
   * `login` is asked first, and then that one's.
   */
  readonly games?: Readonly<Record<string, AnyGame>>;
  /** Matchmaking. A room that is named as a key is a queue, which sends its players on to a new room, the match. */
  readonly queues?: Readonly<Record<string, Queue>>;
  /**
   * Closes a room that has had no player for this many milliseconds, whatever tasks it has, which also deletes it from the
   * store. The time runs on while the room is unloaded or the server is down. The room `main` and rooms that the server's
   * own code has opened never expire, and a match stays for at least the limit `emptyMs`. By default no room expires.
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
  /** Brings a room's state, or the named object `named`, up from an earlier version. It changes it, or returns another. */
  // biome-ignore lint/suspicious/noExplicitAny: its type is that of a game which is gone
  readonly migrate?: (data: any, from: number, named: string | undefined) => unknown;
  /** Decides who comes in. Without it, everyone does. If it throws or returns anything else, the client is refused. */
  readonly login?: (request: LoginRequest) => LoginResult<NoInfer<Data>> | Promise<LoginResult<NoInfer<Data>>>;
  /** A room was made, or loaded from a store. Players wait for a promise. If it throws or rejects, the room is dropped and they are refused. */
  readonly onCreate?: (room: Room<State, Messages, Data>) => unknown;
  /** A player is in the room, and has been sent its scene. */
  readonly onJoin?: (room: Room<State, Messages, Data>, player: Player<Messages, Data>) => unknown;
  /** A player is no longer in the room. */
  readonly onLeave?: (room: Room<State, Messages, Data>, player: Player<Messages, Data>, reason: string) => unknown;
  /** A player's connection has broken. It stays in the room, as `away`, until `onResume` or `onLeave`. */
  readonly onDrop?: (room: Room<State, Messages, Data>, player: Player<Messages, Data>) => unknown;
  /** A player who was away is back, and has been sent what it missed. */
  readonly onResume?: (room: Room<State, Messages, Data>, player: Player<Messages, Data>) => unknown;
  /** Runs `tickRate` times a second while a player of the room is connected. `seconds` is always `1 / tickRate`. */
  readonly onTick?: (room: Room<State, Messages, Data>, seconds: number) => unknown;
  /** A player used a control that it has. The value is within the control's range. */
  readonly onControl?: (
    room: Room<State, Messages, Data>,
    player: Player<Messages, Data>,
    name: string,
    value: number,
  ) => unknown;
  /** A message came whose name is neither the catalogue's nor the game's. Without this, it is ignored. */
  readonly onUnknown?: (room: Room<State, Messages, Data>, player: Player<Messages, Data>, message: Message) => unknown;
  /** The room has left this process, and lives on in the store. Nothing that this does to it counts. */
  readonly onUnload?: (room: Room<State, Messages, Data>) => unknown;
  /** The process is short of memory. It is called for each room, at most every ten seconds. */
  readonly onLowMemory?: (room: Room<State, Messages, Data>) => unknown;
  /** What {@link Room.schedule} can run, by name. */
  readonly tasks?: Readonly<
    Record<string, (room: Room<NoInfer<State>, NoInfer<Messages>, NoInfer<Data>>, ...values: never[]) => unknown>
  >;
  /** The room has closed, and every `onLeave` has been called. */
  readonly onClose?: (room: Room<State, Messages, Data>) => unknown;
  /**
   * The handlers, found by the message's name among this object's own properties and called as its methods. A
   * `chatMSG` handler takes the place of passing chat on; {@link Player.say} does that.
   */
  readonly on?: Handlers<NoInfer<State>, NoInfer<Messages>, NoInfer<Data>>;
}

/** A game of whatever types, as in a list of several. */
// biome-ignore lint/suspicious/noExplicitAny: a game's hooks both take and give its types, so no other type covers all
export type AnyGame = Game<any, any, any>;
