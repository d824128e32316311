import type { Encoding } from "../../protocol/codec.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";

import type { Declarations } from "../../protocol/vocabulary.ts";
import type { WireError } from "../../protocol/wire-error.ts";
import type { Scene } from "../core/api/scene.ts";
import type { Cancel } from "../core/clock.ts";
import type { ClientLimits } from "../core/limits.ts";
import type { ClientEventName, InputsOf, NoMessages, SendableName, ValuesOf } from "../core/messages.ts";
import type { TlsTrust } from "../core/url.ts";
import type { Divergence } from "../state/compare.ts";
import type { StateChange } from "../state/replica/changes.ts";
import type { ClientEnding } from "./ending.ts";

/** A state as a client has it: the same data, which only the server changes. */
export type Replicated<State> =
  State extends ReadonlyMap<infer Key, infer Value>
    ? ReadonlyMap<Key, Replicated<Value>>
    : State extends ReadonlySet<infer Member>
      ? ReadonlySet<Replicated<Member>>
      : State extends object
        ? { readonly [Key in keyof State]: Replicated<State[Key]> }
        : State;

/** The messages of a game. */
export type MessagesOf<TheGame> = Extract<TheGame["messages" & keyof TheGame], Declarations>;

/** The state of a game. */
export type StateOf<TheGame> = TheGame extends { readonly state?: (room: string) => infer State } ? State : unknown;

/** Lets a caller stop waiting. */
export interface Abortable {
  /** When it aborts, the wait rejects with its reason. */
  signal?: AbortSignal;
}

/** What a client says in its greeting, and how. */
export interface JoinOptions {
  /** The player's name. The server can change it. */
  name?: string;
  /** The room, in place of the URL's. */
  room?: string;
  /** A credential for the game's `login`. */
  token?: string;
  /** More options for the greeting. */
  options?: Readonly<Record<string, string>> | ReadonlyMap<string, string>;
  /** For a `ws` or `wss` URL; the others name theirs. Text by default. */
  encoding?: Encoding;
  /** False makes a connection that breaks the end. By default the client connects again, as the same player if it can. */
  resume?: boolean;
  /** Changes to the default limits. */
  limits?: Partial<ClientLimits>;
  /** Aborting it stops the connecting, or later closes the client. */
  signal?: AbortSignal;
}

/** Options of `connect`. */
export interface ConnectOptions<Messages extends Declarations = NoMessages> extends JoinOptions {
  /** The game's own messages, as in its definition. They give `send` and `on` their types. */
  messages?: Messages;
  /** Whom to trust over TLS. A browser decides that by itself. */
  tls?: TlsTrust;
}

/** Who a client is to its server. A server that is not made with this SDK may not say. */
export interface ClientPlayer {
  /** The same as `player.id` on the server. It changes if the client comes back as a new player. */
  readonly id: number | undefined;
  /** The name that the server has given it. */
  readonly name: string | undefined;
  /** The room that it is in. */
  readonly room: string | undefined;
}

/**
 * A connection to a server. Listeners that are added straight after `await connect(...)` miss nothing. What a
 * listener throws becomes an uncaught exception, and the other listeners still run.
 */
