import type { Carrier } from "../connection/carriers/carrier.ts";
import type { MemoryHolder } from "../connection/fairness/memory-budget.ts";
import { type Source, Sources } from "../connection/fairness/sources.ts";
import { CHECKS_PER_PERIOD } from "../connection/keep-alive.ts";
import type { Cancel } from "../core/clock.ts";
import type { ConnectionInfo } from "./connection-info.ts";
import { ConnectionLimit, type Evictable } from "./connection-limit.ts";
import type { AssetsOption } from "./http/asset-list.ts";
import type { ListenerContext } from "./listener-context.ts";

/**
 * A refused client has this long to send its first byte, which shows the encoding in which to tell it the reason. If it
 * stays silent, it gets the reason in text, and this long again to close.
 */
export const REFUSAL_MS = 1000;
/** How many refused clients a port handles at once. Any more are dropped without an answer. */
export const MAX_REFUSING = 128;
export const FULL = "the server has too many connections";
/** How long a stopping server waits for its clients to read their `bye` and close. */
const SHUTDOWN_MS = 1000;

/** Returns why a client at an address may not connect without TLS, or undefined if it may. */
export type PlainCheck = (address: string | undefined) => string | undefined;

/**
 * One connection to a server or a proxy, as the registry sees it. It must call the registry's `noteGreeting` when its
 * client has greeted, and `release` when it has closed and its carrier is gone.
 */
export interface AcceptedConnection extends MemoryHolder, Evictable {
  refuse(reason: string): void;
  bye(reason: string): void;
  /** Closes in a way that lets the client resume. It replaces `bye` when a store keeps the players. */
  dismiss?(reason: string): void;
  /**
   * Handles no more of the client's messages, but goes on sending. Returns false if the client has not been admitted,
   * and so has nothing to wait for.
   */
  stopInput?(): boolean;
  /** Is called at regular times, to ping an idle client and to give up a silent one. */
  keepAlive?(): void;
  destroy(): void;
}

/** What `listen` offers on a port: a game server, a proxy or a host. */
export interface Service {
  readonly registry: ConnectionRegistry;
  /** Folders or single files to offer over HTTP. */
  readonly assets?: readonly AssetsOption[];
  /** The number of players, if that differs from the number of connections. */
  readonly players?: number;
  /** Why the service is unhealthy, if it is. `/health` reports this. */
  readonly trouble?: string | undefined;
  /** The metrics for `/metrics`, in Prometheus's text format, and the token that a request needs. */
  metrics?: { read(): Promise<string>; readonly token: string | undefined };
  /** Returns the URL from which to fetch an asset that the service does not have itself. */
  relayedAsset?(asked: URL): URL | undefined;
  /** `answered` resolves when the user's HTTP handler, which may use the service, has finished its requests. */
  close(reason?: string, answered?: Promise<void>): Promise<void>;
}

/**
 * Keeps all the connections of one service. Every new carrier arrives at `accept`, whatever its transport, and the
 * service's `admit` function makes a connection of it. The registry applies the limit on connections, lists them for
 * the memory budget, keeps them alive, and closes them when the service stops.
 */
export class ConnectionRegistry {
  readonly context: ListenerContext;
  /** The service's name, which is shown over HTTP. */
  readonly name: string;
  /** The limit on connections. It also counts the sockets that have not yet shown their protocol. */
  readonly limit: ConnectionLimit;
  private readonly sources = new Sources();
  private readonly admit: (carrier: Carrier, info: ConnectionInfo) => AcceptedConnection;
  private readonly connections = new Set<AcceptedConnection>();
  private readonly refused = new Set<AcceptedConnection>();
  private closeReason: string | undefined;
  private keepsSessions = false;
  /** The timer of the next `keepAlive`, which runs only while there are connections. */
  private cancelKeepAlive: Cancel | undefined;
  private onEmpty: (() => void) | undefined;

