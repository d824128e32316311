import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server as NetServer } from "node:net";
import { isUnsigned, MAX_PORT } from "../../protocol/message.ts";
import { describeValue } from "../../protocol/validate.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import { systemClock } from "../clock.ts";
import type { ServerLimits } from "../limits.ts";
import type { NoMessages } from "../messages.ts";
import { DEFAULT_ROOM } from "../server/directory.ts";
import type { Game } from "../server/game.ts";
import { GameHost } from "../server/game-host.ts";
import { type Log, logToStandardError } from "../server/log.ts";
import { type Rooms, roomsOf } from "../server/rooms.ts";
import { DEFAULT_PORT, formatUrl } from "../url.ts";
import { FrontDoor } from "./front-door.ts";
import { HttpDoor } from "./http-door.ts";
import { createOriginCheck, isLoopback } from "./origin.ts";
import { SOCKET_OPTIONS } from "./socket-carrier.ts";
import { TlsDoor } from "./tls-door.ts";

/** Options of {@link serve}. */
export interface ServeOptions {
  /** The address to listen on. 127.0.0.1 by default, which only this machine can reach; `::` is every address. */
  host?: string;
  /** 7777 by default. 0 picks a free one. */
  port?: number;
  /** The path of a local socket to listen on as well. */
  unix?: string;
  /** A certificate chain and its private key, in PEM. With them the port also takes TLS. */
  tls?: { cert: string | Uint8Array; key: string | Uint8Array };
  /**
   * The pages that may open a WebSocket, such as `https://example.org`, or `*` for all. Always allowed are programs
   * that are no page, pages on this machine, and, unless `host` is a loopback address, pages from this server's own
   * host and port.
   */
  origins?: readonly string[];
  /** Changes to the default limits. */
  limits?: Partial<ServerLimits>;
  /** Takes the log. By default, errors and warnings go to standard error. */
  log?: Log;
}

/** A running server. */
export interface Server<State = unknown, Messages extends Declarations = NoMessages, Data = unknown>
  extends Rooms<State, Messages, Data> {
  /** Such as `zstar://127.0.0.1:7777/`. */
  readonly url: string;
  /** The port that it listens on. */
  readonly port: number;
  /** Says `bye` to every player, closes every room and stops listening. */
  close(reason?: string): Promise<void>;
}

/**
 * Runs a game, in text and binary, over TCP, TLS and WebSocket on one port.
 * Rejects with Node's error, such as `EADDRINUSE`, if it cannot listen.
 */
export async function serve<State, Messages extends Declarations, Data>(
  game: Game<State, Messages, Data>,
  options: ServeOptions = {},
): Promise<Server<State, Messages, Data>> {
  const {
    host = "127.0.0.1",
    port = DEFAULT_PORT,
    unix,
    tls,
    origins = [],
    log = logToStandardError("warn"),
  } = options;
  if (!isUnsigned(port, MAX_PORT))
    throw new TypeError(`the port is a number from 0 to ${MAX_PORT}, but got ${describeValue(port)}`);
  if (host === "") throw new TypeError("the host is empty; :: stands for every address");
  const tlsDoor = tls && new TlsDoor(tls);
  const { address } = await lookup(host);
  const allows = createOriginCheck(origins, isLoopback(address));
  // `setImmediate` waits for every socket that is ready, so all that they cause leaves in one write for each player.
  const gameHost = new GameHost(game, { ...systemClock, defer: setImmediate }, log, options.limits);
  const door = new FrontDoor(gameHost, new HttpDoor(gameHost.context, allows), tlsDoor);

  const listeners: NetServer[] = [];
  let closing: Promise<void> | undefined;
  const close = (reason?: string): Promise<void> => {
    closing ??= stop(listeners, door, gameHost, reason);
    return closing;
  };
  try {
    await gameHost.directory.keep(DEFAULT_ROOM).creating;
    for (const where of [{ host: address, port }, ...(unix === undefined ? [] : [{ path: unix }])]) {
      const listener = createServer(SOCKET_OPTIONS, (socket) => door.take(socket));
      await once(listener.listen(where), "listening");
      listener.on("error", (error) =>
        gameHost.context.log({ level: "error", message: "could not accept a connection", error }),
      );
      listeners.push(listener);
    }
  } catch (error) {
    await close();
    throw error;
  }
  const bound = listeners[0]?.address() as AddressInfo;
  return { ...roomsOf(gameHost), url: formatUrl(address, bound.port), port: bound.port, close };
}

async function stop(listeners: NetServer[], door: FrontDoor, host: GameHost, reason?: string): Promise<void> {
  const stopped = listeners.map((listener) => once(listener.close(), "close"));
  door.close();
  await Promise.all([host.close(reason), ...stopped]);
}
