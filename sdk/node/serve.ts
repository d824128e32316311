import type { Declarations } from "../../protocol/vocabulary.ts";
import type { ServerLimits } from "../limits.ts";
import type { NoMessages } from "../messages.ts";
import { DEFAULT_ROOM } from "../server/directory.ts";
import type { Game } from "../server/game.ts";
import { GameHost } from "../server/game-host.ts";
import { type Rooms, roomsOf } from "../server/rooms.ts";
import { listen, serverClock } from "./listen.ts";
import type { Listener, ListenOptions } from "./listener.ts";

/** Options of {@link serve}. */
export interface ServeOptions extends ListenOptions {
  /** Changes to the default limits. */
  limits?: Partial<ServerLimits>;
  /** A proxy that gives this token can gather its players onto one connection, and is believed about their addresses. */
  gatherToken?: string;
}

/** A running server. Closing it closes every room. */
export interface Server<State = unknown, Messages extends Declarations = NoMessages, Data = unknown>
  extends Listener,
    Rooms<State, Messages, Data> {}

/**
 * Runs a game, in text and binary, over TCP, UDP, TLS and WebSocket on one port number.
 * Rejects with Node's error, such as `EADDRINUSE`, if it cannot listen.
 */
export async function serve<State, Messages extends Declarations, Data>(
  game: Game<State, Messages, Data>,
  options: ServeOptions = {},
): Promise<Server<State, Messages, Data>> {
  const { service, listener } = await listen(options, async (log) => {
    const gameHost = new GameHost(game, serverClock, log, options);
    await gameHost.directory.keep(DEFAULT_ROOM).creating?.catch(async (error) => {
      await gameHost.close();
      throw error;
    });
    return gameHost;
  });
  return { ...roomsOf(service), ...listener };
}
