import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { deferred } from "../../core/deferred.ts";
import { isThenable, notAsync } from "../../core/guard.ts";
import { isContainer } from "../../state/path.ts";
import { ANY } from "../../state/shape.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import { Tracker } from "../../state/tracking/tracker.ts";
import type { GroupCommit, Writer } from "../../store/group-commit.ts";
import type { Batch, Records } from "../../store/store.ts";
import { migrateValue } from "../../store/versions.ts";
import type { CompiledGame } from "../compile-game.ts";
import { loadNamed, StoredNamed } from "../persistence/stored-named.ts";
import type { Transactions } from "./transactions.ts";

/** With a store, this many stay in memory. */
const MAX_CACHED = 10_000;

/** Names that start so are the SDK's, and a game's `migrate` does not get them. */
const OWN_NAMES = "zstar.";

/** A game that makes names of players' text must not reach a match's tickets. */
export function gamesOwn(name: string): string {
  if (typeof name === "string" && name.startsWith(OWN_NAMES))
    throw invalidArgument(`names that start with ${OWN_NAMES} are reserved, and ${describeValue(name)} does`);
  return name;
}

class Entry {
  /** As the store has given it, until it is first used. */
  records: Records | undefined;
  /** Made when it is first loaded or written. */
  stored: StoredNamed | undefined;
  root: StateNode | undefined;
  version = 0;
  /** Set until the store has given it. */
  loading: Promise<void> | undefined;
  /** How many transactions that wait for it keep it here. */
  pins = 0;
  /** The last transaction that asked for it, which alone may change it. */
  usedIn = 0;
}

/**
 * The objects outside any room. In a cluster one node holds each at a time, and gives it up with its next commit when
 * another asks. So no commit ever conflicts: a transaction that lacks one is undone, and runs again when it has come.
 */
export class NamedObjects implements Writer {
  private readonly transactions: Transactions;
  private readonly groupCommit: GroupCommit | undefined;
  /** The longest unused first. */
  private entries = new Map<string, Entry>();
  private readonly changed = new Set<string>();
  /** Each resolves when it has been given up. */
  private readonly unwanted = new Map<string, ReturnType<typeof deferred<void>>>();
  /** Given up in a commit that may not have reached the store. */
  private readonly leaving = new Map<string, Promise<void>>();

  constructor(transactions: Transactions, groupCommit: GroupCommit | undefined) {
    this.transactions = transactions;
    this.groupCommit = groupCommit;
  }

  get(game: CompiledGame, name: string, make: (() => unknown) | undefined): object | undefined {
    const [key, entry] = this.use(game, name);
    if (entry.records !== undefined) {
      const loaded = loadNamed(entry.records);
      const { version, value } = loaded;
      entry.root = this.track(
        key,
        entry,
        name,
        name.startsWith(OWN_NAMES) ? value : migrateValue(game, version, value, name),
      );
      entry.records = undefined;
      entry.stored = new StoredNamed().adopt(loaded, entry.root, game.version);
      if (version !== game.version) this.markChanged(key);
    }
    if (entry.root === undefined && make !== undefined)
      this.replace(key, entry, this.track(key, entry, name, notAsync("the maker of a named object", make())));
    return entry.root?.container;
  }

  delete(game: CompiledGame, name: string): void {
    const [key, entry] = this.use(game, name);
    if (entry.root !== undefined || entry.records !== undefined) this.replace(key, entry, undefined);
  }

  /** Brings them here, and keeps them until the result is called. All nodes go in one order, so none waits in a circle. */
  async pin(keys: readonly string[]): Promise<() => void> {
    const pinned: Entry[] = [];
    for (const key of keys.toSorted()) {
      // Pins that overlap would keep it from another node for ever.
      if (this.unwanted.has(key)) await this.unwanted.get(key)?.promise;
      const entry = this.entryOf(key);
      entry.pins++;
      pinned.push(entry);
      if (entry.loading !== undefined) await entry.loading;
    }
    return () => {
      for (const entry of pinned) entry.pins--;
      if (this.unwanted.size > 0) this.groupCommit?.markDirty(this);
    };
  }

  /** Another node asks for one, or this one stops and gives up all. */
  release(keys: Iterable<string> = this.entries.keys()): void {
    for (const key of keys) if (!this.unwanted.has(key)) this.unwanted.set(key, deferred());
    this.groupCommit?.markDirty(this);
  }

