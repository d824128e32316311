import { direct, type Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { Fifo } from "../../core/fifo.ts";
import { DeltaEncoder, NO_BUDGET, type PatchBudget, type Sum } from "../../state/encoding/delta-encoder.ts";
import { PIECE_BYTES } from "../../state/encoding/patch-writer.ts";
import type { ViewFilter } from "../../state/encoding/view-filter.ts";
import type { ServerContext } from "../context.ts";
import type { PlayerLink, StateSupply } from "../players/player-link.ts";

/** What one flush of the `Replicator` offers to all of a room's players. Its messages are encoded once and shared. */
export interface Round {
  readonly sharedEncoder: DeltaEncoder;
  /** The changes that every player may see. */
  readonly patch: readonly Outgoing[];
  /** The `stateEnd` that closes this round's patch or snapshot. */
  readonly end: Outgoing;
  /** A checksum of a part of the public state. Most rounds have none. */
  sum(): Sum | undefined;
  /** All of the public state. */
  snapshot(): readonly Outgoing[];
}

/** The messages of one patch or one snapshot, up to and including its `stateEnd`. */
interface Batch {
  /** Counts the batches of one subscriber from 1. */
  readonly number: number;
  readonly messages: readonly Outgoing[];
  /**
   * What the batch adds to `backlogBytes`. This is 0 for a snapshot, and for a batch that was queued behind no other.
   */
  readonly bytes: number;
  readonly onSent: (() => void)[];
  /**
   * The size of the messages. It is set once the batch has had to wait, and so counts towards the server's memory
   * budget.
   */
  retainedBytes?: number;
}

/** A player who has its own encoder is sent a checksum at most this often. */
const SUM_MS = 2000;
/** Patches are queued for a player who is away for this many rounds. A player who comes back later gets a snapshot. */
const AWAY_ROUNDS = 64;
/**
 * The least time between two answers to `stateResend`, so that a client cannot keep the server making snapshots
 * (STATE-7).
 */
const RESEND_MS = 1000;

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
  private summedAt = 0;
  /** The `stateEnd` of the newest round. */
  private latestEnd: Outgoing | undefined;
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
    return this.ownEncoder === undefined ? this.patchBudget.pieceBytes : PIECE_BYTES;
  }

  onRound(round: Round): void {
    this.latestEnd = round.end;
    this.awayRounds = this.link.stream === undefined ? this.awayRounds + 1 : 0;
    if (this.ownEncoder !== undefined) this.isOwnPatchDue = true;
    else if (this.awayRounds > AWAY_ROUNDS) this.suspend(round);
    else this.followShared(round);
    this.link.wake();
    // What could not be sent at once counts towards the memory budget. A round adds at most two batches, a patch and a
    // snapshot.
    if (this.batches.length > 0) for (const batch of this.batches.newest(2)) this.retain(batch);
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
    for (const callback of batch.onSent) callback();
    return outgoing;
  }

  whenSent(callback: () => void): void {
    const last = this.batches.last;
    if (last === undefined) callback();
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

  /** Limits on one patch, so that it takes only a part of what the player may be sent in a second. */
  private get patchBudget(): PatchBudget {
    const { allowance } = this.link;
    return { nodes: Math.ceil(allowance / 50), pieceBytes: Math.min(PIECE_BYTES, Math.max(600, allowance / 2)) };
  }

  private followShared(round: Round): void {
    const { allowance } = this.link;
    const privatePatch = this.privatePatch(round.sharedEncoder, {
      ...NO_BUDGET,
      pieceBytes: this.patchBudget.pieceBytes,
    });
    let isTooLarge = false;
    if (this.needs !== "snapshot only" && round.patch.length + privatePatch.length > 0) {
      const sums = this.sumsFor(round.sum());
      const messages = [...round.patch, ...this.wrap([...privatePatch, ...sums]), round.end];
      isTooLarge = Number.isFinite(allowance) && this.sizeOf(messages) > allowance / 2;
      this.enqueue(messages);
    }
    if (this.isSnapshotDue()) {
      const { pieceBytes } = this.patchBudget;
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
    const { clock, budget } = this.context;
    const patchBudget = { ...this.patchBudget, priorityNodes: this.viewFilter.ownNodes };
    const end = this.latestEnd as Outgoing;
    if (this.isSnapshotDue()) {
      this.enqueueSnapshot(this.wrap(ownEncoder.snapshot(patchBudget.pieceBytes)), end);
      return;
    }
    this.viewFilter.dropGridsBefore(budget.turn);
    const patch = [...ownEncoder.patch(patchBudget), ...this.privatePatch(ownEncoder, patchBudget)];
    this.isOwnPatchDue = ownEncoder.hasPending || this.privateEncoder?.hasPending === true;
    if (patch.length === 0) return;
    const isSumDue = clock.now() - this.summedAt >= SUM_MS;
    if (isSumDue) this.summedAt = clock.now();
    this.enqueue([...this.wrap([...patch, ...this.sumsFor(isSumDue ? ownEncoder.nextSum() : undefined)]), end]);
  }

  private privatePatch(publicEncoder: DeltaEncoder, patchBudget: PatchBudget): Message[] {
    if (publicEncoder.hasRules) this.privateEncoder ??= new DeltaEncoder(this.viewFilter);
    this.privateEncoder?.updateVisibility(publicEncoder);
    return this.privateEncoder?.patch(patchBudget) ?? [];
  }

  /**
   * The `stateSum` messages for a checksum of the public state, adjusted for the private fields that this player has.
   */
  private sumsFor(shared: Sum | undefined): Message[] {
    const { privateEncoder } = this;
    if (shared === undefined) return [];
    const sums =
      privateEncoder === undefined ? [shared] : [privateEncoder.addOverlaysToSum(shared), privateEncoder.nextSum()];
    return sums.filter((sum) => sum !== undefined).map(sumMessage);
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
    const privatePart = this.privateEncoder?.snapshot(this.patchBudget.pieceBytes) ?? [];
    this.enqueue([...this.wrap([direct("stateReset", "", [])]), ...publicPart, ...this.wrap(privatePart), end], 0);
  }

  /**
   * Drops the queued batches except the first. The first is still finished, so that a client gets a complete state now
   * and then even if its connection is always too slow.
   */
  private skipToSnapshot(): void {
    const [first, ...skipped] = this.batches.takeAll() as [Batch, ...Batch[]];
    for (const batch of skipped) this.release(batch);
    first.onSent.push(...skipped.flatMap(({ onSent }) => onSent));
    this.batches.push(first);
    this.backlogBytes = 0;
    this.needs = "snapshot only";
  }

  private enqueue(messages: readonly Outgoing[], backlogBytes?: number): void {
    const isFirst = this.batches.length === 0;
    const bytes = isFirst ? 0 : (backlogBytes ?? this.sizeOf(messages));
    this.batches.push({ number: ++this.lastBatch, messages, bytes, onSent: [] });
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
