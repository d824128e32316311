import type { Message } from "../../../../protocol/message.ts";
import { coreVocabulary, isStateMessage } from "../../../../protocol/vocabulary.ts";
import { weigh } from "../../../core/messages.ts";
import type { Place } from "../steps.ts";

export const MAX_INBOX_BYTES = 256 * 1024 * 1024;

/** How many different names are counted. A server could otherwise grow the table without end. */
const MAX_NAMES = 1000;

const HOUSEKEEPING = ["olleh", "ping", "resumeAck"];

/** Whether a server sends this message all the time or by itself: the scene, the state, and a connection's upkeep. */
export function isBackground(name: string): boolean {
  return Boolean(coreVocabulary.get(name)?.key) || isStateMessage(name) || HOUSEKEEPING.includes(name);
}

export interface Arrival {
  readonly message: Message;
  /** The line that has probably caused the message. */
  readonly cause: Place;
  /** The number of the line that was running when the message came. */
  readonly line: number;
  /** The number of the line that has matched the message. */
  matchedBy?: number;
  /** The number of the line that has gone past the message without matching it. */
  passedBy?: number;
}

/**
 * The messages that one player has received, in order. An expectation reads on from `next`. The messages before that
 * stay, because a later `no` has to see those that were passed over.
 */
export class Inbox {
  arrivals: Arrival[] = [];
  /** The messages of the player's earlier stays that no line has matched. Only a `no` looks at them. */
  inherited: Arrival[] = [];
  /** How often the player has skipped. */
  skips = 0;
  /** The index of the first message that no expectation has reached. */
  next = 0;
  /** The `error` messages that no line has matched. */
  readonly errors = new Set<Arrival>();
  /** How many messages of each name have come, including those that are not kept. */
  readonly counts = new Map<string, number>();
  private readonly isWanted: (name: string) => boolean;
  private bytes = 0;

  /** A background message is kept only if `isWanted` says that some line could match it. */
  constructor(isWanted: (name: string) => boolean) {
    this.isWanted = isWanted;
  }

  get isFull(): boolean {
    return this.bytes > MAX_INBOX_BYTES;
  }

  add(message: Message, cause: Place, line: number): void {
    const { name } = message;
    const count = this.counts.get(name);
    if (count !== undefined || this.counts.size < MAX_NAMES) this.counts.set(name, (count ?? 0) + 1);
    if (this.isFull || (isBackground(name) && !this.isWanted(name))) return;
    const arrival = { message, cause, line };
    this.arrivals.push(arrival);
    this.bytes += weigh(message);
    if (name === "error") this.errors.add(arrival);
  }

  /** Takes over from the inbox of an earlier stay, so that coming back does not hide a leak. */
  inherit(earlier: Inbox): void {
    this.inherited = [...earlier.inherited, ...earlier.arrivals].filter(
      ({ message, matchedBy }) => matchedBy === undefined && message.name !== "bye",
    );
    for (const { message } of this.inherited) this.bytes += weigh(message);
  }

  /** Marks a message as matched by a line, and goes past all that came before it. */
  take(index: number, line: number): void {
    const arrival = this.arrivals[index] as Arrival;
    this.passOver(index, line);
    this.accept(arrival, line);
    this.next = index + 1;
  }

  /** Marks a message as matched, and leaves those before it to later lines. */
  accept(arrival: Arrival, line: number): void {
    arrival.matchedBy = line;
    this.errors.delete(arrival);
  }

  /** Forgets all messages so far. An `error` among them still counts as unexpected. */
  clear(line: number): void {
    this.passOver(this.arrivals.length, line);
    this.arrivals = [];
    this.inherited = [];
    this.skips++;
    this.next = 0;
    this.bytes = 0;
    this.counts.clear();
  }

  private passOver(end: number, line: number): void {
    for (const arrival of this.arrivals.slice(this.next, end)) arrival.passedBy = line;
  }
}
