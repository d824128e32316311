import { direct, type Message } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import { isStateMessage } from "../../protocol/vocabulary.ts";
import { KeyedQueue } from "../scene/keyed-queue.ts";
import { isCountedName, parseUncounted } from "./counting.ts";
import { type MemoryBudget, REFERENCE_BYTES } from "./fairness/memory-budget.ts";
import type { Outgoing } from "./outgoing.ts";

/** Each kept message counts as this many bytes more than its binary frame. */
const OVERHEAD = 96;
/** The count that is given to a message that has not been sent. It is higher than any count that a peer can confirm. */
export const UNSENT = Number.MAX_SAFE_INTEGER;

/** The code of the `error` that answers the token of a session which the game has ended (RESUME-13). */
export const SESSION_ENDED = "ended";

/** The numbers and names that another process needs, together with the `SavedMessages`, to continue a session. */
export interface JournalCounts {
  readonly handled: number;
  readonly floor: number;
  /** The peer's option `uncounted`. */
  readonly uncounted: string;
  /** This side's option `uncounted`. Records of format 1 lack it. */
  readonly ownUncounted?: string;
}

/**
 * The unconfirmed messages of an earlier process: those that it sent, and those that were still queued. `counts` has
 * the number of each sent message in the session.
 */
export interface SavedMessages {
  readonly sent: readonly Outgoing[];
  readonly counts: readonly number[];
  readonly unsent: readonly Outgoing[];
}

/**
 * One side's record of a resumable session (spec/resume.md). Each side counts the messages that it sends and handles,
 * and keeps the sent ones until the peer confirms them. After a break, the peer says how many it has handled, and the
 * journal supplies the rest. The server's `PlayerLink` and the client's `ClientLink` each have one.
 *
 * Keyed and unreliable messages can be dropped on the way, so they are not counted. Keyed ones are kept all the same,
 * to bring the scene up to date.
 */
export class Journal {
  /** How many of the peer's counted messages have been handled. */
  handled = 0;
  /** How many of the handled messages still wait in their room's queue, and so would be lost in a crash. */
  unfinished = 0;
  /** Total bytes of the messages that are kept. */
  bytes = 0;
  /** How many counted messages have been added. */
  sent = 0;
  /**
   * The peer can resume only if it has handled at least this many counted messages. Earlier ones are no longer kept.
   */
  floor = 0;
  /** The names that this side has listed as uncounted. They stay the same for the whole session (RESUME-17). */
  ownUncounted: ReadonlySet<string>;
  private readonly role: Role;
  private readonly peerUncounted: ReadonlySet<string>;
  /** The names that only one of this session and the running game lists as uncounted, if there are any. */
  private changedNames: ReadonlySet<string> | undefined;
  private readonly memory: MemoryBudget | undefined;
  private kept: Outgoing[] = [];
  /** How many of the kept messages, from the oldest on, `compact` has copied out of the writers' shared buffers. */
  private compacted = 0;
  /** How many counted messages came before the first that is kept. */
  private countBeforeKept = 0;
  /**
   * The messages that were loaded from a store. They stay here until the peer says how many messages it has handled.
   * That count can be higher than the counts of all of them.
   */
  private inherited: SavedMessages | undefined;
  /** The peer's count at the moment when this process took over the session and began to send the scene again. */
  private sceneFrom: number | undefined;

  constructor(role: Role, ownUncounted: ReadonlySet<string>, peerUncounted: string | undefined, memory?: MemoryBudget) {
    this.memory = memory;
    this.role = role;
    this.ownUncounted = ownUncounted;
    this.peerUncounted = parseUncounted(peerUncounted);
  }

  /** The `resumeAck` that confirms the messages whose handling has finished. */
  get ack(): Message {
    return direct("resumeAck", "i", [(this.handled - this.unfinished) | 0]);
  }

  /** Whether the peer may still have the scene of an earlier process (RESUME-11). It is meaningful after `confirm`. */
  get isSceneNew(): boolean {
    return this.sceneFrom === this.floor;
  }

  get counts(): JournalCounts {
    return {
      handled: this.handled - this.unfinished,
      floor: this.floor,
      uncounted: [...this.peerUncounted].join(),
      ownUncounted: [...this.ownUncounted].join(),
    };
  }

