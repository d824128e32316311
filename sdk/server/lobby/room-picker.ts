// Chooses a room for a client that would take any (`roomJoin=any`). The choice is only a good guess. The node that has
// the room decides, and after a miss the client is given another guess.

import { randomUUID } from "node:crypto";
import type { RoomFilter } from "../../core/api/lobby.ts";
import type { Clock } from "../../core/clock.ts";
import type { Store } from "../../store/store.ts";
import type { ServerContext } from "../context.ts";
import type { RoomDirectory } from "./room-directory.ts";
import { digestOf, type RoomEntry } from "./room-entry.ts";
import { passes } from "./room-filter.ts";
import { derivedRoomName } from "./room-names.ts";

/**
 * Nodes that need a new room for the same wish within one such period derive the same name for it. Their clients then
 * meet, with no lock between the nodes.
 */
const NAMING_PERIOD_MS = 10_000;
/** A seat stays reserved for this long for a client that has gone to another node, unless the directory shows it there. */
const HANDOFF_MS = 2000;

/** What a client wants of a room. */
export interface Wish {
  /** Selects the rooms of one game. See `RoomEntry.prefix`. */
  readonly prefix: string;
  readonly filter: RoomFilter | undefined;
  /** The digest of the options that the client would create a room with, if it has given any. */
  readonly options: string | undefined;
  /** The digest of an account that should be led back to the room where it has a player. */
  readonly account: string | undefined;
  /** The game's `maxPlayers`, which is the best guess for a room that does not exist yet. */
  readonly maxPlayers: number;
}

/** A chosen room, in which a seat is reserved until `release` is called. */
export interface Pick {
  readonly name: string;
  /** Whether the room probably has to be created. */
  readonly isNew: boolean;
  /** `isHandedOff` means that the client is on its way to another node, whose directory entry will show it. */
  release(isHandedOff: boolean): void;
}

/** What the picker has learnt during one period of naming. */
interface Period {
  readonly number: number;
  /** The names of rooms that have existed. A new room must not get the name of one that has just closed. */
  readonly usedNames: Set<string>;
  /** How many players the rooms of each kind have turned out to take, by `kindOf`. */
  readonly sizes: Map<string, number>;
}

/** Whether a room is of the kind that the client wants, whether or not it has a free seat. */
export function isWanted(entry: RoomEntry, { prefix, filter, options }: Wish): boolean {
  if (entry.prefix !== prefix) return false;
  if (filter !== undefined) return passes(entry.listing, filter);
  return options === undefined || options === entry.options;
}

/** The filter does not count here, because a room's listing often changes when its game begins. */
export function hasOwnPlayer(entry: RoomEntry, wish: Wish): boolean {
  if (wish.account === undefined || !entry.accounts.includes(wish.account)) return false;
  return isWanted(entry, { ...wish, filter: undefined }) || isWanted(entry, wish);
}

/** Returns a text that is the same for all clients that want the same kind of room. */
function kindOf({ prefix, filter, options }: Wish): string {
  return digestOf([prefix, filter, options]);
}

/** Counts the seats that it has given out, so that a crowd which arrives at once fills one room after another. */
export class RoomPicker {
  private readonly clock: Clock;
  private readonly directory: RoomDirectory;
  private readonly localRooms: ReadonlyMap<string, { readonly isCreating: boolean }>;
  /** For each room, the seats that are reserved. Each is the function that frees it. */
  private readonly reserved = new Map<string, Set<() => void>>();
  /** The reserved seats whose clients have gone to another node. */
  private readonly handedOff = new WeakSet<() => void>();
  private readonly nodeSeed = randomUUID();
  private readonly store: Store | undefined;
  private ownPeriod: Period | undefined;

  constructor({ clock, groupCommit }: ServerContext, directory: RoomDirectory, localRooms: RoomPicker["localRooms"]) {
    this.clock = clock;
    this.store = groupCommit?.store;
    this.directory = directory;
    this.localRooms = localRooms;
    directory.onChange((name, before, after) => {
      if (after === undefined) this.period.usedNames.add(name);
      let arrivals = (after?.players ?? 0) - (before?.players ?? 0);
      for (const free of this.reserved.get(name) ?? []) if (this.handedOff.has(free) && arrivals-- > 0) free();
    });
  }

  /**
   * `missed` are the rooms that have not taken this client. After a miss the picker keeps to the rooms of which it has an
   * exact count, because other nodes are then competing for the same seats.
   */
  pick(wish: Wish, missed: readonly string[]): Pick {
    const listed = this.bestListed(wish, missed);
    return this.reserve(listed ?? this.nameForNew(wish, missed), listed === undefined);
  }

  /** Notes that a room of the wanted kind takes no more than so many players, whatever the game's `maxPlayers` says. */
  noteSize(wish: Wish, players: number): void {
    this.period.sizes.set(kindOf(wish), players);
  }

  private get period(): Period {
    const number = Math.floor(this.clock.date() / NAMING_PERIOD_MS);
    if (this.ownPeriod?.number !== number) this.ownPeriod = { number, usedNames: new Set(), sizes: new Map() };
    return this.ownPeriod;
  }

  /** Prefers the room where the account has a player, and then the fullest, so that games start soon. */
  private bestListed(wish: Wish, missed: readonly string[]): string | undefined {
    let best: string | undefined;
    let bestCount = -1;
    // The size that a refusal suggests can be wrong, so it only guides the clients that have been refused.
    const size = missed.length === 0 ? undefined : this.period.sizes.get(kindOf(wish));
    for (const [name, entry] of this.directory.entries) {
      if (missed.includes(name)) continue;
      if (hasOwnPlayer(entry, wish)) return name;
      if (!isWanted(entry, wish)) continue;
      if (entry.isLocked || (missed.length > 1 && !this.localRooms.has(name))) continue;
      const count = entry.players + this.reservedIn(name);
      if (
        count <= bestCount ||
        count >= Math.min(entry.maxPlayers ?? Number.POSITIVE_INFINITY, size ?? Number.POSITIVE_INFINITY)
      )
        continue;
      best = name;
      bestCount = count;
    }
    return best;
  }

  private nameForNew(wish: Wish, missed: readonly string[]): string {
    const { number: period, usedNames, sizes } = this.period;
    const size = sizes.get(kindOf(wish)) ?? wish.maxPlayers;
    // Without a secret in it, a name in the list would let anyone test guesses at the room's options.
    const secret = (missed.length === 0 && this.store?.secret) || this.nodeSeed;
    const stem = derivedRoomName(wish.prefix, digestOf([kindOf(wish), period, secret]));
    for (let number = 0; ; number++) {
      const name = stem + number.toString(36);
      const exists = this.directory.entries.has(name) || this.localRooms.get(name)?.isCreating === false;
      if (!exists && !usedNames.has(name) && !missed.includes(name) && this.reservedIn(name) < size) return name;
    }
  }

  private reservedIn(name: string): number {
    return this.reserved.get(name)?.size ?? 0;
  }

  private reserve(name: string, isNew: boolean): Pick {
    const seats = this.reserved.get(name) ?? new Set();
    const free = (): void => {
      if (seats.delete(free) && seats.size === 0) this.reserved.delete(name);
    };
    this.reserved.set(name, seats.add(free));
    const release = (isHandedOff: boolean): void => {
      if (!isHandedOff) {
        if (this.localRooms.get(name)?.isCreating === false) this.period.usedNames.add(name);
        free();
        return;
      }
      this.handedOff.add(free);
      this.clock.after(HANDOFF_MS, free);
    };
    return { name, isNew, release };
  }
}
