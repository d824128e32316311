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
}

/**
 * All the clients that watch the list. A watcher keeps no copy of its list. Each change is tested against its filter
 * twice, before and after, and that tells what it has to be sent.
 */
export class ListWatchers {
  private readonly context: ServerContext;
  private readonly directory: RoomDirectory;
  private readonly watchers = new Set<Watcher>();
  /** For each room that has changed since the last flush, its entry as the watchers know it. */
  private readonly changed = new Map<string, RoomEntry | undefined>();
  /** Each entry's `roomInfo`, which is encoded once for all watchers. */
  private readonly infos = new WeakMap<RoomEntry, Outgoing>();
  private readonly end: Outgoing;
  private cancelFlush: Cancel | undefined;

  constructor(context: ServerContext, directory: RoomDirectory) {
    this.context = context;
    this.directory = directory;
    this.end = context.encoder.wrap(direct("roomsEnd", "", []));
    directory.onChange((name, before) => {
      if (this.watchers.size === 0 || this.changed.has(name)) return;
      this.changed.set(name, before);
      this.cancelFlush ??= context.clock.after(MERGE_MS, () => this.flush());
    });
  }

  /** Starts a client's watch. The caller must then call `wake`, which sends the first list. */
  add(stream: PlayerStream, prefix: string, filter: RoomFilter = {}): ListWatch {
    // A client that has just changed a room must find that change in its first list.
    this.flush();
    const watcher: Watcher = { stream, prefix, filter, unsent: this.directory.entries.keys() };
    this.watchers.add(watcher);
    return { wake: () => this.sendFirstList(watcher), stop: () => this.remove(watcher) };
  }

  private remove(watcher: Watcher): void {
    this.watchers.delete(watcher);
    if (this.watchers.size === 0) this.flush();
  }

  /** Sends only as much as the client reads, because a cluster's list can be larger than a connection's queue. */
  private sendFirstList(watcher: Watcher): void {
    const { stream, unsent } = watcher;
    if (unsent === undefined) return;
    this.flush();
    while (!stream.isBehind && stream.session.state === "open") {
      const { done, value: name } = unsent.next();
      if (done) {
        watcher.unsent = undefined;
        stream.enqueue(this.end);
        return;
      }
      const entry = this.directory.entries.get(name);
      if (isShown(watcher, entry)) stream.enqueue(this.messageOf(name, entry));
    }
  }

  private flush(): void {
    const { directory, context } = this;
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    if (this.changed.size === 0) return;
    const changes = Array.from(this.changed, ([name, before]) => ({
      name,
      before,
      after: directory.entries.get(name),
      gone: context.encoder.wrap(direct("roomGone", "s", [name])),
    }));
    this.changed.clear();
    for (const watcher of this.watchers) {
      let hasNews = false;
      for (const { name, before, after, gone } of changes) {
        if (isShown(watcher, after)) watcher.stream.enqueue(this.messageOf(name, after));
        else if (isShown(watcher, before)) watcher.stream.enqueue(gone);
        else continue;
        hasNews = true;
      }
      if (hasNews && watcher.unsent === undefined) watcher.stream.enqueue(this.end);
    }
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
