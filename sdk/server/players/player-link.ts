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

/** A player's replica, which makes its messages when they can be sent. */
export interface StateSupply extends MessageSupplier {
  /** The bytes of the patches and snapshots that wait. */
  readonly queuedBytes: number;
  whenSent(callback: () => void): void;
}

/** Is told of each change that a store has to know of. */
export interface LinkObserver {
  /** The player's record has changed. Unless that `isUrgent`, it can wait for a commit that something else causes. */
  changed(isUrgent: boolean): void;
  /** A message has to be kept. `count` is `UNSENT` if it waits for the player or for its budget. */
  added(outgoing: Outgoing, count: number): void;
  /** The oldest message that waited for the budget no longer does. */
  dequeued(): void;
  /** None of the messages so far has to be kept. */
  cleared(): void;
}

const ACK_MS = 1000;
/** A player is congested once this part of its queue is used, unless it has taken nothing for this long. */
const CONGESTED_SHARE = 1 / 16;
const STALLED_MS = 10_000;
/** A connection that breaks sooner than this counts as brief. */
const BRIEF_MS = 5000;
/** About what a datagram's own header and its chunk's take. */
const PACKET_BYTES: Record<Encoding, number> = { text: 64, binary: 26 };

/** The way to one player, which outlasts a connection: its budget, and the messages that it has not confirmed. */
export class PlayerLink implements PacerOutput, Sender, Destination {
  /** Undefined while the player is away. */
  stream: PlayerStream | undefined;
  state: StateSupply | undefined;
  readonly journal: Journal | undefined;
  /** Is told when more waits for a player who is away than can be kept. */
  onOverflow: (() => void) | undefined;
  observer: LinkObserver | undefined;
  /** That of its last connection. */
  source: Source;
  causeSerial = 0;
  causedBytes = 0;
  /** The highest `attempt` with which it has been resumed. */
  lastAttempt = 0;
  /** Whether its first connection broke soon after it was made. */
  wasBrief = false;
  private readonly context: ServerContext;
  private encoding: Encoding;
  private pacer: Pacer | undefined;
  private answers: DeferredReplies | undefined;
  private repairs: ReliableResend | undefined;
  private ownFloodControl: FloodControl | undefined;
  /** When its connection was made, or while it is away when that broke. Whole milliseconds take no object. */
  private changedAt: number;
  /** How many counted messages had been sent when its connection broke. The client cannot have any later one. */
  private sentAtBreak = 0;
  /** Whether the client has left the last `resumeAck` unanswered. */
  private isAckOpen = false;
  private inflow: InflowMeter | undefined;
  /** The bytes of the counted messages that it has been sent while away. */
  private missedBytes = 0;
  private holds = 0;
  private cancelAck: Cancel | undefined;
  private ackedAtBytes = 0;
  private isClosed = false;

  constructor(context: ServerContext, stream: PlayerStream | undefined, journal?: Journal) {
    this.context = context;
    this.stream = stream;
    this.source = stream?.source ?? new Source("stored");
    this.changedAt = Math.floor(context.clock.now());
    if (this.source.debt.isOwed)
      this.ownFloodControl = new FloodControl(context.limits.broadcastBytesPerSecond, this.changedAt);
    this.sentAtBreak = stream === undefined ? UNSENT - 1 : 0;
    this.encoding = stream?.encoding ?? "binary";
    this.journal = journal;
    this.budget = context.limits.playerBudget;
  }

  get budget(): number {
    return this.pacer?.bucket.rate ?? Number.POSITIVE_INFINITY;
  }

  set budget(rate: number) {
    if (this.pacer !== undefined) this.pacer.bucket.rate = rate;
    else if (Math.min(rate, this.context.budget.rate) < Number.POSITIVE_INFINITY) {
      this.pacer = new Pacer(this, new TokenBucket(rate, this.context.clock.now()), this.context.memory);
    }
  }

  /** The most that it can get in a second, or Infinity. */
  get allowance(): number {
    return Math.min(this.budget, this.context.budget.rate);
  }

  get hasRoom(): boolean {
    return this.stream?.session.state === "open" && !this.stream.isBehind;
  }

  /** Made on first use, since many players never cause a message to another. */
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

  /** Whether much waits for it to read. */
  get isBacklogged(): boolean {
    return (this.stream?.backlogBytes ?? 0) > this.context.limits.queueBytes * CONGESTED_SHARE;
  }

  addInflow(bytes: number, now: number): boolean {
    this.inflow ??= new InflowMeter(this.context.limits.broadcastBytesPerSecond);
    this.inflow.add(bytes, now);
    return this.isCongestedAt(now);
  }

