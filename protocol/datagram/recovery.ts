import { ACK_DELAY_MS, isAcknowledged, MASK_BITS } from "./acknowledger.ts";
import { MAX_PACKET_BYTES } from "./packet.ts";
import type { Range } from "./send-stream.ts";

const FIRST_WINDOW = 10 * MAX_PACKET_BYTES;
/** Twice TCP's, so that a game of a packet a tick is not held back by loss that it did not cause. */
const MIN_WINDOW = 4 * MAX_PACKET_BYTES;
const FIRST_ROUND_TRIP_MS = 200;
/** The timeout doubles up to this. */
const LONGEST_BACKOFF_MS = 1000;
/** A packet is given up after this long, even if no later one has been acknowledged. */
const FORGET_MS = 10_000;

interface Sent {
  readonly number: number;
  readonly size: number;
  readonly time: number;
  /** Those that it carries for the first time, or as a resend. Repeats do not count. */
  ranges: readonly Range[];
}

/** Measures round trips, finds lost packets and keeps the congestion window (UDP-18 to UDP-20). */
export class Recovery {
  /** True after a timeout, until a packet has been sent. */
  mustProbe = false;
  private readonly resend: (ranges: readonly Range[]) => void;
  /** Oldest first. */
  private flight: Sent[] = [];
  private flightBytes = 0;
  private window = FIRST_WINDOW;
  private slowStartEnd = Number.POSITIVE_INFINITY;
  private lastNumber = 0;
  /** Packets up to this were sent before the window was last cut, so their fate does not change it again. */
  private cutAfter = 0;
  /** The window before that cut, and the packets that caused it, for as long as they may turn out to be only late. */
  private undo: { readonly window: number; readonly slowStartEnd: number; lost: number[] } | undefined;
  /** More time for packets that are overtaken, learnt from those that were given up too early. */
  private reorderingMs = 0;
  private highestAck = 0;
  private smoothed = FIRST_ROUND_TRIP_MS;
  private deviation = FIRST_ROUND_TRIP_MS / 2;
  private latest: number | undefined;
  private timeouts = 0;

  constructor(resend: (ranges: readonly Range[]) => void) {
    this.resend = resend;
  }

  /** How many more bytes the window takes. */
  get room(): number {
    return this.window - this.flightBytes;
  }

  get deadline(): number {
    return Math.min(this.lossTime(this.flight[0]), this.timeoutTime);
  }

  sent(packet: Sent): void {
    this.flight.push(packet);
    this.flightBytes += packet.size;
    this.lastNumber = packet.number;
    this.mustProbe = false;
  }

  measure(roundTrip: number): void {
    const isFirst = this.latest === undefined;
    this.deviation = isFirst ? roundTrip / 2 : 0.75 * this.deviation + 0.25 * Math.abs(this.smoothed - roundTrip);
    this.smoothed = isFirst ? roundTrip : 0.875 * this.smoothed + 0.125 * roundTrip;
    this.latest = roundTrip;
  }

  acknowledge(ack: number, mask: number, now: number): void {
    if (ack > this.highestAck) [this.highestAck, this.timeouts] = [ack, 0];
    this.reviewCut(ack, mask);
    if (ack < (this.flight[0]?.number ?? Number.POSITIVE_INFINITY)) return;
    // A window that was not in use has not been tested, and must not grow.
    const wasInUse = 2 * this.flightBytes >= this.window;
    this.flight = this.flight.filter(({ number, size, time }) => {
      if (!isAcknowledged(number, ack, mask)) return true;
      if (number === ack) this.measure(now - time);
      this.flightBytes -= size;
      if (wasInUse && number > this.cutAfter) {
        this.window += this.window < this.slowStartEnd ? size : (MAX_PACKET_BYTES * size) / this.window;
      }
      return false;
    });
  }

  advance(now: number): void {
    while (this.lossTime(this.flight[0]) <= now) this.lose(this.flight.shift() as Sent);
    if (this.timeoutTime > now) return;
    // Only a probe: the acknowledgements may be merely late, and the probe's own will show what is missing.
    const oldest = this.flight.find(({ ranges }) => ranges.length > 0);
    if (oldest !== undefined) {
      this.resend(oldest.ranges);
      oldest.ranges = [];
    }
    this.mustProbe = true;
    if (++this.timeouts >= 3) this.window = MIN_WINDOW;
  }

  /** Starts anew on a path of which nothing is known. */
  restart(): void {
    for (const { ranges } of this.flight.splice(0)) this.resend(ranges);
    this.flightBytes = this.timeouts = 0;
    this.window = FIRST_WINDOW;
    this.slowStartEnd = Number.POSITIVE_INFINITY;
    this.latest = this.undo = undefined;
  }

  private get timeoutTime(): number {
    const timeout = this.smoothed + Math.max(1, 4 * this.deviation) + ACK_DELAY_MS;
    const backedOff = Math.max(timeout, Math.min(timeout * 2 ** this.timeouts, LONGEST_BACKOFF_MS));
    return (this.flight.at(-1)?.time ?? Number.POSITIVE_INFINITY) + backedOff;
  }

  private lossTime(packet: Sent | undefined): number {
    if (packet === undefined) return Number.POSITIVE_INFINITY;
    const overtakenBy = this.highestAck - packet.number;
    if (overtakenBy <= 0) return packet.time + FORGET_MS;
    if (overtakenBy > MASK_BITS) return packet.time;
    // By time and not by count, so that reordering within the usual jitter is not taken for loss.
    const roundTrip = Math.max(this.smoothed, this.latest ?? 0);
    return packet.time + roundTrip + Math.max(1, roundTrip / 8, this.deviation) + this.reorderingMs;
  }

  private reviewCut(ack: number, mask: number): void {
    const { undo } = this;
    if (undo === undefined) return;
    undo.lost = undo.lost.filter((number) => !isAcknowledged(number, ack, mask));
    if (undo.lost.length === 0) {
      this.window = Math.max(this.window, undo.window);
      this.slowStartEnd = undo.slowStartEnd;
      this.reorderingMs = Math.min(this.smoothed, this.reorderingMs + this.smoothed / 4);
    }
    if (undo.lost.length === 0 || ack - (undo.lost[0] as number) > MASK_BITS) this.undo = undefined;
  }

  private lose({ number, size, ranges }: Sent): void {
    this.flightBytes -= size;
    this.resend(ranges);
    if (number <= this.cutAfter) {
      this.undo?.lost.push(number);
      return;
    }
    this.undo = { window: this.window, slowStartEnd: this.slowStartEnd, lost: [number] };
    this.cutAfter = this.lastNumber;
    this.window = this.slowStartEnd = Math.max(MIN_WINDOW, this.window / 2);
  }
}
