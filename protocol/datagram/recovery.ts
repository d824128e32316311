import { ACK_DELAY_MS, isAcknowledged, MASK_BITS } from "./ack-tracker.ts";
import { MAX_PACKET_BYTES } from "./packet.ts";
import type { Range } from "./send-stream.ts";

const FIRST_WINDOW = 10 * MAX_PACKET_BYTES;
/**
 * The smallest congestion window. It is twice that of TCP, so that a game that sends one packet a tick is not slowed by
 * loss that it did not cause.
 */
const MIN_WINDOW = 4 * MAX_PACKET_BYTES;
const FIRST_ROUND_TRIP_MS = 200;
/** The timeout doubles after each expiry, up to this length. */
const LONGEST_BACKOFF_MS = 1000;
/** A packet counts as lost after this long, even if no later packet has been acknowledged. */
const FORGET_MS = 10_000;

interface SentPacket {
  readonly number: number;
  readonly size: number;
  readonly time: number;
  /** The stream ranges to send again if the packet is lost. Bytes that it only repeats as a precaution are left out. */
  ranges: readonly Range[];
}

/**
 * Loss recovery and congestion control for one DatagramConnection (UDP-18 to UDP-20). It measures round trips, detects
 * lost packets, and keeps the congestion window, which limits the bytes in flight. To "cut" the window is to halve it
 * after a loss.
 */
export class Recovery {
  /** True from a timeout until the next packet, which must be sent even if the window is full. */
  mustProbe = false;
  private readonly resend: (ranges: readonly Range[]) => void;
  /** The packets that are neither acknowledged nor lost, oldest first. */
  private inFlight: SentPacket[] = [];
  private inFlightBytes = 0;
  private window = FIRST_WINDOW;
  /** Below this size the window doubles each round trip. Above it, the window grows by one packet each round trip. */
  private slowStartEnd = Number.POSITIVE_INFINITY;
  private lastNumber = 0;
  /**
   * Packets up to this number were sent before the last cut, so their loss or arrival does not change the window again.
   */
  private cutAfter = 0;
  /**
   * The window before the last cut, and the lost packets that caused the cut. If all these packets are acknowledged
   * after all, the cut is undone.
   */
  private undo: { readonly window: number; readonly slowStartEnd: number; lost: number[] } | undefined;
  /** Extra time before an overtaken packet counts as lost. It grows whenever packets that counted as lost do arrive. */
  private reorderingMs = 0;
  private highestAck = 0;
  private smoothedRoundTrip = FIRST_ROUND_TRIP_MS;
  private deviation = FIRST_ROUND_TRIP_MS / 2;
  private latestRoundTrip: number | undefined;
  /** How many timeouts there have been in a row. */
  private timeouts = 0;

  constructor(resend: (ranges: readonly Range[]) => void) {
    this.resend = resend;
  }

  /** How many more bytes the congestion window allows. */
  get room(): number {
    return this.window - this.inFlightBytes;
  }

  /** The time at which to call `advance`. */
  get deadline(): number {
    return Math.min(this.lossTime(this.inFlight[0]), this.timeoutTime);
  }

  sent(packet: SentPacket): void {
    this.inFlight.push(packet);
    this.inFlightBytes += packet.size;
    this.lastNumber = packet.number;
    this.mustProbe = false;
  }

  /** Adds a sample to the estimate of the round trip and of its deviation. */
  measure(roundTrip: number): void {
    const isFirst = this.latestRoundTrip === undefined;
    this.deviation = isFirst
      ? roundTrip / 2
      : 0.75 * this.deviation + 0.25 * Math.abs(this.smoothedRoundTrip - roundTrip);
    this.smoothedRoundTrip = isFirst ? roundTrip : 0.875 * this.smoothedRoundTrip + 0.125 * roundTrip;
    this.latestRoundTrip = roundTrip;
  }

