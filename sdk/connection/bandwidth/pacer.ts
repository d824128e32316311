import { Fifo } from "../../core/fifo.ts";
import type { MemoryBudget } from "../fairness/memory-budget.ts";
import type { Outgoing } from "../outgoing.ts";
import { RemovalOrder } from "./removal-order.ts";
import type { TokenBucket } from "./token-bucket.ts";
import { UpdateQueue } from "./update-queue.ts";

/** Something that has messages for a player, and makes them only when they can be sent. */
export interface MessageSupplier {
  readonly isEmpty: boolean;
  next(): Outgoing | undefined;
}

/** Where a pacer's messages go, which is the player's `PlayerLink`. */
export interface PacerOutput {
  readonly hasRoom: boolean;
  /** The bytes that one write costs in addition to its messages. */
  readonly packetBytes: number;
  readonly state: MessageSupplier | undefined;
  sizeOf(outgoing: Outgoing): number;
  write(outgoing: Outgoing): void;
  /** Writes a message without adding it to the journal, because it was first sent on an earlier connection. */
  writeDirect(outgoing: Outgoing): void;
}

/**
 * Keyed messages of these families are sent in order with the reliable messages, and not by priority. For example, a
 * player must have a control's definition before the game asks the player to use it.
 */
const ORDERED_FAMILIES = ["control", "channel"];
// The three lanes, as indexes into SHARES.
const RELIABLE_LANE = 0;
const UPDATE_LANE = 1;
const STATE_LANE = 2;
/** Each lane's share of the budget when all compete. Reliable messages get the most, because they cannot be merged. */
const SHARES = [8, 1, 1];
/** The bytes that are added to each queued message's size in `queuedBytes`. */
const OVERHEAD = 32;
const LONG_QUEUE = 16;
/** Messages wait for the changes until the budget has been short for this many milliseconds without a break. */
const ORDERED_MS = 500;

/**
 * Queues the messages of one player who is under a bandwidth budget, and chooses which to send next. The
 * `BandwidthScheduler` says when and how much. Three lanes share the budget: reliable messages in their order, keyed
 * updates of the scene by priority, and the state's patches.
 *
 * While the budget is enough, the changes go first, so that no message overtakes them (STATE-10). While it is short,
 * the changes may never all be sent, so the lanes share it and chat stays prompt.
 */
export class Pacer {
  readonly bucket: TokenBucket;
  /** The total bytes of the reliable messages that wait. */
  queuedBytes = 0;
  /** How many bytes of the server's budget this pacer has had, as the `BandwidthScheduler` counts them. */
  served = 0;
  private readonly output: PacerOutput;
  private readonly memory: MemoryBudget;
  /** The messages that a resumed player has missed. They go before all others (RESUME-5). */
  private readonly missed = new Fifo<Outgoing>();
  /** The reliable messages in order. A function among them is a callback from `afterReliable`. */
  private readonly reliable = new Fifo<Outgoing | (() => void)>();
  private readonly updates = new UpdateQueue();
  private readonly removals = new RemovalOrder(this.updates);
  /** The bytes that each lane has sent, divided by its share. The lane with the lowest value goes next. */
  private readonly used = [0, 0, 0];
  /** The time since which something has always been left to send. Undefined while the budget is enough. */
  private shortSince: number | undefined;

  constructor(output: PacerOutput, bucket: TokenBucket, memory: MemoryBudget) {
    this.memory = memory;
    this.output = output;
    this.bucket = bucket;
  }

  get wantsToSend(): boolean {
    return this.output.hasRoom && this.busyLanes().length > 0;
  }

  get hasReliable(): boolean {
    return this.reliable.length + this.missed.length > 0;
  }

  get queued(): Outgoing[] {
    return this.reliable.all.filter((entry) => typeof entry !== "function");
  }

  add(outgoing: Outgoing): void {
    const { key } = outgoing;
    outgoing.detach();
    if (key !== undefined && !ORDERED_FAMILIES.includes(key.family) && this.removals.add(outgoing, key)) return;
    // A message behind a long queue will wait a long time. Its bytes are copied out of the writer's large shared
    // buffer, so that the buffer can be freed.
    if (this.reliable.length >= LONG_QUEUE) outgoing.compact();
    this.memory.retain(outgoing);
    this.reliable.push(outgoing);
    this.queuedBytes += this.output.sizeOf(outgoing) + OVERHEAD;
  }