  constructor(
    context: ListenerContext,
    name: string,
    admit: (carrier: Carrier, info: ConnectionInfo) => AcceptedConnection,
  ) {
    this.context = context;
    this.name = name;
    this.admit = admit;
    this.limit = new ConnectionLimit(context.clock, context.limits.connections);
    context.memory.registries.push(() => this.connections);
    context.memory.onShortage = ({ key }) =>
      context.log({
        level: "warn",
        message: `clients hold more than ${context.limits.bufferBytes} bytes, so ${key || "a local client"}, which holds the most, has to give some up`,
      });
  }

  sourceOf(address: string | undefined): Source {
    return this.sources.of(address, this.context.clock.now());
  }

  /**
   * Returns whether one more connection from an address can be accepted. At the limit, it first evicts another if that
   * is fair.
   */
  makeSpaceFor(address: string | undefined): boolean {
    return this.limit.makeSpaceFor(this.sourceOf(address));
  }

  /** The number of connections that have not been refused. */
  get admitted(): number {
    return this.connections.size - this.refused.size;
  }

  accept(carrier: Carrier, info: ConnectionInfo): void {
    this.add(this.admit(carrier, info), info.refusal);
  }

  /**
   * Registers a connection, and refuses it if there is a reason to. A player on a gathered link has no carrier, and is
   * added directly.
   */
  add(connection: AcceptedConnection, givenRefusal: string | undefined): void {
    this.connections.add(connection);
    this.cancelKeepAlive ??= this.scheduleKeepAlive();
    const refusal = this.closeReason ?? givenRefusal;
    if (refusal === undefined) {
      this.limit.add(connection);
      return;
    }
    this.refused.add(connection);
    // A refusal would be final for a client that is trying to resume.
    if (this.keepsSessions) connection.destroy();
    else connection.refuse(refusal);
  }

  noteGreeting(connection: AcceptedConnection): void {
    this.limit.noteGreeting(connection);
  }

  /** Forgets a connection. A connection counts until its last message is handled, even if its socket is gone. */
  release(connection: AcceptedConnection): void {
    this.limit.remove(connection);
    this.connections.delete(connection);
    this.refused.delete(connection);
    if (this.connections.size > 0) return;
    this.cancelKeepAlive?.();
    this.cancelKeepAlive = undefined;
    this.onEmpty?.();
  }

  destroyAll(): void {
    for (const connection of this.connections) connection.destroy();
  }

  /**
   * Takes no more connections and no more messages. The admitted clients stay connected until `close`. With
   * `keepsSessions`, a client that can resume is never told `bye` or refused, because it would then stop trying.
   */
  beginClosing(reason: string, keepsSessions: boolean): void {
    this.keepsSessions = keepsSessions;
    this.closeReason = reason;
    for (const connection of [...this.connections]) {
      if (connection.stopInput?.() === false) this.closeOne(connection, reason);
    }
  }

  /** Closes all connections and refuses new ones. */
  async close(reason: string): Promise<void> {
    this.closeReason = reason;
    const allGone = new Promise<void>((resolve) => {
      this.onEmpty = resolve;
      if (this.connections.size === 0) resolve();
    });
    // The newest goes first, so that a gathered link's players close before the link that carries their `bye`.
    for (const connection of [...this.connections].reverse()) this.closeOne(connection, reason);
    const cancelTimer = this.context.clock.after(SHUTDOWN_MS, () => this.destroyAll());
    await allGone;
    cancelTimer();
  }

  private scheduleKeepAlive(): Cancel {
    const { clock, limits } = this.context;
    return clock.after(limits.silenceMs / CHECKS_PER_PERIOD, () => {
      this.cancelKeepAlive = this.scheduleKeepAlive();
      for (const connection of this.connections) connection.keepAlive?.();
    });
  }

  private closeOne(connection: AcceptedConnection, reason: string): void {
    if (this.keepsSessions && connection.dismiss !== undefined) connection.dismiss(reason);
    else connection.bye(reason);
  }
}
