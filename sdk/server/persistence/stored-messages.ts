// Stores the messages that a room's players have not acknowledged, so that a player can resume on another process and
// miss nothing. A message is one record, however many players it is for, and that record is never rewritten. So a
// record can still list a player who no longer needs it. Which records a player still needs follows from the `Cursors`
// and the acknowledged count in the player's own record.

import { UNSENT } from "../../connection/journal.ts";
import type { MessageEncoder } from "../../connection/message-encoder.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { Fifo } from "../../core/fifo.ts";
import type { Changes, Records } from "../../store/store.ts";
import { decodeMessage, encodeMessage } from "./message-text.ts";

/**
 * The record `b<serial>`. `frame` is the encoded message. `sent` is a flat list of pairs: the id of a player who has
 * been sent the message, and the message's number in that player's session. `unsent` lists the players for whom the
 * message still waits, as the first and last id of each run of consecutive ids.
 */
type MessageRecord = [frame: string, sent: number[], unsent: number[]];

/** The part of a player's record that says which message records no longer apply to that player. */
export interface Cursors {
  /** The player needs no record whose serial number is lower than this. */
  readonly from: number;
  /** Of the records that list the player as `unsent`, the player needs none whose serial number is lower than this. */
  readonly unsentFrom: number;
}

interface StoredMessage {
  readonly key: string;
  readonly serial: number;
  /** How many players still need the message. Its record is deleted when none does. */
  holders: number;
}

/** A message whose record has not been written yet, and so can still get more recipients. */
interface Draft {
  readonly outgoing: Outgoing;
  readonly sent: number[];
  readonly unsent: number[];
}

/** The stored messages of one player, oldest first. */
export class MessageQueue implements Cursors {
  from = 0;
  unsentFrom = 0;
  /** The serial number of this player's newest record. Loading sorts by serial number, so the next must be higher. */
  lastSerial = 0;
  readonly sent = new Fifo<StoredMessage>();
  /** For each message in `sent`, its number in the player's session. */
  readonly counts = new Fifo<number>();
  readonly unsent = new Fifo<StoredMessage>();

  push(message: StoredMessage, count: number): void {
    message.holders++;
    this.lastSerial = message.serial;
    if (count === UNSENT) this.unsent.push(message);
    else {
      this.sent.push(message);
      this.counts.push(count);
    }
  }
}

/** Keeps the store's copy of one room's unacknowledged messages up to date. */
export class StoredMessages {
  private readonly drafts = new Map<StoredMessage, Draft>();
  /** Finds the draft that the other recipients of a broadcast can share. */
  private readonly newestDrafts = new Map<Outgoing, StoredMessage>();
  /** The records that the next write deletes. */
  private unneededKeys: string[] = [];
  private lastSerial = 0;

  /**
   * Reads a room's records into the queues of the players that they name, and returns each record's message. `players`
   * has for each id a queue with its cursors set, and the count up to which that player has acknowledged.
   */
  load(
    records: Records,
    players: ReadonlyMap<number, { readonly queue: MessageQueue; readonly floor: number }>,
    encoder: MessageEncoder,
  ): Map<StoredMessage, Outgoing> {
    const found = [...records].flatMap(([key, text]) => readRecord(key, text) ?? []);
    const loaded = new Map<StoredMessage, Outgoing>();
    for (const { queue } of players.values()) this.lastSerial = Math.max(this.lastSerial, queue.from, queue.unsentFrom);
    for (const { key, serial, record } of found.sort((one, other) => one.serial - other.serial)) {
      const message = { key, serial, holders: 0 };
      for (const [id, count] of recipientsOf(record)) {
        const player = players.get(id);
        if (player === undefined || serial < player.queue.from) continue;
        const isNeeded = count === UNSENT ? serial >= player.queue.unsentFrom : count > player.floor;
        if (isNeeded) player.queue.push(message, count);
      }
      if (message.holders === 0) this.unneededKeys.push(key);
      else loaded.set(message, encoder.wrap(decodeMessage(record[0])));
      this.lastSerial = Math.max(this.lastSerial, serial);
    }
    return loaded;
  }

