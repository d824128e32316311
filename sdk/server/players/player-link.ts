import type { Encoding } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import { DeferredReplies, type Wait } from "../../connection/bandwidth/deferred-replies.ts";
import { type MessageSupplier, Pacer, type PacerOutput } from "../../connection/bandwidth/pacer.ts";
import { ReliableResend } from "../../connection/bandwidth/reliable-resend.ts";
import { TokenBucket } from "../../connection/bandwidth/token-bucket.ts";
import { FloodControl } from "../../connection/fairness/flood-control.ts";
import { InflowMeter } from "../../connection/fairness/inflow-meter.ts";
import { Source } from "../../connection/fairness/sources.ts";
import { type Journal, journalBytesOf, UNSENT } from "../../connection/journal.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Cancel } from "../../core/clock.ts";
import type { PlayerStream } from "../admission/player-stream.ts";
import type { ServerContext } from "../context.ts";
import type { Destination, Sender } from "./message-charge.ts";

/**
 * Supplies the messages that update one client's replica of the state. It makes each only when the link can send it.
 */
export interface StateSupply extends MessageSupplier {
  /** The bytes of the patches and snapshots that wait. */
  readonly queuedBytes: number;
  whenSent(callback: () => void): void;
}

/** Follows the changes to a link that a store has to save, so that another process can resume the session. */
export interface LinkObserver {
  /** The player's record has changed. A change that is not urgent can wait for a commit that something else causes. */
  changed(isUrgent: boolean): void;
  /**
   * A message has to be stored. `count` is its number in the session, or `UNSENT` if it has not been sent yet, because
   * the player is away or the bandwidth budget holds it back.
   */
  added(outgoing: Outgoing, count: number): void;
  /** The oldest message that was waiting for the budget has left that queue. */
  dequeued(): void;
  /** None of the messages that were added so far has to be stored any longer. */
  cleared(): void;
}

/** How long after a counted message the server sends `resumeAck`. */
const ACK_MS = 1000;
/** A player is congested once this share of its send queue is in use. */
const CONGESTED_SHARE = 1 / 16;
/**
 * A player who has read nothing for this long no longer counts as congested, so that it cannot slow others down for
 * ever.
 */
const STALLED_MS = 10_000;
/** A connection that breaks sooner than this counts as brief. */
const BRIEF_MS = 5000;
/**
 * Roughly the bytes of a datagram's header and its chunk's header, which the budget charges in addition to the
 * messages.
 */
const PACKET_BYTES: Record<Encoding, number> = { text: 64, binary: 26 };

/**
 * The path from the server to one player. It lasts as long as the `LivePlayer`, so it outlives a broken connection, and
 * the resume handshake attaches the next one.
 *
 *     enqueue -> Pacer (only under a bandwidth budget) -> write -> Journal (only if resumable) -> stream
 *
 * The link also holds the player's flood control, and tells other players' flood control whether this player is
 * congested. There is one link for each player, so the parts that few players need are made on first use.
 */
export class PlayerLink implements PacerOutput, Sender, Destination {
  /** The player's current connection. It is undefined while the player is away. */
  stream: PlayerStream | undefined;
  state: StateSupply | undefined;
  /** Keeps the messages that the client has not confirmed. It is undefined if the session cannot be resumed. */
  readonly journal: Journal | undefined;
  /** Is called when an away player has missed more messages than can be kept. */
  onOverflow: (() => void) | undefined;
  observer: LinkObserver | undefined;
  /** The address that the player's latest connection came from. */
  source: Source;
  causeSerial = 0;
  causedBytes = 0;
  /** The highest `attempt` of a greeting that has resumed this session (RESUME-10). */
  lastAttempt = 0;
  /**
   * Whether the player's first connection broke soon after it was made. `AwayPlayers` limits such players more
   * strictly.
   */
  wasBrief = false;
  private readonly context: ServerContext;
  private encoding: Encoding;
  private pacer: Pacer | undefined;
  private deferredReplies: DeferredReplies | undefined;
  private reliableResend: ReliableResend | undefined;
  private ownFloodControl: FloodControl | undefined;
  /**
   * When the link was made, or when its connection last broke. It is rounded, since V8 stores a small integer without
   * an object.
   */
  private changedAt: number;
  /** How many counted messages had been sent when the connection broke. The client cannot have any later one. */
  private sentAtBreak = 0;
  /** Whether the client has left the last `resumeAck` unanswered. */
  private isAckUnanswered = false;
  private inflow: InflowMeter | undefined;
  /** The bytes of the counted messages that the player has missed since it went away. */
  private missedBytes = 0;
  /** How many holds the game has on the player's input. A new connection inherits them. */
  private holds = 0;
  private cancelAck: Cancel | undefined;
  /** The journal's size at the last early `resumeAck`, or 0 once the client has answered. */
  private ackedAtBytes = 0;
  private isClosed = false;

