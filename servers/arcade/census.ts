import type { Game, Room } from "zstar";

/** A number of players, or why there is none. */
export type Count = number | "unknown" | "down";

/** Gives a count at once, and can ask for a newer one meanwhile. */
export type Census = (now: number) => Count;

const FRESH_MS = 5000;
const PATIENCE_MS = 3000;
/** A server with no HTTP takes the question for a player with a fault, so it is seldom troubled. */
const UNKNOWN_MS = 600_000;
const MAX_BYTES = 10_000;

/** The same game, and how many play it in this process. It counts by rooms, since a loaded one's players do not join. */
export function counted(game: Game): [Game, Census] {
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

/** Asks a server over HTTP, which every SDK server, host and proxy answers. */
export function remote(url: string): Census {
  const { protocol, hostname, port } = new URL(url);
  const site = `http${/tls|wss/.test(protocol) ? "s" : ""}://${hostname}:${port || (/^ws/.test(protocol) ? "" : 7777)}`;
  let count: Count = "unknown";
  let freshUntil = hostname === "" ? Number.POSITIVE_INFINITY : 0;
  return (now) => {
    if (now < freshUntil) return count;
    freshUntil = now + FRESH_MS;
    void ask(`${site}/.zstar/status`).then((answer) => {
      // One that listens on UDP alone is not down for refusing TCP.
      count = answer === "down" && protocol.includes("udp") ? "unknown" : answer;
      if (answer === "unknown") freshUntil = now + UNKNOWN_MS;
    });
    return count;
  };
}

async function ask(url: string): Promise<Count> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS), redirect: "error" });
    const isShort = Number(response.headers.get("content-length") ?? Number.NaN) < MAX_BYTES;
    const { players } = isShort ? await response.json() : { players: await response.body?.cancel() };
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
