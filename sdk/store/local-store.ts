// The store of a server that is not part of a cluster, and the key-value storage that it is built on.
import { type Cancel, type Clock, MAX_DELAY } from "../core/clock.ts";
import { addTombstones, TOMBSTONE } from "./local-tombstones.ts";
import {
  type Batch,
  type Changes,
  type KeyRange,
  keyAfter,
  NAMED_HEAD,
  type RangeResult,
  type Records,
  type Store,
  type StoreEvents,
} from "./store.ts";

/** Text values by key, for a single process. LMDB implements it for `serve`, and a Map does for the test server. */
export interface KeyValueStore {
  get(key: string): string | undefined;
  /** Returns all entries whose keys start with the prefix. The prefix is removed from the returned keys. */
  getByPrefix(prefix: string): Records;
  /** Returns the first key that starts with `prefix` and does not come before `from`, in the order of code points. */
  firstKey(prefix: string, from: string): string | undefined;
  /** Applies all changes or none, and resolves when they are durable. The value undefined deletes a key. */
  write(changes: ReadonlyMap<string, string | undefined>): Promise<void>;
  close(): Promise<void>;
}

// The parts of a key are separated by \x01, which is safe because no name contains a control character.
const ROOM = "room\x01";
const NAMED = "named\x01";
/**
 * The prefix of the key that holds the time at which a room must be loaded. The time is 0 while the room is in memory,
 * so that a restart after a crash loads the room at once.
 */
const WAKE = "wake\x01";
const LAST_PLAYER = "last-player";
/** A room that could not be loaded when it was due is tried again after this long. */
const RETRY_MS = 5000;

/**
 * A {@link Store} that only one process uses, so it needs no leases. It maps records to the keys of a
 * {@link KeyValueStore}, and keeps a timer for each unloaded room that must be loaded again, as for a task or for its
 * expiry.
 */
export class LocalStore implements Store {
  readonly isShared = false;
  readonly isLeased = true;
  private readonly storage: KeyValueStore;
  private readonly clock: Clock;
  private readonly timers = new Map<string, Cancel>();
  /** The loaded rooms whose wake time is already stored as 0, which makes a restart after a crash load them. */
  private readonly markedLoaded = new Set<string>();
  private events: StoreEvents | undefined;
  private lastPlayerId: number;

  constructor(storage: KeyValueStore, clock: Clock) {
    this.storage = storage;
    this.clock = clock;
    this.lastPlayerId = Number(storage.get(LAST_PLAYER) ?? 0);
  }

  start(events: StoreEvents): void {
    this.events = events;
    for (const [room, at] of this.storage.getByPrefix(WAKE)) this.scheduleWake(room, Number(at));
  }

  async takeRoom(name: string): Promise<Records> {
    this.scheduleWake(name, undefined);
    return this.storage.getByPrefix(`${ROOM}${name}\x01`);
  }

  takeNamed(key: string): Records {
    const head = this.storage.get(NAMED + key);
    return head === undefined ? new Map() : this.storage.getByPrefix(`${NAMED}${key}\x01`).set(NAMED_HEAD, head);
  }

  async readNamed({ prefix, from, limit }: KeyRange): Promise<RangeResult<Records>> {
    const objects: [string, Records][] = [];
    let next = from;
    while (objects.length < limit) {
      // An object's other records lie between its head and the lowest key after it, so this always finds a head.
      const key = this.storage.firstKey(NAMED + prefix, NAMED + next)?.slice(NAMED.length);
      if (key === undefined) return { objects, next: undefined };
      objects.push([key, this.takeNamed(key)]);
      next = keyAfter(key);
    }
    return { objects, next };
  }

  async nextPlayerId(): Promise<number> {
    return ++this.lastPlayerId;
  }

  async readTombstone(key: string): Promise<string | undefined> {
    return this.storage.get(TOMBSTONE + key);
  }

  async commit({ rooms, named, tombstones }: Batch): Promise<void> {
    const changes: Changes = new Map([[LAST_PLAYER, `${this.lastPlayerId}`]]);
    for (const [name, { records, isErased }] of named) {
      const keyOf = (key: string): string => (key === NAMED_HEAD ? NAMED + name : `${NAMED}${name}\x01${key}`);
      for (const key of isErased ? this.takeNamed(name).keys() : []) changes.set(keyOf(key), undefined);
      for (const [key, value] of records) changes.set(keyOf(key), value);
    }
    for (const [name, { records, isErased, release }] of rooms) {
      const prefix = `${ROOM}${name}\x01`;
      for (const key of isErased ? this.storage.getByPrefix(prefix).keys() : []) changes.set(prefix + key, undefined);
      for (const [key, value] of records) changes.set(prefix + key, value);
      if (release !== undefined) changes.set(WAKE + name, release.wakeAt?.toString());
      else if (!this.markedLoaded.has(name)) changes.set(WAKE + name, "0");
    }
    if (tombstones !== undefined) addTombstones(this.storage, tombstones, changes);
    await this.storage.write(changes);
    for (const [name, { release }] of rooms) {
      if (release === undefined) this.markedLoaded.add(name);
      else {
        this.markedLoaded.delete(name);
        this.scheduleWake(name, release.wakeAt);
      }
    }
  }

  close(): Promise<void> {
    for (const cancel of this.timers.values()) cancel();
    this.events = undefined;
    return this.storage.close();
  }

  /**
   * Sets or cancels a room's timer. The timer repeats until `takeRoom` is called, in case the room cannot be loaded at
   * first. A wait that is too long for one timer is made in several parts.
   */
  private scheduleWake(room: string, at: number | undefined): void {
    const { clock, timers, events } = this;
    timers.get(room)?.();
    timers.delete(room);
    if (at === undefined || events === undefined) return;
    const wait = Math.max(0, at - clock.date());
    const onTimer = (): void => {
      this.scheduleWake(room, Math.max(at, clock.date() + RETRY_MS));
      if (wait <= MAX_DELAY) events.onRoomDue(room);
    };
    timers.set(room, clock.after(Math.min(MAX_DELAY, wait), onTimer));
  }
}