  /** For a node that has lost its lease. */
  forgetAll(): void {
    this.entries = new Map();
    for (const { resolve } of this.unwanted.values()) resolve();
    for (const keys of [this.changed, this.unwanted, this.leaving]) keys.clear();
  }

  write(batch: Batch): void {
    for (const key of this.changed) {
      const entry = this.entries.get(key) as Entry;
      // Its deletion has been undone, and it is as the store has it.
      if (entry.records !== undefined) continue;
      entry.stored ??= new StoredNamed();
      const write = entry.stored.write(entry.root, entry.version);
      if (write.isErased || write.records.size > 0) batch.named.set(key, write);
    }
    this.changed.clear();
    for (const [key, { resolve }] of this.unwanted) {
      const entry = this.entries.get(key);
      if (entry !== undefined && (entry.pins > 0 || entry.loading !== undefined)) continue;
      this.entries.delete(key);
      this.unwanted.delete(key);
      this.leaving.set(key, batch.written);
      void batch.written.then(() => this.leaving.get(key) === batch.written && this.leaving.delete(key));
      batch.releasedNamed.push(key);
      resolve();
    }
  }

  private use(game: CompiledGame, name: string): [key: string, entry: Entry] {
    if (typeof name !== "string" || !/^[^\p{Cc}\p{Cs}]{1,200}$/u.test(name))
      throw invalidArgument(
        `a named object's name has 1 to 200 characters and no control characters, unlike ${describeValue(name)}`,
      );
    const key = `${game.hooks.name}/${name}`;
    this.transactions.need(key, true);
    const entry = this.entryOf(key, false);
    this.transactions.need(key, entry !== undefined && entry.loading === undefined);
    return [key, Object.assign(entry as Entry, { usedIn: this.transactions.serial, version: game.version })];
  }

  /** A node asks for one only while it pins it, or it could lose it again before it is used. */
  private entryOf(key: string, canWait?: true): Entry;
  private entryOf(key: string, canWait: false): Entry | undefined;
  private entryOf(key: string, canWait = true): Entry | undefined {
    const { entries, groupCommit } = this;
    const known = entries.get(key);
    const leaving = this.leaving.get(key);
    if (known === undefined && !canWait && (groupCommit?.store.isShared || leaving)) return undefined;
    const entry = known ?? new Entry();
    // Without a store only objects that exist have an entry, so looking for a missing one keeps nothing.
    if (groupCommit === undefined) return entry;
    entries.delete(key);
    entries.set(key, entry);
    if (known !== undefined) return known;
    const take = (records: Records | undefined): void => {
      entry.records = records?.size ? records : undefined;
      entry.loading = undefined;
    };
    const taken = leaving?.then(() => groupCommit.store.takeNamed(key)) ?? groupCommit.store.takeNamed(key);
    if (!isThenable(taken)) take(taken);
    else {
      // It fails when the lease is lost. A transaction that waits for it then asks again.
      entry.loading = taken.then(take, () => void (this.entries.get(key) === entry && this.entries.delete(key)));
    }
    if (entries.size - this.unwanted.size > MAX_CACHED) this.release([...entries.keys()].slice(0, MAX_CACHED / 10));
    return entry;
  }

  private track(key: string, entry: Entry, name: string, value: unknown): StateNode {
    if (!isContainer(value))
      throw invalidArgument(`the named object ${name} must be an object, an array, a Map or a Set`);
    const label = `named(${JSON.stringify(name)})`;
    const tracker = new Tracker(this.transactions.undo, label);
    const root = tracker.trackRoot(value, ANY);
    tracker.beforeChange = () => {
      if (entry.usedIn !== this.transactions.serial)
        throw invalidArgument(`${label} was kept from an earlier transaction: ask room.named for it in each`);
      this.markChanged(key);
    };
    return root;
  }

  private replace(key: string, entry: Entry, root: StateNode | undefined): void {
    const { root: rootBefore, records } = entry;
    this.transactions.undo.push(() => this.setContents(key, entry, rootBefore, records));
    this.setContents(key, entry, root, undefined);
    this.markChanged(key);
  }

  private setContents(key: string, entry: Entry, root: StateNode | undefined, records: Records | undefined): void {
    entry.root = root;
    entry.records = records;
    if (this.groupCommit !== undefined) return;
    if (root === undefined) this.entries.delete(key);
    else this.entries.set(key, entry);
  }

  private markChanged(key: string): void {
    if (this.groupCommit === undefined) return;
    this.changed.add(key);
    this.groupCommit.markDirty(this);
  }
}
