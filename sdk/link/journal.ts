import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import { coreVocabulary, type Vocabulary } from "../../protocol/vocabulary.ts";
import { KeyedQueue } from "../scene/keyed-queue.ts";
import type { Outgoing } from "./packer.ts";

const OF_ONE_CONNECTION = ["hello", "olleh", "bye", "error", "ping", "pong", "timeAsk", "timeNow"];
const NEVER_COUNTED = new Set([
  ...OF_ONE_CONNECTION,
  ...[...coreVocabulary.values()].filter(({ key }) => key).map(({ name }) => name),
]);
/** What a kept message costs beyond its bytes. */
const OVERHEAD = 96;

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
  /** Of the messages that are kept. */
  bytes = 0;
  private readonly role: Role;
  private readonly ownUncounted: ReadonlySet<string>;
  private readonly peerUncounted: ReadonlySet<string>;
  private kept: Outgoing[] = [];
  private sent = 0;
  /** How many counted messages came before the first that is kept. */
  private before = 0;
  /** The lowest count from which the peer can go on. */
  private floor = 0;

  constructor(role: Role, ownUncounted: ReadonlySet<string>, peer: Greeting) {
    this.role = role;
    this.ownUncounted = ownUncounted;
    this.peerUncounted = new Set(peer.options.get("uncounted")?.split(","));
  }

  get ack(): Message {
    return direct("resumeAck", "i", [this.handled | 0]);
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
      !NEVER_COUNTED.has(name) && !this.peerUncounted.has(name) && (name !== "resumeAck" || this.role === "client");
    if (counts) this.handled++;
    return counts;
  }

  /** Forgets what the peer has handled. False if it cannot go on from that count. */
  confirm(wrapped: number): boolean {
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
    if (last !== undefined) this.floor = Math.max(this.floor, this.before + Number(!this.isCounted(last)));
  }

  private isCounted({ message: { name } }: Outgoing): boolean {
    return !NEVER_COUNTED.has(name) && !this.ownUncounted.has(name) && (name !== "resumeAck" || this.role === "server");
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
  return outgoing.bytes("binary").length + OVERHEAD;
}

/** An option as a number, which is NaN for a bad or a missing one. */
export function countOf({ options }: Greeting, name: "handled" | "attempt"): number {
  return /^\d{1,10}$/.test(options.get(name) ?? "") ? Number(options.get(name)) : Number.NaN;
}
