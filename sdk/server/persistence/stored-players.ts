// Stores a room's players with their sessions, so that they can resume after a restart or on another node. Each player
// has the records `p<id>` and `d<id>`. The messages that a player has not acknowledged are stored by
// stored-messages.ts.
import { type JournalCounts, type SavedMessages, UNSENT } from "../../connection/journal.ts";
import type { MessageEncoder } from "../../connection/message-encoder.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Changes, Records } from "../../store/store.ts";
import type { ChannelInfo } from "../messaging/live-channel.ts";
import type { DataSnapshot } from "../players/data-snapshot.ts";
import type { LinkObserver } from "../players/journal-writer.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { ResolveClass } from "./graph.ts";
import { decodeStoredData, encodePlayerData, type Removed } from "./player-data.ts";
import { type Cursors, MessageQueue, StoredMessages } from "./stored-messages.ts";

/** The record `p<id>`. The player's data is in `d<id>`, so that it is not written again with each message. */
interface PlayerRecord extends Partial<Cursors> {
  readonly id: number;
  readonly name: string;
  readonly account: string | undefined;
  /** The player's encoded data. Only records of format 1 have it here. */
  readonly data?: string;
  readonly seat: number | undefined;
  readonly channels: ChannelInfo[];
  /** Whether the game has been told that the player is away. */
  readonly isAway: boolean;
  /** The ids of the calls that have started and have no answer yet. */
  readonly openCalls?: readonly number[] | undefined;
  /** What a resume needs. A player who has no session leaves as soon as its room is loaded. */
  readonly session: (JournalCounts & { readonly token: string; readonly attempt: number }) | undefined;
}

/** A player's records, decoded. `ResumableSessions` rebuilds a `LivePlayer` from this. */
export interface SavedPlayer extends Omit<PlayerRecord, "data"> {
  readonly data: unknown;
  readonly removed: Removed | undefined;
  readonly messages: SavedMessages;
}

/** The players of a room that has been loaded, and their stored messages. */
export interface LoadedPlayers {
  /** The players by rising id, which is the order in which they joined. */
  readonly players: readonly SavedPlayer[];
  /** Each player's stored messages, by the player's id. */
  readonly queues: ReadonlyMap<number, MessageQueue>;
  readonly messages: StoredMessages;
}

export function loadPlayers(records: Records, encoder: MessageEncoder, resolveClass: ResolveClass): LoadedPlayers {
  const found = [...records]
    .filter(([key]) => key.startsWith("p"))
    .map(([, text]) => JSON.parse(text) as PlayerRecord)
    .sort((one, other) => one.id - other.id)
    .map((record) => {
      const queue = new MessageQueue();
      queue.from = record.from ?? 0;
      queue.unsentFrom = record.unsentFrom ?? 0;
      return { record, queue, floor: record.session?.floor ?? UNSENT };
    });
  const messages = new StoredMessages();
  const loaded = messages.load(records, new Map(found.map((player) => [player.record.id, player])), encoder);
  const players = found.map(({ record, queue }) => ({
    ...record,
    ...decodeStoredData(record.data ?? (records.get(`d${record.id}`) as string), resolveClass),
    messages: {
      sent: queue.sent.all.map((message) => loaded.get(message) as Outgoing),
      counts: queue.counts.all,
      unsent: queue.unsent.all.map((message) => loaded.get(message) as Outgoing),
    },
  }));
  return { players, queues: new Map(found.map(({ record, queue }) => [record.id, queue])), messages };
}

/** Keeps the store's copy of one player up to date. The player's `PlayerLink` tells it of each change. */
class StoredPlayer implements LinkObserver {
  private readonly player: LivePlayer;
  private readonly queue: MessageQueue;
  private readonly messages: StoredMessages;
  private readonly onChange: () => void;
  private isChanged = true;
  /** The text of the record `p<id>` as it was last written. */
  private recordText: string | undefined;
  /** The text of the record `d<id>` as it was last written. */
  private dataText: string | undefined;
  /** The snapshot of the player's data that `dataText` was made from. */
  private snapshot: DataSnapshot | undefined;

  constructor(player: LivePlayer, queue: MessageQueue, messages: StoredMessages, onChange: () => void) {
    this.player = player;
    this.queue = queue;
    this.messages = messages;
    this.onChange = onChange;
  }

