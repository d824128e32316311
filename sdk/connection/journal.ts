import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import { coreVocabulary, isStateMessage, type Vocabulary } from "../../protocol/vocabulary.ts";
import { KeyedQueue } from "../scene/keyed-queue.ts";
import { type MemoryBudget, REFERENCE_BYTES } from "./fairness/memory-budget.ts";
import type { Outgoing } from "./outgoing.ts";

const OF_ONE_CONNECTION = ["hello", "olleh", "bye", "error", "ping", "pong", "timeAsk", "timeNow"];
const NEVER_COUNTED = new Set([
  ...OF_ONE_CONNECTION,
  ...[...coreVocabulary.values()].filter(({ key }) => key).map(({ name }) => name),
]);
/** What a kept message costs beyond its bytes. */
const OVERHEAD = 96;
/** In place of the count of a message that the peer cannot have. */
export const UNSENT = Number.MAX_SAFE_INTEGER;

/** With its messages, this is what another process needs to go on with a session. */
export interface JournalCounts {
  readonly handled: number;
  readonly floor: number;
  readonly uncounted: string;
}

/** The unconfirmed messages of an earlier process: those that it has sent, with their counts, and those that waited. */
export interface SavedMessages {
  readonly sent: readonly Outgoing[];
  readonly counts: readonly number[];
  readonly unsent: readonly Outgoing[];
}

/** The option `uncounted`. Only a server merges keyed messages, so a client's count like any other. */
export function uncountedNames(role: Role, vocabulary: Vocabulary): string[] {
  const loose = [...vocabulary.values()].filter(
    ({ name, key, unreliable }) => ((key && role === "server") || unreliable) && !NEVER_COUNTED.has(name),
  );
  return loose.map(({ name }) => name);
}

/** One side's counts and unconfirmed messages, from which a session is resumed (spec/resume.md). */
export class Journal {
  /** How many of the peer's counted messages have been handled. */
  handled = 0;
  /** How many of those still wait for their turn, and so would be lost in a crash. */
  unfinished = 0;
  /** Total bytes of the messages that are kept. */
  bytes = 0;
  /** How many counted messages have been added. */
  sent = 0;
  /** The lowest count from which the peer can go on. */
  floor = 0;
  private readonly role: Role;
  private readonly ownUncounted: ReadonlySet<string>;
  private readonly peerUncounted: ReadonlySet<string> | undefined;
  private readonly memory: MemoryBudget | undefined;
  private kept: Outgoing[] = [];
  /** How many of the kept messages no longer lie in a writer's slab. */
  private compacted = 0;
  /** How many counted messages came before the first that is kept. */
  private before = 0;
  /** Set from loading until the peer has told its count, which can be past all that were stored. */
  private inherited: SavedMessages | undefined;
  /** The count at which the scene started anew. */
  private sceneFrom: number | undefined;

  constructor(role: Role, ownUncounted: ReadonlySet<string>, peerUncounted: string | undefined, memory?: MemoryBudget) {
    this.memory = memory;
    this.role = role;
    this.ownUncounted = ownUncounted;
    this.peerUncounted = peerUncounted ? new Set(peerUncounted.split(",")) : undefined;
  }

  get ack(): Message {
    return direct("resumeAck", "i", [(this.handled - this.unfinished) | 0]);
  }

  /** After `confirm`: whether the peer may still have the scene of an earlier process (RESUME-11). */
  get isSceneNew(): boolean {
    return this.sceneFrom === this.floor;
  }

  get counts(): JournalCounts {
    return {
      handled: this.handled - this.unfinished,
      floor: this.floor,
      uncounted: [...(this.peerUncounted ?? [])].join(),
    };
  }

  /** The memory of its references to messages. The messages themselves can be shared. */
  get ownBytes(): number {
    const { sent = [], unsent = [] } = this.inherited ?? {};
    return (this.kept.length + sent.length + unsent.length) * REFERENCE_BYTES;
  }

  /** What a store has to keep, each with its count. What has been inherited is left out. */
  *durableMessages(): Iterable<[count: number, outgoing: Outgoing]> {
    let count = this.before;
    for (const outgoing of this.kept) {
      if (this.isCounted(outgoing)) count++;
      if (this.isDurable(outgoing)) yield [count, outgoing];
    }
  }

  /** The state and the scene are sent anew by the next process. */
  isDurable(outgoing: Outgoing): boolean {
    const { name } = outgoing;
    return this.isCounted(outgoing) && name !== "resumeAck" && !isStateMessage(name);
  }

  inherit({ handled, floor }: JournalCounts, messages: SavedMessages): void {
    this.handled = handled;
    this.floor = floor;
    this.inherited = messages;
  }

