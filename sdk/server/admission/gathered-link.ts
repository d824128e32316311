import { readGreeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Connection, ConnectionEvents } from "../../connection/connection.ts";
import { pairKey } from "../../connection/pair.ts";
import { isSameSecret } from "../../core/secret.ts";
import type { ConnectionInfo } from "../../transport/connection-info.ts";
import { type AcceptedConnection, type ConnectionRegistry, FULL } from "../../transport/connection-registry.ts";
import { plainAddress } from "../../transport/ip-address.ts";
import type { ServerContext } from "../context.ts";
import { MuxedStream, type SharedLink } from "./muxed-stream.ts";
import type { PlayerStream } from "./player-stream.ts";

type MakePlayerConnection = (
  info: Pick<ConnectionInfo, "address">,
  openStream: (events: ConnectionEvents) => PlayerStream,
) => AcceptedConnection;

/**
 * Returns the reason for refusing a proxy, or undefined if its token is right. A token is required because a proxy with
 * a gathered link can claim any IP address for its players (ROUTE-15).
 */
export function checkGatherToken(expected: string | undefined, given: string | undefined): string | undefined {
  if (expected === undefined) return "this server takes no gathered link; give it a gather token";
  if (given === undefined) return "a gathered link needs a token, and the proxy gave none";
  return isSameSecret(given, expected) ? undefined : "the token for a gathered link is wrong";
}

/**
 * The server's end of a gathered link: one connection from a proxy that carries many players (spec/routing.md). It
 * routes each incoming message by its pair, the address and port in its header that name the player. Each player gets a
 * `MuxedStream` and a `PlayerConnection` of its own, and goes through admission, so the game sees a player like any
 * other. `Uplink` is the proxy's end.
 */
export class GatheredLink implements SharedLink {
  readonly context: ServerContext;
  readonly connection: Connection;
  readonly streams = new Map<number, MuxedStream>();
  private readonly registry: ConnectionRegistry;
  private readonly makePlayerConnection: MakePlayerConnection;

  constructor(
    { context, registry }: { readonly context: ServerContext; readonly registry: ConnectionRegistry },
    connection: Connection,
    makePlayerConnection: MakePlayerConnection,
  ) {
    this.context = context;
    this.registry = registry;
    this.connection = connection;
    this.makePlayerConnection = makePlayerConnection;
  }

  /**
   * Answers the proxy's greeting. `gather=sessions` tells the proxy that this server runs each player's session
   * (ROUTE-17).
   */
  open(): void {
    const { connection } = this;
    const { game, limits } = this.context;
    connection.session.gather((message) => this.receive(message));
    const options = new Map(Object.entries({ gather: "sessions", limit: `${limits.messageBytes}` }));
    connection.accept({ name: game.hooks.name, options }, () => {});
  }

  /** Tells each player that the shared connection has caught up with its output. */
  drained(): void {
    for (const stream of this.streams.values()) stream.drained();
  }

  /** Ends every player's session, because the shared connection has closed (ROUTE-19). */
  close(reason: string): void {
    for (const stream of this.streams.values()) stream.session.abandon(`its gathered link has closed: ${reason}`);
  }

  private receive(message: Message): void {
    const key = pairKey(message);
    if (!this.streams.has(key) && message.name === "hello") this.addPlayer(message);
    // A message for a pair that has no player is dropped with no error (ROUTE-3).
    this.streams.get(key)?.receive(message);
  }

  private addPlayer(hello: Message): void {
    const { registry, context, connection, streams } = this;
    const address = hello.signature === "s[*s" ? plainAddress(readGreeting(hello).options.get("address")) : undefined;
    const refusal = registry.makeSpaceFor(address) ? undefined : FULL;
    const source = registry.sourceOf(address);
    const player = this.makePlayerConnection({ address }, (events) => new MuxedStream(this, hello, source, events));
    // The shared connection's queue limit is the sum of the limits that its players would have on their own
    // connections. The limit does not shrink when a player leaves, because messages for that player can still be in the
    // queue.
    connection.queueBytes = Math.max(connection.queueBytes, (streams.size + 1) * context.limits.queueBytes);
    registry.add(player, refusal);
  }
}
