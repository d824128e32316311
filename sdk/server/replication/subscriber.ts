import { direct, type Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { Fifo } from "../../core/fifo.ts";
import { DeltaEncoder, NO_BUDGET, type PatchBudget } from "../../state/encoding/delta-encoder.ts";
import { PIECE_BYTES } from "../../state/encoding/patch-writer.ts";
import { type Sum, SumCursor } from "../../state/encoding/sum-cursor.ts";
import type { ViewFilter } from "../../state/encoding/view-filter.ts";
import type { ServerContext } from "../context.ts";
import type { PlayerLink, StateSupply } from "../players/player-link.ts";
import { type Round, SUM_MS } from "./round.ts";

/** The messages of one patch or one snapshot, up to and including its `stateEnd`. */
interface Batch {
  /** Counts the batches of one subscriber from 1. */
  readonly number: number;
  readonly messages: readonly Outgoing[];
  /**
   * What the batch adds to `backlogBytes`. This is 0 for a snapshot, and for a batch that was queued behind no other.
   */
  readonly bytes: number;
  onSent: (() => void)[] | undefined;
  /**
   * The size of the messages. It is set once the batch has had to wait, and so counts towards the server's memory
   * budget.
   */
  retainedBytes?: number;
}

/** A patch that is made for only one player carries a checksum at most this often. */
const OWN_SUM_MS = 2000;
/** Patches are queued for a player who is away for this many rounds. A player who comes back later gets a snapshot. */
const AWAY_ROUNDS = 64;
/**
 * The least time between two answers to `stateResend`, so that a client cannot keep the server making snapshots
 * (STATE-7).
 */
const RESEND_MS = 1000;

const NO_MESSAGES: readonly Message[] = [];

const sumMessage = ({ first, last, sum }: Sum): Message => direct("stateSum", "iii", [first, last, sum]);

/**
 * Queues the state's patches and snapshots for one player. The player's `PlayerLink` pulls them with `next` when it can
 * send.
 *
 * A player who keeps up gets the room's shared patches, plus private patches with the fields that only some players may
 * see. A player who falls behind skips to a new snapshot. If that player has a bandwidth budget, it gets its own
 * encoder instead, and goes on at its own pace: changes are merged until the budget allows another patch.
 */
export class Subscriber implements StateSupply {
  queuedBytes = 0;
  sentBatch = 0;
  isLastRound = false;
  private lastBatch = 0;
  private readonly context: ServerContext;
  private readonly link: PlayerLink;
  private readonly viewFilter: ViewFilter;
  private readonly batches = new Fifo<Batch>();
  /** The index of the next message in the first batch. */
  private position = 0;
  private awayRounds = 0;
  /** The total bytes of the patches that wait behind the first batch. */
  private backlogBytes = 0;
  /**
   * With "snapshot", the client has asked for a snapshot and still gets patches meanwhile. With "snapshot only", the
   * client has no state that a patch could apply to, because it is new or has skipped some patches.
   */
  private needs: "nothing" | "snapshot" | "snapshot only" = "snapshot only";
  private resentAt = Number.NEGATIVE_INFINITY;
  /**
   * Encodes the fields that have a visibility rule, as this player sees them. Undefined while the state has no such
   * field.
   */
  private privateEncoder: DeltaEncoder | undefined;
  /** Takes the place of the shared encoder once this player goes at its own pace. */
  private ownEncoder: DeltaEncoder | undefined;
  /** Whether `ownEncoder` may have changes to send. */
  private isOwnPatchDue = false;
  /** When the player was last sent a checksum. */
  private summedAt = Number.NEGATIVE_INFINITY;
  /** Where the checksums of the player's own patches have got to in the public state. */
  private sumCursor: SumCursor | undefined;
  /** The room's round. It is undefined until the first flush. */
  private round: Round | undefined;
  /** The `stateEnd` of the last batch that was queued. */
  private queuedEnd: Outgoing | undefined;

  constructor(context: ServerContext, link: PlayerLink, viewFilter: ViewFilter) {
    this.context = context;
    this.link = link;
    this.viewFilter = viewFilter;
  }

  get isEmpty(): boolean {
    return this.batches.length === 0 && !this.isOwnPatchDue;
  }

  get neededBatch(): number {
    return this.needs === "snapshot only" ? this.lastBatch + 1 : this.lastBatch;
  }

  /**
   * The largest shared message that suits this player's budget. A player with its own encoder sets no limit of its own.
   */
  get sharedPieceBytes(): number {
    return this.ownEncoder === undefined ? this.pieceBytes : PIECE_BYTES;
  }

  /** Queues what this round has for the player. Returns whether anything was there to send. */
  onRound(round: Round): boolean {
    this.round = round;
    this.awayRounds = this.link.stream === undefined ? this.awayRounds + 1 : 0;
    if (this.ownEncoder !== undefined) this.isOwnPatchDue = true;
    else if (this.awayRounds > AWAY_ROUNDS) this.suspend(round);
    else this.followShared(round);
    if (this.isEmpty) return false;
    this.link.wake();
    // What could not be sent at once counts towards the memory budget. A round adds at most two batches, a patch and a
    // snapshot.
    if (this.batches.length > 0) for (const batch of this.batches.newest(2)) this.retain(batch);
    return true;
  }

  /** Notes that the client has asked for a snapshot. Returns whether the next round can send it. */
  resend(): boolean {
    if (this.needs !== "nothing") return false;
    this.needs = "snapshot";
    return this.isSnapshotDue();
  }

  next(): Outgoing | undefined {
    if (this.batches.length === 0 && this.ownEncoder !== undefined) this.makeOwnPatch(this.ownEncoder);
    const batch = this.batches.first;
    const outgoing = batch?.messages[this.position++];
    if (batch === undefined || this.position < batch.messages.length) return outgoing;
    this.batches.shift();
    this.sentBatch = batch.number;
    this.release(batch);
    this.position = 0;
    this.backlogBytes -= this.batches.first?.bytes ?? 0;
    if (batch.onSent !== undefined) for (const callback of batch.onSent) callback();
    return outgoing;
  }

  whenSent(callback: () => void): void {
    const last = this.batches.last;
    if (last === undefined) callback();
    else if (last.onSent === undefined) last.onSent = [callback];
    else last.onSent.push(callback);
  }

  close(): void {
    this.privateEncoder?.close();
    this.ownEncoder?.close();
    for (const batch of this.batches.takeAll()) this.release(batch);
    this.isOwnPatchDue = false;
  }

  private retain(batch: Batch): void {
    if (batch.retainedBytes !== undefined) return;
    batch.retainedBytes = this.sizeOf(batch.messages);
    this.queuedBytes += batch.retainedBytes;
    for (const outgoing of batch.messages) this.context.memory.retain(outgoing);
  }

  private release({ retainedBytes, messages }: Batch): void {
    if (retainedBytes === undefined) return;
    this.queuedBytes -= retainedBytes;
    for (const outgoing of messages) this.context.memory.release(outgoing);
  }

  /** The size of a message that takes only a part of what the player may be sent in a second. */
  private get pieceBytes(): number {
    return Math.min(PIECE_BYTES, Math.max(600, this.link.allowance / 2));
  }

  private followShared(round: Round): void {
    const { allowance } = this.link;
    const privatePatch = this.privatePatch(round.sharedEncoder);
    let isTooLarge = false;
    if (this.needs !== "snapshot only" && round.patch.length + privatePatch.length > 0) {
      const messages = round.patch.slice();
      for (const message of privatePatch) messages.push(this.context.encoder.wrap(message));
      this.addSums(messages, round.patch.length > 0 ? this.sharedSum(round) : this.ownSum(round.sharedEncoder));
      messages.push(round.end);
      isTooLarge = Number.isFinite(allowance) && this.sizeOf(messages) > allowance / 2;
      this.enqueue(messages);
    }
    if (this.isSnapshotDue()) {
      const { pieceBytes } = this;
      this.enqueueSnapshot(
        pieceBytes === PIECE_BYTES ? round.snapshot() : this.wrap(round.sharedEncoder.snapshot(pieceBytes)),
        round.end,
      );
    } else if (isTooLarge || this.backlogBytes > Math.min(allowance / 10, this.context.limits.queueBytes / 4)) {
      if (Number.isFinite(allowance)) this.ownEncoder = round.sharedEncoder.clone();
      else this.skipToSnapshot();
    }
  }

  /**
   * Stops queueing patches for a player who has been away for long, so that the player costs neither memory nor time.
   */
  private suspend({ patch }: Round): void {
    if (patch.length === 0 && this.privateEncoder === undefined) return;
    this.privateEncoder?.close();
    this.privateEncoder = undefined;
    if (this.batches.length > 1) this.skipToSnapshot();
    this.needs = "snapshot only";
  }

  /** Queues the next patch or snapshot for a player who goes at its own pace. */
  private makeOwnPatch(ownEncoder: DeltaEncoder): void {
    const { pieceBytes } = this;
    const { end } = this.round as Round;
    if (this.isSnapshotDue()) {
      this.enqueueSnapshot(this.wrap(ownEncoder.snapshot(pieceBytes)), end);
      return;
    }
    const nodes = Math.ceil(this.link.allowance / 50);
    const budget = { nodes, pieceBytes, priorityNodes: this.viewFilter.ownNodes(ownEncoder.root) };
    const messages = this.wrap([...ownEncoder.patch(budget), ...this.privatePatch(ownEncoder, budget)]);
    this.isOwnPatchDue = ownEncoder.hasPending || this.privateEncoder?.hasPending === true;
    if (messages.length === 0) return;
    this.addSums(messages, this.ownSum(ownEncoder));
    messages.push(end);
    this.enqueue(messages);
  }

  /** Runs the player's rules, and encodes the private changes. With no budget, all of them are encoded. */
  private privatePatch(publicEncoder: DeltaEncoder, budget?: PatchBudget): readonly Message[] {
    if (this.privateEncoder === undefined && !publicEncoder.hasRules) return NO_MESSAGES;
    this.privateEncoder ??= new DeltaEncoder(this.viewFilter);
    const { privateEncoder } = this;
    privateEncoder.updateVisibility(publicEncoder);
    if (!privateEncoder.hasPending) return NO_MESSAGES;
    return privateEncoder.patch(budget ?? { nodes: NO_BUDGET.nodes, pieceBytes: this.pieceBytes });
  }

  /** Returns the checksum of a round that has a public patch, unless the player has just had one of its own. */
  private sharedSum({ sum, summedAt }: Round): Sum | undefined {
    if (sum === undefined || summedAt - this.summedAt < SUM_MS) return undefined;
    this.summedAt = summedAt;
    return sum;
  }

  /**
   * Returns a checksum for a patch that only this player gets, if one is due. It does not move the room's cursor,
   * because the other players could tell from their next checksum that something hidden has changed.
   */
  private ownSum(publicEncoder: DeltaEncoder): Sum | undefined {
    const now = this.context.clock.now();
    if (now - this.summedAt < OWN_SUM_MS) return undefined;
    this.summedAt = now;
    this.sumCursor ??= new SumCursor();
    return publicEncoder.nextSum(this.sumCursor);
  }

  /** Appends the `stateSum` messages for a checksum of the public state, and for the player's private nodes. */
  private addSums(messages: Outgoing[], shared: Sum | undefined): void {
    const { privateEncoder } = this;
    if (shared === undefined) return;
    const sums =
      privateEncoder === undefined ? [shared] : [privateEncoder.addOverlaysToSum(shared), privateEncoder.nextSum()];
    for (const sum of sums) if (sum !== undefined) messages.push(this.context.encoder.wrap(sumMessage(sum)));
  }

  private isSnapshotDue(): boolean {
    if (this.isLastRound && this.needs === "snapshot only") return true;
    if (this.needs === "nothing" || this.batches.length > (this.needs === "snapshot" ? 1 : 0)) return false;
    return (
      this.link.hasRoom && (this.needs === "snapshot only" || this.context.clock.now() - this.resentAt >= RESEND_MS)
    );
  }

  private enqueueSnapshot(publicPart: readonly Outgoing[], latestEnd: Outgoing): void {
    const isAnswer = this.needs === "snapshot";
    // An answer to `stateResend` ends with the time of the last patch, so that the client can compare the two states
    // (STATE-8).
    const end = isAnswer ? (this.queuedEnd ?? latestEnd) : latestEnd;
    if (isAnswer) this.resentAt = this.context.clock.now();
    this.needs = "nothing";
    const privatePart = this.privateEncoder?.snapshot(this.pieceBytes) ?? [];
    this.enqueue([...this.wrap([direct("stateReset", "", [])]), ...publicPart, ...this.wrap(privatePart), end], 0);
  }

  /**
   * Drops the queued batches except the first. The first is still finished, so that a client gets a complete state now
   * and then even if its connection is always too slow.
   */
  private skipToSnapshot(): void {
    const [first, ...skipped] = this.batches.takeAll() as [Batch, ...Batch[]];
    for (const batch of skipped) this.release(batch);
    first.onSent = [first, ...skipped].flatMap(({ onSent }) => onSent ?? []);
    this.batches.push(first);
    this.backlogBytes = 0;
    this.needs = "snapshot only";
  }

  private enqueue(messages: readonly Outgoing[], backlogBytes?: number): void {
    const isFirst = this.batches.length === 0;
    const bytes = isFirst ? 0 : (backlogBytes ?? this.sizeOf(messages));
    this.batches.push({ number: ++this.lastBatch, messages, bytes, onSent: undefined });
    this.queuedEnd = messages.at(-1);
    this.backlogBytes += bytes;
  }

  private sizeOf(messages: readonly Outgoing[]): number {
    return messages.reduce((sum, outgoing) => sum + this.link.sizeOf(outgoing), 0);
  }

  private wrap(messages: readonly Message[]): Outgoing[] {
    return messages.map((message) => this.context.encoder.wrap(message));
  }
}
