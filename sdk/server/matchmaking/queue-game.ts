// A matchmaking queue is a room that runs a small game of its own, so it is stored and moves between nodes like any
// other room. When enough players wait, the game writes a match record (match.ts) and redirects each player to the
// match with a ticket.
import { randomBytes } from "node:crypto";
import type { Room } from "../../core/api/room.ts";
import { field } from "../../state/shape.ts";
import type { ServerContext } from "../context.ts";
import type { Game } from "../game.ts";
import { encodePlayerData } from "../persistence/player-data.ts";
import type { Tasks } from "../rooms/tasks.ts";
import { deleteMatchRecord, getMatchRecord } from "./match.ts";
import type { Queue } from "./queue.ts";

interface State {
  /** The players in the queue, the longest waiting first. */
  readonly waiting: { readonly id: number; readonly name: string; readonly since: number }[];
  /** How many seats a match has. */
  readonly needed: number;
  /**
   * The id of the next match. It is chosen beforehand, so that a transaction that runs again asks for the same named
   * object.
   */
  nextMatch: string;
}

/** A queue's room, with the two members of `LiveRoom` that this game needs and the public `Room` lacks. */
interface QueueRoom extends Room<State> {
  readonly context: ServerContext;
  readonly tasks: Pick<Tasks, "size" | "cancelOldest">;
}

/** By default, a match that nobody has entered is forgotten after this long. */
const UNCLAIMED_MS = 600_000;
/**
 * The most matches whose `expire` task can be waiting. Past this limit the oldest task runs early, and deletes its
 * match unless somebody has entered it.
 */
const MAX_RECENT = 1000;
/** The id of the HUD text that tells the players how the wait is going. */
const STATUS_HUD_ID = 0;

const randomId = (length: number): string => randomBytes(length).toString("base64url").slice(0, length);

/** Makes the game that runs in the room of one of a game's `queues`. `queue` is its key there. */
export function queueGame(
  { name, version, migrate }: Game,
  queue: string,
  { teams, botsAfterMs = Number.POSITIVE_INFINITY, expireAfterMs = UNCLAIMED_MS }: Queue,
): Game<State> {
  const needed = teams.reduce((sum, size) => sum + size, 0);
  // The seats go to each team in turn. Bots take the last seats, and so are spread over the teams.
  const teamOfSeat = Array.from({ length: Math.max(...teams) }, (_, round) =>
    [...teams.keys()].filter((team) => round < (teams[team] as number)),
  ).flat();

  /**
   * Starts a match if enough players are connected or the first has waited long enough, and updates the status text.
   */
  function update(room: Room<State>): void {
    const { waiting } = room.state;
    const connectedIds = new Set<number>();
    for (const player of room.players) if (!player.away) connectedIds.add(player.id);
    const ready = waiting.filter(({ id }) => connectedIds.has(id)).slice(0, needed);
    const untilBotsMs = ready[0] === undefined ? Number.POSITIVE_INFINITY : ready[0].since + botsAfterMs - room.now();
    if (ready.length === needed || untilBotsMs <= 0) {
      const ids = ready.map(({ id }) => id);
      startMatch(room as QueueRoom, ids);
      // A further match starts in a transaction of its own, because it needs another named object.
      room.after(0, () => update(room));
    }
    let text = `Waiting for players: ${Math.min(needed, waiting.length)} of ${needed}`;
    if (Number.isFinite(untilBotsMs) && untilBotsMs > 0)
      text += `\nBots fill the rest in ${Math.ceil(untilBotsMs / 1000)} s`;
    const shownText = room.scene.get("hud", STATUS_HUD_ID, "content")?.values[1];
    if (shownText !== text) room.send("hudText", STATUS_HUD_ID, text, [0.5, 0.5], 0.06);
  }

  function startMatch(room: QueueRoom, ids: readonly number[]): void {
    const { state, tasks } = room;
    const players = ids.map((id) => [...room.players].find((player) => player.id === id));
    const matchRoom = `${room.name}.${state.nextMatch}`;
    const record = getMatchRecord(room.context, matchRoom, () => ({
      queue,
      seats: teamOfSeat.map((team, seat) => ({ team, name: players[seat]?.name ?? "", isBot: seat >= players.length })),
      tickets: teamOfSeat.map((_, seat) => ({
        ticket: seat < players.length ? randomId(16) : "",
        account: players[seat]?.account,
        data: encodePlayerData(players[seat]?.data, room.context.game.classes),
      })),
      isClaimed: false,
    }));
    for (const [seat, player] of players.entries())
      player?.send("primary", `?room=${encodeURIComponent(`${matchRoom}.${record?.tickets[seat]?.ticket}`)}`);
    for (const id of ids) removeWaiting(state, id);
    state.nextMatch = randomId(12);
    room.schedule("expire", { afterMs: expireAfterMs }, matchRoom);
    // A queue has no other tasks, so it has one task for each recent match.
    if (tasks.size > MAX_RECENT) expire(room, tasks.cancelOldest()[0] as string);
  }

  return {
    name,
    version,
    // The queue's own state does not depend on the game's version, so only named objects go through the game's
    // `migrate`.
    migrate: migrate && ((data, from, named) => (named === undefined ? data : migrate(data, from, named))),
    state: () => ({ waiting: [], needed, nextMatch: randomId(12) }),
    shape: { nextMatch: field.hidden() },
    tickRate: 4,
    onJoin(room, player) {
      room.state.waiting.push({ id: player.id, name: player.name, since: room.now() });
      update(room);
    },
    onLeave: (room, player) => removeWaiting(room.state, player.id),
    onTick: update,
    tasks: { expire },
  };
}

/**
 * Deletes the record of a match that nobody has entered. A match that was entered deletes its own record when it
 * closes.
 */
function expire(room: Room<State>, matchRoom: string): void {
  const { context } = room as QueueRoom;
  if (!getMatchRecord(context, matchRoom)?.isClaimed) deleteMatchRecord(context, matchRoom);
}

function removeWaiting({ waiting }: State, id: number): void {
  const index = waiting.findIndex((entry) => entry.id === id);
  if (index >= 0) waiting.splice(index, 1);
}
