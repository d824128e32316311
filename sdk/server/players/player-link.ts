import type { Encoding } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import { DeferredReplies, type Wait } from "../../connection/bandwidth/deferred-replies.ts";
import { type MessageSupplier, Pacer, type PacerOutput } from "../../connection/bandwidth/pacer.ts";
import { ReliableResend } from "../../connection/bandwidth/reliable-resend.ts";
import { TokenBucket } from "../../connection/bandwidth/token-bucket.ts";
import { FloodControl } from "../../connection/fairness/flood-control.ts";
import { InflowMeter } from "../../connection/fairness/inflow-meter.ts";
import { Source } from "../../connection/fairness/sources.ts";
import { type Journal, UNSENT } from "../../connection/journal.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { PlayerStream } from "../admission/player-stream.ts";
import type { ServerContext } from "../context.ts";
import { HeldMessages } from "./held-messages.ts";
import { JournalWriter, type LinkObserver } from "./journal-writer.ts";
import type { Destination, Sender } from "./message-charge.ts";
import { StateGate } from "./state-gate.ts";

/**
 * Supplies the messages that update one client's replica of the state. It makes each only when the link can send it.
 */
export interface StateSupply extends MessageSupplier {
  /** The bytes of the patches and snapshots that wait. */
  readonly queuedBytes: number;
  /** The number of the last patch or snapshot that has been sent in full. */
  readonly sentBatch: number;
  /** The number of the patch or snapshot that brings the client up to the room's last flush. It may not exist yet. */
  readonly neededBatch: number;
  /** Set when the player is about to be disconnected. A snapshot that it lacks is then made even if it reads slowly. */
  isLastRound: boolean;
  whenSent(callback: () => void): void;
}

/** A player is congested once this share of its send queue is in use. */
const CONGESTED_SHARE = 1 / 16;
/**
 * A player who has read nothing for this long no longer counts as congested, so that it cannot slow others down for
 * ever.
 */
const STALLED_MS = 10_000;
/** A connection that breaks sooner than this counts as brief. */
const BRIEF_MS = 5000;
/** A player who is kicked under a budget is sent changes for up to this many seconds of that budget. */
const LAST_CHANGES_SECONDS = 2;
/**
 * Roughly the bytes of a datagram's header and its chunk's header, which the budget charges in addition to the
 * messages.
 */
const PACKET_BYTES: Record<Encoding, number> = { text: 64, binary: 26 };

/**
 * The path from the server to one player. It lasts as long as the `LivePlayer`, so it outlives a broken connection, and
 * the resume handshake attaches the next one.
 *
 *     enqueue
 *       -> HeldMessages (only while the room has unsent changes)
 *       -> Pacer (only under a bandwidth budget), or else StateGate (only while the player's state is behind)
 *       -> write -> JournalWriter (only if resumable) -> stream
 *
 * The link also holds the player's flood control, and tells other players' flood control whether this player is
 * congested. There is one link for each player, so the parts that few players need are made on first use.
 */