  /** The memory of the journal's references to messages. The messages themselves can be shared with other journals. */
  get ownBytes(): number {
    const { sent = [], unsent = [] } = this.inherited ?? {};
    return (this.kept.length + sent.length + unsent.length) * REFERENCE_BYTES;
  }

  /** Lists the messages that a store has to keep, each with its count. The inherited messages are left out. */
  *durableMessages(): Iterable<[count: number, outgoing: Outgoing]> {
    let count = this.countBeforeKept;
    for (const outgoing of this.kept) {
      if (this.isCounted(outgoing)) count++;
      if (this.isDurable(outgoing)) yield [count, outgoing];
    }
  }

  /**
   * Whether a store has to keep a message. The next process sends the state and the scene anew, so those are not
   * stored.
   */
  isDurable(outgoing: Outgoing): boolean {
    const { name } = outgoing;
    return this.isCounted(outgoing) && name !== "resumeAck" && !isStateMessage(name);
  }

  /** Continues a session that an earlier process has saved. */
  inherit({ handled, floor, ownUncounted }: JournalCounts, messages: SavedMessages): void {
    this.handled = handled;
    this.floor = floor;
    this.inherited = messages;
    if (ownUncounted === undefined) return;
    const ofGame = this.ownUncounted;
    const ofSession = parseUncounted(ownUncounted);
    const changed = [...ofGame, ...ofSession].filter((name) => ofGame.has(name) !== ofSession.has(name));
    if (changed.length === 0) return;
    this.ownUncounted = ofSession;
    this.changedNames = new Set(changed);
  }

  /**
   * Returns a message in the form in which this session can send it. An update of the game can make a message keyed or
   * unreliable that an older session still counts, and a counted message must not be merged or lost (RESUME-16).
   */
  adapt(outgoing: Outgoing): Outgoing {
    return this.changedNames?.has(outgoing.name) ? outgoing.plain() : outgoing;
  }

  /** Records a message that is being sent. Returns whether the journal keeps it. */
  add(outgoing: Outgoing): boolean {
    if (this.isCounted(outgoing)) this.sent++;
    else if (outgoing.keyed === undefined) return false;
    outgoing.detach();
    this.kept.push(outgoing);
    this.bytes += journalBytesOf(outgoing);
    this.memory?.retain(outgoing);
    return true;
  }

  /**
   * Copies the kept messages out of the writers' large shared buffers (slabs). Use it when the peer is not confirming.
   * A few small messages would otherwise keep many slabs alive.
   */
  compact(): void {
    for (; this.compacted < this.kept.length; this.compacted++) (this.kept[this.compacted] as Outgoing).compact();
  }

  /** Frees all messages, because the session has ended. */
  clear(): void {
    this.replaceKept([]);
    this.inherited = undefined;
    this.bytes = 0;
  }

  /** Call this for each of the peer's messages, faulty or not. Returns whether the message counts. */
  countReceived(name = ""): boolean {
    const counts = isCountedName(name, this.role === "client" ? "server" : "client", this.peerUncounted);
    if (counts) this.handled++;
    return counts;
  }

  /**
   * Forgets the messages that the peer has handled. `peerCount` is the peer's count modulo 2³². Returns false if the
   * session cannot continue from that count.
   */
  confirm(peerCount: number): boolean {
    if (this.inherited !== undefined && !this.countFrom(peerCount, this.inherited)) return false;
    const count = this.sent - ((this.sent - peerCount) >>> 0);
    if (!Number.isInteger(peerCount) || count < this.floor) return false;
    this.floor = count;
    this.dropWhile(() => this.countBeforeKept < count);
    return true;
  }

  get hasUnconfirmed(): boolean {
    return this.sent > this.countBeforeKept;
  }

  /**
   * Returns the messages that the peer lacks after `confirm`, with only the newest of each key. All are to be sent
   * reliably.
   */
  unconfirmed(): Outgoing[] {
    this.shrinkTo(Number.POSITIVE_INFINITY, this.countBeforeKept);
    return this.kept.map((outgoing) => outgoing.reliably());
  }