  /** The memory of its references to messages, in the journal and as much again in a store's index. */
  get ownBytes(): number {
    return (this.journal?.ownBytes ?? 0) * (this.observer === undefined ? 1 : 2);
  }

  get sharedBytes(): number {
    return (this.journal?.bytes ?? 0) + (this.pacer?.queuedBytes ?? 0) + (this.state?.queuedBytes ?? 0);
  }

  get packetBytes(): number {
    return this.stream?.isDatagram ? PACKET_BYTES[this.encoding] : 0;
  }

  /** Under a budget an answer can wait for long, and the player's input should not wait with it. */
  get canDeferReply(): boolean {
    return this.pacer !== undefined && this.answers?.isFull !== true;
  }

  sizeOf(outgoing: Outgoing): number {
    return outgoing.size(this.encoding);
  }

  enqueue(outgoing: Outgoing): void {
    const { pacer } = this;
    if (this.isClosed) return;
    if (outgoing.key !== undefined) this.repairs?.supersede(outgoing.key);
    if (pacer === undefined) this.write(outgoing);
    else this.pace(pacer, outgoing);
  }

  /** What a player who has been loaded, and so is away, has been sent since. */
  addedSinceLoading(): Outgoing[] {
    return [...Array.from(this.journal?.durableMessages() ?? [], ([, outgoing]) => outgoing), ...this.lastingInPacer()];
  }

  /** How long its next message has to wait for what earlier ones have caused. */
  floodWaitMs(message: Message): number {
    const { source, context } = this;
    if (this.ownFloodControl === undefined && !source.debt.isOwed) return 0;
    return this.floodControl.waitMs(source, context.clock.now(), message);
  }

  /** Gives up the messages that are kept for a resume, which then fails if the client has missed any. */
  dropJournal(): void {
    this.journal?.shrinkTo(0);
    this.observer?.changed(false);
  }

  /** Bytes that wait for the player or its budget. */
  get queuedBytes(): number {
    return (this.pacer?.queuedBytes ?? 0) + (this.stream?.backlogBytes ?? 0);
  }

  /** A player who has just dropped counts too, so that a flood does not cost it its session. */
  private isCongestedAt(now: number): boolean {
    const { stream, pacer, inflow } = this;
    if (inflow?.isExcessive(now)) return !this.isClosed;
    // This is asked for each message that each player is sent, and most keep up.
    if (this.isClosed || (stream?.isBehind === false && pacer === undefined)) return false;
    const { queueBytes, resumeBytes } = this.context.limits;
    if (stream === undefined) return this.sharedBytes > resumeBytes / 2 && now - this.changedAt < STALLED_MS;
    if (!stream.isBehind) return (pacer?.queuedBytes ?? 0) > queueBytes / 4;
    const isReading = now - (stream.stuckSince ?? Number.NEGATIVE_INFINITY) < STALLED_MS;
    return this.isBacklogged && (isReading || inflow?.wasExcessiveLately(now) === true);
  }

  private lastingInPacer(): Outgoing[] {
    return this.pacer?.queued.filter((outgoing) => this.journal?.isDurable(outgoing)) ?? [];
  }

  private pace(pacer: Pacer, outgoing: Outgoing): void {
    pacer.add(outgoing);
    if (this.journal?.isDurable(outgoing)) this.observer?.added(outgoing, UNSENT);
    this.context.budget.wake(pacer);
    const { queueBytes } = this.context.limits;
    if (pacer.queuedBytes <= queueBytes) return;
    if (this.stream === undefined) this.onOverflow?.();
    else this.stream.session.fail("too-slow", `more than ${queueBytes} bytes were waiting for the bandwidth budget`);
  }

  write(outgoing: Outgoing): void {
    const { journal, stream } = this;
    if (!this.isClosed && journal?.add(outgoing)) this.keep(journal, outgoing);
    stream?.enqueue(outgoing);
    if (!outgoing.isUnreliable || outgoing.key === undefined || !stream?.isDatagram) return;
    this.repairs ??= new ReliableResend(this.context.clock, (repair) => this.enqueue(repair));
    this.repairs.sent(outgoing, outgoing.key);
  }

  writeDirect(outgoing: Outgoing): void {
    this.stream?.enqueue(outgoing);
  }

  /** There may be room again, or more state to send. */
  wake(): void {
    if (this.pacer !== undefined) this.context.budget.wake(this.pacer);
    while (this.pacer === undefined && this.hasRoom && this.state?.isEmpty === false) {
      const outgoing = this.state.next();
      if (outgoing !== undefined) this.write(outgoing);
    }
  }