  constructor(context: ServerContext, stream: PlayerStream | undefined, journal?: Journal) {
    this.context = context;
    this.stream = stream;
    this.source = stream?.source ?? new Source("stored");
    this.changedAt = Math.floor(context.clock.now());
    // A player from an address that is being slowed down starts with no allowance, so that reconnecting gains nothing.
    if (this.source.debt.isOwed) {
      this.ownFloodControl = new FloodControl(context.limits.broadcastBytesPerSecond, this.changedAt);
    }
    // For a player that is loaded from a store, the count is unknown until its client resumes, so the highest possible
    // count is assumed.
    this.sentAtBreak = stream === undefined ? UNSENT - 1 : 0;
    this.encoding = stream?.encoding ?? "binary";
    this.journal = journal;
    this.budget = context.limits.playerBudget;
  }

  /** The player's own bandwidth budget, in bytes a second. */
  get budget(): number {
    return this.pacer?.bucket.rate ?? Number.POSITIVE_INFINITY;
  }

  set budget(rate: number) {
    if (this.pacer !== undefined) this.pacer.bucket.rate = rate;
    else if (Math.min(rate, this.context.budget.rate) < Number.POSITIVE_INFINITY) {
      this.pacer = new Pacer(this, new TokenBucket(rate, this.context.clock.now()), this.context.memory);
    }
  }

  /**
   * The most bytes that the player can be sent in a second, under its own budget and the server's. It can be Infinity.
   */
  get allowance(): number {
    return Math.min(this.budget, this.context.budget.rate);
  }

  /** Whether the player is connected, and its connection is keeping up. */
  get hasRoom(): boolean {
    return this.stream?.session.state === "open" && !this.stream.isBehind;
  }

  /** The flood control is made on first use, since many players never cause a message to another player. */
  get floodControl(): FloodControl {
    this.ownFloodControl ??= new FloodControl(this.context.limits.broadcastBytesPerSecond);
    return this.ownFloodControl;
  }

  get isCongested(): boolean {
    return this.isCongestedAt(this.context.clock.now());
  }

  get isOverwhelmed(): boolean {
    return this.inflow?.isExcessive(this.context.clock.now()) ?? false;
  }

  /** Whether so much output waits for the client to read it that the player could count as congested. */
  get isBacklogged(): boolean {
    return (this.stream?.backlogBytes ?? 0) > this.context.limits.queueBytes * CONGESTED_SHARE;
  }

  addInflow(bytes: number, now: number): boolean {
    this.inflow ??= new InflowMeter(this.context.limits.broadcastBytesPerSecond);
    this.inflow.add(bytes, now);
    return this.isCongestedAt(now);
  }

  /** The memory of the journal's references to messages. With a store it is doubled, for the store's index of them. */
  get ownBytes(): number {
    return (this.journal?.ownBytes ?? 0) * (this.observer === undefined ? 1 : 2);
  }

  get sharedBytes(): number {
    return (this.journal?.bytes ?? 0) + (this.pacer?.queuedBytes ?? 0) + (this.state?.queuedBytes ?? 0);
  }