  /**
   * Takes out the messages that follow the counted message with the number `count`, as if they had never been added.
   * The peer must not have been sent any counted one among them.
   */
  takeAfter(count: number): Outgoing[] {
    const taken: Outgoing[] = [];
    for (let last = this.kept.at(-1); last !== undefined; last = this.kept.at(-1)) {
      if (this.isCounted(last) && this.sent <= count) break;
      if (this.isCounted(last)) this.sent--;
      this.kept.pop();
      this.bytes -= journalBytesOf(last);
      this.memory?.release(last);
      taken.push(last);
    }
    this.compacted = Math.min(this.compacted, this.kept.length);
    return taken.reverse();
  }

  /**
   * Keeps only the newest message of each key. If that is not enough, it drops the oldest messages, which raises
   * `floor`.
   *
   * `peerHasAtMost` is the highest count that the peer can confirm. Beyond that count, a thing's change takes the place
   * of the one that it replaces. In an earlier place, the peer could confirm it without having it.
   */
  shrinkTo(maxBytes: number, peerHasAtMost = this.sent): void {
    const newest = new KeyedQueue<{ key: Outgoing["key"]; size: 0; outgoing: Outgoing; count: number }>();
    let count = this.countBeforeKept;
    for (const outgoing of this.kept) {
      const earlier = outgoing.isChange ? newest.find(outgoing.key) : undefined;
      if (this.isCounted(outgoing)) count++;
      if (earlier !== undefined && earlier.count >= peerHasAtMost) earlier.outgoing = outgoing;
      else newest.add({ key: outgoing.key, size: 0, outgoing, count });
    }
    this.replaceKept(Array.from(newest.entries, ({ outgoing }) => outgoing));
    this.bytes = this.kept.reduce((sum, outgoing) => sum + journalBytesOf(outgoing), 0);
    const last = this.dropWhile(() => this.bytes > maxBytes);
    if (last === undefined) return;
    if (this.inherited !== undefined) {
      this.floor = UNSENT;
      return;
    }
    // If the last dropped message is not counted, a peer is sure to have it only if the peer has handled the next
    // counted message.
    const lowestCount = this.isCounted(last) ? this.countBeforeKept : this.countBeforeKept + 1;
    this.floor = Math.max(this.floor, lowestCount);
  }

  private replaceKept(kept: Outgoing[]): void {
    for (const outgoing of kept) this.memory?.retain(outgoing);
    for (const outgoing of this.kept) this.memory?.release(outgoing);
    this.kept = kept;
    this.compacted = 0;
  }

  /**
   * Renumbers the inherited messages that the peer lacks, so that they follow the peer's count directly. The messages
   * that were not stored then count as never sent. Returns false if the peer's count is too low.
   */
  private countFrom(peerCount: number, { sent, counts, unsent }: SavedMessages): boolean {
    const ahead = (peerCount - this.floor) | 0;
    if (!Number.isInteger(peerCount) || ahead < 0 || this.floor === UNSENT) return false;
    const count = this.floor + ahead;
    const all = [...sent.filter((_, at) => (counts[at] as number) > count), ...unsent, ...this.kept];
    this.clear();
    this.sent = count;
    this.countBeforeKept = count;
    this.floor = count;
    this.sceneFrom = count;
    for (const outgoing of all) this.add(outgoing);
    return true;
  }

  private isCounted(outgoing: Outgoing): boolean {
    outgoing.isCounted ??= isCountedName(outgoing.name, this.role, this.ownUncounted);
    return outgoing.isCounted;
  }

  /** Drops the oldest messages while a condition holds, and returns the last one that it has dropped. */
  private dropWhile(shouldDrop: () => boolean): Outgoing | undefined {
    let count = 0;
    for (; count < this.kept.length && shouldDrop(); count++) {
      const outgoing = this.kept[count] as Outgoing;
      this.bytes -= journalBytesOf(outgoing);
      this.memory?.release(outgoing);
      if (this.isCounted(outgoing)) this.countBeforeKept++;
    }
    this.compacted = Math.max(0, this.compacted - count);
    return this.kept.splice(0, count).at(-1);
  }
}

/** What a message counts towards the limit of a journal. */
export function journalBytesOf(outgoing: Outgoing): number {
  return outgoing.size("binary") + OVERHEAD;
}
