import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import { coreVocabulary, isStateMessage, type Vocabulary } from "../../protocol/vocabulary.ts";
import { KeyedQueue } from "../scene/keyed-queue.ts";
import type { Outgoing } from "./outgoing.ts";
import type { Packer } from "./packer.ts";

const OF_ONE_CONNECTION = ["hello", "olleh", "bye", "error", "ping", "pong", "timeAsk", "timeNow"];
const NEVER_COUNTED = new Set([
  ...OF_ONE_CONNECTION,
  ...[...coreVocabulary.values()].filter(({ key }) => key).map(({ name }) => name),
]);
/** What a kept message costs beyond its bytes. */
const OVERHEAD = 96;
/** In place of the count of a message that the peer cannot have. */
export const UNSENT = Number.MAX_SAFE_INTEGER;

/** What another process needs to go on with a session. */
export interface SavedJournal {
  readonly handled: number;
  readonly floor: number;
  readonly uncounted: string;
  readonly messages: readonly (readonly [count: number, message: Message])[];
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
  /** Of the messages that are kept. */
  bytes = 0;
  private readonly role: Role;
  private readonly ownUncounted: ReadonlySet<string>;
  private readonly peerUncounted: ReadonlySet<string> | undefined;
  private kept: Outgoing[] = [];
  private sent = 0;
  /** How many counted messages came before the first that is kept. */
  private before = 0;
  /** The lowest count from which the peer can go on. */
  private floor = 0;
  /** Set from loading until the peer has told its count, which can be past all that were stored. */
  private inherited: [count: number, outgoing: Outgoing][] | undefined;
  /** The count at which the scene started anew. */
  private sceneFrom: number | undefined;

  constructor(role: Role, ownUncounted: ReadonlySet<string>, peerUncounted: string | undefined) {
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

  get counts(): Omit<SavedJournal, "messages"> {
    return {
      handled: this.handled - this.unfinished,
      floor: this.floor,
      uncounted: [...(this.peerUncounted ?? [])].join(),
    };
  }

  /** What a store has to keep, each with its count. */
  *lasting(): Iterable<[count: number, outgoing: Outgoing]> {
    let count = this.before;
    yield* this.inherited ?? [];
    for (const outgoing of this.kept) {
      if (this.isCounted(outgoing)) count++;
      if (this.lasts(outgoing)) yield [this.inherited === undefined ? count : UNSENT, outgoing];
    }
  }

  /** The state and the scene are sent anew by the next process. */
  lasts(outgoing: Outgoing): boolean {
    const { name } = outgoing;
    return this.isCounted(outgoing) && name !== "resumeAck" && !isStateMessage(name);
  }

  inherit({ handled, floor, messages }: SavedJournal, packer: Packer): void {
    [this.handled, this.floor] = [handled, floor];
    this.inherited = messages.map(([count, message]) => [count, packer.wrap(message)]);
  }

  /** Tells whether it has kept the message. */
  add(outgoing: Outgoing): boolean {
    if (this.isCounted(outgoing)) this.sent++;
    else if (outgoing.keyed === undefined) return false;
    outgoing.detach();
    this.kept.push(outgoing);
    this.bytes += weigh(outgoing);
    return true;
  }

  /** For each of the peer's messages, faulty or not. Tells whether it counts. */
  note(name = ""): boolean {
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
    for (const outgoing of this.kept) newest.add({ key: outgoing.key, size: weigh(outgoing), outgoing });
    this.kept = Array.from(newest.entries, ({ outgoing }) => outgoing);
    this.bytes = newest.size;
    const last = this.dropWhile(() => this.bytes > mostBytes);
    if (last === undefined) return;
    this.floor =
      this.inherited === undefined ? Math.max(this.floor, this.before + Number(!this.isCounted(last))) : UNSENT;
  }

  /** What the peer lacks follows its count at once, as if the messages that were not stored had never been. */
  private countFrom(wrapped: number, inherited: [number, Outgoing][]): boolean {
    const ahead = (wrapped - this.floor) | 0;
    if (!Number.isInteger(wrapped) || ahead < 0 || this.floor === UNSENT) return false;
    const count = this.floor + ahead;
    const all = [...inherited.flatMap(([number, outgoing]) => (number > count ? outgoing : [])), ...this.kept];
    [this.inherited, this.kept, this.bytes] = [undefined, [], 0];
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
      this.bytes -= weigh(outgoing);
      if (this.isCounted(outgoing)) this.before++;
    }
    return this.kept.splice(0, count).at(-1);
  }
}

function weigh(outgoing: Outgoing): number {
  return outgoing.size("binary") + OVERHEAD;
}

/** An option as a number, which is NaN for a bad or a missing one. */
export function countOf({ options }: Greeting, name: "handled" | "attempt"): number {
  return /^\d{1,10}$/.test(options.get(name) ?? "") ? Number(options.get(name)) : Number.NaN;
}