  get packetBytes(): number {
    return this.stream?.isDatagram ? PACKET_BYTES[this.encoding] : 0;
  }

  /**
   * Whether `deferReply` can take another reply. Under a bandwidth budget a `pong` can wait for a long time. Deferring
   * it lets the player's input be handled meanwhile.
   */
  get canDeferReply(): boolean {
    return this.pacer !== undefined && this.deferredReplies?.isFull !== true;
  }

  sizeOf(outgoing: Outgoing): number {
    return outgoing.size(this.encoding);
  }

  /** Takes a message for the player. It is written at once, unless a bandwidth budget applies. */
  enqueue(outgoing: Outgoing): void {
    const { pacer } = this;
    if (this.isClosed) return;
    if (outgoing.key !== undefined) this.reliableResend?.supersede(outgoing.key);
    if (pacer === undefined) this.write(outgoing);
    else this.pace(pacer, outgoing);
  }

  /**
   * Lists the messages that have been added since the player was loaded from a store, and that have to be stored. The
   * player must still be away.
   */
  addedSinceLoading(): Outgoing[] {
    return [...Array.from(this.journal?.durableMessages() ?? [], ([, outgoing]) => outgoing), ...this.durableInPacer()];
  }

  /**
   * Returns how long the player's next message has to wait, because of the traffic that its earlier messages have
   * caused.
   */
  floodWaitMs(message: Message): number {
    const { source, context } = this;
    if (this.ownFloodControl === undefined && !source.debt.isOwed) return 0;
    return this.floodControl.waitMs(source, context.clock.now(), message);
  }

  /** Frees the messages that are kept for a resume. A resume then fails if the client has missed any of them. */
  dropJournal(): void {
    this.journal?.shrinkTo(0);
    this.observer?.changed(false);
  }

  /** The bytes that wait for the budget, or for the client to read them. */
  get queuedBytes(): number {
    return (this.pacer?.queuedBytes ?? 0) + (this.stream?.backlogBytes ?? 0);
  }

  /**
   * Decides whether those who send to this player should be slowed down. A player who has just gone away can be
   * congested too, so that a flood does not overflow its journal and end its session.
   */
  private isCongestedAt(now: number): boolean {
    const { stream, pacer, inflow } = this;
    if (inflow?.isExcessive(now)) return !this.isClosed;
    // This is the fast path. The method runs for each message to each player, and most players keep up.
    if (this.isClosed || (stream?.isBehind === false && pacer === undefined)) return false;
    const { queueBytes, resumeBytes } = this.context.limits;
    if (stream === undefined) return this.sharedBytes > resumeBytes / 2 && now - this.changedAt < STALLED_MS;
    if (!stream.isBehind) return (pacer?.queuedBytes ?? 0) > queueBytes / 4;
    const isReading = now - (stream.stuckSince ?? Number.NEGATIVE_INFINITY) < STALLED_MS;
    return this.isBacklogged && (isReading || inflow?.wasExcessiveLately(now) === true);
  }

  private durableInPacer(): Outgoing[] {
    return this.pacer?.queued.filter((outgoing) => this.journal?.isDurable(outgoing)) ?? [];
  }

  /**
   * Queues a message behind the budget. If that queue passes its limit, the player is closed, or leaves if it is away.
   */
  private pace(pacer: Pacer, outgoing: Outgoing): void {
    pacer.add(outgoing);
    if (this.journal?.isDurable(outgoing)) this.observer?.added(outgoing, UNSENT);
    this.context.budget.wake(pacer);
    const { queueBytes } = this.context.limits;
    if (pacer.queuedBytes <= queueBytes) return;
    if (this.stream === undefined) this.onOverflow?.();
    else this.stream.session.fail("too-slow", `more than ${queueBytes} bytes were waiting for the bandwidth budget`);
  }