  changed(isUrgent: boolean): void {
    this.isChanged = true;
    if (isUrgent) this.onChange();
  }

  added(outgoing: Outgoing, count: number): void {
    this.messages.add(this.queue, this.player.id, outgoing, count);
    this.onChange();
  }

  dequeued(): void {
    this.messages.dropUnsent(this.queue);
    this.changed(true);
  }

  cleared(): void {
    this.messages.clear(this.queue);
    this.changed(true);
  }

  write(changes: Changes): void {
    const { player, queue } = this;
    // The game can change the data through a reference that it has kept, so only a comparison finds every change.
    const snapshot = player.ownData.snapshot();
    if (snapshot !== this.snapshot || snapshot.hasTrackedParts) {
      const data = encodePlayerData(snapshot.value, player.ownData.classes, player.ownData.removed);
      if (data !== this.dataText) changes.set(`d${player.id}`, data);
      this.dataText = data;
      this.snapshot = snapshot;
    }
    if (!this.isChanged) return;
    this.isChanged = false;
    const record = recordOf(player, queue);
    const text = JSON.stringify(record);
    if (text !== this.recordText) changes.set(`p${player.id}`, text);
    this.recordText = text;
    this.messages.confirm(queue, record.session?.floor ?? UNSENT);
  }

  erase(changes: Changes): void {
    const { id, link } = this.player;
    link.observer = undefined;
    erasePlayer(id, this.queue, this.messages, changes);
  }
}

/** Keeps the store's copy of one room's players up to date. */
export class StoredPlayers {
  private readonly all = new Map<LivePlayer, StoredPlayer>();
  private readonly messages: StoredMessages;
  private readonly onChange: () => void;
  /** The loaded players who left during an async `onCreate`. The next write deletes their records. */
  private readonly departed: Map<number, MessageQueue>;

  /** `present` are the players that the room already has. Only a room that was loaded has any at this point. */
  constructor(present: Iterable<LivePlayer>, loaded: LoadedPlayers | undefined, onChange: () => void) {
    this.messages = loaded?.messages ?? new StoredMessages();
    this.onChange = onChange;
    this.departed = new Map(loaded?.queues);
    for (const player of present) {
      this.departed.delete(player.id);
      const stored = this.add(player, loaded?.queues.get(player.id));
      // The room's `onCreate` has run by now, and can have sent the player more messages.
      for (const outgoing of player.link.addedSinceLoading()) stored.added(outgoing, UNSENT);
    }
  }

  /** Starts storing a player. This must be called before anything is sent to the player. */
  add(player: LivePlayer, queue = new MessageQueue()): LinkObserver {
    const stored = new StoredPlayer(player, queue, this.messages, this.onChange);
    this.all.set(player, stored);
    player.link.observer = stored;
    return stored;
  }

  /**
   * Writes the `members`, whose `onJoin` has run and whose `onLeave` has not, and erases the players who are gone.
   * `present` is everyone in the room, including those who are not members yet.
   */
  write(members: ReadonlySet<LivePlayer>, present: ReadonlySet<LivePlayer>, changes: Changes): void {
    for (const [player, stored] of this.all) {
      if (members.has(player)) stored.write(changes);
      else if (!present.has(player) && !player.isJoining) {
        stored.erase(changes);
        this.all.delete(player);
      }
    }
    for (const [id, queue] of this.departed) erasePlayer(id, queue, this.messages, changes);
    this.departed.clear();
    this.messages.write(changes);
  }
}

function erasePlayer(id: number, queue: MessageQueue, messages: StoredMessages, changes: Changes): void {
  messages.clear(queue);
  changes.set(`p${id}`, undefined);
  changes.set(`d${id}`, undefined);
}

function recordOf(player: LivePlayer, { from, unsentFrom }: Cursors): PlayerRecord {
  const { id, name, account, seat, token, link } = player;
  const { journal, lastAttempt: attempt } = link;
  return {
    id,
    name,
    account,
    seat,
    channels: Array.from(player.channels, ({ name, id, isEverywhere }) => ({ name, id, isEverywhere })),
    isAway: player.isToldAway,
    openCalls: player.openCalls?.length ? player.openCalls : undefined,
    session: journal === undefined || token === undefined ? undefined : { ...journal.counts, token, attempt },
    from,
    unsentFrom,
  };
}
