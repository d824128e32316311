// Every limit that a user can set, with its default. To add a limit, add it to an interface and to the defaults below.
// `resolveLimits` then accepts and checks it.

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
   * Milliseconds from connecting until `olleh`. 30,000 by default in a server, and 10,000 in a client. Each line of a
   * first message in text starts the time again, so that a person can type it, up to ten times the limit in all.
   */
  greetingMs: number;
  /**
   * Milliseconds for which a closing connection waits for a peer that has stopped reading. 30,000 by default in a
   * server, and 2,000 in a client.
   */
  closingMs: number;
}

/** The limits of everything that accepts connections: servers, proxies, hosts and recorders. */
export interface ListenerLimits extends ConnectionLimits {
  /** The number of open connections, whether or not they have greeted. 16,384 by default. */
  connections: number;
  /**
   * The memory that all clients together can hold: queued input and output, messages that are kept for a resume, and
   * players who are away. Past it, connections of the IP address that holds the most are closed. 256 MiB by default.
   */
  bufferBytes: number;
  /**
   * Milliseconds for which a connection can be idle before the client is pinged. A client that stays silent for three
   * times as long has lost its connection. 20,000 by default.
   */
  silenceMs: number;
}

/**
 * The limits of a host, a gathering proxy or a MUD proxy. A player who sends faster than these rates is slowed down.
 */
export interface HostLimits extends ListenerLimits {
  /** How many messages are passed on for one player in a second. 1,000 by default. */
  messagesPerSecond: number;
  /** How many bytes are passed on for one player in a second. 1 MiB by default. */
  bytesPerSecond: number;
}

/** The limits of a game server. */
export interface ServerLimits extends ListenerLimits {
  /**
   * How many of one player's messages reach the game in a second. A faster player is slowed down. Infinity by default.
   */
  messagesPerSecond: number;
  /** How many bytes of one player's messages reach the game in a second, measured in binary. Infinity by default. */
  bytesPerSecond: number;
  /**
   * How many bytes a second one player's messages can cause to be sent to any other player. A player who causes more is
   * slowed down, and slowed further while a receiver is behind. 1 MiB by default, and Infinity in a test server.
   */
  broadcastBytesPerSecond: number;
  /**
   * The number of rooms in memory. At the limit, a room of the IP address that has the most is evicted. 1,024 by
   * default.
   */
  rooms: number;
  /**
   * How many new rooms one IP address can add to a store in an hour. After that, it can enter only rooms that exist.
   * 10,000 by default.
   */
  storedRoomsPerHour: number;
  /** Milliseconds after which an empty room is unloaded, or closed if there is no store. 60,000 by default. */
  emptyMs: number;
  /**
   * The memory use, in MiB, above which the process counts as short of memory. By default, 90% of the memory that the
   * process may use.
   */
  lowMemoryMiB: number;
  /** Milliseconds for which a player's messages, a later hook or a stop wait for an async function. 10,000 by default. */
  handlerMs: number;
  /** The bytes that each player may be sent in a second, unless its `budget` is changed. Infinity by default. */
  playerBudget: number;
  /** The bytes that all players together may be sent in a second. Infinity by default. */
  serverBudget: number;
  /** Milliseconds for which a player whose connection has broken is kept. 30,000 by default; 0 turns resuming off. */
  resumeMs: number;
  /**
   * How many bytes of unconfirmed messages are kept for a player. A player who misses more cannot resume. 1 MiB by
   * default.
   */
  resumeBytes: number;
}

/** The limits of a client, which protect it from its server. */
export interface ClientLimits extends ConnectionLimits {
  /** Roughly how much memory the scene may take, in bytes. 256 MiB by default. */
  sceneBytes: number;
  /** Roughly how much memory the messages that wait for `for await` may take, in bytes. 1 MiB by default. */
  unreadBytes: number;
  /** Roughly how much memory the state may take, in bytes. 256 MiB by default. */
  stateBytes: number;
  /** Milliseconds for which the client tries to connect again after a break. 60,000 by default. */
  reconnectMs: number;
  /** Milliseconds of silence after which the client pings. After twice this time, it reconnects. 10,000 by default. */
  silenceMs: number;
  /** Milliseconds for which a call waits for its answer, unless it has its own `timeoutMs`. 30,000 by default. */
  callMs: number;
}

const MIB = 1024 * 1024;

/** The limits whose lowest value is not 1. */
const MINIMUMS: Readonly<Record<string, number>> = { messageBytes: PORTABLE_MESSAGE_BYTES, resumeMs: 0 };

export const LISTENER_LIMITS: Readonly<ListenerLimits> = {
  messageBytes: DEFAULT_MESSAGE_BYTES,
  queueBytes: 4 * MIB,
  greetingMs: 30_000,
  closingMs: 30_000,
  connections: 16_384,
  bufferBytes: 256 * MIB,
  silenceMs: 20_000,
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
  callMs: 30_000,
};

/** Returns the defaults with a user's changes applied. Throws a `TypeError` for an unknown name or a bad value. */
export function resolveLimits<L extends ConnectionLimits>(defaults: Readonly<L>, given: Partial<L> = {}): L {
  const limits = { ...defaults };
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaults, name)) {
      throw invalidArgument(`there is no limit ${name}; the limits are ${Object.keys(defaults).join(", ")}`);
    }
    if (value === undefined || value === defaults[name as keyof L]) continue;
    const least = MINIMUMS[name] ?? 1;
    if (!Number.isInteger(value) || value < least || value > MAX_DELAY) {
      throw invalidArgument(`the limit ${name} must be a whole number from ${least} to ${MAX_DELAY}, but is ${value}`);
    }
    Object.assign(limits, { [name]: value });
  }
  return limits;
}