  /** Tells whether it has kept the message. */
  add(outgoing: Outgoing): boolean {
    if (this.isCounted(outgoing)) this.sent++;
    else if (outgoing.keyed === undefined) return false;
    outgoing.detach();
    this.kept.push(outgoing);
    this.bytes += journalBytesOf(outgoing);
    this.memory?.retain(outgoing);
    return true;
  }

  /** For a peer that does not confirm. A few small messages would otherwise keep many of the writers' slabs alive. */
  compact(): void {
    for (; this.compacted < this.kept.length; this.compacted++) (this.kept[this.compacted] as Outgoing).compact();
  }

  /** Lets go of all messages, for a session that has ended. */
  clear(): void {
    this.replaceKept([]);
    this.inherited = undefined;
    this.bytes = 0;
  }

  /** For each of the peer's messages, faulty or not. Tells whether it counts. */
  countReceived(name = ""): boolean {
    const counts =
      !NEVER_COUNTED.has(name) && !this.peerUncounted?.has(name) && (name !== "resumeAck" || this.role === "client");
    if (counts) this.handled++;
    return counts;
  }

  /** Forgets what the peer has handled. False if it cannot go on from that count. */
  confirm(wrapped: number): boolean {
    if (this.inherited !== undefined && !this.countFrom(wrapped, this.inherited)) return false;
    const count = this.sent - ((this.sent - wrapped) >>> 0);
    if (!Number.isInteger(wrapped) || count < this.floor) return false;
    this.floor = count;
    this.dropWhile(() => this.before < count);
    return true;
  }

  get hasUnconfirmed(): boolean {
    return this.sent > this.before;
  }

  /** What the peer lacks, after `confirm`, with only the newest of each key. It is all sent reliably now. */
  unconfirmed(): Outgoing[] {
    this.shrinkTo(Number.POSITIVE_INFINITY);
    return this.kept.map((outgoing) => outgoing.reliably());
  }

  /** Keeps only the newest of each key, and if that is not enough gives up the oldest messages. */
  shrinkTo(mostBytes: number): void {
    const newest = new KeyedQueue<{ key: Outgoing["key"]; size: number; outgoing: Outgoing }>();
    for (const outgoing of this.kept) newest.add({ key: outgoing.key, size: journalBytesOf(outgoing), outgoing });
    this.replaceKept(Array.from(newest.entries, ({ outgoing }) => outgoing));
    this.bytes = newest.size;
    const last = this.dropWhile(() => this.bytes > mostBytes);
    if (last === undefined) return;
    this.floor =
      this.inherited === undefined ? Math.max(this.floor, this.before + Number(!this.isCounted(last))) : UNSENT;
  }

  private replaceKept(kept: Outgoing[]): void {
    for (const outgoing of kept) this.memory?.retain(outgoing);
    for (const outgoing of this.kept) this.memory?.release(outgoing);
    this.kept = kept;
    this.compacted = 0;
  }

  /** What the peer lacks follows its count at once, as if the messages that were not stored had never been. */
  private countFrom(wrapped: number, { sent, counts, unsent }: SavedMessages): boolean {
    const ahead = (wrapped - this.floor) | 0;
    if (!Number.isInteger(wrapped) || ahead < 0 || this.floor === UNSENT) return false;
    const count = this.floor + ahead;
    const all = [...sent.filter((_, at) => (counts[at] as number) > count), ...unsent, ...this.kept];
    this.clear();
    this.sent = this.before = this.floor = this.sceneFrom = count;
    for (const outgoing of all) this.add(outgoing);
    return true;
  }

  private isCounted(outgoing: Outgoing): boolean {
    const { name } = outgoing;
    outgoing.isCounted ??=
      !NEVER_COUNTED.has(name) && !this.ownUncounted.has(name) && (name !== "resumeAck" || this.role === "server");
    return outgoing.isCounted;
  }

  /** Returns the last that it has dropped. */
  private dropWhile(holds: () => boolean): Outgoing | undefined {
    let count = 0;
    for (; count < this.kept.length && holds(); count++) {
      const outgoing = this.kept[count] as Outgoing;
      this.bytes -= journalBytesOf(outgoing);
      this.memory?.release(outgoing);
      if (this.isCounted(outgoing)) this.before++;
    }
    this.compacted = Math.max(0, this.compacted - count);
    return this.kept.splice(0, count).at(-1);
  }
}

/** What a message counts towards the limit of a journal. */
export function journalBytesOf(outgoing: Outgoing): number {
  return outgoing.size("binary") + OVERHEAD;
}

/** An option as a number, which is NaN for a bad or a missing one. */
export function countOf({ options }: Greeting, name: "handled" | "attempt"): number {
  return /^\d{1,10}$/.test(options.get(name) ?? "") ? Number(options.get(name)) : Number.NaN;
}
