// The state of a queue's room: who waits there, and in which parties.

import type { Player, Room } from "../../core/api/room.ts";
import { Refusal } from "../../core/refusal.ts";
import { field } from "../../state/shape.ts";
import { type Candidate, sum } from "./planning/types.ts";
import type { Party, Placement } from "./queue-request.ts";

/** The state lists at most this many players, because every player in the queue gets each change to the list. */
const MAX_LISTED = 100;

/** How one player waits. */
export interface Entry extends Placement {
  readonly since: number;
}

/** The state of a queue's room. Players get only `waiting` and `needed`. */
export interface QueueState {
  /** The longest waiting of the players who have no group. */
  readonly waiting: { readonly id: number; readonly name: string; readonly since: number }[];
  /** How many seats a match has. */
  needed: number;
  /**
   * The id of the next match. It is chosen beforehand, so that a transaction that runs again asks for the same named
   * object.
   */
  nextMatch: string;
  /**
   * Each player's `Entry` as JSON, by the player's id, the longest waiting first. Every transaction compares the objects
   * of a state, but a Map of strings costs only what changes in it.
   */
  readonly entries: Map<number, string>;
  /** The ids of each party's players as JSON, by the party's id. */
  readonly parties: Map<string, string>;
  /** The names of the queue's functions that have made the entries, such as `group,skill`. `onCreate` sets it. */
  functions: string | undefined;
}

export const QUEUE_SHAPE = {
  nextMatch: field.hidden(),
  entries: field.hidden(),
  parties: field.hidden(),
  functions: field.hidden(),
};

export function newQueueState(needed: number, nextMatch: string): QueueState {
  return { waiting: [], needed, nextMatch, entries: new Map(), parties: new Map(), functions: undefined };
}

/** A player in the queue, with its entry. */
export interface Waiter {
  readonly player: Player;
  readonly entry: Entry;
  /** The entry as the state has it. */
  readonly json: string;
}

/** A single player or a complete party, all of whom are connected. */
export interface ReadyCandidate extends Candidate {
  readonly members: readonly Waiter[];
}

/** Reads and changes a queue's state. Every method must be called in a transaction of the queue's room. */
export class WaitingList {
  /** Everyone in the queue's room by id, including those who have a match already. */
  readonly players = new Map<number, Player>();
  private readonly room: Room<QueueState>;
  /** Each player's last waiter, which saves parsing its entry again. */
  private readonly parsed = new WeakMap<Player, Waiter>();

  constructor(room: Room<QueueState>) {
    const { state } = room;
    this.room = room;
    for (const player of room.players) this.players.set(player.id, player);
    if (state.functions !== undefined) return;
    // The room is new, or release 0.1.0 has stored it, which kept only the public list.
    state.functions = "";
    for (const { id, since } of state.waiting) state.entries.set(id, JSON.stringify({ since }));
  }

  get size(): number {
    return this.room.state.entries.size;
  }

  /** Undefined if the player does not wait. */
  get(id: number): Waiter | undefined {
    return this.waiterOf(id, this.room.state.entries.get(id));
  }

  /** Everyone who waits, the longest waiting first. */
  all(): Waiter[] {
    const waiters = Array.from(this.room.state.entries, ([id, json]) => this.waiterOf(id, json));
    return waiters.filter((waiter) => waiter !== undefined);
  }

  /** The players of a waiter's party who are in the queue. A single player is its own party. */
  partyOf(waiter: Waiter): Waiter[] {
    const { party } = waiter.entry;
    return party === undefined ? [waiter] : this.membersOf(party.id);
  }

  /**
   * Lets a player wait, in place of any earlier entry of its own. It keeps its time of waiting if it stays in its group.
   * If its party is full, it replaces a member who is away, whom this returns. Throws a `Refusal`, and changes nothing,
   * if the party cannot take the player.
   */
  add(player: Player, placement: Placement): Player | undefined {
    const { entries, parties } = this.room.state;
    const { party, group } = placement;
    const replaced = party && this.findPlaceInParty(player, placement, party);
    if (replaced !== undefined) this.remove(replaced.id);
    const earlier = this.get(player.id)?.entry;
    const keepsPlace = earlier !== undefined && earlier.group === group;
    if (keepsPlace) this.leaveParty(player.id);
    else this.remove(player.id);
    const entry: Entry = { ...placement, since: keepsPlace ? earlier.since : this.room.now() };
    entries.set(player.id, JSON.stringify(entry));
    if (party !== undefined) parties.set(party.id, JSON.stringify([...this.idsOf(party.id), player.id]));
    return replaced;
  }

