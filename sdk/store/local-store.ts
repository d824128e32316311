import { type Cancel, type Clock, MAX_DELAY } from "../core/clock.ts";
import { type Batch, type Changes, NAMED_HEAD, type Records, type Store, type StoreEvents } from "./store.ts";

/** Texts by their keys, in one process. */
export interface KeyValueStore {
  get(key: string): string | undefined;
  /** With the prefix taken off their keys. */
  getByPrefix(prefix: string): Records;
  /** All or nothing, and durable when it resolves. Undefined deletes. */
  write(changes: ReadonlyMap<string, string | undefined>): Promise<void>;
  close(): Promise<void>;
}

/** No name has a control character. */
const [ROOM, NAMED, WAKE, LAST_PLAYER] = ["room\x01", "named\x01", "wake\x01", "last-player"];
/** A room that could not be loaded when it was due is tried again after this long. */
const AGAIN_MS = 5000;

/** A store that one process has to itself. */
export class LocalStore implements Store {
  readonly isShared = false;
  readonly isLeased = true;
  private readonly keyValues: KeyValueStore;
  private readonly clock: Clock;
  private readonly timers = new Map<string, Cancel>();
  /** The rooms that have been taken, and that a restart has to load. */
  private readonly marked = new Set<string>();
  private events: StoreEvents | undefined;
  private lastPlayerId: number;

  constructor(keyValues: KeyValueStore, clock: Clock) {
    this.keyValues = keyValues;
    this.clock = clock;
    this.lastPlayerId = Number(keyValues.get(LAST_PLAYER) ?? 0);
  }

  start(events: StoreEvents): void {
    this.events = events;
    for (const [room, at] of this.keyValues.getByPrefix(WAKE)) this.wake(room, Number(at));
  }

  async takeRoom(name: string): Promise<Records> {
    this.wake(name, undefined);
    return this.keyValues.getByPrefix(`${ROOM}${name}\x01`);
  }

  takeNamed(key: string): Records {
    const head = this.keyValues.get(NAMED + key);
    return head === undefined ? new Map() : this.keyValues.getByPrefix(`${NAMED}${key}\x01`).set(NAMED_HEAD, head);
  }

  async nextPlayerId(): Promise<number> {
    return ++this.lastPlayerId;
  }

  async commit({ rooms, named }: Batch): Promise<void> {
    const changes: Changes = new Map([[LAST_PLAYER, `${this.lastPlayerId}`]]);
    for (const [name, { records, isErased }] of named) {
      const keyOf = (key: string): string => (key === NAMED_HEAD ? NAMED + name : `${NAMED}${name}\x01${key}`);
      for (const key of isErased ? this.takeNamed(name).keys() : []) changes.set(keyOf(key), undefined);
      for (const [key, value] of records) changes.set(keyOf(key), value);
    }
    for (const [name, { records, isErased, release }] of rooms) {
      const prefix = `${ROOM}${name}\x01`;
      for (const key of isErased ? this.keyValues.getByPrefix(prefix).keys() : []) changes.set(prefix + key, undefined);
      for (const [key, value] of records) changes.set(prefix + key, value);
      if (release !== undefined) changes.set(WAKE + name, release.wakeAt?.toString());
      else if (!this.marked.has(name)) changes.set(WAKE + name, "0");
    }
    await this.keyValues.write(changes);
    for (const [name, { release }] of rooms) {
      this.marked[release === undefined ? "add" : "delete"](name);
      if (release !== undefined) this.wake(name, release.wakeAt);
    }
  }

  close(): Promise<void> {
    for (const cancel of this.timers.values()) cancel();
    this.events = undefined;
    return this.keyValues.close();
  }

  private wake(room: string, at: number | undefined): void {
    const { clock, timers, events } = this;
    timers.get(room)?.();
    timers.delete(room);
    if (at === undefined || events === undefined) return;
    const wait = Math.max(0, at - clock.date());
    const ring = (): void => {
      this.wake(room, Math.max(at, clock.date() + AGAIN_MS));
      if (wait <= MAX_DELAY) events.onRoomDue(room);
    };
    timers.set(room, clock.after(Math.min(MAX_DELAY, wait), ring));
  }
}
