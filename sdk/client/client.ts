// The public types of the client. LiveClient implements them, and `connect` makes one.

import type { Encoding } from "../../protocol/codec.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { WireError } from "../../protocol/wire-error.ts";
import type { AnyTypes, ControlName, GameTypes, NameArgument, PartOf } from "../core/api/game-types.ts";
import type { Scene } from "../core/api/scene.ts";
import type { CallInput, CallName, CallResult } from "../core/call-types.ts";
import type { Cancel } from "../core/clock.ts";
import type { ClientLimits } from "../core/limits.ts";
import type { ClientEventName, InputsOf, NoMessages, SendableName, ValuesOf, WireValuesOf } from "../core/messages.ts";
import type { TlsTrust } from "../core/url.ts";
import type { Divergence } from "../state/compare.ts";
import type { StateChange } from "../state/replica/changes.ts";
import type { ChangeAt, CheckedPattern } from "../state/replica/pattern-types.ts";
import type { Replicated } from "../state/replica/replicated.ts";
import type { ClientEnding } from "./ending.ts";
import type { SessionStorage } from "./saved-session.ts";

/** The message declarations of a game, given the game's type. */
export type MessagesOf<TheGame> = Extract<TheGame["messages" & keyof TheGame], Declarations>;

/** The type of a game's state on the server, given the game's type. */
export type StateOf<TheGame> = TheGame extends { readonly state?: (room: string) => infer State } ? State : unknown;

/** The further types that `defineGame` has inferred, given the game's type. */
export type TypesOf<TheGame> = TheGame extends { readonly "~types"?: infer Types extends GameTypes }
  ? unknown extends TheGame["~types"]
    ? AnyTypes
    : Types
  : AnyTypes;

/**
 * The type of a game's client, given the game's type. `ClientOf<typeof game>["state"]` is the state as players get it.
 */
export type ClientOf<TheGame> = Client<StateOf<TheGame>, MessagesOf<TheGame>, TypesOf<TheGame>>;

