import { resolveUrl } from "../core/url.ts";
import type { Client, ConnectOptions } from "./client.ts";

type Connect = (url: string | URL, options?: ConnectOptions) => Promise<Client>;

/** Makes `matchmake` of a `connect`, with the same types. */
export function matchmaking<Own extends Connect>(connect: Own): Own {
  const matchmake: Connect = async (url, options = {}) => {
    const queue = await connect(url, options);
    const [match] = await queue.once("primary").finally(async () => {
      await queue.close();
      options.signal?.throwIfAborted();
    });
    // Its ticket is in its URL (CONN-33).
    return connect(resolveUrl(match, String(url)), { ...options, room: undefined, token: undefined });
  };
  return matchmake as Own;
}
