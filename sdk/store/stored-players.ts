import type { SavedJournal } from "../link/journal.ts";
import type { Outgoing } from "../link/outgoing.ts";
import type { LivePlayer } from "../server/live-player.ts";
import { decodeMessage, decodePlayerData, encodeMessage, encodePlayerData } from "./graph.ts";
import type { Records } from "./store.ts";

export interface SavedChannel {
  readonly name: string;
  readonly id: number;
  readonly isEverywhere: boolean;
}

interface PlayerRecord {
  readonly id: number;
  readonly name: string;
  readonly data: string;
  readonly seat: number | undefined;
  readonly channels: SavedChannel[];
  /** Whether the game has been told that it is away. */
  readonly isAway: boolean;
  /** Without one, it leaves as soon as it is loaded. */
  readonly session: (Omit<SavedJournal, "messages"> & { readonly token: string; readonly attempt: number }) | undefined;
}

export interface SavedPlayer extends Omit<PlayerRecord, "data"> {
  readonly data: unknown;
  readonly messages: SavedJournal["messages"];
}

/** What the store has of one player. Each message that it has not confirmed is a record, which is written once. */
interface Kept {
  record: string;
  messages: Map<Outgoing, { readonly key: string; readonly count: number }>;
  revision: number;
}

export class StoredPlayers {
  private readonly all = new Map<LivePlayer, Kept>();
  private lastMessage = 0;

  write(players: ReadonlySet<LivePlayer>, records: Map<string, string | undefined>): void {
    for (const [player, { messages }] of this.all) {
      if (players.has(player)) continue;
      this.all.delete(player);
      for (const key of [`p${player.id}`, ...Array.from(messages.values(), (kept) => kept.key)])
        records.set(key, undefined);
    }
    for (const player of players) {
      const kept = this.all.get(player) ?? { record: "", messages: new Map(), revision: -1 };
      this.all.set(player, kept);
      const record = JSON.stringify(recordOf(player));
      if (record !== kept.record) records.set(`p${player.id}`, record);
      kept.record = record;
      if (kept.revision !== player.link.revision) this.writeMessages(player, kept, records);
    }
  }

  private writeMessages({ id, link }: LivePlayer, kept: Kept, records: Map<string, string | undefined>): void {
    const earlier = kept.messages;
    [kept.messages, kept.revision] = [new Map(), link.revision];
    for (const [count, outgoing] of link.unconfirmed()) {
      const before = earlier.get(outgoing);
      const key = before?.key ?? `m${id}.${++this.lastMessage}`;
      if (before?.count !== count) records.set(key, `${count} ${encodeMessage(outgoing.message)}`);
      earlier.delete(outgoing);
      kept.messages.set(outgoing, { key, count });
    }
    for (const { key } of earlier.values()) records.set(key, undefined);
  }
}

function recordOf({ id, name, data, seat, channels, isToldAway, token, link }: LivePlayer): PlayerRecord {
  const { journal, lastAttempt: attempt } = link;
  return {
    id,
    name,
    data: encodePlayerData(data),
    seat,
    channels: Array.from(channels, (channel) => ({
      name: channel.name,
      id: channel.id,
      isEverywhere: channel.isEverywhere,
    })),
    isAway: isToldAway,
    session: journal === undefined || token === undefined ? undefined : { ...journal.counts, token, attempt },
  };
}

/** In the order in which they joined. */
export function readPlayers(records: Records): SavedPlayer[] {
  const messages = new Map<number, [number, number, string][]>();
  for (const [key, record] of records) {
    const [, id, serial] = /^m(\d+)\.(\d+)$/.exec(key)?.map(Number) ?? [];
    const [count, frame = ""] = id === undefined ? [] : record.split(" ");
    if (id !== undefined)
      (messages.get(id) ?? messages.set(id, []).get(id))?.push([serial as number, Number(count), frame]);
  }
  const players = [...records]
    .filter(([key]) => key.startsWith("p"))
    .map(([, record]) => JSON.parse(record) as PlayerRecord);
  return players
    .sort((one, other) => one.id - other.id)
    .map((player) => ({
      ...player,
      data: decodePlayerData(player.data),
      messages: (messages.get(player.id) ?? [])
        .sort(([one], [other]) => one - other)
        .map(([, count, frame]) => [count, decodeMessage(frame)]),
    }));
}