/** Lets a caller stop waiting. */
export interface Abortable {
  /** When the signal aborts, the wait rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** Options of {@link Client.call}. Neither of them stops a call that has been sent: they only end the wait for it. */
export interface CallOptions extends Abortable {
  /** Milliseconds to wait for the answer, or Infinity. The default is the limit `callMs`, which is 30,000. */
  timeoutMs?: number;
}

/** The arguments of a call after its name. The input can be left out if its schema allows that. */
type CallArguments<Input> = undefined extends Input
  ? [input?: Input, options?: CallOptions]
  : [input: Input, options?: CallOptions];

/** What a client tells the server in its greeting, and how it connects. */
export interface JoinOptions {
  /** The player's name. The server can change it. */
  name?: string;
  /** The room to join. It overrides the room in the URL. */
  room?: string;
  /**
   * A credential for the game's `login`. A function is called before each attempt to connect, so that a token which
   * expires can be renewed. If it fails during a reconnect, the client tries again later.
   */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  /** Further `key=value` options for the greeting. */
  options?: Readonly<Record<string, string>> | ReadonlyMap<string, string>;
  /**
   * The encoding for a `ws` or `wss` URL, which is text by default. The other schemes name their encoding themselves.
   */
  encoding?: Encoding;
  /**
   * By default the client connects again after its connection breaks, as the same player if the server allows it. With
   * false, a broken connection ends the client.
   */
  resume?: boolean;
  /** Changes to the default limits. */
  limits?: Partial<ClientLimits>;
  /** Aborting the signal stops the connecting, or closes the client if it has already connected. */
  signal?: AbortSignal;
}

/** Options of `connect`. */
export interface ConnectOptions<Messages extends Declarations = NoMessages> extends JoinOptions {
  /** The game's own messages, as in its definition. They give `send` and `on` their types. */
  messages?: Messages;
  /** Which certificates to trust over TLS. It has no effect in a browser, which decides that by itself. */
  tls?: TlsTrust;
  /**
   * Saves the session, so that the same call after a reload of the page gets the same player. With `true` it is saved in
   * the tab's `sessionStorage`.
   */
  keepSession?: boolean | SessionStorage;
}

/**
 * The client's player, as the server's greeting describes it. A server that is not made with this SDK can leave any of
 * these fields undefined.
 */
export interface ClientPlayer {
  /** The same as `player.id` on the server. It changes if the client comes back as a new player. */
  readonly id: number | undefined;
  /** The name that the server has given the player. */
  readonly name: string | undefined;
  /** The room that the player is in. */
  readonly room: string | undefined;
  /** The code with which others can join the room. It is present only if the room is private. */
  readonly invitation?: string;
}

/**
 * A connection to a server, which `connect` makes. Listeners that are added straight after `await connect(...)` miss
 * nothing. An error that a listener throws becomes an uncaught exception, and the other listeners still run.
 *
 * @example
 * ```ts
 * const client = await connect("zstar://127.0.0.1:7777/", { name: "ada" });
 * client.on("chatMSG", (text) => console.log(text));
 * client.chat("hello");
 * await client.ping(); // the server has now handled the chat
 * await client.close();
 * ```
 */
export interface Client<
  State = unknown,
  Messages extends Declarations = NoMessages,
  in out Types extends GameTypes = AnyTypes,
> extends AsyncIterable<Message> {
  /** Exists only for the compiler. It makes clients of different states be compared by their members. */
  readonly "~state"?: { [Key in keyof State]-?: unknown };
  /** The server's greeting (`olleh`): its name, and options such as `room`, `player` and `id`. */
  readonly server: Greeting;
  /** This client's player id, name and room. */
  readonly player: ClientPlayer;
  /**
   * The objects and controls that the server has described. After `await client.ping()`, the scene has everything that
   * existed when the player joined.
   */
  readonly scene: Scene;
  /**
   * A copy of the room's state, as far as this player may see it. It is undefined until the first snapshot, which
   * `await client.ping()` waits for. Patches change its objects in place.
   */
  readonly state: Replicated<State, PartOf<Types, "shape", unknown>>;
  /**
   * True from the moment the connection breaks until there is a new one. Messages that are sent meanwhile wait for it.
   */
  readonly away: boolean;
  /**
   * Listens for each change to the state, after the whole patch has been applied. If there already is a state, the
   * listener is first called with it as an `add`. Returns a function that stops listening.
   */
  onChange(listener: (change: StateChange) => void): Cancel;
  /**
   * Listens for changes at the paths that match a pattern, such as `"players.*"`. `*` matches any one key, and a final
   * `**` matches anything from there on. When a parent is added, replaced or removed, the listener gets the resulting
   * changes at the matching paths. In a typed client, a literal pattern must exist in the state, and gives the changes
   * their types.
   *
   * @example
   * ```ts
   * client.onChange("trees.*.height", (change) => console.log(change.kind, change.path, change.value));
   * ```
   */
  onChange<Pattern extends string>(
    pattern: CheckedPattern<Replicated<State, PartOf<Types, "shape", unknown>>, Pattern>,
    listener: (change: ChangeAt<Replicated<State, PartOf<Types, "shape", unknown>>, State, Pattern>) => void,
  ): Cancel;
  /** Listens for the end of each patch of the state. The listener gets the patch's time on the server's clock. */
  onPatch(listener: (serverTime: number) => void): Cancel;
  /**
   * Listens for a divergence: a checksum has shown that the client's state differed from the server's. The listener is
   * called after a new snapshot has repaired the state.
   */
  onDivergence(listener: (divergence: Divergence) => void): Cancel;
  /**
   * Compares the whole state with a new snapshot, and repairs it. Resolves to the difference, or to undefined if there
   * was none.
   *
   * @throws As {@link Client.ping} does.
   */
  checkState(options?: Abortable): Promise<Divergence | undefined>;
  /** Listens for the connection breaking, when the client is going to try to connect again. */
  onDrop(listener: (reason: string) => void): Cancel;
  /**
   * Listens for a new connection after a break. If `isResumed` is false, the client is a new player: its scene starts
   * empty, a new snapshot follows, and messages from around the break are lost.
   */
  onReconnect(listener: (isResumed: boolean) => void): Cancel;
  /**
   * Estimates the server's `room.now()`. Until `syncClock` is called, the estimate is behind by a patch's travel time.
   */
  serverNow(): number;
  /**
   * Measures the server's clock over a few round trips. Resolves to the largest possible error, in milliseconds.
   *
   * @throws An error with the code `unsupported` if the server does not tell its time, and otherwise as
   * {@link Client.ping} does.
   */
  syncClock(options?: Abortable): Promise<number>;
  /**
   * Resolves when the client has ended for good, for whatever reason. It never rejects. The `code` tells the endings
   * apart, and `EndingCode` lists them.
   *
   * After the client has ended, `once`, `ping`, `syncClock` and `checkState` reject with an error that has the same
   * `code`, and so do the calls that were pending. After `close()` that code is always `closed`, because the calls do
   * not wait to learn whether the server confirms the close.
   *
   * @example
   * ```ts
   * const { code, reason } = await client.closed;
   * if (code === "bye") console.log(`The server said: ${reason}`);
   * else if (code !== "closed") console.log("The connection has failed.");
   * ```
   */
  readonly closed: Promise<ClientEnding>;
  /**
   * Sends a core message, or one that is declared in `messages`. Once the client has ended, nothing is sent.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the name is unknown or the values do not fit, and a
   * `RangeError` with the code `too-large` if the message is past the size limit.
   *
   * @example
   * ```ts
   * const client = await connect(url, { messages: { "tank.aim": "ff" } });
   * client.send("tank.aim", 90, 12.5);
   * ```
   */
  send<Name extends SendableName<Messages, "client">>(name: Name, ...values: InputsOf<Messages, Name>): void;
  /**
   * Runs one of the game's `calls`, or the standard's `describe`, and resolves to its result. By then `state` has the
   * changes that the call has made. A call runs once, even if the connection breaks and the client resumes.
   *
   * @throws A `Refusal` if the server refuses the call. An error with the code `unsupported` if the server answers no
   * calls, `invalid-argument` if the input is not plain JSON, or `too-large` if it is past the size limit. An error with
   * the code `timeout`, `not-resumed`, or that of the client's ending (see {@link Client.closed}) if no answer came. In
   * those last cases the call may have run.
   *
   * @example
   * ```ts
   * const { name } = await client.call("describe", undefined, { timeoutMs: 5000 });
   * ```
   */
  call<Name extends CallName<Types>>(
    name: Name,
    ...rest: CallArguments<CallInput<Types, Name>>
  ): Promise<CallResult<Types, Name>>;
  /** Like `send`, for a message that need not be declared. */
  sendMessage(message: Message): void;
  /**
   * Sends a line of chat to everyone, or to a channel that the player is in, given by its id or name.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the player is in no channel of that name.
   */
  chat(text: string, channel?: number | string): void;
  /**
   * Sets a control by its name. After connecting, `await client.ping()` first, so that the definitions have arrived.
   * In a typed client, name a control that is not among the game's `controls` by a value of type `string`.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the server has not defined the control, or the value is
   * not a whole number.
   */
  control<Name extends string>(name: NameArgument<ControlName<Types>, Name>, value: number): void;
  /**
   * Listens for one kind of message, and returns a function that stops listening.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the name is neither a core message nor declared in
   * `messages`.
   */
  on<Name extends ClientEventName<Messages>>(
    name: Name,
    listener: (...values: ValuesOf<Messages, Name>) => void,
  ): Cancel;
  /**
   * Listens for every message, including unknown ones. Messages that the client handles itself (state, clock,
   * resuming and the answers to its calls) are left out.
   */
  onMessage(listener: (message: Message) => void): Cancel;
  /** Listens for messages of the server that broke a rule and were skipped. */
  onFault(listener: (error: WireError) => void): Cancel;
  /**
   * Resolves to the values of the next message of one kind.
   *
   * @throws An error with the code of the client's ending (see {@link Client.closed}), if that comes first.
   *
   * @example
   * ```ts
   * const [text] = await client.once("chatMSG", { signal: AbortSignal.timeout(5000) });
   * ```
   */
  once<Name extends ClientEventName<Messages>>(name: Name, options?: Abortable): Promise<ValuesOf<Messages, Name>>;
  /**
   * Iterates over the messages that no loop has read yet, and then over new ones. `for await (const message of client)`
   * does the same. A slow loop makes the server send more slowly. While no loop runs, only the newest
   * `limits.unreadBytes` of messages are kept. The loop ends on `bye` or `close`.
   *
   * @throws An error with the code of the client's ending, after a closing `error` or a lost connection. A `TypeError`
   * with the code `invalid-call` if another loop is running.
   *
   * @example
   * ```ts
   * for await (const message of client.messages()) {
   *   if (client.is(message, "chatMSG")) console.log(message.values[0]);
   * }
   * ```
   */
  messages(options?: Abortable): AsyncIterableIterator<Message>;
  /**
   * Tests the name of a message that this client has received, and narrows the type of its values. A message that has a
   * schema holds its JSON as a string. `on` and `once` give the schema's output.
   */
  is<Name extends ClientEventName<Messages>>(
    message: Message,
    name: Name,
  ): message is Message & { readonly name: Name; readonly values: WireValuesOf<Messages, Name> };
  /**
   * Resolves once the server has replied to everything that was sent before. The result is the round trip in
   * milliseconds.
   *
   * @throws An error with the code of the client's ending (see {@link Client.closed}), if that comes first. An error
   * with the code `not-resumed` if the client has come back as a new player meanwhile, so that earlier messages may be
   * lost.
   */
  ping(options?: Abortable): Promise<number>;
  /** Resolves when no sent message is queued for a slow server. Await it now and then while sending in bulk. */
  drained(): Promise<void>;
  /** Says `bye`, and resolves when the server has run the player's `onLeave` and closed the connection. */
  close(reason?: string): Promise<void>;
}
