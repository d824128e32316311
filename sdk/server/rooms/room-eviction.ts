// Chooses the room that makes way when a server can hold no more.
import type { Source } from "../../connection/fairness/sources.ts";
import type { LiveRoom } from "./live-room.ts";

/** What it costs to give a room up, from least to most. */
const FREE = 0;
/** It is empty, but no store has its state. */
const STATE = 1;
/** All its players are away. */
const SESSIONS = 2;
/** It has players who are connected, or work that would be cut off. */
const GAME = 3;

interface Candidate {
  readonly room: LiveRoom;
  readonly cost: number;
  /** How many rooms the lightest address in it has. */
  readonly weight: number;
}

/**
 * `rooms` are those that may go, the longest empty first. `asker` wants a new one, and is undefined for the server itself.
 *
 * A room goes only if all addresses in it have at least as many rooms as the asker, unless losing it costs nothing. A game
 * that is under way goes last, and only for an asker that has less than half as many.
 */
export function chooseRoomToEvict(rooms: readonly LiveRoom[], asker: Source | undefined): LiveRoom | undefined {
  const holders = rooms.map(holdersOf);
  const counts = new Map<string, number>();
  for (const keys of holders) for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  const askerWeight = asker === undefined ? 0 : (counts.get(asker.key) ?? 0);
  let best: Candidate | undefined;
  for (const [at, room] of rooms.entries()) {
    // Players wait for the room's making and for its queued transactions, so neither is cut off.
    if (room.lifecycle.creating !== undefined || room.jobs.waiting > 0) continue;
    let weight = Number.POSITIVE_INFINITY;
    for (const key of holders[at] as Iterable<string>) weight = Math.min(weight, counts.get(key) as number);
    const cost = costOf(room);
    const leastWeight = cost === GAME ? 2 * (askerWeight + 1) : cost === FREE ? 0 : askerWeight;
    if (weight < leastWeight || (asker === undefined && cost > STATE)) continue;
    const candidate = { room, cost, weight };
    if (best === undefined || isBetter(candidate, best)) best = candidate;
  }
  return best?.room;
}

/** The keys of the sources in a room, or of the one that has left it empty. */
function holdersOf({ players, source }: LiveRoom): Iterable<string> {
  if (players.size > 1) return new Set(Array.from(players, ({ link }) => link.source.key));
  const [only] = players;
  return [(only?.link.source ?? source).key];
}

function costOf(room: LiveRoom): number {
  const isKept = room.stored !== undefined && room.match === undefined;
  if (room.hasConnectedPlayers) return GAME;
  if (room.players.size > 0) return SESSIONS;
  if (room.jobs.isAwaiting || (!isKept && room.tasks.size > 0)) return GAME;
  return isKept ? FREE : STATE;
}

function isBetter(one: Candidate, other: Candidate): boolean {
  if ((one.cost === GAME) !== (other.cost === GAME)) return other.cost === GAME;
  return one.weight === other.weight ? one.cost < other.cost : one.weight > other.weight;
}
