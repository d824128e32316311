// Tells the players of a queue how their wait is going: programs by `queue.status`, and people by a text on the HUD.

import type { Player } from "../../core/api/room.ts";
import { type QueueStatus, writeQueueStatus } from "../../core/queue-messages.ts";
import type { ServerContext } from "../context.ts";
import type { QueueRules } from "./queue.ts";
import { completeSince, isConnected, type Waiter, type WaitingList } from "./waiting-list.ts";

const STATUS_HUD_ID = 0;
const MAX_INT32 = 2 ** 31 - 1;

/** What the last count has found in one group. */
interface GroupCount {
  players: number;
  /** When the longest waiting candidate that is ready began to wait. */
  since: number;
}

/** Sends each player its status when that has changed. Every method must be called in a transaction of the queue. */
export class StatusBoard {
  private readonly context: ServerContext;
  private readonly rules: QueueRules;
  private readonly list: WaitingList;
  private readonly counts = new Map<string | undefined, GroupCount>();
  /** The values of the last status that each player has been sent. */
  private readonly sent = new WeakMap<Player, string>();

  constructor(context: ServerContext, rules: QueueRules, list: WaitingList) {
    this.context = context;
    this.rules = rules;
    this.list = list;
  }

  /** Counts the players of each group. A status uses the last count, so that its cost does not grow with the queue. */
  count(waiters: readonly Waiter[]): void {
    const { counts } = this;
    counts.clear();
    for (const { entry } of waiters.filter(isConnected)) {
      const count = counts.get(entry.group) ?? { players: 0, since: Number.POSITIVE_INFINITY };
      count.players++;
      counts.set(entry.group, count);
    }
    for (const { group, since } of this.list.readyCandidates()) {
      const count = counts.get(group) as GroupCount;
      count.since = Math.min(count.since, since);
    }
  }

  /** Sends a player who has just entered its first status, and tells its party. */
  welcome(waiter: Waiter, isCounted: boolean): void {
    this.sent.delete(waiter.player);
    for (const member of this.list.partyOf(waiter)) this.update(member, isCounted ? 0 : 1);
  }

  /** Sends the status of a player who does not have to wait, because it has a match already. */
  welcomeBack(player: Player): void {
    this.sent.delete(player);
    this.send(player, {
      waiting: 1,
      needed: this.rules.seats,
      party: { present: 1, size: 1 },
      botsInSeconds: undefined,
    });
  }

  /** `uncounted` is how many players have entered the waiter's group since the last count. */
  update(waiter: Waiter, uncounted = 0): void {
    if (!this.list.isCurrent(waiter)) return;
    const { seats, skill, botsAfterMs } = this.rules;
    const count = this.counts.get(waiter.entry.group);
    const members = this.list.partyOf(waiter).filter(isConnected);
    const party = { present: members.length, size: waiter.entry.party?.size ?? 1 };
    // Without skill, a player joins the match of whoever in its group gets bots first.
    const groupSince = skill === undefined ? count?.since : undefined;
    const since = Math.min(completeSince(members), groupSince ?? Number.POSITIVE_INFINITY);
    const seconds = Math.max(0, Math.ceil((since + botsAfterMs - this.context.clock.date()) / 1000));
    this.send(waiter.player, {
      waiting: Math.max(party.present, (count?.players ?? 0) + uncounted),
      needed: seats,
      party,
      botsInSeconds: party.present === party.size && seconds <= MAX_INT32 ? seconds : undefined,
    });
  }

  private send(player: Player, status: QueueStatus): void {
    const message = writeQueueStatus(status);
    const values = message.values.join();
    if (this.sent.get(player) === values) return;
    player.sendMessage(message);
    player.sendIfChanged("hudText", STATUS_HUD_ID, textOf(status), [0.5, 0.5], 0.06);
    this.context.transactions.onCommit(() => this.sent.set(player, values));
  }
}

function textOf({ waiting, needed, party, botsInSeconds }: QueueStatus): string {
  if (party.present < party.size) return `Waiting for your party: ${party.present} of ${party.size}`;
  const text = waiting < needed ? `Waiting for players: ${waiting} of ${needed}` : "Looking for a match";
  return botsInSeconds ? `${text}\nBots fill the rest in ${botsInSeconds} s` : text;
}