export class PlayerLink implements PacerOutput, Sender, Destination {
  /** The player's current connection. It is undefined while the player is away. */
  stream: PlayerStream | undefined;
  state: StateSupply | undefined;
  /** How often a takeover has started a new session. An answer to a call of an earlier session must not be sent. */
  restarts = 0;
  /**
   * The token with which the client has taken the player over. It works for another takeover until the client shows that it
   * has the new token, because a page can be reloaded again before its `olleh` arrives.
   */
  replacedToken: string | undefined;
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
  /** Whether the player has been kicked, and waits only for the last changes. */
  isKicked = false;
  private readonly context: ServerContext;
  private encoding: Encoding;
  /** It is undefined if the session cannot be resumed. */
  private journalWriter: JournalWriter | undefined;
  private held: HeldMessages | undefined;
  private stateGate: StateGate | undefined;
  private pacer: Pacer | undefined;
  private deferredReplies: DeferredReplies | undefined;
  private reliableResend: ReliableResend | undefined;
  private ownFloodControl: FloodControl | undefined;
  /**
   * When the link was made, or when its connection last broke. It is rounded, since V8 stores a small integer without
   * an object.
   */
  private changedAt: number;
  private inflow: InflowMeter | undefined;
  /** How many holds the game has on the player's input. A new connection inherits them. */
  private holds = 0;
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
    this.encoding = stream?.encoding ?? "binary";
    this.journalWriter = journal && new JournalWriter(context, this, journal, stream === undefined);
    this.budget = context.limits.playerBudget;
  }

  /** Keeps the messages that the client has not confirmed. It is undefined if the session cannot be resumed. */
  get journal(): Journal | undefined {
    return this.journalWriter?.journal;
  }

  /** The player's own bandwidth budget, in bytes a second. */
  get budget(): number {
    return this.pacer?.bucket.rate ?? Number.POSITIVE_INFINITY;
  }

  set budget(rate: number) {
    if (this.pacer !== undefined) this.pacer.bucket.rate = rate;
    else if (Math.min(rate, this.context.budget.rate) < Number.POSITIVE_INFINITY) {
      this.pacer = new Pacer(this, new TokenBucket(rate, this.context.clock.now()), this.context.memory);
      this.openStateGate(Number.POSITIVE_INFINITY);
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
    return this.backlogBytes > this.context.limits.queueBytes * CONGESTED_SHARE;
  }

  /** Whether messages wait for a snapshot that the player could take now, and that only a flush can make. */
  get isWaitingForSnapshot(): boolean {
    return this.stateGate !== undefined && this.hasRoom;
  }

  /** The bytes that wait because the client reads slowly. */
  private get backlogBytes(): number {
    return (this.stream?.backlogBytes ?? 0) + (this.stateGate?.queuedBytes ?? 0);
  }

  addInflow(bytes: number, now: number): boolean {
    this.inflow ??= new InflowMeter(this.context.limits.broadcastBytesPerSecond);
    this.inflow.add(bytes, now);
    return this.isCongestedAt(now);
  }

  /** The memory of the journal's references to messages. With a store it is doubled, for the store's index of them. */
  get ownBytes(): number {
    return (this.journal?.ownBytes ?? 0) * (this.observer === undefined ? 1 : 2) + (this.stateGate?.ownBytes ?? 0);
  }

  get sharedBytes(): number {
    const queued = (this.pacer?.queuedBytes ?? 0) + (this.stateGate?.queuedBytes ?? 0);
    return (this.journal?.bytes ?? 0) + queued + (this.state?.queuedBytes ?? 0);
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

  /** Takes a message for the player. It is written at once, unless it has to wait for changes or for a budget. */
  enqueue(given: Outgoing): void {
    const { held } = this;
    const outgoing = this.journal?.adapt(given) ?? given;
    if (this.isClosed || (this.isKicked && !outgoing.isChange)) return;
    if (held === undefined || outgoing.isChange) {
      held?.noteChange(outgoing);
      this.route(outgoing, false);
      return;
    }
    if (outgoing.key !== undefined) this.reliableResend?.supersede(outgoing.key);
    held.add(outgoing);
    this.storeAsUnsent(outgoing);
  }

  /** Holds the messages from now until `releaseAfterFlush`. Returns false if they are being held already. */
  holdUntilFlush(): boolean {
    if (this.held !== undefined) return false;
    this.held = new HeldMessages();
    return true;
  }

  releaseAfterFlush(): void {
    const { held } = this;
    this.held = undefined;
    for (const outgoing of held?.toSend() ?? []) if (!this.isClosed) this.route(outgoing, true);
  }

  /** Passes a message to its next queue, or writes it. `isStored` means that a store has it as `UNSENT` already. */
  private route(outgoing: Outgoing, isStored: boolean): void {
    const { pacer } = this;
    if (outgoing.key !== undefined) this.reliableResend?.supersede(outgoing.key);
    if (pacer === undefined && !this.mustFollowState(outgoing)) {
      this.write(outgoing, isStored);
      return;
    }
    if (!isStored) this.storeAsUnsent(outgoing);
    if (pacer === undefined) this.waitForState(outgoing);
    else this.pace(pacer, outgoing);
  }

  private storeAsUnsent(outgoing: Outgoing): void {
    if (this.observer !== undefined && this.journal?.isDurable(outgoing)) this.observer.added(outgoing, UNSENT);
  }

  /** The messages for an away player need not wait here, because `attach` puts them behind the state. */
  private mustFollowState(outgoing: Outgoing): boolean {
    const { state, stream } = this;
    if (state === undefined || stream === undefined) return false;
    const isBehind = this.stateGate !== undefined || (state.sentBatch < state.neededBatch && !outgoing.isChange);
    // A datagram overtakes whatever waits, which is what its sender has asked for.
    return isBehind && !(outgoing.isUnreliable && stream.isDatagram && !outgoing.isChange);
  }

  private waitForState(outgoing: Outgoing): void {
    const { memory, limits } = this.context;
    this.stateGate ??= new StateGate(memory);
    this.stateGate.add(outgoing, this.sizeOf(outgoing), this.state?.neededBatch ?? 0);
    if (this.backlogBytes > limits.queueBytes)
      this.stream?.session.fail("too-slow", `more than ${limits.queueBytes} bytes were waiting to be sent`);
  }

  /** Passes on the messages that have waited for no later batch of the state than the given one. */
  private openStateGate(sentBatch: number): void {
    this.stateGate?.release(sentBatch, (outgoing) => {
      if (this.isClosed) return;
      if (this.pacer === undefined) this.write(outgoing, true);
      else this.pace(this.pacer, outgoing);
    });
    if (this.stateGate?.isEmpty) this.stateGate = undefined;
  }

  /**
   * Lists the messages that have been added since the player was loaded from a store, and that have to be stored. The
   * player must still be away.
   */
  addedSinceLoading(): Outgoing[] {
    return [
      ...Array.from(this.journal?.durableMessages() ?? [], ([, outgoing]) => outgoing),
      ...this.durableInQueues(),
    ];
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
    return (this.pacer?.queuedBytes ?? 0) + this.backlogBytes;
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

  /** Lists the messages that have not reached the journal yet and have to be stored, oldest first. */
  private durableInQueues(): Outgoing[] {
    const queued = [this.pacer?.queued, this.stateGate?.queued, this.held?.messages].flatMap((queue) => queue ?? []);
    return queued.filter((outgoing) => this.journal?.isDurable(outgoing));
  }

  /**
   * Queues a message behind the budget. If that queue passes its limit, the player is closed, or leaves if it is away.
   */
  private pace(pacer: Pacer, outgoing: Outgoing): void {
    pacer.add(outgoing);
    this.context.budget.wake(pacer);
    const { queueBytes } = this.context.limits;
    if (pacer.queuedBytes <= queueBytes) return;
    if (this.stream === undefined) this.onOverflow?.();
    else this.stream.session.fail("too-slow", `more than ${queueBytes} bytes were waiting for the bandwidth budget`);
  }

  /**
   * Records a message in the journal, and passes it to the connection if there is one. The budget has been applied
   * already. `isStored` means that a store has the message as `UNSENT`, as it has all that come from the pacer.
   */
  write(outgoing: Outgoing, isStored = true): void {
    const { journalWriter, stream } = this;
    const isKept = journalWriter?.add(outgoing, isStored);
    stream?.enqueue(outgoing);
    if (isKept) outgoing.shedValues();
    journalWriter?.onOutput();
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
    while (this.pacer === undefined && this.hasRoom && this.state?.isEmpty === false) this.writeState(this.state);
  }

  /** Writes the state's next message, and then the messages that have waited for it. Returns its size. */
  private writeState(state: StateSupply): number {
    const outgoing = state.next();
    if (outgoing === undefined) return 0;
    this.write(outgoing);
    if (this.stateGate !== undefined) this.openStateGate(state.sentBatch);
    return this.sizeOf(outgoing);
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

  /** Call this before the last flush that a player gets, so that the flush leaves nothing for a later one. */
  prepareToClose(): void {
    if (this.state !== undefined && this.stream !== undefined) this.state.isLastRound = true;
  }

  /**
   * Sends the changes and the reliable messages that wait, and then says `bye`. It sends only as many changes as the
   * player's queue and budget can take, because the reason matters more.
   */
  bye(reason: string): void {
    const { pacer, state } = this;
    let spareBytes = Math.min(
      this.context.limits.queueBytes / 2 - this.queuedBytes,
      LAST_CHANGES_SECONDS * this.allowance,
    );
    pacer?.flushChanges(spareBytes);
    while (pacer === undefined && spareBytes > 0 && state?.isEmpty === false) spareBytes -= this.writeState(state);
    this.releaseAfterFlush();
    this.openStateGate(Number.POSITIVE_INFINITY);
    this.pacer?.flushReliable();
    this.stream?.session.bye(reason);
  }

  /** Counts a message from the client, faulty or not, for resuming. Returns false if it is not a counted message. */
  countReceived(name: string | undefined): boolean {
    return this.journalWriter?.countReceived(name) ?? false;
  }

  /** Handles the client's `resumeAck`. */
  confirm(count: number): void {
    this.replacedToken = undefined;
    this.journalWriter?.confirm(count);
  }

  /** Lets go of the connection, which has broken or is being replaced. The player is away until `attach`. */
  detach(): void {
    const wasConnected = this.stream !== undefined;
    this.stream = undefined;
    if (wasConnected) {
      const now = Math.floor(this.context.clock.now());
      this.wasBrief = this.lastAttempt === 0 && now - this.changedAt < BRIEF_MS;
      this.changedAt = now;
      this.journalWriter?.onBreak();
    }
    this.openStateGate(Number.POSITIVE_INFINITY);
    this.deferredReplies?.clear();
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
    const missed = this.takeMissed();
    // The messages that were stored as `UNSENT` are stored again with their counts, by which another process can tell
    // whether the client has them.
    this.observer?.cleared();
    this.journalWriter?.storeAgain(this.durableInQueues());
    if (this.pacer === undefined) for (const outgoing of missed) stream.enqueue(outgoing);
    else this.pacer.repeatFirst(missed);
    this.journalWriter?.scheduleAck();
    this.wake();
  }

  /**
   * Returns the messages that go first after a resume. If the player's state is behind, the messages that have never
   * been sent are not among them. Those leave the journal, and wait for the state.
   */
  private takeMissed(): Outgoing[] {
    const { journalWriter, state } = this;
    if (journalWriter === undefined) return [];
    const missed = journalWriter.journal.unconfirmed();
    if (this.pacer !== undefined || state === undefined || state.sentBatch >= state.neededBatch) return missed;
    const unsent = journalWriter.takeUnsent();
    for (const outgoing of unsent) {
      this.stateGate ??= new StateGate(this.context.memory);
      this.stateGate.add(outgoing.reliably(), this.sizeOf(outgoing), state.neededBatch);
    }
    return missed.slice(0, missed.length - unsent.length);
  }

  /** Starts a new session on a new connection, and drops all that was still to be sent in the old one (ACCOUNT-5). */
  restart(stream: PlayerStream, journal: Journal | undefined): void {
    this.close();
    this.isClosed = false;
    this.restarts++;
    this.journalWriter = journal && new JournalWriter(this.context, this, journal, false);
    this.lastAttempt = 0;
    this.reliableResend = undefined;
    this.attach(stream);
  }

  /** Frees the queues and stops the timers of a player that has left. */
  close(): void {
    this.isClosed = true;
    this.held = undefined;
    this.journalWriter?.close();
    this.openStateGate(Number.POSITIVE_INFINITY);
    this.reliableResend?.stop();
    this.pacer?.clear();
    if (this.pacer !== undefined) this.context.budget.forget(this.pacer);
  }

  /**
   * Lists what a reply has to wait for: the reliable messages in the queues, and the state that has not been sent.
   */
  private pendingOutput(): Wait[] {
    const { pacer, state, stateGate } = this;
    const waits: Wait[] = [];
    if (stateGate !== undefined) waits.push((callback) => stateGate.whenSent(callback));
    if (pacer?.hasReliable) waits.push((callback) => pacer.afterReliable(callback));
    if (state?.isEmpty === false) waits.push((callback) => state.whenSent(callback));
    return waits;
  }
}