  /** Sets the messages that a resumed player has missed. */
  repeatFirst(messages: readonly Outgoing[]): void {
    this.shortSince = undefined;
    this.missed.takeAll();
    for (const outgoing of messages) this.missed.push(outgoing);
  }

  /** Calls back once the reliable messages so far have been sent. */
  afterReliable(callback: () => void): void {
    if (this.hasReliable) this.reliable.push(callback);
    else callback();
  }

  /** Sends messages until `allowance` bytes are used up, or nothing more can be sent. Returns the bytes used. */
  send(allowance: number, now: number): number {
    const { output, used } = this;
    const isOrdered = now - (this.shortSince ?? now) < ORDERED_MS;
    let spent = 0;
    while (spent < allowance && this.missed.length > 0 && output.hasRoom) {
      const outgoing = this.missed.shift() as Outgoing;
      spent += output.sizeOf(outgoing) + (spent === 0 ? output.packetBytes : 0);
      output.writeDirect(outgoing);
    }
    if (this.missed.length > 0) return spent;
    while (spent < allowance && output.hasRoom) {
      const lanes = this.busyLanes();
      if (lanes.length === 0) break;
      // The highest lane is the state, and the lowest has the reliable messages.
      const lane = isOrdered ? Math.max(...lanes) : this.leastUsed(lanes);
      const outgoing = this.nextIn(lane);
      if (outgoing === undefined) continue;
      const size = output.sizeOf(outgoing);
      // The chosen lane's value is subtracted from all the values, which stop at 0. So an idle lane earns no larger
      // share later.
      const least = used[lane] as number;
      for (const other of used.keys()) used[other] = Math.max(0, (used[other] as number) - least);
      used[lane] = size / (SHARES[lane] as number);
      spent += size + (spent === 0 ? output.packetBytes : 0);
      if (outgoing.key !== undefined) this.removals.sent(outgoing.key);
      output.write(outgoing);
    }
    while (typeof this.reliable.first === "function") this.nextReliable();
    this.shortSince = this.busyLanes().length === 0 ? undefined : (this.shortSince ?? now);
    return spent;
  }

  /** Sends up to about `maxBytes` of the changes whatever the budget, since the connection is about to close. */
  flushChanges(maxBytes: number): void {
    const { output, updates } = this;
    for (const outgoing of this.missed.takeAll()) output.writeDirect(outgoing);
    let spent = 0;
    while (spent < maxBytes && (output.state?.isEmpty === false || !updates.isEmpty)) {
      const outgoing = output.state?.isEmpty === false ? output.state.next() : updates.next();
      if (outgoing === undefined) continue;
      spent += output.sizeOf(outgoing);
      output.write(outgoing);
    }
  }

  /** Sends the reliable messages whatever the budget, since the connection is about to close. */
  flushReliable(): void {
    for (const outgoing of this.missed.takeAll()) this.output.writeDirect(outgoing);
    while (this.reliable.length > 0) {
      const outgoing = this.nextReliable();
      if (outgoing !== undefined) this.output.write(outgoing);
    }
  }

  /** Frees the reliable messages, because the player has left. */
  clear(): void {
    for (const entry of this.reliable.takeAll()) if (typeof entry === "object") this.memory.release(entry);
    this.queuedBytes = 0;
  }

  private busyLanes(): number[] {
    const lanes: number[] = [];
    if (this.hasReliable) lanes.push(RELIABLE_LANE);
    if (!this.updates.isEmpty) lanes.push(UPDATE_LANE);
    if (this.output.state?.isEmpty === false) lanes.push(STATE_LANE);
    return lanes;
  }

  private leastUsed(lanes: readonly number[]): number {
    const { used } = this;
    return lanes.reduce((best, other) => ((used[other] as number) < (used[best] as number) ? other : best));
  }

  private nextIn(lane: number): Outgoing | undefined {
    if (lane === RELIABLE_LANE) return this.nextReliable();
    if (lane === UPDATE_LANE) return this.updates.next();
    return this.output.state?.next();
  }

  private nextReliable(): Outgoing | undefined {
    const next = this.reliable.shift();
    if (typeof next !== "object") {
      next?.();
      return undefined;
    }
    this.memory.release(next);
    this.queuedBytes -= this.output.sizeOf(next) + OVERHEAD;
    return next;
  }
}