  /** Handles no more of the player's messages until all that is due to it so far has been sent (CONN-21). */
  holdUntilSent(): void {
    const { stream } = this;
    const wait = (until: Wait): void => {
      stream?.hold("pending-replies");
      until(() => this.context.clock.defer(() => stream?.release("pending-replies")));
    };
    for (const until of this.waits()) wait(until);
    // So that the answers that are due leave first.
    if (this.answers?.isEmpty === false) wait((callback) => callback());
  }

  /** Takes an answer that has to follow what waits for the budget. False if it can leave now. */
  deferReply(message: Message): boolean {
    if (this.pacer === undefined) return false;
    const waits = this.waits();
    if (waits.length === 0 && this.answers?.isEmpty !== false) return false;
    this.answers ??= new DeferredReplies(this.context.clock, (answer) => this.writeDirect(answer));
    this.answers.add(this.context.encoder.wrap(message), waits);
    return true;
  }

  /** For the game's own waits, which go on through a resume. */
  hold(): void {
    this.holds++;
    this.stream?.hold("game");
  }

  release(): void {
    this.holds--;
    this.stream?.release("game");
  }

  bye(reason: string): void {
    this.pacer?.flushReliable();
    this.stream?.session.bye(reason);
  }

  /** A message of the player's has been handled, or was faulty. Tells whether it counts. */
  countReceived(name: string | undefined): boolean {
    if (!this.journal?.countReceived(name)) return false;
    this.ackSoon();
    this.observer?.changed(true);
    return true;
  }

  confirm(count: number): void {
    this.journal?.confirm(count);
    this.ackedAtBytes = 0;
    this.isAckOpen = false;
    this.observer?.changed(false);
  }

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
    this.answers?.clear();
    this.stopAcking();
  }

  /** For a stream that has just said `resumed=1`. */
  attach(stream: PlayerStream): void {
    this.stream = stream;
    this.source = stream.source;
    this.encoding = stream.encoding;
    for (let count = 0; count < this.holds; count++) stream.hold("game");
    const missed = this.journal?.unconfirmed() ?? [];
    // The messages that waited now have counts, by which another process can tell whether the client has them.
    this.observer?.cleared();
    for (const [count, outgoing] of this.journal?.durableMessages() ?? []) this.observer?.added(outgoing, count);
    for (const outgoing of this.lastingInPacer()) this.observer?.added(outgoing, UNSENT);
    if (this.pacer === undefined) for (const outgoing of missed) stream.enqueue(outgoing);
    else this.pacer.repeatFirst(missed);
    this.ackSoon();
    this.wake();
  }

  close(): void {
    this.isClosed = true;
    this.stopAcking();
    this.repairs?.stop();
    this.journal?.clear();
    this.pacer?.clear();
    if (this.pacer !== undefined) this.context.budget.forget(this.pacer);
  }

  private waits(): Wait[] {
    const { pacer, state } = this;
    const waits: Wait[] = [];
    if (pacer?.hasReliable) waits.push((callback) => pacer.afterReliable(callback));
    if (state?.isEmpty === false) waits.push((callback) => state.whenSent(callback));
    return waits;
  }

  private keep(journal: Journal, outgoing: Outgoing): void {
    const { resumeBytes } = this.context.limits;
    const { observer, stream } = this;
    if (observer !== undefined && journal.isDurable(outgoing)) {
      if (this.pacer !== undefined) observer.dequeued();
      observer.added(outgoing, stream === undefined ? UNSENT : journal.sent);
    }
    if (stream === undefined && outgoing.isCounted) this.missedBytes += journalBytesOf(outgoing);
    // Shrinking would give up a message that the client lacks, and takes long for many players at once.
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
    this.ackSoon(journal.bytes > this.ackedAtBytes + resumeBytes / 4 ? 0 : ACK_MS);
  }

  /** RESUME-7 */
  private ackSoon(milliseconds = ACK_MS): void {
    const { journal, context } = this;
    if (journal === undefined || this.stream === undefined || this.isClosed) return;
    if (milliseconds === 0) {
      this.stopAcking();
      this.ackedAtBytes = journal.bytes;
    }
    this.cancelAck ??= context.clock.after(milliseconds, () => {
      this.cancelAck = undefined;
      if (this.isAckOpen || !this.hasRoom) journal.compact();
      this.isAckOpen = true;
      // They would only pile up for a player who does not read.
      if (this.hasRoom) this.enqueue(context.encoder.wrap(journal.ack));
      else this.ackSoon();
    });
  }

  private stopAcking(): void {
    this.cancelAck?.();
    this.cancelAck = undefined;
  }
}
