// Counts the players of each game that the arcade lists, whether it runs in this process or on another server.
import type { Game, Room } from "zstar";

/** A number of players, or the reason why the number is not known. */
export type Count = number | "unknown" | "down";

/** Returns the latest count without waiting. It may start a request, whose answer a later call returns. */
export type PlayerCounter = (now: number) => Count;

/** How long another server's count is used before that server is asked again. */
const FRESH_MS = 5000;
const TIMEOUT_MS = 3000;
/**
 * How long to wait before asking again, after a server's answer held no count. The wait is long because a server that
 * does not speak HTTP sees each request as a faulty client.
 */
const UNKNOWN_MS = 600_000;
const MAX_BYTES = 10_000;

/**
 * Wraps a game so that its players in this process can be counted. The counter adds up the players of the game's rooms.
 * Counting calls of `onJoin` would not work, because that hook does not run for the players of a room that is loaded
 * from a store.
 */
export function withPlayerCounter(game: Game): [Game, PlayerCounter] {
  const rooms = new Set<Room>();
  const noting =
    (hook: Game["onCreate"], note: (room: Room) => unknown) =>
    (room: Room): unknown => {
      note(room);
      return hook?.(room);
    };
  const hooks = {
    onCreate: noting(game.onCreate, (room) => rooms.add(room)),
    onUnload: noting(game.onUnload, (room) => rooms.delete(room)),
    onClose: noting(game.onClose, (room) => rooms.delete(room)),
  };
  return [{ ...game, ...hooks }, () => [...rooms].reduce((sum, { players }) => sum + players.size, 0)];
}

/** Counts another server's players by its HTTP status page, which every SDK server, host and proxy has. */
export function remotePlayerCounter(url: string): PlayerCounter {
  const { protocol, hostname, port } = new URL(url);
  const scheme = /tls|wss/.test(protocol) ? "https" : "http";
  const defaultPort = /^ws/.test(protocol) ? "" : 7777;
  const site = `${scheme}://${hostname}:${port || defaultPort}`;
  let count: Count = "unknown";
  // A URL with no host names a local socket, which is never asked.
  let freshUntil = hostname === "" ? Number.POSITIVE_INFINITY : 0;
  return (now) => {
    if (now < freshUntil) return count;
    freshUntil = now + FRESH_MS;
    void ask(`${site}/.zstar/status`).then((answer) => {
      // A server that listens only on UDP refuses the TCP connection, and can still be up.
      count = answer === "down" && protocol.includes("udp") ? "unknown" : answer;
      if (answer === "unknown") freshUntil = now + UNKNOWN_MS;
    });
    return count;
  };
}

async function ask(url: string): Promise<Count> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS), redirect: "error" });
    const isShort = Number(response.headers.get("content-length") ?? Number.NaN) < MAX_BYTES;
    if (!isShort) {
      await response.body?.cancel();
      return "unknown";
    }
    const { players } = await response.json();
    return Number.isSafeInteger(players) && players >= 0 ? players : "unknown";
  } catch (error) {
    const { name, cause } = error as { name: string; cause?: { code?: string } };
    return name === "TimeoutError" || /REFUSED|UNREACH|NOTFOUND|EAI_/.test(`${cause?.code}`) ? "down" : "unknown";
  }
}

export function describeCount(count: Count): string {
  if (typeof count === "number") return count === 0 ? "nobody yet" : `${count} playing`;
  return count === "down" ? "not answering" : "players unknown";
}