  /**
   * Records a message in the journal, and passes it to the connection if there is one. The budget has been applied
   * already.
   */
  write(outgoing: Outgoing): void {
    const { journal, stream } = this;
    if (!this.isClosed && journal?.add(outgoing)) this.afterJournaling(journal, outgoing);
    stream?.enqueue(outgoing);
    if (!outgoing.isUnreliable || outgoing.key === undefined || !stream?.isDatagram) return;
    this.reliableResend ??= new ReliableResend(this.context.clock, (repair) => this.enqueue(repair));
    this.reliableResend.sent(outgoing, outgoing.key);
  }

  /**
   * Passes a message to the connection with no budget and no journal: one that is sent again, or one that is not
   * counted.
   */
  writeDirect(outgoing: Outgoing): void {
    this.stream?.enqueue(outgoing);
  }

  /** Sends what can be sent now. It is called when the connection has drained, or when there is more state to send. */
  wake(): void {
    if (this.pacer !== undefined) this.context.budget.wake(this.pacer);
    while (this.pacer === undefined && this.hasRoom && this.state?.isEmpty === false) {
      const outgoing = this.state.next();
      if (outgoing !== undefined) this.write(outgoing);
    }
  }

  /**
   * Handles no more of the player's messages until the output that now waits for the player has been sent (CONN-21).
   */
  holdUntilSent(): void {
    const { stream } = this;
    const wait = (until: Wait): void => {
      stream?.hold("pending-replies");
      until(() => this.context.clock.defer(() => stream?.release("pending-replies")));
    };
    for (const until of this.pendingOutput()) wait(until);
    // Deferred replies that are due leave in a later turn. Waiting for one turn lets them go first.
    if (this.deferredReplies?.isEmpty === false) wait((callback) => callback());
  }

  /**
   * Keeps a `pong` or an `error` until the output that waits for the budget has left. Returns false if it can be sent
   * now.
   */
  deferReply(message: Message): boolean {
    if (this.pacer === undefined) return false;
    const waits = this.pendingOutput();
    if (waits.length === 0 && this.deferredReplies?.isEmpty !== false) return false;
    this.deferredReplies ??= new DeferredReplies(this.context.clock, (answer) => this.writeDirect(answer));
    this.deferredReplies.add(this.context.encoder.wrap(message), waits);
    return true;
  }

  /**
   * Stops the player's input while the game handles a message. Unlike a hold on the stream, this one survives a resume.
   */
  hold(): void {
    this.holds++;
    this.stream?.hold("game");
  }

  release(): void {
    this.holds--;
    this.stream?.release("game");
  }

  /** Sends the reliable messages that wait for the budget, and then says `bye`. */
  bye(reason: string): void {
    this.pacer?.flushReliable();
    this.stream?.session.bye(reason);
  }

  /** Counts a message from the client, faulty or not, for resuming. Returns false if it is not a counted message. */
  countReceived(name: string | undefined): boolean {
    if (!this.journal?.countReceived(name)) return false;
    this.ackSoon();
    this.observer?.changed(true);
    return true;
  }

  /** Handles the client's `resumeAck`, which lets the journal forget the messages up to that count. */
  confirm(count: number): void {
    this.journal?.confirm(count);
    this.ackedAtBytes = 0;
    this.isAckUnanswered = false;
    this.observer?.changed(false);
  }

  /** Lets go of the connection, which has broken or is being replaced. The player is away until `attach`. */
  detach(): void {
    const wasConnected = this.stream !== undefined;
    this.stream = undefined;
    if (wasConnected) {
      const now = Math.floor(this.context.clock.now());
      this.wasBrief = this.lastAttempt === 0 && now - this.changedAt < BRIEF_MS;
      this.changedAt = now;
      this.sentAtBreak = this.journal?.sent ?? 0;
      this.missedBytes = 0;
    }
    this.deferredReplies?.clear();
    this.stopAcking();
  }

