import { invalidCall, invalidData } from "../../../protocol/errors.ts";
import type { Clock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import { isThenable, notAsync } from "../../core/guard.ts";
import { isContainer } from "../../state/path.ts";
import { ANY } from "../../state/shape.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import { startingValue } from "../../state/tracking/templates.ts";
import { Tracker } from "../../state/tracking/tracker.ts";
import type { GroupCommit, Writer } from "../../store/group-commit.ts";
import { SortedKeys } from "../../store/sorted-keys.ts";
import { type Batch, type KeyRange, keyAfter, type RangeResult, type Records } from "../../store/store.ts";
import type { CompiledGame } from "../compile-game.ts";
import { NO_CLASSES, storableClassCheck } from "../persistence/class-table.ts";
import { loadNamed, StoredNamed } from "../persistence/stored-named.ts";
import { isReserved, keyOf, NamedOwners } from "./named-keys.ts";
import type { Participant, Transactions } from "./transactions.ts";

/** With a store, about this many named objects stay in memory. Past it, the least recently used tenth is released. */
const MAX_CACHED = 10_000;

/** A named object as a participant in transactions. Only a transaction that has asked for the object may change it. */
class NamedData implements Participant {
  readonly tracker: Tracker;
  readonly root: StateNode;
  isEnlisted = false;
  private readonly label: string;

  /** `label` starts the paths in error messages. */
  constructor(tracker: Tracker, value: object, label: string, isLoaded: boolean) {
    this.tracker = tracker;
    this.label = label;
    this.root = tracker.addRoot(isLoaded ? value : startingValue(value, ANY, label, false), ANY, label);
  }

  begin(): void {
    if (!this.tracker.budget.isBusy) this.refuseKept();
  }

  refuseKept(): void {
    if (this.tracker.restore() !== undefined)
      throw invalidCall(`${this.label} was kept from an earlier transaction: ask room.named for it in each`);
  }
}

/**
 * A name that this process holds or is fetching. If `records` and `data` are both undefined, no object has that name.
 */
class Entry {
  /** The records from the store, until a transaction first uses the object and they are decoded. */
  records: Records | undefined;
  /** The object, once it is tracked. */
  data: NamedData | undefined;
  /** Writes the object to the store. It is made when the object is first decoded or written. */
  stored: StoredNamed | undefined;
  /** The version of the game that owns the object, which is stored with it. */
  version = 0;
  /** The classes of the game that owns the object. */
  classes = NO_CLASSES;
  /** Pending until the store has given the object to this process. */
  loading: Promise<void> | undefined;
  /** How many queued transactions need the object. It is not released while any does. */
  pins = 0;
}

/**
 * Implements `room.named`: the objects that belong to no room. named-keys.ts says which game owns each, and what its key
 * is.
 *
 * In a cluster one node holds each object at a time, and releases it with its next commit when another node asks. So
 * commits never conflict. A transaction that lacks an object is undone, and `JobQueue` runs it again after `pin` has
 * fetched the object.
 */
export class NamedObjects implements Writer {
  readonly owners: NamedOwners;
  private readonly transactions: Transactions;
  private readonly clock: Clock;
  private readonly groupCommit: GroupCommit | undefined;
  /** The entries by key. With a store, the least recently used is first. */
  private entries = new Map<string, Entry>();
  /** The keys of all objects, for listing them. It stays empty if there is a store, which then lists the objects. */
  private readonly sortedKeys = new SortedKeys();
  /** The keys of the objects that the next commit has to write. */
  private readonly changed = new Set<string>();
  /** The objects that are to be released, each with a promise that resolves when it has been put into a commit. */
  private readonly toRelease = new Map<string, ReturnType<typeof deferred<void>>>();
  /**
   * The objects that were released in a commit that may not have reached the store, each with the promise of that
   * commit.
   */
  private readonly leaving = new Map<string, Promise<void>>();

  constructor(transactions: Transactions, groupCommit: GroupCommit | undefined, clock: Clock, mainGame: CompiledGame) {
    this.owners = new NamedOwners(mainGame);
    this.transactions = transactions;
    this.clock = clock;
    this.groupCommit = groupCommit;
  }

  /**
   * Returns a named object, which `make` creates if there is none. Throws a `Conflict` if the object has to be fetched.
   */
  get(user: CompiledGame, name: string, make: (() => unknown) | undefined): object | undefined {
    const game = this.ownerOf(user, name);
    const key = keyOf(game, name);
    const entry = this.use(key, game);
    if (entry.records !== undefined) {
      const loaded = loadNamed(game, name, entry.records, !isReserved(name));
      const { version, value } = loaded;
      entry.data = this.track(game, key, name, value, true);
      entry.records = undefined;
      entry.stored = new StoredNamed(entry.classes).adopt(loaded, entry.data.root, game.version);
      if (version !== game.version) this.markChanged(key);
    }
    if (entry.data === undefined && make !== undefined) {
      const value = notAsync("the maker of a named object", make());
      this.replace(key, entry, this.track(game, key, name, value, false));
    }
    if (entry.data !== undefined) this.transactions.enlist(entry.data);
    return entry.data?.root.container;
  }

  delete(user: CompiledGame, name: string): void {
    const game = this.ownerOf(user, name);
    const key = keyOf(game, name);
    const entry = this.use(key, game);
    if (entry.data !== undefined || entry.records !== undefined) this.replace(key, entry, undefined);
  }

  /** Returns the live objects in a range. Only a server without a store may use this, since it has all in memory. */
  readInMemory({ prefix, from, limit }: KeyRange): RangeResult<object> {
    const objects: [string, object][] = [];
    for (const key of this.sortedKeys.range(prefix, from)) {
      objects.push([key, this.entries.get(key)?.data?.root.container as object]);
      if (objects.length === limit) return { objects, next: keyAfter(key) };
    }
    return { objects, next: undefined };
  }

  /**
   * Fetches objects, and holds them in this process until the function that it returns is called. Every node fetches in
   * sorted order, so that no two nodes can deadlock.
   */
  async pin(keys: readonly string[]): Promise<() => void> {
    const pinned: Entry[] = [];
    for (const key of keys.toSorted()) {
      // A release that is due goes first. Otherwise overlapping pins could keep the object from another node for ever.
      if (this.toRelease.has(key)) await this.toRelease.get(key)?.promise;
      const entry = this.entryOf(key);
      entry.pins++;
      pinned.push(entry);
      if (entry.loading !== undefined) await entry.loading;
    }
    return () => {
      for (const entry of pinned) entry.pins--;
      if (this.toRelease.size > 0) this.groupCommit?.markDirty(this);
    };
  }

  /**
   * Releases objects with the next commit, as when another node asks for them. With no argument it releases all
   * objects, as a stopping node does.
   */
  release(keys: Iterable<string> = this.entries.keys()): void {
    for (const key of keys) if (!this.toRelease.has(key)) this.toRelease.set(key, deferred());
    this.groupCommit?.markDirty(this);
  }

  /** Drops every object without writing it, for a node that has lost its lease. */
  forgetAll(): void {
    for (const { data } of this.entries.values()) data?.tracker.close();
    this.entries = new Map();
    for (const { resolve } of this.toRelease.values()) resolve();
    this.changed.clear();
    this.toRelease.clear();
    this.leaving.clear();
  }

  write(batch: Batch): void {
    for (const key of this.changed) {
      const entry = this.entries.get(key) as Entry;
      // An entry that still has its records was deleted by a transaction that was undone, so the store's copy is right.
      if (entry.records !== undefined) continue;
      entry.stored ??= new StoredNamed(entry.classes);
      const write = entry.stored.write(entry.data?.root, entry.version);
      if (write.isErased || write.records.size > 0) batch.named.set(key, write);
    }
    this.changed.clear();
    for (const [key, { resolve }] of this.toRelease) {
      const entry = this.entries.get(key);
      if (entry !== undefined && (entry.pins > 0 || entry.loading !== undefined)) continue;
      entry?.data?.tracker.close();
      this.entries.delete(key);
      this.toRelease.delete(key);
      this.leaving.set(key, batch.written);
      void batch.written.then(() => {
        if (this.leaving.get(key) === batch.written) this.leaving.delete(key);
      });
      batch.releasedNamed.push(key);
      resolve();
    }
  }

  /** The SDK's own objects always stay with their game, so that a change of `sharesNamed` loses no match. */
  private ownerOf(user: CompiledGame, name: string): CompiledGame {
    return isReserved(name) ? user : this.owners.ownerFor(user);
  }

  /** Gives an entry to the running transaction, or throws a `Conflict` if this process does not hold it yet. */
  private use(key: string, game: CompiledGame): Entry {
    // This first `requireNamed` only checks that the running code may use named objects at all. If not, it throws
    // before the object is taken from the store.
    this.transactions.requireNamed(key, true);
    const entry = this.mustBePinnedFirst(key) ? undefined : this.entryOf(key);
    this.transactions.requireNamed(key, entry !== undefined && entry.loading === undefined);
    const held = entry as Entry;
    held.version = game.version;
    held.classes = game.classes;
    return held;
  }

  /**
   * Whether fetching the object would mean waiting. Only `pin` fetches such an object, because without a pin it could
   * be released again before it is used.
   */
  private mustBePinnedFirst(key: string): boolean {
    return !this.entries.has(key) && (this.groupCommit?.store.isShared === true || this.leaving.has(key));
  }

  /**
   * Returns the entry for a key, and marks it as the most recently used. For a new entry it starts to fetch the object.
   */
  private entryOf(key: string): Entry {
    const { entries, groupCommit } = this;
    const known = entries.get(key);
    const entry = known ?? new Entry();
    // Without a store only objects that exist are in `entries`, so a search for a missing one takes no memory.
    if (groupCommit === undefined) return entry;
    entries.delete(key);
    entries.set(key, entry);
    if (known !== undefined) return known;
    const onTaken = (records: Records | undefined): void => {
      entry.records = records?.size ? records : undefined;
      entry.loading = undefined;
    };
    const { store } = groupCommit;
    const leaving = this.leaving.get(key);
    const taken = leaving === undefined ? store.takeNamed(key) : leaving.then(() => store.takeNamed(key));
    if (isThenable(taken)) {
      // The fetch fails when this node loses its lease. A transaction that waits for the object then asks again.
      entry.loading = taken.then(onTaken, () => {
        if (this.entries.get(key) === entry) this.entries.delete(key);
      });
    } else {
      onTaken(taken);
    }
    if (entries.size - this.toRelease.size > MAX_CACHED) this.releaseOldest();
    return entry;
  }

  /** Releases a tenth of the objects. It passes over those that are leaving already, as many do after a burst. */
  private releaseOldest(): void {
    const oldest: string[] = [];
    for (const key of this.entries.keys()) {
      if (!this.toRelease.has(key)) oldest.push(key);
      if (oldest.length === MAX_CACHED / 10) break;
    }
    this.release(oldest);
  }

  /** Starts tracking an object, so that its changes can be undone and stored. */
  private track(game: CompiledGame, key: string, name: string, value: unknown, isLoaded: boolean): NamedData {
    if (!isContainer(value)) throw invalidData(`the named object ${name} must be an object, an array, a Map or a Set`);
    const tracker = new Tracker({ undo: this.transactions.undo, clock: this.clock });
    if (this.groupCommit !== undefined) tracker.checkClass = this.classCheckOf(game);
    const data = new NamedData(tracker, value, `named(${JSON.stringify(name)})`, isLoaded);
    tracker.onCommit = () => this.markChanged(key);
    return data;
  }

  private classCheckOf(owner: CompiledGame): ReturnType<typeof storableClassCheck> {
    const check = storableClassCheck(owner.classes);
    if (!this.owners.isShared(owner)) return check;
    return (prototype) => check(prototype)?.concat(` (shared named objects use the classes of ${owner.hooks.name})`);
  }

  /** Creates an object, or deletes it if `data` is undefined, in a way that the running transaction can undo. */
  private replace(key: string, entry: Entry, data: NamedData | undefined): void {
    const { data: before, records } = entry;
    this.transactions.undo.push(() => {
      this.setContents(key, entry, before, records);
      data?.tracker.close();
    });
    this.setContents(key, entry, data, undefined);
    this.markChanged(key);
    if (before === undefined) return;
    this.transactions.enlist(before);
    this.transactions.onCommit(() => before.tracker.close());
  }

  private setContents(key: string, entry: Entry, data: NamedData | undefined, records: Records | undefined): void {
    if (entry.data !== undefined) entry.data.tracker.isDiscarded = true;
    if (data !== undefined) data.tracker.isDiscarded = false;
    entry.data = data;
    entry.records = records;
    if (this.groupCommit !== undefined) return;
    if (data === undefined) {
      this.entries.delete(key);
      this.sortedKeys.delete(key);
    } else {
      this.entries.set(key, entry);
      this.sortedKeys.add(key);
    }
  }

  private markChanged(key: string): void {
    if (this.groupCommit === undefined) return;
    this.changed.add(key);
    this.groupCommit.markDirty(this);
  }
}
