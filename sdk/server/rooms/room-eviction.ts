// Chooses the room to evict when a server can hold no more. The rules keep one address from pushing out the rooms of
// others.
import type { Source } from "../../connection/fairness/sources.ts";
import type { LiveRoom } from "./live-room.ts";

// What is lost when a room is evicted, from least to most.
/** The room is empty, and a store keeps it. */
const LOSES_NOTHING = 0;
/** The room is empty, but no store keeps its state. */
const LOSES_STATE = 1;
/** All the room's players are away. After an eviction they could not resume. */
const LOSES_SESSIONS = 2;
/** The room has connected players, or work that would be cut off. */
const LOSES_GAME = 3;

interface Candidate {
  readonly room: LiveRoom;
  readonly loss: number;
  /** For each address in this room, count the rooms that the address is in. The weight is the smallest such count. */
  readonly weight: number;
}

/**
 * Whether a room can leave memory and live on in a store. A match cannot: it is over once it has been empty for a
 * while.
 */
export function canBeUnloaded(room: LiveRoom): boolean {
  return room.stored !== undefined && room.match === undefined;
}

/**
 * Picks one of `rooms`, which are ordered with the longest empty first. `requester` is the address that wants a new
 * room. It is undefined for the server itself, which evicts only empty rooms.
 *
 * A room is evicted only if every address in it has at least as many rooms as the requester, unless nothing is lost
 * with it. A game that is under way is evicted last, and only if every address in it has at least twice as many rooms
 * as the requester would have with its new room.
 */
export function chooseRoomToEvict(rooms: readonly LiveRoom[], requester: Source | undefined): LiveRoom | undefined {
  const addressesByRoom = rooms.map(addressesOf);
  const roomCounts = new Map<string, number>();
  for (const addresses of addressesByRoom)
    for (const address of addresses) roomCounts.set(address, (roomCounts.get(address) ?? 0) + 1);
  const requesterRooms = requester === undefined ? 0 : (roomCounts.get(requester.key) ?? 0);
  let best: Candidate | undefined;
  for (const [index, room] of rooms.entries()) {
    // Players are waiting for an unfinished `onCreate` and for queued transactions, so neither is cut off.
    if (room.isCreating || room.jobs.waiting > 0) continue;
    let weight = Number.POSITIVE_INFINITY;
    for (const address of addressesByRoom[index] as Iterable<string>)
      weight = Math.min(weight, roomCounts.get(address) as number);
    const loss = lossOf(room);
    if (weight < minWeightFor(loss, requesterRooms)) continue;
    if (requester === undefined && loss > LOSES_STATE) continue;
    const candidate = { room, loss, weight };
    if (best === undefined || isBetter(candidate, best)) best = candidate;
  }
  return best?.room;
}

/**
 * The addresses of a room's players, as keys of their sources. An empty room counts for the address that it is charged
 * to.
 */
function addressesOf({ players, source }: LiveRoom): Iterable<string> {
  if (players.size > 1) return new Set(Array.from(players, ({ link }) => link.source.key));
  const [onlyPlayer] = players;
  return [(onlyPlayer?.link.source ?? source).key];
}

function lossOf(room: LiveRoom): number {
  if (room.hasConnectedPlayers) return LOSES_GAME;
  if (room.players.size > 0) return LOSES_SESSIONS;
  if (room.jobs.isAwaiting) return LOSES_GAME;
  if (canBeUnloaded(room)) return LOSES_NOTHING;
  return room.tasks.size > 0 ? LOSES_GAME : LOSES_STATE;
}

function minWeightFor(loss: number, requesterRooms: number): number {
  if (loss === LOSES_NOTHING) return 0;
  return loss === LOSES_GAME ? 2 * (requesterRooms + 1) : requesterRooms;
}

/** Prefers a room with no game under way, then the room whose addresses have more rooms, and then the smaller loss. */
function isBetter(one: Candidate, other: Candidate): boolean {
  if ((one.loss === LOSES_GAME) !== (other.loss === LOSES_GAME)) return other.loss === LOSES_GAME;
  return one.weight === other.weight ? one.loss < other.loss : one.weight > other.weight;
}
