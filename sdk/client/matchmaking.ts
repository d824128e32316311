import { resolveUrl } from "../core/url.ts";
import type { Client, ConnectOptions } from "./client.ts";

type Connect = (url: string | URL, options?: ConnectOptions) => Promise<Client>;

/**
 * Builds `matchmake` from a platform's `connect`. The matchmaking queue is a room, which sends the match's URL in a
 * `primary` message.
 */
export function matchmaking<Own extends Connect>(connect: Own): Own {
  const matchmake: Connect = async (url, options = {}) => {
    const queue = await connect(url, options);
    const [match] = await queue.once("primary").finally(async () => {
      await queue.close();
      options.signal?.throwIfAborted();
    });
    // The match's URL holds the room and the ticket to enter it. A client does not send its token to the new URL
    // (CONN-33).
    return connect(resolveUrl(match, String(url)), { ...options, room: undefined, token: undefined });
  };
  return matchmake as Own;
}