  remove(id: number): void {
    this.leaveParty(id);
    this.room.state.entries.delete(id);
  }

  /** The single players and the parties who can be given a match now. */
  readyCandidates(): ReadyCandidate[] {
    const candidates: ReadyCandidate[] = [];
    const seenParties = new Set<string>();
    for (const waiter of this.all()) {
      const { party, group } = waiter.entry;
      if (party !== undefined && seenParties.has(party.id)) continue;
      if (party !== undefined) seenParties.add(party.id);
      const members = this.partyOf(waiter);
      const size = party?.size ?? 1;
      if (members.length < size || !members.every(isConnected)) continue;
      const skill = sum(members.map(({ entry }) => entry.skill ?? 0)) / size;
      const accounts = members.flatMap(({ player }) => player.account ?? []);
      candidates.push({ members, size, group, skill, accounts, since: completeSince(members) });
    }
    return candidates;
  }

  /** Whether a player is connected, and still waits as it did when this waiter was read. */
  isCurrent(waiter: Waiter): boolean {
    return isConnected(waiter) && this.room.state.entries.get(waiter.player.id) === waiter.json;
  }

  /** Brings the public list up to date. `waiters` is the result of `all`. */
  publish(waiters: readonly Waiter[]): void {
    const { waiting } = this.room.state;
    const listed = waiters.filter(({ entry }) => entry.group === undefined).slice(0, MAX_LISTED);
    for (const [index, { player, entry }] of listed.entries()) {
      // The order never changes, so the items before this player's own are of players who have stopped waiting.
      const isOwn = (item: QueueState["waiting"][number]): boolean =>
        item.id === player.id && item.since === entry.since;
      while (index < waiting.length && !isOwn(waiting[index] as QueueState["waiting"][number]))
        waiting.splice(index, 1);
      waiting[index] ??= { id: player.id, name: player.name, since: entry.since };
    }
    waiting.length = listed.length;
  }

  private waiterOf(id: number, json: string | undefined): Waiter | undefined {
    const player = this.players.get(id);
    if (player === undefined || json === undefined) return undefined;
    const known = this.parsed.get(player);
    if (known?.json === json) return known;
    const waiter = { player, json, entry: JSON.parse(json) as Entry };
    this.parsed.set(player, waiter);
    return waiter;
  }

  private idsOf(partyId: string): number[] {
    return JSON.parse(this.room.state.parties.get(partyId) ?? "[]");
  }

  private membersOf(partyId: string): Waiter[] {
    return this.idsOf(partyId).flatMap((id) => this.get(id) ?? []);
  }

  /** Returns the member whom the player has to replace, if any. Throws a `Refusal` if the party cannot take it. */
  private findPlaceInParty(player: Player, { group }: Placement, { id, size }: Party): Player | undefined {
    const others = this.membersOf(id).filter((member) => member.player !== player);
    if (others.some(({ entry }) => entry.group !== group))
      throw new Refusal("bad-party", "your party waits for another kind of match");
    if (others.some(({ entry }) => entry.party?.size !== size))
      throw new Refusal("bad-party", "your party waits with another number of players");
    const twin = others.find((member) => player.account !== undefined && member.player.account === player.account);
    if (twin !== undefined && isConnected(twin))
      throw new Refusal("bad-party", "your account is in this party already");
    if (twin !== undefined || others.length < size) return twin?.player;
    // A player with no account who reloads its page comes as a new player, while the old one is still away.
    const absent = others.find((member) => !isConnected(member));
    if (absent === undefined) throw new Refusal("party-full", `the party has all of its ${size} players`);
    return absent.player;
  }

  private leaveParty(id: number): void {
    const { parties } = this.room.state;
    const party = this.get(id)?.entry.party;
    if (party === undefined) return;
    const others = this.idsOf(party.id).filter((member) => member !== id);
    if (others.length === 0) parties.delete(party.id);
    else parties.set(party.id, JSON.stringify(others));
  }
}

export const isConnected = ({ player }: Waiter): boolean => !player.away && !player.hasLeft;

/** A party waits for a match from the arrival of its last player. */
export const completeSince = (members: readonly Waiter[]): number =>
  Math.max(...members.map(({ entry }) => entry.since));
