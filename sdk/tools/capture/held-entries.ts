import type { Cancel, Clock } from "../../core/clock.ts";
import { Fifo } from "../../core/fifo.ts";
import { weigh } from "../../core/messages.ts";
import type { Entry, MessageEntry } from "./format.ts";
import { asPassword } from "./redactor.ts";

/** How long a line waits for its server to show whether it was a password. */
export const HOLD_MS = 5000;
/** When the waiting entries take more memory than this, the oldest are written before their time. */
const MAX_HELD_BYTES = 16 * 2 ** 20;

interface Held {
  entry: Entry;
  readonly weight: number;
  /** The time at which the entry may be written. */
  readonly until: number;
  /** Whether the entry is a line that was sent before the line before it had been answered. */
  readonly isTypedAhead: boolean;
}

/** Delays the lines that may turn out to be passwords. The entries behind such a line wait too, to keep their order. */
export class HeldEntries {
  private readonly clock: Clock;
  private readonly write: (entry: Entry) => void;
  private readonly queue = new Fifo<Held>();
  /** The lines in the queue that have not been redacted, by their connection. */
  private readonly lines = new Map<number, Set<Held>>();
  private bytes = 0;
  private cancelTimer: Cancel | undefined;

  constructor(clock: Clock, write: (entry: Entry) => void) {
    this.clock = clock;
    this.write = write;
  }

  add(entry: Entry): void {
    if (this.queue.length === 0) this.write(entry);
    else this.hold({ entry, weight: weightOf(entry), until: 0, isTypedAhead: false });
  }

  addLine(entry: MessageEntry, isTypedAhead: boolean): void {
    const held = { entry, weight: weightOf(entry), until: this.clock.now() + HOLD_MS, isTypedAhead };
    const lines = this.lines.get(entry.connection) ?? new Set();
    this.lines.set(entry.connection, lines.add(held));
    this.hold(held);
  }

  /** Returns the text of the lines that it has redacted. */
  redactLines(connection: number, which: "typed-ahead" | "all"): string[] {
    const texts: string[] = [];
    const lines = this.lines.get(connection);
    for (const held of lines ?? []) {
      if (which === "typed-ahead" && !held.isTypedAhead) continue;
      const entry = held.entry as MessageEntry;
      held.entry = { ...entry, message: asPassword(entry.message), isRedacted: true };
      lines?.delete(held);
      texts.push(String(entry.message.values[0]));
    }
    return texts;
  }

  /** Notes that a connection's waiting lines are no passwords. */
  keepLines(connection: number): void {
    this.lines.delete(connection);
  }

  /** Writes the entries that are due at a time, and sets a timer for the next. */
  release(now: number): void {
    this.cancelTimer?.();
    for (let held = this.queue.first; held !== undefined; held = this.queue.first) {
      if (held.until > now && this.bytes <= MAX_HELD_BYTES) {
        this.cancelTimer = this.clock.after(held.until - now, () => this.release(this.clock.now()));
        return;
      }
      this.queue.shift();
      this.bytes -= held.weight;
      const lines = this.lines.get(held.entry.connection);
      lines?.delete(held);
      if (lines?.size === 0) this.lines.delete(held.entry.connection);
      this.write(held.entry);
    }
  }

  private hold(held: Held): void {
    this.queue.push(held);
    this.bytes += held.weight;
    if (this.queue.length === 1 || this.bytes > MAX_HELD_BYTES) this.release(this.clock.now());
  }
}

function weightOf({ message, fault }: Entry): number {
  return 256 + (message === undefined ? (fault?.bytes.length ?? 0) : weigh(message));
}
