// A matchmaking queue is a room that runs a small game of its own, so it is stored and moves between nodes like any
// other room. This file has that game, whose hooks call a `LiveQueue`. The other files of this folder divide the work:
//
//   queue-request.ts   asks the game for a player's group, skill and party
//   waiting-list.ts    keeps the players who wait
//   rounds.ts          looks for matches, which planning/ chooses, and has status-board.ts inform the players
//   start-match.ts     writes a match record, and sends each player there with a ticket
//   match.ts           admits those players to the match's room, which can be on another node
//   held-seats.ts      remembers the match that an account is in

import type { Player, Room } from "../../core/api/room.ts";
import { QUEUE_MESSAGES } from "../../core/queue-messages.ts";
import type { Game } from "../game.ts";
import type { LivePlayer } from "../players/live-player.ts";
import { LiveQueue, type QueueGreeting } from "./live-queue.ts";
import { checkQueue, type Queue } from "./queue.ts";
import type { QueueRoom } from "./rounds.ts";
import { expire, newMatchId } from "./start-match.ts";
import { newQueueState, QUEUE_SHAPE, type QueueState } from "./waiting-list.ts";

/** The queue of each room that is one. */
const queues = new WeakMap<object, LiveQueue>();
/** Each player's latest greeting, until its queue has answered it. */
const greetings = new WeakMap<object, QueueGreeting>();

/**
 * Gives a queue a client's greeting, and does nothing in any other room. Admission calls this before a
 * new player's `onJoin`, and before `onTakeover`.
 */
export function noteQueueRequest(player: LivePlayer, greeting: QueueGreeting): void {
  if (queues.has(player.room)) greetings.set(player, greeting);
}

const queueOf = (room: object): LiveQueue => queues.get(room) as LiveQueue;

function answerGreeting(room: Room<QueueState>, player: Player): void {
  const greeting = greetings.get(player);
  // A hook that had to wait has answered the latest greeting, and left nothing for the hook after it.
  if (greeting === undefined) return;
  queueOf(room).enter(player, greeting);
  (room as QueueRoom).context.transactions.onCommit(() => greetings.delete(player));
}

/** Makes the game that runs in the room of one of a game's `queues`. `key` is its key there. */
export function queueGame(game: Game, key: string, queue: Queue): Game<QueueState> {
  const { name, version, migrate, playerData, playersPerAccount } = game;
  const rules = checkQueue(key, queue, game);
  return {
    name,
    version,
    playersPerAccount,
    messages: QUEUE_MESSAGES,
    // The queue's own state does not depend on the game's version, so only named objects go through the game's
    // `migrate`.
    migrate: migrate && ((data, from, named) => (named === undefined ? data : migrate(data, from, named))),
    // Only the queue's functions read a player's data before the match does.
    playerData: rules.group || rules.skill || rules.party ? playerData : undefined,
    state: () => newQueueState(rules.seats, newMatchId()),
    shape: QUEUE_SHAPE,
    tickRate: 4,
    onCreate(room) {
      queues.set(room, new LiveQueue(room as QueueRoom, rules));
    },
    onJoin: answerGreeting,
    onTakeover: answerGreeting,
    onLeave: (room, player) => queueOf(room).leave(player),
    onResume: (room) => queueOf(room).rounds.request(),
    // Windows widen and bots become due as time passes.
    onTick: (room) => queueOf(room).rounds.request(),
    tasks: { expire },
  };
}
