import { invalidArgument } from "../../protocol/errors.ts";
import { DEFAULT_MESSAGE_BYTES, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import { MAX_DELAY } from "./clock.ts";

/** The limits of one connection, at either end. */
export interface ConnectionLimits {
  /** The largest message, in or out, in bytes. 1 MiB by default, and at least 65,536. */
  messageBytes: number;
  /**
   * How many bytes may wait for a peer that reads slowly before it gets `error too-slow`. Keyed messages do not
   * count, since only the newest of each waits. 4 MiB by default in a server, and 64 MiB in a client.
   */
  queueBytes: number;
  /**
   * Milliseconds from connecting until `olleh`. 30,000 by default in a server, so that a person can type a first
   * message, and 10,000 in a client.
   */
  greetingMs: number;
  /**
   * Milliseconds for which a closing connection waits for a peer that takes no more bytes. 30,000 by default in a
   * server, and 2,000 in a client.
   */
  closingMs: number;
}

/** What its clients can cost anything that listens. */
export interface ListenerLimits extends ConnectionLimits {
  /** Open connections, whether or not they have greeted. 16,384 by default. */
  connections: number;
  /**
   * The memory that all clients together can hold: input and output that wait, messages that are kept for a resume, and
   * players who are away. Past it, the address that holds most gives way. 256 MiB by default.
   */
  bufferBytes: number;
}

/** What its players can cost a host, or a proxy that gathers them or fronts a MUD. A player who sends more waits. */
export interface HostLimits extends ListenerLimits {
  /** How many messages are passed on for one player in a second. 1,000 by default. */
  messagesPerSecond: number;
  /** How many bytes. 1 MiB by default. */
  bytesPerSecond: number;
}

/** What a server's clients can cost it. */
export interface ServerLimits extends ListenerLimits {
  /** How many of one player's messages reach the game in a second. One who sends more waits. Infinity by default. */
  messagesPerSecond: number;
  /** The same for their bytes, counted in binary. Infinity by default. */
  bytesPerSecond: number;
  /**
   * The bytes a second that one player's messages can cause to be sent to any other player. One who causes more waits,
   * and waits longer while a reader is behind. 1 MiB by default, and Infinity in a test server.
   */
  broadcastBytesPerSecond: number;
  /** Rooms in memory. At the limit, one of the address that has most makes way. 1,024 by default. */
  rooms: number;
  /** How many new rooms one address can leave in a store in an hour. Past it, it can enter only rooms that exist. 10,000 by default. */
  storedRoomsPerHour: number;
  /** Milliseconds after which an empty room is unloaded, or without a store closed. 60,000 by default. */
  emptyMs: number;
  /** The MiB of memory past which the process counts as short of it. By default, nine tenths of what it may have. */
  lowMemoryMiB: number;
  /** Milliseconds for which a player's later messages wait for an async handler. 10,000 by default. */
  handlerMs: number;
  /** The bytes that each player may be sent in a second, unless its `budget` is changed. Infinity by default. */
  playerBudget: number;
  /** The bytes that all players together may be sent in a second. Infinity by default. */
  serverBudget: number;
  /** Milliseconds for which a player whose connection has broken is kept. 30,000 by default; 0 turns resuming off. */
  resumeMs: number;
  /** How many bytes of unconfirmed messages are kept for a player. Past it, it cannot resume. 1 MiB by default. */
  resumeBytes: number;
}

/** What a server can cost a client. */
export interface ClientLimits extends ConnectionLimits {
  /** Roughly how much memory the scene may take, in bytes. 256 MiB by default. */
  sceneBytes: number;
  /** Roughly how much memory the messages that wait for `for await` may take, in bytes. 1 MiB by default. */
  unreadBytes: number;
  /** Roughly how much memory the state may take, in bytes. 256 MiB by default. */
  stateBytes: number;
  /** Milliseconds for which it tries to connect again after a break. 60,000 by default. */
  reconnectMs: number;
  /** Milliseconds of silence after which it pings, and then as many after which it connects again. 10,000 by default. */
  silenceMs: number;
}

const MIB = 1024 * 1024;

export const LISTENER_LIMITS: Readonly<ListenerLimits> = {
  messageBytes: DEFAULT_MESSAGE_BYTES,
  queueBytes: 4 * MIB,
  greetingMs: 30_000,
  closingMs: 30_000,
  connections: 16_384,
  bufferBytes: 256 * MIB,
};

export const HOST_LIMITS: Readonly<HostLimits> = { ...LISTENER_LIMITS, messagesPerSecond: 1000, bytesPerSecond: MIB };

export const SERVER_LIMITS: Readonly<ServerLimits> = {
  ...LISTENER_LIMITS,
  messagesPerSecond: Number.POSITIVE_INFINITY,
  bytesPerSecond: Number.POSITIVE_INFINITY,
  broadcastBytesPerSecond: MIB,
  rooms: 1024,
  storedRoomsPerHour: 10_000,
  emptyMs: 60_000,
  lowMemoryMiB: Number.POSITIVE_INFINITY,
  handlerMs: 10_000,
  playerBudget: Number.POSITIVE_INFINITY,
  serverBudget: Number.POSITIVE_INFINITY,
  resumeMs: 30_000,
  resumeBytes: MIB,
};

export const CLIENT_LIMITS: Readonly<ClientLimits> = {
  messageBytes: DEFAULT_MESSAGE_BYTES,
  queueBytes: 64 * MIB,
  greetingMs: 10_000,
  closingMs: 2000,
  sceneBytes: 256 * MIB,
  unreadBytes: MIB,
  stateBytes: 256 * MIB,
  reconnectMs: 60_000,
  silenceMs: 10_000,
};

export function resolveLimits<L extends ConnectionLimits>(defaults: Readonly<L>, given: Partial<L> = {}): L {
  const limits = { ...defaults };
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaults, name)) {
      throw invalidArgument(`there is no limit ${name}; the limits are ${Object.keys(defaults).join(", ")}`);
    }
    if (value === undefined || value === defaults[name as keyof L]) continue;
    const least = name === "messageBytes" ? PORTABLE_MESSAGE_BYTES : name === "resumeMs" ? 0 : 1;
    if (!Number.isInteger(value) || value < least || value > MAX_DELAY) {
      throw invalidArgument(`the limit ${name} must be a whole number from ${least} to ${MAX_DELAY}, but is ${value}`);
    }
    Object.assign(limits, { [name]: value });
  }
  return limits;
}
