// Sends the list of rooms, and then its changes, to the clients that have asked for it (spec/lobby.md).

import { direct } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { RoomFilter } from "../../core/api/lobby.ts";
import type { Cancel } from "../../core/clock.ts";
import { writeRoomInfo } from "../../core/lobby-messages.ts";
import type { PlayerStream } from "../admission/player-stream.ts";
import type { ServerContext } from "../context.ts";
import type { RoomDirectory } from "./room-directory.ts";
import { infoOf, type RoomEntry } from "./room-entry.ts";
import { passes } from "./room-filter.ts";

/** Changes are merged for this long, so that a busy room does not cause a message to every watcher at each join. */
const MERGE_MS = 100;
/** One slice of a batch handles about this many changes, summed over its watchers. The next slice follows `SLICE_MS` later. */
const SLICE_CHANGES = 5000;
const SLICE_MS = 20;
/** A write to a watcher's socket costs about as much as this many changes. */
const WRITE_COST = 20;

/** One client's watch, as its `PlayerConnection` sees it. */
export interface ListWatch {
  /** Goes on with the first list, after the connection has drained. */
  wake(): void;
  stop(): void;
}

interface Watcher {
  readonly stream: PlayerStream;
  /** Selects the rooms of one game. See `RoomEntry.prefix`. */
  readonly prefix: string;
  readonly filter: RoomFilter;
  /** The names of the rooms that the first list still has to look at. Undefined once that list is complete. */
  unsent: Iterator<string> | undefined;
  /**
   * The last batch whose changes the first list can overlap. Until then the watcher may have a room in a form that is
   * neither the one before the batch nor the one after it.
   */
  lastOverlap: number;
}

/** How one room has changed during a batch. */
interface Change {
  readonly name: string;
  readonly prefix: string;
  readonly before: RoomEntry | undefined;
  after: RoomEntry | undefined;
  /** The room's `roomGone`, which is made when the first watcher needs it. */
  gone?: Outgoing;
}

/**
 * All the clients that watch the list. A watcher keeps no copy of its list. Each change is tested against its filter
 * twice, before and after, and that tells what it has to be sent.
 *
 * Changes are collected into a batch, which is sent to the watchers in slices. The next batch collects meanwhile, so a crowd
 * of watchers gets its news later, and does not take the server's time.
 */
export class ListWatchers {
  private readonly context: ServerContext;
  private readonly directory: RoomDirectory;
  private readonly watchers = new Set<Watcher>();
  /** The batch that is collecting, by the rooms' names. */
  private readonly changes = new Map<string, Change>();
  /** The number of that batch. */
  private batchNumber = 0;
  /** Each entry's `roomInfo`, which is encoded once for all watchers. */
  private readonly infos = new WeakMap<RoomEntry, Outgoing>();
  private readonly end: Outgoing;
  /** The timer of the next batch, or of the next slice of the batch that is being sent. */
  private cancelTimer: Cancel | undefined;

  constructor(context: ServerContext, directory: RoomDirectory) {
    this.context = context;
    this.directory = directory;
    this.end = context.encoder.wrap(direct("roomsEnd", "", []));
    directory.onChange((name, before, after) => {
      if (this.watchers.size === 0) return;
      const change = this.changes.get(name) ?? { name, prefix: ((before ?? after) as RoomEntry).prefix, before, after };
      change.after = after;
      this.changes.set(name, change);
      this.scheduleBatch();
    });
  }

  /** Starts a client's watch. The caller must then call `wake`, which sends the first list. */
  add(stream: PlayerStream, prefix: string, filter: RoomFilter = {}): ListWatch {
    const unsent = this.directory.entries.keys();
    const watcher: Watcher = { stream, prefix, filter, unsent, lastOverlap: Number.POSITIVE_INFINITY };
    this.watchers.add(watcher);
    return { wake: () => this.sendFirstList(watcher), stop: () => this.remove(watcher) };
  }

  private remove(watcher: Watcher): void {
    this.watchers.delete(watcher);
    if (this.watchers.size > 0) return;
    this.changes.clear();
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }

  /** Sends only as much as the client reads, because a cluster's list can be larger than a connection's queue. */
  private sendFirstList(watcher: Watcher): void {
    const { stream, unsent } = watcher;
    while (unsent !== undefined && !stream.isBehind && stream.session.state === "open") {
      const { done, value: name } = unsent.next();
      if (done) {
        watcher.unsent = undefined;
        watcher.lastOverlap = this.changes.size > 0 ? this.batchNumber : this.batchNumber - 1;
        stream.enqueue(this.end);
        return;
      }
      const entry = this.directory.entries.get(name);
      if (isShown(watcher, entry)) stream.enqueue(this.messageOf(name, entry));
    }
  }

  private scheduleBatch(): void {
    this.cancelTimer ??= this.context.clock.after(MERGE_MS, () => {
      const changes = [...this.changes.values()];
      this.changes.clear();
      this.sendSlice(this.batchNumber++, changes, [...this.watchers]);
    });
  }

  /** Sends a batch to some of the watchers that are still `waiting` for it, and schedules the rest. */
  private sendSlice(number: number, changes: readonly Change[], waiting: Watcher[]): void {
    const count = Math.ceil(SLICE_CHANGES / (changes.length + WRITE_COST));
    for (const watcher of waiting.splice(0, count)) if (this.watchers.has(watcher)) this.send(watcher, number, changes);
    this.cancelTimer = undefined;
    if (waiting.length > 0 && this.watchers.size > 0)
      this.cancelTimer = this.context.clock.after(SLICE_MS, () => this.sendSlice(number, changes, waiting));
    else if (this.changes.size > 0) this.scheduleBatch();
  }

  private send(watcher: Watcher, number: number, changes: readonly Change[]): void {
    const { stream } = watcher;
    let hasNews = false;
    for (const change of changes) {
      const { name, prefix, before, after } = change;
      if (isShown(watcher, after)) {
        stream.enqueue(this.messageOf(name, after));
      } else if (isShown(watcher, before) || (number <= watcher.lastOverlap && prefix === watcher.prefix)) {
        change.gone ??= this.context.encoder.wrap(direct("roomGone", "s", [name]));
        stream.enqueue(change.gone);
      } else {
        continue;
      }
      hasNews = true;
    }
    if (hasNews && watcher.unsent === undefined) stream.enqueue(this.end);
  }

  private messageOf(name: string, entry: RoomEntry): Outgoing {
    const outgoing = this.infos.get(entry) ?? this.context.encoder.wrap(writeRoomInfo(infoOf(name, entry)));
    this.infos.set(entry, outgoing);
    return outgoing;
  }
}

function isShown({ prefix, filter }: Watcher, entry: RoomEntry | undefined): entry is RoomEntry {
  return entry !== undefined && entry.prefix === prefix && passes(entry.listing, filter);
}
