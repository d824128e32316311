// The queue's side of a match: it writes the match record (match.ts), sends the players there, and deletes the record if
// nobody comes.

import { randomBytes } from "node:crypto";
import type { Player, Room } from "../../core/api/room.ts";
import type { ServerContext } from "../context.ts";
import { encodePlayerData } from "../persistence/player-data.ts";
import type { Tasks } from "../rooms/tasks.ts";
import { HeldSeats } from "./held-seats.ts";
import { deleteMatchRecord, getMatchRecord, heldSeatsOf, type MatchRecord } from "./match.ts";
import type { Lineup } from "./planning/types.ts";
import type { QueueRules } from "./queue.ts";
import type { QueueState, ReadyCandidate } from "./waiting-list.ts";

/**
 * The most matches whose `expire` task can be waiting. Past this limit the oldest task runs early, and deletes its
 * match unless somebody has entered it.
 */
const MAX_RECENT = 1000;

/** A queue's room, with the members of `LiveRoom` that this file needs and the public `Room` lacks. */
export interface MatchingRoom extends Room<QueueState> {
  readonly context: ServerContext;
  readonly tasks: Pick<Tasks, "size" | "cancelOldest">;
}

const randomId = (length: number): string => randomBytes(length).toString("base64url").slice(0, length);

export const newMatchId = (): string => randomId(12);

export function startMatch(room: MatchingRoom, rules: QueueRules, lineup: Lineup<ReadyCandidate>): void {
  const { state, tasks, context } = room;
  const matchRoom = `${room.name}.${state.nextMatch}`;
  const seats = assignSeats(rules.teams, lineup);
  const record = getMatchRecord(context, matchRoom, () => ({
    queue: rules.key,
    group: lineup.flat()[0]?.group,
    seats: seats.map(({ team, player }) => ({ team, name: player?.name ?? "", isBot: player === undefined })),
    tickets: seats.map(({ player }) => ({
      ticket: player === undefined ? "" : randomId(16),
      account: player?.account,
      data: encodePlayerData(player?.data, context.game.classes),
    })),
    isClaimed: false,
    holdsSeats: rules.rejoin,
  })) as MatchRecord;
  new HeldSeats(context, room.name).promise(heldSeatsOf(matchRoom, record));
  for (const [seat, { ticket }] of record.tickets.entries()) {
    const player = seats[seat]?.player;
    if (player !== undefined) sendToMatch(player, matchRoom, ticket);
  }
  state.nextMatch = newMatchId();
  room.schedule("expire", { afterMs: rules.expireAfterMs }, matchRoom);
  // A queue has no other tasks, so it has one task for each recent match.
  if (tasks.size > MAX_RECENT) expire(room, tasks.cancelOldest()[0] as string);
}

export function sendToMatch(player: Player, matchRoom: string, ticket: string): void {
  player.send("primary", `?room=${encodeURIComponent(`${matchRoom}.${ticket}`)}`);
}

/**
 * Deletes the record of a match that nobody has entered. A match that was entered deletes its own record when it
 * closes.
 */
export function expire(room: Room<QueueState>, matchRoom: string): void {
  const { context } = room as MatchingRoom;
  if (!getMatchRecord(context, matchRoom)?.isClaimed) deleteMatchRecord(context, matchRoom);
}

/** The seats go to each team in turn, so a seat has the same team in every match. Bots take a team's last seats. */
function assignSeats(teams: readonly number[], lineup: Lineup<ReadyCandidate>): { team: number; player?: Player }[] {
  const playersByTeam = lineup.map((team) => team.flatMap(({ members }) => members.map(({ player }) => player)));
  return Array.from({ length: Math.max(...teams) }, (_, round) =>
    teams.flatMap((size, team) => (round < size ? [{ team, player: playersByTeam[team]?.[round] }] : [])),
  ).flat();
}