  /**
   * Goes on with a new connection that has just been sent `resumed=1`, and resends what the client has missed
   * (RESUME-5).
   */
  attach(stream: PlayerStream): void {
    this.stream = stream;
    this.source = stream.source;
    this.encoding = stream.encoding;
    for (let count = 0; count < this.holds; count++) stream.hold("game");
    const missed = this.journal?.unconfirmed() ?? [];
    // The messages that were stored as `UNSENT` are stored again with their counts, by which another process can tell
    // whether the client has them.
    this.observer?.cleared();
    for (const [count, outgoing] of this.journal?.durableMessages() ?? []) this.observer?.added(outgoing, count);
    for (const outgoing of this.durableInPacer()) this.observer?.added(outgoing, UNSENT);
    if (this.pacer === undefined) for (const outgoing of missed) stream.enqueue(outgoing);
    else this.pacer.repeatFirst(missed);
    this.ackSoon();
    this.wake();
  }

  /** Frees the queues and stops the timers of a player that has left. */
  close(): void {
    this.isClosed = true;
    this.stopAcking();
    this.reliableResend?.stop();
    this.journal?.clear();
    this.pacer?.clear();
    if (this.pacer !== undefined) this.context.budget.forget(this.pacer);
  }

  /**
   * Lists what a reply has to wait for: the reliable messages behind the budget, and the state that has not been sent.
   */
  private pendingOutput(): Wait[] {
    const { pacer, state } = this;
    const waits: Wait[] = [];
    if (pacer?.hasReliable) waits.push((callback) => pacer.afterReliable(callback));
    if (state?.isEmpty === false) waits.push((callback) => state.whenSent(callback));
    return waits;
  }

  /**
   * Runs after each addition to the journal. It tells the store, keeps the journal within `resumeBytes`, and schedules
   * a `resumeAck`.
   */
  private afterJournaling(journal: Journal, outgoing: Outgoing): void {
    const { resumeBytes } = this.context.limits;
    const { observer, stream } = this;
    if (observer !== undefined && journal.isDurable(outgoing)) {
      if (this.pacer !== undefined) observer.dequeued();
      observer.added(outgoing, stream === undefined ? UNSENT : journal.sent);
    }
    if (stream === undefined && outgoing.isCounted) this.missedBytes += journalBytesOf(outgoing);
    // An away player that has missed this much leaves at once. Shrinking its journal would drop a message that the
    // client lacks anyway, and would take long if many players reached the limit together.
    if (journal.bytes > resumeBytes && stream === undefined && this.missedBytes > resumeBytes * 0.75)
      this.onOverflow?.();
    if (journal.bytes > resumeBytes) {
      journal.shrinkTo(resumeBytes * 0.75);
      observer?.changed(false);
    }
    if (stream === undefined) {
      journal.compact();
      // The client has missed a message that is no longer kept, so it could not resume anyway.
      if (journal.floor > this.sentAtBreak) this.onOverflow?.();
    }
    if (outgoing.name === "resumeAck") return;
    // A journal that grows fast asks for the client's confirmation at once, before it reaches its limit.
    this.ackSoon(journal.bytes > this.ackedAtBytes + resumeBytes / 4 ? 0 : ACK_MS);
  }

  /**
   * Schedules a `resumeAck`, which reports the server's count and makes the client report its own (RESUME-7, RESUME-8).
   */
  private ackSoon(milliseconds = ACK_MS): void {
    const { journal, context } = this;
    if (journal === undefined || this.stream === undefined || this.isClosed) return;
    if (milliseconds === 0) {
      this.stopAcking();
      this.ackedAtBytes = journal.bytes;
    }
    this.cancelAck ??= context.clock.after(milliseconds, () => {
      this.cancelAck = undefined;
      // A client that does not confirm makes the journal keep its messages for long, so they are stored compactly.
      if (this.isAckUnanswered || !this.hasRoom) journal.compact();
      this.isAckUnanswered = true;
      // Acks would only pile up for a player who does not read, so this one is put off.
      if (this.hasRoom) this.enqueue(context.encoder.wrap(journal.ack));
      else this.ackSoon();
    });
  }

  private stopAcking(): void {
    this.cancelAck?.();
    this.cancelAck = undefined;
  }
}