  /**
   * Stores a message for a player. `count` is its number in the session, or `UNSENT` if it has not been sent yet,
   * because the player is away or a bandwidth budget holds it back.
   */
  add(queue: MessageQueue, playerId: number, outgoing: Outgoing, count: number): void {
    let message = this.newestDrafts.get(outgoing);
    if (message === undefined || message.serial <= queue.lastSerial) {
      const serial = ++this.lastSerial;
      message = { key: `b${serial}`, serial, holders: 0 };
      this.newestDrafts.set(outgoing, message);
      this.drafts.set(message, { outgoing, sent: [], unsent: [] });
    }
    const draft = this.drafts.get(message) as Draft;
    if (count === UNSENT) draft.unsent.push(playerId);
    else draft.sent.push(playerId, count);
    queue.push(message, count);
  }

  /** Forgets the oldest message that waits to be sent. */
  dropUnsent(queue: MessageQueue): void {
    const message = queue.unsent.shift();
    if (message === undefined) return;
    queue.unsentFrom = message.serial + 1;
    this.release(message);
  }

  /** Forgets the sent messages whose numbers are at most `floor`, which the player has acknowledged. */
  confirm({ sent, counts }: MessageQueue, floor: number): void {
    while (counts.length > 0 && (counts.first as number) <= floor) {
      counts.shift();
      this.release(sent.shift() as StoredMessage);
    }
  }

  /** Forgets all of a player's messages. */
  clear(queue: MessageQueue): void {
    for (const message of [...queue.sent.takeAll(), ...queue.unsent.takeAll()]) this.release(message);
    queue.counts.takeAll();
    queue.lastSerial = this.lastSerial;
    queue.from = this.lastSerial + 1;
  }

  write(changes: Changes): void {
    for (const [{ key, holders }, { outgoing, sent, unsent }] of this.drafts) {
      if (holders === 0) continue;
      const record: MessageRecord = [encodeMessage(outgoing.message), sent, runsOf(unsent)];
      changes.set(key, JSON.stringify(record));
    }
    for (const key of this.unneededKeys) changes.set(key, undefined);
    this.drafts.clear();
    this.newestDrafts.clear();
    this.unneededKeys = [];
  }

  private release(message: StoredMessage): void {
    message.holders--;
    if (message.holders === 0 && !this.drafts.has(message)) this.unneededKeys.push(message.key);
  }
}

/** Decodes the record of a message. Returns undefined for any other of the room's records. */
function readRecord(key: string, text: string): { key: string; serial: number; record: MessageRecord } | undefined {
  if (key.startsWith("b")) return { key, serial: Number(key.slice(1)), record: JSON.parse(text) };
  // Format 1 has a record `m<player>.<serial>` for each player, with a count and a frame.
  const [, id, serial] = /^m(\d+)\.(\d+)$/.exec(key) ?? [];
  if (id === undefined) return undefined;
  const [count, frame] = text.split(" ") as [string, string];
  return { key, serial: Number(serial), record: [frame, [Number(id), Number(count)], []] };
}

function* recipientsOf([, sent, unsent]: MessageRecord): Iterable<[id: number, count: number]> {
  for (let at = 0; at < sent.length; at += 2) yield [sent[at] as number, sent[at + 1] as number];
  for (let at = 0; at < unsent.length; at += 2)
    for (let id = unsent[at] as number; id <= (unsent[at + 1] as number); id++) yield [id, UNSENT];
}

/** Sorts the ids, and returns the first and the last of each run of consecutive ones: 1, 2, 3, 7 gives 1, 3, 7, 7. */
function runsOf(ids: number[]): number[] {
  const runs: number[] = [];
  for (const id of ids.sort((one, other) => one - other)) {
    if (runs.at(-1) === id - 1) runs[runs.length - 1] = id;
    else runs.push(id, id);
  }
  return runs;
}
