import { type Journal, journalBytesOf, UNSENT } from "../../connection/journal.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { ServerContext } from "../context.ts";
import { AckScheduler, type AckSender } from "./ack-scheduler.ts";

/** Follows the changes to a link that a store has to save, so that another process can resume the session. */
export interface LinkObserver {
  /** The player's record has changed. A change that is not urgent can wait for a commit that something else causes. */
  changed(isUrgent: boolean): void;
  /**
   * A message has to be stored. `count` is its number in the session, or `UNSENT` if it has not been sent yet, because
   * the player is away, or because the message waits for changes or for the bandwidth budget.
   */
  added(outgoing: Outgoing, count: number): void;
  /** The oldest message that was waiting as `UNSENT` has left its queue. */
  dequeued(): void;
  /** None of the messages that were added so far has to be stored any longer. */
  cleared(): void;
}

/** What a `JournalWriter` uses of its `PlayerLink`. */
interface JournaledLink {
  /** The player's connection, which is undefined while the player is away. */
  readonly stream: unknown;
  readonly hasRoom: boolean;
  readonly observer: LinkObserver | undefined;
  readonly onOverflow: (() => void) | undefined;
  enqueue(outgoing: Outgoing): void;
}

/** The count at the break for a player that is loaded from a store. It is unknown, so the highest one is assumed. */
const UNKNOWN_COUNT = UNSENT - 1;

/**
 * Maintains the `Journal` of one resumable session for its `PlayerLink`. It records what is sent and received, tells the
 * store of that, keeps the journal within the limit `resumeBytes`, and exchanges `resumeAck` with the client.
 */
export class JournalWriter implements AckSender {
  readonly journal: Journal;
  private readonly context: ServerContext;
  private readonly link: JournaledLink;
  /** How many counted messages had been sent when the connection broke. The client cannot have any later one. */
  private sentAtBreak: number;
  /** The bytes of the counted messages that the player has missed since it went away. */
  private missedBytes = 0;
  private acks: AckScheduler | undefined;
  /** The journal's size at the last early `resumeAck`, or 0 once the client has answered. */
  private ackedAtBytes = 0;
  private isClosed = false;

  /** `isLoaded` is true for a session that comes from a store. */
  constructor(context: ServerContext, link: JournaledLink, journal: Journal, isLoaded: boolean) {
    this.context = context;
    this.link = link;
    this.journal = journal;
    this.sentAtBreak = isLoaded ? UNKNOWN_COUNT : 0;
  }

  get hasRoom(): boolean {
    return this.link.hasRoom;
  }

  /**
   * Records a message that is being written, and returns whether the journal keeps it. `isStored` means that a store has
   * the message as `UNSENT`.
   */
  add(outgoing: Outgoing, isStored: boolean): boolean {
    const { journal } = this;
    if (this.isClosed || !journal.add(outgoing)) return false;
    const isConnected = this.link.stream !== undefined;
    this.tellStore(outgoing, isStored, isConnected);
    if (!isConnected && outgoing.isCounted) this.missedBytes += journalBytesOf(outgoing);
    this.applyLimit(isConnected);
    if (isConnected && outgoing.name !== "resumeAck") this.askForConfirmation();
    return true;
  }

  /** Notes that something has been written to the connection, with which a `resumeAck` that is due can go. */
  onOutput(): void {
    this.acks?.onOutput();
  }

  /** Counts a message from the client, faulty or not. Returns false if it is not a counted message. */
  countReceived(name: string | undefined): boolean {
    if (!this.journal.countReceived(name)) return false;
    this.scheduleAck();
    this.link.observer?.changed(true);
    return true;
  }

  /** Handles the client's `resumeAck`, which lets the journal forget the messages up to that count. */
  confirm(count: number): void {
    this.journal.confirm(count);
    this.ackedAtBytes = 0;
    this.acks?.onAnswer();
    this.link.observer?.changed(false);
  }

  scheduleAck(): void {
    this.activeAcks()?.schedule();
  }

  sendAck(): void {
    this.link.enqueue(this.context.encoder.wrap(this.journal.ack));
  }

  onLateConfirmation(): void {
    this.journal.compact();
  }

  /** Notes that the player has lost its connection. */
  onBreak(): void {
    this.sentAtBreak = this.journal.sent;
    this.missedBytes = 0;
    this.acks?.stop();
  }

  /** Takes the messages that no connection has been sent out of the journal, so that they can be sent later. */
  takeUnsent(): Outgoing[] {
    const { journal, sentAtBreak } = this;
    // What an earlier process has sent counts as never sent, since the client's state starts again.
    return journal.takeAfter(sentAtBreak === UNKNOWN_COUNT ? journal.floor : sentAtBreak);
  }

  /** Gives the store all of this session's messages. `queued` are those that have not reached the journal. */
  storeAgain(queued: readonly Outgoing[]): void {
    const { observer } = this.link;
    if (observer === undefined) return;
    for (const [count, outgoing] of this.journal.durableMessages()) observer.added(outgoing, count);
    for (const outgoing of queued) observer.added(outgoing, UNSENT);
  }

  close(): void {
    this.isClosed = true;
    this.acks?.stop();
    this.journal.clear();
  }

  private tellStore(outgoing: Outgoing, isStored: boolean, isConnected: boolean): void {
    const { observer } = this.link;
    if (observer === undefined || !this.journal.isDurable(outgoing)) return;
    if (isConnected && isStored) observer.dequeued();
    if (isConnected) observer.added(outgoing, this.journal.sent);
    else if (!isStored) observer.added(outgoing, UNSENT);
  }

  private applyLimit(isConnected: boolean): void {
    const { journal, link } = this;
    const { resumeBytes } = this.context.limits;
    // An away player that has missed this much leaves at once. Shrinking its journal would drop a message that the
    // client lacks anyway, and would take long if many players reached the limit together.
    if (journal.bytes > resumeBytes && !isConnected && this.missedBytes > resumeBytes * 0.75) link.onOverflow?.();
    if (journal.bytes > resumeBytes) {
      journal.shrinkTo(resumeBytes * 0.75, isConnected ? journal.sent : this.sentAtBreak);
      link.observer?.changed(false);
    }
    if (isConnected) return;
    journal.compact();
    // The client has missed a message that is no longer kept, so it could not resume anyway.
    if (journal.floor > this.sentAtBreak) link.onOverflow?.();
  }

  /** A journal that grows fast asks for the client's confirmation at once, before it reaches its limit. */
  private askForConfirmation(): void {
    const { bytes } = this.journal;
    if (bytes <= this.ackedAtBytes + this.context.limits.resumeBytes / 4) {
      this.scheduleAck();
      return;
    }
    this.ackedAtBytes = bytes;
    this.activeAcks()?.scheduleAtOnce();
  }

  /** Returns the scheduler of `resumeAck`, unless the player can be sent none now. */
  private activeAcks(): AckScheduler | undefined {
    if (this.link.stream === undefined || this.isClosed) return undefined;
    this.acks ??= new AckScheduler(this.context, this);
    return this.acks;
  }
}
