// A matchmaking queue is a room with a small game of its own, so it is stored and shared like any other.
import { randomBytes } from "node:crypto";
import type { Match, Room } from "../../core/api/room.ts";
import { field } from "../../state/shape.ts";
import type { Game, Queue } from "../game.ts";
import { encodePlayerData } from "../persistence/player-data.ts";
import type { LiveRoom } from "../rooms/live-room.ts";

/** What a queue leaves for its match's room, as a named object. */
export interface MatchRecord extends Match {
  /** For each seat. A bot's is empty. */
  readonly tickets: { readonly ticket: string; readonly data: string }[];
  isClaimed: boolean;
}

interface State {
  /** The longest waiting first. */
  readonly waiting: { readonly id: number; readonly name: string; readonly since: number }[];
  readonly needed: number;
  /** Chosen beforehand, so that a transaction that runs again asks for the same name. */
  nextMatch: string;
}

const UNCLAIMED_MS = 600_000;
/** Past this many recent matches, the oldest expires early unless somebody has entered it. */
const MAX_RECENT = 1000;
const HUD = 0;

const random = (characters: number): string => randomBytes(characters).toString("base64url").slice(0, characters);

const recordNameOf = (match: string): string => `zstar.match/${match}`;

/** Like `room.named`, which keeps games from these names. */
export function recordOf(room: Room<unknown>, match: string, make?: () => MatchRecord): MatchRecord | undefined {
  const { named, game } = (room as LiveRoom).context;
  return named.get(game, recordNameOf(match), make) as MatchRecord | undefined;
}

export function deleteRecord(room: Room<unknown>, match: string): void {
  const { named, game } = (room as LiveRoom).context;
  named.delete(game, recordNameOf(match));
}

/** Takes `queue.MATCH` or `queue.MATCH.TICKET`. */
export function parseMatchName(name: string): { queue: string; room: string; ticket: string | undefined } | undefined {
  const [, room, queue, ticket] = /^((.*)\.[\w-]{12})(?:\.([\w-]{16}))?$/s.exec(name) ?? [];
  return room === undefined ? undefined : { queue: queue as string, room, ticket };
}

export function queueGame(
  { name, version, migrate }: Game,
  queue: string,
  { teams, botsAfterMs = Number.POSITIVE_INFINITY, expireAfterMs = UNCLAIMED_MS }: Queue,
): Game<State> {
  const needed = teams.reduce((sum, size) => sum + size, 0);
  // One from each team in turn, so that the bots are shared out.
  const seatTeams = Array.from({ length: Math.max(...teams) }, (_, round) =>
    [...teams.keys()].filter((team) => round < (teams[team] as number)),
  ).flat();

  function update(room: Room<State>): void {
    const { waiting } = room.state;
    const connected = new Set(Array.from(room.players, (player) => !player.away && player.id));
    const ready = waiting.filter(({ id }) => connected.has(id)).slice(0, needed);
    const left = ready[0] === undefined ? Number.POSITIVE_INFINITY : ready[0].since + botsAfterMs - room.now();
    if (ready.length === needed || left <= 0) {
      startMatch(
        room,
        ready.map(({ id }) => id),
      );
      // A transaction of its own, since it needs another named object.
      room.after(0, () => update(room));
    }
    const bots = Number.isFinite(left) && left > 0 ? `\nBots fill the rest in ${Math.ceil(left / 1000)} s` : "";
    const text = `Waiting for players: ${Math.min(needed, waiting.length)} of ${needed}${bots}`;
    if (room.scene.get("hud", HUD, "content")?.values[1] !== text) room.send("hudText", HUD, text, [0.5, 0.5], 0.06);
  }

  function startMatch(room: Room<State>, ids: readonly number[]): void {
    const { state } = room;
    const players = ids.map((id) => [...room.players].find((player) => player.id === id));
    const place = `${room.name}.${state.nextMatch}`;
    const record = recordOf(room, place, () => ({
      queue,
      seats: seatTeams.map((team, seat) => ({ team, name: players[seat]?.name ?? "", isBot: seat >= players.length })),
      tickets: seatTeams.map((_, seat) => ({
        ticket: seat < players.length ? random(16) : "",
        data: encodePlayerData(players[seat]?.data),
      })),
      isClaimed: false,
    }));
    for (const [seat, player] of players.entries())
      player?.send("primary", `?room=${encodeURIComponent(`${place}.${record?.tickets[seat]?.ticket}`)}`);
    for (const id of ids) remove(state, id);
    state.nextMatch = random(12);
    room.schedule("expire", { afterMs: expireAfterMs }, place);
    // A queue has no other tasks than these.
    const { tasks } = room as unknown as LiveRoom;
    if (tasks.size > MAX_RECENT) expire(room, tasks.cancelOldest()[0] as string);
  }

  return {
    name,
    version,
    // A queue's own state does not change with the game's.
    migrate: migrate && ((data, from, named) => (named === undefined ? data : migrate(data, from, named))),
    state: () => ({ waiting: [], needed, nextMatch: random(12) }),
    shape: { nextMatch: field.hidden() },
    tickRate: 4,
    onJoin(room, player) {
      room.state.waiting.push({ id: player.id, name: player.name, since: room.now() });
      update(room);
    },
    onLeave: (room, player) => remove(room.state, player.id),
    onTick: update,
    tasks: { expire },
  };
}

function expire(room: Room<State>, place: string): void {
  if (!recordOf(room, place)?.isClaimed) deleteRecord(room, place);
}

function remove({ waiting }: State, id: number): void {
  const at = waiting.findIndex((one) => one.id === id);
  if (at >= 0) waiting.splice(at, 1);
}