  /** Handles the fields `ack` and `mask` of a received packet. */
  acknowledge(ack: number, mask: number, now: number): void {
    if (ack > this.highestAck) {
      this.highestAck = ack;
      this.timeouts = 0;
    }
    this.undoNeedlessCut(ack, mask);
    if (ack < (this.inFlight[0]?.number ?? Number.POSITIVE_INFINITY)) return;
    // The window grows only while at least half of it is in use. Otherwise nothing shows that the path can carry more.
    const wasInUse = 2 * this.inFlightBytes >= this.window;
    this.inFlight = this.inFlight.filter(({ number, size, time }) => {
      if (!isAcknowledged(number, ack, mask)) return true;
      if (number === ack) this.measure(now - time);
      this.inFlightBytes -= size;
      if (wasInUse && number > this.cutAfter) {
        this.window += this.window < this.slowStartEnd ? size : (MAX_PACKET_BYTES * size) / this.window;
      }
      return false;
    });
  }

  /** Declares overdue packets lost, and handles the timeout if it has expired. */
  advance(now: number): void {
    while (this.lossTime(this.inFlight[0]) <= now) this.markLost(this.inFlight.shift() as SentPacket);
    if (this.timeoutTime > now) return;
    // A timeout only sends a probe, and declares nothing lost. The acknowledgements may just be late, and the answer to
    // the probe will show what is missing.
    const oldest = this.inFlight.find(({ ranges }) => ranges.length > 0);
    if (oldest !== undefined) {
      this.resend(oldest.ranges);
      oldest.ranges = [];
    }
    this.mustProbe = true;
    if (++this.timeouts >= 3) this.window = MIN_WINDOW;
  }

  /** Starts again on an unknown path, after the peer's address has changed. Everything in flight is sent again. */
  restart(): void {
    for (const { ranges } of this.inFlight.splice(0)) this.resend(ranges);
    this.inFlightBytes = 0;
    this.timeouts = 0;
    this.window = FIRST_WINDOW;
    this.slowStartEnd = Number.POSITIVE_INFINITY;
    this.latestRoundTrip = undefined;
    this.undo = undefined;
  }

  private get timeoutTime(): number {
    const timeout = this.smoothedRoundTrip + Math.max(1, 4 * this.deviation) + ACK_DELAY_MS;
    const backedOff = Math.max(timeout, Math.min(timeout * 2 ** this.timeouts, LONGEST_BACKOFF_MS));
    return (this.inFlight.at(-1)?.time ?? Number.POSITIVE_INFINITY) + backedOff;
  }

  /** Returns the time at which a packet in flight will count as lost. */
  private lossTime(packet: SentPacket | undefined): number {
    if (packet === undefined) return Number.POSITIVE_INFINITY;
    const overtakenBy = this.highestAck - packet.number;
    if (overtakenBy <= 0) return packet.time + FORGET_MS;
    if (overtakenBy > MASK_BITS) return packet.time;
    // Loss is judged by time, and not by the number of later packets, so that ordinary reordering is not taken for
    // loss.
    const roundTrip = Math.max(this.smoothedRoundTrip, this.latestRoundTrip ?? 0);
    return packet.time + roundTrip + Math.max(1, roundTrip / 8, this.deviation) + this.reorderingMs;
  }

  private undoNeedlessCut(ack: number, mask: number): void {
    const { undo } = this;
    if (undo === undefined) return;
    undo.lost = undo.lost.filter((number) => !isAcknowledged(number, ack, mask));
    if (undo.lost.length === 0) {
      this.window = Math.max(this.window, undo.window);
      this.slowStartEnd = undo.slowStartEnd;
      this.reorderingMs = Math.min(this.smoothedRoundTrip, this.reorderingMs + this.smoothedRoundTrip / 4);
    }
    if (undo.lost.length === 0 || ack - (undo.lost[0] as number) > MASK_BITS) this.undo = undefined;
  }

  private markLost({ number, size, ranges }: SentPacket): void {
    this.inFlightBytes -= size;
    this.resend(ranges);
    if (number <= this.cutAfter) {
      this.undo?.lost.push(number);
      return;
    }
    this.undo = { window: this.window, slowStartEnd: this.slowStartEnd, lost: [number] };
    this.cutAfter = this.lastNumber;
    this.window = Math.max(MIN_WINDOW, this.window / 2);
    this.slowStartEnd = this.window;
  }
}
