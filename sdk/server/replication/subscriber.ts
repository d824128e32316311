import { direct, type Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { Fifo } from "../../core/fifo.ts";
import { DeltaEncoder, NO_BUDGET, type PatchBudget, type Sum } from "../../state/encoding/delta-encoder.ts";
import { PIECE_BYTES } from "../../state/encoding/patch-writer.ts";
import type { ViewFilter } from "../../state/encoding/view-filter.ts";
import type { ServerContext } from "../context.ts";
import type { PlayerLink, StateSupply } from "../players/player-link.ts";

/** What all of a room's players are sent for one moment. It is encoded once. */
export interface Round {
  readonly feed: DeltaEncoder;
  readonly patch: readonly Outgoing[];
  readonly end: Outgoing;
  /** Undefined in most rounds. */
  sum(): Sum | undefined;
  snapshot(): readonly Outgoing[];
}

interface Batch {
  readonly messages: readonly Outgoing[];
  readonly bytes: number;
  readonly onSent: (() => void)[];
  /** Its size, once it has had to wait and so counts towards the server's memory. */
  retainedBytes?: number;
}

const SUM_MS = 2000;
/** For how many rounds a player who is away is followed. After that it gets a snapshot when it is back. */
const AWAY_ROUNDS = 64;
/** STATE-7 lets a server wait, so that a client cannot keep it making snapshots. */
const RESEND_MS = 1000;

const sumMessage = ({ first, last, sum }: Sum): Message => direct("stateSum", "iii", [first, last, sum]);

/**
 * One player's replica. It follows the room's shared patches while it can. One that falls behind skips to a new snapshot,
 * or under a budget goes on at its own pace, with each change merged into the next patch that it can afford.
 */
export class Subscriber implements StateSupply {
  queuedBytes = 0;
  private readonly context: ServerContext;
  private readonly link: PlayerLink;
  private readonly viewer: ViewFilter;
  private readonly batches = new Fifo<Batch>();
  private position = 0;
  private awayRounds = 0;
  /** Of the batches behind the first. */
  private backlogBytes = 0;
  private needs: "nothing" | "snapshot" | "snapshot only" = "snapshot only";
  private resentAt = Number.NEGATIVE_INFINITY;
  private privateFeed: DeltaEncoder | undefined;
  private ownFeed: DeltaEncoder | undefined;
  private isOwnDue = false;
  private summedAt = 0;
  /** The `stateEnd` of the newest round, and the last that has been queued. */
  private latestEnd: Outgoing | undefined;
  private queuedEnd: Outgoing | undefined;

  constructor(context: ServerContext, link: PlayerLink, viewer: ViewFilter) {
    this.context = context;
    this.link = link;
    this.viewer = viewer;
  }

  get isEmpty(): boolean {
    return this.batches.length === 0 && !this.isOwnDue;
  }

  get sharedPieceBytes(): number {
    return this.ownFeed === undefined ? this.ration.pieceBytes : PIECE_BYTES;
  }

  follow(round: Round): void {
    this.latestEnd = round.end;
    this.awayRounds = this.link.stream === undefined ? this.awayRounds + 1 : 0;
    if (this.ownFeed !== undefined) this.isOwnDue = true;
    else if (this.awayRounds > AWAY_ROUNDS) this.suspend(round);
    else this.followShared(round);
    this.link.wake();
    // A round adds at most a patch and a snapshot.
    if (this.batches.length > 0) for (const batch of this.batches.newest(2)) this.retain(batch);
  }

  /** Tells whether the snapshot can leave at once. */
  resend(): boolean {
    if (this.needs !== "nothing") return false;
    this.needs = "snapshot";
    return this.isSnapshotDue();
  }

  next(): Outgoing | undefined {
    if (this.batches.length === 0 && this.ownFeed !== undefined) this.makeOwnPatch(this.ownFeed);
    const batch = this.batches.first;
    const outgoing = batch?.messages[this.position++];
    if (batch === undefined || this.position < batch.messages.length) return outgoing;
    this.batches.shift();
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
    this.privateFeed?.close();
    this.ownFeed?.close();
    for (const batch of this.batches.takeAll()) this.release(batch);
    this.isOwnDue = false;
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

  private get ration(): PatchBudget {
    const { allowance } = this.link;
    return { nodes: Math.ceil(allowance / 50), pieceBytes: Math.min(PIECE_BYTES, Math.max(600, allowance / 2)) };
  }

  private followShared(round: Round): void {
    const { allowance } = this.link;
    const own = this.privatePatch(round.feed, { ...NO_BUDGET, pieceBytes: this.ration.pieceBytes });
    let isTooLarge = false;
    if (this.needs !== "snapshot only" && round.patch.length + own.length > 0) {
      const sums = this.sumsFor(round.sum());
      const messages = [...round.patch, ...this.wrap([...own, ...sums]), round.end];
      isTooLarge = Number.isFinite(allowance) && this.sizeOf(messages) > allowance / 2;
      this.enqueue(messages);
    }
    if (this.isSnapshotDue()) {
      const { pieceBytes } = this.ration;
      this.enqueueSnapshot(
        pieceBytes === PIECE_BYTES ? round.snapshot() : this.wrap(round.feed.snapshot(pieceBytes)),
        round.end,
      );
    } else if (isTooLarge || this.backlogBytes > Math.min(allowance / 10, this.context.limits.queueBytes / 4)) {
      if (Number.isFinite(allowance)) this.ownFeed = round.feed.clone();
      else this.skipToSnapshot();
    }
  }

  /** Makes a player who has been away for long cost neither memory nor time in each round. */
  private suspend({ patch }: Round): void {
    if (patch.length === 0 && this.privateFeed === undefined) return;
    this.privateFeed?.close();
    this.privateFeed = undefined;
    if (this.batches.length > 1) this.skipToSnapshot();
    this.needs = "snapshot only";
  }

  private makeOwnPatch(feed: DeltaEncoder): void {
    const { clock, budget } = this.context;
    const ration = { ...this.ration, priorityNodes: this.viewer.ownNodes };
    const end = this.latestEnd as Outgoing;
    if (this.isSnapshotDue()) {
      this.enqueueSnapshot(this.wrap(feed.snapshot(ration.pieceBytes)), end);
      return;
    }
    this.viewer.dropGridsBefore(budget.turn);
    const patch = [...feed.patch(ration), ...this.privatePatch(feed, ration)];
    this.isOwnDue = feed.hasPending || this.privateFeed?.hasPending === true;
    if (patch.length === 0) return;
    const isSumDue = clock.now() - this.summedAt >= SUM_MS;
    if (isSumDue) this.summedAt = clock.now();
    this.enqueue([...this.wrap([...patch, ...this.sumsFor(isSumDue ? feed.nextSum() : undefined)]), end]);
  }

  private privatePatch(publicFeed: DeltaEncoder, ration: PatchBudget): Message[] {
    if (publicFeed.hasRules) this.privateFeed ??= new DeltaEncoder(this.viewer);
    this.privateFeed?.updateVisibility(publicFeed);
    return this.privateFeed?.patch(ration) ?? [];
  }

  private sumsFor(shared: Sum | undefined): Message[] {
    const { privateFeed } = this;
    if (shared === undefined) return [];
    const sums = privateFeed === undefined ? [shared] : [privateFeed.addOverlaysToSum(shared), privateFeed.nextSum()];
    return sums.filter((sum) => sum !== undefined).map(sumMessage);
  }

  private isSnapshotDue(): boolean {
    if (this.needs === "nothing" || this.batches.length > (this.needs === "snapshot" ? 1 : 0)) return false;
    return (
      this.link.hasRoom && (this.needs === "snapshot only" || this.context.clock.now() - this.resentAt >= RESEND_MS)
    );
  }

  private enqueueSnapshot(publicPart: readonly Outgoing[], now: Outgoing): void {
    const isAnswer = this.needs === "snapshot";
    // STATE-8
    const end = isAnswer ? (this.queuedEnd ?? now) : now;
    if (isAnswer) this.resentAt = this.context.clock.now();
    this.needs = "nothing";
    const privatePart = this.privateFeed?.snapshot(this.ration.pieceBytes) ?? [];
    this.enqueue([...this.wrap([direct("stateReset", "", [])]), ...publicPart, ...this.wrap(privatePart), end], 0);
  }

  /** The batch under way is finished first, so that even a link that is always too slow gets whole states. */
  private skipToSnapshot(): void {
    const [first, ...skipped] = this.batches.takeAll() as [Batch, ...Batch[]];
    for (const batch of skipped) this.release(batch);
    first.onSent.push(...skipped.flatMap(({ onSent }) => onSent));
    this.batches.push(first);
    this.backlogBytes = 0;
    this.needs = "snapshot only";
  }

  private enqueue(messages: readonly Outgoing[], weight?: number): void {
    const isFirst = this.batches.length === 0;
    const bytes = isFirst ? 0 : (weight ?? this.sizeOf(messages));
    this.batches.push({ messages, bytes, onSent: [] });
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
