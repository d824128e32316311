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

/** Where paced messages go. */
export interface PacerOutput {
  readonly hasRoom: boolean;
  /** What one write costs beyond its messages. */
  readonly packetBytes: number;
  readonly state: MessageSupplier | undefined;
  sizeOf(outgoing: Outgoing): number;
  write(outgoing: Outgoing): void;
  /** For one that has been transmitted on an earlier connection. */
  writeDirect(outgoing: Outgoing): void;
}

/** Their order among reliable messages matters: a control must be known before the game asks for it. */
const IN_ORDER = ["control", "channel"];
/** When all compete: reliable messages, which cannot be merged, and then the scene and the state. */
const SHARES = [8, 1, 1];
const OVERHEAD = 32;
const LONG_QUEUE = 16;

/** Holds one player's messages back, and chooses which to send next. */
export class Pacer {
  readonly bucket: TokenBucket;
  /** Of the reliable messages that wait. */
  queuedBytes = 0;
  /** Its part of the server's budget so far, as the `Budget` counts it. */
  served = 0;
  private readonly outlet: PacerOutput;
  private readonly memory: MemoryBudget;
  /** What a resumed player has missed. It goes before all else (RESUME-5). */
  private readonly repeats = new Fifo<Outgoing>();
  /** A function stands for a wait that ends there. */
  private readonly reliable = new Fifo<Outgoing | (() => void)>();
  private readonly updates = new UpdateQueue();
  private readonly removals = new RemovalOrder(this.updates);
  /** Each lane's bytes, divided by its share. */
  private readonly used = [0, 0, 0];

  constructor(outlet: PacerOutput, bucket: TokenBucket, memory: MemoryBudget) {
    this.memory = memory;
    this.outlet = outlet;
    this.bucket = bucket;
  }

  get wantsToSend(): boolean {
    return this.outlet.hasRoom && this.busyLanes().length > 0;
  }

  get hasReliable(): boolean {
    return this.reliable.length + this.repeats.length > 0;
  }

  get queued(): Outgoing[] {
    return this.reliable.all.filter((one) => typeof one !== "function");
  }

  add(outgoing: Outgoing): void {
    const { key } = outgoing;
    outgoing.detach();
    if (key !== undefined && !IN_ORDER.includes(key.family) && this.removals.take(outgoing, key)) return;
    // Behind a long queue it will wait for long.
    if (this.reliable.length >= LONG_QUEUE) outgoing.compact();
    this.memory.retain(outgoing);
    this.reliable.push(outgoing);
    this.queuedBytes += this.outlet.sizeOf(outgoing) + OVERHEAD;
  }

  repeatFirst(missed: readonly Outgoing[]): void {
    this.repeats.takeAll();
    for (const outgoing of missed) this.repeats.push(outgoing);
  }

  /** Calls back once the reliable messages so far have been sent. */
  afterReliable(callback: () => void): void {
    if (this.hasReliable) this.reliable.push(callback);
    else callback();
  }

  /** Sends until this many bytes are used up, and returns how many were. */
  release(allowance: number): number {
    const { outlet, used } = this;
    let spent = 0;
    while (spent < allowance && this.repeats.length > 0 && outlet.hasRoom) {
      const outgoing = this.repeats.shift() as Outgoing;
      spent += outlet.sizeOf(outgoing) + (spent === 0 ? outlet.packetBytes : 0);
      outlet.writeDirect(outgoing);
    }
    if (this.repeats.length > 0) return spent;
    for (
      let lanes = this.busyLanes();
      spent < allowance && lanes.length > 0 && outlet.hasRoom;
      lanes = this.busyLanes()
    ) {
      const lane = lanes.reduce((best, other) => ((used[other] as number) < (used[best] as number) ? other : best));
      const outgoing = lane === 0 ? this.nextReliable() : lane === 1 ? this.updates.next() : outlet.state?.next();
      if (outgoing === undefined) continue;
      const size = outlet.sizeOf(outgoing);
      // An idle lane saves nothing up.
      const least = used[lane] as number;
      for (const other of used.keys()) used[other] = Math.max(0, (used[other] as number) - least);
      used[lane] = size / (SHARES[lane] as number);
      spent += size + (spent === 0 ? outlet.packetBytes : 0);
      if (outgoing.key !== undefined) this.removals.sent(outgoing.key);
      outlet.write(outgoing);
    }
    while (typeof this.reliable.first === "function") this.nextReliable();
    return spent;
  }

  /** Sends the reliable messages whatever the budget, since the connection is about to close. */
  flushReliable(): void {
    for (const outgoing of this.repeats.takeAll()) this.outlet.writeDirect(outgoing);
    while (this.reliable.length > 0) {
      const outgoing = this.nextReliable();
      if (outgoing !== undefined) this.outlet.write(outgoing);
    }
  }

  /** Lets go of the reliable messages, for a player who has left. */
  clear(): void {
    for (const one of this.reliable.takeAll()) if (typeof one === "object") this.memory.release(one);
    this.queuedBytes = 0;
  }

  private busyLanes(): number[] {
    return [!this.hasReliable, this.updates.isEmpty, this.outlet.state?.isEmpty ?? true].flatMap((isEmpty, lane) =>
      isEmpty ? [] : [lane],
    );
  }

  private nextReliable(): Outgoing | undefined {
    const next = this.reliable.shift();
    if (typeof next !== "object") return void next?.();
    this.memory.release(next);
    this.queuedBytes -= this.outlet.sizeOf(next) + OVERHEAD;
    return next;
  }
}