export interface Client<State = unknown, Messages extends Declarations = NoMessages> extends AsyncIterable<Message> {
  /** The server's `olleh`: its name, and options such as `room`, `player` and `id`. */
  readonly server: Greeting;
  /** Its own id, name and room. */
  readonly player: ClientPlayer;
  /** What the server has described so far. After `await client.ping()` it holds all that was there on joining. */
  readonly scene: Scene;
  /**
   * A copy of the room's state, as far as this player may see it. It is undefined until the first snapshot, which
   * `await client.ping()` waits for. Patches change its objects in place.
   */
  readonly state: Replicated<State>;
  /** True from a break of the connection until there is a new one. What is sent meanwhile waits. */
  readonly away: boolean;
  /** Listens for each change to the state, after its whole patch has been applied. It first hears of what is there. */
  onChange(listener: (change: StateChange) => void): Cancel;
  /**
   * The same for the paths that match, such as `"players.*"` or `"players.*.hp"`. `*` is any key, and a last `**` is
   * anything from there on. A change further up is told as what it does to these paths.
   */
  onChange(pattern: string, listener: (change: StateChange) => void): Cancel;
  /** Listens for the end of each patch, with its time on the server's clock. */
  onPatch(listener: (serverTime: number) => void): Cancel;
  /** Listens for the state having gone wrong. A checksum has shown that, and a new snapshot has already mended it. */
  onDivergence(listener: (divergence: Divergence) => void): Cancel;
  /** Compares all of the state with a new snapshot now, and mends it. Resolves to undefined if it was right. */
  checkState(options?: Abortable): Promise<Divergence | undefined>;
  /** Listens for the connection breaking, after which the client tries again. */
  onDrop(listener: (reason: string) => void): Cancel;
  /**
   * Listens for a new connection. If it is not resumed, the client is a new player: its scene starts empty, a snapshot
   * follows, and messages around the break are lost.
   */
  onReconnect(listener: (isResumed: boolean) => void): Cancel;
  /** The server's `room.now()`. Until `syncClock`, it is late by the time that a patch travels. */
  serverNow(): number;
  /** Measures the server's clock over a few round trips. Resolves to the most milliseconds by which it can be off. */
  syncClock(options?: Abortable): Promise<number>;
  /**
   * Resolves when the client has ended for good, for whatever reason. It never rejects. The `code` tells the endings
   * apart, and {@link EndingCode} lists them.
   *
   * From the end on, `once`, `ping`, `syncClock` and `checkState` reject with an error that has the same `code`, and so
   * do the calls that were pending. After `close()` that code is always `closed`, because the calls do not wait to
   * learn whether the server confirms the close.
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
   * Sends a message of the catalogue or of the game. Throws a `TypeError` if the values do not fit, and a
   * `RangeError` if the message is past the size limit. Once the connection has ended, it does nothing.
   */
  send<Name extends SendableName<Messages, "client">>(name: Name, ...values: InputsOf<Messages, Name>): void;
  /** Like `send`, for a message that need not be declared. */
  sendMessage(message: Message): void;
  /** Sends a line of chat, to everyone or to a channel that the player is in, by its id or name. */
  chat(text: string, channel?: number | string): void;
  /** Sets a control by its name. Throws a `TypeError` if the server has not defined it. */
  control(name: string, value: number): void;
  /** Listens for one kind of message, and returns a function that stops listening. */
  on<Name extends ClientEventName<Messages>>(
    name: Name,
    listener: (...values: ValuesOf<Messages, Name>) => void,
  ): Cancel;
  /** Listens for every message, including unknown ones, but not those that carry the state, the time or resuming. */
  onMessage(listener: (message: Message) => void): Cancel;
  /** Listens for messages of the server that broke a rule and were skipped. */
  onFault(listener: (error: WireError) => void): Cancel;
  /** The values of the next message of one kind. Rejects if the connection ends first. */
  once<Name extends ClientEventName<Messages>>(name: Name, options?: Abortable): Promise<ValuesOf<Messages, Name>>;
  /**
   * The messages that no loop has read yet, and those to come; `for await (const message of client)` is the same.
   * A slow loop slows the server's sending down. Outside a loop, only the newest `limits.unreadBytes` are kept. The
   * loop ends on `bye` or `close`, and throws if the connection breaks. One loop can run at a time.
   */
  messages(options?: Abortable): AsyncIterableIterator<Message>;
  /** Whether a message that this client delivered has a name, which gives its values their types. */
  is<Name extends ClientEventName<Messages>>(
    message: Message,
    name: Name,
  ): message is Message & { readonly name: Name; readonly values: ValuesOf<Messages, Name> };
  /** Resolves, with the round trip in milliseconds, once the server has replied to all that was sent before. */
  ping(options?: Abortable): Promise<number>;
  /** Resolves when no message waits for a slow server. Await it now and then while sending in bulk. */
  drained(): Promise<void>;
  /** Says `bye`, and resolves when the connection has closed. */
  close(reason?: string): Promise<void>;
}
